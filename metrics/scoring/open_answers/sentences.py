"""Parts a reply into its claim, and the rest, which may explain the claim but not change it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from medgauge.metrics.scoring.open_answers.expected import JOINERS, Expected, items_of
from medgauge.metrics.scoring.open_answers.quantities import is_quantity
from medgauge.metrics.scoring.open_answers.terms import COMMA, STOP

Sentence = list[str]

_ADJECTIVE_ENDINGS = ("ed", "ing", "al", "ic", "ous", "ive", "nt", "ble", "ar", "ary", "common")


def claim_and_rest(said: Sequence[str], expected: Expected) -> tuple[Sentence, list[Sentence]]:
    """The claim runs to where the gold has been named and an explanation begins.

    The rest opens with what is left of that sentence, which may be nothing.
    """
    said = list(_without_contrasts(said, expected))
    telling = expected.terms - expected.implied or expected.terms
    named = next((place for place, term in enumerate(said) if term in telling), None)
    if named is None:
        named = next((place for place, term in enumerate(said) if expected.content([term])), 0)
    last_named = _end_of_gold(said, named, expected)
    end = next(
        (place for place in range(last_named + 1, len(said)) if _explains(said, place, expected)),
        len(said),
    )
    later = [list(terms) for stop, terms in groupby(said[end:], STOP.__eq__) if not stop]
    claim = _turned_round(_without_new_subject(said[:end], expected), expected)
    return claim, [[], *later] if said[end : end + 1] == [STOP] else later


def only_explains(rest: Sequence[Sentence], claim: Sentence, expected: Expected) -> bool:
    words = expected.vocabulary
    against = expected.rivals | words.second_thoughts | {"not"}
    against |= words.opposites_of(set(expected.question) - words.positions) - expected.terms
    against |= words.dismissals - set(expected.question) - expected.terms
    named = set(expected.content(claim)) - set(expected.question) | expected.terms
    for number, sentence in enumerate(rest):
        if number and _is_a_courtesy(sentence, expected):
            continue
        if against.intersection(sentence) or _names_another(sentence, expected):
            return False
        if _renames(sentence, named, expected) or _gives_an_order(sentence, expected):
            return False
        if number and not _goes_on_about(sentence, named, expected):
            return False
        named |= set(expected.content(sentence)) - set(expected.question)
    return not rest or not _resumes_list(rest[0])


def _without_new_subject(claim: Sentence, expected: Expected) -> Sentence:
    """In "The tumor lies in the left lung", the tumor is just what the question asks about."""
    words = expected.vocabulary
    named = next((n for n, term in enumerate(claim) if term in expected.terms), 0)
    start = max((n + 1 for n in range(named) if claim[n] in JOINERS), default=0)
    links = [n for n in range(start, named) if claim[n] in words.linking]
    if not links or "with" in claim[links[-1] : named] or {"and", "or"} & set(claim[:named]):
        return claim
    new = words.subjects - expected.rivals - set(expected.question)
    return [term for n, term in enumerate(claim) if not (start <= n < links[-1] and term in new)]


def _turned_round(claim: Sentence, expected: Expected) -> Sentence:
    """Makes "the kidney is smaller than the liver" say which is larger, if that is asked."""
    if claim.count("than") != 1 or JOINERS.intersection(claim):
        return claim
    place = claim.index("than")
    if place < 2:
        return claim
    first, comparative, second = claim[: place - 1], claim[place - 1], claim[place + 1 :]
    in_use = {*expected.question, *expected.gold}
    converse = expected.vocabulary.opposites_of([comparative]) & in_use
    if comparative in in_use or len(converse) != 1 or expected.terms.isdisjoint(second):
        return claim
    return [*second, "is", *converse, "than", *(term for term in first if term != "is")]


def _is_a_courtesy(sentence: Sentence, expected: Expected) -> bool:
    """Such as the advice to see a doctor, as long as it names no other answer."""
    telling = expected.terms | expected.rivals | expected.same_kind | {"may be", "ruled out"}
    return "courtesy" in sentence and telling.isdisjoint(sentence)


def _end_of_gold(said: Sentence, named: int, expected: Expected) -> int:
    """A gold of several sentences, or with a reason of its own, needs as much of the reply."""
    openers = expected.vocabulary.explanations | {STOP}
    inside = sum(term in openers for term in expected.gold[:-1])
    passed = [place for place in range(named, len(said)) if said[place] in openers][:inside]
    return passed[-1] if passed else named


def _explains(said: Sentence, place: int, expected: Expected) -> bool:
    words, term = expected.vocabulary, said[place]
    if term == STOP or term in words.explanations:
        return True
    if term != COMMA or place + 1 == len(said):
        return False
    following = said[place + 1]
    if len(expected.terms) == 1 and all(map(is_quantity, expected.terms)):
        return following not in JOINERS  # Only a number could add to a number.
    return following in words.explanations or following in words.explanations_after_comma


def _without_contrasts(said: Sequence[str], expected: Expected) -> Iterator[str]:
    """Leaves out the end of "left, not right", which only turns down another answer."""
    others = expected.rivals | expected.same_kind
    place = 0
    while place < len(said):
        opens = said[place] == "instead of" or (
            said[place] == "not" and place and said[place - 1] in (COMMA, "and")
        )
        if opens:
            end = next((n for n in range(place, len(said)) if said[n] in JOINERS), len(said))
            denied = set(expected.content(said[place + 1 : end]))
            other = denied & others or set(filter(is_quantity, denied)) - expected.terms
            if other and denied <= other | expected.terms and not expected.terms <= denied:
                place = end
                continue
        yield said[place]
        place += 1


def _names_another(sentence: Sentence, expected: Expected) -> bool:
    """Whether it gives another number, or another organ where the gold is an organ."""
    if any(map(is_quantity, expected.terms)):
        numbers = set(filter(is_quantity, sentence))
        if numbers - expected.terms - set(expected.question):
            return True
    fillers = expected.vocabulary.explanations | expected.repeatable
    for item in items_of(sentence):
        content = [term for term in expected.content(item.terms) if term not in fillers]
        if expected.same_kind.intersection(content) and (len(content) <= 2 or item.joiner):
            return True
    return False


def _renames(sentence: Sentence, named: set[str], expected: Expected) -> bool:
    """Tell "It is sarcoidosis" from "It is enlarged" and "It is an infection of the lung"."""
    words = [term for term in sentence if term != COMMA]
    if words[:1] not in (["it"], ["this"], ["that"], ["which"]) or words[1:2] != ["is"]:
        return False
    content = expected.content(words[2:])
    if not 0 < len(content) <= 2 or named.union(expected.question).issuperset(content):
        return False
    known = expected.vocabulary.opposites.keys() | expected.vocabulary.subjects
    return content[-1] not in known and not content[-1].endswith(_ADJECTIVE_ENDINGS)


def _gives_an_order(sentence: Sentence, expected: Expected) -> bool:
    """What "must be" done with the answer may be to give it up, in any of many words."""
    return any(
        modal in ("must", "should", "need", "needs", "has", "ought")
        and sentence[place + 1 : place + 3].count("is") == 1
        and bool(expected.content(sentence[sentence.index("is", place) + 1 :][:1]))
        for place, modal in enumerate(sentence)
    )


def _goes_on_about(sentence: Sentence, named: set[str], expected: Expected) -> bool:
    """Whether its subject is the answer. A sentence on anything else may add to a list."""
    content = expected.content(sentence)
    if not content or content[0] in named:
        return len(content) != 2 or "is" in sentence
    opening = next(pairwise(sentence), ())
    is_the_image = {"image", "scan", "shows"}.intersection(opening)
    return sentence[0] in ("it", "this", "because") and not is_the_image


def _resumes_list(clause: Sentence) -> bool:
    """As in "the liver, which is large, and the spleen"."""
    commas = [place for place, term in enumerate(clause) if term == COMMA and place]
    return len(commas) == 1 and bool({"and", "or"}.intersection(clause[commas[0] + 1 :][:1]))
