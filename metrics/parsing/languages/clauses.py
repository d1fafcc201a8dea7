"""What the clause around an answer says of it, by the words of the language tables.

English and Chinese also have a grammar of their own in the rules, so some tests leave them out.
"""

import re
from functools import cache

from medgauge.metrics.parsing.languages import UNSPACED, Kind, any_of, pattern, tables, words

_REACH = 240
_COMMON_ENGLISH = re.compile(r"\b(?:the|with|has|this|it|that|and|likely|would)\b", re.I)
_ENGLISH_GRAMMAR = re.compile(
    r"\b(?:of|for|from|by|as|at|to|in|will|can|should|here|now|first|fits|works|helps)\b"
    r"|[a-z]{3}(?:(?:ing|ed|ly)\b|s [a-z])|[\u3400-\u9fff]"
)
_LONE_LETTER = re.compile("(?<![A-Za-z])[A-Z](?![A-Za-z])")
_CROSS = re.compile("[✗✘❌]")
_OTHER_ALPHABET = re.compile(r"[^\W\dA-Za-z_α-ωµ\u3400-\u9fff]")


def is_english(text: str) -> bool:
    """Tell whether a text holds a common word that only English has."""
    return bool(_COMMON_ENGLISH.search(text))


def in_english_or_chinese(text: str) -> bool:
    """Tell whether nothing in the letters or the words of a text points to a third language."""
    return not _OTHER_ALPHABET.search(text) or is_english(text)


def has_known_word(text: str) -> bool:
    """Tell whether a text shows by some word that its language has a table, and so a "not"."""
    known = pattern("is", "the", "answer", "option", "right", "choose", "but")
    return bool(_ENGLISH_GRAMMAR.search(text) or is_english(text) or known.search(text))


@cache
def foreign(*kinds: Kind, chinese: bool = True) -> re.Pattern[str]:
    """Finds a word of these kinds that is not English, nor Chinese unless that is asked for."""
    codes = [code for code in tables() if chinese or code != "zh"]
    listed = frozenset().union(*(words(*kinds, language=code) for code in codes))
    return re.compile(any_of(listed - words(*kinds, language="en")))


@cache
def _break() -> re.Pattern[str]:
    return re.compile(
        rf"""
          (?P<link> {foreign("is").pattern} [,、] | ,\ ? {pattern("that").pattern} )
        | \.(?!\S) | [\n。;!?,、] | {pattern("but").pattern}
        | {pattern("and").pattern} (?=\ {pattern("not").pattern})
        """,
        re.X,
    )


def clause_before(text: str, place: int, floor: int = 0) -> str:
    """Return the words of the clause that come before a place."""
    start = max(floor, place - _REACH)
    ends = [found.end() for found in _break().finditer(text, start, place) if not found["link"]]
    return text[ends[-1] if ends else start : place]


def clause_after(text: str, place: int, ceiling: int | None = None) -> str:
    """Return the rest of the clause, with the mark or the conjunction that ends it."""
    end = min(place + _REACH, len(text) if ceiling is None else ceiling)
    last = next((found for found in _break().finditer(text, place, end) if not found["link"]), None)
    clause = text[place : last.end() if last else end]
    others = pattern("other").search(clause)
    return clause[: others.start()] if others else clause


def denies(clause: str) -> bool:
    """Tell whether a clause holds a negation, or calls something wrong."""
    found = {word.lower() for word in pattern("not", "wrong").findall(clause)}
    for code, table in tables().items() if found else ():
        harmless = found.intersection(table.get("false_friends", []))
        if harmless and re.search(any_of(words("is", "answer", language=code)), clause, re.I):
            found -= harmless
    return bool(found or _CROSS.search(clause))


def calls_wrong(clause: str) -> bool:
    """Tell "is wrong" and "is not the answer" from a negation that only states a fact."""
    return bool(
        pattern("wrong").search(clause)
        or (pattern("answer", "right").search(clause) and denies(clause))
    )


def is_hearsay(sentence: str, after: str) -> bool:
    """Tell "Many believe" and "Nothing shows" from "I believe", before a statement or after it."""
    if report := _report(sentence):
        return bool(pattern("hearsay", "not").search(report))
    return _is_reported_after(after) and bool(
        pattern("hearsay").search(clause_before(sentence, len(sentence)) + after)
    )


def is_reported(sentence: str, after: str) -> bool:
    """Tell whether a statement is given as a thought, which need not be the writer's."""
    if _is_reported_after(after):
        return not pattern("choose").search(after)
    return bool(_report(sentence))


def _report(sentence: str) -> str:
    """Return the clause that reports what follows the sentence, unless the writer thinks it."""
    verbs = list(pattern("think").finditer(sentence, max(0, len(sentence) - 50)))
    if not verbs:
        return ""
    subject = clause_before(sentence, verbs[-1].start())
    between = sentence[verbs[-1].end() :].lstrip(", ")
    if _own().search(subject) or clause_before(between, len(between)) != between:
        return ""
    # In "Many think A and the answer is C", the thought has ended.
    if _LONE_LETTER.search(between):
        return ""
    # The subject may also follow its verb, as it does in Arabic.
    following = between.split()[:1] if sentence.startswith(" ", verbs[-1].end()) else []
    return " ".join([subject + verbs[-1][0], *following])


def _is_reported_after(after: str) -> bool:
    """Japanese and Korean put the verb last, and write it on to the answer."""
    verb = pattern("think").search(after, 0, 12)
    return bool(verb and verb.start() < 5 and re.match(f"[{UNSPACED}]", verb[0]))


@cache
def _own() -> re.Pattern[str]:
    return re.compile(rf"{pattern('own').pattern} ?\Z")


def has_only(clause: str, *kinds: Kind) -> bool:
    """Tell whether a clause has no words but those of these kinds."""
    return not re.search(r"[^\W\d]", pattern(*kinds).sub("", clause))
