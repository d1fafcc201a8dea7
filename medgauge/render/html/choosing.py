"""Which items come first when not all of them fit."""

import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter

from medgauge.render.html.rows import RowOfRun
from medgauge.results.types import Result
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import UNSCORED

MOST_ITEMS = 8000
"""Of one run. Several share them, down to FEW_ITEMS each."""
FEW_ITEMS = 1300


@dataclass(slots=True)
class Item:
    id: str
    place: int
    """In the order of the data."""
    rows: list[RowOfRun]
    """Of every run, repeats included."""
    flags: tuple[str, ...]
    """The filters that find it, sorted."""


def items_of(results: Mapping[str, Result]) -> Iterator[Item]:
    flipped = {
        run: set(result.metrics["stress"]["flipped_ids"] if "stress" in result.metrics else ())
        for run, result in results.items()
    }
    for place, rows in enumerate(_rows_by_item(results)):
        name, flags = rows[0].brief["id"], set()
        for row in rows:
            flags.add(row.outcome)
            if row.brief["status"] not in UNSCORED and row.brief["correct"] is False:
                flags.add("wrong")
            if name in flipped[row.run]:
                flags.add("flipped")
        if len(rows) > 1 and _disagree(rows, across_runs=len(results) > 1):
            flags.add("disagree")
        yield Item(name, place, rows, tuple(sorted(flags)))


def _rows_by_item(results: Mapping[str, Result]) -> Iterable[list[RowOfRun]]:
    """As in `compare`, rows that share an id but not a question are not one item."""
    rows = (
        RowOfRun(run, result.rows, index, record)
        for run, result in results.items()
        for index, record in enumerate(result.records)
    )
    if len(results) == 1:  # An item's repeats are neighbours, so no row need be kept.
        return (list(same) for _, same in groupby(rows, lambda row: row.brief["id"]))
    items = defaultdict(list)
    for row in rows:
        items[row.brief["id"], row.brief["content_hash"]].append(row)
    return items.values()


def _disagree(rows: list[RowOfRun], *, across_runs: bool) -> bool:
    """A failed call is no answer, and so disagrees with nothing."""
    answers: dict[Hashable, set[Hashable]] = defaultdict(set)
    for row in rows:
        if row.brief["status"] not in UNSCORED:
            answers[row.run if across_runs else row.brief["repeat"]].add(row.gist())
    return len(set(map(frozenset, answers.values()))) > 1


def fair_order(
    items: Iterable[Item], pictured: Collection[str] = (), *, runs: int = 1
) -> tuple[list[Item], Counter[tuple[str, ...]]]:
    """At most MOST_ITEMS, and how many there were with each set of flags.

    One of each kind comes in turn, so that any first part holds the rare statuses too. The draw
    goes by the id alone, so that different runs keep pictures of the same items.
    """
    most = max(MOST_ITEMS // runs, min(FEW_ITEMS, MOST_ITEMS))
    counts: Counter[tuple[str, ...]] = Counter()
    kinds: dict[tuple[str, ...], list[tuple[tuple[bool, str], Item]]] = defaultdict(list)
    for item in items:
        counts[item.flags] += 1
        draw = item.id not in pictured, digest(item.id)
        if len(held := kinds[item.flags]) < most or draw < held[-1][0]:
            bisect.insort(held, (draw, item), key=itemgetter(0))
            del held[most:]
    rarest_first = sorted(kinds, key=lambda flags: (counts[flags], kinds[flags][0][0]))
    turns = zip_longest(*(kinds[flags] for flags in rarest_first))
    return [drawn[1] for turn in turns for drawn in turn if drawn][:most], counts
