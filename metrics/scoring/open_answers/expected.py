"""What a gold asks of an answer, and which further words its question allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from medgauge.metrics.scoring.open_answers.quantities import is_quantity
from medgauge.metrics.scoring.open_answers.terms import COMMA, STOP
from medgauge.metrics.scoring.open_answers.vocabulary import vocabulary

JOINERS = frozenset([COMMA, STOP, "and", "or"])
_ASKING = frozenset(["which", "what", "where", "how", "哪", "什"])
_NEVER_IMPLIED = frozenset(["not", "non"])


@dataclass(frozen=True)
class Item:
    """One entry of a list. Most answers have only one."""

    joiner: str
    """What stands before it."""
    terms: Sequence[str]


def items_of(terms: Sequence[str]) -> list[Item]:
    items, joiner, start = [], "", 0
    for place, term in enumerate([*terms, STOP]):
        if term in JOINERS:
            if place > start:
                items.append(Item(joiner, terms[start:place]))
                joiner = ""
            joiner, start = joiner if joiner in ("and", "or") else term, place + 1
    return items


class Expected:
    def __init__(self, gold: Sequence[str], question: Sequence[str], capitals: set[str]) -> None:
        """`capitals` are the gold's abbreviations, which may look like small words: AS, IT."""
        self.vocabulary = words = vocabulary()
        self.gold = gold
        self.question = question = _asking_part(question)
        self.pairs = set(pairwise(question))
        self._ignored = self._fillers(capitals)
        self.terms = frozenset(self.content(gold))
        self.items = self.listed(items_of(gold))
        self.options = self._other_options()
        """The words of the options that the question offers beside the gold."""
        self.rivals = (self.options | words.opposites_of(self.terms)) - self.terms
        self.same_kind = words.same_kind_as(self.terms) - self.terms
        self.is_given_away = self.terms.issubset(question) and not self.options
        """Whether a reply that only repeats the question would name the gold."""
        self.implied = self._implied()
        """The gold's words that the question has said already."""
        self.repeatable = self._repeatable()
        """The question's words that an answer may repeat."""
        self.in_order = bool(words.asks_for_order.intersection(question)) or all(
            any(map(is_quantity, item.terms)) and len(self.content(item.terms)) == 1
            for item in self.items
        )

    def content(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if term not in self._ignored]

    def listed(self, items: Sequence[Item]) -> list[Item]:
        """The items that say something. In "left and right lung", both are lungs."""
        positions = self.vocabulary.positions
        listed: list[Item] = []
        for item in reversed(items):
            content = self.content(item.terms)
            following = self.content(listed[0].terms) if listed else []
            if content and positions.issuperset(content) and positions.intersection(following):
                shared = [term for term in following if term not in positions]
                item = Item(item.joiner, [*item.terms, *shared])
            if content:
                listed.insert(0, item)
        return listed

    def _fillers(self, capitals: set[str]) -> frozenset[str]:
        words = self.vocabulary
        fillers = words.function_words | words.generic_nouns | words.framing.difference(self.gold)
        if (fillers | JOINERS | {"not"}).issuperset(self.gold):
            generic = words.generic_nouns.intersection(self.gold)
            said = generic or set(self.gold) - {"is", "it", "in", "of", "this", "here"}
            return fillers - said | JOINERS
        # "Organ failure" is more than failure.
        leading = {
            term
            for term, following in pairwise(self.gold)
            if term in words.generic_nouns and following not in fillers | JOINERS
        }
        return fillers - leading - capitals | JOINERS

    def _other_options(self) -> set[str]:
        """Of each option that is not the gold, the word nearest to the "or"."""
        options = list(self._offered())
        own = max(options, key=lambda option: len(self.terms.intersection(option)), default=[])
        if self.terms.isdisjoint(own):
            return set()
        others = ([t for t in option if t not in self.terms] for option in options if option != own)
        return {terms[0] for terms in others if terms}

    def _offered(self) -> Iterator[list[str]]:
        """The words of each option of "A, B or C", from the "or" outwards."""
        items = items_of([term for term in self.question if term != "?"])
        joiners = ("or",) if "or" in self.question else ("and",)
        last = max((n for n, item in enumerate(items) if item.joiner in joiners), default=0)
        if not last:
            return
        yield self._phrase(items[last].terms)
        yield self._phrase(items[last - 1].terms[::-1])
        for item in items[: last - 1]:
            if _ASKING.isdisjoint(item.terms) and item.terms[0] != "in":
                yield self._phrase(item.terms[::-1])

    def _phrase(self, terms: Sequence[str]) -> list[str]:
        small = self.vocabulary.function_words
        start = next((place for place, term in enumerate(terms) if term not in small), 0)
        return self.content(list(takewhile(lambda term: term not in small, terms[start:])))

    def _implied(self) -> set[str]:
        shared = self.terms.intersection(self.question)
        if self.options:
            return {term for term in shared if self.question.count(term) > 1}
        opposed = self.vocabulary.opposites_of(self.question)
        # One Chinese character, outside the vocabulary, is only a part of some word.
        return {t for t in shared - opposed - _NEVER_IMPLIED if len(t) > 1 and not is_quantity(t)}

    def _repeatable(self) -> set[str]:
        if self.is_given_away:
            return set()
        barred = self.rivals | _NEVER_IMPLIED | self.vocabulary.second_thoughts | {"/"}
        return set(self.question) - barred


def _asking_part(question: Sequence[str]) -> Sequence[str]:
    """Without the case that leads up to it, whose many words would allow too much."""
    marks = [place for place, term in enumerate(question) if term == "?"]
    end = marks[-1] if marks else len(question) - 1
    start = max((place + 1 for place in range(end) if question[place] == STOP), default=0)
    return question[start:]
