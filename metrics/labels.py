"""The scores of labels: each label against the rest, and their means.

A row of several labels has `gold` and `decisions`, with 0, 1 or None under each label. A row of one
class has it as its `answer` and `prediction`. Either may have `label_scores`.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import is_, itemgetter
from typing import TYPE_CHECKING, NamedTuple, cast

from medgauge.metrics.scores import Baseline, Estimate, Jackknife, Metric
from medgauge.metrics.stats import intervals, ranking
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

GOLD, DECISIONS, SCORES = "gold", "decisions", "label_scores"
OF_SCORES = {
    "auroc": "the area under the ROC curve, on which guessing gives 0.5",
    "auprc": "the average precision, on which guessing gives the share of positive cases",
}
OF_DECISIONS = {
    "f1": "F1, the harmonic mean of sensitivity and positive predictive value",
    "sensitivity": "the share of positive cases that were called positive",
    "specificity": "the share of negative cases that were called negative",
    "ppv": "the share of positive calls that were right",
    "npv": "the share of negative calls that were right",
}
TRIALS_EACH = 10
"""Near 1, a few patients show too little spread. Taking each as this many trials of a clustered
share brings AUROC's coverage from 91% to over 95% in simulations, and spares large studies."""


def by_label(record: Mapping[str, object], key: str) -> Mapping[str, float | None]:
    return cast(Mapping[str, float | None], record.get(key) or {})


def has_scores(records: Sequence[Record]) -> bool:
    return any(SCORES in record for record in records)


class Counts(NamedTuple):
    """Each row's weight in each cell of one label's table."""

    positive: Array
    negative: Array
    said_yes: Array
    said_no: Array
    true_positive: Array
    true_negative: Array


class LabelTable:
    """The rows as arrays, with a line for each label. What could not be read counts as wrong."""

    def __init__(self, records: Sequence[Record]) -> None:
        import numpy as np

        self.rows = rows = sorted(records, key=itemgetter("id", "repeat"))
        self.weights, self.clusters = ranking.weights_and_clusters(rows)
        self.of_findings = bool(rows) and GOLD in rows[0]
        if self.of_findings:
            self.labels = list(by_label(rows[0], GOLD))
            gold, said = self._lines(GOLD), self._lines(DECISIONS)
            self.is_positive, self.is_negative = gold == 1, gold == 0
            said = np.where(np.isnan(said), 1 - gold, said)
            self._yes, self._no = said == 1, said == 0
        else:
            self.labels = sorted({row["answer"] for row in rows})
            number = {None: -2} | {label: n for n, label in enumerate(self.labels)}
            gold, said = (
                np.array([number.get(row[key], -1) for row in rows])
                for key in ("answer", "prediction")
            )
            each = np.arange(len(self.labels))[:, None]
            self.is_positive, self.is_negative = gold == each, gold != each
            self._yes, self._no = said == each, (said != each) & (said != number[None])
        self.has_scores = has_scores(rows)
        if self.has_scores:
            scores, worst = self._lines(SCORES), np.where(self.is_positive, -np.inf, np.inf)
            self.scores: Array = np.where(np.isnan(scores), worst, scores)
        self.defined = self.defined_in(slice(None))

    def defined_in(self, places: list[int] | slice) -> dict[str, int]:
        """The line of each label that has positive and negative cases among these rows."""
        both = self.is_positive[:, places].any(axis=1) & self.is_negative[:, places].any(axis=1)
        return {label: line for line, label in enumerate(self.labels) if both[line]}

    def _lines(self, key: str) -> Array:
        import numpy as np

        held = (list(map(by_label(row, key).get, self.labels)) for row in self.rows)
        return np.fromiter(held, (float, (len(self.labels),)), len(self.rows)).T.copy()

    def counts(self, line: int) -> Counts:
        positive = self.weights * self.is_positive[line]
        negative = self.weights * self.is_negative[line]
        known, yes, no = positive + negative, self._yes[line], self._no[line]
        return Counts(positive, negative, known * yes, known * no, positive * yes, negative * no)

    def jackknife(self, score: str, label: str) -> Jackknife:
        import numpy as np

        if (line := self.defined.get(label)) is None:
            known = self.is_positive | self.is_negative
            items = self.weights @ known[self.labels.index(label)] if label in self.labels else 0
            return Jackknife(None, np.empty(0), round(items), 0)
        count, clusters = self.counts(line), self.clusters
        shares = {
            "sensitivity": (count.true_positive, count.positive),
            "specificity": (count.true_negative, count.negative),
            "ppv": (count.true_positive, count.said_yes),
            "npv": (count.true_negative, count.said_no),
        }
        if score in shares:
            return self._share(*shares[score], same_for_any_model=score not in ("ppv", "npv"))
        if score == "f1":
            hits, chances = 2 * count.true_positive, count.positive + count.said_yes
            values = ranking.quotients(*(ranking.sums(each, clusters) for each in (hits, chances)))
        else:
            rank = ranking.auroc if score == "auroc" else ranking.average_precision
            values = rank(self.scores[line], count.positive, count.negative, clusters)
        telling = ranking.telling_clusters(clusters, count.positive, count.negative)
        return Jackknife.of(values, round((count.positive + count.negative).sum()), telling)

    def _share(self, hits: Array, tried: Array, *, same_for_any_model: bool) -> Jackknife:
        values = ranking.quotients(*(ranking.sums(each, self.clusters) for each in (hits, tried)))
        trials, telling = float(tried.sum()), ranking.telling_clusters(self.clusters, tried)
        alone = same_for_any_model and (tried > 0).sum() == telling == trials
        sample = Jackknife.of(values, math.ceil(trials - ranking.NOTHING), telling)
        return replace(sample, trials=trials, hits=hits[tried > 0] if alone else None)

    def mean_jackknife(self, score: str) -> Jackknife:
        """Over the labels for which the score is defined."""
        import numpy as np

        total, count, evidence = np.zeros(1), np.zeros(1), []
        for label in self.defined:
            sample = self.jackknife(score, label)
            if len(self.defined) == 1:
                return sample
            if sample.value is not None:
                values = np.append(sample.value, sample.left_out)
                total, count = total + np.nan_to_num(values), count + np.isfinite(values)
                evidence.append(1 / sample.clusters)
        items = round(self.weights @ (self.is_positive | self.is_negative).any(axis=0))
        telling = round(len(evidence) / math.fsum(evidence)) if evidence else 0
        return Jackknife.of(ranking.quotients(total, count), items, telling)


