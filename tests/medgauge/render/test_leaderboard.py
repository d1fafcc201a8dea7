"""The leaderboard, its average, and the other files of a comparison of many runs."""

import csv
import random
from xml.etree import ElementTree

import pyarrow.parquet as pq
import pytest

import medgauge
from medgauge.benchmarks.demo import medqa_usmle, vqa_rad
from medgauge.render.paper.latex import as_latex
from medgauge.render.paper.leaderboard import NOT_WORSE, Board, Cell, Column
from medgauge.render.paper.leaderboard_latex import boards_as_latex
from medgauge.utils.types.views import Table, TableRow
from tests.support import read, write_questions
from tests.support.tex import compiled

BREVITY = """
from medgauge.benchmarks import Benchmark, Mean, Outcome, Sample, user

class Brevity(Benchmark):
    name = "Brevity"
    def rows(self): return [{"n": n} for n in range(3)]
    def sample(self, row): return Sample("Say it.", id=f"q{row['n']}")
    async def solve(self, sample, model): return [await model.ask(user(sample.question))]
    async def score(self, sample, replies, judge): return Outcome("ok", scores={"short": 0.5})
    def metrics(self): return {"short": Mean("short")}
"""


def knows(count):
    return lambda request: "A" if int(request.id[1:]) < count else "B"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    tables = [
        write_questions(folder / f"{name}.csv", n, "A") for name, n in (("x", 40), ("内科", 50))
    ]
    (folder / "brevity.py").write_text(BREVITY)
    models = {"weak_é": knows(10), "top": knows(30), "close": knows(28)}
    medgauge.study([*tables, folder / "brevity.py"], models=models, output_path=folder / "{}")
    return folder


@pytest.mark.slow
def test_the_best_is_bold_and_a_near_rival_is_marked(study):
    lines = (study / "comparison/leaderboard.md").read_text().splitlines()
    assert lines[2] == "| Model | x | 内科 | Brevity (short) | Average |"
    assert [line.split(" | ")[1] for line in lines[4:7]] == [
        "25.0 (14.2 to 40.2)",
        "**75.0** (59.8 to 85.8)",
        "70.0† (54.6 to 81.9)",
    ]
    assert lines[5].split(" | ")[4].startswith("**67.5** (")
    assert "- The average is the mean of x, 内科." in lines


@pytest.mark.slow
def test_the_average_takes_no_demo_set_and_no_incomplete_run(command, tmp_path):
    def flaky(request):
        return 1 / 0 if request.id == "q4" else "A"

    tables = [
        write_questions(tmp_path / f"{name}.csv", n)
        for name, n in zip("xyz", (3, 4, 5), strict=True)
    ]
    models = {"a": flaky, "b": lambda request: "B"}
    medgauge.study(
        [*tables, "MedQA"], models=models, datasets_path="demo", output_path=tmp_path / "{}"
    )
    comparison = read(tmp_path / "comparison/comparison.json")
    assert comparison["macro average"]["benchmarks"] == ["x", "y"]
    assert comparison["z"]["best"] == ["b"]
    assert "since its items are made up" in str(comparison["MedQA_USMLE-demo"]["warnings"])
    assert "@misc" not in (tmp_path / "comparison/methods.bib").read_text()


@pytest.mark.parametrize("typed", ["close", "{}/close"])
def test_every_difference_is_against_the_baseline(study, command, tmp_path, typed):
    runs = [study / name for name in ("close", "weak_é", "top")]
    done = command("compare", *runs, baseline=typed.format(study), output_path=tmp_path)
    pairs = read(done.output / "comparison.json")["x"]["pairs"]
    assert [(p["a"], p["b"], p["difference"]) for p in pairs] == [
        ("weak_é", "close", pytest.approx(-0.45)),
        ("top", "close", pytest.approx(0.05)),
    ]
    with (done.output / "leaderboard.csv").open(newline="") as file:
        rows = {row["model"]: row for row in csv.DictReader(file)}
    assert float(rows["weak_é"]["x difference"]) == pytest.approx(-45)
    assert [row["x note"] for row in rows.values()] == ["not shown to be worse", "", "best"]
    weak = command("compare", *runs, baseline="weak_é", output_path=tmp_path)
    assert read(weak.output / "comparison.json")["macro average"]["not_worse"] == ["close"]
    assert command("compare", *runs, baseline="nobody", output_path=tmp_path).code == 2


