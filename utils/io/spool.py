"""Where bulky values wait, so that the memory of a run does not grow with its texts and images."""

import tempfile
import threading
import weakref
from collections.abc import Mapping
from functools import lru_cache
from io import FileIO
from types import MappingProxyType
from typing import Any

WRITE_BYTES = 2**20
READ_BYTES = 2**14
_SIZE_BITS = 40


class Shelf:
    """Bytes in a nameless temporary file, which goes when the shelf does, or its process.

    A small shelf never opens the file, and what the disk refuses stays in memory.
    """

    def __init__(self) -> None:
        self._file: FileIO | None = None
        self._written = 0
        self._waiting = bytearray()
        self._refused = False
        self._ahead, self._ahead_from = b"", 0
        self._lock = threading.Lock()

    def put(self, data: bytes) -> int:
        """Returns what `get` takes. One number holds offset and size in the least memory."""
        with self._lock:
            place = (self._written + len(self._waiting)) << _SIZE_BITS | len(data)
            self._waiting += data
            if len(self._waiting) >= WRITE_BYTES and not self._refused:
                self._write()
        return place

    def get(self, place: int) -> bytes:
        offset, size = divmod(place, 1 << _SIZE_BITS)
        with self._lock:
            if self._file is None or offset >= self._written:
                start = offset - self._written
                return bytes(self._waiting[start : start + size])
            start = offset - self._ahead_from
            if start < 0 or start + size > len(self._ahead):
                self._file.seek(offset)
                self._ahead = self._file.read(max(size, READ_BYTES))
                self._ahead_from, start = offset, 0
            return self._ahead[start : start + size]

    def _write(self) -> None:
        try:
            if self._file is None:
                # A buffered file would try a failed write again at every read.
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._written)
            self._refused = self._file.write(self._waiting) != len(self._waiting)
        except OSError:
            self._refused = True
        if not self._refused:
            self._written += len(self._waiting)
            self._waiting = bytearray()


def shared(flat: Mapping[str, Any]) -> Mapping[str, Any]:
    """One read-only copy for the many items that have the same tags, or the same scores."""
    return _shared(tuple(flat), *flat.values())


@lru_cache(maxsize=4096, typed=True)
def _shared(keys: tuple[str, ...], *values: object) -> Mapping[str, Any]:
    return MappingProxyType(dict(zip(keys, values, strict=True)))
