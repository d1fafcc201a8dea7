"""The metrics behind saved scores, found without running any code that a run folder names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields

from medgauge.benchmarks.kinds.base import Options
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.summary import scored
from medgauge.planning.discovery import Catalogue
from medgauge.results.folders import Result


def metrics_of(results: Sequence[Result], known: Catalogue) -> dict[str, Metric | None]:
    """For each score that all the results have, the headline first: a metric that gives it again.

    A user's loader may share a name with ours, so a metric counts only if it gives every saved
    value from the saved rows. None where nothing does.
    """
    built_in = _built_in(results[0], known)
    found: dict[str, Metric | None] = {}
    for score in results[0].metrics["scores"]:
        if all(score in result.metrics["scores"] for result in results):
            candidates = filter(None, [built_in.get(score), _mean(score, results)])
            fitting = (m for m in candidates if all(_gives(m, score, r) for r in results))
            found[score] = next(fitting, None)
    return found


def _built_in(result: Result, known: Catalogue) -> Mapping[str, Metric]:
    saved = result.run["benchmark"]
    options = Options(**{f.name: saved[f.name] for f in fields(Options) if f.name in saved})
    for loader in known.loaders:
        if loader.name == saved["name"] and options.variant in ("", *loader.variants):
            metrics = loader(options).metrics()
            if metrics.keys() >= result.metrics["scores"].keys():
                return metrics
    return {}


def _mean(score: str, results: Sequence[Result]) -> Metric:
    values = (row["scores"].get(score, 0) for result in results for row in result.records)
    is_share = all(0 <= value <= 1 for value in values)
    return Mean(score, bounds=(0.0, 1.0) if is_share else (-math.inf, math.inf))


def _gives(metric: Metric, score: str, result: Result) -> bool:
    rows = list(filter(metric.uses, scored(result.records)))
    saved, again = result.metrics["scores"][score]["value"], metric.value(rows) if rows else None
    if saved is None or again is None:
        return saved is again
    return math.isclose(saved, again, abs_tol=1e-9)
