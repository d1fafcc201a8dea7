"""The content of comparison.json."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import cast

from medgauge.analysis.compare.across_benchmarks import adjust, macro_section
from medgauge.analysis.compare.conditions import unequal_conditions
from medgauge.analysis.compare.leaders import Test, add_leaders
from medgauge.analysis.compare.runs import Run
from medgauge.analysis.compare.saved_kinds import comparer_named, metrics_of
from medgauge.analysis.compare.sides import Pairing, Side
from medgauge.benchmarks import Comparison
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.paired import Difference
from medgauge.planning.discovery import Catalogue
from medgauge.results.comparison import (
    PairedItems,
    Section,
    Sections,
    headline_of,
    higher_is_better,
    run_summary,
)
from medgauge.results.layout import MACRO_AVERAGE
from medgauge.results.types import Result
from medgauge.utils.errors import DataError
from medgauge.utils.types.shareable import Shareable, prefixed

log = logging.getLogger(__name__)

SHOWN_IDS = 5
Files = Mapping[str, object]


def compare(
    runs: Mapping[str, Run], known: Catalogue, baseline: str | None = None
) -> tuple[Sections, dict[str, Files]]:
    """The comparison, and for each benchmark the further files that its kind adds."""
    sections: Sections = {}
    files: dict[str, Files] = {}
    tests: dict[str, Test] = {}
    for name in dict.fromkeys(name for run in runs.values() for name in run):
        results = {run: held[name] for run, held in runs.items() if name in held}
        section, own, test = _section(name, results, known, baseline)
        if test:
            add_leaders(section, test)
            tests[name] = test
        if lacking := [run for run in runs if run not in results]:
            section["warnings"].append(Shareable(f"It is missing from {', '.join(lacking)}."))
        sections[name] = section
        if own:
            files[name] = own.files
    _check_something_was_compared(sections, runs)
    adjust(sections)
    if macro := macro_section(sections, runs, tests):
        sections[MACRO_AVERAGE] = macro
    return sections, files


def _section(
    name: str, results: Mapping[str, Result], known: Catalogue, baseline: str | None
) -> tuple[Section, Comparison | None, Test | None]:
    section: Section = {"runs": {run: run_summary(r) for run, r in results.items()}, "warnings": []}
    if len(results) < 2:
        return {**section, "pairs": []}, None, None
    sides = {run: Side(result) for run, result in results.items()}
    couples = list(combinations(results, 2))
    if baseline:
        couples = [(run, baseline) for run in results if run != baseline and baseline in results]
    pairings = {(a, b): Pairing(sides[a], sides[b]) for a, b in couples}
    own = _own_comparison(name, results, known, section["warnings"])
    test = None
    if own is None or own.paired:
        metrics = metrics_of(list(results.values()), known)
        _add_pairs(section, pairings, metrics)
        if headline := metrics.get(headline_of(section)):
            test = partial(_difference, sides, headline)
    else:
        section["note"] = own.note
        for (a, b), pairing in pairings.items():
            section["warnings"] += [
                prefixed(f"{a} and {b}: ", w) for w in unequal_conditions(pairing)
            ]
    if own is None:
        return section, None, test
    section["own_note"] = own.note
    section["tables"], section["figures"] = own.tables, own.figures or own.tables
    return cast(Section, {**own.values, **section}), own, test


def _difference(sides: Mapping[str, Side], metric: Metric, a: str, b: str) -> Difference:
    return Pairing(sides[a], sides[b]).difference(metric)


def _own_comparison(
    name: str, results: Mapping[str, Result], known: Catalogue, warnings: list[str]
) -> Comparison | None:
    comparer, *others = {result.run["kind"]["compared_by"] for result in results.values()}
    if others or comparer is None:
        return None
    if (kind := comparer_named(comparer, known)) is None:
        warnings.append(
            Shareable(f"{comparer} has a comparison of its own, which needs its file in --loaders.")
        )
        return None
    own = kind.compare_runs(name, {run: result.records for run, result in results.items()})
    warnings += own.warnings if own else ()
    return own


def _add_pairs(
    section: Section,
    pairings: Mapping[tuple[str, str], Pairing],
    metrics: Mapping[str, Metric | None],
) -> None:
    section["warnings"] += [
        Shareable(
            f"{score} is not compared, since it is no mean of the rows and its loader is not "
            "built in."
        )
        for score, metric in metrics.items()
        if metric is None
    ]
    if None in metrics.values():
        log.warning("To compare every score of a loader of your own, name its file with --loaders.")
    section["pairs"] = [
        {
            "a": a,
            "b": b,
            "score": score,
            "higher_is_better": higher_is_better(score, section["runs"].values()),
            **pairing.difference(metric).as_gap(),
            "p_adjusted": None,
            "family": "other",
        }
        for score, metric in metrics.items()
        if metric
        for (a, b), pairing in pairings.items()
    ]
    section["items"] = []
    for (a, b), pairing in pairings.items():
        section["items"].append(items := _paired_items(a, b, pairing))
        found = [*_left_out(items, pairing.changed), *unequal_conditions(pairing)]
        section["warnings"] += [prefixed(f"{a} and {b}: ", warning) for warning in found]
    section["note"] = Shareable("Runs are paired by id, on the items that both scored.")


def _paired_items(a: str, b: str, pairing: Pairing) -> PairedItems:
    first, second = pairing.a, pairing.b
    return {
        "a": a,
        "b": b,
        "paired": len(pairing.items),
        "in_a": first.items,
        "in_b": second.items,
        "changed": len(pairing.changed),
        "right_only_in_a": len(pairing.items & (first.right - second.right)),
        "right_only_in_b": len(pairing.items & (second.right - first.right)),
    }


def _left_out(items: PairedItems, changed: Sequence[str]) -> list[str]:
    warnings: list[str] = []
    if changed:
        shown = ", ".join(changed[:SHOWN_IDS]) + (", ..." if len(changed) > SHOWN_IDS else "")
        text = f"{len(changed):,} items are not paired, since their question or gold differs"
        warnings.append(Shareable(text, f": {shown}."))
    if items["paired"] < max(items["in_a"], items["in_b"]):
        warnings.append(
            Shareable(
                f"The difference uses the {items['paired']:,} items in common that both scored, "
                f"of {items['in_a']:,} and {items['in_b']:,}."
            )
        )
    return warnings


def _check_something_was_compared(sections: Sections, runs: Mapping[str, Run]) -> None:
    shared = {name: part for name, part in sections.items() if len(part["runs"]) > 1}
    if not shared:
        held = "; ".join(f"{name} has {', '.join(run)}" for name, run in runs.items())
        raise DataError(f"The runs have no benchmark in common: {held}.")
    if not any("tables" in p or any(pair["n"] for pair in p["pairs"]) for p in shared.values()):
        reasons = [f"  {name}: {w}" for name, part in shared.items() for w in part["warnings"]]
        raise DataError("\n".join(["No item can be paired. Run both on the same items.", *reasons]))
