"""How well a row's `confidence` tells whether its answer is right."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from medgauge.metrics.scores import Estimate, FromTotals, Jackknife, Mean, Metric, cluster_of
from medgauge.metrics.stats import intervals
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

BINS = 10


def bin_of(confidence: float) -> int:
    """Bins are of equal width, and hold their upper edge."""
    return max(math.ceil(confidence * BINS - 1e-9) - 1, 0)


def _gap_by_bin(record: Record) -> list[float] | None:
    """Confidence less correctness in the row's bin, and then a 1 that counts the row."""
    if "confidence" not in record:
        return None
    vector = [0.0] * BINS + [1.0]
    vector[bin_of(record["confidence"])] = record["confidence"] - bool(record["correct"])
    return vector


def _weights_and_clusters(rows: Sequence[Record]) -> tuple[Array, list[int]]:
    """An item weighs the same however many of its repeats there are."""
    import numpy as np

    repeats = Counter(row["id"] for row in rows)
    numbers = {name: n for n, name in enumerate(sorted({cluster_of(row) for row in rows}))}
    weights = np.array([1 / repeats[row["id"]] for row in rows])
    return weights, [numbers[cluster_of(row)] for row in rows]


class CalibrationError(FromTotals):
    description = (
        "Expected calibration error: the mean distance between confidence and accuracy, over ten "
        "bins of confidence."
    )
    higher_is_better = False

    def __init__(self) -> None:
        super().__init__(_gap_by_bin, lambda sums: abs(sums[:, :-1]).sum(axis=1) / sums[:, -1])

    def estimate(self, records: Sequence[Record]) -> Estimate:
        """Noise in a bin adds to the error whatever its sign, so the interval reaches lower."""
        plain = super().estimate(records)
        if plain.low is None:
            return plain
        return replace(plain, low=max(plain.low - self._bias(self._ordered(records)), 0.0))

    def _interval(self, value: float, error: float, degrees: int) -> intervals.Range:
        low, high = intervals.student(value, error, degrees)
        return low, max(high, super()._interval(value, error, degrees)[1])

    def _bias(self, rows: Sequence[Record]) -> float:
        """What noise adds to the distance of a bin whose gap is one standard error smaller."""
        import numpy as np
        from scipy.special import ndtr

        weights, clusters = _weights_and_clusters(rows)
        gaps = np.zeros((max(clusters) + 1, BINS))
        np.add.at(
            gaps, clusters, np.array([_gap_by_bin(r) for r in rows])[:, :-1] * weights[:, None]
        )
        noise = np.sqrt(len(gaps)) * gaps.std(axis=0) + intervals.ROUNDING
        z = np.maximum(abs(gaps.sum(axis=0)) / noise - 1, 0)
        added = math.sqrt(2 / math.pi) * np.exp(-(z**2) / 2) - 2 * z * ndtr(-z)
        return float((noise * added).sum() / weights.sum())


def error_if_calibrated(confidences: Sequence[float]) -> float:
    """The calibration error that chance alone gives independent rows of these confidences."""
    variances = [0.0] * BINS
    for confidence in confidences:
        variances[bin_of(confidence)] += confidence * (1 - confidence)
    return math.sqrt(2 / math.pi) * math.fsum(map(math.sqrt, variances)) / len(confidences)


class ConfidenceAuroc(Metric):
    description = (
        "The chance that a right answer has more confidence than a wrong one. Guessing gives 0.5."
    )
    bounds = (0.0, 1.0)

    def uses(self, record: Record) -> bool:
        return "confidence" in record

    def value(self, records: Sequence[Record]) -> float | None:
        return self.jackknife(records).value

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        """Without a cluster, the pairs go that have a row in it. So one sort serves them all."""
        import numpy as np

        rows = self._ordered(records)
        if not rows:
            return Jackknife(None, np.empty(0), 0, 0)
        weights, clusters = _weights_and_clusters(rows)
        confidences = [row["confidence"] for row in rows]
        rank = np.unique(confidences, return_inverse=True)[1].astype(np.float64)
        right = weights * np.array([bool(row["correct"]) for row in rows])
        wrong = weights - right
        as_right, as_wrong = right * _below(rank, wrong), wrong * _below(-rank, right)
        rights, wrongs = np.bincount(clusters, right), np.bincount(clusters, wrong)
        # Ranked cluster by cluster, a row also has all the earlier clusters below it.
        by_cluster = rank + np.array(clusters) * len(rows)
        within = right * (_below(by_cluster, wrong) - (wrongs.cumsum() - wrongs)[clusters])
        won = as_right.sum() - np.append(0, np.bincount(clusters, as_right + as_wrong - within))
        pairs = (right.sum() - np.append(0, rights)) * (wrong.sum() - np.append(0, wrongs))
        values = won / np.where(pairs > 1e-9, pairs, np.nan)
        value = None if np.isnan(values[0]) else float(values[0])
        # Rows of the commoner outcome cannot make up for the lack of the other.
        telling = int(min(np.count_nonzero(rights), np.count_nonzero(wrongs)))
        return Jackknife(value, values[1:], len({row["id"] for row in rows}), max(telling, 1))


def _below(ranks: Array, weights: Array) -> Array:
    """For each row, the weight of the lower ranks and half that of its own."""
    import numpy as np

    places = np.unique(ranks, return_inverse=True)[1]
    at = np.bincount(places, weights)
    below: Array = (at.cumsum() - at / 2)[places]
    return below


CALIBRATION: dict[str, Metric] = {
    "ece": CalibrationError(),
    "brier": Mean(
        "brier",
        higher_is_better=False,
        description="The mean squared distance between confidence and 1 if right, or 0 if wrong.",
    ),
    "confidence_auroc": ConfidenceAuroc(),
}
