"""Finds the options of a further question that a reply makes up without a heading."""

import re
from itertools import islice

from medgauge.metrics.parsing.choice.options import Options, words_of
from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.languages.cues import second_thoughts

_ENTRY = re.compile(r"(?:^| )\(?([A-Z])[.):] ?(.*?)(?= \([A-Z]\)|$)", re.M)
_LIST = re.compile(
    r"(?:\n|(?<=\?) )\(?A[.):].{0,500}?(?:\n+\(?| \()B[.):].*(?:\n+\(?[C-Z][.):].*){0,24}"
)
_MOST_LISTS = 4


def other_options(text: str, options: Options) -> int | None:
    """Return where the reply turns to a list of options that are not this question's."""
    for found in islice(_LIST.finditer(text), _MOST_LISTS):
        entries = _ENTRY.findall(found[0])
        above = text[: found.start()].rstrip()
        start = above.rfind("\n") if above.endswith("?") and "\n" in above else found.start()
        known = sum(_is_about(wording, letter, options) for letter, wording in entries)
        is_asked = above.endswith("?") or len(entries) > 2
        if is_asked and known < len(entries) / 2 and not second_thoughts(above):
            return start
    return None


def _is_about(entry: str, letter: str, options: Options) -> bool:
    """Tell whether an entry repeats its option's wording, or passes a verdict on it."""
    own = set(options.words.get(letter, ()))
    repeats = own and len(own.intersection(words_of(entry[:500]))) >= len(own) / 2
    return bool(repeats or pattern("not", "wrong", "right").search(entry[:500]))
