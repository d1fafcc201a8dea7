"""The authors' whole archive through `import` and `compare`, against their figures and ours."""

import csv
import json
import tarfile
from statistics import fmean

import pytest

from medgauge import cli
from tests.support import read

MODELS = {
    "L": "llava-hf__llava-onevision-qwen2-7b-ov-hf",
    "I": "OpenGVLab__InternVL3-14B",
    "Q2": "Qwen__Qwen2-VL-7B-Instruct",
    "Q3": "Qwen__Qwen3-VL-4B-Instruct",
}
# Paper Jaccard and F1, then the corrected ones, each with its n. C is the consensus.
WHOLE = {
    "L-I": (0.092542, 0.005521, 0.401457, 860, 0.015361, 753),
    "L-Q2": (0.074347, 0.008057, 0.381957, 1067, 0.029662, 345),
    "L-Q3": (0.028464, 0.001492, 0.173068, 1068, 0.012654, 540),
    "I-Q2": (0.084816, 0.006535, 0.430283, 897, 0.014472, 767),
    "I-Q3": (0.036050, 0.033453, 0.227155, 896, 0.099288, 746),
    "Q2-Q3": (0.031277, 0.001044, 0.202867, 1100, 0.025463, 504),
    "L-C": (0.154750, 0.014324, 0.343382, 1068, 0.020450, 326),
    "I-C": (0.178750, 0.043718, 0.421991, 896, 0.014133, 750),
    "Q2-C": (0.151141, 0.014623, 0.361812, 1100, 0.033694, 277),
    "Q3-C": (0.056451, 0.042196, 0.214040, 1102, 0.022172, 442),
}
TWO_LECTURES = {
    "I-Q3": (0.074018, 0.078531, 0.229330, 59, 0.132026, 51),
    "I-C": (0.281898, 0.110169, 0.400541, 59, 0.039007, 47),
}
COVERED = {
    "paper": [(1073, 1070), (909, 936), (1104, 1106), (1108, 1064)],
    "corrected": [(1075, 1063), (909, 937), (1117, 1114), (1117, 1082)],
}
LECTURES = {
    "9": (0.101690, 0.012452, 0.324034, 0.044119),
    "15": (0.118692, 0.035000, 0.282507, 0.060360),
}
FIGURES = ("concept_jaccard", "triple_f1")


def import_and_compare(folder, output):
    assert cli.run(["import", str(folder), "--output_path", str(output)]) == 0
    runs = [str(output / model) for model in MODELS.values()]
    assert cli.run(["compare", *runs, "--output_path", str(output / "compared")]) == 0
    return read(output / "compared" / "comparison.json")["MILU"]


def table(comparison, names):
    def figures(mode, a, b):
        if b == "C":
            return comparison[mode]["consensus"][MODELS[a]]
        pairs = comparison[mode]["pairs"]
        return next(p for p in pairs if {p["a"], p["b"]} == {MODELS[a], MODELS[b]})

    rows = {}
    for name in names:
        paper, corrected = (figures(mode, *name.split("-")) for mode in COVERED)
        keys = ("concept_jaccard", "n_concepts", "triple_f1", "n_triples")
        values = [*(paper[key] for key in FIGURES), *(corrected[key] for key in keys)]
        rows[name] = tuple(round(value, 6) for value in values)
    return rows


def test_two_lectures(real_data, tmp_path):
    comparison = import_and_compare(real_data / "MILU", tmp_path)
    assert table(comparison, TWO_LECTURES) == TWO_LECTURES


def test_the_whole_archive(real_data, tmp_path):
    """One test, so that parallel workers do not each import the archive."""
    with tarfile.open(real_data / "MILU" / "milu23_outputs_texts.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    comparison = import_and_compare(tmp_path, tmp_path / "runs")

    assert table(comparison, WHOLE) == WHOLE
    for mode, counts in COVERED.items():
        shares = [comparison[mode]["coverage"][model] for model in MODELS.values()]
        assert [(s["concepts"], s["triples"]) for s in shares] == [
            (concepts / 1117, triples / 1117) for concepts, triples in counts
        ]
    for lecture, expected in LECTURES.items():
        values = [comparison[mode]["lectures"][lecture][key] for mode in COVERED for key in FIGURES]
        assert tuple(round(value, 6) for value in values) == expected
    check_lectures(comparison["paper"]["lectures"], real_data / "MILU" / "analysis")
    check_stored_items(tmp_path)


def check_lectures(ours, analysis):
    with (analysis / "lecture_level_agreement.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(ours) == 23
    for lecture, figures in ours.items():
        for key in FIGURES:
            theirs = [float(row[f"avg_{key}"]) for row in rows if row["lecture_index"] == lecture]
            assert figures[key] == pytest.approx(fmean(theirs))


def check_stored_items(root):
    """Paper mode gets from `raw_output` the items that the authors stored under `parsed`."""
    checked = 0
    for model in MODELS.values():
        rows = {row["id"]: row for row in read(root / "runs" / model / "MILU" / "results.json")}
        for file in root.glob(f"MILU23/*/Outputs/{model}/*/*.json"):
            slide = f"{file.parents[3].name.split()[1]}/{file.stem.removeprefix('Slide')}"
            task, parsed = file.parent.name, json.loads(file.read_bytes())["parsed"]
            ours = rows[slide]["tasks"][task]["paper"]
            assert (ours is None) == (parsed is None), file
            fields = ["term"] if task == "concepts" else ["s", "p", "o"]
            items = (
                [i for i in parsed.get(task, [parsed]) if i.keys() >= {*fields}] if parsed else []
            )
            stored = {tuple(item[field].strip().lower() for field in fields) for item in items}
            assert set(map(tuple, ours or ())) == set(filter(any, stored)), file
            checked += 1
    assert checked == 8819
