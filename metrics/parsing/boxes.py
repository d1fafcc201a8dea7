"""Reads the boxes that a reply states. It never sees the gold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from medgauge.metrics.parsing import corners
from medgauge.metrics.parsing.points import (
    ANSWER_MARK,
    NUMBER,
    SENTENCE_END,
    Point,
    Values,
    stated_values,
    without_markup,
)
from medgauge.utils.types import CoordinateSpace

MOST_BOXES = 100
"""As in COCO. Only a model that is caught in a loop writes more."""

_QUOTED_NUMBER = re.compile(rf"""(["'])({NUMBER}%?)\1""")
_SIDE = rf"""["']?\s?[=:]\s?({NUMBER})(?: ?(?:%|px\b|pixels\b))?"""
_EXTENT = re.compile(
    rf"""["']?[\s,;]{{0,3}}["']?w(?:idth)?{_SIDE}[\s,;]{{0,3}}["']?h(?:eight)?{_SIDE}""", re.I
)
_JSON_KEY = re.compile(r"""["'](?:b|bounding_?)?box(?:es)?(?:_2d)?["']\s?:[\s\[]*$""", re.I)
_WORD = re.compile(r"\b(?!and\b|px\b)[^\W\d]{2,}")
_NOTHING = re.compile(
    r"""[\s{]*(?:json\s?)?(?:\{?\s?["']\w+["']\s?:\s?)?(?:\[\s?\]|none|no box(?:es)?)"""
    r"[\s.}]*(?:</answer>)?\s?",
    re.I,
)


@dataclass(frozen=True)
class StatedBox:
    """Two corners, in the model's own numbers."""

    start: Point
    end: Point

    def space(self, declared: CoordinateSpace) -> CoordinateSpace:
        return self.start.space(declared)

    def numbers(self, declared: CoordinateSpace) -> list[float]:
        """In the order of `space`."""
        return [*self.start.numbers(declared), *self.end.numbers(declared)]


def read_boxes(reply: str, *, cut_off: bool = False) -> list[StatedBox] | None:
    """Those after the last answer mark that has any, else all. None if no answer can be read.

    The list is empty where the reply says that there is no box.
    """
    text = _QUOTED_NUMBER.sub(r"\2", without_markup(reply))
    for passage in [*reversed(_marked_passages(text)), text]:
        if _NOTHING.fullmatch(passage):
            return []
        found = list(islice(_boxes(passage), MOST_BOXES))
        if cut_off and found and found[-1].end >= len(passage) - 1:
            last = found[-1]
            found = found[:-1] if passage[last.end - 1].isdigit() else found
        if not found:
            continue
        # The prose before a JSON answer may try boxes out.
        found = [box for box in found if _is_in_json(passage, box)] or found
        announced = passage is not text or _is_in_json(passage, found[0])
        if cut_off and not announced and SENTENCE_END.search(passage, 0, found[0].start):
            return None  # A chat template may have opened a think block.
        return [_stated(box) for box in found]
    return None


def _marked_passages(text: str) -> list[str]:
    """Marks with no word between them, as when each box has its own, open one answer."""
    marks = list(ANSWER_MARK.finditer(text))
    starts = [mark.end() for mark in marks[:1]] + [
        mark.end()
        for last, mark in pairwise(marks)
        if last[0] != mark[0] or _WORD.search(text, last.end(), mark.start())
    ]
    return [text[start:end] for start, end in pairwise([*starts, len(text)])]


def _boxes(text: str) -> Iterator[Values]:
    chain: list[Values] = []
    for found in stated_values(text):
        values = _with_extent(text, found)
        is_box = len(values.numbers) == 4
        if chain and (is_box or not corners.are_neighbours(text[chain[-1].end : values.start])):
            yield from _paired(text, chain)
            chain = []
        if is_box:
            yield values
        else:
            chain.append(values)
    yield from _paired(text, chain)


def _with_extent(text: str, corner: Values) -> Values:
    """x and y are a box where a width and a height follow by name."""
    extent = corner.named and len(corner.numbers) == 2 and _EXTENT.match(text, corner.end)
    if not extent:
        return corner
    x, y = corner.numbers
    far = f"{x + float(extent[1]):f} {y + float(extent[2]):f}"
    return replace(corner, values=f"{corner.values} {far}", end=extent.end())


def _paired(text: str, points: Sequence[Values]) -> list[Values]:
    """More than two neighbouring points are boxes only if they cannot be an outline."""
    boxes = [
        replace(first, values=f"{first.values} {second.values}", end=second.end)
        for first, second in zip(points[::2], points[1::2], strict=False)
    ]
    if len(points) <= 2:
        return boxes
    joints = {text[first.end : second.start] for first, second in pairwise(points)}
    in_order = all(a < c and b < d for a, b, c, d in (box.numbers for box in boxes))
    return boxes if in_order and (len(points) % 2 == 0 or len(joints) > 1) else []


def _is_in_json(text: str, box: Values) -> bool:
    """Under a key such as bbox_2d, alone or in a list of boxes."""
    opening = max(text.rfind(quote, 0, box.start) for quote in "\"'")
    key = _JSON_KEY.search(text, max(opening - 20, 0), text.find("[", max(opening, 0)) + 1)
    return bool(key and key.end() <= box.start + 1) and not _WORD.search(text, opening, box.start)


def _stated(box: Values) -> StatedBox:
    a, b, c, d = box.numbers
    start = Point(a, b, in_percent="%" in box.values, named=box.named)
    return StatedBox(start, replace(start, x=c, y=d))
