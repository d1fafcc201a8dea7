"""How well a row's `confidence` tells whether its answer is right."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from medgauge.metrics.scores import Estimate, FromTotals, Jackknife, Mean, Metric
from medgauge.metrics.stats import intervals
from medgauge.metrics.stats.ranking import auroc, telling_clusters, weights_and_clusters
from medgauge.utils.types import Record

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

        weights, clusters = weights_and_clusters(rows)
        gaps = np.zeros((clusters.max() + 1, BINS))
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
        import numpy as np

        rows = self._ordered(records)
        if not rows:
            return Jackknife(None, np.empty(0), 0, 0)
        weights, clusters = weights_and_clusters(rows)
        right = weights * np.array([bool(row["correct"]) for row in rows])
        wrong, confidences = weights - right, np.array([row["confidence"] for row in rows])
        values = auroc(confidences, right, wrong, clusters)
        items = len({row["id"] for row in rows})
        return Jackknife.of(values, items, telling_clusters(clusters, right, wrong))


CALIBRATION: dict[str, Metric] = {
    "ece": CalibrationError(),
    "brier": Mean(
        "brier",
        higher_is_better=False,
        description="The mean squared distance between confidence and 1 if right, or 0 if wrong.",
    ),
    "confidence_auroc": ConfidenceAuroc(),
}
