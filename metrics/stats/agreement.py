"""How far the jurors agree, over the rows that went to a jury."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from medgauge.metrics.scores import FromTotals, Mean, Score
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from collections.abc import Sequence

    from medgauge.metrics.stats.intervals import Array


def unanimity(rows: Sequence[Record]) -> Score:
    """The share of rows to which every juror gave the same verdict and scores."""
    marked: list[Record] = []
    for row in rows:
        first, *others = ((vote["correct"], vote["scores"]) for vote in row["jury"].values())
        marked.append({**row, "scores": {"same": float(all(each == first for each in others))}})
    return Mean("same").estimate(marked).as_score()


def alphas(rows: Sequence[Record]) -> dict[str, Score]:
    """For each key on which the jurors ever differ, since the others may not be theirs to give."""
    keys = dict.fromkeys(key for row in rows for key in row["scores"])
    disputed = (key for key in keys if any(len(set(_values(key, row))) > 1 for row in rows))
    return {key: krippendorff(key).estimate(rows).as_score() for key in disputed}


def krippendorff(key: str) -> FromTotals:
    """Alpha for interval data. On right and wrong it equals that for nominal data."""
    return FromTotals(partial(_sums, key), _alpha, bounds=(-1.0, 1.0))


def _values(key: str, row: Record) -> list[float]:
    return [vote["scores"][key] for vote in row["jury"].values() if key in vote["scores"]]


def _sums(key: str, row: Record) -> list[float] | None:
    values = _values(key, row)
    if (count := len(values)) < 2:
        return None
    total, squares = sum(values), sum(value**2 for value in values)
    return [count, total, squares, (count * squares - total**2) / (count - 1)]


def _alpha(totals: Array) -> Array:
    count, total, squares, within = totals.T
    alpha: Array = 1 - within * (count - 1) / (count * squares - total**2)
    return alpha
