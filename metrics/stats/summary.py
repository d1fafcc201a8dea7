"""From a benchmark's records to its metrics.json."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean, stdev

from medgauge.metrics.scores import Metric
from medgauge.utils.types import STATUSES, UNSCORED, Json, Record


def scored(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record["status"] not in UNSCORED]


def summarise(
    records: Sequence[Record], metrics: Mapping[str, Metric], medevalkit_keys: Mapping[str, str]
) -> Json:
    usable = scored(records)
    by_tag = _by_tag(usable)
    counts = Counter(record["status"] for record in records)
    summary: Json = {
        "total metrics": tally(usable),
        "scores": estimates(usable, metrics),
        "breakdowns": {
            tag: {value: estimates(rows, metrics) for value, rows in values.items()}
            for tag, values in by_tag.items()
        },
        "counts": {status: counts[status] for status in STATUSES},
        "rows": len(records),
        "rows_scored": len(usable),
        "complete": len(usable) == len(records),
        "notes": [],
        "warnings": [],
    }
    for key, tag in medevalkit_keys.items():
        summary[key] = {value: tally(rows) for value, rows in by_tag.get(tag, {}).items()}
    if repeats := _repeats(usable, metrics):
        summary["repeats"] = repeats
    return summary


def estimates(records: Sequence[Record], metrics: Mapping[str, Metric]) -> Json:
    return {name: asdict(metric.estimate(records)) for name, metric in metrics.items()}


def _by_tag(records: Sequence[Record]) -> dict[str, dict[str, list[Record]]]:
    tags: dict[str, dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        for tag, value in record["tags"].items():
            tags[tag][value].append(record)
    return {tag: dict(sorted(values.items())) for tag, values in tags.items()}


def tally(records: Sequence[Record]) -> Json:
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


def _repeats(records: Sequence[Record], metrics: Mapping[str, Metric]) -> Json:
    """Each score repeat by repeat, with their mean and sample standard deviation."""
    by_repeat: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        by_repeat[record["repeat"]].append(record)
    if len(by_repeat) < 2:
        return {}
    spread = {}
    for name, metric in metrics.items():
        values = [metric.value(rows) for _, rows in sorted(by_repeat.items())]
        defined = [value for value in values if value is not None]
        if len(defined) > 1:
            spread[name] = {"values": values, "mean": fmean(defined), "std": stdev(defined)}
    return spread
