"""Excel workbooks, with each cell as the text that Excel shows."""

import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal, localcontext
from pathlib import Path
from typing import Any

from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.tables.files import MAX_UNPACKED_BYTES, opened, too_large
from medgauge.utils.tables.grid import Line, grid_rows
from medgauge.utils.types.rows import Row

log = logging.getLogger(__name__)

PLAIN_FORMAT = re.compile(r"(?P<commas>#,##)?(?P<whole>0+)(?:\.(?P<places>0+))?(?P<percent>%)?")
RETYPE = "Format the column as Text, and type the value again."
# openpyxl has no error of its own for a damaged workbook.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, SyntaxError),
    *(LookupError, ValueError, TypeError, RuntimeError),
)


class Converted(str):
    """A cell that Excel holds as a date or a formatted number: what was typed is lost."""

    @property
    def problem(self) -> str:
        return f"Excel turned the cell into a date or a formatted number ({self}). {RETYPE}"


class _Valueless(str):
    """Stands for a cell that has no value, and says why."""


def excel_rows(path: Path, columns: Sequence[str] | None) -> Iterator[Row]:
    sheets = _read_sheets(path)
    tables = [title for title, lines in sheets.items() if sum(len(x.filled) > 1 for x in lines) > 1]
    if len(tables) > 1:
        log.warning("%s has tables on the sheets %s. Only the first is read.", path.name, tables)
    lines = sheets[tables[0]] if tables else next(filter(None, sheets.values()), [])
    rows = grid_rows(path, lines, columns, pad=True)
    if problems := list(_problems(rows)):
        raise DataError(list_problems(path.name, problems))
    yield from rows


def _problems(rows: Sequence[Row]) -> Iterator[str]:
    """A column of nothing but dates is meant so. A date among texts was once `1-2` or `3/4`."""
    with_text = {name for row in rows for name, cell in row.items() if cell and type(cell) is str}
    for row in rows:
        for name, cell in row.items():
            if isinstance(cell, _Valueless):
                yield f"row {row.number}, column {name!r}: {cell}"
            elif isinstance(cell, Converted) and name in with_text:
                yield f"row {row.number}, column {name!r}: {cell.problem}"


def _read_sheets(path: Path) -> dict[str, list[Line]]:
    """The lines of each visible sheet."""
    from openpyxl import load_workbook

    with opened(path) as file, warnings.catch_warnings():
        # They concern styles and extensions, none of which is read.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > MAX_UNPACKED_BYTES:
                raise too_large(path)
            with (
                closing(load_workbook(file, read_only=True)) as typed,
                closing(load_workbook(file, read_only=True, data_only=True)) as computed,
            ):
                visible = [sheet for sheet in typed.worksheets if sheet.sheet_state == "visible"]
                return {sheet.title: _lines(sheet, computed[sheet.title]) for sheet in visible}
        except DAMAGE as error:
            raise DataError(
                f"{path.name} is damaged, locked by a password or no XLSX file ({error}). "
                "Save it again as an Excel Workbook."
            ) from error


def _lines(typed: Any, computed: Any) -> list[Line]:
    """openpyxl gives formulas or their values, so the second view is read only for formulas."""
    # Some programs state too small a size, which would cut the table short.
    typed.reset_dimensions()
    computed.reset_dimensions()
    results = enumerate(computed.iter_rows(), 1)
    lines = []
    for number, cells in enumerate(typed.iter_rows(), 1):
        texts = [_text(cell) for cell in cells]
        if formulas := [index for index, cell in enumerate(cells) if cell.data_type == "f"]:
            values = next(values for at, values in results if at == number)
            for index in formulas:
                texts[index] = _result(values[index])
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            lines.append(Line(number, texts))
    return lines


def _result(cell: Any) -> str:
    if cell.value is None and cell.data_type != "str":
        return _Valueless("the formula has no saved value. Open the file in Excel and save it.")
    return _text(cell)


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return _Valueless(f"the cell holds the error {value}. {RETYPE}")
    if isinstance(value, str):
        return value.replace("_x000D_", "\r").replace("\r\n", "\n").replace("\r", "\n")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    return Converted(str(value).removesuffix(" 00:00:00"))


def _number(value: float, number_format: str) -> str:
    """Typing `50%` leaves 0.5 and a format, as `007` and `1.10` may leave 7 and 1.1."""
    number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
    if number_format.lower() in ("general", "@"):
        return f"{number:f}"
    # What follows a semicolon styles negative numbers, and `_x` leaves a space as wide as x.
    plain = PLAIN_FORMAT.fullmatch(re.sub(r"_.|;.*", "", number_format))
    if not plain:
        return Converted(f"{number:f}")
    places = len(plain["places"] or "")
    width = (number < 0) + len(plain["whole"]) + (places and places + 1)
    commas = "," if plain["commas"] else ""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{number:0{width}{commas}.{places}{plain['percent'] or 'f'}}"
