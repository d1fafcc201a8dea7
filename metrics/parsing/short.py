"""Reads the answer to an open question. A fragment can lose the answer, so doubt keeps more."""

import json
import re
from functools import cache

from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, Reading, plain
from medgauge.metrics.parsing.run_on import own_answer
from medgauge.metrics.parsing.stance import lead_up
from medgauge.metrics.parsing.statements import Pick, nothing, stated, without_cue

# Boxes that are joined, as in "liver or spleen", make one answer.
_INSIDE = rf"[^{BOX}{TAG}{SHUT}]*+"
_ENCLOSED = re.compile(rf"({_INSIDE}(?:{SHUT}(?:,? (?:or|and) |, ?){BOX}{_INSIDE})*+){SHUT}")
_UNCLOSED_TAG = re.compile(rf"([^{BOX}{TAG}{SHUT}]++)\Z")
_QUOTED = re.compile(r"\s{0,4}'([^'\n]*+)'")
_ALL = re.compile(r"(.+)", re.S)
_LINE = re.compile(r" ?([^\n]++)")
# An answer under a heading, or one that opens a list, runs until the reply turns to another part.
_BLOCK = re.compile(
    r"""
      (?= \ ?\n | [^\n]{0,200}\b(?:following|below|follows)\b
        | [^\n]*+ (?:(?<=[:,])\n | \n(?:[-•]|\d+[.)])\ ) ) \s*+
      ( [^\n]++
        (?: \n++ (?! \W*+ (?:explanation|reason|rationale|note|disclaimer|解析|解释|理由|注意) )
            [^\n]++ )*+ )
    """,
    re.I | re.X,
)
# The whole sentence up to the answer, where it does nothing but announce one.
_ANNOUNCES = re.compile(
    r"""
      (?: .* (?: \b(?:so|therefore|thus|hence)\b | 因此 | 所以 | 综上(?:所述)? )
        | (?:based\ on|given|in\ (?:summary|conclusion|short)|根据)[^,]*, )?
      (?: [\W\d] | 最终 | 正确 | 的 | 我
        | \b(?:the|my|final|correct|short|best|most|likely|direct|brief|concise|is)\b )*+
      (?: ans(?:wer)?s? | option | choice | response | 答案? | 回答 )
      (?:\ to\ (?:the|this|your)\ question)? (?: \W | is | are | [应该是为] )*+
    """,
    re.I | re.X,
)
_ABOUT_THE_ANSWER = re.compile(
    r"""
      \ ?(?:\w+ly\ |quite\ |very\ )?
      (?: (?: not|only|for|from|in|to|as|that|an?\ (?:guess|estimate|matter)|evident|obvious
            | apparent|(?:un)?certain|unclear|straightforward|difficult|hard|likely|dependent
            | (?:clear|simple|correct|limited|tentative|provisional|approximate|below|supported)
              (?!\ \w)
            | (?:\w+ed|\w+ble|clear|seen|shown|given|drawn|meant|consistent)
              \ (?:by|on|from|to|in|for|as|with|because) )\b
        | 基于 | 根据 | 仅 | 显而易见 )
    """,
    re.I | re.X,
)
# A few words with no verb name a thing, and what follows them here only explains it.
_NAME = r"(?:(?!(?:is|are|was|were|has|have|shows?|yes|no)\b)[^\s,。]++ ){0,4}?[^\s,。]+?"
_EXPLAINED = re.compile(
    rf"({_NAME})(?:\. (?:it|this|i hope)\b(?! (?:is|lies) (?:the|in|on|located)\b)"
    r"|,? because |, since |[,。]因为)",
    re.I,
)
# What is said of the answer may also take it back, or add to it.
_UNSETTLES = re.compile(
    r"""\b(?: in\ (?:fact|reality|truth) | actually | really | however | but | instead | rather
            | also | or | could | might | turn(?:s|ed)\ out | (?:is|was)(?:\ not|n't)
            | absent | resolved | contraindicated | avoided | stopped | withheld | mimic\w* )\b""",
    re.I | re.X,
)
_ABOUT_IT = re.compile(r"\n++(?:it|this|that)\b([^\n]*+)", re.I)
# A further entry of a list that has no bullets: a few words that make no sentence or heading.
_FURTHER_NAME = re.compile(
    r"""\n (?! [^\n]{0,60}? (?: \b(?:is|are|was|has|have|it|this|i|you|thanks?|explanation|reasoning
                                   |rationale)\b | 解析 | 解释 | [\u3040-\u9fff]{8} ) )
        (?=\w) (?:[^\s:!?]{1,30}+\ ?){1,4}+ (?=\n|\Z)""",
    re.I | re.X,
)
_ENDS_WITH_A_NAME = re.compile(r" ?(?:[^\s,。]++ ?){1,5}+。?\s*+\Z")
_COMMITS = re.compile(r"\b(?:so|therefore|thus|hence|final)\b|因此|所以|最终|:$", re.I)
_NO_MARKS = dict.fromkeys(map(ord, BOX + TAG + SHUT))
_JSON = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def read_short(reply: str, *, question: str = "", cut_off: bool = False) -> Reading:
    """Return the stated answer, or the whole visible reply if it has no such statement."""
    whole, cut_off = own_answer(reply, cut_off, [question])
    text = plain(whole)
    for parse in (_delimited, _undelimited):
        if reading := stated(text, parse, cut_off, lambda _: None, lambda _: None):
            return reading
    if cut_off or not text.translate(_NO_MARKS).strip():
        return nothing("", cut_off)
    return Reading(whole, "whole_reply")


