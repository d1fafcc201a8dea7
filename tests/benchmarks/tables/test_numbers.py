"""--kind number."""

from datetime import date

import openpyxl
import pytest

import medgauge
from medgauge import MedgaugeError
from tests.benchmarks.clinical.written import read_csv, scored, write_csv

LIMITED = ["id", "question", "answer", "low", "high"]


@pytest.fixture
def right(tmp_path):
    """Whether each reply is right. A case is a reply, then the answer and any limits."""

    def run(*cases, **settings):
        rows = [
            [n, f"What is result {n}?", *gold, "", ""][:5] for n, (_, *gold) in enumerate(cases)
        ]
        table = write_csv(tmp_path / "sums.csv", LIMITED, *rows)
        replies = {n: case[0] for n, case in enumerate(cases)}
        _, found, _ = scored(table, replies, tmp_path, kind="number", **settings)
        return [found[str(n)]["correct"] for n in replies]

    return run


def test_without_limits_or_a_tolerance_the_number_must_be_equal(right):
    assert right(("2.50", "2.5"), ("2.51", "2.5"), ("1", "1"), ("yes", "1")) == [1, 0, 1, 0]


def test_a_tolerance_includes_its_ends_on_both_sides_of_zero(right):
    inside = [("1.045", "1.1"), ("1.155", "1.1"), ("-2.1", "-2"), ("-1.9", "-2"), ("0", "0")]
    outside = [("1.1551", "1.1"), ("2", "-2"), ("0.001", "0")]
    assert right(*inside, *outside, relative_tolerance=0.05) == [True] * 5 + [False] * 3


def test_a_rows_limits_win_over_the_tolerance(right):
    cases = [("14", "10", "9", "14"), ("8.9", "10", "9", "14"), ("8.9", "10")]
    assert right(*cases, relative_tolerance=0.2) == [True, False, True]


def test_dates_weeks_and_units(right):
    cases = [
        ("May 3, 2031", "2031-05-01", "2031-04-29", "2031-05-03"),
        ("02/05/2031", "02.05.2031"),
        ("25 May 2031", "25.05.2031"),
        ("30+1", "29 weeks, 6 days", "29+4", "30+1"),
        ("0.5 g", "500 mg"),
        ("950", "500 mg", "0.4 g", "1 g"),
    ]
    assert all(right(*cases))
    assert right(("500 g", "500 mg"), ("2031-02-05", "02/05/2031"), date_order="dmy") == [0, 0]


def test_the_other_cells_tell_what_a_comma_means(right):
    assert all(right(("1.25", "1,250"), ("2.5", "2,5")))
    assert all(right(("1250", "1,250"), ("2.5", "2.5")))


@pytest.mark.parametrize(
    ("gold", "complaint"),
    [
        (["high"], "is not one number"),
        (["3-5"], "is not one number"),
        (["<5"], "is not one number"),
        (["5 or more"], "is not one number"),
        (["120/80"], "is not one number"),
        ([""], "the gold answer is blank"),
        (["1,250"], "can be two numbers. Write 1250 or 1,2500"),
        (["02/05/2031"], "can be two dates"),
        (["2031-02-30"], "no clear date"),
        (["5", "4"], "only one of `low` and `high`"),
        (["5", "6", "4"], "not within its limits, 6 to 4"),
        (["5", "4", "2031-02-03"], "`high` .* not of the answer's kind"),
    ],
)
def test_a_gold_that_is_unclear_is_refused(right, gold, complaint):
    with pytest.raises(MedgaugeError, match=f"row 2: .*{complaint}"):
        right(("5", *gold))


def test_a_tolerance_in_percent_is_refused(right):
    with pytest.raises(MedgaugeError, match=r"For 5%, write 0\.05"):
        right(("5", "5"), relative_tolerance=5)


