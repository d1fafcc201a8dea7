"""The reliability diagram, and accuracy against coverage."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from medgauge.metrics.stats.calibration import BINS, bin_of
from medgauge.utils.types import Record
from medgauge.utils.types.views import Chart, Table, TableRow

CURVE_POINTS = 100
TABLE_POINTS = 10


def confidence_charts(records: Sequence[Record]) -> list[Table]:
    rated = [record for record in records if "confidence" in record]
    return [_reliability(rated), _coverage(rated, len(records))] if rated else []


def _reliability(rated: Sequence[Record]) -> Table:
    bins: dict[int, list[Record]] = defaultdict(list)
    for record in rated:
        bins[bin_of(record["confidence"])].append(record)
    points, rows = [], []
    for number, held in sorted(bins.items()):
        point = fmean(r["confidence"] for r in held), fmean(bool(r["correct"]) for r in held)
        points.append(point)
        label = f"{number / BINS:.1f} to {(number + 1) / BINS:.1f}"
        rows.append(TableRow(label, [f"{len(held):,}", *(f"{each:.3f}" for each in point)]))
    return Table(
        "Reliability diagram",
        ["Bin", "Rows", "Confidence", "Accuracy"],
        rows,
        "A calibrated model lies on the diagonal of the reliability diagram, and an overconfident "
        "one below it.",
        shareable=True,
        chart=Chart("Confidence", "Accuracy", points, diagonal=True),
    )


def _coverage(rated: Sequence[Record], total: int) -> Table:
    """Rows of equal confidence come in together, since no threshold can part them."""
    steps, taken, right = [], 0, 0
    by_confidence = sorted(((r["confidence"], bool(r["correct"])) for r in rated), reverse=True)
    for confidence, equals in groupby(by_confidence, key=lambda pair: pair[0]):
        verdicts = [correct for _, correct in equals]
        taken, right = taken + len(verdicts), right + sum(verdicts)
        steps.append((confidence, taken / total, right / taken))
    return Table(
        "Accuracy against coverage",
        ["Confidence of at least", "Coverage", "Accuracy"],
        [
            TableRow(f"{least:.3f}", [f"{coverage:.3f}", f"{accuracy:.3f}"])
            for least, coverage, accuracy in _thinned(steps, TABLE_POINTS)
        ],
        "Coverage is the share of all rows that remain when only the surest answers are kept.",
        shareable=True,
        chart=Chart("Coverage", "Accuracy", [step[1:] for step in _thinned(steps, CURVE_POINTS)]),
    )


def _thinned(
    steps: Sequence[tuple[float, float, float]], most: int
) -> list[tuple[float, float, float]]:
    """The last step within each equal part of the coverage."""
    return list({int(step[1] * most - 1e-9): step for step in steps}.values())
