"""--margin: more items, in the seeded order, until the headline's interval is narrow enough."""

import math
from collections.abc import Awaitable, Callable, Sequence

from medgauge.metrics.scores import Estimate
from medgauge.utils.types import Record, scored
from medgauge.utils.types.samples import Sample

FIRST_STAGE = 100
"""Fewer items could stop on a lucky streak, whose interval looks narrower than it should."""
LEAST_GROWTH = 1.05
MOST_GROWTH = 2.0

RunStage = Callable[[Sequence[Sample]], Awaitable[list[Record]]]


async def run_to_margin(
    samples: Sequence[Sample],
    headline: Callable[[Sequence[Record]], Estimate],
    margin: float,
    run_stage: RunStage,
    stopped: Callable[[], bool] = lambda: False,
) -> list[Record]:
    """The records of the first so many samples.

    The interval is looked at only between whole stages, and a stage's size follows from the
    results before it. So the order in which replies arrive cannot move the stop. Failed rows
    can, but such a result is incomplete, and the run that mends them decides afresh.
    """
    records: list[Record] = []
    taken, goal = 0, FIRST_STAGE
    while taken < len(samples):
        records += await run_stage(samples[taken:goal])
        width = half_width(headline(scored(records)))
        if width <= margin or stopped():
            break
        # An interval narrows with the root of the number of items.
        growth = min(max((width / margin) ** 2, LEAST_GROWTH), MOST_GROWTH)
        taken, goal = goal, math.ceil(goal * growth)
    return records


def half_width(estimate: Estimate) -> float:
    """Of the wider side."""
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return math.inf
    return max(estimate.value - estimate.low, estimate.high - estimate.value)
