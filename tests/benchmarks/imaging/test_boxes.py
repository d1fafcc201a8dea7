"""MedSG-Bench, NOVA and ChestX-ray14's boxes, on made-up rows and on the real ones."""

import json
import zipfile

import PIL.Image
import pyarrow
import pyarrow.parquet
import pytest

import medgauge
from medgauge.benchmarks import Options
from medgauge.metrics.parsing.boxes import read_boxes
from medgauge.metrics.scoring.boxes import iou
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from tests.benchmarks.tables.test_box_table import OUTPUTS, values, write
from tests.support import read


def samples_of(name, root):
    return load(catalogue().named(name)(Options()), str(root), root).samples


def draw(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.new("L", size).save(path)


@pytest.fixture
def run(tmp_path):
    """With a model, or with the replies by id."""

    def evaluate(name, replies, root=tmp_path, **settings):
        if isinstance(replies, dict):
            settings["responses"] = write(tmp_path / "r.csv", ["id", "response"], *replies.items())
        else:
            settings["model"] = replies
        results = medgauge.evaluate(
            name, datasets_path=root, output_path=tmp_path / "o", **settings
        )
        return next(iter(results.values()))

    return evaluate


# MedSG-Bench


def test_medsg_rewrites_a_questions_box_and_reads_the_reply_on_the_named_image(run, tmp_path):
    folder = tmp_path / "MedSG-Bench/MedSG-Bench"
    sizes = {"front": (400, 200), "top": (50, 50), "side": (200, 100)}
    names = [f"Made_CT_casenum_7_{view}.png" for view in sizes]
    folder.mkdir(parents=True)
    with zipfile.ZipFile(folder / "Task3.zip", "w") as archive:
        for name, size in zip(names, sizes.values(), strict=True):
            draw(tmp_path / name, size)
            archive.write(tmp_path / name, f"Task3/{name}")
    row = {
        "task": "multi_view",
        "images": [f"./elsewhere/{name}" for name in names],
        "question": "<image>The first image shows <|object_ref_start|>it<|object_ref_end|> at "
        "<|box_start|>(40,40),(200,150)<|box_end|>. Where is it in the third image?",
        "answer": [20, 30, 100, 90],
        "size": [200, 100],
    }
    (folder / "Task3.json").write_text(json.dumps([row]))

    def model(request):
        assert 'shows "it" at [200, 100, 750, 500]. Where' in request.text
        assert request.text.count("<image>") == 3
        return "[300, 100, 900, 500]"

    metrics = run("MedSG-Bench:multi_view", model, coordinates="thousand_yx")
    assert metrics["breakdowns"]["task"]["multi_view"]["mean_iou"]["value"] == 1
    assert read(tmp_path / "o/MedSG-Bench-multi_view/results.json")[0]["group"] == "Made/7"


def test_medsg_finds_the_image_that_each_real_question_means(real_data):
    samples = samples_of("MedSG-Bench", real_data)
    assert [sample.data["target"] for sample in samples] == [1, 1, 1, 2, 0, 0, 0]


def test_medsg_referring_gives_the_published_scores_and_baseline(run, real_data, tmp_path):
    stored = read(real_data / OUTPUTS)[:-1]
    rows = [{**r, "answer": r["groundtruth"], "images": [f"{n}.png"]} for n, r in enumerate(stored)]
    (tmp_path / "MedSG-Bench").mkdir()
    (tmp_path / "MedSG-Bench/Task8.json").write_text(json.dumps(rows))
    samples = samples_of("MedSG-Bench", tmp_path)
    metrics = run(
        "MedSG-Bench:referring", {s.id: r["answer"] for s, r in zip(samples, stored, strict=True)}
    )
    assert round(100 * values(metrics)["mean_iou"], 4) == 12.6663
    assert round(100 * metrics["baselines"]["whole_image"]["value"], 2) == 14.63
    assert metrics["warnings"] == []
    boxes = [[box.numbers("pixels") for box in read_boxes(row["answer"])] for row in stored]
    assert sum(len(each) > 1 for each in boxes) == 89
    assert sum(max(each[0]) > 336 for each in boxes) == 509
    clipped = [[min(value, 336) for value in each[0]] for each in boxes]
    total = sum(map(iou, clipped, (row["groundtruth"] for row in stored)))
    assert round(100 * total / 1482, 2) == 13.05


# ChestX-ray14


def test_chestxray_reads_the_odd_header(run, tmp_path):
    draw(tmp_path / "ChestX-ray14/images_001/images/00000009_001.png", (1024, 1024))
    (tmp_path / "ChestX-ray14/BBox_List_2017.csv").write_text(
        "Image Index,Finding Label,Bbox [x,y,w,h],,,\n00000009_001.png,Infiltrate,10.5,20,30,40\n"
    )
    metrics = run("ChestX-ray14-Boxes", lambda r: "[10.5, 20, 40.5, 60]" * ("infiltrat" in r.text))
    assert metrics["breakdowns"]["finding"]["Infiltration"]["mean_iou"]["value"] == 1


def test_chestxrays_whole_image_scores_as_its_baseline(run, real_data):
    samples = samples_of("ChestX-ray14-Boxes", real_data)
    assert (len(samples), len({sample.images[0] for sample in samples})) == (984, 880)
    replies = {sample.id: "[0, 0, 1024, 1024]" for sample in samples}
    metrics = run("ChestX-ray14-Boxes", replies, real_data)
    baseline = metrics["baselines"]["whole_image"]["value"]
    assert round(baseline, 4) == round(values(metrics)["mean_iou"], 4) == 0.0754


# NOVA

CAPTION = "Axial FLAIR shows a round mass in the pons."
FILES = ["case0001_001.png", "case0002_001.png"]
DIAGNOSES = ["Pontine glioma", "Final Diagnosis not found."]
EXTENTS = [[10, 10, 20, 20], [100, 100, 50, 50]]


@pytest.fixture(params=["csv", "parquet"])
def nova(request, tmp_path):
    """Two images. The second has neither a box nor a diagnosis."""
    folder, keys = tmp_path / "NOVA", ["x", "y", "width", "height"]
    for name in FILES:
        draw(folder / "images" / name, (480, 480))
    cases = [
        {
            "case_id": name[:8],
            "title": "Spoiler",
            "clinical_history": "Ataxia",
            "final_diagnosis": d,
        }
        for name, d in zip(FILES, DIAGNOSES, strict=True)
    ]
    if request.param == "csv":
        captions = ([name, CAPTION, name[:8]] for name in FILES)
        write(folder / "captions.csv", ["filename", "caption", "case_id"], *captions)
        write(folder / "bboxes_gold.csv", ["filename", *keys], *([FILES[0], *x] for x in EXTENTS))
        write(folder / "case_metadata.csv", cases[0], *(case.values() for case in cases))
        return
    gold = [dict(zip(keys, extent, strict=True), source="gold") for extent in EXTENTS]
    boxes = [[*gold, gold[0] | {"x": 300, "source": "rater_1"}], []]
    rows = [
        {"image_path": f"images/{name}", "caption_text": CAPTION, "bboxes": own, "meta": case}
        for name, own, case in zip(FILES, boxes, cases, strict=True)
    ]
    (folder / "data").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "data/nova-v1.parquet")


