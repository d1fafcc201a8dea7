"""HealthBench's arithmetic (Arora et al. 2025), and reading its grader."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NotRequired, TypedDict, cast

from medgauge.metrics.answers import visible
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.summary import Breakdowns, estimates
from medgauge.utils.types import Record

SCORE = Mean(
    "score",
    clip=True,
    description="The mean share of the rubric's points that a reply earns, clipped to 0..1.",
)
RESAMPLES = 1000
_FENCE = re.compile(r"\A```(?:json)?|```\Z", re.IGNORECASE)


class Criterion(TypedDict):
    criterion: str
    points: float
    tags: list[str]


class Grade(Criterion):
    met: bool | None
    """None where the grader gave no verdict."""
    judge: NotRequired[str | None]
    error: NotRequired[str]


class GradedRecord(Record):
    criteria: list[Grade]
    tag_scores: dict[str, float]


def read_met(reply: str) -> bool | None:
    """None unless the reply is one JSON object with one boolean `criteria_met`.

    An object in the midst of prose could be the graded text, quoted.
    """
    # The whole reply comes first, since an explanation may quote a think mark.
    for text in (reply.strip(), visible(reply)):
        try:
            pairs = json.loads(_FENCE.sub("", text), object_pairs_hook=tuple, strict=False)
        except (ValueError, RecursionError):
            continue
        found = [v for k, v in pairs if k == "criteria_met"] if isinstance(pairs, tuple) else []
        return found[0] if len(found) == 1 and isinstance(found[0], bool) else None
    return None


def row_score(grades: Sequence[Grade]) -> float:
    """The points of the criteria met, over all positive points. It may be negative."""
    earned: float = sum(grade["points"] for grade in grades if grade["met"])
    possible: float = sum(grade["points"] for grade in grades if grade["points"] > 0)
    return earned / possible


def tag_scores(grades: Sequence[Grade], example_tags: Sequence[str]) -> dict[str, float]:
    """An example's tag gets the row's score, and a criterion's tag that of its own criteria."""
    scores = dict.fromkeys(example_tags, row_score(grades))
    for tag in dict.fromkeys(tag for grade in grades for tag in grade["tags"]):
        own = [grade for grade in grades if tag in grade["tags"]]
        if any(grade["points"] > 0 for grade in own):
            scores[tag] = row_score(own)
    return scores


def split_tag(tag: str) -> tuple[str, str]:
    name, colon, value = tag.partition(":")
    return (name, value) if colon else ("tag", tag)


def breakdowns(records: Sequence[Record]) -> Breakdowns:
    found: Breakdowns = {}
    for tag, rows in _by_tag(records).items():
        name, value = split_tag(tag)
        found.setdefault(name, {})[value] = estimates(rows, {"score": SCORE})
    return found


def final_metrics(records: Sequence[Record]) -> dict[str, float | None]:
    """The flat keys of OpenAI's simple-evals, which MedEvalKit writes too."""
    overall = {"score": records, "overall_score": records} if records else {}
    flat: dict[str, float | None] = {}
    for name, rows in (overall | _by_tag(records)).items():
        values = _item_scores(rows)
        flat[name] = SCORE.value(rows)
        flat[f"{name}:n_samples"] = len(values)
        flat[f"{name}:bootstrap_std"] = bootstrap_std(values)
    return flat


def bootstrap_std(values: Sequence[float]) -> float:
    """The spread of the clipped mean. The seed is fixed, so the same rows give the same figure."""
    import numpy as np

    random, ordered = np.random.default_rng(0), np.sort(values)
    draws = random.integers(len(ordered), size=(RESAMPLES, len(ordered)), dtype=np.int32)
    return float(ordered[draws].mean(axis=1).clip(0, 1).std())


def _by_tag(records: Sequence[Record]) -> dict[str, Sequence[Record]]:
    """Each tag's records, with the tag's score in place of their own."""
    rows: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        for tag, score in cast(GradedRecord, record)["tag_scores"].items():
            rows[tag].append({**record, "scores": {"score": score}})
    return dict(sorted(rows.items()))


def _item_scores(records: Sequence[Record]) -> list[float]:
    repeats = defaultdict(list)
    for record in records:
        repeats[record["id"]].append(record["scores"]["score"])
    return [fmean(scores) for scores in repeats.values()]
