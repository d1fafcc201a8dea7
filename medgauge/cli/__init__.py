"""The command line: `python eval.py ...` and `medgauge ...`."""

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from medgauge.cli import terminal
from medgauge.cli.commands import BAD_INPUT, COMMANDS, INCOMPLETE, INTERRUPTED, RESUME
from medgauge.utils.errors import MedgaugeError, RunStopped, SettingsError
from medgauge.utils.extras import calls_for_an_install, start_again_with
from medgauge.utils.names import did_you_mean

ALLOCATIONS_PER_COLLECTION = 20_000
"""At Python's own threshold, the collector walks a large run's rows again and again."""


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
    """Returns the exit code."""
    command, rest = "evaluate", arguments or ["--help"]
    try:
        if not rest[0].startswith("-"):
            if rest[0] not in COMMANDS:
                raise SettingsError(
                    f"There is no command {rest[0]}.{did_you_mean(rest[0], COMMANDS)} "
                    "Benchmarks go after --eval_datasets."
                )
            command, rest = COMMANDS[rest[0]].module, rest[1:]
        with terminal.showing_messages():
            code: int = importlib.import_module(f"{__name__}.{command}").main(rest)
        return code
    except MedgaugeError as error:
        if calls_for_an_install(error):
            sys.stdout.flush()
            start_again_with(error.extra, arguments)
        terminal.error(str(error))
        return INCOMPLETE if isinstance(error, RunStopped) else BAD_INPUT
