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
    "but", "so", "that", "if", "other", "wait", "question", "terms", "letters", "prefixes",
    "false_friends", "maybe", "would", "think", "hearsay", "own", "check", "asks", "yet",
]  # fmt: skip
Table = Mapping[Kind, list[str]]

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, kana, Chinese characters and Hangul, in which no space need mark where a word ends."""
# To `re`, a combining vowel of an Indian script is no part of a word.
_IN_A_WORD = r"[\w\u0900-\u0963\u0966-\u0dff]"
_STARTS, _ENDS = rf"(?<!{_IN_A_WORD})", rf"(?:(?<=['-])|(?!{_IN_A_WORD}|-\w\w))"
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
    ordered = sorted(listed, key=lambda word: (word[0], -len(word), word))
    unspaced = [word for word in ordered if _IS_UNSPACED.match(word)]
    spaced = [word for word in ordered if not _IS_UNSPACED.match(word)]
    whole = _either([word for word in spaced if not word.endswith("*")])
    stems = _either([word[:-1] for word in spaced if word.endswith("*")])
    return f"(?:{_STARTS}(?:{whole}{_ENDS}|{stems}{_IN_A_WORD}{{0,12}}+)|{_either(unspaced)})"


@cache
def pattern(*kinds: Kind) -> re.Pattern[str]:
    """Finds a word of these kinds, in any language, in text that is in NFKC."""
    return re.compile(any_of(words(*kinds)))


def yes_or_no_word(text: str) -> str | None:
    """Return "yes" or "no" if the text is nothing but some language's word for one of them."""
    word = unicodedata.normalize("NFKC", text).strip(" \t\r\n.。।!¡").lower()
    return "yes" if word in words("yes") else "no" if word in words("no") else None


def _either(ordered: list[str]) -> str:
    """Branching on the first letter spares a search from trying every word at every place."""
    branches = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for first, group in groupby(ordered, key=lambda word: word[0])
    )
    return f"(?i:{'|'.join(branches) or '(?!)'})"
