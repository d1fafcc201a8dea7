import csv
import json
import re
import shutil

import pytest
from sklearn.metrics import f1_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import medgauge
from medgauge.benchmarks import Table, TableRow
from medgauge.render.paper.formats import as_csv, as_markdown
from medgauge.render.paper.latex import as_latex
from medgauge.utils.errors import CallFailed
from tests.support import read, write_questions

EXPORTS = ("table.md", "table.csv", "table.tex", "methods.md")


def knows(right, fails=()):
    """A model that is right on these items of write_questions, and wrong on the others."""

    def model(request):
        number = int(re.search(r"Item (\d+)", request.text)[1])
        if number in fails:
            raise CallFailed("the service is down")
        return "ABCD"[(number + (number not in right)) % 4]

    return model


@pytest.fixture
def run(tmp_path):
    def evaluate(name, datasets, model, **settings):
        medgauge.evaluate(datasets, model=model, output_path=tmp_path / name, **settings)
        return tmp_path / name

    return evaluate


@pytest.fixture
def compare(command, tmp_path):
    def compared(*folders):
        done = command("compare", *folders, output_path=tmp_path / "compared")
        assert done.code == 0, done.text
        return read(done.output / "comparison.json")

    return compared


@pytest.fixture
def quiz(tmp_path):
    return write_questions(tmp_path / "quiz.csv", 40)


@pytest.mark.slow
def test_pairs_holm_and_the_macro_average_match_statsmodels(run, compare, quiz, tmp_path):
    both = [quiz, write_questions(tmp_path / "exam.csv", 20)]
    rights = {"m1": range(30), "m2": range(8, 33), "m3": range(5)}
    found = compare(*(run(name, both, knows(right)) for name, right in rights.items()))
    pairs = [pair for name in ("quiz", "exam") for pair in found[name]["pairs"]]
    for pair in pairs:
        a, b = (set(rights[pair[side]]) & set(range(pair["n"])) for side in "ab")
        assert pair["difference"] == pytest.approx((len(a) - len(b)) / pair["n"])
        assert pair["p"] == pytest.approx(mcnemar([[0, len(a - b)], [len(b - a), 0]]).pvalue)
    assert [pair["n"] for pair in pairs] == [40] * 3 + [20] * 3
    holm = multipletests([pair["p"] for pair in pairs], method="holm")[1]
    assert [pair["p_adjusted"] for pair in pairs] == pytest.approx(holm)
    macro = found["macro average"]
    assert macro["runs"]["m1"]["scores"]["headline"]["value"] == pytest.approx((0.75 + 1) / 2)
    assert macro["pairs"][0]["difference"] == pytest.approx((5 / 40 + 8 / 20) / 2)
    assert all((p["p"] < 0.05) == (p["low"] > 0 or p["high"] < 0) for p in macro["pairs"])
    assert found["quiz"]["warnings"] == []


def test_only_items_in_common_are_paired(run, compare, quiz):
    found = compare(run("a", quiz, knows(range(40))), run("b", quiz, knows(()), limit=7))["quiz"]
    assert (found["pairs"][0]["n"], found["pairs"][0]["difference"]) == (7, 1.0)
    assert "the 7 items in common" in found["warnings"][0]


def test_an_id_whose_gold_changed_is_not_paired(run, compare, command, quiz, tmp_path):
    first = run("a", quiz, knows(range(40)))
    quiz.write_text(quiz.read_text().replace("Item 3 asks?,w,x,y,z,D", "Item 3 asks?,w,x,y,z,A"))
    found = compare(first, run("b", quiz, knows(range(40))))["quiz"]
    assert (found["pairs"][0]["n"], found["pairs"][0]["difference"]) == (39, 0)
    assert "question or gold differs: q3" in found["warnings"][0]
    assert any("data differ" in warning for warning in found["warnings"])
    quiz.write_text(quiz.read_text().replace("asks", "wonders"))
    refused = command("compare", first, run("c", quiz, knows(())), output_path=tmp_path / "no")
    assert (refused.code, "No item can be paired" in refused.text) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prompts", "warned"),
    [
        ("choice: '{question} {options} Pick.'", True),
        ("open: '{question} Be brief.'", False),
        ("judge: '{question} {reference} {answer}'", False),
    ],
)
def test_only_prompts_in_use_are_compared(run, compare, quiz, tmp_path, prompts, warned):
    (tmp_path / "p.yaml").write_text(prompts)
    other = run("b", quiz, knows(()), prompts=tmp_path / "p.yaml")
    warnings = compare(run("a", quiz, knows(())), other)["quiz"]["warnings"]
    assert ["prompts differ" in warning for warning in warnings] == [True] * warned


def test_a_judge_against_none_gets_a_warning(run, compare, serve, tmp_path):
    table = tmp_path / "open.csv"
    table.write_text("question,answer\nWhich organ?,liver\nWhich bone?,femur\n")
    judge = serve(reply="VERDICT: CORRECT").as_judge
    found = compare(run("a", table, lambda _: "lung"), run("b", table, lambda _: "lung", **judge))
    assert found["open"]["warnings"] == ["a and b: The judges differ: exact match against marker."]
    paragraph = (tmp_path / "compared" / "methods.md").read_text()
    assert "scored by exact match and rules for equivalent wording" in paragraph
    assert "judged by marker" in paragraph


