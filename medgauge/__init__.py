"""Scores language and vision-language models on medical benchmarks."""

import importlib.util
from collections.abc import Callable
from typing import Any

__version__ = "0.1.0"
__all__ = ["MedgaugeError", "__version__", "evaluate", "study"]

if importlib.util.find_spec("medgauge.utils") is None:
    raise ImportError(
        "This checkout has no symbolic links, so medgauge/utils is a plain file. On Windows, turn "
        "on Developer Mode and clone again with `git clone -c core.symlinks=true`, or run "
        "`pip install .` here and use the `medgauge` command."
    )

from medgauge.utils.errors import MedgaugeError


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
    return command.results_of(finished)


def study(eval_datasets: Any = None, *, models: Any = None, **settings: Any) -> dict[str, Any]:
    """Run several models one after the other, and compare them.

    `models` is a list of paths or of each model's own settings, or a mapping from names to
    functions. `model_path` with commas or a glob does the same.

    Returns what `evaluate` would for each model, by the name of its folder. A model's error is
    raised once the others are saved and compared.
    """
    from medgauge.cli import study as command
    from medgauge.cli.terminal import showing_messages

    with showing_messages():
        return command.results_by_name({"eval_datasets": eval_datasets, **settings}, models)
