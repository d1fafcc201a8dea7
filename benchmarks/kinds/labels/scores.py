"""Which scores labels get, and what must be said beside them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from medgauge.metrics.labels import (
    OF_DECISIONS,
    OF_SCORES,
    LabelScore,
    LabelTable,
    LastTable,
    has_scores,
)
from medgauge.metrics.scores import Baseline, Metric
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.summary import Scores, estimates
from medgauge.utils.types import Record
from medgauge.utils.types.shareable import Shareable

SHOWN = 10


class ClassAccuracy(Accuracy):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        found = super().baselines(records)
        if found:
            found["chance"]["value"] = 1 / self.classes
        return found


def finding_metrics(*, ranked: bool) -> dict[str, Metric]:
    last, scores = LastTable(), [*(OF_SCORES if ranked else ()), *OF_DECISIONS]
    macro = (*OF_SCORES, "f1")
    return {"macro_" * (s in macro) + s: LabelScore(s, last=last) for s in scores}


def class_metrics(*, ranked: bool) -> dict[str, Metric]:
    last, scores = LastTable(), {"balanced_accuracy": "sensitivity", "macro_f1": "f1"}
    scores |= {"macro_auroc": "auroc"} if ranked else {}
    return {name: LabelScore(score, last=last) for name, score in scores.items()}


def scores_by_label(
    records: Sequence[Record], labels: Sequence[str], last: LastTable
) -> dict[str, Scores]:
    scores = [*(OF_SCORES if has_scores(records) else ()), *OF_DECISIONS]
    return {
        label: estimates(records, {score: LabelScore(score, label, last) for score in scores})
        for label in labels
    }


def label_notes(
    table: LabelTable, cases: Mapping[str, Mapping[str, int]], scores: Mapping[str, Scores]
) -> Iterator[str]:
    left_out = {label: held["left_out"] for label, held in cases.items() if held["left_out"]}
    if left_out:
        said = f"{sum(left_out.values()):,} blank or uncertain gold(s) are left out"
        yield _naming(said, [f"{n:,} of {label}" for label, n in left_out.items()])
    if undefined := [label for label in cases if label not in table.defined]:
        said = f"{len(undefined)} label(s) lack positive or negative cases"
        yield _naming(f"{said}, so they are undefined and in no mean", undefined)
    for score, call in (("ppv", "positive"), ("npv", "negative")) if table.of_findings else ():
        if never := [label for label in table.defined if scores[label][score]["value"] is None]:
            said = f"{len(never)} label(s) were never called {call}"
            yield _naming(f"{said}, so their {score} is undefined and in no mean", never)
    if uneven := uneven_parts(table):
        said = f"{len(uneven)} subgroup(s) lack cases of a label, so their means are over fewer"
        said += ", and in no test of a gap" * table.of_findings
        yield _naming(said, list(map(" ".join, uneven)))


def uneven_parts(table: LabelTable) -> list[tuple[str, str]]:
    parts: dict[tuple[str, str], list[int]] = defaultdict(list)
    for place, row in enumerate(table.rows):
        for part in row["tags"].items():
            parts[part].append(place)
    return [
        part
        for part, places in sorted(parts.items())
        if len(table.defined_in(places)) < len(table.defined)
    ]


def _naming(said: str, names: Sequence[str]) -> str:
    more = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
    return Shareable(said, f": {', '.join(names[:SHOWN])}{more}.")
