"""Where bulky bytes wait, so that a run's memory does not grow with its replies and images."""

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
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, buffering=2**16)  # noqa: SIM115
        self._lock = threading.Lock()
        self._size = 0
        self._at_end = True
        """A seek empties the write buffer, so a run of writes makes none."""
        weakref.finalize(self, _discard, self._file)

    def put(self, data: bytes) -> int:
        """Returns the place that `get` takes."""
        with self._lock:
            try:
                if not self._at_end:
                    self._file.seek(self._size)
                    self._at_end = True
                place = self._size
                self._size += self._file.write(len(data).to_bytes(_LENGTH_BYTES) + data)
            except OSError as error:
                raise _no_room(error) from error
        return place

    def get(self, place: int) -> bytes:
        with self._lock:
            self._at_end = False
            try:
                self._file.seek(place)
            except OSError as error:
                raise _no_room(error) from error
            return self._file.read(int.from_bytes(self._file.read(_LENGTH_BYTES)))


def _no_room(error: OSError) -> MedgaugeError:
    return MedgaugeError(
        f"Cannot write a temporary file in {tempfile.gettempdir()} ({error.strerror}). "
        "Free some space there, or set TMPDIR to another folder."
    )


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, which has been reported.
        file.close()