def test_the_flat_rows_and_the_plots(study):
    rows = pq.read_table(study / "comparison/items.parquet").to_pylist()
    assert len(rows) == 3 * (40 + 50 + 3)
    row = next(r for r in rows if (r["run"], r["benchmark"], r["id"]) == ("top", "x", "q35"))
    assert (row["response"], row["answer"], row["correct"], row["score_accuracy"]) == (
        "B",
        "A",
        False,
        0,
    )
    plot = ElementTree.parse(study / "comparison/leaderboard_plots/内科.svg").getroot()
    across = [float(dot.get("cx")) for dot in plot.iterfind("{*}circle")]
    assert (across[2] - across[0]) / (across[1] - across[0]) == pytest.approx(0.9, abs=0.01)


@pytest.mark.slow
def test_restricted_rows_stay_out_of_the_flat_file(tmp_path):
    models = {"a": knows(1), "b": knows(2)}
    table = write_questions(tmp_path / "ward.csv", 3)
    medgauge.study(table, models=models, restricted=True, output_path=tmp_path / "{}")
    assert pq.read_table(tmp_path / "comparison/items.parquet").num_rows == 0


def test_the_methods_say_each_thing_once(study):
    paragraph = (study / "comparison/methods.md").read_text()
    assert [paragraph.count(words) for words in ("40 items", "medgauge's prompts", "close")] == [
        1,
        1,
        1,
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "packages"), [("leaderboard", "booktabs"), ("table", "booktabs,graphicx")]
)
def test_it_compiles(study, name, packages):
    assert "U+5185" in compiled(study / f"comparison/{name}.tex", packages).text


@pytest.mark.slow
def test_twelve_models_by_fifteen_benchmarks_fit_a_page(tmp_path):
    draw = random.Random(0)
    runs = [f"Qwen2.5-VL-{n}B-Instruct" for n in range(61, 73)]
    names = [
        "MedQA_USMLE",
        "MedXpertQA-Text",
        "MMMU-Medical-val",
        "NeuroABench",
        "Medbullets_op4",
    ] * 3
    columns = [
        Column(
            name,
            "rouge_l" if number == 3 else "accuracy",
            True,
            True,
            {
                run: Cell(
                    v := draw.uniform(20, 97), v - 3, v + 3, n == 1, NOT_WORSE * (n < 1), "partial"
                )
                for n, run in enumerate(runs)
            },
        )
        for number, name in enumerate([*names, "Average"])
    ]
    board = Board("Accuracy in percent, with 95% intervals", runs, columns, ["A long note. " * 30])
    (tmp_path / "board.tex").write_text(boards_as_latex([board]))
    assert compiled(tmp_path / "board.tex").pages == 1


@pytest.mark.slow
def test_a_long_table_goes_over_several_pages(tmp_path):
    rows = [TableRow(f"row_{n} 50% {{x}} ≥ é ж", ["0.5"]) for n in range(100)]
    (tmp_path / "long.tex").write_text(as_latex([Table("Long", ["Name", "Score"], rows)], ["[a]"]))
    pdf = compiled(tmp_path / "long.tex")
    assert (pdf.pages, pdf.text.count("50%")) == (3, 100)


@pytest.mark.slow
def test_the_citations_compile(command, tmp_path):
    for demo in (medqa_usmle, vqa_rad):
        demo.write(tmp_path)
    done = command(eval_datasets="MedQA,VQA_RAD", datasets_path=tmp_path, model_name="TestModel")
    text = compiled(done.output / "table.tex", "booktabs,graphicx", "methods").text
    assert "Jin et al. arXiv:2009.13081, 2020" in text
    assert "Lau et al. Scientific Data 5:180251, 2018" in text
