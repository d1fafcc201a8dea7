"""Reads which of several named labels a reply states. It never guesses at prose."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from medgauge.metrics.parsing.json_objects import objects
from medgauge.metrics.parsing.reply import BOX, SHUT, TAG, addressed, plain
from medgauge.metrics.parsing.short import read_short
from medgauge.metrics.parsing.turns import own_turn
from medgauge.metrics.parsing.yes_no import read_yes_no

Names = Mapping[str, str]
"""The label that each spelling stands for, by the spelling's `bare` form."""

_VERDICTS = {
    **dict.fromkeys(["yes", "1", "true", "present", "positive"], 1),
    **dict.fromkeys(["no", "0", "false", "absent", "negative", "not present", "not seen"], 0),
}
_ENCLOSED = re.compile(rf"[{BOX}{TAG}]([^{BOX}{TAG}{SHUT}]*+){SHUT}")
_BULLET = re.compile(r"^\W*+(?:\d{1,3}[.)] )?")
_NAME_ENDS = re.compile(r"[:=?|–—]| - ")
_NEXT_PAIR = re.compile(r"\n|[,;.] (?=[^,;.:\n]{1,80}:)")
_LEAD_IN = re.compile(
    r"\W*+(?:(?:final answer|answer|findings?|labels?)(?: present)?\W{0,2}:|there (?:is|are)\b"
    r"|(?:the|this) (?:[\w-]+ ){1,2}shows\b)",
    re.IGNORECASE,
)
_NEXT_NAME = re.compile(r"[,;|\n、]|\. |\band\b")
_NOTHING = re.compile(r"none(?:ofthe(?:se|m|above))?|no(?:findings?|abnormalit(?:y|ies))|normal")


def bare(name: str) -> str:
    """Its letters and digits, and a closing sign, as in HER2+ and HER2-."""
    name = name.casefold().rstrip(" .\"']")
    return re.sub(r"[\W_]", "", name) + (name[-1] if name.endswith(("+", "-")) else "")


def read_labels(reply: str, names: Names, *, cut_off: bool = False) -> dict[str, int]:
    """1 or 0 for each label that is decided: by a verdict each, or by a list of those present."""
    text, ended = own_turn(reply)
    cut_off = cut_off and not ended
    text = addressed(text, cut_off)
    for found in objects(text, lambda _: False):
        stated = (
            (names[k], _verdict(v)) for name, v in found.items() if (k := bare(name)) in names
        )
        if decided := _agreed(stated):
            return decided
    text = plain(text.rpartition("\n")[0] if cut_off else text)
    if enclosed := _ENCLOSED.findall(text):
        text = enclosed[-1]
    if pairs := list(_pairs(text, names)):
        return _agreed(pairs)
    return {} if cut_off else _listed(text, names)


def _agreed(pairs: Iterable[tuple[str, int | None]]) -> dict[str, int]:
    """A label that gets both verdicts gets none."""
    said: dict[str, set[int]] = {}
    for label, verdict in pairs:
        if verdict is not None:
            said.setdefault(label, set()).add(verdict)
    return {label: min(verdicts) for label, verdicts in said.items() if len(verdicts) == 1}


def _verdict(value: object) -> int | None:
    if isinstance(value, int | float):
        return int(value) if value in (0, 1) else None
    if not isinstance(value, str):
        return None
    if value in _VERDICTS:
        return _VERDICTS[value]
    first = re.split(r"[,;(|]|\.(?!\d)| - ", value)[0].strip().lower()
    if first in _VERDICTS and first not in ("yes", "no"):  # "Yes, if" is for the reader below.
        return _VERDICTS[first]
    return _VERDICTS.get(read_yes_no(value.strip(" |")).value or "")


def _pairs(text: str, names: Names) -> Iterator[tuple[str, int | None]]:
    for piece in _NEXT_PAIR.split(text):
        name, *rest = _NAME_ENDS.split(_BULLET.sub("", piece), maxsplit=1)
        if rest and bare(name) in names and bare(_NAME_ENDS.split(rest[0])[0]) not in names:
            yield names[bare(name)], _verdict(rest[0].strip())


def _listed(text: str, names: Names) -> dict[str, int]:
    """A list with nothing but labels in it says that the others are absent."""
    text = text[lead.end() :] if (lead := _LEAD_IN.match(text)) else text
    absent = dict.fromkeys(names.values(), 0)
    with suppress(ValueError, RecursionError):
        if json.loads(text) == []:
            return absent
    pieces = [text] if bare(text) in names else _NEXT_NAME.split(text)
    words = [word for piece in pieces if (word := bare(_BULLET.sub("", piece)))]
    if words and all(word in names for word in words):
        return absent | {names[word]: 1 for word in words}
    if len(words) == 1 and _NOTHING.fullmatch(words[0]):
        return absent
    if all(word in names or word.removeprefix("no") in names for word in words):
        return _agreed((names.get(w) or names[w[2:]], int(w in names)) for w in words)
    return {}


def read_class(reply: str, names: Names, *, cut_off: bool = False) -> str | None:
    """The class whose name is the whole of the stated answer."""
    return names.get(bare(read_short(reply, cut_off=cut_off).value or ""))
