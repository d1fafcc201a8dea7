"""Reading what a judge decided, and keeping a model's reply from deciding for it."""

import json
import re
from collections.abc import Collection

from medgauge.metrics.answers import visible

_MARKS = r"[\s*_`\"'.]*"
_VERDICT = re.compile(rf"\bVERDICT{_MARKS}:{_MARKS}(CORRECT|INCORRECT)", re.IGNORECASE)
_STATED = re.compile(rf"\bSTATED{_MARKS}:{_MARKS}([A-Z]+(?:, ?[A-Z])*)", re.IGNORECASE)
_LAST = rf"\bVERDICT{_MARKS}:{_MARKS}"
_YES_OR_NO = re.compile(rf"{_LAST}(YES|NO)", re.IGNORECASE)
_NUMBER = re.compile(rf"{_LAST}([0-9]{{1,3}}|NONE)", re.IGNORECASE)
_RATINGS = re.compile(rf"{_LAST}([a-z].{{0,200}})", re.IGNORECASE)
_RATING = re.compile(r"\W*([a-z]+)[\s*_:=]*([1-5])(?:\s*/\s*5)?[\s*_]*(?:[,;]|$)", re.IGNORECASE)
_KEYWORD = re.compile(r"verdict|stated(?=\W*:)", re.IGNORECASE)


def read_verdict(reply: str) -> bool | None:
    """Whether the reply ends with `VERDICT: CORRECT`; None unless it ends with one verdict."""
    verdict = _closing(_VERDICT, reply)
    return None if verdict is None else verdict == "CORRECT"


def read_yes(reply: str) -> bool | None:
    """Whether the reply ends with `VERDICT: YES`; None unless it ends with that or with NO."""
    verdict = _closing(_YES_OR_NO, reply)
    return None if verdict is None else verdict == "YES"


def read_grade(reply: str) -> int | None:
    """The 1 to 5 of a closing `VERDICT: 3`."""
    grade = _closing(_NUMBER, reply)
    return int(grade) if grade and grade in tuple("12345") else None


def read_rank(reply: str, miss: int) -> int | None:
    """The place in a closing `VERDICT: 3`. NONE, and any place past `miss`, give `miss`."""
    place = _closing(_NUMBER, reply)
    return None if place is None else miss if place == "NONE" else min(int(place), miss) or None


def read_ratings(reply: str, aspects: Collection[str]) -> dict[str, int] | None:
    """From a closing `VERDICT: accuracy 4, clarity 5` that has each aspect once, and no more."""
    line = (_closing(_RATINGS, reply) or "").lower()
    found = _RATING.findall(line)
    if _RATING.sub("", line) or sorted(name for name, _ in found) != sorted(aspects):
        return None
    return {name: int(rating) for name, rating in found}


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
