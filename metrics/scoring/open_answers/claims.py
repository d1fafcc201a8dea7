"""Holds a claim against the gold, item by item. A word that nothing accounts for leaves it open."""

from collections.abc import Sequence
from itertools import pairwise

from medgauge.metrics.scoring.open_answers.expected import JOINERS, Expected, Item, items_of
from medgauge.metrics.scoring.open_answers.quantities import is_quantity, unit_of
from medgauge.metrics.scoring.open_answers.terms import STOP

_LEADS_IN = frozenset(["in", "on", "from", "based", "according", "given", "of", "than", "between"])
_IMAGE_KINDS = ("modality", "sequence", "plane", "projection")
_COMPARES = frozenset(["than", "above", "below", "behind", "before", "after", "<", ">"])


def agrees(claim: Sequence[str], expected: Expected) -> bool:
    said, wanted = _items(claim, expected), expected.items
    found = [_fitting(item, expected) for item in said]
    if not wanted or not all(found) or _drops_negation(claim, expected):
        return False
    if _has_another_preposition(claim, expected):
        return False
    # An item that fits two entries equally well, as "lobe" might, stands for neither.
    places = [places[0] for places in found if len(places) == 1]
    places = list(dict.fromkeys(places))
    if (places if expected.in_order else sorted(places)) != list(range(len(wanted))):
        return False
    return len(wanted) == 1 or _offers_a_choice(said) == _offers_a_choice(wanted)


def fault_of(claim: Sequence[str], expected: Expected) -> str | None:
    """The name of what is plainly wrong with a claim that does not agree, if anything is."""
    said = _items(claim, expected)
    terms = {term for item in said for term in item.terms}
    missing = expected.terms - terms - (expected.implied if expected.terms & terms else set())
    fitting = [item for item in said if _fitting(item, expected)]
    if missing == {"not"} or (not missing and "not" in terms - expected.terms):
        return "negated"
    if missing:
        is_part = bool(said) and len(fitting) == len(said)
        return "incomplete" if is_part else _other_answer(terms, missing, expected)
    if _has_another_preposition(claim, expected):
        return None
    if any(_is_reversed(item, expected) for item in said) or len(fitting) == len(said):
        return "reversed"
    if fitting and _offers_a_choice(said):
        return "hedged"
    others = [item for item in said if item not in fitting]
    return "extras" if fitting and all(_is_a_name(item, expected) for item in others) else None


def _items(claim: Sequence[str], expected: Expected) -> list[Item]:
    """Without those that only set the scene."""
    gold = expected.terms
    # A comma or an "and" that is copied from the question parts no list.
    copied = set(zip(expected.question, expected.question[1:], expected.question[2:], strict=False))
    terms = [
        term
        for place, term in enumerate(claim)
        if not (
            term in JOINERS
            and (around := tuple(claim[place - 1 : place + 2])) in copied
            and gold.isdisjoint(around)
            and expected.rivals.isdisjoint(around)
        )
    ]
    items = items_of(terms)
    joiners = [*(item.joiner for item in items[1:]), ""]
    pairs = zip(items, joiners, strict=False)
    return expected.listed(
        [item for item, after in pairs if not _sets_scene(item, after, expected)]
    )


def _sets_scene(item: Item, next_joiner: str, expected: Expected) -> bool:
    if not expected.terms.isdisjoint(item.terms):
        return False
    if _is_about_the_image(expected) and _regions(expected).issuperset(
        expected.content(item.terms)
    ):
        return True  # "A CT of the abdomen and pelvis"
    if {"and", "or"} & {item.joiner, next_joiner} or _unexplained(item.terms, expected):
        return False
    describes = _about_the_image(item.terms, expected)
    return item.terms[0] in _LEADS_IN or (next_joiner == STOP and bool(describes))


def _fitting(item: Item, expected: Expected) -> list[int]:
    """The entries of the gold that the item states."""
    if _unexplained(item.terms, expected) or _is_reversed(item, expected):
        return []
    entries = [expected.content(entry.terms) for entry in expected.items]
    said = [term for term in _before_comparison(item.terms, expected) if term in expected.terms]
    return [
        place
        for place, entry in enumerate(entries)
        if entry not in entries[:place] and _states(said, item, expected.items[place], expected)
    ]


