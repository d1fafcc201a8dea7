"""Whether a point hits its box, and what kind of miss it is otherwise.

Points are (x, y) and boxes (left, top, right, bottom), as fractions of the image. The thresholds
are those of MedSPOT's failure taxonomy (arXiv:2603.19993).
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NotRequired, TypedDict

from medgauge.utils.types import CoordinateSpace, Status

FAILURE_TYPES = (
    "no_prediction",
    "small_target",
    "near_miss",
    "edge_bias",
    "toolbar_confusion",
    "far_miss",
)
DIFFICULTIES = ("small", "medium", "large")
SMALL_AREA, MEDIUM_AREA = 0.0004, 0.003
NEAR_SCALE = 1.5
EDGE = 0.05
TOOLBAR = 0.12
PREFIX_DECAY = 0.8
ROUNDING = 1e-9
"""Keeps floating-point error from deciding a value that lies exactly on a limit."""


def is_hit(
    point: Sequence[float], box: Sequence[float], size: Sequence[int], tolerance: float = 0.0
) -> bool:
    """Edges count. `tolerance` widens each side by so many pixels of an image of this `size`."""
    return _within(point, box, tolerance / size[0], tolerance / size[1])


def _within(point: Sequence[float], box: Sequence[float], across: float, down: float) -> bool:
    (x, y), (left, top, right, bottom) = point, box
    across, down = across + ROUNDING, down + ROUNDING
    return left - across <= x <= right + across and top - down <= y <= bottom + down


def area(box: Sequence[float]) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top)


def difficulty(box: Sequence[float]) -> str:
    share = area(box) + ROUNDING
    return "small" if share < SMALL_AREA else "medium" if share < MEDIUM_AREA else "large"


def failure_type(point: Sequence[float] | None, box: Sequence[float]) -> str:
    """The first label that fits a miss."""
    if point is None:
        return "no_prediction"
    if difficulty(box) == "small":
        return "small_target"
    left, top, right, bottom = box
    margin = (NEAR_SCALE - 1) / 2
    if _within(point, box, margin * (right - left), margin * (bottom - top)):
        return "near_miss"
    if not _within(point, (EDGE, EDGE, 1 - EDGE, 1 - EDGE), 0, 0):
        return "edge_bias"
    return "toolbar_confusion" if point[1] + ROUNDING < TOOLBAR else "far_miss"


def weighted_prefix(hits: int) -> float:
    """The first hit is worth 1, and each further one 0.8 of the one before."""
    return math.fsum(PREFIX_DECAY**step for step in range(hits))


class Step(TypedDict):
    """One step of a task, as its row holds it. What is unknown of a failed call is None."""

    instruction: str
    box: Sequence[float]
    image: int
    image_size: Sequence[int]
    difficulty: str
    prompt: str
    status: Status
    response: str | None
    stated_point: Sequence[float] | None
    space: CoordinateSpace | None
    point: Sequence[float] | None
    hit: bool | None
    failure_type: str | None
    resized_size: NotRequired[Sequence[int]]
    reasoning: NotRequired[str]


class FailureStatistics(TypedDict):
    failure_type_histogram: dict[str, int]
    failure_by_difficulty: dict[str, dict[str, int]]


def failure_statistics(steps: Iterable[Step]) -> FailureStatistics:
    """Counts of the missed steps by label, and by difficulty and label, zeros included."""
    counts = Counter((step["difficulty"], step["failure_type"]) for step in steps)
    return {
        "failure_type_histogram": {
            label: sum(counts[level, label] for level in DIFFICULTIES) for label in FAILURE_TYPES
        },
        "failure_by_difficulty": {
            level: {label: counts[level, label] for label in FAILURE_TYPES}
            for level in DIFFICULTIES
        },
    }
