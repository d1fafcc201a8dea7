"""From the lines of a CSV file or a sheet to rows: finding the header, and holding rows to it."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.types.rows import Row

log = logging.getLogger(__name__)

HEAD_LINES = 50
"""How far down the header is looked for."""

IsHeader = Callable[[Sequence[str]], bool]
"""Whether a line's cells are the header that the caller expects."""


class Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


def split_header(
    path: Path, lines: Iterable[Line], columns: Sequence[str] | None, is_header: IsHeader | None
) -> tuple[list[str], list[Line]]:
    """The columns' names, and the lines under them that are not empty."""
    body = [line for line in lines if any(map(str.strip, line.cells))]
    if columns is not None or not body:
        return list(columns or ()), body
    head = body[:HEAD_LINES]
    at = _expected_header(head, is_header) if is_header else None
    at = _header_index(head) if at is None else at
    # No length tells a title from a case that the questions need.
    if above := [str(x.number) for x in head[:at] if not (is_header and is_header(x.cells))]:
        log.warning(
            "%s: the text in row %s stands above the header, and is not read. If the questions "
            "need it, put it in a column, or in --question.",
            *(path.name, ", ".join(above)),
        )
    return _names(path, body[at]), body[at + 1 :]


def grid_rows(path: Path, names: list[str], body: list[Line], *, pad: bool = False) -> list[Row]:
    """All rows, or one error for all the lines that do not fit the header.

    pad: a line may end early, as a sheet's does.
    """
    if not body:
        return []
    if pad:
        body = [Line(number, [*cells, *[""] * (len(names) - len(cells))]) for number, cells in body]
    # Unnamed columns at the left edge are a data frame's index.
    first = next(index for index, name in enumerate(names) if name)
    gaps = [index for index in range(first, len(names)) if not names[index]]
    problems = [
        f"row {line.number} {problem}" for line in body if (problem := _misfit(line, names, gaps))
    ]
    if problems:
        raise DataError(list_problems(path.name, problems))
    kept = [(name, index) for index, name in enumerate(names) if name or index < first]
    return [Row({name: cells[i] for name, i in kept}, path, number) for number, cells in body]


def _expected_header(head: Sequence[Line], is_header: IsHeader) -> int | None:
    """Of a header that is merged over two rows, the lower names every column."""
    at = next((index for index, line in enumerate(head) if is_header(line.cells)), None)
    if at is None or at + 1 == len(head):
        return at
    return at + (is_header(head[at + 1].cells) and head[at + 1].filled != head[at].filled)


def _header_index(head: Sequence[Line]) -> int:
    """The first line after the title and notes, if there are any."""
    widths = [len(line.filled) for line in head]
    usual = median_low(widths[len(widths) // 2 :])
    start = next((index for index, width in enumerate(widths) if width > 2), 0)
    after_empty_row = start > 0 and head[start].number > head[start - 1].number + 1
    if after_empty_row and usual > 2:
        return start
    return next((i for i, line in enumerate(head) if not _is_note(line.filled, max(widths))), 0)


def _is_note(cells: Sequence[str], widest: int) -> bool:
    """A title, a comment, or a pair such as `Exported:, 3 May`."""
    if len(cells) == 2 and cells[0].endswith((":", "：")) and not cells[1].endswith((":", "：")):
        return True
    return len(cells) < widest and (len(cells) == 1 or cells[0].startswith("# "))


def _names(path: Path, header: Line) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    while not names[-1]:
        names.pop()
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise DataError(
            f"{path.name}, row {header.number}: the header has {repeated[0][:60]!r} more than "
            "once. Give each column a name of its own."
        )
    return names


def _misfit(line: Line, names: list[str], gaps: list[int]) -> str | None:
    cells, width = line.cells, len(names)
    if len(cells) < width:
        return (
            f"ends after {len(cells)} of the {width} columns. "
            "Keep the separator of an empty cell, and quote a cell that holds a line break."
        )
    for index in (*gaps, *range(width, len(cells))):
        if cells[index].strip():
            return (
                f"has {cells[index][:40]!r} in column {index + 1}, which has no name. "
                "Name the column, or quote a cell that holds the separator."
            )
    if all(cell.strip() == name for cell, name in zip(cells, names, strict=False)):
        return "repeats the header. Delete it."
    return None
