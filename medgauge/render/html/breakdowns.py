"""The breakdowns in a benchmark's section."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from medgauge.metrics.scores import Baseline
from medgauge.metrics.stats.gaps import SubgroupGap
from medgauge.metrics.stats.summary import Scores
from medgauge.render.html.plots import Line, on_one_axis
from medgauge.results.types import Metrics, Result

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
    gaps: Mapping[str, SubgroupGap]
    """By run."""


def breakdowns(results: Mapping[str, Result]) -> list[Breakdown]:
    metrics = {run: result.metrics for run, result in results.items()}
    tags = dict.fromkeys(tag for held in metrics.values() for tag in held["breakdowns"])
    return [_breakdown(tag, metrics) for tag in tags]


def _breakdown(tag: str, metrics: Mapping[str, Metrics]) -> Breakdown:
    by_run = {run: held["breakdowns"].get(tag, {}) for run, held in metrics.items()}
    gaps = {run: held["gaps"][tag] for run, held in metrics.items() if tag in held.get("gaps", {})}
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
    lines = on_one_axis(
        Line(
            part,
            held[first],
            run,
            marks=["small group"] * (run in gaps and part in gaps[run]["small"]),
            baselines=_overall(metrics[run], first),
        )
        for part, run, held in rows
        if first in held
    )
    return Breakdown(tag, first, lines, others, rows, len(largest), len(sizes), gaps)


def _overall(metrics: Metrics, score: str) -> dict[str, Baseline]:
    """The upright line of a forest plot."""
    value = metrics["scores"][score]["value"] if score in metrics["scores"] else None
    return {} if value is None else {"overall": {"value": value, "note": ""}}
