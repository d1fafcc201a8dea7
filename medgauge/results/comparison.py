"""What comparison.json holds. The tables of a single run are made from the same shape."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NotRequired, TypedDict

from medgauge.metrics.scores import Baseline, Definition
from medgauge.metrics.stats.paired import Gap
from medgauge.metrics.stats.summary import Scores
from medgauge.results.types import Metrics, Published, Result, StressEffect
from medgauge.utils.types import Status
from medgauge.utils.types.views import Table

UNANSWERED: Sequence[Status] = ("truncated", "rejected", "unparsed")
MOST_UNANSWERED = 0.1
"""Above this share, a score says less about the model than about the limit, filter or format."""


class Pair(Gap):
    """One score of run a, minus that of run b."""

    a: str
    b: str
    score: str
    higher_is_better: bool
    family: Literal["headline", "other", "macro"]
    """The tests over which p is adjusted."""
    p_adjusted: float | None


class PairedItems(TypedDict):
    a: str
    b: str
    paired: int
    in_a: int
    in_b: int
    changed: int
    right_only_in_a: int
    right_only_in_b: int


class Coverage(TypedDict):
    """What must stand beside a score."""

    rows: int
    rows_scored: int
    complete: bool
    partial: bool
    headline_caveat: NotRequired[str | None]


class RunSummary(Coverage):
    scores: Scores
    definitions: dict[str, Definition]
    folder: NotRequired[str]
    model: NotRequired[str]
    baselines: NotRequired[dict[str, Baseline]]
    counts: NotRequired[dict[Status, int]]
    judge: NotRequired[str]
    stress: NotRequired[StressEffect]
    published: NotRequired[Published]
    warnings: NotRequired[list[str]]


class Section(TypedDict):
    """One benchmark's part. A kind's own figures stand beside these keys."""

    runs: dict[str, RunSummary]
    pairs: NotRequired[list[Pair]]
    items: NotRequired[list[PairedItems]]
    best: NotRequired[list[str]]
    not_worse: NotRequired[list[str]]
    """The other runs that a paired test does not show to be worse than the best."""
    note: NotRequired[str]
    warnings: NotRequired[list[str]]
    own_note: NotRequired[str]
    tables: NotRequired[Sequence[Table]]
    figures: NotRequired[Sequence[Table]]
    """These three are of the kind's own comparison."""
    breakdowns: NotRequired[Mapping[str, object]]
    """A kind's own tests of the parts of a breakdown, by tag."""
    benchmarks: NotRequired[list[str]]
    """Those in the macro average."""


Sections = dict[str, Section]


def headline_of(section: Section) -> str:
    return next(iter(next(iter(section["runs"].values()))["scores"]), "")


def run_summary(result: Result) -> RunSummary:
    metrics = result.metrics
    summary: RunSummary = {
        "folder": str(result.folder),
        "model": result.model_name,
        "scores": metrics["scores"],
        "definitions": metrics["definitions"],
        "counts": metrics["counts"],
        "rows": metrics["rows"],
        "rows_scored": metrics["rows_scored"],
        "complete": metrics["complete"],
        "partial": metrics["partial"],
        "headline_caveat": metrics.get("headline_caveat"),
        "warnings": metrics["warnings"],
    }
    for key in ("baselines", "judge", "stress", "published"):
        if key in metrics:
            summary[key] = metrics[key]
    return summary


def headline_caveat(counts: Mapping[Status, int], rows_scored: int) -> str | None:
    statuses = [status for status in UNANSWERED if counts.get(status)]
    rows = sum(counts[status] for status in statuses)
    if rows <= MOST_UNANSWERED * rows_scored:
        return None
    return f"{100 * rows // rows_scored}% {' or '.join(statuses)}"


def higher_is_better(score: str, runs: Iterable[RunSummary | Metrics]) -> bool:
    """A folder of format 1 does not know, and says yes."""
    known = (run["definitions"].get(score) for run in runs)
    return all(definition["higher_is_better"] for definition in known if definition)


def label_of(score: str, runs: Iterable[RunSummary | Metrics]) -> str:
    return score if higher_is_better(score, runs) else f"{score} (lower is better)"
