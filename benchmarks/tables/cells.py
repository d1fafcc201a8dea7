"""The text, options and images in the cells of a user's table."""

import ast
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from medgauge.benchmarks.tables.columns import option_letter
from medgauge.utils.characters import HALF_A_CHARACTER
from medgauge.utils.errors import DataError
from medgauge.utils.io.spool import Spool
from medgauge.utils.media import Image, as_image, image_in
from medgauge.utils.tables.documents import parse_json
from medgauge.utils.tables.excel import Converted
from medgauge.utils.types.rows import Row

MAX_LITERAL_CHARACTERS = 100_000
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
# A full stop before a small letter is no label: "B. cereus" is a species.
OWN_LABEL = re.compile(r"\(?([A-Z])(?:[):：、．]\s*|\.\s+(?![a-z\s]))(.+)", re.DOTALL)


def text_of(value: object, role: str) -> str:
    if isinstance(value, Converted):
        raise DataError(f"{role}: {value.problem}")
    if isinstance(value, str):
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


def loosely(text: str) -> str:
    """For comparing: without case, spacing, typography and a closing full stop."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(STRAIGHT_QUOTES)
    return " ".join(text.casefold().split()).rstrip(".。")


def unpacked(value: object) -> Any:
    """The list or object that a cell spells as JSON or as Python does; else the cell."""
    if not isinstance(value, str) or len(value) > MAX_LITERAL_CHARACTERS:
        return value
    text = value.strip()
    if not text.startswith(("[", "{")):
        return value
    for parse in (parse_json, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return value


def options_in(cell: object) -> dict[str, object]:
    """An `options` cell, by letter."""
    value = unpacked(cell)
    if isinstance(value, list):
        if len(value) > len(ascii_uppercase):
            raise DataError(f"there are {len(value)} options, and only 26 letters")
        return dict(zip(ascii_uppercase, value, strict=False))
    if isinstance(value, dict):
        lettered = {letter: v for key, v in value.items() if (letter := option_letter(str(key)))}
        if len(lettered) < len(value):
            raise DataError(f"each option needs a letter of its own, and they have {list(value)}")
        return lettered
    if text := text_of(value, "options"):
        raise DataError(
            f'the options {text[:60]!r} are no list. Write them as ["one", "two"], '
            "or in columns A, B and so on"
        )
    return {}


def option_texts(cells: Mapping[str, object]) -> dict[str, str]:
    """Without blank options, and without the labels if each repeats its own: "A) Liver"."""
    texts = {
        letter: text for letter, v in cells.items() if (text := text_of(v, f"option {letter}"))
    }
    bare = {}
    for letter, text in texts.items():
        match = OWN_LABEL.fullmatch(text)
        if not match or match[1] != letter:
            return texts
        bare[letter] = match[2].strip()
    return bare


def with_pictures_on(spool: Spool, row: Row) -> Row:
    """All rows are in memory while the table is surveyed, and a Parquet file's may hold images."""

    def moved(cell: Any) -> Any:
        if isinstance(cell, list):
            return list(map(moved, cell))
        if isinstance(cell, dict) and "bytes" in cell:
            return cell | {"bytes": moved(cell["bytes"])}
        if isinstance(cell, bytes) and cell:
            cell = as_image(cell)
            cell.move_to(spool)
        return cell

    row.update({column: moved(cell) for column, cell in row.items()})
    return row


def images_in(cell: object, folder: Path) -> list[Image]:
    """Paths joined by `;` or in a list, or the pictures that a Parquet file holds."""
    value = unpacked(cell)
    images = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and item.keys() & {"bytes", "path"}:
            item = item.get("bytes") or item.get("path")
        if isinstance(item, bytes | Image):
            images.append(as_image(item))
        else:
            paths = map(str.strip, text_of(item, "image").split(";"))
            images += [image_in(folder, path) for path in paths if path]
    return images
