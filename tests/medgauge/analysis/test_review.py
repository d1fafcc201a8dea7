"""`review`, from the blind sheet to the corrected score."""

import openpyxl
import pytest
from sklearn.metrics import cohen_kappa_score

from tests.support import read
from tests.support.scripted_server import completion


def number(text):
    return int(text.rpartition("thing ")[2][:2])


@pytest.fixture
def judged(command, scripted, tmp_path):
    """Ten exact answers, and thirty for a judge that accepts the even ones."""
    rows = [f"{n:03},Which {n}?,organ" for n in range(40)]
    (table := tmp_path / "open.csv").write_text("\n".join(["id,question,answer", *rows]))
    said = [f"{n:03},{'organ' if n < 10 else f'=thing {n}'}" for n in range(40)]
    (replies := tmp_path / "said.csv").write_text("\n".join(["id,response", *said]))

    def judge(call):
        is_even = number(call.body["messages"][0]["content"]) % 2 == 0
        return completion(f"VERDICT: {'CORRECT' if is_even else 'INCORRECT'}")

    settings = {"use_llm_judge": True, "judge_model": "j", "judge_base_url": scripted(judge).url}
    return lambda: command(eval_datasets=table, responses=replies, **settings)


def marked(file, verdict, column="E"):
    book = openpyxl.load_workbook(file)
    for place in range(2, book.active.max_row + 1):
        book.active[f"{column}{place}"] = verdict(number(book.active[f"D{place}"].value))
    book.save(file)
    return file


@pytest.fixture
def sheet(judged, command):
    output = judged().output
    assert command("review", output, limit=20).code == 0
    return output / "review/open.xlsx"


@pytest.mark.slow
def test_the_sheet_is_blind_and_holds_text(sheet):
    header, *rows = openpyxl.load_workbook(sheet).active.rows
    assert [cell.value for cell in header] == ["id", "question", "answer", "response", "verdict"]
    assert {(row[3].data_type, row[4].value, row[0].value[0]) for row in rows} == {("s", None, "0")}
    ids = [int(row[0].value) for row in rows]
    assert (len(ids), min(ids) >= 10, ids == sorted(ids)) == (20, True, False)


@pytest.mark.slow
def test_the_correction_is_saved_and_outlives_a_rerun(sheet, judged, command):
    output, drawn = sheet.parents[1], []
    before = read(output / "open/metrics.json")["scores"]
    marked(sheet, lambda n: drawn.append(n) or ["Correct ", "no", 0, "INCORRECT"][n % 4])
    assert command("review", output, limit=5).code == 2
    assert command("review", output, verdicts=sheet).code == 0
    metrics = judged().metrics("open")
    review, wrongly = metrics["review"], sum(n % 4 == 2 for n in drawn)
    assert (metrics["scores"], review["n"], review["is_random"]) == (before, 20, True)
    assert review["corrected"]["value"] == pytest.approx(25 / 40 - 30 / 40 * wrongly / 20)
    verdicts = [[n % each == 0 for n in drawn] for each in (2, 4)]
    assert review["kappa"] == pytest.approx(cohen_kappa_score(*verdicts))
    for name in ("methods.md", "report.html"):
        assert "a person marked 20 of the 30 judged rows" in (output / name).read_text()


@pytest.mark.slow
def test_rows_that_were_passed_over_are_said_to_be(sheet, command):
    marked(sheet, lambda n: "correct" if n % 2 else None)
    assert "no random sample" in command("review", sheet.parents[1] / "open", verdicts=sheet).text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("E", "maybe", "write correct or incorrect, not 'maybe'"),
        ("E", None, "has no verdict"),
        ("D", "thing 99", "not the one in the run"),
        ("A", "7", "have one id"),
    ],
)
def test_a_sheet_that_does_not_fit_is_refused(sheet, command, column, cell, message):
    done = command("review", sheet.parents[1], verdicts=marked(sheet, lambda n: cell, column))
    assert (done.code, message in done.text) == (2, True), done.text
