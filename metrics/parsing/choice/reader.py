"""Reads the option, or the options, that a reply chooses."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial

from medgauge.metrics.parsing.choice.any_language import (
    called_right,
    exception,
    is_taken_back,
    only_option,
    singled_out,
)
from medgauge.metrics.parsing.choice.mentions import is_judged_wrong, mentions
from medgauge.metrics.parsing.choice.options import Options, ends_line, skip
from medgauge.metrics.parsing.choice.other_questions import other_options
from medgauge.metrics.parsing.choice.prose import conclusion, leading_mention, only_mention
from medgauge.metrics.parsing.languages.clauses import (
    calls_wrong,
    clause_after,
    foreign,
    has_known_word,
    has_only,
    in_english_or_chinese,
)
from medgauge.metrics.parsing.languages.cues import second_thoughts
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
    | \ ?\? | 正确 | \ ?(?:[✓✔]|[-:]\ correct\b)
    """,
    re.I | re.X,
)
_IS_NOT = re.compile(r" (?:is|are) not\b")
_ABOUT_THE_CASE = re.compile(
    r"""\b(?: here | this | it | answer | option | choice | indicated | appropriate | suitable
           | possible | present | seen | shown | consistent | supported | needed | good
           | valid )\b""",
    re.I | re.X,
)
_IS_FALSE = re.compile(
    r"""
      \ (?:is|are)\ (?:\w+ly\ )?(?:false|wrong|incorrect|not\ (?:correct|right|true))\b
      (?![-\ ]+(?:pos|neg))
    | \ ?[(—-]\ ?(?:wrong|incorrect)\b(?!\ \w)
    """,
    re.I | re.X,
)
_CHINESE = re.compile(r" ?[\u3400-\u9fff]")
_UP_TO_A_REMARK = re.compile(r":|\(.{20}|(?<![A-Za-z])[A-Z](?![A-Za-z])")
_STRAY_NUMBER = re.compile(
    r"\d\d?(?:[,.] ?(?=[A-Z][.)](?:\s|\Z))|(?=[a-z][.)](?:\s|\Z))|(?:st|nd|rd|th) (?='))"
)
# "B cells are" is a sentence about something else, but "B. Gout is" still chooses.
_RUNS_ON = re.compile(
    r" (?!because|since|as\b|and not\b|i\.e\.)[^\W\dA-Z\u3400-\u9fff]|[ぁ-ヿ가-힣]"
)
_SET_OFF = re.compile(r"\W{0,4}[A-Za-z][.):]")
_WORDING_ENDS = re.compile(r"\W{0,2}(?:[.!。\n]|\Z|because|since|as\b)")
_INTERJECTION = re.compile(r"\W*(?:yes|no|maybe)\W", re.I)
_ON_A_NEW_LINE = re.compile(r"[ :]{0,3}\n")
_ANNOUNCES = re.compile(r"the (?:\w+ )?answer is\b", re.I)
_RECURRING_LENGTH = 32
"""Short replies, such as "The answer is B.", come again and again."""


def read_choice(
    reply: str, options: Mapping[str, str], *, several: bool = False, cut_off: bool = False
) -> Reading:
    """Return the chosen letter, or the sorted letters if `several` may be chosen.

    `options` maps capital letters to wordings. `cut_off` says that the reply ended at the token
    limit, so that only a finished statement counts.
    """
    if not cut_off and (reply in options or _is_copied(reply, options)):
        return Reading(reply[0], "opening")
    short = len(reply) <= _RECURRING_LENGTH
    reading = _by_letters(reply, tuple(options), several, cut_off) if short else None
    return reading or _read(reply, options, several, cut_off)


def _is_copied(reply: str, options: Mapping[str, str]) -> bool:
    """Tell whether the reply is one option's line from the prompt."""
    return reply[1:3] == ". " and options.get(reply[0]) == reply[3:]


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
    if (end := other_options(text, known)) and (first := _chosen(text[:end], known, False)).value:
        return first
    return _chosen(text, known, cut_off)


def _chosen(text: str, options: Options, cut_off: bool) -> Reading:
    parse = partial(_parse, options)
    conclude = partial(_conclusion, options=options, cut_off=cut_off)
    opening = partial(_opening, options=options, cut_off=cut_off)
    reading = stated(text, parse, cut_off, opening, conclude, any_language=True)
    if not reading:
        statement = conclude(text) or (None if cut_off else _implied(text, options))
        if not statement:
            return nothing(text, cut_off)
        if fault := _sole_fault(text, options):
            return Reading(None, fault)
        reading = settle(text, statement, parse, cut_off, conclude)
    return _after_second_thoughts(text, reading, options)


