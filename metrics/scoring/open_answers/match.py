"""Says whether an open answer is right, wrong, or beyond what rules can tell.

docs/reference/open-answers.md is the manual. A wrong answer counted right is the worse error, so an
answer is right only if each of its words is accounted for.
"""

from typing import NamedTuple

import regex

from medgauge.metrics.answers import normalise, read_yes_no
from medgauge.metrics.parsing.languages import yes_or_no_word
from medgauge.metrics.parsing.reply import fold
from medgauge.metrics.scoring.open_answers.claims import agrees, answers_the_opposite, fault_of
from medgauge.metrics.scoring.open_answers.expected import Expected
from medgauge.metrics.scoring.open_answers.quantities import NUMBER_LANGUAGES, in_digits
from medgauge.metrics.scoring.open_answers.sentences import claim_and_rest, only_explains
from medgauge.metrics.scoring.open_answers.terms import as_terms
from medgauge.metrics.scoring.tallies import same_text

LONGEST_ANSWER = 2000
LONGEST_GOLD = 300
"""In characters. Beyond these, no list of words can tell what a text means."""
_QUESTION_END = 500

_CAPITALS = regex.compile(r"\b\p{Lu}{2,3}\b")
_DIGIT = regex.compile(r"\d")
_WORD = regex.compile(r"\w++")
_VIETNAMESE = regex.compile(r"[ơư\u1ea0-\u1ef9]", regex.I)


class Match(NamedTuple):
    right: bool
    rule: str
    """The stable name of what decided."""


UNDECIDED = Match(False, "undecided")


def match_answer(answer: str, gold: str, question: str = "") -> Match:
    question = question[-_QUESTION_END:]
    match = _match(answer, gold, question)
    return UNDECIDED if match.right and _other_accents(answer, gold, question) else match


def _match(answer: str, gold: str, question: str) -> Match:
    if same_text(answer, gold):
        return Match(True, "exact")
    if (word := yes_or_no_word(gold)) and (said := read_yes_no(answer, question=question).value):
        return Match(True, "same_words") if said == word else Match(False, "opposite")
    if len(answer) > LONGEST_ANSWER or len(gold) > LONGEST_GOLD:
        return UNDECIDED
    match = _by_terms(answer, gold, question, "en")
    if match == UNDECIDED and _DIGIT.search(answer + gold):
        for language in NUMBER_LANGUAGES[1:]:
            differs = any(in_digits(t, language) != in_digits(t) for t in map(fold, (answer, gold)))
            if differs and (other := _by_terms(answer, gold, question, language)).right:
                return other
    return match


def _by_terms(answer: str, gold: str, question: str, numbers_in: str) -> Match:
    said, wanted, asked = as_terms(answer, gold, question, numbers_in)
    expected = Expected(wanted, asked, {word.lower() for word in _CAPITALS.findall(gold)})
    if not expected.terms:
        return UNDECIDED
    claim, rest = claim_and_rest(said, expected)
    if agrees(claim, expected):
        stands = only_explains(rest, claim, expected) and not answers_the_opposite(said, expected)
        return Match(True, "same_words") if stands else UNDECIDED
    fault = fault_of(claim, expected)
    # A reply that names the gold only later may have corrected itself.
    later = {term for sentence in rest for term in sentence}
    if not fault or (expected.terms <= later and not expected.terms <= set(claim)):
        return UNDECIDED
    return Match(False, fault)


def _other_accents(answer: str, gold: str, question: str) -> bool:
    """In Vietnamese an accent makes another word: gan is the liver, and gân a tendon."""
    if not _VIETNAMESE.search(fold(question + gold)):
        return False
    said, wanted = (set(_WORD.findall(fold(text).lower())) for text in (answer, gold))
    return not set(map(normalise, said - wanted)).isdisjoint(map(normalise, wanted - said))
