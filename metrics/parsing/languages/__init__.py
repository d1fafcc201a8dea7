"""The words of words.yaml, as sets and as patterns. The file says what each list holds."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Literal

import yaml

Kind = Literal[
    "answer", "option", "right", "wrong", "is", "the", "choose", "yes", "no", "not", "or", "and",
    "but", "that", "if", "other", "wait", "question", "terms", "letters", "prefixes",
    "false_friends",
]  # fmt: skip
Table = Mapping[Kind, list[str]]

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Chinese characters and Hangul, in which no space need mark where a word ends."""
# To `re`, a combining vowel of an Indian script is no part of a word.
_IN_A_WORD = r"[\w\u0900-\u0963\u0966-\u0dff]"
_STARTS, _ENDS = rf"(?<!{_IN_A_WORD})", rf"(?!{_IN_A_WORD}|-\w\w)"
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")


@cache
def tables() -> Mapping[str, Table]:
    """Each language's table, by its ISO 639-1 code."""
    # A base loader keeps every value a text, where others would make booleans of yes and no.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    text = Path(__file__).with_name("words.yaml").read_text(encoding="utf-8")
    loaded: Mapping[str, Table] = yaml.load(unicodedata.normalize("NFKC", text), loader)
    return loaded


@cache
def words(*kinds: Kind, language: str | None = None) -> frozenset[str]:
    """The words of these kinds in one language, or in all. A final * stands for any ending."""
    chosen = [tables()[language]] if language else tables().values()
    return frozenset(
        prefix + word
        for table in chosen
        for kind in kinds
        for word in table.get(kind, [])
        for prefix in ["", *table.get("prefixes", [])]
    )


def any_of(listed: Iterable[str]) -> str:
    """A regular expression, with no group, for any of these words where it stands whole."""
    by_script: tuple[list[str], list[str]] = ([], [])
    for word in sorted(listed, key=lambda word: (word[0], -len(word), word)):
        by_script[bool(_IS_UNSPACED.match(word))].append(word)
    spaced, unspaced = map(_by_first_letter, by_script)
    return f"(?i:{_STARTS}(?:{spaced})|{unspaced})"


@cache
def pattern(*kinds: Kind) -> re.Pattern[str]:
    """Finds a word of these kinds, in any language, in text that is in NFKC."""
    return re.compile(any_of(words(*kinds)))


def yes_or_no_word(text: str) -> str | None:
    """Return "yes" or "no" if the text is nothing but some language's word for one of them."""
    word = unicodedata.normalize("NFKC", text).strip(" \t\r\n.。।!¡").lower()
    return "yes" if word in words("yes") else "no" if word in words("no") else None


def _by_first_letter(listed: list[str]) -> str:
    """Branching on the first letter spares a search from trying every word at every place."""
    branches = (
        f"{re.escape(first)}(?:{'|'.join(map(_rest, group))})"
        for first, group in groupby(listed, key=lambda word: word[0])
    )
    return "|".join(branches) or "(?!)"


def _rest(word: str) -> str:
    if word.endswith("*"):
        return f"{re.escape(word[1:-1])}{_IN_A_WORD}{{0,12}}+"
    runs_on = _IS_UNSPACED.match(word[-1]) or word[-1] in "'-"
    return re.escape(word[1:]) + ("" if runs_on else _ENDS)
