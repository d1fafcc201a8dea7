"""Scores that are worked out for each part of a benchmark, and then averaged without weights."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

from medgauge.metrics.scores import Baseline, FromTotals
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

Counts = Callable[[Record], tuple[float, ...] | None]
Tasks = Mapping[str, Sequence[str]]
"""The parts of each task, which are the values of the tag `subtask`."""


class OverParts(FromTotals):
    """The mean over tasks of the mean over their parts. A part without rows is left out.

    `of_part` makes a part's score from the sums of its rows' `counts`, which are the last axis.
    """

    def __init__(
        self, tasks: Tasks, counts: Counts, of_part: Callable[[Array], Array], description: str
    ) -> None:
        super().__init__(self._vector, self._mean, description=description)
        self.tasks, self.counts, self.of_part = tasks, counts, of_part
        self._parts = [part for parts in tasks.values() for part in parts]
        self._placed = lru_cache(maxsize=4096)(self._in_its_place)

    def _vector(self, record: Record) -> Sequence[float] | None:
        part = record["tags"]["subtask"]
        counts = self.counts(record) if part in self._parts else None
        return counts and self._placed(part, counts)

    def _in_its_place(self, part: str, counts: tuple[float, ...]) -> list[float]:
        nothing = (0.0,) * len(counts)
        return [n for each in self._parts for n in (counts if each == part else nothing)]

    def _mean(self, totals: Array) -> Array:
        import numpy as np

        scores = self.of_part(totals.reshape(len(totals), len(self._parts), -1))
        ends = np.cumsum([len(parts) for parts in self.tasks.values()])[:-1]
        by_task = [_defined_mean(task) for task in np.hsplit(scores, ends)]
        return _defined_mean(np.column_stack(by_task))


def _defined_mean(values: Array) -> Array:
    """Along the last axis. NumPy's nanmean would warn where nothing is defined."""
    import numpy as np

    return np.asarray(np.nansum(values, axis=-1) / (~np.isnan(values)).sum(axis=-1))


def mean_of(key: str, tasks: Tasks, description: str) -> OverParts:
    return OverParts(tasks, lambda record: (record["scores"][key], 1.0), _quotient, description)


def _quotient(totals: Array) -> Array:
    return totals[..., 0] / totals[..., 1]


class AccuracyOverParts(OverParts):
    def __init__(self, tasks: Tasks, description: str) -> None:
        super().__init__(tasks, lambda r: (r["scores"]["accuracy"], 1.0), _quotient, description)

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        by_part: dict[str, list[Record]] = defaultdict(list)
        for record in records:
            by_part[record["tags"]["subtask"]].append(record)
        tasks = [[by_part[p] for p in parts if p in by_part] for parts in self.tasks.values()]
        if not (tasks := [task for task in tasks if task]):
            return {}
        chance = fmean(fmean(fmean(map(_luck, rows)) for rows in task) for task in tasks)
        usual = [_most_usual(task) for task in tasks]
        said = f"always answering {usual[0][0]}" if len(tasks) == 1 else "each task's usual answer"
        return {
            "chance": {"value": chance, "note": "a uniform guess, and nothing on free text"},
            "majority": {"value": fmean(share for _, share in usual), "note": said},
        }


def _luck(record: Record) -> float:
    return 1 / len(options) if (options := record.get("options")) else 0.0


def _most_usual(task: Sequence[Sequence[Record]]) -> tuple[str, float]:
    shares: dict[str, float] = defaultdict(float)
    for rows in task:
        for answer, count in Counter(row["answer"] for row in rows).items():
            shares[answer] += count / len(rows) / len(task)
    return max(sorted(shares.items()), key=lambda pair: pair[1])


def macro_f1(letters: str, tasks: Tasks, description: str) -> OverParts:
    """As scikit-learn's: a letter that is neither a gold nor an answer in a part is left out."""

    @lru_cache(maxsize=256)
    def counts(gold: str, said: str | None) -> tuple[float, ...]:
        hits = [2.0 * (letter == gold == said) for letter in letters]
        return (*hits, *(float(letter == gold) + (letter == said) for letter in letters))

    def of_part(totals: Array) -> Array:
        return _defined_mean(totals[..., : len(letters)] / totals[..., len(letters) :])

    return OverParts(tasks, lambda r: counts(r["answer"], r["prediction"]), of_part, description)


def word_scores(answer: str, gold: str) -> dict[str, float]:
    """One answer's ROUGE-1, and the counts that corpus BLEU-1 sums."""
    from rouge_score.tokenize import tokenize

    said, wanted = Counter(tokenize(answer, None)), Counter(tokenize(gold, None))
    matched = (said & wanted).total()
    return {
        "rouge_1": 2 * matched / (said.total() + wanted.total()) if matched else 0.0,
        "words": said.total(),
        "reference_words": wanted.total(),
        "matched_1grams": matched,
    }


def bleu_1(tasks: Tasks, description: str) -> OverParts:
    def counts(record: Record) -> tuple[float, ...]:
        return tuple(record["scores"][k] for k in ("matched_1grams", "words", "reference_words"))

    def of_part(totals: Array) -> Array:
        import numpy as np

        matched, said, wanted = np.moveaxis(totals, -1, 0)
        score = np.where(matched > 0, matched / said * np.exp(np.minimum(0, 1 - wanted / said)), 0)
        return np.where(wanted > 0, score, np.nan)

    return OverParts(tasks, counts, of_part, description)
