"""Reads the answer that a reply states. It never sees the gold and never guesses."""

from typing import TYPE_CHECKING

from medgauge.metrics.parsing.compare import normalise, token_overlap
from medgauge.metrics.parsing.reply import Reading, visible
from medgauge.metrics.parsing.short import read_short
from medgauge.metrics.parsing.yes_no import read_yes_no, yes_or_no

if TYPE_CHECKING:
    from medgauge.metrics.parsing.choice.reader import read_choice

__all__ = [
    "Reading",
    "normalise",
    "read_choice",
    "read_short",
    "read_yes_no",
    "token_overlap",
    "visible",
    "yes_or_no",
]


def __getattr__(name: str) -> object:
    """Compiling the patterns for choices would be a tenth of the time of `list`."""
    if name != "read_choice":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from medgauge.metrics.parsing.choice.reader import read_choice

    return globals().setdefault(name, read_choice)
