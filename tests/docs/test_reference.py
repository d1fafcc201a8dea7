"""The reference pages against the code: the generated parts whole, and the examples of the rest."""

import re
import sys

import pytest

from medgauge import benchmarks
from medgauge.cli import evaluate
from medgauge.cli.flags import KINDS_OPTIONS
from medgauge.metrics.answers import read_choice, read_short
from medgauge.metrics.parsing.points import read_point
from medgauge.metrics.scoring.report_clinical import CLINICAL
from medgauge.models.api.engine import DEFAULT_CONCURRENCY
from medgauge.planning import default_judge, discovery
from medgauge.planning.plan import FIRST_LIMIT, FIRST_MODEL
from medgauge.planning.sampling import REASONING_TOKENS
from medgauge.planning.stress import STRESSES
from medgauge.results.comparison import Pair, PairedItems, Section
from medgauge.results.types import Metrics, RunInfo
from medgauge.utils.types import STATUSES
from medgauge.utils.types.records import Call, Record
from scripts import write_reference
from scripts.write_reference import COMMAND, DOCS, PAGES, built_in_loaders, renewed

REFERENCE = DOCS / "reference"
OWN_LOADER = """
from medgauge.benchmarks import MultipleChoice

class Quiz(MultipleChoice):
    name = "WardQuiz"

    def sample(self, row): ...
"""


def text_of(page):
    return (DOCS / page).read_text(encoding="utf-8")


def section(page, heading):
    return text_of(page).split(f"\n## {heading}\n")[1].split("\n#")[0]


def code_in_rows(text):
    """The code spans of the first two cells of each row of a table."""
    rows = (line.split("|")[1:3] for line in text.splitlines() if line.startswith("| "))
    return [[re.findall("`(.+?)`", cell) for cell in row] for row in list(rows)[2:]]


def test_help_lists_the_options_that_the_kinds_have():
    listed = KINDS_OPTIONS.read_text(encoding="utf-8")
    assert listed == write_reference.kinds_options(), f"Run {COMMAND}"


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_up_to_date(name):
    assert text_of(f"reference/{name}").splitlines() == renewed(REFERENCE / name).splitlines(), (
        f"docs/reference/{name} no longer matches the code. Run `{COMMAND}` in the checkout's top "
        "folder. To keep a loader of your own out of the manual, put it directly in benchmarks/."
    )


def test_a_users_own_loaders_stay_out_of_the_manual(tmp_path, monkeypatch):
    (tmp_path / "private").mkdir()
    (tmp_path / "ours").mkdir()
    for file in ("__init__.py", "ours/__init__.py"):
        (tmp_path / file).touch()
    (tmp_path / "my_quiz.py").write_text(OWN_LOADER)
    (tmp_path / "unfinished.py").write_text("class (")
    (tmp_path / "private/quiz.py").write_text(OWN_LOADER.replace("Ward", "Private"))
    (tmp_path / "ours/quiz.py").write_text(OWN_LOADER.replace("Ward", "Shipped"))
    monkeypatch.setattr(discovery, "FOLDER", tmp_path)
    monkeypatch.setattr(write_reference, "FOLDER", tmp_path)
    monkeypatch.setattr(benchmarks, "__path__", [*benchmarks.__path__, str(tmp_path)])
    before = set(sys.modules)
    try:
        assert len(discovery.catalogue().loaders) == 3
        assert [loader.name for loader in built_in_loaders()] == ["ShippedQuiz"]
    finally:
        for name in set(sys.modules) - before:
            if name.startswith(benchmarks.__name__):
                del sys.modules[name]


@pytest.mark.parametrize(
    ("page", "blank"),
    [("benchmarks.md", r"^\| \[(.+?)\].*\|  \|$"), ("metrics.md", r"^\| `(\w+)` \|  \|")],
)
def test_every_benchmark_and_score_is_described(page, blank):
    lacking = re.findall(blank, text_of(f"reference/{page}"), re.MULTILINE)
    assert lacking == [], f"Add a docstring or a `description` to these, then run `{COMMAND}`."


def test_the_help_gives_the_defaults_and_values_that_the_code_has():
    parser = evaluate.parser()
    parser.add_kinds_options()
    helps = {a.dest: a.help for group in parser._action_groups[2:] for a in group._group_actions}
    assert [name for name, text in helps.items() if not re.search("Default|Required", text)] == []
    stated = {
        "limit": [FIRST_LIMIT],
        "model_path": [FIRST_MODEL],
        "max_new_tokens": [benchmarks.MultipleChoice.max_new_tokens, REASONING_TOKENS],
        "concurrency": [DEFAULT_CONCURRENCY],
        "judge_model": [default_judge.FIRST.model, default_judge.SUCCESSOR.model],
        "stress": [stress.name for stress in STRESSES],
        "clinical_metrics": CLINICAL,
    }
    for name, values in stated.items():
        assert [v for v in values if not re.search(rf" {re.escape(str(v))}\b", helps[name])] == []


@pytest.mark.parametrize(
    ("heading", "keys"),
    [
        ("Statuses", STATUSES),
        ("metrics.json", Metrics.__annotations__),
        ("results.json", Record.__annotations__ | Call.__annotations__),
        ("run.json", RunInfo.__annotations__),
        ("comparison.json", [k for t in (Section, Pair, PairedItems) for k in t.__annotations__]),
    ],
)
def test_every_key_of_a_result_file_is_described(heading, keys):
    text = section("reference/result-files.md", heading)
    assert [key for key in keys if f"`{key}`" not in text] == []


@pytest.mark.parametrize(
    ("heading", "answer"), [("Replies with an answer", "B"), ("Replies without an answer", None)]
)
def test_the_examples_of_replies_are_read_as_stated(heading, answer):
    rows = code_in_rows(section("reference/answers.md", heading))
    stated = {reply: (answer, rule) for [rule], replies in rows for reply in replies}
    options = {"A": "Gout", "B": "Infection"}
    readings = {reply: read_choice(reply.replace("⏎", "\n"), options) for reply in stated}
    assert stated
    assert {reply: (read.value, read.rule) for reply, read in readings.items()} == stated


def test_the_examples_of_open_answers_and_points_are_read_as_stated():
    rows = code_in_rows(section("reference/answers.md", "Open answers"))
    assert rows
    assert [[read_short(reply).value] for [reply], _ in rows] == [answer for _, answer in rows]
    rows = code_in_rows(section("benchmarks/medspot.md", "Reading a point"))
    points = [read_point(reply) for _, replies in rows for reply in replies]
    assert {(point.x, point.y) for point in points} == {(333, 81)}


def test_the_example_table_has_a_question_of_each_form(command, tmp_path):
    table = tmp_path / "quiz.csv"
    table.write_text(text_of("reference/tables.md").split("```csv\n")[1].split("```")[0])
    run = command(eval_datasets=table, model_name="TestModel")
    assert [row["form"] for row in run.rows("quiz")] == ["choice", "yesno", "open"]
