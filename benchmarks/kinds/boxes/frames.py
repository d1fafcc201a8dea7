"""Between the pixels of a gold box and the numbers in which a model writes it."""

from collections.abc import Sequence
from typing import TypedDict

from medgauge.metrics.scoring.boxes import Box
from medgauge.metrics.scoring.coordinates import as_fractions, as_stated
from medgauge.utils.types import CoordinateSpace

Size = Sequence[int]


class Frame(TypedDict):
    """The widths and heights of the one image on which boxes lie."""

    size: Size
    """In the gold's pixels."""
    file: Size
    """The same, unless the file is a resized copy."""
    resized: Size
    """As the model saw it."""


def in_pixels(stated: Box, space: CoordinateSpace, frame: Frame) -> list[float]:
    corners, (width, height) = (stated[:2], stated[2:]), frame["size"]
    points = (as_fractions(each, space, frame["file"], frame["resized"]) for each in corners)
    return [n for x, y in points for n in (x * width, y * height)]


def in_space(box: Box, space: CoordinateSpace, frame: Frame) -> list[float]:
    parts = fractions(box, frame["size"])
    corners = (parts[:2], parts[2:])
    return [n for each in corners for n in as_stated(each, space, frame["file"], frame["resized"])]


def fractions(box: Box, size: Size) -> list[float]:
    return [value / side for value, side in zip(box, [*size, *size], strict=True)]
