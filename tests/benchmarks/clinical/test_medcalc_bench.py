import json

import pytest

from tests.benchmarks.clinical.written import read_csv, samples_of, scored, write_csv

NAME = "MedCalc-Bench"
HEADER = [
    *("Row Number", "Calculator ID", "Category", "Patient Note", "Question"),
    *("Ground Truth Answer", "Lower Limit", "Upper Limit", "Ground Truth Explanation"),
]
WEEKS = "('20 weeks', '4 days')"
CASES = [
    # The calculator, the gold and its limits, right replies, and wrong ones.
    (2, "80", "76", "84", ["76", "84 mL/min/1.73 m2"], ["75.99", "84.01", "40 * 2"]),
    (4, "2", "2", "2", ["2.5", "1.5 points"], ["2.51", "3"]),
    (16, "-1", "-1", "-1", ["-1"], ["1"]),
    (8, "4.5", "4.5", "4.5", ["4.5"], ["4", "4.4"]),
    (40, "0.6", "0.57", "0.63", ["0.6%"], ["60%", "0.006"]),
    (13, *["03/04/2031"] * 3, ["3/4/2031", "March 4, 2031"], ["04/03/2031"]),
    (69, *[WEEKS] * 3, ["(20 weeks, 4 days)"], ["20 weeks", "(4 weeks, 20 days)"]),
]


def test_the_calculator_chooses_the_rule(tmp_path):
    rows, replies, due = [], {}, {}
    for calculator, *gold, right, wrong in CASES:
        for reply in (*right, *wrong):
            item = str(len(rows) + 1)
            rows.append([item, calculator, "risk", "A note.", "What is it?", *gold, "SECRET"])
            replies[item], due[item] = reply, reply in right
    write_csv(tmp_path / NAME / "datasets/test_data.csv", HEADER, *rows)
    _, found, _ = scored(NAME, replies, tmp_path, datasets_path=tmp_path)
    assert {item: row["correct"] for item, row in found.items()} == due
    assert found["1"]["prompt"] == "A note.\n\nWhat is it?\nAnswer with a single number."
    assert {row["group"] for row in found.values()} == {str(case[0]) for case in CASES}


@pytest.fixture
def stored(real_data):
    file = real_data / NAME / "outputs/openai_gpt-4o-mini_direct_answer.jsonl"
    return {str(row["Row Number"]): row for row in map(json.loads, file.read_text().splitlines())}


def verdicts(rows, stored):
    return {i: row["correct"] for i, row in rows.items()}, {
        i: stored[i]["Result"] == "Correct" for i in rows
    }


def test_the_stored_outputs_get_the_authors_verdicts(real_data, stored, tmp_path):
    replies = {s.id: stored[s.id]["LLM Answer"] for s in samples_of(NAME, real_data)}
    scores, rows, _ = scored(f"{NAME}:v1", replies, tmp_path, datasets_path=real_data)
    ours, theirs = verdicts(rows, stored)
    assert (ours, scores["accuracy"]) == (theirs, 51 / 272)
    zeros = dict.fromkeys(replies, "0")
    assert scored(NAME, zeros, tmp_path, datasets_path=real_data)[0]["accuracy"] == 8 / 272
    methods = [file.read_text() for file in tmp_path.glob("*/run/methods.md")]
    assert ["version 1.0 of MedCalc-Bench" in text for text in methods] == [True, True]


def test_the_golds_of_all_1047_rows_give_the_published_score(stored, tmp_path):
    """The stored outputs hold each row's gold and limits, though not its note."""
    rows = ([row.get(column, "Withheld.") for column in HEADER] for row in stored.values())
    write_csv(tmp_path / NAME / "dataset/test_data.csv", HEADER, *rows)
    replies = {item: row["LLM Answer"] for item, row in stored.items()}
    scores, found, metrics = scored(f"{NAME}:v1", replies, tmp_path, datasets_path=tmp_path)
    ours, theirs = verdicts(found, stored)
    assert (ours, scores["accuracy"], metrics["partial"]) == (theirs, 216 / 1047, False)
    zeros = dict.fromkeys(replies, "0")
    assert scored(f"{NAME}:v1", zeros, tmp_path, datasets_path=tmp_path)[0]["accuracy"] == 35 / 1047


def test_the_rows_of_the_verified_version_load(real_data, tmp_path):
    rows = read_csv(real_data / NAME / "one_shot_data.csv")
    write_csv(tmp_path / NAME / "test_data.csv", rows[0], *(row.values() for row in rows))
    replies = {row["Row Number"]: row["Ground Truth Answer"] for row in rows}
    scores, found, _ = scored(NAME, replies, tmp_path, datasets_path=tmp_path)
    assert (scores["accuracy"], len(found)) == (1, 55)
