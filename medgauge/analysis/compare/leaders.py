"""Which run is best on a benchmark's headline, and which are not shown to be worse."""

from collections.abc import Callable

from medgauge.metrics.stats.intervals import ALPHA, ROUNDING
from medgauge.metrics.stats.paired import Difference, holm
from medgauge.results.comparison import Section, headline_of, higher_is_better

Test = Callable[[str, str], Difference]
"""One run's headline minus another's, on the items that both scored."""


def add_leaders(section: Section, test: Test) -> None:
    sign = 1 if higher_is_better(headline_of(section), section["runs"].values()) else -1
    if not (best := _highest(section, sign)):
        return
    leads = _leads(section, best, test, sign)
    # A run on other items can have the lower score, and yet do better on those that both have.
    if ahead := [run for run, (lead, p) in leads.items() if lead < 0 and p < ALPHA]:
        best = [min(ahead, key=lambda run: leads[run][0])]
        leads = _leads(section, best, test, sign)
    section["best"] = best
    section["not_worse"] = [run for run, (lead, p) in leads.items() if p >= ALPHA or lead <= 0]


def _highest(section: Section, sign: int) -> list[str]:
    """Of the runs that scored the most items, since a score on fewer is of other items."""
    scores = {
        run: held["scores"].get(headline_of(section)) for run, held in section["runs"].items()
    }
    most = max(held["rows_scored"] for held in section["runs"].values())
    items = max(score["n"] for score in scores.values() if score)
    values = {
        run: sign * score["value"]
        for run, score in scores.items()
        if score and score["value"] is not None
        if score["n"] == items or section["runs"][run]["rows_scored"] == most
    }
    return [run for run, value in values.items() if value >= max(values.values()) - ROUNDING]


def _leads(
    section: Section, best: list[str], test: Test, sign: int
) -> dict[str, tuple[float, float]]:
    """The best run's lead over each other one, with its Holm p."""
    gaps = {run: test(best[0], run) for run in section["runs"] if run not in best}
    tested = {
        run: (sign * gap.difference, gap.p)
        for run, gap in gaps.items()
        if gap.difference is not None and gap.p is not None
    }
    adjusted = holm([p for _, p in tested.values()])
    return {run: (lead, p) for (run, (lead, _)), p in zip(tested.items(), adjusted, strict=True)}