def _sole_fault(text: str, options: Options) -> str:
    """Find the fault of "Lupus (option B) fits best", where B is not lupus."""
    named = mentions(text, options)
    return named[0].pick.fault if len(named) == 1 and not named[0].listed else ""


def _conclusion(text: str, options: Options, cut_off: bool) -> Statement | None:
    if verdict := conclusion(text, options, cut_off):
        return verdict
    return None if cut_off else called_right(mentions(text, options), options)


def _implied(text: str, options: Options) -> Statement | None:
    """Read a reply that calls no option right, but puts only one forward."""
    named = mentions(text, options)
    # The words after a wording may turn it down, in a language that has no table.
    is_understood = has_known_word(text) or any(has_only(one.after) for one in named[-1:])
    if is_understood and in_english_or_chinese(text):
        found = only_mention(text, options) or leading_mention(text, options)
        if found:
            return exception(named, options) if is_taken_back(named, found.pick) else found
    return singled_out(named, options) or only_option(text, named) or exception(named, options)


def _after_second_thoughts(text: str, reading: Reading, options: Options) -> Reading:
    """Drop an answer that the reply goes on to call wrong, or to replace by a bare letter."""
    doubt = second_thoughts(text) if reading.value and reading.rule != "correction" else None
    if not doubt or not doubt.start():
        return reading
    rest = text[doubt.end() :]
    named = mentions(rest, options)
    own = [one for one in named if one.pick.value == reading.value]
    if not all(one.is_denied and calls_wrong(one.before + one.after) for one in own):
        return reading
    other = only_option(rest, named)
    if other and (own or other.rule == "only_letter"):
        return Reading(other.pick.value, "correction")
    return Reading(None, "declined") if own else reading


def _parse(options: Options, text: str, place: int, _rule: str) -> Pick | None:
    pick = options.at(text, place)
    if pick and _ON_A_NEW_LINE.match(text, place) and _begins_a_walk(text, place, pick, options):
        return None
    if pick and _is_turned_down(text, pick.end):
        return None
    return pick or declined(text, place)


def _is_turned_down(text: str, end: int) -> bool:
    """Tell whether the clause goes on to deny its answer, as in "正解はBではありません"."""
    if ends_line(text, end):
        return False
    rest = _UP_TO_A_REMARK.split(clause_after(text, end), maxsplit=1)[0]
    # Chinese runs its reasons on without a mark, so only the next few characters count.
    if _CHINESE.match(rest) and calls_wrong(rest[:7]):
        return True
    return bool(_IS_FALSE.match(text, end) or foreign("not", "wrong", chinese=False).search(rest))


def _opening(text: str, options: Options, cut_off: bool) -> Statement | None:
    """Read a reply that starts with its answer."""
    if _ANNOUNCES.match(text):
        return None
    start = skip(_STRAY_NUMBER, text, 0)
    pick = options.at(text, start)
    if not pick or _is_judged(text, pick, options) or _begins_a_walk(text, start, pick, options):
        return None
    if cut_off and not is_finished(text, pick.end):
        return None
    if not options.by_letter(text, start):
        alone = _WORDING_ENDS.match(text, pick.end) or _INTERJECTION.fullmatch(
            text, 0, pick.end + 1
        )
        return Statement("option_text", pick) if alone else None
    runs_on = _RUNS_ON.match(text, pick.end) and not has_only(
        clause_after(text, pick.end), "is", "but", "choose"
    )
    if runs_on and not _SET_OFF.match(text, start):
        return None
    # What follows a wording may turn it down, in a language that has no table.
    if runs_on and options.follows_letter(text, start) and not in_english_or_chinese(text):
        return None
    # The rest of a walk through the options may be what was cut off.
    if cut_off and pick.value == "A" and not _WORDING_ENDS.match(text, pick.end):
        return None
    return Statement("opening", pick, Stance.ASIDE if runs_on else Stance.FIRM)


def _is_judged(text: str, pick: Pick, options: Options) -> bool:
    """Tell whether the option that opens a reply is only there to be weighed or turned down."""
    if _JUDGED.match(text, pick.end) or _is_turned_down(text, pick.end):
        return True
    if _IS_NOT.match(text, pick.end):
        # Said of the only option named, it answers a question such as "Which is not a virus?".
        others = any(
            one.pick.value != pick.value for one in mentions(text, options) if one.by_letter
        )
        return (
            others
            or not options.follows_letter(text, 0)
            or _ABOUT_THE_CASE.search(clause_after(text, pick.end)) is not None
        )
    if ends_line(text, pick.end) or not is_judged_wrong(text, pick.end):
        return False
    following = [one.start for one in mentions(text[:2000], options) if one.start >= pick.end]
    return is_judged_wrong(text, pick.end, following[0] if following else None)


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
