"""MedSPOT behind an API, with models that point as their providers say that they do."""

import base64
import io
import json

import PIL.Image
import pytest

from tests.support import read
from tests.support.scripted_server import completion, scripted  # noqa: F401

# A screenshot's target, as left, top, width and height in percent.
TARGET = [79.5, 19.5, 1, 1]


@pytest.fixture
def run(command, scripted, tmp_path):  # noqa: F811
    """Gives the step, the recorded space, and the size and text that each new request held."""
    seen, answers = [], []

    def answer(call):
        image, text = call.body["messages"][-1]["content"]
        data = base64.b64decode(image["image_url"]["url"].partition(",")[2])
        seen.append((PIL.Image.open(io.BytesIO(data)).size, text["text"]))
        return completion(answers[-1])

    server = scripted(answer)

    def evaluate(reply, size=(1920, 1080), **settings):
        root = tmp_path / "MedSPOT"
        (root / "Annotations").mkdir(parents=True, exist_ok=True)
        PIL.Image.new("1", size).save(root / "screen.png")
        step = {"step_id": 1, "image_path": "screen.png", "instruction": "Open"}
        tasks = [{"task_overview": "Open", "steps": [step | {"actions": [{"bbox": TARGET}]}]}]
        (root / "Annotations/App_Annotation.json").write_text(json.dumps({"tasks": tasks}))
        seen.clear()
        answers.append(reply)
        settings = server.as_model | {"api_key": "unused"} | settings
        done = command(eval_datasets="MedSPOT", datasets_path=root, **settings)
        assert done.code == 0, done.text
        (row,) = read(done.output / "MedSPOT/results.json")
        space = read(done.output / "MedSPOT/run.json")["benchmark"]["coordinates"]
        return row["steps"][0], space, list(seen)

    return evaluate


@pytest.mark.parametrize(
    ("model", "size", "space", "sent"),
    [
        ("anthropic/claude-sonnet-4.5", (1920, 1080), "claude_1568", (1456, 819)),
        ("claude-opus-4-7", (1920, 1080), "claude_2576", (1920, 1080)),
        ("claude-opus-4-7", (3840, 2160), "claude_2576", (2576, 1449)),
    ],
)
def test_claude_gets_the_size_that_it_counts_in(run, model, size, space, sent):
    reply = f"({sent[0] * 0.8:.0f}, {sent[1] * 0.2:.0f})"
    step, recorded, [(got, text)] = run(reply, size, model_path=model)
    assert (step["hit"], step["space"], recorded) == (True, space, space)
    assert (got, step["resized_size"], step["image_size"]) == (sent, [*sent], [*size])
    assert f"{sent[0]} pixels wide and {sent[1]} pixels high" in text


@pytest.mark.slow
@pytest.mark.parametrize(("size", "asked_again"), [((1000, 500), False), ((1920, 1080), True)])
def test_claudes_replies_in_pixels_are_kept_where_they_were_right(run, size, asked_again):
    claude = {"model_name": "Claude", "model_path": "a-deployment", "size": size}
    run("(800, 100)", **claude, coordinates="pixels")
    assert bool(run("(800, 100)", **claude)[2]) == asked_again
    assert run("(800, 100)", **claude, coordinates="pixels")[2] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "space"),
    [
        ("[200, 800]", "thousand_yx"),
        ('```json\n[{"box_2d": [190, 780, 210, 820], "label": "Open"}]\n```', "thousand_yx"),
        ('{"x": 800, "y": 200}', "thousand"),
        ("y=200, x=800", "thousand"),
        ("[20%, 80%]", "percent"),
    ],
)
def test_gemini_writes_y_first_unless_it_names_the_axes(run, reply, space):
    step, recorded, [(_, text)] = run(reply, model_path="google/gemini-2.5-pro")
    assert (step["point"], step["space"], recorded) == ([0.8, 0.2], space, "thousand_yx")
    assert "[y, x]" in text
    assert "pixels" not in text


def test_gemini_is_still_asked_for_pixels_on_request(run):
    step, _, [(_, text)] = run("(1536, 216)", model_path="gemini-2.5-pro", coordinates="pixels")
    assert (step["hit"], "1920 pixels wide" in text) == (True, True)


def test_qwen_3_5_points_in_thousandths(run):
    step, recorded, [(_, text)] = run("(800, 200)", model_path="qwen/qwen3.5-397b-a17b")
    assert (step["hit"], recorded, "0 to 1000" in text) == (True, "thousand", True)
