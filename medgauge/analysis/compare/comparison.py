"""The content of comparison.json."""

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import cast

from medgauge.analysis.compare.across_benchmarks import adjust, macro_section
from medgauge.analysis.compare.conditions import unequal_conditions
from medgauge.analysis.compare.runs import Run
from medgauge.analysis.compare.saved_kinds import comparer_named, metrics_of
from medgauge.benchmarks import Comparison
from medgauge.metrics.stats.paired import difference
from medgauge.planning.discovery import Catalogue
from medgauge.results.comparison import (
    Pair,
    PairedItems,
    Section,
    Sections,
    higher_is_better,
    run_summary,
)
from medgauge.results.layout import MACRO_AVERAGE
from medgauge.results.types import Result
from medgauge.utils.errors import DataError
from medgauge.utils.types import Record, scored
from medgauge.utils.types.shareable import Shareable, prefixed

log = logging.getLogger(__name__)

SHOWN_IDS = 5
Files = Mapping[str, object]


def compare(runs: Mapping[str, Run], known: Catalogue) -> tuple[Sections, dict[str, Files]]:
    """The comparison, and for each benchmark the further files that its kind adds."""
    sections: Sections = {}
    files: dict[str, Files] = {}
    for name in dict.fromkeys(name for run in runs.values() for name in run):
        results = {run: held[name] for run, held in runs.items() if name in held}
        sections[name] = section = _section(name, results, known, files)
        if lacking := [run for run in runs if run not in results]:
            section["warnings"].append(Shareable(f"It is missing from {', '.join(lacking)}."))
    _check_something_was_compared(sections, runs)
    adjust(sections)
    if macro := macro_section(sections, list(runs)):
        sections[MACRO_AVERAGE] = macro
    return sections, files


def _section(
    name: str, results: Mapping[str, Result], known: Catalogue, files: dict[str, Files]
) -> Section:
    section: Section = {"runs": {run: run_summary(r) for run, r in results.items()}, "warnings": []}
    if len(results) < 2:
        return {**section, "pairs": []}
    own = _own_comparison(name, results, known, section["warnings"])
    if own is None or own.paired:
        _add_pairs(section, results, known)
    else:
        section["note"] = own.note
        for a, b in combinations(results, 2):
            unequal = unequal_conditions(results[a], results[b], ())
            section["warnings"] += [prefixed(f"{a} and {b}: ", warning) for warning in unequal]
    if own is None:
        return section
    files[name] = own.files
    section["own_note"] = own.note
    section["tables"], section["figures"] = own.tables, own.figures or own.tables
    return cast(Section, {**own.values, **section})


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


def _add_pairs(section: Section, results: Mapping[str, Result], known: Catalogue) -> None:
    metrics = metrics_of(list(results.values()), known)
    pairs: list[Pair] = []
    items: list[PairedItems] = []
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
    for a, b in combinations(results, 2):
        first, second, changed = _paired_rows(results[a], results[b])
        right_a, right_b = ({r["id"] for r in rows if r["correct"]} for rows in (first, second))
        paired = {row["id"] for row in first}
        items.append(
            {
                "a": a,
                "b": b,
                "paired": len(paired),
                "in_a": len({row["id"] for row in results[a].records}),
                "in_b": len({row["id"] for row in results[b].records}),
                "changed": len(changed),
                "right_only_in_a": len(right_a - right_b),
                "right_only_in_b": len(right_b - right_a),
            }
        )
        found = [
            *_left_out(items[-1], changed),
            *unequal_conditions(results[a], results[b], paired),
        ]
        section["warnings"] += [prefixed(f"{a} and {b}: ", warning) for warning in found]
        pairs += [
            {
                "a": a,
                "b": b,
                "score": score,
                "higher_is_better": higher_is_better(score, section["runs"].values()),
                **difference(metric, first, second).as_gap(),
                "p_adjusted": None,
                "family": "other",
            }
            for score, metric in metrics.items()
            if metric
        ]
    pairs.sort(key=lambda pair: list(metrics).index(pair["score"]))
    section["pairs"], section["items"] = pairs, items
    section["note"] = Shareable("Runs are paired by id, on the items that both scored.")


def _paired_rows(a: Result, b: Result) -> tuple[list[Record], list[Record], list[str]]:
    """Each side's rows of the items that both scored, and the ids that name different items."""
    sides = [scored(side.records) for side in (a, b)]
    first, second = ({row["id"]: row["content_hash"] for row in rows} for rows in sides)
    same = {item for item, content in first.items() if second.get(item) == content}
    changed = [item for item in first if item in second and item not in same]
    rows_a, rows_b = ([row for row in rows if row["id"] in same] for rows in sides)
    return rows_a, rows_b, changed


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
