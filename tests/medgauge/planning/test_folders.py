"""Two models never share a folder or a column, and one model always finds its own."""

import json
import shutil

import pytest

import medgauge
from medgauge.planning.folders import Folders
from medgauge.results.identity import model_key
from tests.support import read, write_questions
from tests.support.scripted_server import completion, refusal

SAYS = """
from pathlib import Path

def load(model_path):
    return Path(model_path).read_text()

def generate(request, said):
    return said
"""


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "says.py").write_text(SAYS)
    for table in ("quiz", "beds"):
        write_questions(tmp_path / f"{table}.csv", 4, golds="A")
    for name, reply in [("a", "A"), ("b", "B"), ("old/b", "C")]:
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "step-500").write_text(reply)

    def start(model_path, **settings):
        usual = {"eval_datasets": "quiz.csv", "model_name": "says.py", "output_path": "runs/{}"}
        return command(**usual | settings | {"model_path": model_path})

    return start


def scores(tmp_path):
    files = tmp_path.glob("runs/*/quiz/metrics.json")
    return {file.parts[-3]: read(file)["scores"]["accuracy"]["value"] for file in files}


def test_checkpoints_of_one_name_each_keep_a_folder(run, tmp_path):
    models = ["a/step-500", "b/step-500", "old/b/step-500"]
    assert all("made 4 model calls" in run(model).text for model in models)
    first, second, third = sorted(scores(tmp_path), key=len)
    assert (first, second, len(third)) == ("step-500", "step-500@b", len("step-500@") + 8)
    assert all("made 0 model calls" in run(model).text for model in reversed(models))
    assert not list(tmp_path.glob("runs/*/*/earlier"))
    assert run(tmp_path / "b/../b/step-500", limit=2).text.count("runs/step-500@b\n") == 1
    assert scores(tmp_path) == {first: 1, second: 0, third: 0}


def test_ids_that_differ_by_endpoint_or_case(run, scripted, tmp_path):
    right, wrong = (scripted(lambda call, said=said: completion(said)) for said in "AB")
    for name, server in [("med", right), ("med", wrong), ("MED", right)]:
        run(name, model_name="OpenAI", base_url=server.url)
    assert scores(tmp_path) == {
        "med": 1,
        f"med@127.0.0.1-{wrong.server_port}": 0,
        f"MED@127.0.0.1-{right.server_port}": 1,
    }


def test_a_mistyped_endpoint_does_not_take_the_name(run, scripted, tmp_path):
    for server in (scripted(lambda call: refusal(401, "Who are you?")), scripted()):
        run("med", model_name="OpenAI", base_url=server.url)
    assert scores(tmp_path) == {"med": 1}


def test_adapters_and_models_that_start_together(tmp_path):
    def folders(adapter):
        key = model_key({"engine": "transformers", "model": "org/base"}, {"adapter": adapter})
        return Folders(f"{tmp_path}/{{}}/run", "base", key)

    base, first, second = folders(None), folders("x/lora"), folders("y/lora")
    with second.claimed() as y, first.claimed() as x, base.claimed() as plain:
        assert [f.parent.name for f in (y, x, plain)] == ["base+lora", "base+lora@x", "base"]
        assert folders("x/lora").choose() == x


def test_functions_without_a_name_are_told_by_their_source(run, tmp_path):
    def right(request):
        return "A"

    def wrong(request):
        return "B"

    for model in (right, wrong, right):
        medgauge.evaluate("quiz.csv", model=model, output_path="runs/{}")
    assert sorted(scores(tmp_path).values()) == [0, 1]


def test_models_that_shared_a_folder_find_their_replies_and_their_restriction(run, tmp_path):
    run("a/step-500", output_path="runs/step-500", restricted=True)
    shared = run("b/step-500", output_path="runs/step-500")
    assert "are another model's" in shared.text
    for model in ("a/step-500", "b/step-500"):
        assert "made 0 model calls" in run(model).text
    assert scores(tmp_path) == {"step-500": 0, "step-500@a": 1}
    assert read(tmp_path / "runs/step-500@a/quiz/run.json")["benchmark"]["restricted"]


def test_a_project_that_was_moved_finds_its_folder(run, tmp_path, monkeypatch):
    run("a/step-500")
    moved = tmp_path / "moved"
    moved.mkdir()
    for name in ("a", "runs", "says.py", "quiz.csv"):
        shutil.move(name, moved)
    monkeypatch.chdir(moved)
    assert "made 0 model calls" in run("a/step-500").text
    assert scores(moved) == {"step-500": 1}


@pytest.mark.slow
@pytest.mark.parametrize("second", ["b/step-500", "a/step-500"])
def test_models_in_one_named_folder_get_a_column_each(run, command, tmp_path, second):
    run("a/step-500", output_path="mixed")
    (tmp_path / second).write_text("Answer: B")
    run(second, eval_datasets="beds.csv", output_path="mixed")
    run("old/b/step-500", eval_datasets="quiz.csv,beds.csv", output_path="other")
    rows = (tmp_path / "mixed/table.csv").read_text().splitlines()[1:]
    assert len({row.split(",")[1] for row in rows}) == 2

    assert "mixed holds 2 models" in command("compare", "mixed", "other", output_path="both").text
    found = read(tmp_path / "both/comparison.json")
    assert list(found) == ["beds", "quiz"] or list(found) == ["quiz", "beds"]
    assert found["quiz"]["runs"].keys() & found["beds"]["runs"].keys() == {"other"}


def test_an_import_fills_in_the_name(command, tmp_path):
    for place, reply in [("x", "B"), ("y", "A"), ("x", "B")]:
        row = {"question": "Which?", "options": {"A": "a", "B": "b"}, "answer_idx": "B"}
        (saved := tmp_path / place / "old/MedQA_USMLE").mkdir(parents=True, exist_ok=True)
        (saved / "results.json").write_text(json.dumps([row | {"answer": "B", "response": reply}]))
        assert command("import", saved.parent, output_path=tmp_path / "runs/{}").code == 0
    files = sorted(tmp_path.glob("runs/**/metrics.json"))
    found = {file.parts[-3]: read(file)["total metrics"]["right"] for file in files}
    assert found == {"old": 1, "old@y": 0}
