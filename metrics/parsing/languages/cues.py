"""How a reply announces its answer, built from the words of the language tables."""

import re
from functools import cache

from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.languages.clauses import (
    clause_before,
    denies,
    foreign,
    has_only,
    is_hearsay,
    is_reported,
)
from medgauge.metrics.parsing.stance import Stance

_SECOND_THOUGHTS = re.compile(
    r"""
      (?:^|(?<=[.!?,]\ )) (?:(?:but|oh|no),?\ )?
      (?: wait\b(?!\ (?:for|until|and)) | hmm | hold\ on | actually\b | correction\b
        | sorry\b(?!\ (?:for|to|if)) | that(?:'s|\ is|\ was)\ (?:wrong|a\ mistake)
        | i\ (?:was\ wrong|made\ a\ mistake|misread) | scratch\ that
        | (?:up)?on\ (?:second\ thought|(?:further\ |closer\ )?(?:reflection|review|inspection))
        | let(?:\ me|'s)\ (?:re-?(?:consider|think|check|evaluate)|double[-\ ]check) )
    | 等等, | 不对, | 更正 | 再想
    """,
    re.I | re.X | re.M,
)


@cache
def cue() -> re.Pattern[str]:
    """Finds "Respuesta:", "Die richtige Antwort ist" and "Je choisis", up to the answer."""
    answer, right, link = (foreign(kind).pattern for kind in ("answer", "right", "is"))
    option, article = pattern("option").pattern, foreign("the").pattern
    noun = rf"(?:{answer}|{right}(?: ?{option})?|{option}(?= {right}))(?: (?:{right}|final))?"
    return re.compile(
        rf"(?:{noun}(?:(?P<label>[\]】]? ?[:=]|[\]】])|(?P<phrase> ?{link}[,、]?(?: ?:)?| ?[—-] ))"
        rf"|(?P<choosing>{foreign('choose').pattern}:?))"
        rf"(?: (?=[a-z]){article}(?= [\w(\"']))?"
    )


@cache
def alternative() -> re.Pattern[str]:
    """Finds what leads from an answer to another: " or ", " (or ", ", or perhaps ", ", maybe ".

    The group `loose` marks those that may as well open a remark.
    """
    either, maybe = rf"(?:and ?/ ?or\b|{pattern('or').pattern})", pattern("maybe").pattern
    # An article must not swallow the option A.
    small = rf"(?![A-Z])(?:{pattern('is').pattern}|{foreign('the').pattern}(?= [A-Z(]))"
    return re.compile(
        rf"(?:(?:[,、;(—]|- )? ?{either}|(?P<loose>[.。] ?{either}|[,、;(.。] ?{maybe}))"
        rf"(?:[,、]? ?{maybe}[,、]?){{0,2}}(?: ?{small}){{0,2}}"
    )


def second_thoughts(text: str) -> re.Match[str] | None:
    """Find where the model starts to think better of what it has said."""
    return _SECOND_THOUGHTS.search(text) or _foreign_second_thoughts().search(text)


@cache
def _foreign_second_thoughts() -> re.Pattern[str]:
    """Finds "Nein," or "Espera," at the start of a sentence, and "en fait non"."""
    return re.compile(
        rf"(?:^|(?<=[.!?] )|(?<=。)){foreign('wait', 'no').pattern}[,、:.!]"
        rf"|(?:^|(?<=[.!?,] )){foreign('wait').pattern}(?= {pattern('yes', 'no').pattern}[.!,])",
        re.M,
    )


def ownership(sentence: str, after: str) -> Stance:
    """Weigh a statement by whose it is, from the words before its cue and after its answer."""
    if is_hearsay(sentence, after):
        return Stance.NOT_MEANT
    # English has its own rules for this, in stance.py.
    is_doubtful = not (sentence + after).isascii() and is_reported(sentence, after)
    return Stance.ASIDE if is_doubtful else Stance.FIRM


def weight(sentence: str, announcing: str) -> Stance:
    """Weigh a cue by the words of its sentence that come before it."""
    clause = clause_before(sentence, len(sentence)) + announcing
    if denies(clause) or pattern("other").search(clause):
        return Stance.NOT_MEANT
    if pattern("if").search(sentence):
        return Stance.TENTATIVE
    # The tables cannot tell "For this man" from "In children", so neither replaces an answer.
    is_bare = has_only(sentence, "the", "right", "but", "wait", "no")
    if is_bare:
        return Stance.FIRM
    is_supposed = pattern("would").search(clause) and not pattern("so").search(sentence)
    return Stance.TENTATIVE if is_supposed else Stance.ASIDE
