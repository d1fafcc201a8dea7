"""Ends a reply where the model runs on into a question, or a turn, that it makes up itself."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice, pairwise

from medgauge.metrics.parsing.languages import any_of, pattern, words
from medgauge.metrics.parsing.languages.clauses import has_only
from medgauge.metrics.parsing.languages.cues import second_thoughts
from medgauge.metrics.parsing.reply import addressed, fold, plain
from medgauge.metrics.parsing.turns import own_turn

_INTRODUCTION = re.compile(
    r"""
      (?: \W*+ (?: let(?:'s|\ me|\ us) | here(?:'s|\ is) | okay | ok | sure | alright | certainly
                 | step\ \d | we\ (?:need|have)\ to | i(?:'ll|\ will) | 好的 )\b [^\n]*+
        | \#[^\n]*+ | [^\n]*[:：] )? \W*+
    """,
    re.I | re.X,
)
_QUESTION_MARK = re.compile(r"[?？؟][*\s]*+\Z")
_OPTION_LINE = re.compile(r"[-* ]*+\(?[A-Ja-j][.):．、]")
_BARE_ANSWER = re.compile(r"\W*+(?:[A-Z][.):] [^\n]{1,80}|[^\W\d]{1,20})\W*+")
_MOST_LABELS = 20
_MOST_QUESTIONS = 4
"""More only come from a model caught in a loop."""


@cache
def _heading() -> re.Pattern[str]:
    counted = {word for word in words("question") if "#" in word}
    question = any_of(words("question") - counted | {f"q{digit}*" for digit in "123456789"})
    # With no colon, only a number past the first shows that the question is a further one.
    later = r"(?:[2-9２-９]|\d{2,3})"
    numbered = "|".join(re.escape(word).replace(r"\#", later) for word in sorted(counted))
    return re.compile(
        rf"""
          \n [#*\ ]{{0,8}}+
          (?: {question} \ ?\d{{0,3}} [*\ ]{{0,3}} [:：.]
            | (?: {question} \ ?{later} | {numbered} )
              (?= \**+ (?: [\n\u3000)）、:：] | \ [^a-z] ) )
            | (?i: (?:human|user|instruction|用户)\**[:：\n] | assistant\n
                 | the\ following\ (?:are|is\ a)\ multiple ) )
        | [.。]\ ? (?= (?:{question}|Human|USER) \ ?\d{{0,3}} [:：] [^\n]{{0,500}} [?？] )
        """,
        re.X,
    )


@cache
def _label() -> re.Pattern[str]:
    """Finds "Answer:" or "La respuesta correcta es" at the start of a line, or after a question."""
    answer, right, link, the = (pattern(k).pattern for k in ("answer", "right", "is", "the"))
    return re.compile(
        rf"(?:^|(?<=[.。?？]))[#*【 ]{{0,8}}+(?:{the} )?(?:{right} ?)?{answer}(?: {right})?"
        rf"[* ]{{0,3}}(?:[:：】]|{link})",
        re.M,
    )


def sections(text: str) -> Iterator[str]:
    """Split the text before each question that it repeats or makes up."""
    starts = [found.start() + 1 for found in islice(_heading().finditer(text), _MOST_QUESTIONS)]
    if unheaded := _unheaded_question(text[: starts[0]] if starts else text):
        starts.insert(0, unheaded)
    for start, end in pairwise([0, *starts, len(text)]):
        yield text[start:end]


def _unheaded_question(text: str) -> int | None:
    """Return the start of a line that follows an answer, asks anew, and is answered at once."""
    labels = list(islice(_label().finditer(text), _MOST_LABELS)) if "\n" in text else []
    for label in labels:
        lines = text[: label.start()].rstrip().split("\n")
        while len(lines) > 1 and (_OPTION_LINE.match(lines[-1]) or not lines[-1].strip()):
            lines.pop()
        above, question = "\n".join(lines[:-1]), lines[-1][-500:]
        if not (_QUESTION_MARK.search(question) or pattern("asks").search(question)):
            continue
        first = labels[0] if labels[0].end() <= len(above) else None
        # A reply that starts by questioning itself is still on its way to the answer.
        if not (first or _is_bare_answer(above)) or re.search("[?？؟]", above):
            return None
        is_final = pattern("right").search(label[0]) and not (
            first and pattern("right").search(first[0])
        )
        since = plain(text[first.end() if first else 0 : label.end()][-2000:])
        if is_final or second_thoughts(since) or _checks_the_answer(plain(question)):
            return None
        return len(above) + 1
    return None


def _is_bare_answer(text: str) -> bool:
    line = text.strip()
    if len(line) > 300 or "\n" in line:
        return False
    return bool(_BARE_ANSWER.fullmatch(line) or pattern("yes", "no").match(line.lstrip("*")))


def _checks_the_answer(question: str) -> bool:
    """Tell "Is that right?" and "But is it safe?" from a question on another matter."""
    return bool(
        pattern("check", "answer").search(question)
        or pattern("so", "yet").match(question.lstrip("¿"))
        or has_only(re.sub(r"\b[A-Z]\b", "", question), "is", "the", "right", "not", "option")
    )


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
