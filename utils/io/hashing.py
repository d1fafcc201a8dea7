"""Hashes that are the same on every machine and in every release."""

import hashlib
import json
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path


def digester(as_json: Callable[[object], object] | None = None) -> Callable[[object], str]:
    """SHA-256 of a JSON value. Saved replies are found by it, so its form must never change.

    `as_json` stands in for each part that is no JSON value.
    """
    encode = json.JSONEncoder(
        sort_keys=True, separators=(",", ":"), default=as_json, check_circular=False
    ).encode
    return lambda value: hashlib.sha256(encode(value).encode()).hexdigest()


digest = digester()


def file_digest(path: Path) -> str:
    """SHA-256 of a file, read again only when the file has changed."""
    stat = path.stat()
    return _file_digest(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


@lru_cache(maxsize=1024)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
