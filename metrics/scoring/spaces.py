"""Notices that a model's points or boxes seem to be in another space than the declared one.

A wrong space gives a score near zero that looks like a weak model. This only ever warns: choosing
the space by the hits would be fitting to the test set.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

from medgauge.metrics.scoring.coordinates import SCALES, SHAPE_THE_REQUEST, as_fractions, far_corner
from medgauge.metrics.scoring.hits import Step, is_hit
from medgauge.utils.types import CoordinateSpace

SPACES: tuple[CoordinateSpace, ...] = get_args(CoordinateSpace)
FEWEST_POINTS = 3
OFF_IMAGE_SHARE = 0.25
UNUSED_RANGE = 1.2
"""How much further than a scale the declared space must reach for staying within it to be odd."""


@dataclass(frozen=True)
class Place:
    """A point or a box that was read in the declared space."""

    stated: Sequence[float]
    centre: Sequence[float]
    """In fractions of the image."""
    size: Sequence[int]
    resized: Sequence[int]
    hits: Callable[[CoordinateSpace], bool]
    """Whether it would hit its target if it were read in that space."""


def space_warning(steps: Sequence[Step], declared: CoordinateSpace) -> str | None:
    """`steps` are those of the rows in results.json."""
    places = [
        Place(s["stated_point"], s["point"], s["image_size"], s["resized_size"], partial(_hits, s))
        for s in steps
        if s["space"] == declared and s["stated_point"] and s["point"]
    ]
    if not (found := likelier_space(places, declared, "screenshot")):
        return None
    reused = "" if SHAPE_THE_REQUEST & {declared, found[0]} else " The saved replies are reused."
    return advice("points", declared, *found) + reused


def advice(called: str, declared: CoordinateSpace, other: CoordinateSpace, sign: str) -> str:
    return (
        f"The {called} were read as {declared}, but {sign}. If that fits the model's "
        f"documentation, run again with --coordinates {other}."
    )


def likelier_space(
    places: Sequence[Place], declared: CoordinateSpace, image: str = "image"
) -> tuple[CoordinateSpace, str] | None:
    """And the sign of it, in words."""
    if len(places) < FEWEST_POINTS:
        return None
    hits = {space: sum(place.hits(space) for place in places) for space in SPACES}
    best = max(SPACES, key=lambda space: hits[space])
    if hits[best] >= 2 * hits[declared] + FEWEST_POINTS:
        sign = f"{hits[best]} of {len(places)} would hit as {best}, and {hits[declared]} do now"
        return best, sign
    found = _by_range(places, declared, image)
    return None if found and hits[declared] and hits[found[0]] <= hits[declared] else found


def _hits(step: Step, space: CoordinateSpace) -> bool:
    size = step["image_size"]
    point = as_fractions(step["stated_point"] or (), space, size, step["resized_size"])
    return is_hit(point, step["box"], size)


def _by_range(
    places: Sequence[Place], declared: CoordinateSpace, image: str
) -> tuple[CoordinateSpace, str] | None:
    highest = max(max(place.stated) for place in places)
    scales = [space for space, scale in SCALES.items() if highest <= scale]
    fitting: CoordinateSpace = scales[0] if scales else "pixels"
    if SCALES.get(fitting, fitting) == SCALES.get(declared, declared):
        return None
    off_image = sum(max(place.centre) > 1 for place in places)
    if off_image > OFF_IMAGE_SHARE * len(places):
        return fitting, f"{off_image} of {len(places)} lie off the {image}"
    reach = max(max(far_corner(declared, place.size, place.resized)) for place in places)
    if fitting in SCALES and reach > UNUSED_RANGE * SCALES[fitting]:
        return fitting, f"none of {len(places)} is above {SCALES[fitting]} on a scale to {reach:g}"
    return None
