"""Reads the option, or the options, that a reply chooses."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

from medgauge.metrics.parsing.options import Options, ends_line
from medgauge.metrics.parsing.prose import conclusion, leading_mention, only_mention
from medgauge.metrics.parsing.reply import Reading, one_punctuation, plain
from medgauge.metrics.parsing.run_on import own_answer
from medgauge.metrics.parsing.stance import Stance
from medgauge.metrics.parsing.statements import (
    Pick,
    Statement,
    declined,
    is_finished,
    nothing,
    settle,
    stated,
)

_LABELLED_LINE = re.compile(
    r"(?:^[-#\d. ]{0,6}|(?<=[.;] ))(?:(?:option|choice|选项) ?\(?([A-Z])\b|\(?([A-Z])[.):、])(.*)",
    re.I | re.M,
)
_TURNS_TO_THE_REST = re.compile(
    r"\b(?:other (?:options|choices|answers)|others|remaining|explanation|reasoning|rationale"
    r"|why|correct answer)\b|其他|其余|解析",
    re.I,
)
# An option that is marked right or wrong is one of several that the reply goes through.
_JUDGED = re.compile(
    r"""
      [ .:,(—-]{0,4} (?:(?:this\ |it\ )?(?:is|are|seems|would\ be)\ )?
      (?: incorrect | wrong | unlikely | less\ likely | not\ (?:the|correct|right|likely) | isn't
        | [✗❌] | 错误 | 不对 )
    | \ (?:is|are)\ not\b | \ ?\? | 正确 | \ ?(?:[✓✔]|[-:]\ correct\b)
    """,
    re.I | re.X,
)
# "B cells are" is a sentence about something else, but "B. Gout is" still chooses.
_RUNS_ON = re.compile(r" (?!because|since|as\b)[a-z]")
_SET_OFF = re.compile(r"\W{0,4}[A-Za-z][.):]")
_WORDING_ENDS = re.compile(r"\W{0,2}(?:[.!。\n]|\Z|because|since|as\b)")
_INTERJECTION = re.compile(r"\W*(?:yes|no|maybe)\W", re.I)
_ON_A_NEW_LINE = re.compile(r"[ :]{0,3}\n")
_RECURRING_LENGTH = 24
"""Short replies, such as "The answer is B.", come again and again."""


def read_choice(
    reply: str, options: Mapping[str, str], *, several: bool = False, cut_off: bool = False
) -> Reading:
    """Return the chosen letter, or the sorted letters if `several` may be chosen.

    `options` maps capital letters to wordings. `cut_off` says that the reply ended at the token
    limit, so that only a finished statement counts.
    """
    if reply in options and not cut_off:
        return Reading(reply, "opening")
    short = len(reply) <= _RECURRING_LENGTH
    reading = _by_letters(reply, tuple(options), several, cut_off) if short else None
    return reading or _read(reply, options, several, cut_off)


class _WordingNeeded(Exception):
    pass


class _Letters(Mapping[str, str]):
    """Options whose wordings are withheld."""

    def __init__(self, letters: tuple[str, ...]) -> None:
        self.letters = letters

    def __getitem__(self, letter: str) -> str:
        raise _WordingNeeded if letter in self.letters else KeyError(letter)

    def __contains__(self, letter: object) -> bool:
        return letter in self.letters

    def __iter__(self) -> Iterator[str]:
        return iter(self.letters)

    def __len__(self) -> int:
        return len(self.letters)


@lru_cache(maxsize=1024)
def _by_letters(
    reply: str, letters: tuple[str, ...], several: bool, cut_off: bool
) -> Reading | None:
    """A reading that never looks at a wording holds for every question with these letters."""
    try:
        return _read(reply, _Letters(letters), several, cut_off)
    except _WordingNeeded:
        return None


def _read(reply: str, options: Mapping[str, str], several: bool, cut_off: bool) -> Reading:
    text, cut_off = own_answer(reply, cut_off, options.values())
    text = one_punctuation(plain(text))
    known = Options(options, several)
    parse = partial(_parse, known)
    conclude = partial(conclusion, options=known, cut_off=cut_off)
    opening = partial(_opening, options=known, cut_off=cut_off)
    if reading := stated(text, parse, cut_off, opening, conclude):
        return reading
    statement = conclude(text)
    if not statement and not cut_off:
        statement = only_mention(text, known) or leading_mention(text, known)
    return (
        settle(text, statement, parse, cut_off, conclude) if statement else nothing(text, cut_off)
    )


def _parse(options: Options, text: str, place: int, _rule: str) -> Pick | None:
    pick = options.at(text, place)
    if pick and _ON_A_NEW_LINE.match(text, place) and _begins_a_walk(text, place, pick, options):
        return None
    return pick or declined(text, place)


def _opening(text: str, options: Options, cut_off: bool) -> Statement | None:
    """Read a reply that starts with its answer."""
    pick = options.at(text, 0)
    if not pick or _JUDGED.match(text, pick.end) or _begins_a_walk(text, 0, pick, options):
        return None
    if cut_off and not is_finished(text, pick.end):
        return None
    if not options.by_letter(text, 0):
        alone = _WORDING_ENDS.match(text, pick.end) or _INTERJECTION.fullmatch(
            text, 0, pick.end + 1
        )
        return Statement("option_text", pick) if alone else None
    runs_on = _RUNS_ON.match(text, pick.end)
    if runs_on and not _SET_OFF.match(text):
        return None
    # The rest of a walk through the options may be what was cut off.
    if cut_off and pick.value == "A" and not _WORDING_ENDS.match(text, pick.end):
        return None
    return Statement("opening", pick, Stance.ASIDE if runs_on else Stance.FIRM)


def _begins_a_walk(text: str, place: int, pick: Pick, options: Options) -> bool:
    """Tell whether an "A" starts a walk through the options, and so chooses nothing."""
    if not options.by_letter(text, place):
        return False
    if pick.value != "A":
        lines = text[place : pick.end].strip().count("\n") + 1
        return lines == len(options.texts) and len(pick.value or options.texts) == lines
    following = _LABELLED_LINE.search(text, pick.end, pick.end + 3000)
    if not following or (following[1] or following[2]).upper() != "B":
        return False
    if _TURNS_TO_THE_REST.search(text, pick.end, following.start()):
        return False
    # An answer that stands alone on its line differs in form from the comments after it.
    second = options.at(following[0], 0)
    is_bare = second and ends_line(following[0], second.end)
    return bool(is_bare) or not ends_line(text, pick.end)
