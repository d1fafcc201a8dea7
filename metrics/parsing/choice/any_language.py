"""The rules for a choice that rest on where its letter stands, and on the language tables."""

import re
from difflib import SequenceMatcher
from functools import cache

from medgauge.metrics.parsing.choice.mentions import Mention
from medgauge.metrics.parsing.choice.options import Options, ends_line, words_of
from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.languages.clauses import calls_wrong, denies, has_only, is_english
from medgauge.metrics.parsing.statements import Pick, Statement

_SHORT = 160
_STOP = re.compile(r"[.。\n]")


def called_right(named: list[Mention], options: Options) -> Statement | None:
    """Return the option that the reply calls right, if it calls no other one right."""
    unlisted = [one for one in named if not one.listed and one.is_called_right]
    chosen = [one for one in unlisted if one.by_letter] or unlisted
    if not chosen:
        # A walk through the options chooses only by turning down all the rest.
        chosen = [one for one in named if one.listed and not one.is_denied]
        if not all(one.is_called_right for one in chosen):
            return None
    if options.several and chosen and all(one.pick.value for one in chosen):
        letters = "".join(sorted({letter for one in chosen for letter in one.pick.value or ""}))
        return Statement("verdict", Pick(letters, chosen[-1].pick.end))
    return _agreed("verdict", chosen, named)


def singled_out(named: list[Mention], options: Options) -> Statement | None:
    """Return the one option that the reply gives in full, by letter and wording, outside a list."""
    lettered = [one for one in named if one.by_letter and not one.listed]
    if chosen := [one for one in lettered if one.lead_in and _fills_line(one, options)]:
        return _agreed("singled_out", [one for one in chosen if one.is_meant], named)
    full = [one for one in lettered if one.by_wording or one.is_bracketed]
    is_put_forward = any(one.is_meant and not one.starts_line and _is_plain(one) for one in full)
    if options.several or not is_put_forward or not full[0].is_meant:
        return None
    return _agreed("singled_out", full, named)


def exception(named: list[Mention], options: Options) -> Statement | None:
    """Read "The false statement is:" before one option, which answers "Which is false?"."""
    lettered = [one for one in named if one.by_letter and not one.listed]
    if len({one.pick.value for one in lettered}) != 1 or not lettered[0].pick.value:
        return None
    for one in lettered:
        is_quoted = one.by_wording and one.before.endswith(("「", '"')) and _is_plain(one)
        is_set_off = is_quoted or (one.lead_in and _fills_line(one, options))
        if is_set_off and _identifies(one.before) and not pattern("if").search(one.sentence):
            return Statement("exception", one.pick)
    return None


def only_option(text: str, named: list[Mention]) -> Statement | None:
    """Return the one option that a short reply gives and does not turn down."""
    kept = [one for one in named if not one.is_denied]
    if len(text) > _SHORT or not all(one.is_meant and _is_plain(one) for one in kept):
        return None
    # A denial elsewhere may refer back, as in "B seems likely, but it is not".
    rest = text
    for one in reversed(named):
        start = one.start - len(one.before) if one.is_denied and not one.lead_in else one.start
        end = one.pick.end + len(one.after) * one.is_denied
        rest = rest[:start] + " " * (end - start) + rest[end:]
    rest = ".".join(one for one in _STOP.split(rest) if not pattern("other").search(one))
    if denies(rest) or "?" in rest or any(map(_may_be_a_name, kept)):
        return None
    rule = "only_letter" if any(one.by_letter for one in kept) else "only_mention"
    return _agreed(rule, kept, named)


def is_taken_back(named: list[Mention], pick: Pick) -> bool:
    """Tell "B sounds right, but it is wrong" from "B is right, but A is wrong"."""
    own = [one for one in named if one.pick.value == pick.value and not one.listed]
    if not own:
        return False
    last = own[-1]
    if last.lead_in and last.is_denied:
        return True
    *remarks, unfinished = _STOP.split(last.text[last.pick.end : last.ceiling][:200])
    # What leads up to the next mention is said of that one.
    remarks = [*remarks, unfinished] if last.ceiling is None else remarks
    return any(
        (calls_wrong(remark) or _is_bare_denial(remark)) and not pattern("other").search(remark)
        for place, remark in enumerate(remarks[:2])
        if place == 0 or len(remark) <= 40
    )


def _is_bare_denial(remark: str) -> bool:
    return denies(remark) and has_only(remark, "but", "not", "is", "the")


def _agreed(rule: str, chosen: list[Mention], named: list[Mention]) -> Statement | None:
    if len({one.pick.value for one in chosen}) != 1 or not (pick := chosen[-1].pick).value:
        return None
    return None if is_taken_back(named, pick) else Statement(rule, pick)


def _fills_line(one: Mention, options: Options) -> bool:
    """Tell whether the letter has its wording after it, or nearly that, and nothing more."""
    if one.by_wording:
        return ends_line(one.text, one.pick.end)
    said = words_of(one.text[one.pick.end : one.pick.end + 500].partition("\n")[0])
    wording = options.words.get(one.pick.value or "", ())
    return bool(said) and SequenceMatcher(None, "".join(said), "".join(wording)).ratio() > 0.85


def _identifies(lead_in: str) -> bool:
    """Tell "The false one is:" from "It is not:" and from "Another false one is:"."""
    link = _closing_link().search(lead_in)
    return bool(link and not link["denied"] and not pattern("other").search(lead_in))


@cache
def _closing_link() -> re.Pattern[str]:
    denial, link = pattern("not").pattern, pattern("is").pattern
    return re.compile(rf"(?P<denied>{denial} ?)?{link}[ :,、「\"]{{0,3}}\Z")


def _is_plain(one: Mention) -> bool:
    """Tell whether no word follows that could turn the option down in a language with no table."""
    if has_only(one.after, "is", "but", "choose"):
        return True
    return one.by_wording and one.after.isascii() and is_english(one.text)


def _may_be_a_name(one: Mention) -> bool:
    """Two words alone, such as "Echinocandin B", name a thing unless a table knows the first."""
    lead = one.text[: one.start].split()
    is_pair = not one.by_wording and len(lead) == 1 and lead[0].isalpha() and lead[0].isascii()
    return is_pair and not has_only(
        lead[0], "answer", "option", "right", "is", "the", "choose", "but"
    )
