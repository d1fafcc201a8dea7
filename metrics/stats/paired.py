"""Compares two runs item by item, and combines the results of several benchmarks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

from medgauge.metrics.scores import Estimate, Jackknife, Metric
from medgauge.metrics.stats import intervals
from medgauge.metrics.stats.intervals import ALPHA, Range, Z
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array


class Gap(TypedDict):
    """A Difference, as result files hold it."""

    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    n: int


@dataclass(frozen=True)
class Difference:
    difference: float | None
    """a minus b. None, like p, when either side is undefined on the items in common."""
    low: float | None
    high: float | None
    p: float | None
    n: int
    """The items that both sides scored."""

    def as_gap(self) -> Gap:
        return {
            "difference": self.difference,
            "low": self.low,
            "high": self.high,
            "p": self.p,
            "n": self.n,
        }


def difference(metric: Metric, a: Sequence[Record], b: Sequence[Record]) -> Difference:
    """a minus b on the items that both scored, with a 95% interval and a two-sided p."""
    sides = in_common(*(list(filter(metric.uses, side)) for side in (a, b)))
    return difference_of(metric, *map(metric.jackknife, sides))


def difference_of(metric: Metric, first: Jackknife, second: Jackknife) -> Difference:
    """Both are of the same items, in the same clusters."""
    if first.value is None or second.value is None:
        return Difference(None, None, None, None, first.items)
    gap = metric.bounded(first.value) - metric.bounded(second.value)
    if not metric.is_smooth:
        return Difference(gap, None, None, None, first.items)
    span = metric.bounds[1] - metric.bounds[0]
    if first.hits is not None and second.hits is not None:
        (low, high), p = _mcnemar(first.hits - second.hits)
    elif (error := _error(first, second)) is not None:
        (low, high), p = _t_test(gap, error, len(first.left_out) - 1)
    else:
        (low, high), p = _sign_test(gap, max(first.clusters, second.clusters), span)
    if p >= ALPHA:
        # An exact test is stricter than its approximate interval, and the two must not disagree.
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference(gap, *intervals.for_json(gap, (low, high), (-span, span)), p, first.items)


def in_common(*sides: Sequence[Record]) -> list[list[Record]]:
    """Both sides on the same items and in the same clusters, though only one may name groups."""
    first, second = ({row["id"]: row["group"] or "" for row in side} for side in sides)
    groups = {item: max(first[item], second[item]) for item in first.keys() & second.keys()}
    return [
        [{**row, "group": groups[row["id"]]} for row in side if row["id"] in groups]
        for side in sides
    ]


def _error(first: Jackknife, second: Jackknife) -> float | None:
    error = intervals.jackknife_error(first.left_out - second.left_out)
    if error is None or first.trials is None or second.trials is None:
        return error
    # One more disagreement each way, as in _mcnemar, so that a handful does not look certain.
    return math.sqrt(error**2 + 2 / (first.trials * second.trials))


def _mcnemar(changes: Array) -> tuple[Range, float]:
    """McNemar's exact test, with Bonett and Price's interval."""
    from scipy.special import bdtr

    wins, losses = int((changes > 0).sum()), int((changes < 0).sum())
    p = 1.0 if wins == losses else min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    pairs = len(changes) + 2
    centre = (wins - losses) / pairs
    half = Z * math.sqrt(((wins + losses + 2) / pairs - centre**2) / pairs)
    return (centre - half, centre + half), p


def _t_test(gap: float, error: float, degrees: int) -> tuple[Range, float]:
    from scipy.special import stdtr

    return intervals.student(gap, error, degrees), 2 * float(stdtr(degrees, -abs(gap) / error))


def _sign_test(gap: float, clusters: int, span: float) -> tuple[Range, float]:
    """For clusters that all show the same gap. A share of unseen ones might show any other."""
    unseen = intervals.wilson(0.0, clusters)[1]
    p = 1.0 if abs(gap) <= intervals.ROUNDING else 0.5 ** (clusters - 1)
    return (gap - unseen * (span + gap), gap + unseen * (span - gap)), p


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, float(p_values[index]) * (len(p_values) - rank))
        adjusted[index] = min(highest, 1.0)
    return adjusted


def macro_average(estimates: Sequence[Estimate]) -> Estimate:
    """The unweighted mean of independent benchmarks' scores; undefined if one of them is.

    The distances to each side's limits add as standard errors do, which keeps their skew.
    """
    items = sum(estimate.n for estimate in estimates)
    values = [estimate.value for estimate in estimates if estimate.value is not None]
    if not values or len(values) < len(estimates):
        return Estimate(None, None, None, items)
    mean = math.fsum(values) / len(values)

    def limit(limits: Sequence[float | None], sign: int) -> float | None:
        gaps = [end - value for end, value in zip(limits, values, strict=True) if end is not None]
        if len(gaps) < len(values):
            return None
        return mean + sign * math.sqrt(math.fsum(gap**2 for gap in gaps)) / len(values)

    lows, highs = [each.low for each in estimates], [each.high for each in estimates]
    return Estimate(mean, limit(lows, -1), limit(highs, 1), items)


def macro_difference(differences: Sequence[Difference]) -> Difference:
    """The mean of independent benchmarks' differences, with the normal p that fits its interval."""
    mean = macro_average([Estimate(d.difference, d.low, d.high, d.n) for d in differences])
    if mean.value is None:
        return Difference(None, None, None, None, mean.n)
    towards_zero = mean.low if mean.value > 0 else mean.high
    reach = math.inf if towards_zero is None else abs(mean.value - towards_zero)
    z = Z * abs(mean.value) / max(reach, intervals.ROUNDING)
    return Difference(mean.value, mean.low, mean.high, math.erfc(z / math.sqrt(2)), mean.n)
