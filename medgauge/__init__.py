"""Scores language and vision-language models on medical benchmarks."""

import importlib.util
from collections.abc import Callable
from typing import Any

__version__ = "0.1.0"
__all__ = ["MedgaugeError", "__version__", "evaluate"]

if importlib.util.find_spec("medgauge.utils") is None:
    raise ImportError(
        "This checkout has no symbolic links, so medgauge/utils is a plain file. On Windows, turn "
        "on Developer Mode and clone again with `git clone -c core.symlinks=true`, or run "
        "`pip install .` here and use the `medgauge` command."
    )

from medgauge.utils.errors import DataUnavailable, MedgaugeError


def evaluate(
    eval_datasets: Any = None, *, model: Callable[[Any], Any] | None = None, **settings: Any
) -> dict[str, Any]:
    """Run benchmarks as the command does. Each flag is an argument of the same name.

    `model` is a function of your own, from a request to the reply's text.

    Returns each benchmark's metrics.json by name; check `complete` before you trust a score.
    Raises MedgaugeError for bad settings or data, before any model loads. An error that ends
    one benchmark, or data that cannot be had, is raised once the others are saved.
    """
    from medgauge.cli import evaluate as command
    from medgauge.cli.terminal import showing_messages

    with showing_messages():
        finished = command.evaluate({"eval_datasets": eval_datasets, **settings}, model)
    if finished.errors:
        raise finished.errors[0]
    if finished.unsupported:
        raise finished.unsupported
    if finished.unavailable:
        raise DataUnavailable(command.left_out(finished))
    return {**finished.metrics, **{name: f.as_json() for name, f in finished.forecasts.items()}}
