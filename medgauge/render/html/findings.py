"""The sentences with which the report answers what its reader came for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from medgauge.metrics.stats.intervals import ALPHA, in_words
from medgauge.render.html.plots import marks
from medgauge.render.paper.leaderboard import scale_of
from medgauge.results.comparison import (
    Pair,
    Section,
    Sections,
    headline_of,
    higher_is_better,
    run_summary,
)
from medgauge.results.layout import MACRO_AVERAGE
from medgauge.results.types import Result

MOST_FINDINGS = 6


class Finding(NamedTuple):
    sentence: str
    marks: Sequence[str] = ()


def of_a_run(results: Mapping[str, Result], model_of: Mapping[str, str]) -> list[Finding]:
    plain = {name: result for name, result in results.items() if "stress" not in result.metrics}
    return _first([_score(name, result, model_of[name]) for name, result in plain.items()])


def of_a_comparison(comparison: Sections) -> list[Finding]:
    """The average comes first, and a benchmark without a test last."""
    found = []
    for name in sorted(comparison, key=lambda n: (n != MACRO_AVERAGE, "best" not in comparison[n])):
        part = comparison[name]
        if len(part["runs"]) > 1 and not any("stress" in held for held in part["runs"].values()):
            count = len(part.get("benchmarks", ()))
            where = (
                f"On the average of {count} benchmarks" if name == MACRO_AVERAGE else f"On {name}"
            )
            said = dict.fromkeys(mark for held in part["runs"].values() for mark in marks(held))
            found.append(Finding(f"{where}, {_verdict(part)}", list(said)))
    return _first(found)


def _first(found: list[Finding]) -> list[Finding]:
    if len(found) <= MOST_FINDINGS + 1:
        return found
    rest = f"The scores below cover {len(found) - MOST_FINDINGS} more benchmarks."
    return [*found[:MOST_FINDINGS], Finding(rest)]


def _score(name: str, result: Result, model: str) -> Finding:
    part: Section = {"runs": {"": run_summary(result)}}
    headline, said = headline_of(part), marks(result.metrics, result.run)
    score, who = result.metrics["scores"].get(headline), model.rstrip("/").rpartition("/")[2]
    if score is None or score["value"] is None:
        return Finding(f"{who} has no score on {name}.", said)
    in_percent, higher = scale_of(part) > 1, higher_is_better(headline, part["runs"].values())
    number = "{:.1%}".format if in_percent else "{:.2f}".format
    ends = in_words(score["low"], score["high"], number)
    measure = headline + " (lower is better)" * (not higher)
    sentence = f"On {name}, {who} scores {number(score['value'])} in {measure}, {ends}."
    if baselines := result.metrics.get("baselines", {}):
        hardest = (max if higher else min)(baselines, key=lambda each: baselines[each]["value"])
        bar, near = baselines[hardest]["value"], score["low"] if higher else score["high"]
        beats = near is not None and (near > bar if higher else near < bar)
        verb = "beats" if beats else "is not shown to beat"
        sentence += f" That {verb} the {hardest.replace('_', ' ')} baseline of {number(bar)}."
    return Finding(sentence, said)


def _verdict(part: Section) -> str:
    pairs = [pair for pair in part.get("pairs", ()) if pair["family"] != "other"]
    if not (best := part.get("best")) or not pairs:
        return "the runs are not tested against each other. Its section shows how they compare."
    if len(part["runs"]) == 2:
        return _difference(pairs[0], part)
    sentence = f"{_listed(best)} {'has' if len(best) == 1 else 'share'} the best score."
    if rivals := part.get("not_worse"):
        return f"{sentence} No difference is shown from {_listed(rivals)}."
    against = [p for p in pairs if (p["a"] in best) != (p["b"] in best) and p["difference"]]
    if len(against) < len(best) * (len(part["runs"]) - len(best)) or not against:
        return sentence
    nearest = min(against, key=lambda pair: abs(pair["difference"] or 0))
    return f"{sentence} Against its nearest rival, {_difference(nearest, part)}"


def _difference(pair: Pair, part: Section) -> str:
    if pair["difference"] is None:
        return f"{pair['a']} and {pair['b']} have no scored item in common."
    scale = scale_of(part)
    leads = (pair["difference"] >= 0) == pair["higher_is_better"]
    ahead, behind = (pair["a"], pair["b"]) if leads else (pair["b"], pair["a"])
    sign = scale if pair["difference"] >= 0 else -scale
    low, high = [None if e is None else sign * e + 0.0 for e in (pair["low"], pair["high"])][
        :: 1 if sign > 0 else -1
    ]

    def number(value: float) -> str:
        return f"{value:.{1 if scale > 1 else 2}f}".replace("-", "−")

    size = f"{number(abs(scale * pair['difference']))}{' points' * (scale > 1)}"
    ends = in_words(low, high, number)
    if pair["p_adjusted"] is not None and pair["p_adjusted"] < ALPHA:
        return f"{ahead} is ahead of {behind} by {size}, {ends}."
    alone = pair["p"] is not None and pair["p"] < ALPHA
    why = ", once the number of comparisons is allowed for" * alone
    lean = f" in favour of {ahead}" * bool(pair["difference"])
    gap = f"The gap is {size}{lean}, {ends}."
    return f"no difference is shown between {ahead} and {behind}{why}. {gap}"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
