"""Turns the values of items into a score with a 95% interval.

A record's cluster is its group, else its item. An item weighs the same however many of its
repeats were scored. Clusters are resampled by the jackknife, which needs no random numbers.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from medgauge.metrics.stats import intervals
from medgauge.metrics.stats.intervals import Range
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

MAX_FOLDS = 100
"""A metric that has to be computed afresh for each cluster left out leaves out several at once."""
BOUNDS_SLACK = 1e-5
"""A scorer that works in float32 may pass its bounds by this much."""


class OutOfBounds(SettingsError, ValueError):
    """A kind's metric was given a range that its score is not in."""


class Score(TypedDict):
    """An Estimate, as result files hold it."""

    value: float | None
    low: float | None
    high: float | None
    n: int


class Baseline(TypedDict):
    value: float
    note: str


class Formula(TypedDict):
    """A mean of one key of the rows' scores, or one key's sum over another's."""

    keys: list[str]
    clip: bool


class Definition(TypedDict):
    """What result files say of a metric, so that their readers need none of its code."""

    description: str
    higher_is_better: bool
    min: float | None
    max: float | None
    formula: Formula | None


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None
    high: float | None
    n: int
    """The items, not repeats, that the metric used."""

    def as_score(self) -> Score:
        return {"value": self.value, "low": self.low, "high": self.high, "n": self.n}


@dataclass(frozen=True)
class Jackknife:
    """What an interval or a paired test needs to know of a metric on some records."""

    value: float | None
    left_out: Array
    """The metric without each cluster in turn. The same items give the same order."""
    items: int
    clusters: int
    trials: float | None = None
    """The number of right-or-wrong outcomes, where the metric is the share that were right."""
    hits: Array | None = None
    """Each item's 0 or 1, where each is one such outcome and none shares a cluster."""

    @classmethod
    def of(cls, values: Array, items: int, clusters: int) -> Jackknife:
        """From the metric's value on all clusters, followed by those without each."""
        return cls(_finite(values[0]), values[1:], items, clusters)


def cluster_of(record: Record) -> tuple[str, str]:
    # Two fields, so that an item is not taken into a group that happens to bear its id.
    return (record["group"], "") if record["group"] else ("", record["id"])


def _numbered(groups: Iterable[str]) -> Iterator[int]:
    """The cluster of each item, counted as they first occur. An item of no group is its own."""
    numbers: dict[str, int] = {}
    clusters = 0
    for group in groups:
        number = numbers.setdefault(group, clusters) if group else clusters
        clusters += number == clusters
        yield number