@pytest.mark.parametrize(
    ("header", "settings", "complaint"),
    [
        (["Min", "Upper limit"], {}, "--columns 'low=Min,high=Upper limit'"),
        (["low", "high"], {"question": "{question} {low}"}, "show the model a limit"),
        (["Note", "Ward"], {}, r"--question '\{Note\}"),
    ],
)
def test_a_column_that_would_be_misused_stops_the_run(tmp_path, header, settings, complaint):
    cell = "A child who weighs {} kg is unwell." if "Note" in header else "{}"
    rows = [["What is the dose?", n, cell.format(n), 9] for n in (1, 2)]
    table = write_csv(tmp_path / "doses.csv", ["question", "answer", *header], *rows)
    with pytest.raises(MedgaugeError, match=complaint):
        scored(table, {"0": ""}, tmp_path, kind="number", **settings)


def test_excels_dates_count_only_where_a_date_is_asked_for(tmp_path):
    book, table = openpyxl.Workbook(), tmp_path / "dates.xlsx"
    book.active.append(LIMITED[:3])
    book.active.append(["a", "What is the due date?", date(2031, 5, 1)])
    book.save(table)
    assert scored(table, {"a": "1 May 2031"}, tmp_path, kind="number")[0] == {"accuracy": 1}
    book.active.append(["b", "What is the ratio?", date(2031, 5, 1)])
    book.save(table)
    with pytest.raises(MedgaugeError, match=r"row 3: .*Excel turned"):
        scored(table, {"a": ""}, tmp_path, kind="number")


def test_a_date_that_a_spreadsheet_saved_as_a_count_of_days_is_refused(tmp_path):
    table = write_csv(tmp_path / "dates.csv", LIMITED[:3], ["a", "What is the due date?", 47990])
    with pytest.raises(MedgaugeError, match="count of days"):
        scored(table, {"a": ""}, tmp_path, kind="number")


def test_another_tolerance_scores_the_saved_replies_and_examples_come_from_their_file(tmp_path):
    table = write_csv(tmp_path / "sums.csv", LIMITED[1:3], ["How much?", "100 mg"])
    examples = write_csv(tmp_path / "shown.csv", LIMITED[1:3], ["How many?", "7"])
    asked = []

    def accuracy(tolerance):
        settings = {"kind": "number", "num_fewshot": 1, "fewshot_from": examples}
        results = medgauge.evaluate(
            str(table),
            model=lambda request: asked.append(request) or "104",
            model_path="ours",
            relative_tolerance=tolerance,
            output_path=tmp_path / "out",
            **settings,
        )
        return results["sums"]["scores"]["accuracy"]["value"]

    assert [accuracy(0.01), accuracy(0.05)] == [0, 1]
    ((first, answer, question),) = (request.messages for request in asked)
    assert (first.parts[0][:9], answer.parts) == ("How many?", ("7",))
    assert question.parts == ("How much?\nAnswer with a single number (mg).",)


def test_medcalc_benchs_file_runs_as_a_table(real_data, tmp_path):
    table = real_data / "MedCalc-Bench/test_data.csv"
    replies = {row["Row Number"]: row["Ground Truth Answer"] for row in read_csv(table)}
    settings = {"question": "{Patient Note} {Question}", "kind": "number"}
    columns = "id=Row Number,low=Lower Limit,high=Upper Limit"
    assert scored(table, replies, tmp_path, columns=columns, **settings)[0] == {"accuracy": 1}


def test_a_column_of_tolerances_is_not_passed_over(tmp_path):
    header = ["id", "question", "answer", "Tolerance"]
    table = write_csv(tmp_path / "sums.csv", header, [1, "What is the dose?", "300 mg", "10%"])
    with pytest.raises(MedgaugeError, match="'Tolerance' is not read"):
        scored(table, {1: "305 mg"}, tmp_path, kind="number")
    _, found, _ = scored(table, {1: "305 mg"}, tmp_path, kind="number", columns="low=")
    assert not found["1"]["correct"]
