"""How far models agree on a slide, by MILU's published rules and by the corrected ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from medgauge.benchmarks.milu.items import Key

Answer = frozenset[Key] | None
"""One model's items for one slide and task. None where its reply does not cover the slide."""
Overlap = Callable[[Answer, Answer], float | None]
"""None leaves the slide out of the mean."""

CONSENSUS_VOTES = 2
NOTHING: frozenset[Key] = frozenset()


def jaccard(a: Answer, b: Answer) -> float | None:
    return None if a is None or b is None or not (a or b) else len(a & b) / len(a | b)


def f1(a: Answer, b: Answer) -> float | None:
    return None if a is None or b is None or not (a or b) else 2 * len(a & b) / (len(a) + len(b))


def paper_jaccard(a: Answer, b: Answer) -> float | None:
    return jaccard(a, b) if min(len(a or NOTHING), len(b or NOTHING)) >= 2 else 0.0


def paper_f1(a: Answer, b: Answer) -> float:
    return f1(a, b) or 0.0


def consensus(answers: Iterable[Answer]) -> frozenset[Key]:
    votes = Counter(key for answer in answers for key in answer or NOTHING)
    return frozenset(key for key, count in votes.items() if count >= CONSENSUS_VOTES)


def consensus_of_all(own: Answer, others: Sequence[Answer]) -> Answer:
    return consensus([own, *others])


def consensus_of_others(own: Answer, others: Sequence[Answer]) -> Answer:
    """A model that votes for its own reference agrees with it by construction."""
    voters = [answer for answer in others if answer is not None]
    return consensus(voters) if len(voters) >= CONSENSUS_VOTES else None


def defined_mean(values: Iterable[float | None]) -> tuple[float | None, int]:
    """The mean of the values that are defined, and their number."""
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None, len(defined)


@dataclass(frozen=True)
class Rules:
    overlaps: dict[str, Overlap]
    """By task."""
    reference: Callable[[Answer, Sequence[Answer]], Answer]
    """The consensus that a model is held against, from its own answer and the others'."""


MODES = {
    "paper": Rules({"concepts": paper_jaccard, "triples": paper_f1}, consensus_of_all),
    "corrected": Rules({"concepts": jaccard, "triples": f1}, consensus_of_others),
}
