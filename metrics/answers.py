"""Reads the answer that a reply states. It never sees the gold and never guesses."""

from medgauge.metrics.parsing.choice.reader import read_choice
from medgauge.metrics.parsing.compare import normalise, token_overlap
from medgauge.metrics.parsing.reply import Reading, visible
from medgauge.metrics.parsing.short import read_short
from medgauge.metrics.parsing.yes_no import read_yes_no, yes_or_no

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
