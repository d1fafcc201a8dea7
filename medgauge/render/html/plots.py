"""Rows of the tables that plot an estimate with its interval."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

from medgauge.metrics.scores import Baseline, Score
from medgauge.results.comparison import Coverage, Pair
from medgauge.results.types import RunInfo, StressEffect

DIFFERENCE_SCALES = (0.02, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class Line:
    label: str
    estimate: Score
    run: str = ""
    detail: str = ""
    marks: Sequence[str] = ()
    """What must stand beside the figure."""
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    test: Pair | StressEffect | None = None
    """Where the estimate is a difference."""
    axis: tuple[float, float] = (0, 1)
    meaning: str = ""
    benchmark: str = ""
    """Whose section its label leads to."""

    def at(self, value: float) -> str:
        low, high = self.axis
        return f"{100 * (value - low) / (high - low):.2f}%"


def difference_line(label: str, test: Pair | StressEffect, run: str, marks: Sequence[str]) -> Line:
    gap: Score = {
        "value": test["difference"],
        "low": test["low"],
        "high": test["high"],
        "n": test["n"],
    }
    return Line(label, gap, run, marks=marks, test=test)


def marks(metrics: Coverage, run: RunInfo | None = None) -> list[str]:
    is_demo = run is not None and run["data"]["source"] == "demo"
    found = ["demo"] if is_demo else ["partial"] if metrics["partial"] else []
    if not metrics["complete"]:
        found.append(f"incomplete: {metrics['rows_scored']:,} of {metrics['rows']:,} scored")
    if caveat := metrics.get("headline_caveat"):
        found.append(caveat)
    return found


def on_one_axis(lines: Iterable[Line]) -> list[Line]:
    """From 0 to 1, or to the whole numbers that hold a score such as CIDEr."""
    lines = list(lines)
    ends = _ends(lines)
    axis = math.floor(min([0, *ends])), math.ceil(max([1, *ends]))
    return [replace(line, axis=axis) for line in lines]


def around_zero(lines: Iterable[Line]) -> list[Line]:
    lines = list(lines)
    reach = max(map(abs, _ends(lines)), default=0)
    scale = next((scale for scale in DIFFERENCE_SCALES if reach <= scale), math.ceil(reach))
    return [replace(line, axis=(-scale, scale)) for line in lines]


def _ends(lines: Sequence[Line]) -> list[float]:
    values = (end for line in lines for end in itemgetter("value", "low", "high")(line.estimate))
    return [value for value in values if value is not None]
