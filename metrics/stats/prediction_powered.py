"""A judged accuracy with the judge's measured error taken out.

This is prediction-powered inference (Angelopoulos et al. 2023, arXiv:2301.09633): the judge's
score on all rows, plus the mean of a person's verdict minus the judge's on a random few.
"""

import math
from collections.abc import Sequence
from typing import TypedDict

from medgauge.metrics.scores import Score
from medgauge.metrics.stats.intervals import Z, clamp, wilson


class Corrected(TypedDict):
    value: float
    low: float
    high: float


def corrected(
    headline: Score, marks: Sequence[tuple[bool, bool]], *, judged: int, rows: int
) -> Corrected:
    """`marks` hold the judge's verdict and the person's, for a random part of the `judged` rows.

    The two sources of error add on each side apart, which keeps the interval's skew when the judge
    seldom errs.
    """
    count, score = len(marks), headline["value"] or 0.0
    accepts = sum(judge and not person for judge, person in marks) / count
    rejects = sum(person and not judge for judge, person in marks) / count
    value = clamp(score + judged / rows * (rejects - accepts), (0.0, 1.0))

    weight = (judged / rows) ** 2 * (1 - count / judged)
    (least_a, most_a), (least_r, most_r) = wilson(accepts, count), wilson(rejects, count)
    exclusive = 2 * Z**2 * accepts * rejects / count
    down = weight * ((most_a - accepts) ** 2 + (rejects - least_r) ** 2 + exclusive)
    up = weight * ((accepts - least_a) ** 2 + (most_r - rejects) ** 2 + exclusive)
    low, high = wilson(value, _worth(headline))
    return {
        "value": value,
        "low": max(value - math.sqrt(down + (value - low) ** 2), 0.0),
        "high": min(value + math.sqrt(up + (high - value) ** 2), 1.0),
    }


def _worth(headline: Score) -> float:
    """The number of independent items whose Wilson interval would be as wide as the headline's."""
    share = headline["value"] or 0.0
    low, high = headline["low"] or 0.0, 1.0 if headline["high"] is None else headline["high"]
    squared = ((high - low) / 2) ** 2
    middle = Z**2 * (2 * squared - share * (1 - share))
    root = math.sqrt(middle**2 + 4 * squared * Z**4 * (0.25 - squared))
    return max((root - middle) / (2 * squared), 1e-9)
