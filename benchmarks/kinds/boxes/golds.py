"""What a gold box must be."""

import math
from collections.abc import Sequence

from medgauge.benchmarks.kinds.boxes.frames import Size, fractions
from medgauge.metrics.scoring.boxes import Box, has_area
from medgauge.utils.errors import DataError

FORM = "[x1, y1, x2, y2] in pixels"
SLACK = 0.05
"""The share of a side by which a drawn box may pass the image's edge."""


def gold_boxes(gold: object) -> list[list[float]]:
    """From one box, or a list of any number of them."""
    is_list = isinstance(gold, list | tuple) and all(isinstance(x, list | tuple) for x in gold)
    return [_box(box) for box in (gold if is_list and isinstance(gold, Sequence) else [gold])]


def _box(box: object) -> list[float]:
    if not (isinstance(box, list | tuple) and len(box) == 4 and all(map(_is_number, box))):
        raise DataError(f"the gold {box!r:.60} is no box. Write {FORM}, or a list of such boxes")
    if not has_area(box):
        raise DataError(
            f"the gold box {list(box)} has no area, since x2 must exceed x1 and y2 must exceed y1. "
            "If its last two numbers are a width and a height, add x1 and y1 to them"
        )
    if max(box) <= 1:
        raise DataError(f"the gold box {list(box)} seems to be in fractions. Write {FORM}")
    # So that an item's hash is the same whether a file writes 10 or 10.0.
    return [int(value) if value == int(value) else float(value) for value in box]


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def lies_outside(box: Box, size: Size) -> bool:
    return any(not -SLACK <= part <= 1 + SLACK for part in fractions(box, size))
