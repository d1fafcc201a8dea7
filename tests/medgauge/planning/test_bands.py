"""--bands, quartiles, and the subgroup table."""

import csv

import pytest


@pytest.fixture
def run(command, tmp_path):
    """TestModel says A, which is right for the first half of the rows."""

    def evaluate(values, header="Age", **settings):
        with (table := tmp_path / "ward.csv").open("w", newline="") as file:
            rows = [
                [f"Bed {n}?", "x", "y", "AB"[2 * n >= len(values)], value]
                for n, value in enumerate(values)
            ]
            csv.writer(file).writerows([["question", "A", "B", "answer", header], *rows])
        return command(eval_datasets=table, model_name="TestModel", **settings)

    return evaluate


def sizes(done, tag="age"):
    return [(p, s["accuracy"]["n"]) for p, s in done.metrics("ward")["breakdowns"][tag].items()]


def test_bands_hold_their_lower_cut_and_stand_in_order(run):
    done = run([9, 39, 40, "064Y", "64.0", 65, ">89", "unknown", ""], bands="age=40,65")
    assert sizes(done) == [("<40", 2), ("40-64", 3), (">=65", 2), ("unknown", 1)]


def test_an_infants_age_counts_in_years(run):
    done = run(["006M", "030M", "003W", "010D", "004Y"], bands="age=2")
    assert sizes(done) == [("<2", 3), (">=2", 2)]


def test_fractions_with_either_decimal_mark(run):
    done = run(["18,4", 18.5, 24.9, 25], "Body Mass", bands="body mass=18.5,25")
    assert sizes(done, "body_mass") == [("<18.5", 1), ("18.5 to <25", 2), (">=25", 1)]


def test_many_numbers_get_quartiles_that_a_limit_does_not_move(run):
    quartiles = [("<40", 20), ("40-59", 20), ("60-79", 20), (">=80", 20)]
    assert sizes(run(range(20, 100))) == quartiles
    assert dict(sizes(run(range(20, 100), limit=30))).keys() == dict(quartiles).keys()


@pytest.mark.parametrize(
    ("header", "first"), [("MRN", 5000), ("patientID", 70), ("Accession No.", 900), ("n", 1)]
)
def test_numbers_that_name_something_are_no_breakdown(run, header, first):
    assert run(range(first, first + 40), header).metrics("ward")["breakdowns"] == {}


@pytest.mark.parametrize(
    ("values", "bands", "message"),
    [
        ([1, 2], "aeg=40", "names aeg, which is no column"),
        (["old", "young"], "age=40", "--bands needs numbers"),
        ([1, 2], "age=65,40", "rising numbers"),
        ([1, 2], "40,65", "should look like age=40,65"),
    ],
)
def test_bands_that_cannot_be_made_are_refused(run, values, bands, message):
    done = run(values, bands=bands)
    assert (done.code, message in done.text) == (2, True), done.text


def test_the_gap_is_in_the_scores_the_table_and_the_report(run):
    done = run(range(20, 100), bands="age=60,90")
    gap = done.metrics("ward")["gaps"]["age"]
    assert (gap["best"], gap["worst"], gap["difference"]) == ("<60", "60-89", 1)
    assert (gap["p"] < 0.001, gap["small"]) == (True, [">=90"])
    with (done.output / "ward/subgroups.csv").open(newline="") as file:
        rows = [(r["part"], r["value"], r["small"], r["extreme"]) for r in csv.DictReader(file)]
    assert rows == [
        ("<60", "1.0", "", "best"),
        ("60-89", "0.0", "", "worst"),
        (">=90", "0.0", "small", ""),
    ]
    report = (done.output / "report.html").read_text()
    assert (report.count("small group"), "all items 0.500" in report) == (1, True)
    assert (
        "60-89"
        not in run(range(20, 100), bands="age=60,90", restricted=True)
        .output.joinpath("report.html")
        .read_text()
    )
    run(range(20, 100), bands="age=60,90", restricted=True)
    assert "60-89" not in (done.output / "report.html").read_text()
