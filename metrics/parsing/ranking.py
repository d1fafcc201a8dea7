"""Reads a ranked list of short answers, such as a differential diagnosis."""

import json
import re
from contextlib import suppress

from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, plain

_NUMBERED = re.compile(r"^[ #]*\(?(\d{1,2})[.):] +(.+)", re.M)
_BULLET = re.compile(r"^ ?[-•] +(.+)", re.M)
_INLINE = re.compile(r"[,;]? (?=\(?[2-9][.)] )")
_MARKS = re.compile(f"[{BOX}{TAG}{SHUT}]")


def read_ranking(reply: str) -> list[str]:
    """The last numbered list, else the bullets, else the lines. Semicolons part a single line."""
    text = _MARKS.sub("", plain(re.sub(r"(?m)^\* ", "- ", reply))).strip()
    with suppress(ValueError, RecursionError):
        listed = json.loads(text.removeprefix("json"))
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
            return [each.strip() for each in listed if each.strip()]
    if "\n" not in text:
        text = _INLINE.sub("\n", re.sub(r"^[^:]*: (?=\(?1[.)] )", "", text))
    numbered = _NUMBERED.findall(text)
    start = max((place for place, (number, _) in enumerate(numbered) if number == "1"), default=0)
    lines = [line for line in text.splitlines() if not line.rstrip().endswith(":")]
    found = [entry for _, entry in numbered[start:]] or _BULLET.findall(text)
    found = found or (lines[0].split(";") if len(lines) == 1 else lines)
    return [each.strip(" :") for each in found if any(map(str.isalpha, each))]
