"""MMMU's rule for open answers: numbers agree at two decimals, or the gold is in the answer.

The authors' code takes any number in a reply and any substring, so that a list of guesses, a step
of the working or the article "a" can score. Here only the answer that the reply gives counts.
"""

import re
from collections.abc import Callable

from medgauge.metrics.answers import normalise, read_yes_no, yes_or_no
from medgauge.metrics.parsing.reply import plain

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_NUMBER = re.compile(rf"(?<![\w.])-?(?:{_DIGITS})(?:e[-+]?\d+)?", re.I)
_LETTER = re.compile(
    r"""
    (?<![\w-])
    (?: [B-HJ-Z] | (?<=[a-z,]\ )A
      | [AI] (?!\ (?!(?:is|or|and|because)\b)[a-z])     # not "A bond" or "I think"
    ) (?! [\w'-] | \.\ ?[a-z] )                         # nor "C. difficile"
    """,
    re.X,
)
_SENTENCE_END = re.compile(r"[.!?] (?![a-z])|\n")
_LIST = re.compile(r"1[.)] .*\n2[.)] ", re.S)
_CUE = re.compile(r"[=≈]|\b(?:is|are|was|were|be|equals)\b")
_ALTERNATIVE = re.compile(r"[ %),]*(?:or|and|to|,|-) ?[a-z( ]{0,12}?")
_DENIED = re.compile(
    r"\b(?:not|no|non|never|isnt|neither|nor|unlike|than|instead)\b(?: \w+){0,2} $"
)
_DIVIDED = re.compile(rf" ?/ ?({_DIGITS})")
BARE_WORDS = 3
"""An opening sentence this short is the answer, and what follows explains it."""


def open_answer_matches(prediction: str, gold: str) -> bool:
    if normalise(prediction) == normalise(gold):
        return True
    text = plain(prediction)
    if word := yes_or_no(gold):
        return read_yes_no(text).value == word
    if _NUMBER.fullmatch(gold):
        number = _number(text)
        return number is not None and round(number, 2) == round(_float(gold), 2)
    if len(gold) == 1:
        letter = _given(_LETTER, text)
        return letter is not None and letter[0] == gold.upper()
    return _asserts(_answer_sentence(text, lambda sentence: _asserts(sentence, gold)), gold)


def _answer_sentence(text: str, holds_one: Callable[[str], object]) -> str:
    """A bare opening, else the last sentence that holds an answer of the kind wanted."""
    sentences = _SENTENCE_END.split(text.strip())
    first = sentences[0]
    if len(first.split()) <= BARE_WORDS and holds_one(first) and not _LIST.match(text):
        return first
    return next(filter(holds_one, reversed(sentences)), "")


def _given(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first match after the last "is" or "=" that has one, unless it is denied or hedged."""
    sentence = _answer_sentence(text, pattern.search)
    matches = list(pattern.finditer(sentence))
    if not matches:
        return None
    cue = max((cue.end() for cue in _CUE.finditer(sentence, 0, matches[-1].start())), default=0)
    first, *others = (match for match in matches if match.start() >= cue)
    if others and _ALTERNATIVE.fullmatch(sentence, first.end(), others[0].start()):
        return None
    return None if _DENIED.search(f"{normalise(sentence[: first.start()])} ") else first


def _number(text: str) -> float | None:
    found = _given(_NUMBER, text)
    if not found:
        return None
    below = _DIVIDED.match(found.string, found.end())
    # 83/100,000 is a rate, whose number is 83.
    if below and _float(below[1]) and not re.fullmatch(r"10{3,}", below[1].replace(",", "")):
        return _float(found[0]) / _float(below[1])
    return _float(found[0])


def _float(number: str) -> float:
    return float(number.replace(",", ""))


def _asserts(sentence: str, gold: str) -> bool:
    """Whether the gold stands there in whole words, neither denied nor one of two."""
    words = " ?".join(map(re.escape, normalise(gold).split()))
    said = normalise(sentence)
    found = re.search(rf"(?<!\S){words}(?!\S)", said)
    if not found:
        return False
    before, after = said[: found.start()], said[found.end() :]
    return not (_DENIED.search(before) or before.endswith(" or ") or after.startswith(" or "))
