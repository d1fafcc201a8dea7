"""One outcome from those that several jurors gave the same reply."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import cast

from medgauge.utils.types import Outcome

REASON = "judge"
"""The key of a judge's own words, at any depth of an outcome's details."""


def majority(verdicts: Sequence[bool]) -> bool:
    """A tie is a no, so that the order of the jurors changes nothing."""
    return 2 * sum(verdicts) > len(verdicts)


def combined(outcomes: Mapping[str, Outcome]) -> Outcome:
    """The majority says right or wrong, and the scores are the means over that side.

    `outcomes` are by role. Where there is no right and wrong, all jurors are on one side.
    """
    verdicts = [each.correct for each in outcomes.values() if each.correct is not None]
    correct = majority(verdicts) if verdicts else None
    side = {role: each for role, each in outcomes.items() if each.correct == correct}
    readings = [(each.status, each.prediction) for each in side.values()]
    status, prediction = max(readings, key=readings.count)
    scores = {
        key: _mean([each.scores[key] for each in side.values() if key in each.scores])
        for key in dict.fromkeys(key for each in side.values() for key in each.scores)
    }
    details = cast(dict[str, object], _merged({r: each.details for r, each in side.items()}))
    if said := reasons({role: each.details.get(REASON) for role, each in outcomes.items()}):
        details[REASON] = said
    return Outcome(status, prediction, correct, scores, details)


def _merged(by_role: Mapping[str, object]) -> object:
    """Part by part: the majority of booleans, the mean of floats, and else the commonest value."""
    values = list(by_role.values())
    if all(isinstance(value, Mapping) for value in values):
        mappings = cast(Mapping[str, Mapping[str, object]], by_role)
        parts = {
            key: {role: mapping[key] for role, mapping in mappings.items() if key in mapping}
            for key in dict.fromkeys(key for mapping in mappings.values() for key in mapping)
        }
        return {key: (reasons if key == REASON else _merged)(part) for key, part in parts.items()}
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == len(values) and len(set(map(len, lists))) == 1:
        return [_merged(dict(zip(by_role, part, strict=True))) for part in zip(*lists, strict=True)]
    if all(isinstance(value, bool) for value in values):
        return majority(cast(list[bool], values))
    if all(isinstance(value, float) for value in values):
        return _mean(cast(list[float], values))
    return max(values, key=values.count)


def reasons(by_role: Mapping[str, object]) -> str | None:
    return "\n\n".join(f"{role}: {said}" for role, said in by_role.items() if said) or None


def _mean(values: Sequence[float]) -> float:
    """Equal values stay exactly as they are, which a sum and a division may not leave them."""
    return values[0] if len(set(values)) == 1 else fmean(values)
