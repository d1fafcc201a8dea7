"""The coordinate spaces in which models point, and where a point then lies on the image."""

import math
from collections.abc import Sequence
from functools import lru_cache

from medgauge.utils.media.resized import padding
from medgauge.utils.types import CoordinateSpace

Pair = tuple[float, float]

QWEN_PATCH = 28
QWEN_MIN_PIXELS = 4 * QWEN_PATCH**2
QWEN_MAX_PIXELS = 16384 * QWEN_PATCH**2
SCALES: dict[CoordinateSpace, int] = {
    "unit": 1,
    "percent": 100,
    "thousand": 1000,
    "thousand_yx": 1000,
    "padded_yx": 1000,
}
Y_FIRST: frozenset[CoordinateSpace] = frozenset(["thousand_yx", "padded_yx"])
CLAUDE_PATCH = 28
CLAUDE_LIMITS: dict[CoordinateSpace, tuple[int, int]] = {
    "claude_1568": (1568, 1568),
    "claude_2576": (2576, 4784),
}
"""The longest side and the most patches, from Anthropic's "Coordinates and bounding boxes"."""
SHAPE_THE_REQUEST: frozenset[CoordinateSpace] = frozenset([*Y_FIRST, *CLAUDE_LIMITS])
"""The others change only how a reply is read."""


def qwen_size(size: Sequence[int], max_pixels: int | None = None) -> tuple[int, int]:
    """The width and height to which a Qwen2-VL or Qwen2.5-VL processor resizes an image."""
    most = max_pixels or QWEN_MAX_PIXELS
    patches = [round(side / QWEN_PATCH) for side in size]
    area = math.prod(patches) * QWEN_PATCH**2
    if area > most:
        shrink = math.sqrt(math.prod(size) / most)
        patches = [max(1, math.floor(side / shrink / QWEN_PATCH)) for side in size]
    elif area < QWEN_MIN_PIXELS:
        grow = math.sqrt(QWEN_MIN_PIXELS / math.prod(size))
        patches = [math.ceil(side * grow / QWEN_PATCH) for side in size]
    return patches[0] * QWEN_PATCH, patches[1] * QWEN_PATCH


def sent_size(space: CoordinateSpace, size: Sequence[int]) -> tuple[int, int]:
    """In Claude's spaces, the largest size of the same shape that Claude leaves as it is."""
    width, height = size
    if space not in CLAUDE_LIMITS:
        return width, height
    return _within_limits((width, height), *CLAUDE_LIMITS[space])


@lru_cache(maxsize=1024)
def _within_limits(size: tuple[int, int], longest: int, most_patches: int) -> tuple[int, int]:
    for long in range(min(max(size), longest), 0, -1):
        short = max(1, round(long * min(size) / max(size)))
        if math.ceil(long / CLAUDE_PATCH) * math.ceil(short / CLAUDE_PATCH) <= most_patches:
            break
    return (long, short) if size[0] >= size[1] else (short, long)


def far_corner(space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]) -> Pair:
    """How a space writes the bottom right corner of the image as it is sent."""
    if space in SCALES:
        return SCALES[space], SCALES[space]
    width, height = resized if space == "resized" else sent_size(space, size)
    return width, height


def as_fractions(
    stated: Sequence[float], space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]
) -> Pair:
    """Of the image's width and height. A point off the image stays off it."""
    (left, top), (width, height) = _image_in(space, size, resized)
    x, y = reversed(stated) if space in Y_FIRST else stated
    return (x - left) / width, (y - top) / height


def as_stated(
    point: Sequence[float], space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]
) -> Pair:
    """The reverse of `as_fractions`."""
    (left, top), (width, height) = _image_in(space, size, resized)
    x, y = left + point[0] * width, top + point[1] * height
    return (y, x) if space in Y_FIRST else (x, y)


def _image_in(
    space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]
) -> tuple[Pair, Pair]:
    """The image's top left corner and its extent, in the space's units."""
    if space != "padded_yx":
        return (0, 0), far_corner(space, size, resized)
    (left, top), unit = padding(size), SCALES[space] / max(size)
    return (left * unit, top * unit), (size[0] * unit, size[1] * unit)