class Metric(ABC):
    """A function of records. A subclass needs only `value`, and `bounds` if it has any."""

    bounds: Range = (-math.inf, math.inf)
    higher_is_better: bool = True
    description: str = ""
    """One sentence that tells a reader what the score is."""
    of_one_repeat: bool = True
    """Whether a single repeat's rows give it a meaning."""
    is_smooth: bool = True
    """Whether the jackknife can tell its error. If not, a difference in it gets no test."""

    @abstractmethod
    def value(self, records: Sequence[Record]) -> float | None:
        """None where the metric is undefined."""

    def uses(self, record: Record) -> bool:
        return True

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        """What a model that knows nothing would score on these records, such as `chance`."""
        return {}

    def definition(self) -> Definition:
        low, high = map(_finite, self.bounds)
        return {
            "description": self.description,
            "higher_is_better": self.higher_is_better,
            "min": low,
            "max": high,
            "formula": self._formula(),
        }

    def _formula(self) -> Formula | None:
        return None

    def estimate(self, records: Sequence[Record]) -> Estimate:
        return self.estimate_of(self.jackknife(records))

    def estimate_of(self, sample: Jackknife) -> Estimate:
        if sample.value is None:
            return Estimate(None, None, None, sample.items)
        value = self.bounded(sample.value)
        error = intervals.jackknife_error(sample.left_out)
        interval = (value, value)
        if sample.hits is not None:
            interval = intervals.wilson(value, sample.items)
        elif error is not None and sample.trials is not None:
            interval = intervals.clustered_share(value, error, sample.trials, sample.clusters)
        elif error is not None:
            interval = self._around(sample.value, error, sample.left_out)
        low, high = intervals.for_json(value, interval, self.bounds)
        if low == high == value:
            interval = intervals.worst_case(value, sample.clusters, self.bounds)
            low, high = intervals.for_json(value, interval, self.bounds)
        return Estimate(value, low, high, sample.items)

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        import numpy as np

        rows = self._ordered(records)
        names = sorted({cluster_of(row) for row in rows})
        folds = min(len(names), MAX_FOLDS)
        fold_of = {name: index % folds for index, name in enumerate(names)}
        placed = [(fold_of[cluster_of(row)], row) for row in rows]
        rests = ([row for fold, row in placed if fold != out] for out in range(folds))
        left_out = np.array([self.value(rest) if rest else None for rest in rests], dtype=float)
        value = self.value(rows) if rows else None
        return Jackknife(_finite(value), left_out, len({row["id"] for row in rows}), len(names))

    def bounded(self, value: float) -> float:
        """The value as it is reported."""
        inside = intervals.clamp(value, self.bounds)
        if abs(inside - value) > BOUNDS_SLACK:
            raise OutOfBounds(
                f"A score of {value:g} lies outside its metric's bounds {self.bounds}. Give the "
                "metric its range with bounds=(low, high), using math.inf for an open end."
            )
        return inside

    def _ordered(self, records: Sequence[Record]) -> list[Record]:
        """The records in use, in one order, since a sum of floats depends on its order."""
        # Two stable sorts, since one on both keys would build a tuple for every row.
        rows = sorted(filter(self.uses, records), key=itemgetter("repeat"))
        rows.sort(key=itemgetter("id"))
        return rows

    def _around(self, value: float, error: float, left_out: Array) -> Range:
        """The interval of a score that counts no trials."""
        return self._interval(value, error, len(left_out) - 1)

    def _interval(self, value: float, error: float, degrees: int) -> Range:
        return intervals.within_bounds(self.bounded(value), error, degrees, self.bounds)


class Meaning(TypedDict, total=False):
    higher_is_better: bool
    description: str


