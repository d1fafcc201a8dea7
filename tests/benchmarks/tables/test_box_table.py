"""--kind boxes."""

import csv

import PIL.Image
import pytest

import medgauge
from tests.support import read

BOX = "[10, 20, 50, 60]"
OUTPUTS = "MedSG-Bench/outputs/qwen2_5_vl_referring_0410_135934.json"


def write(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def run(tmp_path):
    PIL.Image.new("L", (100, 80)).save(tmp_path / "a.png")
    PIL.Image.new("L", (200, 160)).save(tmp_path / "b.png")

    def evaluate(*rows, reply=BOX, **settings):
        model = None if "responses" in settings else lambda _: reply
        settings = {"kind": "boxes", "question": "Find it.", **settings}
        table = write(tmp_path / "t.csv", *rows)
        return medgauge.evaluate(table, model=model, output_path=tmp_path / "out", **settings)["t"]

    return evaluate


def values(metrics):
    return {name: score["value"] for name, score in metrics["scores"].items()}


@pytest.mark.parametrize(
    ("headers", "cells"),
    [
        (["answer"], [BOX]),
        (["answer"], [f"[{BOX}]"]),
        (["answer"], ["(10, 20), (50, 60)"]),
        (["Ground truth"], ["[10. 20. 50. 60.]"]),
        (["X1", "Y1", "X2", "Y2"], [10, 20, 50, "60,0"]),
        (["y_min", "x_min", "y_max", "x_max"], [20, 10, 60, 50]),
        (["x", "y", "width", "height"], [10, 20, 40, 40]),
    ],
)
def test_the_ways_to_write_a_box(run, headers, cells):
    metrics = run(["image", *headers], ["a.png", *cells])
    assert values(metrics) == {"mean_iou": 1, "iou_30": 1, "iou_50": 1, "iou_70": 1}
    assert metrics["baselines"]["whole_image"]["value"] == 0.2


@pytest.mark.parametrize(
    ("headers", "cells", "message"),
    [
        (["answer"], ["liver"], "is no box"),
        (["answer"], ["[10, 20, 50]"], "is no box"),
        (["answer"], [""], r"or \[\] for an image without a box"),
        (["answer"], ["[40, 40, 20, 20]"], "a width and a height"),
        (["answer"], ["[0.1, 0.2, 0.5, 0.6]"], "fractions"),
        (["answer"], ["[100, 200, 500, 600]"], "outside its image of 100×80"),
        (["x1", "y1", "x2", "y2"], [10, 20, "", 60], "x2 must be a number"),
        (["x1", "y1"], [10, 20], "has no gold boxes"),
        (["bbox"], [BOX], "answer=HEADER"),
        (["answer", "x", "y", "w", "h"], [BOX, 1, 1, 5, 5], "Rule one out.*answer=$"),
        (["answer", "target_image"], [BOX, 2], "none of its 1 image"),
    ],
)
def test_a_bad_gold_is_refused(run, headers, cells, message):
    with pytest.raises(medgauge.MedgaugeError, match=message):
        run(["image", *headers], ["a.png", *cells])


def test_a_blank_question_is_refused(run):
    with pytest.raises(medgauge.MedgaugeError, match="question is blank"):
        run(["image", "question", "answer"], ["a.png", "", BOX], question=None)


def test_rows_of_one_image_are_joined_and_an_image_may_have_no_box(run):
    rows = [["a.png", 10, 20, 50, 60], ["b.png", "", "", "", ""], ["a.png", 70, 0, 90, 10]]
    metrics = run(["image", "x1", "y1", "x2", "y2"], *rows)
    scores = values(metrics)
    assert (metrics["rows"], metrics["scores"]["mean_iou"]["n"]) == (2, 1)
    assert scores["mean_iou"] == scores["true_positives"] == scores["false_positives"] == 0.5
    assert scores["map_50"] == pytest.approx(6 / 11)


def test_the_gold_may_lie_on_a_later_image(run):
    with pytest.raises(medgauge.MedgaugeError, match="target_image"):
        run(["image", "answer"], ["a.png;b.png", BOX])
    rows = ["image", "answer", "target_image"], ["a.png;b.png", BOX, 2]
    assert values(run(*rows, reply="[50, 125, 250, 375]", coordinates="thousand"))["mean_iou"] == 1


def test_a_resized_copy_scales_the_gold_and_says_so(run):
    rows = ["image", "answer", "image_width", "image_height"], ["b.png", BOX, 100, 80]
    metrics = run(*rows, reply="[20, 40, 100, 120]")
    assert values(metrics)["mean_iou"] == 1
    assert "gold is scaled" in metrics["warnings"][0]


def test_responses_need_no_images_but_another_scale_needs_their_size(run, tmp_path):
    replies = [[n, "[100, 250, 500, 750]"] for n in range(4)]
    given = {"responses": write(tmp_path / "r.csv", ["id", "response"], *replies)}
    rows = [["id", "image", "answer"], *([n, f"gone{n}.png", BOX] for n in range(4))]
    metrics = run(*rows, **given)
    assert "baselines" not in metrics
    assert "--coordinates thousand" in metrics["warnings"][0]
    with pytest.raises(medgauge.MedgaugeError, match="image_width and image_height"):
        run(*rows, **given, coordinates="thousand")
    rows = [[*rows[0], "image_width", "image_height"], *([*row, 100, 80] for row in rows[1:])]
    assert values(run(*rows, **given, coordinates="thousand"))["mean_iou"] == 1


def test_medsg_benchs_stored_outputs_give_the_authors_scores(run, real_data, tmp_path):
    stored = list(enumerate(read(real_data / OUTPUTS)[:-1]))
    replies = write(tmp_path / "r.csv", ["id", "response"], *([n, r["answer"]] for n, r in stored))
    rows = [[n, row["question"], row["groundtruth"]] for n, row in stored]
    metrics = run(["id", "question", "answer"], *rows, question=None, responses=replies)
    mean, *shares = values(metrics).values()
    assert round(100 * mean, 4) == 12.6663
    assert [round(share * 1482) for share in shares] == [231, 92, 32]
    assert metrics["warnings"] == []
    ours = {row["id"]: row["scores"]["mean_iou"] for row in read(tmp_path / "out/t/results.json")}
    assert [ours[str(n)] for n, _ in stored] == pytest.approx([row["iou"] for _, row in stored])
