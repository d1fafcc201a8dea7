"""Reads the point that a reply states, and places it on the image. It never sees the target."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from medgauge.metrics.answers import visible
from medgauge.utils.types import CoordinateSpace

Pair = tuple[float, float]

QWEN_PATCH = 28
QWEN_MIN_PIXELS = 4 * QWEN_PATCH**2
QWEN_MAX_PIXELS = 16384 * QWEN_PATCH**2
SCALES: dict[CoordinateSpace, int] = {"unit": 1, "percent": 100, "thousand": 1000}

# The digits are bounded so that every value is finite.
_NUMBER = r"[-+]?(?:\d{1,9}+(?:\.\d{1,30}+)?+|\.\d{1,30}+)(?:[eE]-\d{1,2}+)?+(?!\.?\d)"
_VALUE = rf"{_NUMBER}(?: ?(?:%|px\b|pixels\b))?+"
_FURTHER = rf"(?:\s?,\s?|\s){_VALUE}"
_TWO_OR_FOUR = rf"{_VALUE}{_FURTHER}(?:{_FURTHER}{_FURTHER})?"
# (1, 2), [1, 2, 3, 4] or <point>1 2</point>
_ENCLOSED = rf"(?:[(\[{{]|<(?:point|click|b?box)>)\s?({_TWO_OR_FOUR})\s?(?:[)\]}}]|</)"
_NEXT_CORNER = re.compile(rf"\s?,?\s?{_ENCLOSED}")
# x=1, "y2": 3 or xmin="4"
_NAMED = rf"""(?<![a-z0-9_])([xy])_?(1|2|min|max)?["']?\s?[=:]\s?["']?({_VALUE})"""
_NEXT_NAMED = re.compile(rf"""["']?[\s,;]{{0,3}}(?:and\s|-\s)?["']?{_NAMED}""", re.I)
_START = re.compile(rf"{_ENCLOSED}|{_NAMED}", re.I)
_BARE = re.compile(rf"\s?({_TWO_OR_FOUR})\.?(?:\n|\s?$|\s?</answer>)")
_NUMBERS = re.compile(_NUMBER)
_ANSWER_MARK = re.compile(
    r"""\\boxed|<answer>|<tool_call>|<\|begin_of_box\|>"""
    r"""|\b(?:answer|action|operation)\s?:|\banswer is\b:?""",
    re.I,
)
_MARKUP = re.compile(r"\\(?:left|right|[ ,;!])|\\(?=[%\"'])|[*`$]")
_SPACE = re.compile(r"\s+")
_LOOK_ALIKES = str.maketrans("（），：−", "(),:-")
# How a reply ends when it is cut off inside a box or a number.
_OPEN_CORNER = re.compile(r"\s?(?:,\s?|,?\s?[(\[][-\d\s.,]*+)$")
_OPEN_NUMBERS = re.compile(r"""\.?$|["']?,\s?["']?(?:[xy]\w*+["']?\s?[=:]?\s?)?$""")
_SENTENCE_END = re.compile(r"[.?!]\s|。")
_DOUBT = re.compile(r"\b(?:perhaps|maybe|might|could|but|wait|hmm|however|or|if|let)\b", re.I)


@dataclass(frozen=True)
class Point:
    """In the model's own numbers. A box is given by its centre."""

    x: float
    y: float
    in_percent: bool = False
    in_box_tags: bool = False

    def space(self, declared: CoordinateSpace) -> CoordinateSpace:
        """The declared space, unless the reply's own notation names another."""
        if self.in_percent:
            return "percent"
        # SeeClick writes points from 0 to 1, and <box> tags from 0 to 1000 as its base model does.
        if self.in_box_tags and declared == "unit" and max(self.x, self.y) > 1:
            return "thousand"
        return declared


def read_point(reply: str, *, cut_off: bool = False) -> Point | None:
    """The first point after the last answer mark that has one, else the first point of all."""
    text = _plain(reply)
    marks = [mark.end() for mark in _ANSWER_MARK.finditer(text)]
    passages = [*reversed(list(pairwise([*marks, len(text)]))), (0, len(text))]
    for start, end in passages:
        if found := next(_points(text[start:end]), None):
            point, first, last = found[0], start + found[1], start + found[2]
            if not cut_off:
                return point
            # A chat template may have opened a think block, so this may be a train of thought.
            sentence = max((m.end() for m in _SENTENCE_END.finditer(text, 0, first)), default=0)
            announced = start > 0 or not (sentence or marks)
            settled = not (_DOUBT.search(text, sentence) or _may_go_on(text, last))
            return point if announced and settled else None
    return None


def _plain(reply: str) -> str:
    text = _MARKUP.sub("", visible(reply).translate(_LOOK_ALIKES))
    return _SPACE.sub(lambda run: "\n" if "\n" in run[0] else " ", text)


def _points(text: str) -> Iterator[tuple[Point, int, int]]:
    """Each point, with where it starts and ends."""
    if bare := _BARE.match(text):
        yield _point(bare[1], text, 0), 0, bare.end(1)
    for match in _START.finditer(text):
        values, end = _corners(text, match) if match[1] else _named(text, match)
        if values:
            yield _point(values, text, match.start()), match.start(), end


def _corners(text: str, first: re.Match[str]) -> tuple[str, int]:
    """Just two pairs in a row, top left and then bottom right, are the corners of a box."""
    second = _NEXT_CORNER.match(text, first.end())
    if second and not _NEXT_CORNER.match(text, second.end()):
        both = f"{first[1]} {second[1]}"
        numbers = _numbers(both)
        if len(numbers) == 4 and numbers[0] <= numbers[2] and numbers[1] <= numbers[3]:
            return both, second.end()
    return first[1], first.end()


def _named(text: str, first: re.Match[str]) -> tuple[str, int]:
    """`x=1, y=2` in either order, or a box as x1, y1, x2, y2. Blank where one is lacking."""
    values: dict[str, str] = {}
    match: re.Match[str] | None = first
    end = first.end()
    while match:
        axis, suffix, value = match.groups()[-3:]
        name = axis.lower() + ("2" if (suffix or "").lower() in ("2", "max") else "")
        if name in values:
            break
        values[name], end = value, match.end()
        match = _NEXT_NAMED.match(text, end)
    # In <points x1= y1= x2= y2=>, the numbers are those of several points.
    is_box = len(values) == 4 and not text.endswith("<points ", 0, first.start())
    names = ("x", "y", "x2", "y2") if is_box else ("x", "y")
    return (" ".join(values[name] for name in names) if values.keys() >= {*names} else ""), end


def _numbers(values: str) -> list[float]:
    return [float(number) for number in _NUMBERS.findall(values)]


def _point(values: str, text: str, start: int) -> Point:
    numbers = _numbers(values)
    x, y = (sum(axis) / len(axis) for axis in (numbers[::2], numbers[1::2]))
    tagged = "<box>" in text[max(start - len("<box>[ "), 0) : start + len("<box>")]
    return Point(x, y, in_percent="%" in values, in_box_tags=tagged)


def _may_go_on(text: str, end: int) -> bool:
    """Whether the next tokens could have added digits, or the second corner of a box."""
    if text[end - 1].isdigit():
        return bool(_OPEN_NUMBERS.match(text, end))
    return bool(_OPEN_CORNER.match(text, end))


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


def far_corner(space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]) -> Pair:
    """How a space writes the image's bottom right corner."""
    if space in SCALES:
        return SCALES[space], SCALES[space]
    width, height = resized if space == "resized" else size
    return width, height


def as_fractions(
    stated: Sequence[float], space: CoordinateSpace, size: Sequence[int], resized: Sequence[int]
) -> Pair:
    """Of the image's width and height. A point off the image stays off it."""
    width, height = far_corner(space, size, resized)
    return stated[0] / width, stated[1] / height
