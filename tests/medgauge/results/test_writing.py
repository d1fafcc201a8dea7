"""What a result says of itself, and what is left when it cannot be written."""

import csv
import errno
import os
import shutil
import subprocess

import pytest

import medgauge
from medgauge.utils.types import Reply
from tests.support import EVAL, flags, read, write_questions
from tests.support.scripted_server import completion, refusal

KIND = """
from medgauge.benchmarks import *

class Own(Benchmark):
    name = "Own"

    def rows(self):
        return [{}]

    def sample(self, row):
        return Sample("Pick a number.")

    async def solve(self, sample, model):
        return [await model.ask(user(sample.question + ASKED))]

    async def score(self, sample, replies, judge):
        return Outcome("ok", scores={"same": VALUE, "other": 0.5})

    def metrics(self):
        return {"agreement": Mean("same")}
"""


def own_kind(folder, asked='""', value="1.0"):
    (folder / "own.py").write_text(KIND.replace("ASKED", asked).replace("VALUE", value))
    return {"eval_datasets": folder / "own.py", "model_name": "TestModel"}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
@pytest.mark.parametrize("file", ["run.json", "results.json", "metrics.json"])
@pytest.mark.parametrize("change", [{}, {"limit": 3}])
def test_a_failed_write_leaves_every_file_as_it_was(command, tmp_path, monkeypatch, file, change):
    settings = {"eval_datasets": write_questions(tmp_path / "t.csv", 4), "model_name": "TestModel"}
    before = contents(command(**settings).output)
    replace = type(tmp_path).replace

    def full(draft, target):
        if target.name in (file, "report.html"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    monkeypatch.setattr(type(tmp_path), "replace", full)
    run = command(**settings, **change)
    assert (run.code, "No space left" in run.text, "Traceback" in run.text) == (3, True, False)
    assert contents(run.output) == before


@pytest.mark.slow
def test_a_real_limit_on_files_leaves_the_earlier_result(command, tmp_path):
    table = write_questions(tmp_path / "t.csv", 300)
    settings = {"eval_datasets": table, "model_name": "TestModel", "output_path": tmp_path / "out"}
    before = contents(command(**settings).output)
    limited = ["bash", "-c", 'ulimit -f 20; exec "$@"', "-", *EVAL, *flags(**settings)]
    done = subprocess.run(limited, capture_output=True, text=True, check=False)
    assert (done.returncode, "File too large" in done.stderr) == (3, True)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("flag", [{"tolerance": 5}, {"clinical_metrics": "nonsense"}])
def test_another_kinds_flag_moves_no_result(command, tmp_path, flag):
    settings = {"eval_datasets": write_questions(tmp_path / "t.csv", 2), "model_name": "TestModel"}
    command(**settings)
    run = command(**settings, **flag)
    assert "has no effect" in run.text
    assert not (run.output / "t/earlier").exists()


def test_the_methods_claim_a_request_to_reason_only_where_one_was_sent(command, tmp_path):
    def claimed(**settings):
        run = command(**settings, reasoning=True, output_path=tmp_path / "out")
        said = "reason first" in (run.output / "methods.md").read_text()
        assert ("was not asked to reason" in run.text) != said
        shutil.rmtree(run.output)
        return said

    table = {"eval_datasets": write_questions(tmp_path / "t.csv", 2), "model_name": "TestModel"}
    (prompts := tmp_path / "prompts.yaml").write_text('choice: "{question} {options}"')
    assert claimed(**table)
    assert not claimed(**table, prompts=prompts)
    assert not claimed(**own_kind(tmp_path))
    assert claimed(**own_kind(tmp_path, asked='" Think." * self.options.reasoning'))
    assert (
        "the benchmark's own prompts"
        in (command(**own_kind(tmp_path)).output / "methods.md").read_text()
    )


@pytest.mark.parametrize("saved_as", [1, 2])
def test_a_mean_under_another_name_is_compared(command, tmp_path, saved_as):
    runs = [
        command(**own_kind(tmp_path, value=value), output_path=tmp_path / value).output
        for value in ("1.00", "0.25")
    ]
    for file in (run / "Own/run.json" for run in runs):
        file.write_text(file.read_text().replace('"format": 2', f'"format": {saved_as}'))
    both = command("compare", *runs, output_path=tmp_path / "both").output
    assert read(both / "comparison.json")["Own"]["pairs"][0]["difference"] == 0.75


def test_a_score_out_of_bounds_is_one_line_that_names_the_fix(command, tmp_path):
    run = command(**own_kind(tmp_path, value="27.5"))
    assert "bounds=" in run.text
    assert "Traceback" not in run.text
    assert "command again" not in run.text


def test_a_rerun_is_advised_only_where_it_can_help(command, scripted, tmp_path):
    table = write_questions(tmp_path / "t.csv", 2)
    for status, helps in [(503, True), (401, False)]:
        server = scripted(lambda call, status=status: refusal(status, "No."))
        run = command(eval_datasets=table, max_retries=0, **server.as_model)
        assert (run.code, "Run the same command again" in run.text) == (3, helps)


@pytest.mark.parametrize(
    ("replies", "caveat"),
    [
        ([Reply("Hm", finish="length")] * 2, None),
        ([Reply("Hm", finish="length")] * 3, "15% truncated"),
        ([Reply("", finish="rejected")] * 2 + [Reply("Hm")], "15% rejected or unparsed"),
    ],
)
def test_over_a_tenth_of_unanswered_rows_mark_the_headline(tmp_path, replies, caveat):
    said = {f"q{n}": reply for n, reply in enumerate(replies)}
    metrics = medgauge.evaluate(
        write_questions(tmp_path / "t.csv", 20),
        model=lambda request: said.get(request.id, "A"),
        max_new_tokens=9,
        output_path=tmp_path / "out",
    )
    assert metrics["t"]["headline_caveat"] == caveat


def test_the_mark_stands_beside_the_score_everywhere(command, scripted, tmp_path):
    tables = ",".join(str(write_questions(tmp_path / f"{name}.csv", 4)) for name in "tu")
    filtered = scripted(lambda call: completion("", "content_filter"))
    a = command(eval_datasets=tables, **filtered.as_model)
    b = command(eval_datasets=tables, model_name="TestModel", output_path=tmp_path / "b")
    both = command("compare", a.output, b.output, output_path=tmp_path / "both")
    assert "0.0000 (100% rejected)" in a.text
    assert "4 of 4 rows were rejected" in a.text
    assert "0.000 (0.000 to 0.490), 100% rejected" in both.text
    for output in (a.output, both.output):
        assert "0.000 (0.000 to 0.490), 100% rejected" in (output / "table.md").read_text()
        assert r"0.490), 100\% rejected" in (output / "table.tex").read_text()
        assert "100% rejected" in (output / "methods.md").read_text()
        assert 'class="badge">100% rejected<' in (output / "report.html").read_text("utf-8")
    rows = csv.DictReader((both.output / "table.csv").read_text().splitlines())
    status = {(row["benchmark"], row["run"], row["minus_run"]): row["status"] for row in rows}
    assert status["t", "b", ""] == "complete"
    assert status["t", "out", "b"] == "complete, out is 100% rejected"
    assert status["macro average", "out", ""].endswith("rejected in t and 100% rejected in u")
