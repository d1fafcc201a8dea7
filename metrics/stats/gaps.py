"""The gap between the best and the worst part of a breakdown.

The test works from the parts' own intervals, as Newcombe's does for two shares, so it serves any
metric. Bonferroni's correction over all pairs of parts allows for having picked the extremes.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, NotRequired, TypedDict, cast

from medgauge.metrics.scores import Score, cluster_of
from medgauge.metrics.stats.intervals import ROUNDING, Z
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.types import Record

FEW_CLUSTERS = 30


class Extremes(TypedDict):
    best: str
    worst: str
    difference: float
    p: float | None


class SubgroupGap(Extremes):
    small: list[str]
    """The parts with too few patients, or items where there are no groups, to say much."""
    further: NotRequired[dict[str, Extremes]]
    """Of other scores than the headline."""


class _Part(NamedTuple):
    value: float
    name: str
    score: Score
    clusters: int


def gaps_of(
    summary: Summary,
    records: Sequence[Record],
    *,
    also: Sequence[str] = (),
    left_out: Collection[tuple[str, str]] = (),
) -> dict[str, SubgroupGap]:
    """On the headline, for each breakdown in which two or more parts have it.

    also: further scores to test. left_out: the parts, with their tags, that cannot be compared.
    """
    if (headline := next(iter(summary["scores"]), None)) is None:
        return {}
    clusters = _clusters(records)

    def parts_of(tag: str, of: str) -> list[_Part]:
        return [
            _Part(value, name, score, min(clusters.get((tag, name), score["n"]), score["n"]))
            for name, scores in summary["breakdowns"][tag].items()
            if (score := scores.get(of)) and (value := score["value"]) is not None
        ]

    def extremes_of(tag: str, of: str) -> Extremes | None:
        parts = [part for part in parts_of(tag, of) if (tag, part.name) not in left_out]
        definition = summary["definitions"].get(of)
        higher_is_better = definition is None or definition["higher_is_better"]
        return _extremes(parts, higher_is_better=higher_is_better) if len(parts) > 1 else None

    gaps: dict[str, SubgroupGap] = {}
    for tag in summary["breakdowns"]:
        if found := extremes_of(tag, headline):
            small = [part.name for part in parts_of(tag, headline) if part.clusters < FEW_CLUSTERS]
            gaps[tag] = cast(SubgroupGap, {**found, "small": small})
            if further := {score: gap for score in also if (gap := extremes_of(tag, score))}:
                gaps[tag]["further"] = further
    return gaps


def by_score(gap: SubgroupGap, headline: str) -> dict[str, Extremes]:
    return {headline: gap, **gap.get("further", {})}


def _clusters(records: Sequence[Record]) -> Mapping[tuple[str, str], int]:
    found: dict[tuple[str, str], set[tuple[str, str]]] = defaultdict(set)
    for record in records:
        cluster = cluster_of(record)
        for part in record["tags"].items():
            found[part].add(cluster)
    return {part: len(clusters) for part, clusters in found.items()}


def _extremes(parts: Sequence[_Part], *, higher_is_better: bool) -> Extremes:
    # Of parts with equal scores, the largest is taken.
    top = max(parts, key=lambda part: (part.value, part.clusters))
    bottom = min((p for p in parts if p is not top), key=lambda part: (part.value, -part.clusters))
    p = _p_of_a_pair(top, bottom)
    best, worst = (top, bottom) if higher_is_better else (bottom, top)
    return {
        "best": best.name,
        "worst": worst.name,
        "difference": top.value - bottom.value,
        "p": None if p is None else min(1.0, p * math.comb(len(parts), 2)),
    }


def _p_of_a_pair(top: _Part, bottom: _Part) -> float | None:
    """Welch's test, with each part's error taken from the side that faces the other.

    An interval reaches at least Z errors. Dividing by Student's quantile would understate the
    error of one that was built without it, as Wilson's is, and sixfold for two items.
    """
    from scipy.special import stdtr

    low, high = top.score["low"], bottom.score["high"]
    if low is None or high is None:
        return None
    if min(top.clusters, bottom.clusters) < 2:
        return 1.0
    sides = [(top.value - low, top.clusters - 1), (high - bottom.value, bottom.clusters - 1)]
    variances = [((reach / Z) ** 2, degrees) for reach, degrees in sides]
    total = math.fsum(variance for variance, _ in variances)
    if total <= ROUNDING**2:
        return None
    degrees = total**2 / math.fsum(variance**2 / degrees for variance, degrees in variances)
    return 2 * float(stdtr(degrees, -(top.value - bottom.value) / math.sqrt(total)))
