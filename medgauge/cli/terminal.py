"""All that the terminal shows. Results go to stdout; progress and messages go to stderr."""

import logging
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from medgauge.utils.characters import CONTROL_CHARACTERS

LOG_WIDTH = 200


def say(message: str, style: str = "") -> None:
    console_of(stderr=True).print(plain(message), style=style, soft_wrap=True)


def error(message: str) -> None:
    say(message, "bold red")


def show(text: str, style: str = "") -> None:
    console_of().print(plain(text), style=style, soft_wrap=True)


def plain(text: str) -> Text:
    """Questions and replies are never markup or terminal commands."""
    return Text(CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, header in enumerate(headers):
        # The first column holds the names that a user copies.
        table.add_column(plain(header), overflow="fold", no_wrap=place == 0)
    for row in rows:
        table.add_row(*map(plain, row))
    console_of().print(table)


@contextmanager
def showing_messages() -> Iterator[None]:
    """The package logs what it has to say, and this puts it on the terminal."""
    log, handler = logging.getLogger("medgauge"), _Messages()
    level, propagate = log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagate


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.exc_info:
            say("".join(traceback.format_exception(record.exc_info[1])))
        if record.levelno >= logging.ERROR:
            error(message)
        elif record.levelno < logging.WARNING:
            say(message)
        elif message not in self.warned:
            self.warned.add(message)
            say(message, "yellow")


def console_of(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = LOG_WIDTH
    return console
