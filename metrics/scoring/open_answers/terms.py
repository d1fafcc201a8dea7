"""From an answer, its gold and its question to terms that are equal where they mean the same."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import regex

from medgauge.metrics.parsing.compare import normalise
from medgauge.metrics.parsing.reply import plain
from medgauge.metrics.scoring.open_answers.grammar import in_english, language_of
from medgauge.metrics.scoring.open_answers.quantities import asked_unit, in_digits, with_quantities
from medgauge.metrics.scoring.open_answers.vocabulary import vocabulary

STOP, COMMA = ".", ","
"""The terms for the end of a sentence, and for whatever parts the items of a list."""

_BREAK = regex.compile(
    r"""
      (?P<stop> (?<!\b(?i:rt|lt|vs|approx|e\.g|i\.e)) [.!] (?=\s++[^\p{Ll}]|\s*+\Z) | [。।]
              | \n (?=(?:\S++\ ){4}) (?![-•]|\d+[.)]\ ) )
    | (?P<comma> (?<!\d), | ,(?!\d{3}(?!\d)) | [;、\n•—] | \ -\ (?!\d) )
    | (?P<sign> [?&] | (?<!\d)/ | /(?!\d) )
    """,
    regex.X,
)
_LIST_MARK = regex.compile(r"(?:(?<=\n)|\A(?=.*\n))(?:[-•]|\d\d?[.)]) ")
_LIST_START = regex.compile(r":[\s•]++")
_ABBREVIATION = regex.compile(r" ?\((\p{Lu}{2,6})s?\)")
_ENDS_IN_CAPITAL_S = regex.compile(r"\b\p{Lu}{2,3}S\b")
_ASIDE = regex.compile(r" ?\((?:see|e\.g\.|i\.e\.|cf\.)[ ,][^()]*+\)", regex.I)
_VOWEL_POINT = regex.compile(r"[\u05b0-\u05bd\u05c1\u05c2\u05c7\u064b-\u0652]")
_BRITISH = regex.compile(r"(?<=\A|\w)[ao](?=e\w{3})|(?<=\w{3}o)u(?=rs?\Z)")
_STEM, _ENDING = 5, 3
"""Two forms of a word share at least so many letters, and differ in at most so many."""
_PLURAL_ENDINGS = [
    (regex.compile(rf"(?<={stem}){plural}\Z"), singular)
    for stem, plural, singular in [
        (r"\w\w[^s\W]|ct", "s", ""),
        (r"\w(?:s|x|z|ch|sh|o)|\w{4}[lnrd]", "es", ""),
        (r"\w\w", "ies", "y"),
        (r"\w\w", "ves", "f"),
        (r"\w\w", "es", "is"),
        (r"\w\w", "ices", "ex"),
        (r"\w\w", "ices", "ix"),
        (r"\w\wn", "ges", "x"),
        (r"\w\w\wa", "e", ""),
        (r"\w\w\w", "i", "us"),
        (r"\w\w\w", "a", "um"),
        (r"\w\w\wi", "a", "on"),
        (r"\w\wma", "ta", ""),
        (r"\w\w\w", "ina", "en"),
        (r"\w\w\wo", "tic", "sis"),  # no plural, but necrotic is as near to necrosis
    ]
]


def as_terms(
    answer: str, gold: str, question: str, numbers_in: str = "en"
) -> tuple[list[str], list[str], list[str]]:
    """The three are read together, since a word is spelt as the others spell it."""
    answer, gold = plain(answer), _ASIDE.sub("", plain(gold))
    texts = [_abbreviated(answer, gold), _abbreviated(gold, answer), plain(question)]
    if not (_VOWEL_POINT.search(answer) and _VOWEL_POINT.search(gold)):
        # Arabic and Hebrew are mostly written without them.
        texts = [_VOWEL_POINT.sub("", text) for text in texts]
    language = language_of(" ".join(texts))
    texts = [_LIST_START.sub(" ", _LIST_MARK.sub("• ", text)) for text in texts]
    texts = [in_digits(text, numbers_in) for text in texts]
    words = [_words(in_english(text, language)) for text in texts]
    unit = asked_unit(words[2])
    known = {word for each in words for word in each}
    # ALS is no plural of AL, as ASDs is of ASD.
    whole = {word.lower() for word in _ENDS_IN_CAPITAL_S.findall(f"{answer} {gold}")}
    said, wanted, asked = (
        _in_phrases(
            [
                word if word in whole else _singular(word, known)
                for word in _joined(with_quantities(each, unit), known)
            ]
        )
        for each in words
    )
    wanted, asked = _without_articles(wanted), _without_articles(asked)
    if "a" not in wanted:
        said = _without_articles(said)
    return _as_asked(said, set(wanted), asked), wanted, asked


def _abbreviated(text: str, other: str) -> str:
    """Of "inferior vena cava (IVC)", keeps the form that the other text has."""
    for found in reversed(list(_ABBREVIATION.finditer(text))):
        spelt_out = r"(?: of| and)?[ -]".join(rf"{letter}\w+" for letter in found[1])
        long = regex.search(rf"(?ri)\b{spelt_out}\Z", text[: found.start()])
        if long:
            kept = found[1] if regex.search(rf"(?i)\b{found[1]}s?\b", other) else long[0]
            text = text[: long.start()] + kept + text[found.end() :]
    return text


def _words(text: str) -> list[str]:
    words, start = [], 0
    for found in _BREAK.finditer(text):
        sign = STOP if found["stop"] else COMMA if found["comma"] else found[0]
        words += [*normalise(text[start : found.start()]).split(), "and" if sign == "&" else sign]
        start = found.end()
    words += normalise(text[start:]).split()
    return [_BRITISH.sub("", word) if len(word) > 5 else word for word in words]


def _joined(words: Sequence[str], known: Collection[str]) -> list[str]:
    """Writes "air space" as one word where another text does. "A typical" stays two."""
    joined: list[str] = []
    for word in words:
        if joined and min(len(joined[-1]), len(word)) > 2 and joined[-1] + word in known:
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _singular(word: str, known: Collection[str]) -> str:
    """Only a singular that occurs is taken. Bare stems would make one word of ileus and ileum."""
    listed = vocabulary().words
    if word in listed or not word.endswith(("s", "e", "i", "a", "tic")):
        return word
    for ending, replacement in _PLURAL_ENDINGS:
        singular = ending.sub(replacement, word)
        if singular != word and (singular in known or singular in listed):
            return singular
    return word


def _in_phrases(words: Sequence[str]) -> list[str]:
    """The longest phrase of the vocabulary at each place gives way to its term."""
    table = vocabulary()
    terms: list[str] = []
    place = 0
    while place < len(words):
        sizes = range(min(table.longest_phrase.get(words[place], 0), len(words) - place), 0, -1)
        phrases = (tuple(words[place : place + size]) for size in sizes)
        phrase = next(filter(table.phrases.__contains__, phrases), (words[place],))
        if phrase != ("both",) or "and" not in words[place : place + 5]:
            terms += table.phrases.get(phrase, phrase)
        place += len(phrase)
    return terms


def _without_articles(terms: Sequence[str]) -> list[str]:
    """`normalise` drops the article "a" only after a few words."""
    table = vocabulary()
    before = (
        table.function_words
        | table.framing
        | {COMMA, STOP, "and", "or", "not", "specifically", "also called"}
    )
    articles = {
        place
        for place, (last, term) in enumerate(pairwise(terms[:-1]), 1)
        if term == "a" and last in before and len(terms[place + 1]) > 1
    }
    return [term for place, term in enumerate(terms) if place not in articles]


def _as_asked(said: Sequence[str], gold: set[str], asked: Sequence[str]) -> list[str]:
    """Spells "fracture" as the question's "fractured". The gold's words get no such freedom."""
    settled = gold | set(asked) | (vocabulary().words - vocabulary().subjects)
    by_start = {word[:_STEM]: word for word in asked if word.isalpha() and word not in gold}

    def spelt(word: str) -> str:
        other = by_start.get(word[:_STEM], word)
        stem = max(len(word), len(other)) - _ENDING
        return other if word not in settled and word[:stem] == other[:stem] else word

    return [spelt(word) for word in said]
