"""Reading what a judge decided, and keeping a model's reply from deciding for it."""

import json
import re

from medgauge.metrics.answers import visible

_MARKS = r"[\s*_`\"'.]*"
_VERDICT = re.compile(rf"\bVERDICT{_MARKS}:{_MARKS}(CORRECT|INCORRECT)", re.IGNORECASE)
_STATED = re.compile(rf"\bSTATED{_MARKS}:{_MARKS}([A-Z]+(?:, ?[A-Z])*)", re.IGNORECASE)
_KEYWORD = re.compile(r"verdict|stated(?=\W*:)", re.IGNORECASE)


def read_verdict(reply: str) -> bool | None:
    """Whether the reply ends with `VERDICT: CORRECT`; None unless it ends with one verdict."""
    verdict = _closing(_VERDICT, reply)
    return None if verdict is None else verdict == "CORRECT"


def read_stated(reply: str) -> str | None:
    """The word or letters of a closing `STATED: ...` line, in upper case."""
    stated = _closing(_STATED, reply)
    return None if stated is None else re.sub("[, ]", "", stated)


def quoted(text: str) -> str:
    """Untrusted text as one JSON string, without the words that open a judge's last line."""
    return json.dumps(_KEYWORD.sub("[...]", text), ensure_ascii=False)


def _closing(pattern: re.Pattern[str], reply: str) -> str | None:
    last_line = visible(reply).rstrip(" \t\r\n*_`\"'.").rpartition("\n")[2]
    # A line with two is the judge repeating its instructions.
    matches = list(pattern.finditer(last_line))
    if len(matches) == 1 and matches[0].end() == len(last_line):
        return matches[0][1].upper()
    return None
