"""Notices that a model's points seem to be in another coordinate space than the declared one.

A wrong space gives a score near zero that looks like a weak model. This only ever warns: choosing
the space by the hits would be fitting to the test set.
"""

from collections.abc import Sequence
from typing import get_args

from medgauge.metrics.scoring.coordinates import SCALES, SHAPE_THE_REQUEST, as_fractions, far_corner
from medgauge.metrics.scoring.hits import Step, is_hit
from medgauge.utils.types import CoordinateSpace

SPACES: tuple[CoordinateSpace, ...] = get_args(CoordinateSpace)
FEWEST_POINTS = 3
OFF_IMAGE_SHARE = 0.25
UNUSED_RANGE = 1.2
"""How much further than a scale the declared space must reach for staying within it to be odd."""


def space_warning(steps: Sequence[Step], declared: CoordinateSpace) -> str | None:
    """`steps` are those of the rows in results.json."""
    pointed = [step for step in steps if step["space"] == declared]
    if len(pointed) < FEWEST_POINTS:
        return None
    hits = {space: sum(_hits(step, space) for step in pointed) for space in SPACES}
    best = max(SPACES, key=lambda space: hits[space])
    if hits[best] >= 2 * hits[declared] + FEWEST_POINTS:
        other = best
        sign = f"{hits[best]} of {len(pointed)} would hit as {best}, and {hits[declared]} do now"
    elif found := _by_range(pointed, declared):
        other, sign = found
    else:
        return None
    if hits[declared] and hits[other] <= hits[declared]:
        return None
    reused = "" if SHAPE_THE_REQUEST & {declared, other} else " The saved replies are reused."
    return (
        f"The points were read as {declared}, but {sign}. If that fits the model's documentation, "
        f"run again with --coordinates {other}.{reused}"
    )


def _hits(step: Step, space: CoordinateSpace) -> bool:
    size = step["image_size"]
    point = as_fractions(step["stated_point"] or (), space, size, step["resized_size"])
    return is_hit(point, step["box"], size)


def _by_range(
    steps: Sequence[Step], declared: CoordinateSpace
) -> tuple[CoordinateSpace, str] | None:
    highest = max(max(step["stated_point"] or ()) for step in steps)
    scales = [space for space, scale in SCALES.items() if highest <= scale]
    fitting: CoordinateSpace = scales[0] if scales else "pixels"
    if fitting == declared.removesuffix("_yx"):
        return None
    off_image = sum(max(step["point"] or ()) > 1 for step in steps)
    if off_image > OFF_IMAGE_SHARE * len(steps):
        return fitting, f"{off_image} of {len(steps)} lie off the screenshot"
    reach = max(max(far_corner(declared, s["image_size"], s["resized_size"])) for s in steps)
    if fitting in SCALES and reach > UNUSED_RANGE * SCALES[fitting]:
        return fitting, f"none of {len(steps)} is above {SCALES[fitting]} on a scale to {reach:g}"
    return None
