"""Where bulky bytes wait, so that a run's memory does not grow with its replies and images."""

import os
import tempfile
import threading
import weakref
from contextlib import suppress
from typing import IO

from medgauge.utils.errors import MedgaugeError

IN_MEMORY_BYTES = 2**20
_LENGTH_BYTES = 8


class Spool:
    """A nameless temporary file, which goes when the spool does, or its process."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, _discard, self._file)

    def put(self, data: bytes) -> int:
        """Returns the place that `get` takes."""
        with self._lock:
            try:
                place = self._file.seek(0, os.SEEK_END)
                self._file.write(len(data).to_bytes(_LENGTH_BYTES) + data)
                self._file.flush()
            except OSError as error:
                raise MedgaugeError(
                    f"Cannot write a temporary file in {tempfile.gettempdir()} ({error.strerror}). "
                    "Free some space there, or set TMPDIR to another folder."
                ) from error
        return place

    def get(self, place: int) -> bytes:
        with self._lock:
            self._file.seek(place)
            return self._file.read(int.from_bytes(self._file.read(_LENGTH_BYTES)))


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, which `put` has reported.
        file.close()
