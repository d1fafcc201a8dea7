"""--report_to: a run's settings and scores in MLflow or Weights & Biases.

They are built from what can be shared, since a tracker is another machine and other readers.
"""

import logging
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path

from medgauge.results.restriction import results_in
from medgauge.results.sharing import for_sharing
from medgauge.results.types import Result
from medgauge.utils.extras import require_extra

log = logging.getLogger(__name__)

PROJECT = "medgauge"
UNFIT_FOR_A_KEY = re.compile(r"[^\w./ -]")
LONGEST_VALUE = 500
Settings = Mapping[str, str]
Scores = Mapping[str, float]


def check_trackers(names: Collection[str]) -> None:
    for name in names:
        require_extra(name, name, f"--report_to {name}")


def report_to(trackers: Collection[str], output: Path, names: Collection[str]) -> None:
    """One tracked run holds these results of the output path."""
    results = [result for name, result in for_sharing(results_in(output)).items() if name in names]
    if not results:
        return
    settings = {
        _key(k): str(v)[:LONGEST_VALUE] for r in results for k, v in _settings(r) if v is not None
    }
    scores = {_key(k): float(v) for r in results for k, v in _scores(r) if v is not None}
    for tracker in dict.fromkeys(trackers):
        try:
            TRACKERS[tracker](output, settings, scores)
        except Exception as error:  # noqa: BLE001 - shown, and no score depends on it
            log.warning("Could not log to %s: %s. The results are saved.", tracker, error)


def _key(text: str) -> str:
    return UNFIT_FOR_A_KEY.sub("_", text)


def _settings(result: Result) -> Iterator[tuple[str, object]]:
    run, name = result.run, result.name
    yield "medgauge", run["packages"]["medgauge"]
    yield from ((key, run["model"].get(key)) for key in ("model", "engine", "revision", "dtype"))
    yield from ((f"{name}/{key}", value) for key, value in run["sampling"].items())
    yield f"{name}/version", run["benchmark"]["version"]
    yield f"{name}/data", run["data"]["revision"] or run["data"]["sha256"]
    yield f"{name}/repeats", run["items"]["repeats"]
    yield f"{name}/examples", run["fewshot"]["count"] if "fewshot" in run else 0
    yield f"{name}/judge", result.metrics.get("judge")
    yield f"{name}/protocol", "; ".join(run["kind"]["methods"]) or None


def _scores(result: Result) -> Iterator[tuple[str, float | None]]:
    metrics, name = result.metrics, result.name
    for score, estimate in metrics["scores"].items():
        yield f"{name}/{score}", estimate["value"]
        yield f"{name}/{score}_low", estimate["low"]
        yield f"{name}/{score}_high", estimate["high"]
    yield f"{name}/complete", metrics["complete"]
    yield f"{name}/partial", metrics["partial"]
    yield from ((f"{name}/rows_{status}", count) for status, count in metrics["counts"].items())


def _mlflow(output: Path, settings: Settings, scores: Scores) -> None:
    import mlflow

    if not mlflow.active_run() and not os.environ.keys() & {
        "MLFLOW_EXPERIMENT_NAME",
        "MLFLOW_EXPERIMENT_ID",
    }:
        mlflow.set_experiment(PROJECT)
    with mlflow.start_run(run_name=output.resolve().name, nested=bool(mlflow.active_run())):
        mlflow.log_params(dict(settings))
        mlflow.log_metrics(dict(scores))


def _wandb(output: Path, settings: Settings, scores: Scores) -> None:
    import wandb

    # It would else send the command line, which can hold keys, and all that is printed.
    bare = wandb.Settings(
        console="off",
        x_disable_meta=True,
        x_disable_stats=True,
        x_save_requirements=False,
        disable_git=True,
        disable_code=True,
    )
    run = wandb.init(
        project=os.environ.get("WANDB_PROJECT", PROJECT),
        name=output.resolve().name,
        dir=os.environ.get("WANDB_DIR", output),
        config=dict(settings),
        settings=bare,
        reinit="create_new",
    )
    run.log(dict(scores))
    run.finish()


TRACKERS: Mapping[str, Callable[[Path, Settings, Scores], None]] = {
    "mlflow": _mlflow,
    "wandb": _wandb,
}
