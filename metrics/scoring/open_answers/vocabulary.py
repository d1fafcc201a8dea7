"""The lists of vocabulary.yaml, ready to be looked up. The file says what each holds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

from medgauge.metrics.parsing.compare import TOKEN

Terms = frozenset[str]


@dataclass(frozen=True)
class Vocabulary:
    phrases: Mapping[tuple[str, ...], tuple[str, ...]]
    """From the words of a phrase to the terms that stand for it."""
    longest_phrase: Mapping[str, int]
    """By its first word."""
    words: Terms
    function_words: Terms
    framing: Terms
    subjects: Terms
    linking: Terms
    generic_nouns: Terms
    positions: Terms
    opposites: Mapping[str, Terms]
    kinds: Mapping[str, Terms]
    relations: Terms
    explanations: Terms
    explanations_after_comma: Terms
    second_thoughts: Terms
    dismissals: Terms
    asks_for_order: Terms
    asks_for_absence: Terms
    affirming: Terms
    prepositions: frozenset[Terms]

    def opposites_of(self, terms: Iterable[str]) -> set[str]:
        return {other for term in terms for other in self.opposites.get(term, ())}

    def same_kind_as(self, terms: Terms) -> set[str]:
        return {other for kind in self.kinds.values() if kind & terms for other in kind}


_LISTS = (
    "function_words",
    "framing",
    "subjects",
    "linking",
    "generic_nouns",
    "relations",
    "explanations",
    "explanations_after_comma",
    "second_thoughts",
    "dismissals",
    "asks_for_order",
    "asks_for_absence",
    "affirming",
)


@cache
def vocabulary() -> Vocabulary:
    text = Path(__file__).with_name("vocabulary.yaml").read_text(encoding="utf-8")
    data = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    lists = {name: frozenset(data[name]) for name in _LISTS}
    groups = [frozenset(group) for group in data["positions"] + data["opposites"]]
    kinds = {name: frozenset(terms) for name, terms in data["kinds"].items()}
    listed = frozenset().union(*lists.values(), *groups, *kinds.values())
    phrases: dict[tuple[str, ...], tuple[str, ...]] = {_words(term): (term,) for term in listed}
    for term, others in data["synonyms"].items():
        for phrase in (term, *others):
            phrases[_words(phrase)] = tuple(term.split(" + "))
    return Vocabulary(
        phrases=phrases,
        longest_phrase={phrase[0]: len(phrase) for phrase in sorted(phrases, key=len)},
        words=frozenset(word for phrase in phrases for word in phrase),
        positions=frozenset().union(*data["positions"]),
        opposites={
            term: frozenset().union(*(group for group in groups if term in group)) - {term}
            for term in frozenset().union(*groups)
        },
        kinds=kinds,
        prepositions=frozenset(map(frozenset, data["prepositions"])),
        **lists,
    )


def _words(phrase: str) -> tuple[str, ...]:
    return tuple(word for part in phrase.split() for word in TOKEN.findall(part) or [part])
