"""Several models in one command."""

import csv
import signal
import subprocess
import threading
from collections import Counter

import pytest

import medgauge
from medgauge.render.paper.plots import checkpoint_series
from medgauge.utils.errors import SettingsError
from tests.support import EVAL, ROOT, SMOL_LM, flags, read, write_questions
from tests.support.scripted_server import completion, refusal
from tests.support.tex import compiled

SAYS = 'def load(model_path):\n    pass\n\ndef generate(request, loaded):\n    return "A"\n'


@pytest.fixture
def quiz(tmp_path):
    return write_questions(tmp_path / "quiz.csv", 8, golds="AAAAAABC")


def by_model(call):
    """Each model says the letter that its name ends in."""
    name = call.body["model"]
    return refusal(401, "Who are you?") if name == "locked" else completion(name[-1])


def leaderboard(folder):
    with (folder / "comparison/leaderboard.csv").open(newline="") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


@pytest.mark.slow
def test_one_models_failure_does_not_stop_the_others(command, scripted, quiz, tmp_path):
    server = scripted(by_model)
    settings = server.as_model | {"model_path": "says-A,locked, says-B", "eval_datasets": quiz}
    done = command(**settings, output_path=tmp_path / "runs/{}")
    assert done.code == 3
    assert "locked" in done.errors.splitlines()[-1]
    scores = {name: row["quiz"] for name, row in leaderboard(tmp_path / "runs").items()}
    assert scores == {"says-A": "75.0", "says-B": "12.5"}


@pytest.mark.slow
def test_a_config_file_gives_each_model_its_settings_and_key(command, scripted, quiz, tmp_path):
    first, second = scripted(by_model), scripted(by_model)
    (config := tmp_path / "study.yaml").write_text(
        f"model_name: OpenAI\ntemperature: 0.5\nlimit: 5\napi_key: shared\nmodels:\n"
        f"- {{model_path: m-A, base_url: '{first.url}', temperature: 1, limit: 6}}\n"
        f"- {{model_path: m-B, base_url: '{second.url}', api_key: own}}\n"
        "- {model_name: transformers, model_path: ./no/such/folder}\n"
    )
    done = command(eval_datasets=quiz, config=config, limit=2, output_path=tmp_path / "{}")
    assert (done.code, list(leaderboard(tmp_path))) == (2, ["m-A", "m-B"])
    sent = [
        [(c.body["temperature"], c.headers["authorization"]) for c in s.calls]
        for s in (first, second)
    ]
    assert sent == [[(1, "Bearer shared")] * 2, [(0.5, "Bearer own")] * 2]


@pytest.mark.slow
def test_a_glob_of_checkpoints_gives_a_curve(command, quiz, tmp_path):
    (model := tmp_path / "mine.py").write_text(SAYS)
    for step in (1000, 900, 50):
        (tmp_path / f"train/checkpoint-{step}").mkdir(parents=True)
    (tmp_path / "train/checkpoint-log.txt").write_text("")
    settings = {"model_name": model, "model_path": tmp_path / "train/checkpoint-*"}
    done = command(eval_datasets=quiz, output_path=tmp_path / "runs/{}", **settings)
    assert done.code == 0, done.text
    assert list(leaderboard(tmp_path / "runs")) == [f"checkpoint-{n}" for n in (50, 900, 1000)]
    curve = (tmp_path / "runs/comparison/leaderboard_plots/quiz.curve.svg").read_text()
    # The axis runs from step 0 at x = 60 to step 1,000 at x = 480.
    assert [f'<circle cx="{x}"' in curve for x in (81.0, 438.0, 480.0)] == [True] * 3


def test_a_path_that_exists_is_one_model(command, quiz, tmp_path):
    (model := tmp_path / "mine.py").write_text(SAYS)
    (weights := tmp_path / "lr=1,seed=2").mkdir()
    done = command(eval_datasets=quiz, model_name=model, model_path=weights)
    assert (done.code, done.score("quiz")) == (0, 0.75)


