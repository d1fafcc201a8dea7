"""subgroups.csv: every score of every part of every breakdown."""

from collections.abc import Iterator, Sequence

from medgauge.render.paper.formats import as_csv
from medgauge.results.types import Metrics

HEADER = ("breakdown", "part", "score", "value", "low", "high", "n", "small", "extreme", "gap_p")


def subgroups_csv(metrics: Metrics) -> str:
    return as_csv([HEADER, *_rows(metrics)])


def _rows(metrics: Metrics) -> Iterator[Sequence[object]]:
    headline = next(iter(metrics["scores"]), None)
    for tag, parts in metrics["breakdowns"].items():
        gap = metrics.get("gaps", {}).get(tag)
        extremes = {gap["best"]: "best", gap["worst"]: "worst"} if gap else {}
        for part, scores in parts.items():
            small = "small" if gap and part in gap["small"] else ""
            for name, score in scores.items():
                extreme = extremes.get(part, "") if name == headline else ""
                figures = score["value"], score["low"], score["high"], score["n"]
                yield tag, part, name, *figures, small, extreme, gap["p"] if gap and extreme else ""
