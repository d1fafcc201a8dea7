"""Macro precision, recall and F1 over fixed labels, and the confusion matrix."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from medgauge.metrics.scores import FromTotals, Metric
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

NO_LABEL = "none"


def macro_scores(labels: Sequence[str]) -> dict[str, Metric]:
    """An empty denominator gives 0. A prediction that is no label is wrong and adds no class."""
    return {
        "precision": _macro(labels, "precision", gold_weight=0.0),
        "recall": _macro(labels, "recall", gold_weight=1.0),
        "f1": _macro(labels, "F1", gold_weight=0.5),
    }


def _macro(labels: Sequence[str], name: str, gold_weight: float) -> Metric:
    """Each label's hits over a blend of how often it is the gold and how often it is predicted."""

    @cache
    def counts(gold: str, predicted: str | None) -> list[float]:
        hits = [float(label == gold == predicted) for label in labels]
        chances = [
            gold_weight * (label == gold) + (1 - gold_weight) * (label == predicted)
            for label in labels
        ]
        return hits + chances

    def mean_over_labels(totals: Array) -> Array:
        import numpy as np

        hits, chances = np.hsplit(totals, 2)
        shares = np.divide(hits, chances, out=np.zeros_like(hits), where=chances > 0)
        return np.asarray(shares.mean(axis=1))

    return FromTotals(
        lambda row: counts(row["answer"], row["prediction"]),
        mean_over_labels,
        description=f"The mean {name} of the answers {', '.join(labels)}, with equal weights.",
    )


def confusion(records: Sequence[Record], labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """Counts of records as {gold: {predicted label or "none": count}}, zeros included."""
    golds = [*labels, *sorted({record["answer"] for record in records} - set(labels))]
    table = {gold: dict.fromkeys([*labels, NO_LABEL], 0) for gold in golds}
    for record in records:
        predicted = record["prediction"]
        table[record["answer"]][predicted if predicted and predicted in labels else NO_LABEL] += 1
    return table
