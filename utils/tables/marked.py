"""Cells that are text, and know more than their text. Whoever uses the cell decides what counts."""

from collections.abc import Sequence
from typing import NamedTuple, Self


class Doubtful(str):
    """A cell whose text is not what its author meant, or may not be."""

    problem: str

    def __new__(cls, text: str, problem: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.problem = problem
        return cell


class Converted(Doubtful):
    """Excel holds it as a date or a formatted number, so that what was typed is lost."""


class Valueless(Doubtful):
    """It has no value at all."""


class Merged(str):
    """The text of a merged cell, in a row below its first."""


class Pasted(NamedTuple):
    """A picture on a sheet."""

    data: bytes
    problem: str
    """Why it cannot be sent as it is, if it cannot."""


class Pictured(str):
    """A cell with pictures pasted over it."""

    cell: str
    pictures: Sequence[Pasted]

    def __new__(cls, cell: str, pictures: Sequence[Pasted] = ()) -> Self:
        pictured = super().__new__(cls, cell)
        pictured.cell, pictured.pictures = cell, pictures
        return pictured
