"""A row of a data file, which knows where it came from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from medgauge.utils.errors import DataError


class Row(dict[str, Any]):
    """`number` counts as the user's editor does: a spreadsheet's row, a JSON Lines file's line."""

    __slots__ = ("file", "number")

    def __init__(self, cells: Mapping[str, Any], file: Path, number: int) -> None:
        super().__init__(cells)
        self.file = file
        self.number = number

    @property
    def where(self) -> str:
        return f"{self.file.name}, row {self.number}"

    def __missing__(self, column: str) -> NoReturn:
        raise DataError(f"there is no column {column!r}; the columns are {', '.join(self)}")


def headers_in(rows: Iterable[Row]) -> list[str]:
    """In the order of their first use, since the rows of a JSON file need not all have each."""
    return list(dict.fromkeys(header for row in rows for header in row))
