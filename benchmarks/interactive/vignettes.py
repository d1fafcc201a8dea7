"""Exam vignettes as CRAFT-MD's table holds them."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from medgauge.utils.errors import DataError

USUAL_QUESTION = "What is the most likely diagnosis?"
# A question may follow a list of results, or a sentence that has lost its full stop.
_SENTENCE_START = re.compile(r"""[.!?]["”’')]*\s+(?=[A-Z])|\n\s*|\s(?=Wh(?:ich|at) )""")


def tidied(cell: str) -> str:
    """Without the quotation mark that some cells have gained on a line of its own."""
    return re.sub(r'\n\s*"\Z', "", cell.strip()).strip()


def case_and_question(vignette: str) -> tuple[str, str]:
    """The closing question is cut off, since it can give the answer away. Some cases have none."""
    text = tidied(vignette)
    bare = text.rstrip('" ')
    cut = max((start.end() for start in _SENTENCE_START.finditer(bare)), default=0)
    last = bare[cut:]
    if cut and (last.endswith(("?", ":")) or "of the following" in last):
        return bare[:cut].strip(), last
    return text, USUAL_QUESTION


def letter_of(gold: str, options: Sequence[str]) -> str:
    folded, wanted = [option.casefold() for option in options], tidied(gold).casefold()
    if wanted not in folded:
        raise DataError(f"the gold answer {gold!r} is none of the choices")
    return ascii_uppercase[folded.index(wanted)]