class FromTotals(Metric):
    """A function of summed vectors, for what is no mean: macro-F1, corpus BLEU.

    `vector` gives a record's numbers, or None to leave the record out. `function` takes an
    array with one row of totals for each resample, and returns a value for each row, with NaN
    where there is none. An item's vector is the mean over its repeats.
    """

    def __init__(
        self,
        vector: Callable[[Record], Sequence[float] | None],
        function: Callable[[Array], Array],
        *,
        bounds: Range = (0.0, 1.0),
        **meaning: Unpack[Meaning],
    ) -> None:
        self.vector = vector
        self.function = function
        self.bounds = bounds
        self.higher_is_better = meaning.get("higher_is_better", self.higher_is_better)
        self.description = meaning.get("description", self.description)
        if unknown := meaning.keys() - Meaning.__optional_keys__:
            raise TypeError(f"{type(self).__name__} takes no argument {min(unknown)}")

    def uses(self, record: Record) -> bool:
        return self.vector(record) is not None

    def value(self, records: Sequence[Record]) -> float | None:
        value = self.jackknife(records).value
        return None if value is None else self.bounded(value)

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        import numpy as np

        rows = self._ordered(records)
        if not rows:
            return Jackknife(None, np.empty(0), 0, 0)
        # Straight into arrays: lists of a large run's numbers would take more than its records.
        first: Any = self.vector(rows[0])
        shape: Any = (float, (len(first),))
        vectors: Array = np.fromiter(map(self.vector, rows), shape, len(rows))
        if (broken := np.flatnonzero(~np.isfinite(vectors).all(axis=1))).size:
            raise ValueError(f"Item {rows[broken[0]]['id']} has a score that is no finite number.")
        ids = np.fromiter(map(itemgetter("id"), rows), object, len(rows))
        starts = np.flatnonzero(np.append(True, ids[1:] != ids[:-1]))
        items = np.add.reduceat(vectors, starts) / np.diff(starts, append=len(rows))[:, None]

        homes = np.fromiter(_numbered(rows[start]["group"] for start in starts), int, len(starts))
        clusters = np.zeros((homes.max() + 1, items.shape[1]))
        np.add.at(clusters, homes, items)
        total = clusters.sum(axis=0, keepdims=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.asarray(self.function(np.vstack([total, total - clusters])), dtype=float)
        telling = max(1, int(clusters.any(axis=1).sum()))
        sample = Jackknife.of(values, len(items), telling)
        return self._counted(sample, vectors, items)

    def _counted(self, sample: Jackknife, vectors: Array, items: Array) -> Jackknife:
        return sample


class _Quotient(FromTotals):
    """One total over another."""

    def __init__(
        self, pair: Callable[[Record], Sequence[float] | None], bounds: Range, meaning: Meaning
    ) -> None:
        super().__init__(pair, lambda totals: totals[:, 0] / totals[:, 1], bounds=bounds, **meaning)

    def _counted(self, sample: Jackknife, vectors: Array, items: Array) -> Jackknife:
        """Adds the number of trials, where each record counts hits out of trials."""
        right, tried = vectors.T
        counts = (vectors % 1 == 0).all() and (right >= 0).all() and (right <= tried).all()
        if not counts or self.bounds != (0.0, 1.0):
            return sample
        if (items % 1).any():
            return replace(sample, trials=float(tried.sum()))
        # Repeats that always agree are no further trials.
        alone = len(sample.left_out) == sample.items and (items[:, 1] == 1).all()
        return replace(sample, trials=float(items[:, 1].sum()), hits=items[:, 0] if alone else None)


class Mean(_Quotient):
    """The mean of scores[key] over the records that have the key.

    `bounds` is the range of the mean. With `clip`, rows may fall outside it,
    and the mean and its interval are clipped afterwards.
    """

    def __init__(
        self,
        key: str,
        *,
        bounds: Range = (0.0, 1.0),
        clip: bool = False,
        **meaning: Unpack[Meaning],
    ) -> None:
        super().__init__(self._pair, bounds, meaning)
        self.key = key
        self.clip = clip

    def bounded(self, value: float) -> float:
        return intervals.clamp(value, self.bounds) if self.clip else super().bounded(value)

    def _pair(self, record: Record) -> tuple[float, float] | None:
        scores = record["scores"]
        return (scores[self.key], 1.0) if self.key in scores else None

    def _formula(self) -> Formula | None:
        return {"keys": [self.key], "clip": self.clip}

    def _around(self, value: float, error: float, left_out: Array) -> Range:
        return intervals.skewed_mean(value, error, left_out, self.bounds)


class Ratio(_Quotient):
    """The sum of one key over the sum of another, within 0..1, over the records that have both."""

    def __init__(self, numerator: str, denominator: str, **meaning: Unpack[Meaning]) -> None:
        super().__init__(self._pair, (0.0, 1.0), meaning)
        self.numerator = numerator
        self.denominator = denominator

    def _pair(self, record: Record) -> tuple[float, float] | None:
        scores = record["scores"]
        if self.numerator in scores and self.denominator in scores:
            return scores[self.numerator], scores[self.denominator]
        return None

    def _formula(self) -> Formula | None:
        return {"keys": [self.numerator, self.denominator], "clip": False}


def rebuilt(definition: Definition) -> Metric | None:
    """The metric behind a saved score, where its definition is enough to compute it."""
    formula, low, high = definition["formula"], definition["min"], definition["max"]
    if formula is None:
        return None
    if len(formula["keys"]) == 2:
        return Ratio(*formula["keys"])
    bounds = (-math.inf if low is None else low, math.inf if high is None else high)
    return Mean(formula["keys"][0], bounds=bounds, clip=formula["clip"])


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
