"""The counts behind each label's scores, its ROC curve, and its paired tests."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from medgauge.benchmarks.kinds.base import Comparison
from medgauge.metrics.labels import OF_DECISIONS, OF_SCORES, LabelScore, LabelTable
from medgauge.metrics.stats.intervals import in_words
from medgauge.metrics.stats.paired import Gap, difference_of, holm, in_common
from medgauge.metrics.stats.ranking import roc_curve
from medgauge.utils.types import Record, scored
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Chart, Table, TableRow

TAG = "label"
MOST_DRAWN = 30
CURVE_STEP = 0.01
SENSITIVITIES = (0.5, 0.8, 0.9, 0.95)


class LabelPair(Gap):
    a: str
    b: str
    score: str
    p_adjusted: float | None


def cases(table: LabelTable, labels: Sequence[str]) -> dict[str, dict[str, int]]:
    """How many items are positive, negative and left out, for each label."""
    items, found = round(table.weights.sum()), {}
    for label in labels:
        positive, negative = 0, items
        if label in table.labels:
            count = table.counts(table.labels.index(label))
            positive, negative = round(count.positive.sum()), round(count.negative.sum())
        left_out = items - positive - negative
        found[label] = {"positive": positive, "negative": negative, "left_out": left_out}
    return found


def counts_table(table: LabelTable) -> Table:
    rows = []
    for line, (label, held) in enumerate(cases(table, table.labels).items()):
        count = table.counts(line)
        right = [round(count.true_positive.sum()), round(count.true_negative.sum())]
        cells = [held["positive"], right[0], held["negative"], right[1], held["left_out"]]
        rows.append(TableRow(label, [f"{cell:,}" for cell in cells]))
    headers = ["Label", "Positive", "Called positive", "Negative", "Called negative", "Left out"]
    return Table("Cases of each label", headers, rows, "A blank or uncertain gold is left out.")


def confusion_tables(records: Sequence[Record], classes: Sequence[str]) -> Iterator[Table]:
    if len(classes) > MOST_DRAWN:
        return
    counts, rows = Counter((row["answer"], row["prediction"]) for row in records), []
    for gold in classes:
        line = [counts[gold, read] for read in (*classes, None)]
        rows.append(TableRow(gold, [f"{n:,}" for n in line], [n / (sum(line) or 1) for n in line]))
    yield Table("Confusion of classes", ["Gold ↓  Read →", *classes, "not read"], rows)


def roc_tables(table: LabelTable) -> Iterator[Table]:
    import numpy as np

    for label, line in list(table.defined.items())[: MOST_DRAWN * table.has_scores]:
        count = table.counts(line)
        thresholds, false, true = roc_curve(table.scores[line], count.positive, count.negative)
        # Both ends of each stretch are kept, so that a long step of tied scores keeps its corners.
        turns = np.flatnonzero(np.diff((false + true) // (2 * CURVE_STEP)))
        kept = np.unique([0, *turns, *(turns + 1), len(true) - 1])
        points = [(round(float(false[n]), 4), round(float(true[n]), 4)) for n in kept]
        rows = [
            TableRow(f"{thresholds[n]:.4g}", [f"{true[n]:.3f}", f"{1 - false[n]:.3f}"])
            for n in np.unique(np.searchsorted(true, SENSITIVITIES))
            if math.isfinite(thresholds[n])
        ]
        yield Table(
            f"ROC curve of {label}",
            ["Score of at least", "Sensitivity", "Specificity"],
            rows,
            "A threshold that is picked from these curves will do worse on new cases.",
            chart=Chart("1 - specificity", "Sensitivity", [(0.0, 0.0), *points], diagonal=True),
        )


def compared(name: str, runs: Mapping[str, Sequence[Record]]) -> Comparison:
    """Each score of each label, for each pair of runs."""
    tests: dict[str, list[LabelPair]] = {}
    for a, b in combinations(runs, 2):
        first, second = map(LabelTable, _paired(scored(runs[a]), scored(runs[b])))
        ranked = first.has_scores and second.has_scores
        for label in first.labels:
            for score in [*(OF_SCORES if ranked else ()), *OF_DECISIONS]:
                sides = (side.jackknife(score, label) for side in (first, second))
                gap = difference_of(LabelScore(score, label), *sides).as_gap()
                pair: LabelPair = {"a": a, "b": b, "score": score, **gap, "p_adjusted": None}
                tests.setdefault(label, []).append(pair)
    tested = [(pair, p) for held in tests.values() for pair in held if (p := pair["p"]) is not None]
    for (pair, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        pair["p_adjusted"] = adjusted
    rows = [_line(label, pair) for label, held in tests.items() for pair in held]
    headers = ["Label", "Score", "a", "b", "a minus b", "p", "Holm p"]
    note = "The tests of single labels were adjusted by Holm's method within each benchmark."
    return Comparison(
        [Table(f"{name}: paired differences for each label", headers, rows)] * bool(rows),
        values={"breakdowns": {TAG: tests}},
        note=Shareable(note),
    )


def _paired(a: Sequence[Record], b: Sequence[Record]) -> list[list[Record]]:
    items = {(row["id"], row["content_hash"]) for row in b}
    return in_common([row for row in a if (row["id"], row["content_hash"]) in items], b)


def _line(label: str, pair: LabelPair) -> TableRow:
    gap, ends = pair["difference"], in_words(pair["low"], pair["high"], "{:.3f}".format)
    p_values = ["-" if p is None else f"{p:.3g}" for p in (pair["p"], pair["p_adjusted"])]
    shown = "-" if gap is None else f"{gap:.3f} ({ends})"
    return TableRow(label, [pair["score"], pair["a"], pair["b"], shown, *p_values])
