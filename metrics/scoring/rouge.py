"""ROUGE of a text against its reference."""

import unicodedata
from functools import cache
from importlib import metadata
from types import SimpleNamespace
from typing import Any

import regex

from medgauge.metrics.scores import Mean, Metric

NAMES = {"rouge_1": "rouge1", "rouge_2": "rouge2", "rouge_l": "rougeL", "rouge_lsum": "rougeLsum"}
"""Ours, and rouge-score's."""
ROUGE: dict[str, Metric] = {
    name: Mean(name, description=f"The mean {meaning}.")
    for name, meaning in {
        "rouge_1": "ROUGE-1 F1, of the words shared with the reference",
        "rouge_2": "ROUGE-2 F1, of the pairs of words shared with the reference",
        "rouge_l": "ROUGE-L F1 against the reference",
        "rouge_lsum": "ROUGE-Lsum F1, which is ROUGE-L taken line by line",
    }.items()
}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+",
    regex.V1,
)


def words_of_any_script(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def rouge(text: str, reference: str, *, any_script: bool = False) -> dict[str, float]:
    """Without `any_script`, the words are rouge-score's, which drops all but a to z and digits."""
    found = _scorer(any_script).score(reference, text)
    return {ours: float(found[theirs].fmeasure) for ours, theirs in NAMES.items()}


def distinct_words_f1(text: str, reference: str) -> float:
    """ROUGE-1 as the package `rouge` has it: a word counts once, with its case and its commas."""
    said, wanted = _distinct_words(text), _distinct_words(reference)
    return 2 * len(said & wanted) / (len(said) + len(wanted)) if said else 0.0


def _distinct_words(text: str) -> set[str]:
    """That package takes blank space after a full stop for a word, and published scores show it."""
    return {word for piece in text.split(".") if piece for word in piece.split() or [""]}


def rouge_note(*, any_script: bool) -> str:
    version = metadata.version("rouge-score")
    note = f"ROUGE is the mean F1, unstemmed (rouge-score {version}). rouge_lsum splits at lines."
    if any_script:
        note += (
            " The references have letters beyond a to z, so the words of every script count, and "
            "each character in a script without spaces."
        )
    return note


@cache
def _scorer(any_script: bool) -> Any:
    from rouge_score.rouge_scorer import RougeScorer
    from rouge_score.tokenizers import DefaultTokenizer

    ours = SimpleNamespace(tokenize=words_of_any_script)
    return RougeScorer(list(NAMES.values()), tokenizer=ours if any_script else DefaultTokenizer())
