"""Finds where a reply states its answer, whatever kind of answer that is."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from medgauge.metrics.parsing.languages import cues
from medgauge.metrics.parsing.languages.clauses import clause_after
from medgauge.metrics.parsing.languages.cues import second_thoughts
from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, Reading
from medgauge.metrics.parsing.run_on import sections
from medgauge.metrics.parsing.stance import Stance, lead_up, stance

_T = TypeVar("_T")


@dataclass(frozen=True)
class Pick:
    """What stands at a place in the text. With no value, `fault` says why it is no answer."""

    value: str | None
    end: int
    fault: str = ""


@dataclass(frozen=True)
class Statement:
    """A pick, and the rule that led to it."""

    rule: str
    pick: Pick
    stance: Stance = Stance.FIRM


# Takes the text, a place in it and the rule that led there.
Parser = Callable[[str, int, str], Pick | None]
Finder = Callable[[str], Statement | None]

# Arrows, ticks and pictographs, but no crosses.
DECORATION = r"\s:#>•→⇒➡✅✓✔\ufe0f\U0001f300-\U0001faff"
OPENERS = rf"""(\[{{"'<【「《{BOX}{TAG}"""
CLOSERS = rf""")\]}}"'>】」》{SHUT}"""
ADVERBS = (
    r"(?:(?:therefore|thus|then|indeed|actually|still|clearly|definitely|most|very|likely"
    r"|probably|simply|also),?[ ]){0,3}"
)
_IS = r"(?:is|are|was|remains|(?:would|should|must|will|has to|seems to|appears to) be)"
_NOUN = (
    r"(?:answers?(?: choice| option| letter)?"
    r"|(?:correct|right|best|final|appropriate|accurate|likely|suitable|closest|selected|my)"
    r" (?:answer )?(?:options?|choices?|letter|response|selection))"
)
_OF_WHAT = r"(?: (?:to|for|from|among|of|here|in|based on|given)\b[^.:\n]{0,120}?)??"
_ZH_NOUN = r"(?:答案|(?:正确|最佳|最终|合适|恰当)的?(?:选项|选择)|回答)"
_CUES = {
    "box": BOX,
    "tag": TAG,
    "json": r"""["'](?:(?:final|correct|selected)[_ ]?)?(?:answer|choice|option|答案)s?"""
    r"""(?:_choice|_letter|_idx)?["'] ?:""",
    "label": rf"\b(?<!\bto )(?:{_NOUN}|ans)(?:\(s\))?[\]】]?(?: ?(?:[:=]|-+>?|—|→)|(?=\n))"
    rf"|{_ZH_NOUN}(?:[\]】]:?| ?:|(?=\n))|答:",
    "phrase": rf"\b{_NOUN}(?:\(s\))?{_OF_WHAT},? {ADVERBS}{_IS}\b ?:?"
    rf"|{_ZH_NOUN}(?:应该?|就)?(?:是|为|选择?|有|包括|(?= ?[A-Z])):?",
    "choosing": r"\b(?:i|we)(?:'d|'ll| would| will| must)? (?:choose|select|pick|go with)\b:?"
    r"|(?:故|应该?|所以|因此|本题|此题|我),?选择?:?",
}
_CUE = re.compile("|".join(f"(?P<{rule}>{cue})" for rule, cue in _CUES.items()), re.I)

_IN_PROSE = ("phrase", "choosing", "verdict", "option_text")
_CUE_WORDS = re.compile(r"(?:\W|the|my|final|correct|so|最终|正确)*+", re.I)
_STILL_WORKING = re.compile(
    r"""
      \A\W*+ (?:but|however)\b | \balternatively\b
    | \blet(?:\ me|'s)\ (?!know|explain|break|elaborate|walk|(?:\w+\ ){1,2}why)
    | \bi\ (?:should|need\ to|must)\ (?:also\ )?(?:check|verify|confirm|consider|make\ sure)
    | 让我 | 再(?:看|检查|确认)
    """,
    re.I | re.X,
)
_LAST_LETTER = re.compile(r"^(?![-( ]*+[A-Z][.):]).*[.。]\n++(?=\(?[A-Z]\)?\.?\s*\Z)", re.M)
_CORRECTION = re.compile(
    r"\b(?:it's|it is|(?:it|that) (?:should|must) be|i meant?|make that)\b|应该?[是为]|改为", re.I
)
_DECLINED = re.compile(
    rf"[\s{OPENERS}]{{0,8}}(?:none of the\b|not (?:listed|among|available|provided)|unknown\b"
    r"|unclear\b|(?:cannot|can't) be determined|无法)",
    re.I,
)
_LOOSE_END = re.compile(
    rf"[ ,{CLOSERS}]*+(?:(?:(?:but|or|however|although|though|unless|if)\b|但|或)[^.\n。]*+"
    r"|and ?|[、和/])?\Z",
    re.I,
)
_QUESTIONED = re.compile(rf"[ {CLOSERS}]{{0,4}}(?:吗|\?)")
_CLOSED_AT_END = re.compile(rf"[.。\n{CLOSERS}]\Z")

# More only come from a model caught in a loop.
_MOST_CUES = 200


def both_ends(found: list[_T]) -> list[_T]:
    """Bound the work on a list by leaving out the middle of a very long one."""
    return found if len(found) <= 2 * _MOST_CUES else found[:_MOST_CUES] + found[-_MOST_CUES:]


def is_finished(text: str, end: int) -> bool:
    """Tell whether a statement that reaches `end` was complete when the text was cut."""
    return not _LOOSE_END.match(text, end) or bool(_CLOSED_AT_END.match(text, len(text) - 1))


def stated(
    text: str,
    parse: Parser,
    cut_off: bool,
    opening: Finder,
    conclude: Finder,
    *,
    any_language: bool = False,
) -> Reading | None:
    """Read the statement that stands at the end, else what tentative statements agree on."""
    for section in sections(text):
        statements = list(_statements(section, parse, cut_off, any_language))
        statement = _standing(section, opening(section), statements)
        if not statement and not cut_off and len({one.pick.value for one in statements}) == 1:
            verdict = conclude(section)
            outranks = verdict and verdict.stance > Stance.TENTATIVE
            statement = verdict if outranks else statements[-1]
        if statement:
            return settle(section, statement, parse, cut_off, conclude)
    return None


def without_cue(text: str) -> str:
    """Return "liver" for "The final answer is liver"."""
    cue = _CUE.search(text, 0, 40)
    if not cue or cue.lastgroup not in ("label", "phrase"):
        return text
    return text[cue.end() :] if _CUE_WORDS.fullmatch(text, 0, cue.start()) else text


def settle(
    text: str, statement: Statement, parse: Parser, cut_off: bool, conclude: Finder
) -> Reading:
    """Turn a statement into a reading, unless the model goes on to think better of it."""
    rest = text[statement.pick.end :]
    in_passing = statement.rule in _IN_PROSE
    if cut_off and (second_thoughts(rest) or (in_passing and _STILL_WORKING.search(rest))):
        return Reading(None, "cut_off")
    pick = None if cut_off else _correction(rest, statement, parse, conclude)
    if pick and pick.value and pick.value != statement.pick.value:
        return Reading(pick.value, "correction")
    return Reading(statement.pick.value, statement.pick.fault or statement.rule)


def declined(text: str, place: int) -> Pick | None:
    """Read "unknown" or "none of the options" where an answer was announced."""
    found = _DECLINED.match(text, place)
    return Pick(None, found.end(), "declined") if found else None


def nothing(text: str, cut_off: bool) -> Reading:
    """Return the reading of a reply in which no rule found an answer."""
    return Reading(None, "cut_off" if cut_off else "no_answer" if text.strip() else "empty")


def _statements(text: str, parse: Parser, cut_off: bool, any_language: bool) -> Iterator[Statement]:
    """Yield the statements that are meant at all, in order."""
    reached = 0
    found = [*_CUE.finditer(text), *(cues.cue().finditer(text) if any_language else ())]
    for cue in both_ends(sorted(found, key=re.Match.end)):
        rule = str(cue.lastgroup)
        if cue.end() < reached or not (pick := parse(text, cue.end(), rule)):
            continue
        reached = pick.end
        if _QUESTIONED.match(text, pick.end) or (cut_off and not is_finished(text, pick.end)):
            continue
        before = "" if rule in ("box", "tag", "json") else lead_up(text, cue.start())
        meant = stance(before, cue[0], text[pick.end : pick.end + 40])
        if cue.re is not _CUE:
            meant = min(meant, cues.weight(before, cue[0]))
        if rule in _IN_PROSE:
            meant = min(meant, cues.ownership(before, clause_after(text, pick.end)))
        if meant:
            yield Statement(rule, pick, meant)


def _standing(text: str, first: Statement | None, later: list[Statement]) -> Statement | None:
    """Return the last firm statement. An aside replaces one only after second thoughts."""
    standing = first
    for statement in later:
        if statement.stance == Stance.TENTATIVE:
            continue
        end = statement.pick.end
        between = text[max(standing.pick.end, end - 600) : end] if standing else ""
        if not standing or _outweighs(statement, standing) or second_thoughts(between):
            standing = statement
        elif standing.rule in _IN_PROSE and statement.pick.value != standing.pick.value:
            # This may be a change of mind as well as an aside.
            standing = Statement(statement.rule, Pick(None, end, "several_answers"))
    return standing


def _outweighs(later: Statement, earlier: Statement) -> bool:
    needed = Stance.HEDGED if earlier.rule in _IN_PROSE else Stance.FIRM
    return later.stance >= min(needed, earlier.stance)


def _correction(rest: str, statement: Statement, parse: Parser, conclude: Finder) -> Pick | None:
    """Return the answer that the text after a statement puts in its place, without a new cue."""
    if doubt := second_thoughts(rest):
        rest = rest[doubt.start() :]
        cue = _CORRECTION.search(rest, 0, 80)
        pick = parse(rest, cue.end(), "correction") if cue else None
        if pick and stance("", "", rest[pick.end :]) == Stance.FIRM:
            return pick
        later = conclude(rest)
        return later.pick if later and later.stance > Stance.TENTATIVE else None
    # Thinking without marks runs straight into the bare letter that was asked for.
    letter = _LAST_LETTER.search(rest) if statement.rule == "phrase" else None
    return parse(rest, letter.end(), "correction") if letter else None