class LastTable:
    """Metrics that share one turn the same rows into arrays only once."""

    def __init__(self) -> None:
        self._records: list[Record] = []
        self._table: LabelTable | None = None

    def of(self, records: Sequence[Record]) -> LabelTable:
        same = len(records) == len(self._records) and all(map(is_, records, self._records))
        if self._table is None or not same:
            self._records, self._table = list(records), LabelTable(records)
        return self._table


class LabelScore(Metric):
    """A score of one label, or without a label its mean over all that have both kinds of case."""

    bounds = (0.0, 1.0)

    def __init__(self, score: str, label: str | None = None, last: LastTable | None = None) -> None:
        self.score, self.label, self._last = score, label, last or LastTable()
        meaning = (OF_SCORES | OF_DECISIONS)[score]
        self.description = f"{'For one label,' if label else 'The mean over labels of'} {meaning}."

    def value(self, records: Sequence[Record]) -> float | None:
        return self.jackknife(records).value

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        import numpy as np

        table = self._last.of(records)
        if self.score in OF_SCORES and not table.has_scores:
            return Jackknife(None, np.empty(0), 0, 0)
        if self.label is None:
            return table.mean_jackknife(self.score)
        return table.jackknife(self.score, self.label)

    def estimate_of(self, sample: Jackknife) -> Estimate:
        """A few positive patients bound what is known, however many negative ones there are."""
        plain, value = super().estimate_of(sample), sample.value
        error = intervals.jackknife_error(sample.left_out)
        if sample.trials or error is None or value is None or not 0 < value < 1:
            return plain
        clusters = max(sample.clusters, 2)
        interval = intervals.clustered_share(value, error, TRIALS_EACH * clusters, clusters)
        return Estimate(value, *intervals.for_json(value, interval, self.bounds), plain.n)

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        table = self._last.of(records)
        if self.score == "auroc":
            return {"chance": {"value": 0.5, "note": "scores at random"}}
        if self.score != "f1" or not table.defined:
            return {}
        counts = map(table.counts, table.defined.values())
        f1 = [2 * c.positive.sum() / (2 * c.positive + c.negative).sum() for c in counts]
        return {
            "always_yes": {"value": math.fsum(f1) / len(f1), "note": "every label in every case"}
        }
