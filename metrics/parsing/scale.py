"""Reads the point that a reply chooses on a scale of whole numbers, such as -2 to +2."""

import re
from collections.abc import Mapping, Sequence

from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, Reading, plain
from medgauge.metrics.parsing.run_on import own_answer
from medgauge.metrics.parsing.statements import nothing

Wordings = Mapping[str, Sequence[str]]
"""Each point as it is written, with the words that name it."""

_DRESS = r"[ \"'`$(\[]{0,4}"
_NUMBER = re.compile(rf"{_DRESS}([+-]?\d{{1,3}})(?!\w|[.,/%-]\d|%)[\"'`$)\]]{{0,3}}")
_ENDS = re.compile(rf"[ .!\"'`$)\]{SHUT}]*+(?:\n|\Z)")
_SET_OFF = re.compile(rf" ?[.,;:!=()\"'}}\n{SHUT}-]| ?\Z| (?:because|since|as|for)\b", re.I)
_NEW_SENTENCE = re.compile(r" [A-Z][a-z]")
_TAKEN_BACK = re.compile(r",? (?:but|although|though|except|only|yet)\b", re.I)
_UNFINISHED_LIST = re.compile(r"1[.)] .*[^.!]", re.S)
_BEFORE_ITS_WORDS = re.compile(r" ?[.,:=(-]? ?")
_OFFERS_MORE = re.compile(
    r"\W{0,3}(?:or|to|and/or|/)\b|\W{0,3}\?| ?[,/-] ?[+-]?\d+(?![\w%]| \w)", re.I
)
_NAMES = r"(?:rating|answer|verdict|judge?ment|label|classification|response|conclusion)"
_ENCLOSURE = re.compile(rf"[{BOX}{TAG}]\s*+")
# A bare "score" may be the patient's, as in "Wells score: 2".
_LABEL = re.compile(
    rf"""(?: (?:(?<!proposed\ ){_NAMES} | (?:^\W{{0,4}}|\b(?:final|my)\ |")score) ["']? \ ?[:=]
           | ^\W{{0,4}} (?:final\ )? {_NAMES} \ ?\n ) \s*+""",
    re.I | re.X | re.M,
)
_PHRASE = re.compile(
    rf"""\b(?: {_NAMES}\ (?:(?:here|given|provided)\ )?(?:is|would\ be|should\ be) | (?:it|this)\ is
             | (?:rate|score)\ (?:\w+\ ){{0,3}}?(?:as|at) | rate\ (?:it|this) | (?:a|my)\ rating\ of
             | i(?:'d|\ would|\ will)?\ (?:choose|select|pick|say) )
        (?:\ (?:therefore|thus|clearly))? :? \s++ (?:an?\ )?""",
    re.I | re.X,
)
_IN_DOUBT = re.compile(
    r"(?:\b(?:if|whether|unless|not|never|cannot|than|might|could|doubt)\b|n't)[^.,:;\n]*\Z", re.I
)
_LINE = re.compile(r"^(?=.)", re.M)
_DASHES = str.maketrans("−–—", "---")


def read_scale(reply: str, wordings: Wordings, *, cut_off: bool = False) -> Reading:
    """A box outranks a label, that a line of its own, and that a sentence."""
    whole, cut_off = own_answer(reply, cut_off)
    text = plain(whole).translate(_DASHES).strip()
    scale = _Scale(text, wordings, cut_off)
    if boxes := list(_ENCLOSURE.finditer(text)):
        joined = len(boxes) > 1 and re.search(r"\bor\W*\Z", text[: boxes[-1].start()])
        point = None if joined else scale.at(boxes[-1].end())
        return Reading(point, "box") if point else nothing(text, cut_off)
    if labelled := [p for p in scale.after(_LABEL) if _NUMBER.match(text, p) or scale.at(p)]:
        point = scale.at(labelled[-1])
        return Reading(point, "label") if point else nothing(text, cut_off)
    starts = [line.start() for line in _LINE.finditer(text)]
    alone = {point for start in starts if (point := scale.at(start, alone=True))}
    # Several lines that open with a number are a list, or a walk through the scale.
    opening = {point for start in starts if (point := scale.at(start))}
    is_at_an_end = any(scale.at(start, alone=True) for start in starts[:1] + starts[-1:])
    if len(alone) == 1 and (len(opening) == 1 or is_at_an_end):
        return Reading(alone.pop(), "only_line")
    said = set(filter(None, map(scale.at, scale.after(_PHRASE))))
    is_listed = sum(bool(_NUMBER.match(text, start)) for start in starts) > 1
    if not (is_listed or cut_off or _UNFINISHED_LIST.fullmatch(text)) and (first := scale.at(0)):
        said.add(first)
    return Reading(said.pop(), "phrase") if len(said) == 1 else nothing(text, cut_off)


class _Scale:
    def __init__(self, text: str, wordings: Wordings, cut_off: bool) -> None:
        self.text, self.cut_off = text, cut_off
        self.by_number = {int(point): point for point in wordings}
        self.by_words = {words.casefold(): p for p, each in wordings.items() for words in each}
        longest_first = "|".join(map(re.escape, sorted(self.by_words, key=len, reverse=True)))
        self.words = re.compile(rf"{_DRESS}({longest_first})\b[\"'`)\]]{{0,2}}", re.I | re.A)

    def after(self, cue: re.Pattern[str]) -> list[int]:
        """The end of each cue that is neither denied nor a condition."""
        return [
            found.end()
            for found in cue.finditer(self.text)
            if not _IN_DOUBT.search(self.text[max(found.start() - 80, 0) : found.start()])
        ]

    def at(self, place: int, *, alone: bool = False) -> str | None:
        """The point that stands here, as a number, in words, or as both if they agree."""
        text, points = self.text, set()
        if number := _NUMBER.match(text, place):
            points.add(self.by_number.get(int(number[1])))
            place = number.end()
        joint = _BEFORE_ITS_WORDS.match(text, place)
        if words := self.words.match(text, joint.end() if number and joint else place):
            points.add(self.by_words[words[1].casefold()])
            place = words.end()
            if not number and text[place : place + 2] == " (" and (n := _NUMBER.match(text, place)):
                points.add(self.by_number.get(int(n[1])))
                place = n.end()
        if len(points) != 1 or _OFFERS_MORE.match(text, place):
            return None
        if self.cut_off and place == len(text):
            return None
        if alone:
            is_whole = bool(_ENDS.match(text, place))
        elif number:
            is_whole = bool(words or _SET_OFF.match(text, place))
            is_whole |= bool(_NEW_SENTENCE.match(text, place))
        else:
            is_whole = bool(_SET_OFF.match(text, place)) and not _TAKEN_BACK.match(text, place)
        return points.pop() if is_whole else None