@pytest.mark.parametrize(
    ("paths", "output", "message"),
    [("a,b", "one", "must hold {}"), ("a,a", "{}", "named twice"), ("no-*", "{}", "matches no-*")],
)
def test_what_cannot_be_a_study_is_refused(
    command, scripted, quiz, tmp_path, paths, output, message
):
    server = scripted()
    settings = server.as_model | {"model_path": paths, "output_path": tmp_path / output}
    done = command(eval_datasets=quiz, **settings)
    assert (done.code, server.calls, message in done.text) == (2, [], True)


@pytest.mark.slow
def test_from_python(quiz, tmp_path):
    models = {"first": lambda request: "A", "second": lambda request: "C"}
    results = medgauge.study(quiz, models=models, output_path=tmp_path / "{}")
    scores = {name: held["quiz"]["scores"]["accuracy"]["value"] for name, held in results.items()}
    assert scores == {"first": 0.75, "second": 0.125}
    assert read(tmp_path / "comparison/comparison.json")["quiz"]["best"] == ["first"]
    with pytest.raises(SettingsError, match=r"medgauge\.study"):
        medgauge.evaluate(quiz, models=["a", "b"])


@pytest.mark.real_model
def test_a_killed_study_resumes_and_its_leaderboard_compiles(scripted, tmp_path):
    reached, killed = threading.Event(), threading.Event()

    def answer(call):
        if len(server.calls) == 15:
            reached.set()
            killed.wait(60)
        return by_model(call)

    server = scripted(answer)
    served = "".join(
        f"- {{model_name: OpenAI, model_path: m-{x}, base_url: '{server.url}', concurrency: 1}}\n"
        for x in "ABC"
    )
    (config := tmp_path / "study.yaml").write_text(f"models:\n{served}- {SMOL_LM}\n")
    names = "MedQA_USMLE,MedMCQA,PubMedQA,MMLU-medical,CMExam"
    settings = {"eval_datasets": names, "datasets_path": "demo", "limit": 2, "max_new_tokens": 2}
    command = [*EVAL, *flags(**settings, config=config, output_path=tmp_path / "{}")]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as first:
        assert reached.wait(120)
        first.send_signal(signal.SIGKILL)
    killed.set()
    assert subprocess.run(command, cwd=ROOT, capture_output=True).returncode == 0
    # Only the call that was in flight, whose reply never arrived, is made again.
    asked = Counter(call.content for call in server.calls)
    # Two of the demo sets have the same items, which leaves eight calls for each model.
    assert (len(asked), asked.total()) == (24, 25)
    assert list(leaderboard(tmp_path)) == ["m-A", "m-B", "m-C", "SmolLM2-135M-Instruct"]
    assert compiled(tmp_path / "comparison/leaderboard.tex").pages == 1


def answers(file, right, count=100):
    file.parent.mkdir(exist_ok=True)
    file.write_text("id,response\n" + "".join(f"q{n},{'AB'[n >= right]}\n" for n in range(count)))
    return {"responses": file}


@pytest.mark.slow
def test_response_files_of_one_name_and_a_run_on_fewer_items(tmp_path):
    """The partial run has the highest score, and is behind on the items that it has."""
    quiz = write_questions(tmp_path / "quiz.csv", 100, "A")
    models = [answers(tmp_path / "a/said.csv", 70), answers(tmp_path / "b/said.csv", 45, 60)]
    medgauge.study(quiz, models=models, skip_missing=True, output_path=tmp_path / "{}")
    rows = leaderboard(tmp_path)
    assert {name: row["quiz"] for name, row in rows.items()} == {"said": "70.0", "said@b": "75.0"}
    assert [row["quiz note"] for row in rows.values()] == ["best", "not the whole official set"]
    assert "settings differ" not in (tmp_path / "comparison/leaderboard.md").read_text()


def test_two_training_runs_get_a_curve_each():
    models = {"checkpoint-1": "a/checkpoint-1", "checkpoint-2": "a/checkpoint-2"}
    models |= {"checkpoint-1@b": "b/checkpoint-1", "checkpoint-3": "b/checkpoint-3"}
    assert [list(steps.values()) for steps in checkpoint_series(models).values()] == [
        [1, 2],
        [1, 3],
    ]
