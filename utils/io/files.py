"""Writing files so that a reader sees the old one or the new one, and never half of either."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

from pydantic_core import to_jsonable_python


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
        write_json_list(path, value)
    else:
        write_text(path, _indented(value) + "\n")


def write_json_list(path: Path, values: Iterable[object]) -> None:
    write_as_json_list(path, map(json_line, values))


def write_as_json_list(path: Path, lines: Iterable[bytes]) -> None:
    """One line for each item, which keeps a long list quick to write, to read and to search."""
    items = ((b",\n" if number else b"\n") + line for number, line in enumerate(lines))
    write_bytes(path, chain([b"["], items, [b"\n]\n"]))


def json_line(value: object) -> bytes:
    """Raises TypeError or ValueError for what JSON cannot hold."""
    return _utf8(_one_line(value))


def _utf8(text: str) -> bytes:
    # A reply can hold half a surrogate pair. Escaped, it is still valid JSON.
    return text.encode(errors="backslashreplace")


def _plain(value: object) -> object:
    """Such as a dataclass, a set or a date among a kind's details."""
    return dict(value) if isinstance(value, Mapping) else to_jsonable_python(value)


_encoder = partial(json.JSONEncoder, ensure_ascii=False, allow_nan=False, default=_plain)
_indented = _encoder(indent=2).encode
_one_line = _encoder(separators=(",", ":")).encode
