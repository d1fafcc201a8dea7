"""From a benchmark's records to its metrics.json."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import NotRequired, TypedDict, cast

from medgauge.metrics.scores import Baseline, Definition, Metric, Score
from medgauge.metrics.stats.bands import in_order
from medgauge.utils.types import STATUSES, Record, Status, scored

Scores = dict[str, Score]
"""By name, the headline first."""
Breakdowns = dict[str, dict[str, Scores]]
"""By tag, and then by its value."""


class Tally(TypedDict):
    total: int
    right: NotRequired[int]
    acc: NotRequired[float | None]


class Spread(TypedDict):
    values: list[float | None]
    mean: float
    std: float


class Summary(TypedDict):
    """The part of metrics.json that follows from the rows. A kind adds keys with `extended`."""

    scores: Scores
    definitions: dict[str, Definition]
    breakdowns: Breakdowns
    counts: dict[Status, int]
    rows: int
    rows_scored: int
    complete: bool
    notes: list[str]
    warnings: list[str]
    baselines: NotRequired[dict[str, Baseline]]
    """Of the headline."""
    repeats: NotRequired[dict[str, Spread]]


def summarise(
    records: Sequence[Record], metrics: Mapping[str, Metric], medevalkit_keys: Mapping[str, str]
) -> Summary:
    usable = scored(records)
    by_tag = _by_tag(usable)
    counts = Counter(record["status"] for record in records)
    summary: Summary = {
        "scores": estimates(usable, metrics),
        "definitions": {name: metric.definition() for name, metric in metrics.items()},
        "breakdowns": {
            tag: {value: estimates(rows, metrics) for value, rows in values.items()}
            for tag, values in by_tag.items()
        },
        "counts": {name: counts[name] for name in STATUSES if counts[name] or name != "abstained"},
        "rows": len(records),
        "rows_scored": len(usable),
        "complete": len(usable) == len(records),
        "notes": [],
        "warnings": [],
    }
    if metrics and (baselines := next(iter(metrics.values())).baselines(usable)):
        summary["baselines"] = baselines
    if repeats := _repeats(usable, metrics):
        summary["repeats"] = repeats
    tallies = {
        key: {value: tally(rows) for value, rows in by_tag.get(tag, {}).items()}
        for key, tag in medevalkit_keys.items()
    }
    return extended(summary, {"total metrics": tally(usable), **tallies})


def extended(summary: Summary, keys: Mapping[str, object]) -> Summary:
    """The summary with further keys for metrics.json, which the core passes on unread."""
    return cast(Summary, {**summary, **keys})


def estimates(records: Sequence[Record], metrics: Mapping[str, Metric]) -> Scores:
    return {name: metric.estimate(records).as_score() for name, metric in metrics.items()}


def _by_tag(records: Sequence[Record]) -> dict[str, dict[str, list[Record]]]:
    tags: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for tag, value in record["tags"].items():
            tags[tag][value].append(record)
    return {
        tag: {v: values[v] for v in sorted(values, key=in_order)} for tag, values in tags.items()
    }


def tally(records: Sequence[Record]) -> Tally:
    """MedEvalKit's triple, for the scripts that read it."""
    verdicts = [record["correct"] for record in records if record["correct"] is not None]
    if records and not verdicts:
        return {"total": len(records)}
    right = sum(verdicts)
    return {
        "total": len(verdicts),
        "right": right,
        "acc": right / len(verdicts) if verdicts else None,
    }


def _repeats(records: Sequence[Record], metrics: Mapping[str, Metric]) -> dict[str, Spread]:
    """Each score repeat by repeat, with their mean and sample standard deviation."""
    by_repeat: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        by_repeat[record["repeat"]].append(record)
    if len(by_repeat) < 2:
        return {}
    spread: dict[str, Spread] = {}
    for name, metric in metrics.items():
        values = [metric.value(rows) for _, rows in sorted(by_repeat.items())]
        defined = [value for value in values if value is not None]
        if len(defined) > 1 and metric.of_one_repeat:
            spread[name] = {"values": values, "mean": fmean(defined), "std": stdev(defined)}
    return spread
