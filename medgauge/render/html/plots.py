"""Rows of the tables that plot an estimate with its interval."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from medgauge.utils.types import Json

DIFFERENCE_SCALES = (0.02, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class Line:
    label: str
    estimate: Json
    """With value, low, high and n. A difference has p too."""
    run: str = ""
    detail: str = ""
    marks: Sequence[str] = ()
    """What must stand beside the figure."""
    baselines: Mapping[str, Json] = field(default_factory=dict)
    axis: tuple[float, float] = (0, 1)

    def at(self, value: float) -> str:
        low, high = self.axis
        return f"{100 * (value - low) / (high - low):.2f}%"


def marks(metrics: Json, run: Json | None = None) -> list[str]:
    is_demo = run is not None and run["data"]["source"] == "demo"
    found = ["demo"] if is_demo else ["partial"] if metrics["partial"] else []
    if not metrics["complete"]:
        found.append(f"incomplete: {metrics['rows_scored']:,} of {metrics['rows']:,} scored")
    return found


def on_one_axis(lines: Iterable[Line]) -> list[Line]:
    """From 0 to 1, or to the whole numbers that hold a score such as CIDEr."""
    lines = list(lines)
    ends = _ends(lines)
    axis = math.floor(min([0, *ends])), math.ceil(max([1, *ends]))
    return [replace(line, axis=axis) for line in lines]


def around_zero(lines: Iterable[Line]) -> list[Line]:
    lines = [
        replace(line, estimate=line.estimate | {"value": line.estimate["difference"]})
        for line in lines
    ]
    reach = max(map(abs, _ends(lines)), default=0)
    scale = next((scale for scale in DIFFERENCE_SCALES if reach <= scale), math.ceil(reach))
    return [replace(line, axis=(-scale, scale)) for line in lines]


def _ends(lines: Sequence[Line]) -> list[float]:
    values = (line.estimate[key] for line in lines for key in ("value", "low", "high"))
    return [value for value in values if value is not None]
