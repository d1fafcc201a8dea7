"""The metrics and the kind behind saved results, found without running code that a folder names."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pydantic import ValidationError

from medgauge.benchmarks import Benchmark
from medgauge.metrics.scores import Mean, Metric, rebuilt
from medgauge.metrics.stats.calibration import CALIBRATION
from medgauge.metrics.stats.votes import ALL_CORRECT, MAJORITY
from medgauge.planning.discovery import Catalogue
from medgauge.results.types import Result
from medgauge.utils.types import scored

OF_ANY_KIND: Mapping[str, Metric] = {**CALIBRATION, **MAJORITY, **ALL_CORRECT}


def comparer_named(name: str, known: Catalogue) -> type[Benchmark] | None:
    """The class of this name that has its own `compare_runs`."""
    bases = (base for kind in known.kinds for base in kind.__mro__ if issubclass(base, Benchmark))
    return next((b for b in bases if b.__name__ == name and "compare_runs" in vars(b)), None)


def metrics_of(results: Sequence[Result], known: Catalogue) -> dict[str, Metric | None]:
    """For each score that all the results have, the headline first: a metric that gives it again.

    A user's loader may share a name with ours, so a metric counts only if it gives every saved
    value from the saved rows. None where nothing does.
    """
    loaders = {**_of_its_kind(results[0], known), **_of_its_loader(results[0], known)}
    found: dict[str, Metric | None] = {}
    for score in results[0].metrics["scores"]:
        if all(score in result.metrics["scores"] for result in results):
            saved = [rebuilt(d) for r in results if (d := r.metrics["definitions"].get(score))]
            candidates = filter(
                None, [*saved, loaders.get(score), OF_ANY_KIND.get(score), _mean(score, results)]
            )
            fitting = (m for m in candidates if all(_gives(m, score, r) for r in results))
            found[score] = next(fitting, None) or _mean_of_another_key(score, results)
    return found


def _of_its_kind(result: Result, known: Catalogue) -> Mapping[str, Metric]:
    kind = comparer_named(result.run["kind"]["compared_by"] or "", known)
    return kind.saved_metrics(result.records) if kind else {}


def _of_its_loader(result: Result, known: Catalogue) -> Mapping[str, Metric]:
    saved = result.run["benchmark"]
    for loader in known.loaders:
        if loader.name == saved["name"] and saved["variant"] in ("", *loader.variants):
            wanted = loader.options_type()
            # A loader may learn what its metrics are only from its data, which is not here.
            with suppress(ValidationError, AttributeError):
                options = {name: v for name, v in saved.items() if name in wanted.model_fields}
                metrics = loader(wanted.model_validate(options)).metrics()
                if metrics.keys() >= result.metrics["scores"].keys():
                    return metrics
    return {}


def _mean(score: str, results: Sequence[Result]) -> Metric:
    values = (row["scores"].get(score, 0) for result in results for row in result.records)
    is_share = all(0 <= value <= 1 for value in values)
    return Mean(score, bounds=(0.0, 1.0) if is_share else (-math.inf, math.inf))


def _mean_of_another_key(score: str, results: Sequence[Result]) -> Metric | None:
    """Format 1 does not say which key a score is the mean of. Where two fit, neither is taken."""
    if any(result.run["format"] > 1 for result in results):
        return None
    keys = {key for result in results for row in result.records for key in row["scores"]}
    means = (_mean(key, results) for key in keys)
    fitting = [mean for mean in means if all(_gives(mean, score, r) for r in results)]
    return fitting[0] if len(fitting) == 1 else None


def _gives(metric: Metric, score: str, result: Result) -> bool:
    rows = list(filter(metric.uses, scored(result.records)))
    saved, again = result.metrics["scores"][score]["value"], metric.value(rows) if rows else None
    if saved is None or again is None:
        return saved is again
    return math.isclose(saved, again, abs_tol=1e-9)
