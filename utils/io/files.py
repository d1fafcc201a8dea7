"""Writing files so that a reader sees the old one or the new one, and never half of either."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json


def write_bytes(path: Path, pieces: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb", buffering=2**18) as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, [_utf8(text)])


def write_json(path: Path, value: object) -> None:
    if isinstance(value, list):
        write_json_list(path, map(json_line, value))
    else:
        write_text(path, json.dumps(value, indent=2, **_JSON) + "\n")


def write_json_list(path: Path, lines: Iterable[bytes]) -> None:
    """One line for each item, which keeps a long list quick to write, to read and to search."""
    items = ((b",\n" if number else b"\n") + line for number, line in enumerate(lines))
    write_bytes(path, chain([b"["], items, [b"\n]\n"]))


def json_line(value: object) -> bytes:
    """Raises TypeError or ValueError for what JSON cannot hold."""
    # Several times quicker than `json`, but it refuses half a surrogate pair and lets NaN pass.
    with suppress(ValueError):
        line = to_json(value, inf_nan_mode="constants", fallback=_as_dict)
        if b"NaN" not in line and b"Infinity" not in line:
            return line
    return _utf8(_one_line(value))


def parse_line(line: bytes) -> Any:
    """`json.loads`, but quicker. Raises ValueError or RecursionError."""
    try:
        return from_json(line)
    except ValueError:  # It refuses half a surrogate pair, too.
        return json.loads(line)


def _utf8(text: str) -> bytes:
    # A reply can hold half a surrogate pair. Escaped, it is still valid JSON.
    return text.encode(errors="backslashreplace")


def _as_dict(value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"a {type(value).__name__} is no JSON value")
    return dict(value)


_JSON: dict[str, Any] = {"ensure_ascii": False, "allow_nan": False, "default": _as_dict}
_one_line = json.JSONEncoder(separators=(",", ":"), **_JSON).encode
