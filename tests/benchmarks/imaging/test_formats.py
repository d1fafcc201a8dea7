"""Each format of each image benchmark: made-up files, then the real ones where they are present."""

import csv
import json
import pickle
import shutil
import tarfile
import time
import zipfile
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from huggingface_hub.utils import filter_repo_objects

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.benchmarks.demo.packing import write_zip
from medgauge.benchmarks.imaging import mmmu
from medgauge.benchmarks.radiology import radrestruct
from medgauge.metrics.scoring.mmmu_open import open_answer_matches
from medgauge.utils.errors import DataError
from medgauge.utils.io import hub
from medgauge.utils.io.files import write_json
from tests.support import read
from tests.support.hub_stand_in import serving
from tests.support.image_sets import PICTURE, Bench, open_question, samples_of, values

MMMU_TEST = "MMMU-Medical-test"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The address at which tmp_path/site is served, with an empty download cache."""
    monkeypatch.setenv("MEDGAUGE_CACHE", str(tmp_path / "cache"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with serving(handler) as server:
        yield server.url


def contents(entry, root):
    return [
        (s.id, s.question, s.options, s.answer, [image.digest() for image in s.images])
        for s in samples_of(entry, root)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("entry", "wanted"),
    [
        ("PMC_VQA", {"test_2.csv", "images_2.zip"}),
        ("PMC_VQA:clean", {"test_clean.csv", "images.zip"}),
        ("PMC_VQA:v1", {"test.csv", "images.zip"}),
        ("OmniMedVQA", {"OmniMedVQA.zip"}),
        ("SLAKE:en", {"test.json", "imgs.zip"}),
        ("MMMU-Medical-val", {"validation-00000-of-00001.parquet"}),
        ("PATH_VQA", {f"test-0000{shard}-of-00003.parquet" for shard in range(3)}),
        ("MedFrameQA", {"test-00000-of-00001.parquet"}),
        ("VQA_RAD", {"test-00000-of-00001.parquet"}),
    ],
)
def test_the_hub_gives_what_a_variant_needs_and_no_more(bench, monkeypatch, entry, wanted):
    repo, snapshot = bench.demo(entry.partition(":")[0]), bench.root / "snapshot"
    for other in ("KG.zip", "train.json", "data/train-00000.parquet", "Art/validation-0.parquet"):
        write_bytes(repo / other, b"")

    def download(name, patterns, revision):
        files = [str(file.relative_to(repo)) for file in repo.rglob("*.*")]
        for file in filter_repo_objects(files, allow_patterns=patterns):
            write_bytes(snapshot / file, (repo / file).read_bytes())
        return snapshot

    monkeypatch.setattr(hub, "_snapshot", download)
    assert bench.run(entry, datasets_path="hf")["complete"]
    assert {file.name for file in snapshot.rglob("*.*")} == wanted


@pytest.mark.parametrize(
    ("entry", "archive", "into"),
    [
        ("PMC_VQA", "PMC_VQA/images_2.zip", "PMC_VQA"),
        ("PMC_VQA:clean", "PMC_VQA/images.zip", "PMC_VQA"),
        ("SLAKE", "SLAKE/imgs.zip", "SLAKE"),
        ("OmniMedVQA", "OmniMedVQA/OmniMedVQA.zip", "OmniMedVQA"),
        ("OmniMedVQA", "OmniMedVQA/OmniMedVQA.zip", "."),
    ],
)
def test_an_unpacked_folder_gives_what_its_archive_gives(bench, entry, archive, into):
    bench.demo(entry.partition(":")[0])
    zipped = contents(entry, bench.root)
    shutil.unpack_archive(bench.root / archive, bench.root / into)
    (bench.root / archive).write_text("A clone without Git LFS keeps a stub here.")
    assert contents(entry, bench.root) == zipped


def test_slake_as_its_authors_lay_it_out_and_with_a_flat_archive(bench):
    folder = bench.demo("SLAKE")
    wanted = contents("SLAKE", bench.root)
    with zipfile.ZipFile(folder / "imgs.zip") as archive:
        flat = {name.removeprefix("imgs/"): archive.read(name) for name in archive.namelist()}
    write_zip(folder / "Slake1.0/imgs.zip", flat)
    (folder / "test.json").rename(folder / "Slake1.0/test.json")
    assert contents("SLAKE", bench.root) == wanted
    assert [len(samples_of(f"SLAKE:{x}", bench.root)) for x in ("en", "zh")] == [4, 4]


@pytest.mark.parametrize(
    ("entry", "gone", "advice"),
    [
        ("PMC_VQA", "images_2.zip", "Put images_2.zip or figures/"),
        ("SLAKE", "imgs.zip", "Put imgs.zip or imgs/"),
        ("OmniMedVQA", "OmniMedVQA.zip", "datasets/foreverbeliever/OmniMedVQA"),
        ("Radrestruct", "imgs", "collections/NLMCXR_png.tgz"),
        ("Radrestruct", radrestruct.MAPPING, "github.com/ChantalMP/Rad-ReStruct"),
        ("VQA_RAD:official", "VQA_RAD Image Folder", "osf.io/89kps"),
        ("VQA_RAD:official", "VQA_RAD Dataset Public.json", "osf.io/89kps"),
    ],
)
def test_what_is_missing_comes_with_the_steps(bench, entry, gone, advice):
    folder = bench.demo(entry.partition(":")[0])
    (folder / gone).rename(folder / "elsewhere")
    with pytest.raises(DataError, match=advice):
        bench.run(entry)
    assert bench.requests == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["MMMU-Medical-val", "PMC_VQA", "OmniMedVQA", "MedFrameQA", "Radrestruct"]
)
def test_captions_explanations_keywords_and_paths_stay_from_the_model(bench, serve, name):
    """Each demo set has the word "solution" wherever the real set gives its answer away."""
    server = serve()
    medgauge.evaluate(name, datasets_path="demo", output_path=bench.output, **server.as_model)
    assert server.requests()
    assert "solution" not in json.dumps(server.requests())


def test_a_hidden_mmmu_gold_is_joined_by_id_or_refused(bench, site, monkeypatch, tmp_path):
    monkeypatch.setattr(mmmu, "KEYS", site)
    bench.mmmu({"answer": "?"}, open_question("?"), split="test")
    with pytest.raises(DataError, match=r"there is no .*MMMU/answer_dict_test\.json"):
        bench.run(MMMU_TEST, "?")

    key = {"test_Pharmacy_2": {"ground_truth": "7"}, "test_Pharmacy_1": {"ground_truth": "B"}}
    write_json(tmp_path / "site/answer_dict_test.json", key)
    assert [sample.answer for sample in samples_of(MMMU_TEST, bench.root)] == ["B", "7"]

    del key["test_Pharmacy_2"]
    write_json(bench.root / "MMMU/answer_dict_test.json", key)
    with pytest.raises(DataError, match=r"row 2: the gold answer is '\?'"):
        bench.run(MMMU_TEST, "?")


def test_pmc_vqa_strips_letters_and_names_the_rows_that_it_leaves_out(bench):
    with (bench.demo("PMC_VQA") / "test_2.csv").open("a") as table:
        table.write("4,PMC0_fig0.jpg,c,Which?,A: None, B:A. niger ,C:D:E ratio,D:,A,test\n")
        table.write("5,PMC0_fig0.jpg,c,Which?,A:x,B:y,C:z, D: ,D,test\n")
    metrics = bench.run("PMC_VQA", "A")
    assert bench.rows[-1]["options"] == {"A": "None", "B": "A. niger", "C": "D:E ratio"}
    assert [row["group"] for row in bench.rows] == ["PMC0", "PMC0", "PMC1", "PMC1", "PMC0"]
    assert metrics["warnings"][-1].endswith("left out: test_2.csv, row 7")


def test_omnimedvqa_finds_the_gold_by_its_text_and_reports_the_flaws(bench):
    bench.omnimed(
        [
            {"option_A": "cyst", "option_B": "Cyst", "option_C": None},
            {"gt_answer": "stone.", "question_id": "Spots_0"},
            {"option_B": "Cyst", "option_C": "Mass"},
            {"gt_answer": "Mass"},
        ]
    )
    metrics = bench.run("OmniMedVQA", "B")
    assert [(row["id"], row["answer"], row["correct"]) for row in bench.rows] == [
        ("Spots_0", "B", True),
        ("Spots_0-2", "B", True),
        ("Spots_2", "A", True),
    ]
    several, none = metrics["warnings"][-2:]
    assert several.endswith("counts as right: Spots.json, row 1; Spots.json, row 3")
    assert none.endswith("left out: Spots.json, row 4")


@pytest.mark.sweep
@pytest.mark.slow
def test_omnimedvqa_loads_in_seconds_at_its_real_size(bench):
    for source in range(42):
        numbers = range(source, 88996, 42)
        bench.omnimed([{"image_path": f"Images/{source}/{n}.png"} for n in numbers], f"S{source}")
    start = time.process_time()
    assert len(samples_of("OmniMedVQA", bench.root)) == 88996
    assert time.process_time() - start < 30


@pytest.mark.slow
def test_medframeqa_frames_go_in_order_whatever_the_file_is_called(bench):
    folder = bench.demo("MedFrameQA")
    next(folder.glob("data/*")).rename(folder / "test.parquet")
    metrics = bench.run("MedFrameQA", "A")
    (request,) = (request for request in bench.requests if len(request.images) == 3)
    assert [image.data for image in request.images] == [scan(count=n) for n in (3, 2, 1)]
    assert list(metrics["breakdowns"]["frames"]) == ["2", "3", "4", "5"]
    assert {row["group"] for row in bench.rows} == {"video0", "video1"}


@pytest.mark.parametrize("top", ["PATH_VQA", "PATH_VQA/pvqa"])
def test_path_vqa_in_its_authors_format(bench, top):
    asked = [("is it round?", "yes"), ("what is it?", "cell"), ("is it round?", "yes")]
    rows = [{"image": "test_0001", "question": q, "answer": a} for q, a in asked]
    write_bytes(bench.root / top / "qas/test/test_qa.pkl", pickle.dumps(rows))
    write_bytes(bench.root / top / "images/test/test_0001.jpg", PICTURE)
    assert values(bench.run("PATH_VQA", dict(asked)))["accuracy"] == 1
    assert [row["form"] for row in bench.rows] == ["yesno", "open"]


def test_a_pickle_that_holds_more_than_plain_data_is_refused(bench):
    write_bytes(bench.root / "PATH_VQA/qas/test/test_qa.pkl", pickle.dumps([Path("a")]))
    with pytest.raises(DataError, match=r"no plain list of rows \(it asks for pathlib"):
        bench.run("PATH_VQA")


def test_vqa_rad_in_its_authors_format_has_both_closed_rules(bench):
    shutil.rmtree(bench.demo("VQA_RAD") / "data")
    assert [bench.run(name)["close"]["total"] for name in ("VQA_RAD", "VQA_RAD:official")] == [3, 4]


def test_radrestruct_as_a_clone_with_the_images_of_iu_xray(bench):
    folder = bench.demo("Radrestruct")
    wanted = contents("Radrestruct", bench.root)
    shutil.move(folder / "imgs", bench.root / "IU_XRAY/images")
    shutil.move(folder, bench.root / "Rad-ReStruct/data/radrestruct")
    assert contents("Radrestruct", bench.root) == wanted


@pytest.mark.slow
def test_radrestruct_downloads_and_unpacks_its_two_archives(bench, site, monkeypatch, tmp_path):
    folder = bench.demo("Radrestruct")
    top = f"Rad-ReStruct-{radrestruct.COMMIT}/data/radrestruct"
    files = {f"{top}/{f.relative_to(folder)}": f.read_bytes() for f in folder.rglob("*.json")}
    write_zip(tmp_path / "site" / radrestruct.REPO, files)
    with tarfile.open(tmp_path / "site" / radrestruct.IMAGES, "w:gz") as archive:
        for image in folder.glob("imgs/*"):
            archive.add(image, image.name)
    source = radrestruct.RepoAndImages(f"{site}/{radrestruct.REPO}", f"{site}/{radrestruct.IMAGES}")
    monkeypatch.setattr(radrestruct.Radrestruct, "source", source)
    assert bench.run("Radrestruct", datasets_path="hf")["rows_scored"] == 9


@pytest.mark.slow
def test_radrestruct_reads_a_reply_against_the_question_and_not_its_history(bench):
    info = {"answer_type": "single_choice", "options": ["yes", "no"], "path": "lung_signs"}
    file = bench.demo("Radrestruct") / "test_qa_pairs/2.json"
    write_json(file, [["Is there a mass?", ["no"], [["Any signs?", ["yes"]]], info]])
    bench.run("Radrestruct", "There is no mass.")
    assert bench.rows[-1]["correct"]
    write_json(file, [["Is there a mass?", ["maybe"], [], info]])
    assert "faulty and left out (2.json, row 1)" in " ".join(bench.run("Radrestruct")["warnings"])


@pytest.mark.parametrize(
    ("entry", "forms", "groups"),
    [
        ("VQA_RAD", {"yesno": 59, "open": 32}, 39),
        ("VQA_RAD:official", {"yesno": 59, "closed": 4, "open": 28}, 39),
        ("PATH_VQA", {"yesno": 27, "open": 33}, 16),
    ],
)
def test_real_closed_and_open_counts(real_data, entry, forms, groups):
    samples = samples_of(entry, real_data)
    assert Counter(sample.form for sample in samples) == forms
    assert len({sample.group for sample in samples}) == groups


def test_real_slake_golds(real_data):
    words = dict.fromkeys(["Yes", "是的", "是", "有", "包含", "可以", "存在", "健康"], "yes")
    words |= dict.fromkeys(["No", "不是", "否", "没有", "不包含", "不可以", "不正常"], "no")
    rows = read(real_data / "SLAKE/test.json")
    assert len(rows) == 99
    assert words.keys() <= {row["answer"] for row in rows}
    golds = {sample.id: sample.answer for sample in samples_of("SLAKE", real_data)}
    assert golds == {str(row["qid"]): words.get(row["answer"], row["answer"]) for row in rows}


def test_real_pmc_vqa_letters_point_at_the_answers_text(real_data):
    with (real_data / "PMC_VQA/test_clean.csv").open(newline="") as table:
        texts = [row["Answer"].strip() for row in csv.DictReader(table)]
    assert len(texts) == 36
    assert [s.options[s.answer] for s in samples_of("PMC_VQA:clean", real_data)] == texts


def test_real_radrestruct_keeps_every_question_and_gold(real_data):
    files = sorted(real_data.glob("Radrestruct/test_qa_pairs/*.json"))
    golds = [set(entry[1]) for file in files for entry in read(file)]
    samples = samples_of("Radrestruct", real_data)
    assert len(samples) == 166
    assert [{s.options[x] for x in s.answer} if s.options else {s.answer} for s in samples] == golds
    assert max(map(len, golds)) > 1


def test_real_training_rows_run_with_their_real_images(bench, real_data):
    """No test image of these two is at hand, and their training files have the same format."""
    for copy, original in {
        "SLAKE/test.json": "SLAKE/train.json",
        "SLAKE/imgs": "SLAKE/imgs",
        "Radrestruct/test_qa_pairs": "Radrestruct/train_qa_pairs",
        f"Radrestruct/{radrestruct.MAPPING}": f"Radrestruct/{radrestruct.MAPPING}",
        "IU_XRAY": "IU_XRAY",
    }.items():
        (bench.root / copy).parent.mkdir(parents=True, exist_ok=True)
        (bench.root / copy).symlink_to(real_data / original)
    assert [bench.run(name)["rows_scored"] for name in ("SLAKE", "Radrestruct")] == [30, 207]


@pytest.mark.parametrize(("name", "size", "opens"), [("val", 150, 5), ("test", 1752, 40)])
def test_real_mmmu_keys_join_and_their_open_golds_match_only_themselves(
    bench, real_data, name, size, opens
):
    key = read(real_data / f"MMMU/answer_dict_{name}.json")
    write_json(bench.root / f"MMMU/answer_dict_{name}.json", key)
    shared = {"answer": "?", "options": str(list("uvwxyz"))}
    rows = [shared | {"id": item, "question_type": key[item]["question_type"]} for item in key]
    bench.mmmu(*rows, split={"val": "validation"}.get(name, name))
    samples = samples_of(f"MMMU-Medical-{name}", bench.root)
    assert [s.answer for s in samples] == [entry["ground_truth"] for entry in key.values()]
    golds = [sample.answer for sample in samples if sample.form == "open"]
    assert (len(samples), len(golds)) == (size, opens)
    for gold in golds:
        matched = {g.lower() for g in golds if open_answer_matches(f"{g}, clearly.", gold)}
        assert matched == {gold.lower()}