def _states(said: list[str], item: Item, entry: Item, expected: Expected) -> bool:
    wanted = expected.content(entry.terms)
    said = [term for term in said if term in wanted or term not in expected.implied]
    left_out = set(wanted) - set(said)
    if not said or set(said) - set(wanted) or left_out - expected.implied:
        return False
    if left_out and (expected.implied.issuperset(said) or _has_a_stand_in(item.terms, expected)):
        return False
    if _has_direction(entry.terms, expected):
        turned = {"to", "from"}.difference(entry.terms).intersection(item.terms)
        if turned and {"to", "from"}.intersection(entry.terms):
            return False
        return _once(said) == _once([term for term in wanted if term not in left_out])
    # "Left lower lung" is "lower left lung", and "head of the pancreas" is "pancreatic head".
    free = expected.vocabulary.positions | left_out
    ours, theirs = (
        list(dict.fromkeys(t for t in reversed(each) if t not in free)) for each in (said, wanted)
    )
    turns = range(len(ours)) if all(len(term) > 1 for term in ours) or len(ours) > 3 else [0]
    return not ours or any(ours[turn:] + ours[:turn] == theirs for turn in turns)


def _has_direction(terms: Sequence[str], expected: Expected) -> bool:
    """Whether the same words in another order would say something else."""
    words = expected.vocabulary
    return bool(
        words.relations.intersection(terms[1:] if terms[0] in ("to", "by", "with") else terms)
        or words.opposites_of(terms).intersection(terms)
        or sum(map(is_quantity, terms)) > 1
        or len(set(terms) & words.kinds["organ"]) > 1
        or any(term in words.positions and after == "of" for term, after in pairwise(terms[1:]))
        or len(expected.content(terms)) > 5
    )


def _once(terms: list[str]) -> list[str]:
    return [term for last, term in pairwise(["", *terms]) if term != last]


def _has_a_stand_in(terms: Sequence[str], expected: Expected) -> bool:
    """Whether a word of the question takes the place of one that is left out.

    If the question names the heart and the kidneys, "heart failure" is not "kidney failure".
    """
    content = set(expected.content(terms)) - {"1"}
    return any(
        content.issuperset(pair) and len(expected.terms.intersection(pair)) == 1
        for pair in pairwise(term for term in terms if term != "of")
    )


def _unexplained(terms: Sequence[str], expected: Expected) -> list[str]:
    """The words that are neither the gold's, nor the question's, nor a harmless detail."""
    allowed = expected.terms | expected.repeatable
    if not expected.is_given_away:
        allowed |= _about_the_image(terms, expected) | _harmless(expected)
    stated = _before_comparison(terms, expected)
    unexplained = [
        term
        for term, after in pairwise([*stated, ""])
        if term not in allowed and not _is_copied(term, after, expected)
    ]
    compared = set(terms[len(stated) + 1 :]) - set(expected.question)
    return expected.content([*unexplained, *compared])


def _is_copied(term: str, after: str, expected: Expected) -> bool:
    """As are "not visible" and "left kidney", where the question asks about just these."""
    is_barred = term == "not" or term in expected.rivals - expected.options
    return is_barred and (term, after) in expected.pairs and after not in expected.terms


def _before_comparison(terms: Sequence[str], expected: Expected) -> Sequence[str]:
    compares = "than" in terms and "than" not in expected.terms
    return terms[: terms.index("than")] if compares else terms


def _harmless(expected: Expected) -> set[str]:
    words, harmless = expected.vocabulary, set[str]()
    if not any(map(is_quantity, expected.terms)):
        harmless.add("1")  # "the left one"
    if expected.terms & {"upper", "middle", "lower"} and expected.terms & {"lung", "lobe"}:
        harmless |= {"lung", "lobe"}
    is_a_side = expected.terms <= {"left", "right", "bilateral"}
    if _is_about_the_image(expected) or (is_a_side and "side" in expected.question):
        named = words.same_kind_as(frozenset(expected.question)) if is_a_side else set()
        harmless |= _regions(expected) - named
    return harmless - expected.rivals


def _regions(expected: Expected) -> frozenset[str]:
    kinds = expected.vocabulary.kinds
    return kinds["region"] | kinds["organ"] if _says_no_place(expected) else frozenset()


def _says_no_place(expected: Expected) -> bool:
    kinds = expected.vocabulary.kinds
    return expected.terms.isdisjoint(kinds["region"] | kinds["organ"])


def _is_about_the_image(expected: Expected) -> bool:
    kinds = expected.vocabulary.kinds
    return all(any(term in kinds[kind] for kind in _IMAGE_KINDS) for term in expected.terms)


