"""The content of comparison.json."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from pathlib import Path

from medgauge.analysis.compare.conditions import unequal_conditions
from medgauge.analysis.compare.runs import Run
from medgauge.analysis.compare.saved_metrics import metrics_of
from medgauge.benchmarks.milu import agreement
from medgauge.metrics.scores import Estimate, Metric
from medgauge.metrics.stats.paired import (
    Difference,
    difference,
    holm,
    macro_average,
    macro_difference,
)
from medgauge.metrics.stats.summary import scored
from medgauge.planning.discovery import Catalogue, catalogue
from medgauge.results.folders import MACRO_AVERAGE, Result
from medgauge.utils.errors import DataError
from medgauge.utils.types import Json, Record

SHOWN_IDS = 5
OF_EACH_RUN = ("scores", "baselines", "counts", "rows", "rows_scored", "complete", "partial")


def compare(runs: Mapping[str, Run], output: Path) -> Json:
    known = catalogue()
    comparison: Json = {}
    for name in dict.fromkeys(name for run in runs.values() for name in run):
        results = {run: held[name] for run, held in runs.items() if name in held}
        part = _benchmark(name, results, known, output)
        if lacking := [run for run in runs if run not in results]:
            part["warnings"].append(f"It is missing from {', '.join(lacking)}.")
        comparison[name] = part | {"runs": {run: _summary(r) for run, r in results.items()}}
    _check_something_was_compared(comparison, runs)
    _adjust(comparison)
    if macro := _macro(comparison, list(runs)):
        comparison[MACRO_AVERAGE] = macro
    return comparison


def _summary(result: Result) -> Json:
    kept = (*OF_EACH_RUN, "judge", "stress", "warnings")
    about = {"folder": result.run["folder"], "model": result.run["model"].get("model")}
    return about | {key: result.metrics[key] for key in kept if key in result.metrics}


def _benchmark(name: str, results: Mapping[str, Result], known: Catalogue, output: Path) -> Json:
    if len(results) < 2:
        return {"pairs": [], "warnings": []}
    couples = list(combinations(results, 2))
    if all(map(agreement.applies_to, results.values())):
        part = agreement.compare_agreement(name, results, output)
        for a, b in couples:
            unequal = unequal_conditions(results[a], results[b], ())
            part["warnings"] += [f"{a} and {b}: {warning}" for warning in unequal]
        return part
    metrics = metrics_of(list(results.values()), known)
    pairs: list[Json] = []
    items: list[Json] = []
    warnings = [
        f"{score} is not compared, since it is no mean of the rows and its loader is not built in."
        for score, metric in metrics.items()
        if metric is None
    ]
    for a, b in couples:
        first, second, changed = _paired_rows(results[a], results[b])
        items.append({"a": a, "b": b, **_items(results[a], results[b], first, second, changed)})
        unequal = unequal_conditions(results[a], results[b], {row["id"] for row in first})
        warnings += [f"{a} and {b}: {w}" for w in [*_left_out(items[-1], changed), *unequal]]
        pairs += [
            {"a": a, "b": b, "score": score, **_pair(metric, first, second)}
            for score, metric in metrics.items()
            if metric
        ]
    pairs.sort(key=lambda pair: list(metrics).index(pair["score"]))
    note = "Runs are paired by id, on the items that both scored."
    return {"pairs": pairs, "items": items, "note": note, "warnings": warnings}


def _paired_rows(a: Result, b: Result) -> tuple[list[Record], list[Record], list[str]]:
    """Each side's rows of the items that both scored, and the ids that name different items."""
    sides = [scored(side.records) for side in (a, b)]
    first, second = ({row["id"]: row["content_hash"] for row in rows} for rows in sides)
    same = {item for item, content in first.items() if second.get(item) == content}
    changed = [item for item in first if item in second and item not in same]
    rows_a, rows_b = ([row for row in rows if row["id"] in same] for rows in sides)
    return rows_a, rows_b, changed


def _items(
    a: Result, b: Result, first: Sequence[Record], second: Sequence[Record], changed: Sequence[str]
) -> Json:
    right_a, right_b = ({r["id"] for r in rows if r.get("correct")} for rows in (first, second))
    return {
        "paired": len({row["id"] for row in first}),
        "in_a": len({row["id"] for row in a.records}),
        "in_b": len({row["id"] for row in b.records}),
        "changed": len(changed),
        "right_only_in_a": len(right_a - right_b),
        "right_only_in_b": len(right_b - right_a),
    }


