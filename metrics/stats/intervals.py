"""The formulas behind every 95% interval. docs/reference/statistics.md gives their coverage."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float64]

Range = tuple[float, float]

ALPHA = 0.05
Z = 1.959963984540054
"""The normal quantile that leaves ALPHA in the two tails."""
ROUNDING = 1e-12
"""Values closer than this differ by floating-point error alone."""
SKEW_WEIGHT = 1.5
"""A small sample shows less skew than its source has. This weight was set by simulation."""


def t_quantile(degrees: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 1 - ALPHA / 2))


def jackknife_error(left_out: Array) -> float | None:
    """The standard error, from a statistic's values with each cluster left out in turn.

    None when they show no spread, which is a lack of evidence and never a sign of certainty.
    """
    import numpy as np

    if len(left_out) < 2 or not np.isfinite(left_out).all():
        return None
    if np.ptp(left_out) <= ROUNDING * max(1.0, float(np.abs(left_out).max())):
        return None
    return math.sqrt((len(left_out) - 1) * left_out.var())


def wilson(share: float, trials: float, quantile: float = Z) -> Range:
    pull = quantile**2 / trials
    centre = share + pull / 2
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def student(value: float, error: float, degrees: int) -> Range:
    half = t_quantile(degrees) * error
    return value - half, value + half


def skewed_mean(mean: float, error: float, left_out: Array, bounds: Range) -> Range:
    """Student's interval, stretched for what a small sample fails to show.

    Towards a long tail, the variance grows with the mean, as in Wilson's interval. And on each
    side, the sample may have missed one cluster that lies at the bound.
    """
    clusters, pulls = len(left_out), left_out.mean() - left_out
    quantile = t_quantile(clusters - 1)
    skew = float((pulls**3).sum() / (pulls**2).sum() ** 1.5)

    def reach(side: int, bound: float) -> float:
        lean = max(0.0, side * SKEW_WEIGHT * skew * quantile / 2)
        unseen = max(0.0, side * (bound - mean)) / clusters if math.isfinite(bound) else 0.0
        return math.hypot(quantile * error * (lean + math.hypot(1, lean)), unseen)

    return mean - reach(-1, bounds[0]), mean + reach(1, bounds[1])


def clustered_share(share: float, error: float, trials: float, clusters: int) -> Range:
    """Wilson's interval on the number of independent trials that the clusters are worth."""
    measured = error**2 / (share * (1 - share))
    # A few misses cannot show whether misses come in clusters. So the worst case, one trial
    # a cluster, gets the weight of half an observation of the rarer outcome.
    rarer = trials * min(share, 1 - share)
    worth = (rarer + 0.5) / (rarer * measured + 0.5 / clusters)
    return wilson(share, worth, t_quantile(clusters - 1))


def within_bounds(value: float, error: float, degrees: int, bounds: Range) -> Range:
    """An interval of the given standard error that leans away from a near bound."""
    floor, span = bounds[0], bounds[1] - bounds[0]
    if math.isinf(span) or not floor < value < bounds[1]:
        return student(value, error, degrees)
    share = (value - floor) / span
    low, high = wilson(share, share * (1 - share) / (error / span) ** 2, t_quantile(degrees))
    return floor + low * span, floor + high * span


def worst_case(value: float, clusters: int, bounds: Range) -> Range:
    """For a sample without spread: each cluster is one trial that lands on either bound."""
    floor, span = bounds[0], bounds[1] - bounds[0]
    if math.isinf(span):
        return bounds
    low, high = wilson((value - floor) / span, clusters)
    return floor + low * span, floor + high * span


def clamp(value: float, bounds: Range) -> float:
    return float(min(max(value, bounds[0]), bounds[1]))


def for_json(value: float, interval: Range, bounds: Range) -> tuple[float | None, float | None]:
    """The interval cut to the bounds and holding its value, with None for an unbounded side."""
    low = clamp(interval[0], (bounds[0], value))
    high = clamp(interval[1], (value, bounds[1]))
    return (low if math.isfinite(low) else None, high if math.isfinite(high) else None)


def in_words(low: float | None, high: float | None, number: Callable[[float], str]) -> str:
    """A saved interval for a reader. A score without a bound can have an open end."""
    if low is None:
        return "no interval" if high is None else f"{number(high)} or less"
    return f"{number(low)} or more" if high is None else f"{number(low)} to {number(high)}"