def _delimited(text: str, place: int, rule: str) -> Pick | None:
    """Read a box, a tag or a JSON value. These outrank prose, since their end is certain."""
    if rule in ("box", "tag"):
        return _pick(_ENCLOSED.match(text, place))
    if rule == "json":
        return _pick(_QUOTED.match(text, place)) or _json_value(text, place)
    return None


def _undelimited(text: str, place: int, rule: str) -> Pick | None:
    if rule == "tag":
        return _pick(_UNCLOSED_TAG.match(text, place))
    before = lead_up(text, place)
    if rule not in ("label", "phrase") or not _ANNOUNCES.fullmatch(before):
        return None
    if rule == "phrase":
        stands_out = len(before) == place or _COMMITS.search(before)
        if _ABOUT_THE_ANSWER.match(text, place):
            return None
        if not stands_out and not _ENDS_WITH_A_NAME.match(text, place):
            return None
    if block := _BLOCK.match(text, place):
        return _pick(block)
    line = _LINE.match(text, place)
    if not line:
        return None
    start = line.end() - len(without_cue(line[1]).lstrip())
    name = _EXPLAINED.match(text, start, min(line.end(), start + 120))
    end = _end_of_answer(text, line.end())
    if name and end == line.end() and name[1].lower() not in ("yes", "no"):
        is_about_it = text.startswith(".", name.end(1))
        if not (is_about_it and _unsettles(text[name.end(1) : end])):
            return _pick(name)
    return _pick(_ALL.match(text, line.start(1), end))


def _end_of_answer(text: str, end: int) -> int:
    """Go on over the lines that lengthen a list, offer another answer or take this one back."""
    while True:
        more = _FURTHER_NAME.match(text, end) or _joined_line().match(text, end)
        if not more and (remark := _ABOUT_IT.match(text, end)) and _unsettles(remark[1]):
            more = remark
        if not more:
            return end
        end = more.end()


@cache
def _joined_line() -> re.Pattern[str]:
    joiner = pattern("or", "and", "maybe").pattern
    # One letter is as likely to be an article, or the start of a word.
    return re.compile(rf"\n++\(?(?:(?i:also)\b|或|(?=\w\w){joiner}(?<!\W\w))[^\n]*+")


def _unsettles(remark: str) -> bool:
    return bool(_UNSETTLES.search(remark) or pattern("wrong").search(remark))


def _pick(found: re.Match[str] | None) -> Pick | None:
    if not found:
        return None
    value = without_cue(found[1].translate(_NO_MARKS)).rstrip(" \n.。").strip(' \n"')
    return Pick(value, found.end()) if value else None


def _json_value(text: str, place: int) -> Pick | None:
    # The slice also keeps nesting below the depth at which the decoder would overflow.
    piece = text[place : place + 500].lstrip()
    try:
        value, size = _JSON.raw_decode(piece)
    except json.JSONDecodeError:
        return None
    if isinstance(value, bool):
        value = "yes" if value else "no"
    parts = value if isinstance(value, list) else [value]
    if not all(isinstance(part, str) for part in parts):
        return None
    answer = ", ".join(parts).translate(_NO_MARKS).strip()
    return Pick(answer, text.index(piece, place) + size) if answer else None
