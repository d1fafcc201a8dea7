"""The coordinate spaces in which models point, and where a point then lies on the image."""

import math
from collections.abc import Sequence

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
}
CLAUDE_PATCH = 28
CLAUDE_LIMITS: dict[CoordinateSpace, tuple[int, int]] = {
    "claude_1568": (1568, 1568),
    "claude_2576": (2576, 4784),
}
"""The longest side and the most patches, from Anthropic's "Coordinates and bounding boxes"."""
SHAPE_THE_REQUEST: frozenset[CoordinateSpace] = frozenset(["thousand_yx", *CLAUDE_LIMITS])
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
    longest, most_patches = CLAUDE_LIMITS[space]
    for long in range(min(max(size), longest), 0, -1):
        short = max(1, round(long * min(size) / max(size)))
        if math.ceil(long / CLAUDE_PATCH) * math.ceil(short / CLAUDE_PATCH) <= most_patches:
            break
    return (long, short) if width >= height else (short, long)


def far_corner(space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]) -> Pair:
    """How a space writes the image's bottom right corner."""
    if space in SCALES:
        return SCALES[space], SCALES[space]
    width, height = resized if space == "resized" else sent_size(space, size)
    return width, height


def as_fractions(
    stated: Sequence[float], space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]
) -> Pair:
    """Of the image's width and height. A point off the image stays off it."""
    width, height = far_corner(space, size, resized)
    x, y = reversed(stated) if space == "thousand_yx" else stated
    return x / width, y / height