def test_no_export_shows_a_bare_score_when_rows_dropped_out(run, compare, tmp_path):
    table = write_questions(tmp_path / "ten.csv", 10)
    broken = run("a", table, knows(range(6), fails=range(6, 10)))
    compare(broken, run("b", table, knows(())))
    for folder in (broken, tmp_path / "compared"):
        for name in EXPORTS:
            lines = (folder / name).read_text().splitlines()
            telling = [line for line in lines if name == "methods.md" or "ten" in line]
            full_marks = [
                line for line in telling if re.search(r"1\.000 \(|,1\.0,|evaluated", line)
            ]
            assert full_marks
            assert all("6 of 10 rows scored" in line for line in full_marks)


def test_a_run_s_tables_are_rebuilt_from_the_folders_present(run, quiz, tmp_path):
    output = run("a", quiz, knows(range(10)), limit=20, temperature=0.5)
    (output / "foreign").mkdir()
    (output / "foreign" / "metrics.json").write_text('{"total metrics": {"acc": 1}}')
    run("a", write_questions(tmp_path / "exam.csv", 4), knows(range(3)))
    rows = list(csv.DictReader((output / "table.csv").read_text().splitlines()))
    statuses = [(row["benchmark"], row["status"]) for row in rows]
    assert statuses == [("exam", "complete"), ("quiz", "partial")]
    assert float(rows[0]["value"]) == 0.75
    assert re.search(r"20 of 40 items.*temperature 0\.5", (output / "methods.md").read_text())


def test_runs_are_named_by_their_folders(run, compare, quiz, tmp_path):
    first, second = run("x/m", quiz, knows(())), run("y/m", quiz, knows(range(9)))
    shutil.copytree(first / "quiz", tmp_path / "kept")
    run("y/m", quiz, knows(()), limit=3)
    found = compare(first, second / "quiz", tmp_path / "kept", second / "quiz/earlier/1", first)
    assert list(found["quiz"]["runs"]) == ["x/m", "y/m", "kept", "earlier/1", "x/m (2)"]


def test_bad_folders_are_refused(run, command, quiz, tmp_path):
    good = run("a", quiz, knows(()))
    other = run("b", write_questions(tmp_path / "exam.csv", 4), knows(()))
    damaged = shutil.copytree(good, tmp_path / "damaged")
    (damaged / "quiz" / "results.json").write_text("[{")
    for folders, cause in [
        ([], "two runs"),
        ([tmp_path / "nowhere"], "no folder"),
        ([tmp_path], "holds no result"),
        ([damaged], "not a whole result"),
        ([other], "no benchmark in common"),
    ]:
        done = command("compare", good, *folders, output_path=tmp_path / "c")
        assert (done.code, cause in done.text) == (2, True), done.text


@pytest.mark.slow
def test_built_in_scores_that_are_no_means_and_agreement(run, compare):
    names = "NeuroABench,MedSPOT,MILU"
    runs = [run(x, names, lambda _, x=x: x, datasets_path="demo") for x in "AB"]
    found = compare(*runs)
    rows = [read(folder / "NeuroABench-demo" / "results.json") for folder in runs]
    sides = [[[row[key] for row in side] for key in ("answer", "prediction")] for side in rows]
    f1 = [f1_score(*s, labels=list("ABCDE"), average="macro", zero_division=0) for s in sides]
    gaps = {pair["score"]: pair["difference"] for pair in found["NeuroABench-demo"]["pairs"]}
    assert gaps["f1"] == pytest.approx(f1[0] - f1[1])
    assert "shr" in [pair["score"] for pair in found["MedSPOT-demo"]["pairs"]]
    assert {"paper", "corrected"} <= found["MILU-demo"].keys()
    assert "macro average" not in found


def test_a_user_s_loader_is_never_imported(run, compare, tmp_path):
    loader = tmp_path / "mine.py"
    loader.write_text(
        "from medgauge.benchmarks import MultipleChoice, Sample\n"
        "from medgauge.metrics.classification import macro_scores\n"
        "class Mine(MultipleChoice):\n"
        "    name = 'Mine'\n"
        "    def rows(self): return [{'n': n} for n in range(8)]\n"
        "    def sample(self, row):\n"
        "        return Sample(f'Item {row[\"n\"]}', options=list('wxyz'), answer='A')\n"
        "    def metrics(self): return {**super().metrics(), **macro_scores('ABCD')}\n"
    )
    runs = [run(x, loader, lambda _, x=x: x) for x in "AB"]
    loader.write_text("raise SystemExit('imported')")
    found = compare(*runs)["Mine"]
    assert [(pair["score"], pair["difference"]) for pair in found["pairs"]] == [("accuracy", 1.0)]
    assert "f1 is not compared" in json.dumps(found["warnings"])


def test_text_stays_text():
    cells = ["=SUM(A1)", " @x", "-2+3", -0.5, "a_b"]
    assert next(csv.reader([as_csv([cells])])) == ["'=SUM(A1)", "'@x", "'-2+3", "-0.5", "a_b"]
    tables = [Table("T", ["h"], [TableRow("[a](b) | <i>*x*\n_y_ a_b 5% \\z{}", [])])]
    escaped = r"| \[a\](b) \| &lt;i>\*x\* \_y\_ a_b 5% \\z{} |"
    assert escaped in as_markdown(tables, []).splitlines()
    assert r"\_y\_ a\_b 5\% \textbackslash{}z\{\} \\" in as_latex(tables, [])
