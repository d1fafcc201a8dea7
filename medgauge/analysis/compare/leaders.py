"""Which run is best on a benchmark's headline, and which are not shown to be worse."""

from collections.abc import Mapping

from medgauge.analysis.compare.sides import Pairing, Side
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.intervals import ALPHA, ROUNDING
from medgauge.metrics.stats.paired import Difference, holm
from medgauge.results.comparison import Section, headline_of, higher_is_better

Gaps = dict[str, Difference]


def add_leaders(
    section: Section, sides: Mapping[str, Side], metrics: Mapping[str, Metric | None]
) -> None:
    if (metric := metrics.get(headline_of(section))) and (best := best_runs(section)):
        others = (run for run in sides if run not in best)
        gaps = {run: Pairing(sides[best[0]], sides[run]).difference(metric) for run in others}
        mark_leaders(section, best, gaps)


def best_runs(section: Section) -> list[str]:
    """A run with failed rows was scored on other items, so it leads only where all have some."""
    score = headline_of(section)
    sign = 1 if higher_is_better(score, section["runs"].values()) else -1
    values = {
        run: sign * value
        for run, held in section["runs"].items()
        if (value := held["scores"][score]["value"]) is not None
    }
    values = {r: value for r, value in values.items() if section["runs"][r]["complete"]} or values
    return [run for run, value in values.items() if value >= max(values.values()) - ROUNDING]


def mark_leaders(section: Section, best: list[str], gaps: Gaps) -> None:
    """`gaps` are the first best run's score minus each other run's."""
    sign = 1 if higher_is_better(headline_of(section), section["runs"].values()) else -1
    tested = {run: gap.p for run, gap in gaps.items() if gap.p is not None}
    section["best"] = best
    section["not_worse"] = [
        run
        for run, p in zip(tested, holm(list(tested.values())), strict=True)
        if p >= ALPHA or sign * (gaps[run].difference or 0) <= 0
    ]