def _about_the_image(terms: Sequence[str], expected: Expected) -> set[str]:
    """The words of "this axial CT of the chest", where something else is asked for."""
    kinds = expected.vocabulary.kinds
    images = kinds["modality"] | {"image", "scan", "view", "plane", "slice", "sequence"}
    details = frozenset().union(*(kinds[kind] for kind in _IMAGE_KINDS))
    places = kinds["region"] | {"brain"}
    found = set(kinds["modality"].intersection(terms))
    for term, after in pairwise(term for term in terms if term not in ("of", "scan")):
        if term in details | places and after in images | details:
            found.add(term)
        if term in images and after in places:
            found.add(after)
    if _is_about_the_image(expected):
        found |= details.intersection(terms)
    return found - expected.same_kind - expected.rivals


def _is_reversed(item: Item, expected: Expected) -> bool:
    """Whether the two sides of a comparison have changed places."""
    terms, words = item.terms, expected.vocabulary
    if _acts_backwards(terms, expected):
        return True
    if _has_direction(expected.gold, expected):
        said, wanted = ([t for t in each if t in expected.terms] for each in (terms, expected.gold))
        if said != wanted and sorted(said) == sorted(wanted) and len(expected.items) == 1:
            return True
    for place, (term, after) in enumerate(pairwise(terms)):
        if term not in _COMPARES and not (term in words.positions and after in ("to", "of")):
            continue
        first, second = (
            [t for t in expected.content(side) if t not in words.opposites]
            for side in (terms[:place], terms[place + 1 :])
        )
        if first and second and _changed_places(first, second, terms[place + 1 :], term, expected):
            return True
    return False


def _acts_backwards(terms: Sequence[str], expected: Expected) -> bool:
    """To "What lowers glucose?", as "Glucose lowers insulin" or "Insulin is lowered by glucose"."""
    for place, (verb, after) in enumerate(pairwise(terms)):
        if verb in expected.terms or not expected.content([verb]):
            continue
        before = set(terms[:place])
        objects = (
            set(expected.content([b for a, b in expected.pairs if a == verb])) - expected.terms
        )
        if after in expected.terms and objects & before and "is" not in before:
            return True
        if after == "by" and expected.terms & before and objects.intersection(terms[place:]):
            return True
    return False


def _changed_places(
    first: list[str], second: list[str], after: Sequence[str], relation: str, expected: Expected
) -> bool:
    gold, asked = expected.terms, list(expected.question)
    if relation not in gold and "is" not in after and gold <= set(after) and not gold <= set(first):
        return True
    subject, other = first[0], second[0]
    if {subject, other} <= set(asked) - gold:
        return asked.index(subject) > asked.index(other)
    return False


def _drops_negation(claim: Sequence[str], expected: Expected) -> bool:
    """As "The spleen is visible" does, in reply to "Which organ is not visible?"."""
    denied = {after for term, after in expected.pairs if term == "not"} - expected.terms
    return "not" not in claim and not denied.isdisjoint(claim)


def _has_another_preposition(claim: Sequence[str], expected: Expected) -> bool:
    """As "increased to 50%" has, where the gold is "increased by 50%"."""
    # "Where does it drain to?" lends its last word to the gold.
    lent = [term for term in expected.question if term != "?"][-1:]
    wanted, said = set(pairwise([*lent, *expected.gold])), set(pairwise(claim))
    return any(
        noun == same and frozenset([ours, theirs]) in expected.vocabulary.prepositions
        for ours, noun in wanted - said
        for theirs, same in said - wanted
    )


def answers_the_opposite(said: Sequence[str], expected: Expected) -> bool:
    """As "The left kidney is present" does, in reply to "Which kidney is missing?"."""
    words = expected.vocabulary
    asked = words.asks_for_absence.intersection(expected.question) - expected.terms
    affirmed = words.affirming.intersection(said).difference(expected.gold)
    # "Is it normal or enlarged?" only offers the word.
    return bool(asked - expected.options and asked.isdisjoint(said) and affirmed)


def _offers_a_choice(items: Sequence[Item]) -> bool:
    return any(item.joiner == "or" for item in items[1:])


def _is_a_name(item: Item, expected: Expected) -> bool:
    content = expected.content(item.terms)
    is_bare = item.joiner == "and" or len(content) == len(item.terms)
    return item.joiner != STOP and is_bare and len(content) <= 2


def _other_answer(terms: set[str], missing: frozenset[str], expected: Expected) -> str | None:
    words = expected.vocabulary
    if "not" in terms - expected.terms:
        return None
    units = {unit_of(term) for term in missing if is_quantity(term)}
    if any(is_quantity(term) and unit_of(term) in units for term in terms - expected.terms):
        return "other_number"
    if terms & words.opposites_of(missing) & expected.rivals:
        return "opposite"
    others = expected.options | (words.same_kind_as(missing) - set(expected.question))
    return "other_answer" if (terms - expected.terms) & others else None
