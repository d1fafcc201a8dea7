"""Hashes that are the same on every machine and in every release."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(value: object) -> str:
    """SHA-256 of a JSON value. Saved replies are found by it, so its form must never change."""
    return hashlib.sha256(_canonical(value).encode()).hexdigest()


def digest_of_list(values: Iterable[object]) -> str:
    """`digest(list(values))`, without ever holding the list."""
    return _digest_of_text(_listed(values))


def digest_of_pair(first: Iterable[object], second: Iterable[object]) -> str:
    """`digest([list(first), list(second)])`, likewise."""
    return _digest_of_text(chain("[", _listed(first), ",", _listed(second), "]"))


def _listed(values: Iterable[object]) -> Iterator[str]:
    rest, comma = iter(values), ""
    yield "["
    while some := list(islice(rest, 1000)):
        yield comma + _canonical(some)[1:-1]
        comma = ","
    yield "]"


def _digest_of_text(pieces: Iterable[str]) -> str:
    sha = hashlib.sha256()
    for piece in pieces:
        sha.update(piece.encode())
    return sha.hexdigest()


def file_digest(path: Path) -> str:
    """SHA-256 of a file, read again only when the file has changed."""
    stat = path.stat()
    return _file_digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=1024)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
