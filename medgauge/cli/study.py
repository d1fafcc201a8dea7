"""Several models, one after the other, and then their comparison."""

import gc
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from medgauge.cli import compare, evaluate, terminal
from medgauge.cli.commands import BAD_INPUT, INCOMPLETE, RESUME
from medgauge.config.settings import Settings
from medgauge.config.study import Values, models_of, name_of, read_study
from medgauge.models.base import ModelFunction
from medgauge.results.identity import distinct_names
from medgauge.results.layout import METRICS
from medgauge.running.evaluation import Finished
from medgauge.utils.errors import MedgaugeError, RunStopped, SettingsError
from medgauge.utils.extras import calls_for_an_install

log = logging.getLogger(__name__)


@dataclass
class Study:
    runs: list[Finished] = field(default_factory=list)
    errors: list[tuple[str, Exception]] = field(default_factory=list)
    """What kept a model, or the comparison, from running."""


def main(models: Sequence[Values]) -> int:
    study = run_study(models)
    codes = [evaluate.exit_code(finished) for finished in study.runs]
    for name, error in study.errors:
        terminal.error(f"{name}: {error}")
        is_input = isinstance(error, MedgaugeError) and not isinstance(error, RunStopped)
        codes.append(BAD_INPUT if is_input else INCOMPLETE)
    if unfinished := [str(finished.output) for finished in study.runs if not finished.complete]:
        again = (
            RESUME if any(each.rerun_may_help for each in study.runs) else "See the causes above."
        )
        terminal.error(f"These runs are incomplete: {', '.join(unfinished)}. {again}")
    for steps in dict.fromkeys(evaluate.left_out(each) for each in study.runs if each.unavailable):
        terminal.error(steps)
    return min(filter(None, codes), default=0)


def results_by_name(given: Mapping[str, object], models: object) -> dict[str, dict[str, object]]:
    """For a caller's program."""
    if isinstance(models, Mapping):
        models = [{"model_path": name, "model": function} for name, function in models.items()]
    if not (each := models_of({**given, "models": models})):
        raise SettingsError(
            "A study needs `models`, or several in `model_path`. Else use evaluate."
        )
    study = run_study(each)
    if study.errors:
        raise study.errors[0][1]
    names = distinct_names([finished.output for finished in study.runs])
    return dict(zip(names, map(evaluate.results_of, study.runs), strict=True))


def run_study(models: Sequence[Values]) -> Study:
    study, everyone = Study(), read_study(models)
    for number, (values, settings) in enumerate(zip(models, everyone, strict=True), 1):
        log.info("Model %d of %d: %s", number, len(models), name := name_of(settings))
        try:
            finished = evaluate.run_and_show(settings, cast(ModelFunction, values.get("model")))
        except Exception as error:  # One model's failure does not cost the user the others.
            if calls_for_an_install(error):
                raise
            log.error(
                "%s did not run: %s", name, error, exc_info=not isinstance(error, MedgaugeError)
            )
            # Its traceback would keep the model's weights.
            study.errors.append((name, error.with_traceback(None)))
        else:
            finished.last_saved = None
            study.runs.append(finished)
        gc.collect()
    try:
        _compare(study.runs, everyone)
    except MedgaugeError as error:
        study.errors.append(("The comparison", error))
    return study


def _compare(runs: Sequence[Finished], everyone: Sequence[Settings]) -> None:
    if len({run.output for run in runs}) < len(runs):
        raise SettingsError(
            "Two of the models were given one folder, where the first one's results are now under "
            "earlier/. Give each entry of `models` an output_path of its own."
        )
    names = dict.fromkeys(name for finished in runs for name in finished.metrics)
    held = [[run.output / name for name in names if _has_a_score(run, name)] for run in runs]
    if sum(map(bool, held)) < 2:
        return
    pattern = next((each.output_path for each in everyone if "{}" in each.output_path), None)
    output = (
        Path(pattern.replace("{}", "comparison"))
        if pattern
        else runs[0].output.with_name("comparison")
    )
    # The user has named these files, and the study has already run them.
    entries = (
        re.sub(r"(?<=\.py):[^/]*$", "", name) for each in everyone for name in each.eval_datasets
    )
    compare.write_and_show(
        [folder for folders in held for folder in folders],
        output.expanduser(),
        loaders=[Path(entry) for entry in dict.fromkeys(entries) if entry.endswith(".py")],
        restricted_too=all(settings.report_restricted for settings in everyone),
    )


def _has_a_score(run: Finished, name: str) -> bool:
    """Where this shard was not the last, another has written the result."""
    is_empty = name in run.metrics and not run.metrics[name]["rows_scored"]
    return not is_empty and (run.output / name / METRICS).exists()
