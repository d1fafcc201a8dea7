"""The command line: `python eval.py ...` and `medgauge ...`."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from medgauge import __version__
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.config.settings import read_settings
from medgauge.utils.errors import MedgaugeError, RunStopped, SettingsError
from medgauge.utils.names import did_you_mean

BAD_INPUT, INCOMPLETE, INTERRUPTED = 2, 3, 130
RESUME = "Every reply so far is saved. Run the same command again to resume."
ALLOCATIONS_PER_COLLECTION = 20_000
"""At Python's own threshold, the collector walks a large run's rows again and again."""

# Each module has a `main(arguments) -> int`, and is imported only when its command is given.
COMMANDS = {
    "list": ("medgauge.cli.listing", "name the benchmarks and the model families"),
    "import": ("medgauge.cli.importing", "score outputs that another program saved, with no model"),
    "compare": ("medgauge.cli.compare", "compare runs item by item"),
    "audit": ("medgauge.cli.audit", "test a judge on a benchmark's own items"),
}


def main() -> None:
    # A scheduler's SIGTERM takes the same way out as Ctrl-C, which a shell may have muted.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    try:
        code = run(sys.argv[1:])
        # Python would else spend half a second collecting what the exit frees anyway.
        gc.freeze()
        sys.exit(code)
    except KeyboardInterrupt:
        terminal.error(f"Interrupted. {RESUME}")
        sys.stdout.flush()
        # An ordinary exit would wait for an engine's thread, or crash inside it.
        os._exit(INTERRUPTED)


def run(arguments: Sequence[str]) -> int:
    try:
        if not arguments or arguments[0].startswith("-"):
            return _evaluate(arguments or ["--help"])
        command, *rest = arguments
        if command not in COMMANDS:
            raise SettingsError(
                f"There is no command {command}.{did_you_mean(command, COMMANDS)} "
                "Benchmarks go after --eval_datasets."
            )
        code: int = importlib.import_module(COMMANDS[command][0]).main(rest)
        return code
    except MedgaugeError as error:
        terminal.error(str(error))
        return INCOMPLETE if isinstance(error, RunStopped) else BAD_INPUT


def _evaluate(arguments: Sequence[str]) -> int:
    commands = "".join(f"\n  {name:10}{text}" for name, (_, text) in COMMANDS.items())
    parser = Parser("", f"Scores a model on medical benchmarks.\n\nother commands:{commands}")
    parser.usage = "medgauge --eval_datasets NAMES [--model_path MODEL] [flags]"
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_settings()
    settings = read_settings(parser.values(arguments))

    from medgauge.running.evaluation import run_settings

    if run_settings(settings).complete:
        return 0
    terminal.error(f"The run is incomplete. {RESUME}")
    return INCOMPLETE
