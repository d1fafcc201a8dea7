"""A benchmark's rows. With many, the bulky part of each goes to disk when its item ends."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import cast

from medgauge.utils.io.files import json_line
from medgauge.utils.io.spool import Spool
from medgauge.utils.types import Record
from medgauge.utils.types.records import BULKY

SHORT_REPLY = 100
Pool = dict[object, object]
"""The values that the rows of several runs have in common, each by itself or by its items."""


class Rows:
    """`records` are plain dicts.

    With `brief`, a row is final when it is added, and its record is a copy without the BULKY keys.
    """

    def __init__(
        self, records: Iterable[Record] = (), *, brief: bool = False, pool: Pool | None = None
    ) -> None:
        """Brief rows with a `pool` keep prompts and short replies, and share equal values."""
        self.records: list[Record] = []
        self.has_views = False
        self._pool = pool
        self._spool = Spool() if brief else None
        self._places: list[int] = []
        self.extend(records)

    def extend(self, records: Iterable[Record]) -> None:
        for record in records:
            self.add(record)

    def add(self, record: Record, line: bytes | None = None) -> None:
        """`line` is the record as JSON, where that is at hand."""
        # Also where it is not kept, so that a faulty row is found before the rest are paid for.
        line = line or _line(record)
        self.has_views |= "report_view" in record
        if self._spool:
            self._places.append(self._spool.put(line))
            kept = {sys.intern(key): value for key, value in record.items() if key not in BULKY}
            if self._pool is not None:
                kept["prompt"] = record["prompt"]
                if len(record["response"] or "") <= SHORT_REPLY:
                    kept["response"] = record["response"]
                _share(kept, self._pool)
            record = cast(Record, kept)
        self.records.append(record)

    def whole(self, index: int) -> Record:
        if self._spool is None:
            return self.records[index]
        stored: Record = json.loads(self._spool.get(self._places[index]))
        return stored

    def responses(self) -> Iterator[str | None]:
        for index, record in enumerate(self.records):
            yield (record if "response" in record else self.whole(index))["response"]

    def each_whole(self) -> Iterator[Record]:
        return map(self.whole, range(len(self.records)))

    def lines(self) -> Iterator[bytes]:
        """Each whole row as JSON."""
        return map(self._spool.get, self._places) if self._spool else map(json_line, self.records)

    def sort_by_item(self, ids: Iterable[str]) -> None:
        """Into the order of these ids, with an item's repeats together."""
        turn = {item: place for place, item in enumerate(ids)}
        records = self.records
        order = sorted(range(len(records)), key=lambda index: records[index]["repeat"])
        order.sort(key=lambda index: turn[records[index]["id"]])
        self.records = [records[index] for index in order]
        self._places = [self._places[index] for index in order] if self._spool else []


def _share(row: dict[str, object], pool: Pool) -> None:
    for key, value in row.items():
        if type(value) is str:
            row[key] = pool.setdefault(value, value)
        elif type(value) is dict and key in ("tags", "scores", "options", "tokens"):
            row[key] = pool.setdefault((key, *value.items()), value)


def _line(record: Record) -> bytes:
    try:
        return json_line(record)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Item {record['id']} has a score that is no finite number, or a detail that is no "
            f"JSON ({error})."
        ) from error
