"""A user's own loader, dropped into benchmarks/ or named by path."""

import re
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

from medgauge import benchmarks
from medgauge.planning import discovery
from tests.support import ROOT

LOADER = dedent("""\
    from medgauge.benchmarks import MultipleChoice, Sample

    class Ward(MultipleChoice):
        name = "WardQuiz"

        def rows(self):
            return [{"q": "First?"}, {"q": "Second?"}, {"q": "First?"}]

        def sample(self, row):
            return Sample(row["q"], options=["this", "that"], answer="A")
    """)


@pytest.fixture
def drop_in(tmp_path, monkeypatch):
    """Stands in for benchmarks/, which other tests are reading meanwhile."""
    folder = tmp_path / "benchmarks"
    folder.mkdir()
    (folder / "text").mkdir()
    (folder / "text/medqa_usmle.py").write_text("")
    monkeypatch.setattr(discovery, "FOLDER", folder)
    monkeypatch.setattr(benchmarks, "__path__", [*benchmarks.__path__, str(folder)])
    yield folder / "my_quiz.py"
    sys.modules.pop("medgauge.benchmarks.my_quiz", None)


def test_a_dropped_in_loader_is_listed_and_runs(command, drop_in):
    drop_in.write_text(LOADER)
    assert "WardQuiz" in command("list").text
    run = command(eval_datasets="ward_quiz", model_name="TestModel")
    first, _, again = (row["id"] for row in run.rows("WardQuiz"))
    assert (run.score("WardQuiz"), again) == (1, f"{first}-2")


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["text", "kinds", "demo", "my-ward/quizzes"])
def test_a_loader_is_found_anywhere_under_benchmarks(tmp_path, folder):
    for top in ("medgauge", "benchmarks", "metrics", "models", "utils"):
        shutil.copytree(ROOT / top, tmp_path / top, symlinks=True)
    home = tmp_path / "benchmarks" / folder
    home.mkdir(parents=True, exist_ok=True)
    (home / "ward_words.py").write_text("SOURCE = 'the ward'")
    (home / "quiz.py").write_text(f"import ward_words\n{LOADER}    licence = ward_words.SOURCE\n")
    listed = subprocess.check_output([sys.executable, "-m", "medgauge", "list"], cwd=tmp_path)
    assert re.search(rb"WardQuiz .* the ward", listed)


def test_the_manuals_loader_runs_by_path(command, tmp_path):
    manual = (ROOT / "docs/how-to/write-a-loader.md").read_text()
    (tmp_path / "ward.py").write_text(manual.split("```python\n")[1].split("```")[0])
    rows = "stem,first,second,key,ward\nWhich?,x,y,A,north\nAnd now?,x,y,B,south\n"
    (tmp_path / "ward_quiz.csv").write_text(rows)
    run = command(eval_datasets=tmp_path / "ward.py", model_name="TestModel")
    assert run.metrics("WardQuiz")["breakdowns"]["ward"]["north"]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("source", "says"),
    [
        (LOADER.replace("def rows(self):", "def rows(self)"), "my_quiz.py, line 6"),
        (f"import absent_package\n{LOADER}", "my_quiz.py, line 1"),
        (f"{LOADER}raise SystemExit", "my_quiz.py, line 11"),
        (LOADER.replace("medgauge.benchmarks", "benchmarks"), "from medgauge.benchmarks import"),
        (LOADER.replace("def sample", "def simple"), "sample()"),
        (LOADER.replace('row["q"]', 'row["question"]'), "my_quiz.py, line 10"),
        (LOADER.replace('"A"', '"C"'), "row 1; row 2; row 3: the gold answer 'C'"),
        (LOADER.replace('answer="A"', 'answer="A", id="x"'), "is also that of row 1"),
    ],
)
def test_a_broken_loader_fails_only_when_asked_for(command, drop_in, source, says):
    drop_in.write_text(source)
    assert command("list").code == 0
    assert command(eval_datasets="MedQA", datasets_path="demo", model_name="TestModel").code == 0
    run = command(eval_datasets="WardQuiz", model_name="TestModel")
    assert (run.code, says in run.text) == (2, True), run.text


def test_a_mended_scorer_sends_no_request(command, serve, tmp_path):
    loader, server = tmp_path / "ward.py", serve()
    loader.write_text(f"{LOADER}\n    def reduce(self, records):\n        return 1 / 0\n")
    broken = command(eval_datasets=loader, **server.as_model)
    assert (broken.code, "ZeroDivisionError" in broken.text) == (3, True)
    assert not (broken.output / "WardQuiz").exists()
    loader.write_text(LOADER)
    assert command(eval_datasets=loader, **server.as_model).score("WardQuiz") == 1
    assert server.stats()["requests"] == 3


def test_the_problems_of_all_files_come_together(command, serve, tmp_path):
    (tmp_path / "a.csv").write_text("question,answer,image\nOne?,,\nTwo?,yes,gone.png\n")
    (tmp_path / "b.csv").write_text("question,A,B,answer\nOne?,x,y,A\nTwo?,x,y,F\n")
    server = serve()
    run = command(eval_datasets=f"{tmp_path / 'a.csv'},{tmp_path / 'b.csv'}", **server.as_model)
    assert (run.code, server.stats()["requests"]) == (2, 0)
    assert [
        word for word in ("a.csv, row 2", "gone.png", "b.csv, row 3") if word not in run.text
    ] == []


def test_skip_missing_runs_the_rest_as_partial(command, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("question,answer,image\nOne?,yes,\nTwo?,yes,gone.png\n")
    run = command("--skip_missing", eval_datasets=table, model_name="TestModel")
    assert (len(run.rows("t")), run.metrics("t")["partial"]) == (1, True)


def test_a_guessed_encoding_is_shown_and_kept_with_the_result(command, tmp_path):
    table = tmp_path / "t.csv"
    table.write_bytes("question,answer\nL'épaule est-elle fracturée ?,yes\n".encode("cp1252"))
    run = command(eval_datasets=table, model_name="TestModel")
    assert run.text.index("was read as") < run.text.index("1/1")
    assert any("was read as" in warning for warning in run.metrics("t")["warnings"])