def _left_out(items: Json, changed: Sequence[str]) -> list[str]:
    warnings = []
    if changed:
        shown = ", ".join(changed[:SHOWN_IDS]) + (", ..." if len(changed) > SHOWN_IDS else "")
        warnings.append(
            f"{len(changed):,} items are not paired, since their question or gold differs: {shown}."
        )
    if items["paired"] < max(items["in_a"], items["in_b"]):
        warnings.append(
            f"The difference uses the {items['paired']:,} items in common that both scored, of "
            f"{items['in_a']:,} and {items['in_b']:,}."
        )
    return warnings


def _pair(metric: Metric, first: Sequence[Record], second: Sequence[Record]) -> Json:
    return asdict(difference(metric, first, second)) | {"p_adjusted": None}


def _check_something_was_compared(comparison: Json, runs: Mapping[str, Run]) -> None:
    shared = {name: part for name, part in comparison.items() if len(part["runs"]) > 1}
    if not shared:
        held = "; ".join(f"{name} has {', '.join(run)}" for name, run in runs.items())
        raise DataError(f"The runs have no benchmark in common: {held}.")
    if not any("paper" in p or any(pair["n"] for pair in p["pairs"]) for p in shared.values()):
        reasons = [f"  {name}: {w}" for name, part in shared.items() for w in part["warnings"]]
        raise DataError("\n".join(["No item can be paired. Run both on the same items.", *reasons]))


def _headline(part: Json) -> str | None:
    """None for what is no benchmark's own main score: agreement, or a stress test."""
    first = next(iter(part["runs"].values()))
    return None if "paper" in part or "stress" in first else next(iter(first["scores"]), None)


def _adjust(comparison: Json) -> None:
    """Side scores get a family of their own, so that adding one costs the headlines no power."""
    families: dict[str, list[Json]] = {"headline": [], "other": []}
    for part in comparison.values():
        for pair in part.get("pairs", ()):
            pair["family"] = "headline" if pair["score"] == _headline(part) else "other"
            families[pair["family"]].append(pair)
    for family in families.values():
        _holm(family)


def _holm(pairs: Sequence[Json]) -> None:
    tested = [pair for pair in pairs if pair["p"] is not None]
    for pair, adjusted in zip(tested, holm([pair["p"] for pair in tested]), strict=True):
        pair["p_adjusted"] = adjusted


def _macro(comparison: Json, runs: Sequence[str]) -> Json:
    """It has a benchmark's shape, so that a script can loop over comparison.json."""
    headlines = {
        name: pairs
        for name, part in comparison.items()
        if (pairs := [p for p in part.get("pairs", ()) if p["family"] == "headline"])
        and len(part["runs"]) == len(runs)
    }
    if len(headlines) < 2:
        return {}
    pairs = []
    for couple in zip(*headlines.values(), strict=True):
        parts = [Difference(p["difference"], p["low"], p["high"], p["p"], p["n"]) for p in couple]
        names = {"a": couple[0]["a"], "b": couple[0]["b"], "score": "headline", "family": "macro"}
        pairs.append(names | asdict(macro_difference(parts)) | {"p_adjusted": None})
    _holm(pairs)
    return {
        "benchmarks": list(headlines),
        "pairs": pairs,
        "runs": {run: _macro_of([comparison[n]["runs"][run] for n in headlines]) for run in runs},
        "note": f"The mean of the headline scores of {', '.join(headlines)}, with equal weights.",
        "warnings": [],
    }


def _macro_of(summaries: Sequence[Json]) -> Json:
    estimates = [Estimate(**next(iter(summary["scores"].values()))) for summary in summaries]
    return {
        "scores": {"headline": asdict(macro_average(estimates))},
        "rows": sum(summary["rows"] for summary in summaries),
        "rows_scored": sum(summary["rows_scored"] for summary in summaries),
        "complete": all(summary["complete"] for summary in summaries),
        "partial": any(summary["partial"] for summary in summaries),
    }
