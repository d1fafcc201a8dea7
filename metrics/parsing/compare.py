"""Compares an open answer with its gold."""

import re
import unicodedata
from collections import Counter

import regex

from medgauge.metrics.parsing.reply import fold, with_stars

HAN = r"\u3400-\u9fff"
_NUMBER = r"(?:\d++(?:\.\d++)?|(?<![\w.])\.\d++)"
# A word keeps its combining marks, which in many scripts are its vowels.
TOKEN = regex.compile(
    rf"""
      [^\W\d_{HAN}] [^\W_{HAN}]*+ (?:-(?![\w-]))?         # a word, with the sign of CD4-
    | [{HAN}]
    | (?:(?<![A-Za-z\d)%+-])-)? {_NUMBER} (?:[-/:^]-?{_NUMBER})*+    # -1, 2.5, 1/2, 1-2, 10^9
    | [<>≤≥=≠±+%↑↓→♀♂] | \A-\Z
    """,
    regex.X,
)
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"'(?<=[a-z]')(?=[a-z])", ""),  # Crohn's
        (r",(?<=\d,)(?=\d{3}(?!\d))(?<!\b0,)", ""),  # 1,000
        (r"\.(?<![\w.]\.)(?=\d)", "0."),
        (r" (?<=\d )([-/:]) (?=\d)", r"\1"),  # 1 - 2
        (r" ?\(-\)", "- "),  # HER2 (-)
        ("<=", "≤"),
        (">=", "≥"),
    ]
]
_UNACCENTED = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
# Loose accents, and marks that only change how a character is drawn.
_UNACCENTED |= dict.fromkeys([*range(0x300, 0x370), *range(0xFE00, 0xFE10), 0x200D, 0x20E3], "")
_UNACCENTED[0x200C] = " "
_DIGITS = {
    word: str(value)
    for value, word in enumerate(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    )
}
# "A" is an article only where one can stand, and not before the words that it names.
_ARTICLE_A = re.compile(
    r"""
    (?: ^ | (?<=\bis\ ) | (?<=\bof\ ) | (?<=\bin\ ) | (?<=\bon\ ) | (?<=\bwith\ ) | (?<=\bshows\ ) )
    a\ (?! (?:and|or|to|positive|negative|rh|fib|(?:wave|band|line|fiber|fibre|antigen|cell|chain
             |scan|mode|delta|blood\ (?:group|type))s?|\w)\b(?!\.\d) | \W | [^\x00-\x7f] )
    """,
    re.X,
)


def normalise(text: str) -> str:
    """Return the one normal form of a gold or a prediction: its tokens, joined by spaces.

    Case, width, accents, articles and punctuation go. Signs, decimal points, comparisons and
    an "A" that names something stay, and so do vowel signs. Each Chinese character is a token.
    """
    text = with_stars(fold(text), " star ").casefold().translate(_UNACCENTED).strip()
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    words = TOKEN.findall(text)
    kept = [_DIGITS.get(word, word) for word in words if word not in ("the", "an")]
    return _ARTICLE_A.sub("", " ".join(kept or words))


def token_overlap(prediction: str, gold: str) -> tuple[float, float, float]:
    """Return precision, recall and F1 on normalised tokens; zeros if either side has none."""
    said, wanted = normalise(prediction).split(), normalise(gold).split()
    shared = (Counter(said) & Counter(wanted)).total()
    if not shared:
        return 0.0, 0.0, 0.0
    return shared / len(said), shared / len(wanted), 2 * shared / (len(said) + len(wanted))
