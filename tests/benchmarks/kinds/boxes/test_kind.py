"""Boxes in each family's order and scale, through the loop."""

import json
from typing import get_args

import PIL.Image
import pytest

import medgauge
from medgauge.benchmarks import Reply
from medgauge.utils.types import CoordinateSpace
from tests.support import read

GOLD = [200, 100, 600, 300]
"""On an image of 2000×1000."""


@pytest.fixture
def run(tmp_path):
    def evaluate(model=None, question="Find it.", rows=1, **settings):
        picture = PIL.Image.new("L", (2000, 1000), 90)
        picture.paste(255, GOLD)
        picture.save(tmp_path / "scan.png")
        row = {"question": question, "image": "scan.png", "answer": GOLD}
        (tmp_path / "t.json").write_text(json.dumps([{"id": n, **row} for n in range(rows)]))
        settings |= {"kind": "boxes", "output_path": tmp_path / "out"}
        return medgauge.evaluate(tmp_path / "t.json", model=model, **settings)["t"]

    return evaluate


def iou_of(metrics):
    return metrics["scores"]["mean_iou"]["value"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model_id", "form", "reply"),
    [
        ("gpt-5", "[x1, y1, x2, y2]", "[200, 100, 600, 300]"),
        ("Qwen2.5-VL-7B", '{"bbox_2d": [x1, y1', '{"bbox_2d": [198.8, 100.8, 596.4, 302.4]}'),
        ("Qwen3-VL-8B", '{"bbox_2d": [x1, y1', '[{"bbox_2d": [100, 100, 300, 300]}]'),
        ("Qwen2-VL-7B", "<|box_start|>(x1,y1),(x2,y2)", "(100,100),(300,300)"),
        ("InternVL3-8B", "<box>[[x1, y1", "it[[100, 100, 300, 300]]"),
        ("gemini-2.5-pro", '{"box_2d": [y1, x1', '[{"box_2d": [100, 100, 300, 300]}]'),
        ("medgemma-1.5-4b-it", '{"box_2d": [y1, x1', '[{"box_2d": [300, 100, 400, 300]}]'),
    ],
)
def test_a_family_is_asked_and_read_in_its_own_way(run, serve, tmp_path, model_id, form, reply):
    metrics = run(**serve(reply=reply).as_model | {"model_path": model_id})
    assert iou_of(metrics) == 1
    assert form in read(tmp_path / "out/t/results.json")[0]["prompt"]


def test_the_flag_wins_over_the_familys_space_for_boxes(run, serve):
    model = serve(reply=str(GOLD)).as_model | {"model_path": "medgemma-4b-it"}
    assert iou_of(run(**model, coordinates="pixels")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("space", get_args(CoordinateSpace))
def test_a_model_that_finds_the_box_in_the_image_that_it_gets(run, space):
    def model(request):
        picture = request.images[0].load()
        box = picture.convert("L").point(lambda value: 255 * (value > 200)).getbbox()
        scale = {"unit": 1, "percent": 100}.get(space, 1000)
        far = (scale, scale) if f"from 0 to {scale}." in request.text else picture.size
        far = (1988, 1008) if space == "resized" else far
        x1, y1, x2, y2 = (box[n] / picture.size[n % 2] * far[n % 2] for n in range(4))
        assert (picture.size == (2000, 2000)) == (space == "padded_yx")
        return str([y1, x1, y2, x2] if "[y1, x1, y2, x2]" in request.text else [x1, y1, x2, y2])

    assert iou_of(run(model, coordinates=space)) > 0.98


def test_the_size_that_the_engine_reports_wins(run):
    reply = Reply("[100, 50, 300, 150]", image_sizes=[(1000, 500)])
    assert iou_of(run(lambda _: reply, coordinates="resized")) == 1


def test_a_questions_box_and_an_example_are_written_in_the_models_space(run, tmp_path):
    example = {"id": 0, "question": "Other?", "image": "scan.png", "answer": [0, 0, 1000, 500]}
    (tmp_path / "shots.json").write_text(json.dumps([example | {"id": "shot"}]))
    asked = []
    run(
        lambda request: asked.append(request.text) or "",
        question="Like <|box_start|>(200,100),(600,300)<|box_end|>?",
        coordinates="padded_yx",
        num_fewshot=1,
        fewshot_from=tmp_path / "shots.json",
    )
    assert "Like [300, 100, 400, 300]?" in asked[0]
    assert "[250, 0, 500, 500]" in asked[0]


def test_the_baseline_and_the_marks(run, tmp_path):
    metrics = run(lambda _: "[200, 100, 2600, 300]")
    assert metrics["baselines"]["whole_image"]["value"] == 0.04
    assert iou_of(metrics) == pytest.approx(1 / 6)
    (picture,) = read(tmp_path / "out/t/results.json")[0]["report_view"]["more"]
    assert picture["marks"] == [
        {"at": [0.1, 0.1, 0.3, 0.3], "tone": "target"},
        {"at": [0.1, 0.1, 1, 0.3], "tone": "wrong"},
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        ("[100, 100, 300, 300]", "--coordinates thousand."),
        ("[300, 100, 400, 300]", "--coordinates padded_yx."),
        ("[0.7, 0.7, 0.9, 0.9]", "--coordinates unit."),
        ("[1200, 500, 400, 200]", "a width and a height"),
        ("[1200, 500, 1400, 700]", None),
        (str(GOLD), None),
    ],
)
def test_replies_on_another_scale_get_a_warning(run, reply, warning):
    warnings = run(lambda _: reply, rows=4)["warnings"]
    assert any(warning in each for each in warnings) if warning else warnings == []


def test_without_its_image_a_box_keeps_its_scale(run, tmp_path):
    run(lambda _: "[100, 100, 300, 300]", coordinates="thousand", stress="no_image")
    assert iou_of(read(tmp_path / "out/t+no_image/metrics.json")) == 1
