"""The blind sheet that a clinician fills in, written and read."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from medgauge.benchmarks.tables.cells import is_blank, key_of, loosely, plain_text
from medgauge.benchmarks.tables.yes_no import as_yes_or_no
from medgauge.metrics.answers import visible, yes_or_no
from medgauge.utils.characters import CONTROL_CHARACTERS
from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.io.files import write_bytes
from medgauge.utils.tables import read_rows
from medgauge.utils.types import Record
from medgauge.utils.types.rows import Row

WIDTHS = {"id": 16, "question": 60, "answer": 30, "response": 60, "verdict": 12}
MOST_CHARACTERS = 30_000
"""A cell of Excel holds 32,767."""
VERDICTS = dict.fromkeys(("correct", "right", "accept", "accepted", "pass"), True)
VERDICTS |= dict.fromkeys(("incorrect", "wrong", "reject", "rejected", "fail"), False)


def write_sheet(file: Path, rows: Mapping[str, Record]) -> None:
    import openpyxl
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet = book.active
    lines = [[item, _question(row), row["answer"], _response(row)] for item, row in rows.items()]
    for number, line in enumerate([list(WIDTHS), *lines], 1):
        for place, text in enumerate(line, 1):
            cell = sheet.cell(number, place, _fit(text))
            # A reply that starts with = is no formula, and an id such as 007 no number.
            cell.data_type, cell.number_format = "s", "@"
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.font = Font(bold=number == 1)
    for letter, width in zip("ABCDE", WIDTHS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.freeze_panes = "A2"
    offered = f"E2:E{len(lines) + 1}"
    sheet.add_data_validation(DataValidation("list", '"correct,incorrect"', sqref=offered))
    content = io.BytesIO()
    book.save(content)
    write_bytes(file, [content.getvalue()])


def _question(row: Record) -> str:
    """Without the system prompt and the worked examples."""
    return (row["prompt"] or "").rpartition("\n\nuser: ")[2]


def _response(row: Record) -> str:
    return visible(row["response"] or "").strip()


def _fit(text: str) -> str:
    text = CONTROL_CHARACTERS.sub(" ", text)
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]} [...] {text[-half:]}"


def read_sheet(file: Path) -> dict[str, Row]:
    """Its rows by id, with their headers as `key_of` spells them."""
    if not file.is_file():
        raise DataError(f"--verdicts: there is no file {file}.")
    rows: dict[str, Row] = {}
    for read in read_rows(file, is_header=lambda cells: "verdict" in map(key_of, cells)):
        row = Row({key_of(header): cell for header, cell in read.items()}, file, read.number)
        if all(map(is_blank, row.values())):
            continue
        if not row.keys() >= {"id", "verdict"}:
            raise DataError(
                f"{file.name} needs the columns id and verdict, as `review` wrote them."
            )
        if (first := rows.setdefault(plain_text(row["id"]), row)) is not row:
            raise DataError(f"{file.name}: rows {first.number} and {row.number} have one id.")
    return rows


def verdicts_in(
    file: Path, sheet: Mapping[str, Row], rows: Mapping[str, Record]
) -> dict[str, bool]:
    """`rows` are the judged ones. A blank verdict is left out."""
    verdicts, problems = {}, []
    for item, line in sheet.items():
        written = plain_text(line["verdict"])
        if item not in rows:
            problems.append(f"row {line.number}: the run has no judged row with the id {item!r}")
        elif "response" in line and not _same(plain_text(line["response"]), rows[item]):
            problems.append(
                f"row {line.number}: the response is not the one in the run. Draw a new sheet if "
                "the run has changed"
            )
        elif (verdict := _verdict(written)) is not None:
            verdicts[item] = verdict
        elif written:
            problems.append(f"row {line.number}: write correct or incorrect, not {written[:40]!r}")
    if problems:
        raise DataError(list_problems(file.name, problems))
    return verdicts


def _same(written: str, row: Record) -> bool:
    """A spreadsheet may change the spaces and signs of a text."""
    theirs, ours = (re.findall(r"\w+", loosely(text)) for text in (written, _fit(_response(row))))
    return theirs == ours


def _verdict(written: str) -> bool | None:
    word = yes_or_no(as_yes_or_no(written, "", usual=True))
    return VERDICTS.get(loosely(written), word == "yes" if word else None)