def test_nova_boxes(run, nova):
    metrics = run("NOVA", lambda _: "[[100, 100, 150, 150], [10, 10, 30, 30]]")
    scores = values(metrics)
    assert scores["mean_iou"] == scores["map_50_95"] == scores["false_positives"] == 1
    assert any("11-point" in note for note in metrics["notes"])


@pytest.mark.slow
def test_nova_captions(run, nova):
    scores = values(run("NOVA-Captions", lambda _: CAPTION))
    assert scores["rouge_1"] == scores["bleu_4"] == 1
    assert scores["meteor"] > 0.99


def test_nova_diagnosis_hides_what_gives_it_away(run, nova, serve, tmp_path):
    judge = serve(reply="The second.\nVERDICT: 2").as_judge
    metrics = run("NOVA-Diagnosis", lambda _: "1. Abscess\n2. DIPG", **judge)
    assert (values(metrics), metrics["rows"]) == ({"top_1": 0, "top_5": 1}, 1)
    prompt = read(tmp_path / "o/NOVA-Diagnosis/results.json")[0]["prompt"]
    assert f"Ataxia\nBrain MRI: {CAPTION}" in prompt
    assert "Spoiler" not in prompt


@pytest.mark.parametrize(("reply", "rank", "score"), [("gold", 1, 1), ("gold", 6, 0), ("", 1, 0)])
def test_nova_diagnosis_on_the_real_rows(run, real_data, serve, reply, rank, score):
    samples = samples_of("NOVA-Diagnosis", real_data)
    replies = {sample.id: reply and sample.answer for sample in samples}
    metrics = run("NOVA-Diagnosis", replies, real_data, **serve(reply=f"VERDICT: {rank}").as_judge)
    assert (values(metrics), metrics["rows"]) == ({"top_1": score, "top_5": score}, 6)


def test_novas_real_rows(run, real_data):
    samples = samples_of("NOVA", real_data)
    counts = len(samples), sum(len(s.gold) for s in samples), len({s.group for s in samples})
    assert counts == (8, 9, 6)
    metrics = run("NOVA", {"case0002_001.png": "[0, 0, 480, 480]"}, real_data, skip_missing=True)
    assert round(values(metrics)["mean_iou"], 4) == 0.2844
