"""ACI-Bench, MTS-Dialog, MEDEC and ROCOv2."""

from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from medgauge.benchmarks.clinical import aci_bench, medec, mts_dialog
from medgauge.benchmarks.demo.drawing import scan
from tests.benchmarks.clinical.written import read_csv, samples_of, scored, write_csv


def percent(scores):
    return {name: round(100 * value, 2) for name, value in scores.items()}


def test_aci_bench_pools_its_files_and_keeps_a_notes_lines(tmp_path):
    for part, file in aci_bench.FILES.items():
        row = ["aci", part, "[doctor] any pain ?", "knee pain\nrest daily"]
        write_csv(
            tmp_path / "ACI-Bench" / file, ["dataset", "encounter_id", "dialogue", "note"], row
        )
    replies = {"test1": "knee pain\nrest daily", "test2": "rest daily\nknee pain", "test3": ""}
    _, rows, _ = scored("ACI-Bench", replies, tmp_path, datasets_path=tmp_path)
    found = {item: list(row["scores"].values()) for item, row in rows.items()}
    assert found == {"test1": [1] * 4, "test2": [1, pytest.approx(2 / 3), 0.5, 1], "test3": [0] * 4}
    assert rows["test3"]["status"] == "unparsed"
    assert [sample.id for sample in samples_of("ACI-Bench:test2", tmp_path)] == ["test2"]


def test_aci_benchs_stored_notes_give_the_published_scores(real_data, tmp_path):
    stored = read_csv(real_data / "ACI-Bench/outputs/test1GPT-4_.csv")
    replies = {row["encounter_id"]: row["note"] for row in stored}
    scores, _, _ = scored("ACI-Bench:test1", replies, tmp_path, datasets_path=real_data)
    due = {"rouge_1": 51.76, "rouge_2": 22.58, "rouge_l": 30.29, "rouge_lsum": 45.97}
    assert percent(scores) == due


def test_aci_benchs_files_hold_the_three_kinds_of_visit(real_data):
    parts = Counter(sample.tags["dataset"] for sample in samples_of("ACI-Bench", real_data))
    assert parts == {"aci": 3 * 22, "virtassist": 3 * 10, "virtscribe": 3 * 8}


@pytest.mark.parametrize(
    ("name", "limit"), [("ACI-Bench", 3), ("MTS-Dialog", 30), ("BC5CDR-chem", 100)]
)
def test_gold_replies_get_full_marks_and_silence_none(real_data, tmp_path, name, limit):
    """On some rows, since all of these three would slow the test of every benchmark."""
    golds = {sample.id: sample.answer for sample in samples_of(name, real_data)}
    for replies, due, status in [(golds, 1, "ok"), (dict.fromkeys(golds, ""), 0, "unparsed")]:
        scores, _, metrics = scored(name, replies, tmp_path, datasets_path=real_data, limit=limit)
        assert (next(iter(scores.values())), metrics["counts"][status]) == (due, limit)


def test_mts_dialog_scores_the_header_and_the_text_apart(tmp_path):
    header = ["ID", "section_header", "section_text", "dialogue"]
    for file in mts_dialog.FILES.values():
        write_csv(tmp_path / "MTS-Dialog" / file, header, [0, "CC", "A sore toe.", "Doctor: Yes?"])
    replies = {"test1/0": "Section: ROS\nA sore toe.", "test2/0": "CC"}
    _, rows, _ = scored("MTS-Dialog", replies, tmp_path, datasets_path=tmp_path)
    found = [(row["scores"]["rouge_1"], row["scores"]["header_accuracy"]) for row in rows.values()]
    assert found == [(1, 0), (0, 1)]
    assert "sore" not in rows["test1/0"]["prompt"]


@pytest.mark.parametrize("layout", ["Section: {}\n{}", "{} {}"])
def test_mts_dialogs_stored_sections_give_the_published_scores(real_data, tmp_path, layout):
    stored = read_csv(real_data / "MTS-Dialog/outputs/flan_t5_large_run1.csv")
    replies = {
        f"validation/{n}": layout.format(row["SystemOutput1"], row["SystemOutput2"])
        for n, row in enumerate(stored)
    }
    scores, _, _ = scored("MTS-Dialog:validation", replies, tmp_path, datasets_path=real_data)
    assert list(percent(scores).values()) == [49.84, 22.63, 42.33, 42.33, 79]


def test_mts_dialogs_baselines(real_data, tmp_path):
    replies = {s.id: f"GENHX\n{s.question}" for s in samples_of("MTS-Dialog:test1", real_data)}
    scores, _, _ = scored("MTS-Dialog:test1", replies, tmp_path, datasets_path=real_data)
    assert (percent(scores)["rouge_1"], scores["header_accuracy"]) == (21.78, 53 / 200)


