"""Result rows that hold in memory only what scores are made of."""

import sys
from collections.abc import Iterable, Iterator, MutableMapping
from functools import lru_cache
from typing import Any

from medgauge.utils.io.files import json_line, parse_line
from medgauge.utils.io.spool import Shelf, shared
from medgauge.utils.types import Record

HELD = (
    *("id", "repeat", "group", "tags", "status", "answer", "prediction", "correct", "scores"),
    *("tokens", "judge_tokens", "form", "rule"),
)
_TABLES = frozenset(["tags", "scores", "tokens", "judge_tokens"])


class ShelvedRecord(MutableMapping[str, Any]):
    """Any key outside HELD is read from the row's line of results.json, which is on a shelf.

    Equal rows share their `tags`, `scores` and tokens, so these are read-only: assign a new one.
    """

    __slots__ = ("_keys", "_place", "_shelf", *HELD)

    def __init__(self, row: Record, shelf: Shelf, line: bytes | None = None) -> None:
        """`line` is the row as JSON, where the caller has that already."""
        self._shelf = shelf
        self._take(row, line)

    def _take(self, row: Record, line: bytes | None = None) -> None:
        self._place = self._shelf.put(line or _line(row))
        self._keys, held = _layout(tuple(row))
        for key in held:
            value = row[key]
            if key in _TABLES:
                value = _read_only(value)
            elif type(value) is str and key != "id":
                value = sys.intern(value)
            setattr(self, key, value)

    def line(self) -> bytes:
        return self._shelf.get(self._place)

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key) if self._keys[key] else _parsed(self.line())[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self._keys else default

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __setitem__(self, key: str, value: Any) -> None:
        self._take(parse_line(self.line()) | {key: value})

    def __delitem__(self, key: str) -> None:
        row = parse_line(self.line())
        del row[key]
        self._take(row)


def lines_of(records: Iterable[Record]) -> Iterator[bytes]:
    return (r.line() if isinstance(r, ShelvedRecord) else _line(r) for r in records)


def _line(row: Record) -> bytes:
    try:
        return json_line(row)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Item {row['id']} has a score that is no finite number, or a detail that is no JSON "
            f"({error})."
        ) from error


def _read_only(table: Any) -> Any:
    try:
        return shared(table)
    except (TypeError, AttributeError):  # A kind's details may put anything under these keys.
        return table


@lru_cache(maxsize=256)
def _layout(keys: tuple[str, ...]) -> tuple[dict[str, bool], list[str]]:
    """Whether each key is held, and those that are."""
    return {key: key in HELD for key in keys}, [key for key in keys if key in HELD]


@lru_cache(maxsize=1)
def _parsed(line: bytes) -> Any:
    """Whoever reads one key of a row often reads the next."""
    return parse_line(line)
