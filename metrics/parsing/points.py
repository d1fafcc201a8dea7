"""Reads the point that a reply states. It never sees the target."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from medgauge.metrics.answers import visible
from medgauge.metrics.parsing import corners
from medgauge.metrics.scoring.coordinates import Y_FIRST
from medgauge.utils.types import CoordinateSpace

# The digits are bounded so that every value is finite.
NUMBER = r"[-+]?(?:\d{1,9}+(?:\.\d{1,30}+)?+|\.\d{1,30}+)(?:[eE]-\d{1,2}+)?+(?!\.?\d)"
_VALUE = rf"{NUMBER}(?: ?(?:%|px\b|pixels\b))?+"
_FURTHER = rf"(?:\s?,\s?|\s){_VALUE}"
_PAIR = rf"{_VALUE}{_FURTHER}"
_TWO_OR_FOUR = rf"{_PAIR}(?:(?:\s?[,;]\s?|\s(?:(?:to|[-–])\s)?){_PAIR})?"
# (1, 2), [1, 2, 3, 4] or <point>1 2</point>
_OPENING = r"[(\[{]|<(?:point|click|b?box|\|box_start\|)>"
_ENCLOSED = rf"(?:{_OPENING})\s?(?P<enclosed>{_TWO_OR_FOUR})\s?(?:[)\]}}]|<[/|])"
# bbox: 1, 2, 3, 4 or top left: 1, 2
_LABEL = r"""(?:box|(?:top|upper|bottom|lower).?(?:left|right)(?: corner)?)["']?\s?[=:]\s?"""
_LABELLED = rf"{_LABEL}(?P<labelled>{_TWO_OR_FOUR})(?!,\s?\d)"
_IN_ANGLES = rf"(?P<angles>(?:<{NUMBER}>){{4}})"
# x=1, "y2": 3, xmin="4", left: 5 or x: 6-7
_NAMED = (
    r"(?<![a-z0-9_])(?P<name>[xy]_?(?:[012]|min|max)?|(?:min|max)_?[xy]|left|right|top|bottom)"
    rf"""["']?\s?[=:]\s?["']?(?P<value>{_VALUE})(?:\s?(?:[-–]|to)\s?(?P<up_to>{_VALUE}))?"""
)
_NEXT_NAMED = re.compile(rf"""["']?[\s,;]{{0,3}}(?:and\s|-\s)?["']?{_NAMED}""", re.I)
_START = re.compile(rf"{_ENCLOSED}|{_LABELLED}|{_IN_ANGLES}|{_NAMED}", re.I)
_SIDES = ("left", "top", "right", "bottom")
_BARE = re.compile(rf"\s?({_TWO_OR_FOUR})\.?(?:\n|\s?$|\s?</answer>)")
_NUMBERS = re.compile(NUMBER)
ANSWER_MARK = re.compile(
    r"""\\boxed|<answer>|<tool_call>|<\|begin_of_box\|>"""
    r"""|\b(?:answer|action|operation)\s?:|\banswer is\b:?""",
    re.I,
)
_MARKUP = re.compile(r"\\(?:left|right|[ ,;!])|\\(?=[%\"'])|[*`$]")
_SPACE = re.compile(r"\s+")
_LOOK_ALIKES = str.maketrans("（），：；−", "(),:;-")
# How a reply ends when it is cut off inside a box or a number.
_OPEN_NUMBERS = re.compile(r"""\.?$|["']?,\s?["']?(?:[xy]\w*+["']?\s?[=:]?\s?)?$""")
SENTENCE_END = re.compile(r"[.?!]\s|。")
_DOUBT = re.compile(r"\b(?:perhaps|maybe|might|could|but|wait|hmm|however|or|if|let)\b", re.I)


@dataclass(frozen=True)
class Point:
    """In the model's own numbers. A box is given by its centre."""

    x: float
    y: float
    """Unless the reply names its axes, `x` is only the first number, and `y` the second."""
    in_percent: bool = False
    in_box_tags: bool = False
    named: bool = False

    def numbers(self, declared: CoordinateSpace) -> tuple[float, float]:
        """In the order of `space`."""
        y_came_first = declared in Y_FIRST and not self.named
        turned = y_came_first != (self.space(declared) in Y_FIRST)
        return (self.y, self.x) if turned else (self.x, self.y)

    def space(self, declared: CoordinateSpace) -> CoordinateSpace:
        """The declared space, unless the reply's own notation names another."""
        if self.in_percent:
            return "percent"
        if self.named and declared == "thousand_yx":
            return "thousand"
        # SeeClick writes points from 0 to 1, and <box> tags from 0 to 1000 as its base model does.
        if self.in_box_tags and declared == "unit" and max(self.x, self.y) > 1:
            return "thousand"
        return declared


@dataclass(frozen=True)
class Values:
    """Two or four values, and where the text states them."""

    values: str
    start: int
    end: int
    named: bool = False
    bracketed: bool = False
    """Or numbered, as x1 and y1. Two such pairs need no word between them to be a box."""

    @property
    def numbers(self) -> list[float]:
        return _numbers(self.values)


def read_point(reply: str, *, cut_off: bool = False) -> Point | None:
    """The first point after the last answer mark that has one, else the first point of all."""
    text = without_markup(reply)
    marks = [mark.end() for mark in ANSWER_MARK.finditer(text)]
    passages = [*reversed(list(pairwise([*marks, len(text)]))), (0, len(text))]
    for start, end in passages:
        if found := next(_points(text[start:end]), None):
            first, last = start + found.start, start + found.end
            point = _point(found, text, first)
            if not cut_off:
                return point
            # A chat template may have opened a think block, so this may be a train of thought.
            sentence = max((m.end() for m in SENTENCE_END.finditer(text, 0, first)), default=0)
            announced = start > 0 or not (sentence or marks)
            settled = not (_DOUBT.search(text, sentence) or _may_go_on(text, last))
            return point if announced and settled else None
    return None


def without_markup(reply: str) -> str:
    text = _MARKUP.sub("", visible(reply).translate(_LOOK_ALIKES))
    return _SPACE.sub(lambda run: "\n" if "\n" in run[0] else " ", text)


def _points(text: str) -> Iterator[Values]:
    if bare := _BARE.match(text):
        yield Values(bare[1], 0, bare.end(1))
    for match in _START.finditer(text):
        if found := _values(text, match):
            yield _with_second_corner(text, found)


def stated_values(text: str) -> Iterator[Values]:
    """Each pair, or set of four, once."""
    end = 0
    if bare := _BARE.match(text):
        yield Values(bare[1], 0, end := bare.end(1))
    for match in _START.finditer(text):
        if match.start() >= end and (found := _values(text, match)):
            end = found.end
            yield found


def _values(text: str, match: re.Match[str]) -> Values | None:
    if match["name"]:
        return _named(text, match)
    if match["labelled"]:
        return Values(match["labelled"], *match.span("labelled"))
    values = match["enclosed"] or match["angles"]
    return Values(values, *match.span(), bracketed=match[0][0] != "<")


def _with_second_corner(text: str, first: Values) -> Values:
    """Just two pairs can be a box. With a third in the same way, they are a list of points."""
    second = _following(text, first)
    if second is None or len(numbers := _numbers(f"{first.values} {second.values}")) != 4:
        return first
    between = text[first.end : second.start]
    third = _following(text, second)
    if third and text[second.end : third.start] == between:
        return first
    in_order = numbers[0] <= numbers[2] and numbers[1] <= numbers[3]
    before = _before(text, first.start)
    if not corners.are_corners(before, between, in_order=in_order, bracketed=first.bracketed):
        return first
    return replace(first, values=f"{first.values} {second.values}", end=second.end)


def _following(text: str, found: Values) -> Values | None:
    for near in _START.finditer(text, found.end, found.end + 2 * corners.REACH):
        # The window may have cut a number short.
        match = _START.match(text, near.start())
        if match and (values := _values(text, match)):
            return values if values.start - found.end < corners.REACH else None
    return None


def _before(text: str, start: int) -> str:
    return text[max(start - corners.REACH, 0) : start]


def _named(text: str, first: re.Match[str]) -> Values | None:
    """`x=1, y=2` in either order, or a box as x1, y1, x2, y2 or by its four sides."""
    values: dict[str, list[str]] = {}
    match: re.Match[str] | None = first
    end = first.end()
    while match and (name := match["name"].lower()) not in values:
        values[name], end = list(filter(None, match.group("value", "up_to"))), match.end()
        match = _NEXT_NAMED.match(text, end)
    if values.keys() >= {*_SIDES}:
        return Values(" ".join(values[side][0] for side in _SIDES), first.start(), end, named=True)
    xs, ys = (
        [v for name, each in values.items() if axis in name.replace("max", "") for v in each]
        for axis in "xy"
    )
    before = _before(text, first.start())
    # In <points x1= y1= x2= y2=>, the numbers are those of several points.
    several = before.endswith("<points ") or corners.is_a_drag(before)
    if not (xs and ys):
        return None
    is_box = len(xs) == len(ys) == 2 and not several
    stated = [xs[0], ys[0], xs[1], ys[1]] if is_box else [xs[0], ys[0]]
    return Values(" ".join(stated), first.start(), end, named=True, bracketed="x" not in values)


def _numbers(values: str) -> list[float]:
    return [float(number) for number in _NUMBERS.findall(values)]


def _point(found: Values, text: str, start: int) -> Point:
    numbers = _numbers(found.values)
    x, y = (sum(axis) / len(axis) for axis in (numbers[::2], numbers[1::2]))
    tagged = "<box>" in text[max(start - len("<box>[ "), 0) : start + len("<box>")]
    return Point(x, y, in_percent="%" in found.values, in_box_tags=tagged, named=found.named)


def _may_go_on(text: str, end: int) -> bool:
    """Whether the next tokens could have added digits, or the second corner of a box."""
    if text[end - 1].isdigit() and _OPEN_NUMBERS.match(text, end):
        return True
    return corners.second_may_follow(text[end:].lstrip(")}"))
