"""subgroups.csv: every score of every part of every breakdown."""

from collections.abc import Iterator, Sequence

from medgauge.metrics.stats.gaps import by_score
from medgauge.render.paper.formats import as_csv
from medgauge.results.types import Metrics

HEADER = ("breakdown", "part", "score", "value", "low", "high", "n", "small", "extreme", "gap_p")


def subgroups_csv(metrics: Metrics) -> str:
    return as_csv([HEADER, *_rows(metrics)])


def _rows(metrics: Metrics) -> Iterator[Sequence[object]]:
    headline = next(iter(metrics["scores"]), "")
    for tag, parts in metrics["breakdowns"].items():
        gap = metrics.get("gaps", {}).get(tag)
        extremes = {
            (part, name): (end, found["p"])
            for name, found in (by_score(gap, headline) if gap else {}).items()
            for part, end in ((found["best"], "best"), (found["worst"], "worst"))
        }
        for part, scores in parts.items():
            small = "small" if gap and part in gap["small"] else ""
            for name, score in scores.items():
                figures = score["value"], score["low"], score["high"], score["n"]
                yield tag, part, name, *figures, small, *extremes.get((part, name), ("", ""))
