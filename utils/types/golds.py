"""The gold of a question that has more than one good answer."""

from collections.abc import Iterable, Mapping

from medgauge.utils.errors import DataError
from medgauge.utils.types.values import JsonValue

_KEY = "credit"


def any_of(answers: Iterable[str]) -> JsonValue:
    """Each of the answers is fully right."""
    return with_credits({answer.strip(): 1.0 for answer in answers if answer.strip()})


def with_credits(weights: Mapping[str, float]) -> JsonValue:
    """Each answer earns its weight over the largest, and those that earn 1 are right."""
    if not all(0 <= weight < float("inf") for weight in weights.values()):
        raise DataError(f"the answers' weights must be numbers from 0 up, and are {weights}")
    if not (largest := max(weights.values(), default=0)):
        raise DataError("no answer earns any credit")
    return {_KEY: {answer: weight / largest for answer, weight in weights.items()}}


def credits_of(gold: object) -> Mapping[str, float]:
    """Empty for any other gold."""
    credits = gold.get(_KEY) if isinstance(gold, dict) else None
    return credits if isinstance(credits, dict) else {}


def accepted(answer: str, gold: object) -> list[str]:
    """The answers that are fully right."""
    return [each for each, share in credits_of(gold).items() if share == 1] or [answer]
