"""Puts the small words of another language into English, in which the rules are written."""

import re
from functools import cache

import regex

from medgauge.metrics.parsing import languages
from medgauge.metrics.scoring.open_answers.vocabulary import vocabulary

_IN_ENGLISH: dict[languages.Kind, str] = {
    "not": "not",
    "or": "or",
    "and": "and",
    "answer": "answer",
    "is": "is",
    "the": "the",
}
_IN_THE_VOCABULARY = ("en", "zh")
_WORD = regex.compile(r"(?i)c'est\b|\w++'?")
_SCRIPTS = {"ja": regex.compile(r"\p{Hiragana}"), "ko": regex.compile(r"\p{Hangul}")}


def language_of(text: str) -> str | None:
    """The language with the most small words in the text. None for English or Chinese."""
    if not text.isascii():
        for language, script in _SCRIPTS.items():
            if script.search(text):
                return language
    words = set(_WORD.findall(text.lower()))
    english = len(words & vocabulary().function_words) + len(words & {"the", "a", "what", "which"})
    counts = {language: len(words & table.keys()) for language, table in _tables().items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > english else None


def in_english(text: str, language: str | None) -> str:
    if language is None:
        return text
    table = _tables()[language]
    text = _announcement(language).sub(" answer ", text)
    if language in _SCRIPTS:
        return _particles(language).sub(lambda found: f" {table[found[0]]} ", text)

    def translated(found: regex.Match[str]) -> str:
        word = found[0]
        ends_text = not text[found.end() :].strip(" .")
        # As in "vitamina E", or the French for bone.
        is_name = (word.isupper() and found.start()) or (word.isascii() and ends_text)
        return word if is_name or word.lower() not in table else f" {table[word.lower()]} "

    return _WORD.sub(translated, text)


@cache
def _tables() -> dict[str, dict[str, str]]:
    return {
        language: {
            word: english
            for kind, english in _IN_ENGLISH.items()
            for word in languages.words(kind, language=language)
        }
        for language in languages.tables()
        if language not in _IN_THE_VOCABULARY
    }


@cache
def _announcement(language: str) -> re.Pattern[str]:
    """Finds "correct answer", in either order."""
    right = languages.any_of(languages.words("right", language=language))
    answer = languages.any_of(languages.words("answer", language=language))
    return re.compile(f"(?:{right} ?)?{answer}(?: ?{right})?")


@cache
def _particles(language: str) -> regex.Pattern[str]:
    """Japanese and Korean write them on to the end of a word."""
    return regex.compile(
        r"(?<=[\w)%])\L<words>(?![\p{Hiragana}\p{Hangul}])", words=list(_tables()[language])
    )
