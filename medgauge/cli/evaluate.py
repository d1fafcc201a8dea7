"""The command without a name: scores a model. `medgauge.evaluate` goes the same way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from medgauge import __version__
from medgauge.cli import terminal
from medgauge.cli.commands import BAD_INPUT, COMMANDS, INCOMPLETE, MEND_FIRST, RESUME
from medgauge.cli.flags import Parser
from medgauge.utils.errors import DataUnavailable

if TYPE_CHECKING:
    from medgauge.config.settings import Settings
    from medgauge.models.base import ModelFunction
    from medgauge.running.dry_run import Forecast
    from medgauge.running.evaluation import Finished


def parser() -> Parser:
    commands = "".join(f"\n  {name:10}{each.summary}" for name, each in COMMANDS.items())
    made = Parser("", f"Scores a model on medical benchmarks.\n\nother commands:{commands}")
    made.usage = "medgauge --eval_datasets NAMES [--model_path MODEL] [flags]"
    made.add_argument("--version", action="version", version=__version__)
    made.add_settings()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    from medgauge.config.study import models_of

    if models := models_of(given):
        from medgauge.cli import study

        return study.main(models)
    finished = evaluate(given)
    if not finished.complete:
        terminal.error(
            f"The run is incomplete. {RESUME if finished.rerun_may_help else MEND_FIRST}"
        )
    if finished.unavailable:
        terminal.error(left_out(finished))
    return exit_code(finished)


def exit_code(finished: Finished) -> int:
    if finished.unavailable or finished.unsupported:
        return BAD_INPUT
    return 0 if finished.complete else INCOMPLETE


def evaluate(given: Mapping[str, object], function: ModelFunction | None = None) -> Finished:
    from medgauge.config.reading import read_settings

    return run_and_show(read_settings(given), function)


def run_and_show(settings: Settings, function: ModelFunction | None) -> Finished:
    from medgauge.cli.estimates import show_estimates
    from medgauge.cli.progress import ProgressBar
    from medgauge.cli.scores import show_scores
    from medgauge.running.evaluation import run_settings

    finished = run_settings(settings, function, ProgressBar)
    for name, forecast in finished.forecasts.items():
        terminal.show(_told(name, forecast))
    if settings.dry_run:
        show_estimates(finished.forecasts, settings.max_cost)
    else:
        show_scores(finished.metrics, finished.calls, finished.output)
    return finished


def results_of(finished: Finished) -> dict[str, object]:
    """For a caller's program. Raises what kept a benchmark from its score."""
    if finished.errors:
        raise finished.errors[0]
    if finished.unsupported:
        raise finished.unsupported
    if finished.unavailable:
        raise DataUnavailable(left_out(finished))
    return {**finished.metrics, **{name: f.as_json() for name, f in finished.forecasts.items()}}


def left_out(finished: Finished) -> str:
    heading = "Not run, since the data could not be had. Get it, and run the same command again."
    return "\n".join([heading, *finished.unavailable])


def _told(name: str, forecast: Forecast) -> str:
    *first, last = (
        f"{'at most ' if role in forecast.at_most else ''}{count} {role} calls"
        for role, count in forecast.calls.items()
    )
    saved = "1 reply is" if forecast.saved == 1 else f"{forecast.saved} replies are"
    lines = [
        f"{name}: {forecast.items} items, and the data is in order.",
        *(f"Partial: {gap}." for gap in forecast.gaps),
        *([f"First prompt:\n\n{forecast.first_prompt}\n"] if forecast.first_prompt else []),
        f"Still to pay for: {', '.join(first)} and {last}. {saved} saved.\n",
    ]
    return "\n".join(lines)
