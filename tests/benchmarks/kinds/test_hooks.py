"""What else a kind may do: other ways of asking, its own comparison, and helper files."""

import json

import pytest

import medgauge
from medgauge.benchmarks import Reply
from medgauge.utils.errors import DataUnavailable
from tests.support import read, write_questions

HEAD = """
from __future__ import annotations
from medgauge.benchmarks import *

class Own(Benchmark):
    name = "Own"
    rows = lambda self: [{"n": n} for n in range(40)]
    sample = lambda self, row: Sample(f"Item {row['n']}?", id=row["n"])
    metrics = lambda self: {"value": Mean("value")}

    async def solve(self, sample, model):
        return [await model.ask(user(sample.question))]

    async def score(self, sample, replies, judge):
        return Outcome("ok", replies[-1].text, scores={"value": float(replies[-1].text == "A")})
"""


@pytest.fixture
def kind(tmp_path):
    def write(more="", folder="kind", before=""):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "own.py").write_text(
            HEAD.replace("\nclass", f"{before}\nclass") + more
        )
        return tmp_path / folder / "own.py"

    return write


def run(file, model, **settings):
    output = settings.setdefault("output_path", file.parent / "out")
    medgauge.evaluate(file, model=model, **{"model_path": "named", **settings})
    return read(output / "Own/results.json")


def test_the_same_request_again_is_a_call_of_its_own_and_replays_in_order(kind):
    file = kind("""
    async def solve(self, sample, model):
        return [await model.ask(user("Pick."), fresh=fresh) for fresh in (True, True, True, False)]
""")
    asked = []

    def model(request):
        asked.append(request.sampling.seed)
        return f"reply {len(asked)}"

    for _ in ("asked", "replayed"):
        (row,) = run(file, model, limit=1)
        assert [call["response"][-1] for call in row["transcript"]] == ["1", "2", "3", "1"]
        assert len(asked) == len(set(asked)) == 3


def test_loglikelihoods_are_asked_for_and_saved_like_any_reply(kind):
    file = kind("""
    model_needs = ["loglikelihoods"]

    async def solve(self, sample, model):
        values = await model.loglikelihoods(user(sample.question), continuations=["A", "B"])
        return [Reply("AB"[values.index(max(values))])]
""")
    asked = []

    def model(request):
        asked.append(request.continuations)
        return Reply("", loglikelihoods=[float("-inf"), -0.5])

    for _ in ("asked", "replayed"):
        assert run(file, model, limit=1)[0]["prediction"] == "B"
        assert asked == [("A", "B")]


def test_a_need_that_the_kind_did_not_state_is_never_ignored(kind, command, scripted):
    file = kind("""
    async def solve(self, sample, model):
        return [await model.ask(user(sample.question), top_logprobs=3)]
""")
    done = command(eval_datasets=file, **scripted().as_model)
    assert (done.code, "log-probabilities" in done.text) == (2, True), done.text


def test_only_a_kind_that_counts_on_the_judge_gets_it(kind, command, scripted, tmp_path):
    file = kind("""
    async def score(self, sample, replies, judge):
        return Outcome("ok", scores={"value": float(judge is not None)})
""")
    (tmp_path / "open.csv").write_text("question,answer\nWhich organ?,liver\n")
    judge = scripted(
        lambda call: (200, {"choices": [{"message": {"content": "VERDICT: CORRECT"}}]})
    )
    roles = {"judge": judge.as_model | {"system_prompt": "Be strict.", "max_new_tokens": 77}}
    done = command(
        eval_datasets=f"{file},{tmp_path}/open.csv", model_name="TestModel", roles=json.dumps(roles)
    )
    assert (done.score("Own", "value"), done.score("open")) == (0, 1)
    (call,) = judge.calls
    assert (call.body["messages"][0]["content"], call.body["max_tokens"]) == ("Be strict.", 77)


