"""Whether two points of a reply are the corners of one box, by the words before and between."""

import re

REACH = 100
"""How many characters before a point, and between two, are looked at."""

# These three are matched against letters alone, so that top-left, top_left and topLeft are one.
_SIDE = r"(?:top|upper|bottom|lower)(?:left|right)|(?:left|right)(?:top|bottom)|[左右][上下]角?"
_TO = r"through|to|bis|hasta|até|до|à|a|到|至|から|에서|부터"
_FILLER = re.compile(
    rf"(?:{_SIDE}|{_TO}|corner|point|coordinates?|pixels?|px|min|max|the|its|is|at|and|with"
    r"|extends|down|[xy]|坐标|[为是在和与])*"
)
_NAMES_A_SIDE = re.compile(_SIDE)
_SPAN = re.compile(rf"[-–—~～→]|\.\.|(?<![a-z])(?:{_TO})(?![a-z])", re.I)
_BOX = re.compile(
    r"bounding|bbox|<box>|box_start|\bbox\W{0,2}[:=]|\bcorners\b|\bbetween\b|\brect|框", re.I
)
_DRAG = re.compile(r"drag|swipe|scroll(?!.?bar)|slide\b|\bmove\b|拖|ドラッグ|드래그|arrast", re.I)
_SENTENCE_END = re.compile(r"[.?!]\s|。")
_GOES_ON = re.compile(rf"\s?(?:[,;(\[]|and\b|{_SPAN.pattern}|\n\W*(?:bottom|lower))", re.I)


def are_corners(before: str, between: str, *, in_order: bool, bracketed: bool) -> bool:
    """`in_order` says that the first lies up and left of the second."""
    words = _letters(between)
    if is_a_drag(before) or not _FILLER.fullmatch(words):
        return False
    named_sides = len(_NAMES_A_SIDE.findall(_letters(before) + words)) > 1
    if named_sides or _BOX.search(_last_sentence(before)):
        return True
    if _SENTENCE_END.search(between) or not in_order:
        return False
    return bool(_NAMES_A_SIDE.search(words) or _SPAN.search(between)) or (bracketed and not words)


def are_neighbours(between: str) -> bool:
    """Whether nothing stands between two points but the words that join a box's corners."""
    return len(between) < REACH and bool(_FILLER.fullmatch(_letters(between)))


def is_a_drag(before: str) -> bool:
    """Its two points are a start and an end, unless the start is itself called a box."""
    _, *after = _DRAG.split(_last_sentence(before))
    return bool(after) and "box" not in after[-1].lower()


def second_may_follow(rest: str) -> bool:
    """Whether the end of a cut-off reply may be the way to a second corner."""
    return are_neighbours(rest) and bool(_GOES_ON.match(rest))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def _last_sentence(text: str) -> str:
    return _SENTENCE_END.split(text)[-1]
