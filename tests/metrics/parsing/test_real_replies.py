"""The reader against replies that models really gave, which others have labelled or scored."""

import csv
import json

import openpyxl
import pytest

import medgauge
from medgauge.metrics.answers import read_choice, read_yes_no


def labelled(path):
    with path.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def read_row(row):
    if row["kind"] != "yesno":
        return read_choice(row["response"], row["options"], several=row["kind"] == "multi").value
    if "pubmedqa" in row["source"].lower():
        options = {"A": "yes", "B": "no", "C": "maybe"}
        return options.get(read_choice(row["response"], options).value)
    return read_yes_no(row["response"], question=row["question"]).value


def differing(rows):
    return {row["id"]: read for row in rows if (read := read_row(row)) != row["stated"]}


def test_ordinary_replies_are_read_as_labelled(real_data):
    rows = labelled(real_data / "replies" / "replies.jsonl")
    assert len(rows) == 399
    assert not differing(row for row in rows if not row.get("implied"))
    assert set(differing(row for row in rows if row.get("implied")).values()) <= {None}


def test_hard_choices_are_read_as_labelled(real_data):
    rows = [
        row for row in labelled(real_data / "replies" / "hard.jsonl") if row["kind"] == "choice"
    ]
    missed = differing(rows)
    assert len(rows) == 76
    assert len(missed) <= 0.1 * len(rows), missed
    assert sum(read is not None for read in missed.values()) <= 1, missed


@pytest.mark.parametrize("language", ["english", "local"])
@pytest.mark.parametrize("country", ["brazil", "israel", "japan", "spain"])
def test_replayed_replies_score_as_their_authors_found(real_data, tmp_path, country, language):
    name = f"GPT4o_{country}_{language}_gpt-4o-mini_result.xlsx"
    header, *cells = openpyxl.load_workbook(real_data / "WorldMedQA-V/outputs" / name).active.values
    rows = [dict(zip(header, values, strict=True)) for values in cells]
    table = tmp_path / "exam.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["question", *"ABCD", "answer"])
        for place, row in enumerate(rows):
            question = f"[row {place}] {row['question']}"
            writer.writerow([question, *(row[letter] for letter in "ABCD"), row["correct_option"]])

    def replay(request):
        return next(
            row["prediction"] for place, row in enumerate(rows) if f"[row {place}]" in request.text
        )

    result = medgauge.evaluate(str(table), model=replay, output_path=tmp_path / "out")["exam"]
    published = sum(row["hit"] for row in rows) / len(rows)
    assert result["complete"]
    assert result["scores"]["accuracy"]["value"] == pytest.approx(published, abs=0.02)
