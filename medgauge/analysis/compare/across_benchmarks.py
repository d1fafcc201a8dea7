"""What spans the benchmarks of a comparison: adjusted p-values, and the macro average."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from medgauge.analysis.compare.leaders import Test, add_leaders
from medgauge.analysis.compare.runs import Run
from medgauge.metrics.scores import Estimate
from medgauge.metrics.stats.paired import Difference, holm, macro_average, macro_difference
from medgauge.results.comparison import Pair, RunSummary, Section, Sections
from medgauge.results.types import Result
from medgauge.utils.types import scored
from medgauge.utils.types.shareable import Shareable

HEADLINE = "headline"
ACCURACY = "accuracy"


def adjust(sections: Sections) -> None:
    """Side scores get a family of their own, so that adding one costs the headlines no power."""
    pairs = []
    for section in sections.values():
        first = next(iter(section["runs"].values()))
        for pair in section.get("pairs", ()):
            # A stress test has no main score of its own.
            if "stress" not in first and pair["score"] == next(iter(first["scores"])):
                pair["family"] = "headline"
            pairs.append(pair)
    for family in ("headline", "other"):
        _holm([pair for pair in pairs if pair["family"] == family])


def _holm(pairs: Sequence[Pair]) -> None:
    tested = [(pair, pair["p"]) for pair in pairs if pair["p"] is not None]
    for (pair, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        pair["p_adjusted"] = adjusted


def macro_section(
    sections: Sections, runs: Mapping[str, Run], tests: Mapping[str, Test]
) -> Section | None:
    """It has a benchmark's shape, so that a script can loop over comparison.json."""
    in_all = {
        name: pairs
        for name, section in sections.items()
        if (pairs := [pair for pair in section.get("pairs", ()) if pair["family"] == "headline"])
        and len(section["runs"]) == len(runs)
        and name in tests
    }
    names = _alike(in_all, sections, runs) if len(in_all) > 1 else []
    if len(names) < 2:
        return None
    averaged: list[Pair] = []
    for couple in zip(*(in_all[name] for name in names), strict=True):
        parts = [Difference(p["difference"], p["low"], p["high"], p["p"], p["n"]) for p in couple]
        gap = macro_difference(parts).as_gap()
        first: Pair = couple[0]
        averaged.append({**first, **gap, "score": HEADLINE, "family": "macro", "p_adjusted": None})
    _holm(averaged)
    macro: Section = {
        "benchmarks": names,
        "pairs": averaged,
        "runs": {run: _average({n: sections[n]["runs"][run] for n in names}) for run in runs},
        "note": f"The mean of the headline scores of {', '.join(names)}, with equal weights.",
        "warnings": [],
    }
    add_leaders(macro, lambda a, b: macro_difference([tests[name](a, b) for name in names]))
    return macro


def _alike(
    in_all: Mapping[str, Sequence[Pair]], sections: Sections, runs: Mapping[str, Run]
) -> list[str]:
    """The benchmarks that can be averaged. Each of the others gets a warning that says why."""
    reasons, measures = {}, {}
    for name, (pair, *_) in in_all.items():
        results = [run[name] for run in runs.values()]
        if not _is_a_share(sections[name], pair):
            reasons[name] = "which takes only scores from 0 to 1 on which higher is better"
        elif any(result.run["data"]["source"] == "demo" for result in results):
            reasons[name] = "since its items are made up"
        elif not all(result.metrics["complete"] for result in results):
            reasons[name] = "since a run of it is incomplete"
        else:
            is_accuracy = all(_counts_right_answers(result, pair["score"]) for result in results)
            measures[name] = ACCURACY if is_accuracy else pair["score"]
    counts = Counter(measures.values())
    chosen = max(counts, key=lambda measure: (counts[measure], measure == ACCURACY), default="")
    for name, measure in measures.items():
        if measure != chosen:
            reasons[name] = f"since {measure} is not on the scale of {chosen}"
    for name, reason in reasons.items():
        sections[name]["warnings"].append(Shareable(f"It is in no macro average, {reason}."))
    return [name for name in in_all if name not in reasons]


def _counts_right_answers(result: Result, score: str) -> bool:
    verdicts = [row["correct"] for row in scored(result.records)]
    value = result.metrics["scores"][score]["value"]
    if score == ACCURACY or None in verdicts or value is None:
        return score == ACCURACY
    return math.isclose(value, verdicts.count(True) / len(verdicts), abs_tol=1e-9)


def _is_a_share(section: Section, pair: Pair) -> bool:
    """A folder of format 1 states no range, so there the score's own interval must tell."""
    ends = []
    for run in section["runs"].values():
        definition, score = run["definitions"][pair["score"]], run["scores"][pair["score"]]
        if definition["formula"] or definition["min"] is not None or definition["max"] is not None:
            ends += [definition["min"], definition["max"]]
        else:
            ends += [score["low"] or 0, score["high"] or 0]
    return pair["higher_is_better"] and all(end is not None and 0 <= end <= 1 for end in ends)


def _average(by_benchmark: Mapping[str, RunSummary]) -> RunSummary:
    summaries = by_benchmark.values()
    caveats = [f"{c} in {n}" for n, s in by_benchmark.items() if (c := s.get("headline_caveat"))]
    estimates = [Estimate(**next(iter(summary["scores"].values()))) for summary in summaries]
    return {
        "scores": {HEADLINE: macro_average(estimates).as_score()},
        "definitions": {
            HEADLINE: {
                "description": "The mean of the benchmarks' headline scores, with equal weights.",
                "higher_is_better": True,
                "min": 0.0,
                "max": 1.0,
                "formula": None,
            }
        },
        "rows": sum(summary["rows"] for summary in summaries),
        "rows_scored": sum(summary["rows_scored"] for summary in summaries),
        "complete": all(summary["complete"] for summary in summaries),
        "partial": any(summary["partial"] for summary in summaries),
        "headline_caveat": " and ".join(caveats) or None,
    }
