"""The call store: every reply, saved as it arrives and found again by all that shaped it."""

import json
import os
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from medgauge.utils.errors import RunStopped
from medgauge.utils.types import JsonValue, Reply, TokenLogprob, ToolCall

SYNC_SECONDS = 5.0
FILE_BYTES = 2**44
MOST_READERS = 64
"""Each process that ever ran leaves a file, and macOS lets a process open only 256."""
# Windows would else write two bytes for a line break, and every offset would be wrong.
NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
DAMAGED = (ValueError, KeyError, TypeError, OverflowError, RecursionError)
REPLY_FIELDS = [field.name for field in fields(Reply)]
RARE_FIELDS = ("token_details", "tool_calls", "logprobs", "loglikelihoods", "scores")
"""Saved only where a reply has them."""


class _Entry(NamedTuple):
    key: str
    time: int
    reply: Reply


def _reply(**saved: Any) -> Reply:
    for name, kind in (("tool_calls", ToolCall), ("logprobs", TokenLogprob)):
        if name in saved:
            saved[name] = tuple(kind(**each) for each in saved[name])
    return Reply(**saved)


def _usable(line: bytes) -> _Entry | None:
    try:
        saved = json.loads(line.decode())
        entry = _Entry(saved["key"], int(saved["time"]), _reply(**saved["reply"]))
        return entry if saved["usable"] and isinstance(entry.key, str) else None
    except DAMAGED:
        return None  # A line torn by a kill or a full disk: its call is simply made again.


def holds_a_reply(file: Path) -> bool:
    with file.open("rb") as lines:
        return any(map(_usable, lines))


class CallStore:
    """A folder of JSON Lines files. Each has one writer, so a shared disk needs no locks.

    Memory holds only where each reply is: a file's number and an offset, packed into one integer.
    """

    def __init__(self, folder: Path, also: Sequence[Path] = ()) -> None:
        """The folders in `also` are read, and never written."""
        self.folder = folder
        self._folders = [folder, *also]
        self.failed_items: set[str] = set()
        """The ids of items for which an earlier run made a call in vain."""
        self.failures: dict[str, str] = {}
        """Why a shard gave up on a call, by key. The call is still made by whoever needs it."""
        self._places: dict[str, int] = {}
        self._paths: list[Path] = []
        self._read_up_to: dict[Path, int] = {}
        self._readers: dict[int, BinaryIO] = {}
        self._file: int | None = None
        self._end = 0
        """The place of the next line that this process writes."""
        self._synced = time.monotonic()
        self.refresh()

    def refresh(self) -> None:
        """Take in what other processes have saved meanwhile."""
        # A network disk shows what a file has gained only once it is opened again.
        self._close_readers()
        for path in sorted(path for folder in self._folders for path in folder.glob("*.jsonl")):
            start = self._start_of(path)
            position = self._read_up_to.get(path, 0)
            with path.open("rb") as file:
                file.seek(position)
                for line in file:
                    self._take(line, start + position)
                    # An unfinished line may still be growing, so it is read again next time.
                    if not line.endswith(b"\n"):
                        break
                    position += len(line)
            self._read_up_to[path] = position

    def find(self, key: str) -> Reply | None:
        return self._read(key).reply if key in self._places else None

    def save(
        self, key: str, reply: Reply, about: Mapping[str, JsonValue], *, usable: bool = True
    ) -> Reply:
        """Returns the reply that counts, which is the first usable one saved under the key."""
        said = {name: getattr(reply, name) for name in REPLY_FIELDS}
        said = {name: value for name, value in said.items() if value or name not in RARE_FIELDS}
        entry = {"key": key, "time": time.time_ns(), "usable": usable, **about, "reply": said}
        place = self._append(json.dumps(entry, default=asdict).encode() + b"\n")
        if usable and self._places.setdefault(key, place) != place:
            return self._read(key).reply
        return reply

    def save_failed_item(self, item: str, key: str) -> None:
        """So that the next run takes its new work first."""
        entry = {"key": key, "time": time.time_ns(), "usable": False, "id": item, "in_vain": True}
        self._append(json.dumps(entry).encode() + b"\n")

    def save_failures(self, failures: Mapping[str, str]) -> None:
        """So that the other shards do not wait for replies that are not coming."""
        for key, why in failures.items():
            if self.failures.get(key) != why:
                entry = {"key": key, "time": time.time_ns(), "usable": False, "failed": why}
                self._append(json.dumps(entry).encode() + b"\n")
                self.failures[key] = why

    def sync(self) -> None:
        """Make the saved replies outlive a power cut, and show them to other machines."""
        if self._file is not None:
            os.fsync(self._file)
        self._synced = time.monotonic()

    def close(self) -> None:
        self._close_readers()
        if self._file is not None:
            with suppress(OSError):  # On a full disk, which the run has already reported.
                self.sync()
            os.close(self._file)
            self._file = None

    def _close_readers(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()

    def _start_of(self, path: Path) -> int:
        if path not in self._paths:
            self._paths.append(path)
        return self._paths.index(path) * FILE_BYTES

    def _take(self, line: bytes, place: int) -> None:
        if entry := _usable(line):
            other = self._places.setdefault(entry.key, place)
            if other != place and entry.time < self._read(entry.key).time:
                self._places[entry.key] = place
        else:
            with suppress(*DAMAGED):
                saved = json.loads(line)
                if "in_vain" in saved:
                    self.failed_items.add(saved["id"])
                else:
                    self.failures[saved["key"]] = str(saved["failed"])

    def _read(self, key: str) -> _Entry:
        """A reply that was there and is gone stops the run, which would else pay for it again."""
        number, offset = divmod(self._places[key], FILE_BYTES)
        try:
            if number not in self._readers:
                if len(self._readers) == MOST_READERS:
                    self._readers.popitem()[1].close()
                self._readers[number] = self._paths[number].open("rb")
            self._readers[number].seek(offset)
            entry, cause = _usable(self._readers[number].readline()), "it has changed"
        except OSError as error:
            entry, cause = None, str(error.strerror)
        if entry is None or entry.key != key:
            raise RunStopped(
                f"Saved replies cannot be read from {self._paths[number]} ({cause}). "
                "Leave that folder as it is while a run goes on."
            )
        return entry

    def _append(self, line: bytes) -> int:
        """Unbuffered, so that the line outlives a kill of this process. Returns its place."""
        try:
            if self._file is None:
                self.folder.mkdir(parents=True, exist_ok=True)
                name = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:12]}.jsonl"
                self._file = os.open(self.folder / name, NEW_FILE, 0o666)
                self._end = self._start_of(self.folder / name)
            place = self._end
            self._end += len(line)
            while line:
                line = line[os.write(self._file, line) :]
            if time.monotonic() - self._synced > SYNC_SECONDS:
                self.sync()
        except OSError as error:
            # The next reply starts a new file rather than joining a torn line.
            self.close()
            raise RunStopped(
                f"Replies cannot be saved in {self.folder} ({error.strerror}). "
                "Free some space, or check the folder's permissions.",
                rerun_may_help=True,
            ) from error
        return place
