"""A mean in which each category weighs the same, however many items it has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from medgauge.metrics.scores import FromTotals, Jackknife, Metric
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array


class NestedMean(Metric):
    """The mean over the tag `outer`, of the mean over the tag `inner` within each value."""

    bounds = (0.0, 1.0)

    def __init__(self, key: str, outer: str, inner: str) -> None:
        self.key = key
        self.outer = outer
        self.inner = inner
        self.description = f"The mean over each {outer} of the mean {key} of each {inner} in it."

    def uses(self, record: Record) -> bool:
        return self.key in record["scores"] and {self.outer, self.inner} <= record["tags"].keys()

    def value(self, records: Sequence[Record]) -> float | None:
        return self.jackknife(records).value

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        import numpy as np

        rows = self._ordered(records)
        cells = sorted(set(map(self._cell, rows)))
        outers = sorted({outer for outer, _ in cells})
        belongs = np.array([[cell[0] == outer for outer in outers] for cell in cells], dtype=float)

        def vector(record: Record) -> list[float]:
            place, values = cells.index(self._cell(record)), [0.0] * 2 * len(cells)
            values[place], values[len(cells) + place] = record["scores"][self.key], 1.0
            return values

        def mean(totals: Array) -> Array:
            sums, counts = np.hsplit(totals, 2)
            # A category that has lost its only item is NaN, and drops out of the mean above it.
            means = np.nan_to_num(sums / counts) @ belongs / ((counts > 0) @ belongs)
            return np.asarray(np.nansum(means, axis=1) / np.isfinite(means).sum(axis=1))

        return FromTotals(vector, mean).jackknife(rows)

    def _cell(self, record: Record) -> tuple[str, str]:
        return record["tags"][self.outer], record["tags"][self.inner]
