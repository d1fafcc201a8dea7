"""The breakdowns in a benchmark's section."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from medgauge.metrics.stats.summary import Scores
from medgauge.render.html.plots import Line, on_one_axis
from medgauge.results.types import Result

MOST_PARTS = 60


@dataclass(frozen=True)
class Breakdown:
    tag: str
    score: str
    lines: list[Line]
    """Of that score."""
    others: list[str]
    rows: list[tuple[str, str, Scores]]
    """Part, run and all scores."""
    shown: int
    parts: int


def breakdowns(results: Mapping[str, Result]) -> list[Breakdown]:
    by_run = {run: result.metrics["breakdowns"] for run, result in results.items()}
    tags = dict.fromkeys(tag for held in by_run.values() for tag in held)
    return [_breakdown(t, {run: held.get(t, {}) for run, held in by_run.items()}) for t in tags]


def _breakdown(tag: str, by_run: Mapping[str, Mapping[str, Scores]]) -> Breakdown:
    sizes: Counter[str] = Counter()
    for parts in by_run.values():
        sizes.update({part: max(e["n"] for e in held.values()) for part, held in parts.items()})
    largest = dict(sizes.most_common(MOST_PARTS))
    rows = [
        (part, run, parts[part])
        for part in sizes
        for run, parts in by_run.items()
        if part in largest and part in parts
    ]
    first, *others = dict.fromkeys(score for _, _, held in rows for score in held)
    lines = on_one_axis(Line(p, held[first], run) for p, run, held in rows if first in held)
    return Breakdown(tag, first, lines, others, rows, len(largest), len(sizes))
