"""Ends a reply where the model runs on into a question, or a turn, that it makes up itself."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, pairwise

from medgauge.metrics.parsing.languages import any_of, words
from medgauge.metrics.parsing.reply import addressed, fold
from medgauge.metrics.parsing.turns import own_turn

_INTRODUCTION = re.compile(
    r"""
      (?: \W*+ (?: let(?:'s|\ me|\ us) | here(?:'s|\ is) | okay | ok | sure | alright | certainly
                 | step\ \d | we\ (?:need|have)\ to | i(?:'ll|\ will) | 好的 )\b [^\n]*+
        | \#[^\n]*+ | [^\n]*[:：] )? \W*+
    """,
    re.I | re.X,
)
_MOST_QUESTIONS = 4
"""More only come from a model caught in a loop."""


@cache
def _heading() -> re.Pattern[str]:
    question = any_of(words("question") | {f"q{digit}*" for digit in "123456789"})
    return re.compile(
        rf"""
          \n [#*\ ]{{0,8}}+
          (?: {question} \ ?\d{{0,3}} [*\ ]{{0,3}} [:：.]
            | (?i: (?:human|user|instruction|用户)\**[:：\n] | assistant\n
                 | the\ following\ (?:are|is\ a)\ multiple ) )
        | [.。]\ ? (?= (?:{question}|Human|USER) \ ?\d{{0,3}} [:：] [^\n]{{0,500}} [?？] )
        """,
        re.X,
    )


def sections(text: str) -> Iterator[str]:
    """Split the text before each question that it repeats or makes up."""
    found = islice(_heading().finditer(text), _MOST_QUESTIONS)
    for start, end in pairwise([0, *(heading.start() + 1 for heading in found), len(text)]):
        yield text[start:end]


def own_answer(reply: str, cut_off: bool, asked: Iterable[str] = ()) -> tuple[str, bool]:
    """Return the part of a reply that answers the question, and whether that part was cut off.

    `asked` holds texts by which a repeat of the real question is known: it, or its options.
    """
    turn, is_closed = own_turn(reply)
    cut_off = cut_off and not is_closed
    text = addressed(turn, cut_off)
    kept, *later = sections(text)
    marks = [mark for one in asked if (mark := _letters(one[-200:]))] if later else []
    for section in later:
        is_introduced = _INTRODUCTION.fullmatch(kept) or kept.rstrip("*\n ").endswith((":", "："))
        said = _letters(section)
        if not is_introduced and not any(mark in said for mark in marks):
            return kept.rstrip(), False
        kept += section
    return text, cut_off


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", fold(text).casefold())
