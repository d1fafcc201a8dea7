"""The text in the cells of a user's table."""

import ast
import math
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from medgauge.utils.characters import HALF_A_CHARACTER
from medgauge.utils.errors import DataError
from medgauge.utils.media import Image
from medgauge.utils.names import fold
from medgauge.utils.tables.documents import parse_json
from medgauge.utils.tables.marked import Doubtful, Pictured

MAX_LITERAL_CHARACTERS = 100_000
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def key_of(header: str) -> str:
    """The header without case, spacing, full-width forms and a closing colon."""
    return fold(unicodedata.normalize("NFKC", header)).removesuffix(":")


def text_of(value: object, role: str) -> str:
    if isinstance(value, str):
        if isinstance(value, Doubtful):
            raise DataError(f"{role}: {value.problem}")
        if isinstance(value, Pictured):
            raise DataError(
                f"a picture is pasted over {role}. Move it over the question, or beside the table"
            )
        if not value.isascii() and HALF_A_CHARACTER.search(value):
            raise DataError(f"{role} holds half a character: {value[:60]!r}")
        return value.strip()
    if isinstance(value, bytes | Image):
        raise DataError(f"{role} must be one text or number, not bytes")
    if isinstance(value, list | tuple | dict | set):
        raise DataError(f"{role} must be one text or number, not a {type(value).__name__}")
    # pandas writes an empty cell as NaN.
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value)


def under_pictures(value: object) -> object:
    return value.cell if isinstance(value, Pictured) else value


def plain_text(value: object) -> str:
    """A cell that is no plain text, such as a list or a date, has none."""
    try:
        return text_of(value, "a cell")
    except DataError:
        return ""


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip() and not isinstance(value, Pictured)
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def texts_in(cell: object) -> Iterator[str]:
    """Every text of a cell, however deep it lies in lists and objects."""
    waiting = [cell]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            waiting += value.values() if isinstance(value, dict) else value


def loosely(text: str) -> str:
    """For comparing: without case, spacing, typography and a closing full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(STRAIGHT_QUOTES)
    return " ".join(text.casefold().split()).rstrip(".。")


def unpacked(value: object) -> Any:
    """The list or object that a cell spells as JSON or as Python does; else the cell."""
    if type(value) is Doubtful or not isinstance(value, str):
        return value
    text = value.strip()
    if not text.startswith(("[", "{")):
        return value
    with suppress(ValueError, RecursionError):
        return parse_json(text)
    if len(text) <= MAX_LITERAL_CHARACTERS:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return value
