"""The token recall that LLaVA-Med, and the papers that follow it, report for open questions."""

from collections import Counter

import regex

from medgauge.metrics.parsing.reply import fold

# LLaVA-Med scores English alone. Here a Chinese character counts as a word.
_WORD = regex.compile(r"\p{Han}|(?:[^\W\p{Han}_]|['%]|\.(?=\d))++")
_ARTICLES = frozenset(["a", "an", "the"])
_COUNTING = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DIGITS = {word: str(value) for value, word in enumerate(_COUNTING)} | {"none": "0"}
_COMMA_IN_A_NUMBER = regex.compile(r"(?<=\d),(?=\d)")


def token_recall(answer: str, gold: str) -> float:
    """Found words over found and missed ones.

    As in LLaVA-Med's code, a found word counts as often as the answer has it, and a missed one as
    often as the gold has it. The published figures rest on this.
    """
    said, wanted = _words(answer), _words(gold)
    found = sum(said[word] for word in wanted)
    missed = sum(count for word, count in wanted.items() if word not in said)
    return found / (found + missed) if found else 0.0


def _words(text: str) -> Counter[str]:
    words = _WORD.findall(_COMMA_IN_A_NUMBER.sub("", fold(text).lower()))
    return Counter(_DIGITS.get(word, word) for word in words if word not in _ARTICLES)
