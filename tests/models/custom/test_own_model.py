"""A user's own model, as a function and as a file."""

import threading

import pytest

from medgauge import MedgaugeError, evaluate
from medgauge.models.custom.file import FOLDER, dropped_in
from medgauge.utils.types import Reply
from tests.support import write_questions

SAYS = "def generate(request):\n    return '{}'\n"
LOADS = """\
from pathlib import Path

def load(model_path):
    with Path(__file__).with_suffix(".log").open("a") as log:
        log.write("loaded\\n")
    return Path(model_path, "weights.pt").read_text()

async def generate(request, weights):
    return weights
"""


@pytest.fixture
def quiz(tmp_path):
    return write_questions(tmp_path / "quiz.csv", 40, golds="B")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Stands in for models/."""
    (tmp_path / "models").mkdir()
    monkeypatch.setattr("medgauge.models.custom.file.FOLDER", tmp_path / "models")
    return tmp_path / "models"


def said(run):
    return "".join(run.text.split())


def accuracy(results):
    return results["quiz"]["scores"]["accuracy"]["value"]


async def asynchronous(request):
    return "B"


@pytest.mark.parametrize("model", [lambda request: "B", lambda request: Reply("B"), asynchronous])
def test_a_function_is_a_model(quiz, tmp_path, model):
    assert accuracy(evaluate(quiz, model=model, output_path=tmp_path)) == 1


def test_a_function_that_returns_no_text_gets_no_score(quiz, tmp_path):
    with pytest.raises(TypeError, match="must return text"):
        evaluate(quiz, model=lambda request: None, output_path=tmp_path)


@pytest.mark.parametrize(("name", "second"), [(None, 0), ("vouched-for", 1)])
def test_a_function_reuses_replies_only_under_a_name(quiz, tmp_path, name, second):
    def saying(letter):
        return lambda request: letter

    runs = [evaluate(quiz, model=saying(x), model_path=name, output_path=tmp_path) for x in "BA"]
    assert [accuracy(run) for run in runs] == [1, second]


def test_a_plain_function_gets_the_concurrency_asked_for(quiz, tmp_path):
    together = threading.Barrier(38, timeout=20)

    def model(request):
        if "Item 0 " not in request.text and "Item 1 " not in request.text:
            together.wait()
        return "B"

    assert accuracy(evaluate(quiz, model=model, concurrency=40, output_path=tmp_path)) == 1


def test_a_dropped_in_file_is_listed_and_runs_by_its_name(command, quiz, folder):
    (folder / "my_net.py").write_text(SAYS.format("B"))
    (folder / "helpers.py").write_text("")
    listed = command("list").text
    assert ("my_net" in listed, "helpers" in listed) == (True, False)
    assert command(eval_datasets=quiz, model_name="My-Net").score("quiz") == 1


def test_none_of_our_modules_passes_for_a_dropped_in_file(command, quiz):
    ours = {file.stem for file in set(FOLDER.glob("*.py")) - set(dropped_in())}
    assert {"base", "catalogue"} <= ours
    for name in ours:
        run = command(eval_datasets=quiz, model_name=name)
        assert (run.code, f"nomodelfamily{name}" in said(run)) == (2, True)


def test_a_changed_file_never_gets_the_old_replies(command, quiz, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    file = tmp_path / "mine.py"
    for letter, score, calls in [("B", 1, 40), ("B", 1, 0), ("A", 0, 40)]:
        file.write_text(f"LETTER = '{letter}'\ndef generate(request):\n    return LETTER\n")
        run = command(eval_datasets=quiz, model_name=file)
        assert (run.score("quiz"), f"made {calls} model calls" in run.text) == (score, True)


def test_weights_load_once_at_the_first_miss_and_changed_ones_count(command, quiz, tmp_path):
    file, weights = tmp_path / "mine.py", tmp_path / "weights" / "weights.pt"
    file.write_text(LOADS)
    weights.parent.mkdir()
    weights.write_text("B")
    settings = {"eval_datasets": quiz, "model_name": file, "model_path": weights.parent}
    assert [command(**settings, concurrency=4).score("quiz") for _ in range(2)] == [1, 1]
    assert file.with_suffix(".log").read_text() == "loaded\n"
    weights.write_text("A.")
    assert command(**settings).score("quiz") == 0


def test_a_load_that_fails_stops_the_run_and_says_where(command, quiz, tmp_path):
    (file := tmp_path / "mine.py").write_text(LOADS)
    run = command(eval_datasets=quiz, model_name=file, model_path="absent", concurrency=4)
    assert (run.code, "mine.py,line6raisedFileNotFoundError" in said(run)) == (3, True)
    assert file.with_suffix(".log").read_text() == "loaded\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"\nimport no_such_package\n{SAYS}", "broken.py,line2raisedModuleNotFoundError"),
        ("def generate(request)\n", "broken.py,line1raisedSyntaxError"),
        (f"raise SystemExit(0)\n{SAYS}", "broken.py,line1raisedSystemExit"),
        ("def answer(request): ...\n", "mustdefineafunctiongenerate"),
    ],
)
def test_a_broken_file_matters_only_when_asked_for(command, quiz, folder, source, message):
    (folder / "broken.py").write_text(source)
    assert command("list").code == command(eval_datasets=quiz, model_name="TestModel").code == 0
    run = command(eval_datasets=quiz, model_name="broken")
    assert (run.code, message in said(run)) == (2, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_name": "absent.py"}, "Thereisnofile"),
        ({"model_name": "TestModel"}, "Renamethefile"),
        ({"model_name": "mine", "dtype": "float16"}, "cannothonour--dtype"),
        ({"model_name": "mine", "model_path": "weights"}, "leaveout--model_path"),
    ],
)
def test_what_cannot_be_meant_is_refused(command, quiz, folder, settings, message):
    for name in ("mine", "test_model"):
        (folder / f"{name}.py").write_text(SAYS.format("B"))
    run = command(eval_datasets=quiz, **settings)
    assert (run.code, message in said(run)) == (2, True)


def test_an_error_in_the_function_fails_its_item_alone(tmp_path):
    replies = iter("AAAAA")  # A StopIteration is the one error that a future cannot carry.
    results = evaluate(
        "MedQA", model=lambda _: next(replies), datasets_path="demo", output_path=tmp_path
    )
    metrics = results["MedQA_USMLE-demo"]
    assert (metrics["counts"]["ok"], metrics["counts"]["failed"]) == (5, 3)
    assert "test_own_model.py, line" in "".join(metrics["warnings"])


def test_shards_need_a_name_for_the_function(tmp_path):
    with pytest.raises(MedgaugeError, match="model_path"):
        evaluate("MedQA", model=str, num_chunks=2, datasets_path="demo", output_path=tmp_path)