def test_medec_scores_the_flag_the_sentence_and_the_correction(tmp_path):
    header = ["Text ID", "Text", "Sentences", "Error Flag", "Error Type"]
    faulty = ["A boy.", "0 A boy.\n1 Give insulin.", 1, "treatment", 1, "Give oral fluids."]
    sound = ["A girl.", "0 A girl.\n1 Give rest.", 0, "NA", -1, "NA"]
    rows = [[f"f{n}", *faulty] for n in range(4)] + [[f"s{n}", *sound] for n in range(3)]
    file = tmp_path / "MEDEC" / medec.FILE.format("Test")
    write_csv(file, [*header, "Error Sentence ID", "Corrected Sentence"], *rows, [""] * 7)
    due = {
        "f0": ("1: Give oral fluids.", [1, 1, 1, 1]),
        "f1": ("0: give fluids, fluids fluids", [1, 0, pytest.approx(1 / 3), pytest.approx(1 / 3)]),
        "f2": ("CORRECT", [0, 0, 0]),
        "f3": ("", [0, 0, 0]),
        "s0": ("CORRECT", [1, 1, 1]),
        "s1": ("1: Give tea.", [0, 0, 0]),
        "s2": ("", [0, 0, 0]),
    }
    replies = {item: reply for item, (reply, _) in due.items()}
    _, found, metrics = scored("MEDEC", replies, tmp_path, datasets_path=tmp_path)
    assert {i: (replies[i], list(row["scores"].values())) for i, row in found.items()} == due
    assert (metrics["scores"]["rouge_1"]["n"], metrics["counts"]["unparsed"]) == (2, 2)
    assert len({row["group"] for row in found.values()}) == 2


@pytest.mark.parametrize("as_submitted", [False, True])
def test_medecs_stored_baseline_gives_the_published_scores(real_data, tmp_path, as_submitted):
    replies = {}
    for line in (real_data / "MEDEC/outputs/baseline-run-1.txt").read_text().splitlines():
        item, flag, sentence, correction = line.split(maxsplit=3)
        asked = f"{sentence}: {correction}" if flag == "1" else "CORRECT"
        replies[item] = line.partition(" ")[2] if as_submitted else asked
    scores, _, metrics = scored("MEDEC:validation", replies, tmp_path, datasets_path=real_data)
    assert [round(value, 6) for value in scores.values()] == [0.489547, 0.30662, 0.418345, 0.222026]
    assert metrics["scores"]["rouge_1"]["n"] == 264


def test_medecs_baselines(real_data, tmp_path):
    rows = [r for r in read_csv(real_data / "MEDEC" / medec.FILE.format("Test")) if r["Text ID"]]
    sound = {row["Text ID"]: "CORRECT" for row in rows}
    scores, found, _ = scored("MEDEC", sound, tmp_path, datasets_path=real_data)
    assert scores["flag_accuracy"] == scores["sentence_accuracy"] == 286 / 597
    assert Counter(Counter(row["group"] for row in found.values()).values())[2] == 280
    copies = {
        row["Text ID"]: f"{row['Error Sentence ID']}: {' '.join(row['Error Sentence'].split())}"
        for row in rows
        if row["Error Flag"] == "1"
    }
    scores, _, _ = scored("MEDEC", sound | copies, tmp_path, datasets_path=real_data)
    assert round(scores["rouge_1"], 3) == 0.676


@pytest.mark.parametrize("of_the_hub", [False, True])
def test_rocov2_reads_the_hubs_files_and_the_authors(tmp_path, of_the_hub):
    folder = tmp_path / "ROCOv2" / ("data" if of_the_hub else "test")
    folder.mkdir(parents=True)
    if of_the_hub:
        image = {"bytes": scan(), "path": "r7.jpg"}
        row = {"image": image, "image_id": "r7", "caption": " A round mass.", "cui": ["C1"]}
        pq.write_table(pa.Table.from_pylist([row]), folder / "test-00000-of-00006.parquet")
    else:
        (folder / "r7.jpg").write_bytes(scan())
        write_csv(folder.parent / "test_captions.csv", ["ID", "Caption"], ["r7", " A round mass."])
    (sample,) = samples_of("ROCOv2", tmp_path)
    assert (sample.answer, sample.images[0].exists()) == ("A round mass.", True)
    assert scored("ROCOv2", {"r7": "mass"}, tmp_path, datasets_path=tmp_path)[0]["rouge_1"] == 0.5


def test_rocov2s_real_captions_load_and_get_full_marks(real_data, tmp_path):
    captions = {sample.id: sample.answer for sample in samples_of("ROCOv2", real_data)}
    assert (len(captions), len(" ".join(captions.values()).split())) == (12, 151)
    settings = {"datasets_path": real_data}
    assert set(scored("ROCOv2", captions, tmp_path, **settings)[0].values()) == {1}
    silence = dict.fromkeys(captions, "")
    assert set(scored("ROCOv2", silence, tmp_path, **settings)[0].values()) == {0}
