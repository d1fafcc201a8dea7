"""The table in an Excel workbook."""

from __future__ import annotations

import logging
import shlex
import warnings
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.tables.files import MAX_UNPACKED_BYTES, opened, too_large
from medgauge.utils.tables.grid import HEAD_LINES, IsHeader, grid_rows, split_header
from medgauge.utils.tables.marked import Converted, Pasted, Pictured, Valueless
from medgauge.utils.types.rows import Row

if TYPE_CHECKING:
    from medgauge.utils.tables.excel_sheets import Sheet

log = logging.getLogger(__name__)

BESIDE = "(pasted pictures)"
"""The column of the pictures that lie under no header."""
# openpyxl has no error of its own for a damaged workbook.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, SyntaxError),
    *(LookupError, ValueError, TypeError, RuntimeError, AttributeError),
)


def excel_rows(
    path: Path, columns: Sequence[str] | None, title: str | None, is_header: IsHeader | None
) -> Iterator[Row]:
    sheet = _chosen(path, _read_sheets(path, title), is_header)
    if sheet is None:
        return
    names, body = split_header(path, sheet.lines, columns, is_header)
    rows = grid_rows(path, names, body, pad=True)
    if problems := list(_problems(rows)):
        raise DataError(list_problems(path.name, problems))
    if rows:
        _add_pictures(path, sheet, names, rows)
    if hidden := sum(row.number in sheet.hidden_rows for row in rows):
        log.warning("%s: its %d hidden or filtered rows are read too.", path.name, hidden)
    for others in sorted(sheet.drawings.others):
        log.warning("%s: the sheet has %s, which are not read.", path.name, others)
    yield from rows


def _read_sheets(path: Path, title: str | None) -> dict[str, Sheet]:
    """The one that is named, else all that are visible."""
    from medgauge.utils.tables.excel_sheets import Workbook

    with opened(path) as file, warnings.catch_warnings():
        # They concern styles and extensions that are not read.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > MAX_UNPACKED_BYTES:
                raise too_large(path)
            book = Workbook(file)
            titles = [_named(path, title, book.titles)] if title else book.visible
            return {each: book.sheet(each) for each in titles}
        except DAMAGE as error:
            raise DataError(
                f"{path.name} is damaged, locked by a password or no XLSX file ({error}). "
                "Save it again as an Excel Workbook."
            ) from error


def _named(path: Path, title: str, titles: Sequence[str]) -> str:
    matches = [title] if title in titles else [x for x in titles if fold(x) == fold(title)]
    if len(matches) != 1:
        raise DataError(
            f"{path.name} has no sheet {title!r}.{did_you_mean(title, titles)} "
            f"--sheet takes one of {', '.join(map(repr, titles))}."
        )
    return matches[0]


def _chosen(path: Path, sheets: Mapping[str, Sheet], is_header: IsHeader | None) -> Sheet | None:
    """The first with the wanted header, else the first with any table."""
    heads = {title: sheet.lines[:HEAD_LINES] for title, sheet in sheets.items()}
    tables = [t for t, head in heads.items() if sum(len(line.filled) > 1 for line in head) > 1]
    wanted = [t for t in tables if is_header and any(is_header(x.cells) for x in heads[t][:-1])]
    candidates = wanted or tables or [title for title, head in heads.items() if head][:1]
    if len(candidates) > 1:
        log.warning(
            "%s has tables on the sheets %s, and only the first is read. Choose another as in "
            "--sheet %s.",
            path.name,
            ", ".join(map(repr, candidates)),
            shlex.quote(candidates[1]),
        )
    elif len(tables) > 1:
        log.info("%s: the sheet %r is read. --sheet chooses another.", path.name, candidates[0])
    return sheets[candidates[0]] if candidates else None


def _problems(rows: Sequence[Row]) -> Iterator[str]:
    """A column of nothing but dates is meant so. A date among texts was once `1-2` or `3/4`."""
    with_text = {name for row in rows for name, cell in row.items() if cell and type(cell) is str}
    for row in rows:
        for name, cell in row.items():
            if isinstance(cell, Valueless) or (isinstance(cell, Converted) and name in with_text):
                yield f"row {row.number}, column {name!r}: {cell.problem}"


def _add_pictures(path: Path, sheet: Sheet, names: Sequence[str], rows: Sequence[Row]) -> None:
    """Each goes to the cell under its top left corner."""
    cells: dict[tuple[int, str], list[Pasted]] = {}
    above = 0
    for number, column, picture in sorted(sheet.drawings.pictures, key=lambda placed: placed[:2]):
        top, bottom = sheet.rows_of(number, column)
        start = bisect_left(rows, top, key=lambda row: row.number)
        end = bisect_right(rows, bottom, key=lambda row: row.number)
        if not end:
            above += 1
        elif start == end:
            problem = f"starts in row {number}, which has no question. Move it into its own row"
            start, picture = end - 1, picture._replace(problem=problem)
        name = "".join(names[column : column + 1]) or BESIDE
        for at in range(start, end):
            cells.setdefault((at, name), []).append(picture)
    for (at, name), pictures in cells.items():
        rows[at][name] = Pictured(rows[at].get(name, ""), pictures)
    if above:
        log.warning(
            "%s: %d pasted picture(s) start above the first row, and are not read. "
            "Move a question's picture into its row.",
            path.name,
            above,
        )
