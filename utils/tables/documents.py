"""JSON and JSON Lines."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from medgauge.utils.errors import DataError, list_problems
from medgauge.utils.tables.files import MAX_ROW_CHARACTERS, format_of, read_text
from medgauge.utils.types.rows import Row

_LINE = re.compile(r"(.*)\n?")
_TABLE_NAMES = ("data", "examples", "items", "questions", "records", "rows", "samples", "test")


class _Spelled(float):
    """A number that prints as the file spells it: as an option, `1.10` is not `1.1`."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def _number(spelling: str) -> float:
    if repr(plain := float(spelling)) == spelling:
        return plain
    number = _Spelled(spelling)
    number.spelling = spelling
    return number


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Each line is parsed alone, and would else have copies of its own of the keys.
    found = {sys.intern(key): value for key, value in pairs}
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:60]!r} more than once")
    return found


parse_json = json.JSONDecoder(object_pairs_hook=_object, parse_float=_number).decode
"""Raises ValueError or RecursionError."""


def read_json(path: Path) -> Any:
    """A whole document."""
    try:
        return parse_json(read_text(path))
    except (ValueError, RecursionError) as error:
        raise _unreadable(path, error) from error


def json_rows(path: Path) -> Iterator[Row]:
    text = read_text(path)
    in_lines = format_of(path) == ".jsonl" and not text.lstrip().startswith("[")
    if in_lines or not text.strip():
        yield from _rows(path, _lines(path, text))
        return
    try:
        document = parse_json(text)
    except (ValueError, RecursionError) as error:
        if not _is_json_lines(text, error):
            raise _unreadable(path, error) from error
        yield from _rows(path, _lines(path, text))
    else:
        records = _records(path, document, one_line="\n" not in text.strip())
        yield from _rows(path, enumerate(records, 1))


def _is_json_lines(text: str, error: Exception) -> bool:
    """Whether the first line was a whole value, and more followed."""
    if not isinstance(error, json.JSONDecodeError) or error.msg != "Extra data":
        return False
    return "\n" not in text[: error.pos].strip()


def _lines(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    problems = []
    # Not splitlines(), which also cuts at characters that a JSON string may hold.
    for number, match in enumerate(_LINE.finditer(text), 1):
        line = match[1]
        if len(line) > MAX_ROW_CHARACTERS:
            problems.append(f"line {number} has more than {MAX_ROW_CHARACTERS:,} characters")
        elif line.strip():
            try:
                # Files that were joined keep the byte-order mark of each.
                yield number, parse_json(line.removeprefix("\ufeff"))
            except (ValueError, RecursionError) as error:
                problems.append(f"line {number}: {_cause(error)}")
    if problems:
        raise DataError(list_problems(path.name, problems))


def _records(path: Path, document: Any, *, one_line: bool) -> list[Any]:
    """The rows of an array, of an object of columns, or of an object that wraps one array."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    parts = list(document.values())
    if all(isinstance(part, dict) and all(map(str.isdigit, part)) for part in parts):
        keys = dict.fromkeys(key for part in parts for key in part)
        return [{name: part[key] for name, part in document.items() if key in part} for key in keys]
    arrays = [part for part in parts if isinstance(part, list)]
    if len(arrays) == len(parts) > 1:
        if len({len(array) for array in arrays}) > 1:
            names = ", ".join(document)[:200]
            raise DataError(f"{path.name}: the lists {names} differ in length.")
        return [dict(zip(document, cells, strict=True)) for cells in zip(*arrays, strict=True)]
    tables = [
        name
        for name, part in document.items()
        if isinstance(part, list) and part and isinstance(part[0], dict) and not _is_chat(part)
    ]
    if len(tables) == 1 and (not one_line or _wraps(document, tables[0])):
        return list(document[tables[0]])
    return [document]


def _is_chat(value: object) -> bool:
    """Its objects are the turns of one row, and no rows."""
    if not isinstance(value, list) or not value or not isinstance(value[0], dict):
        return False
    return {"role", "content"} <= value[0].keys() or {"from", "value"} <= value[0].keys()


def _wraps(line: dict[str, Any], name: str) -> bool:
    """A lone line can also be a row of JSON Lines, with a list such as its options in one cell."""
    holds_questions = "question" in map(str.casefold, line[name][0])
    return len(line) == 1 or name.casefold() in _TABLE_NAMES or holds_questions


def _rows(path: Path, values: Iterable[tuple[int, Any]]) -> Iterator[Row]:
    problems = []
    for number, value in values:
        if _is_chat(value):
            yield Row({"messages": value}, path, number)
        elif not isinstance(value, dict):
            problems.append(f'row {number} is not an object, such as {{"question": ...}}')
        elif value:
            yield Row(value, path, number)
    if problems:
        raise DataError(list_problems(path.name, problems))


def _unreadable(path: Path, error: Exception) -> DataError:
    line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    return DataError(f"{path.name}{line}: {_cause(error)}")


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested hundreds of levels deep, which is beyond the limit"
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        return f"not valid JSON at column {error.colno}, near {near!r} ({error.msg})"
    return str(error)