@pytest.mark.slow
def test_its_own_comparison_runs_only_from_a_file_that_the_user_names(kind, command, tmp_path):
    file = kind("""
    @classmethod
    def compare_runs(cls, name, runs):
        rows = [TableRow(run, [records[0]["response"]]) for run, records in runs.items()]
        table = Table("First words", ["Run", "Word"], rows)
        return Comparison([table], values={"firsts": len(rows)}, note="Only the first item.")
""")
    for word in "AB":
        run(file, lambda request, word=word: word, output_path=tmp_path / word)
    folders = {"output_path": tmp_path / "both"}
    without = command("compare", tmp_path / "A", tmp_path / "B", **folders)
    assert "needs its file in --loaders" in without.text
    assert "First words" not in without.text
    done = command("compare", tmp_path / "A", tmp_path / "B", loaders=file, **folders)
    part = read(done.output / "comparison.json")["Own"]
    assert (part["firsts"], part["pairs"][0]["difference"], part["warnings"]) == (2, 1, [])
    for name in ("table.md", "table.csv", "report.html"):
        assert "First words" in (done.output / name).read_text()


def test_a_stress_test_knows_that_lower_is_better(kind, tmp_path):
    file = kind(
        """
    sample = lambda self, row: Sample(f"Item {row['n']}?", id=row["n"], images=[scan()])
    metrics = lambda self: {"errors": Mean("value", higher_is_better=False)}

    async def solve(self, sample, model):
        return [await model.ask(user(*sample.images, sample.question))]
""",
        before="from medgauge.benchmarks.demo.drawing import scan",
    )
    # No error with the image, and an error on every fourth item without it.
    run(file, lambda r: "B" if r.images or int(r.id) % 4 else "A", stress="no_image")
    stress = read(file.parent / "out/Own+no_image/metrics.json")["stress"]
    assert (stress["difference"], stress["lead_kept"]) == (0.25, 0.75)


@pytest.mark.parametrize("statement", ["import helper", "from . import helper"])
def test_each_loader_gets_the_helper_beside_it(kind, statement):
    for folder in ("first", "second", "first"):
        file = kind("    sample = lambda self, row: Sample(helper.WORD)", folder, statement)
        file.with_name("helper.py").write_text(f"WORD = {folder!r}")
        assert run(file, lambda request: request.text, limit=1)[0]["response"] == folder


@pytest.mark.slow
def test_data_that_cannot_be_had_costs_the_other_benchmarks_nothing(command, tmp_path):
    table = write_questions(tmp_path / "t.csv", 4)
    settings = {"datasets_path": tmp_path, "model_name": "TestModel"}
    done = command(eval_datasets=f"NeuroABench,{table}", **settings)
    assert (done.code, done.score("t")) == (2, 0.25)
    printed = done.errors
    assert printed.index("NeuroABench.json") < printed.index("t: 4/4") < printed.rindex("videos/")
    assert command(eval_datasets=f"NeuroABench,{table}", dry_run=True, **settings).code == 2
    with pytest.raises(DataUnavailable, match="NeuroABench"):
        medgauge.evaluate(["NeuroABench", table], output_path=tmp_path / "python", **settings)
    assert (tmp_path / "python/t/metrics.json").exists()


@pytest.mark.parametrize("fault", ["a row", "an image", "the folder"])
def test_malformed_data_and_bad_settings_still_stop_everything(command, tmp_path, fault):
    good = write_questions(tmp_path / "t.csv", 4)
    rows = {"a row": "Which?,x,y,E,", "an image": "Which?,x,y,A,absent.png"}
    (tmp_path / "u.csv").write_text(f"question,A,B,answer,image\n{rows.get(fault, 'Q?,x,y,A,')}\n")
    done = command(
        eval_datasets=f"NeuroABench,{good},{tmp_path}/u.csv",
        datasets_path=tmp_path / "absent" if fault == "the folder" else tmp_path,
        model_name="TestModel",
    )
    assert (done.code, done.output.exists()) == (2, False)
