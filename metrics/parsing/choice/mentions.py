"""Finds where a reply names an option, and what it says of the option there, in any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import merge
from itertools import islice, pairwise

from medgauge.metrics.parsing.choice.options import LATIN, Options
from medgauge.metrics.parsing.languages import pattern
from medgauge.metrics.parsing.languages.clauses import (
    calls_wrong,
    clause_after,
    clause_before,
    denies,
    foreign,
    has_only,
    is_hearsay,
)
from medgauge.metrics.parsing.stance import Stance, lead_up, stance
from medgauge.metrics.parsing.statements import CLOSERS, OPENERS, Pick

_LETTER = re.compile(
    rf"""
      (?<![{LATIN}\d°/]) (?<![{LATIN}\d][-'.*]) (?<![\d°]\ ) (?<!\b[a-z]\.\ )
      [A-Z] (?![{LATIN}\d])
    | (?<=[\s,][('"]) [a-z] (?=[)'"])
    """,
    re.X,
)
_STARTS_LINE = re.compile(rf"[-•#>|\d. {OPENERS}]*")
# Where a letter stands in a name, the word before it is often a drug, a disease or a person.
_NAMES_A_THING = re.compile(r"(?:\w{4}(?:in[ae]?|itis|ase|virus)|\w [A-Z][\w-]+) \Z")
_MOST_MENTIONS = 200
"""More only come from a model caught in a loop."""


@dataclass
class Mention:
    """An option that a reply names. `floor` and `ceiling` are the mentions on either side."""

    text: str
    start: int
    pick: Pick
    by_letter: bool
    by_wording: bool
    floor: int = 0
    ceiling: int | None = None
    listed: bool = False
    """It is one entry in a walk through the options."""

    @cached_property
    def starts_line(self) -> bool:
        """Only a bullet or a word such as "option" stands before it on its line."""
        line = self.text[max(0, self.start - 40) : self.start].rpartition("\n")[2]
        return bool(_STARTS_LINE.fullmatch(pattern("option").sub("", line)))

    @cached_property
    def lead_in(self) -> str:
        """The line above, if that introduces this one as "The diagnosis is:" does."""
        above = self.text[self.floor : self.start].rpartition("\n")[0].rstrip()[-400:]
        line = above.rpartition("\n")[2]
        return line if self.starts_line and _introduction().search(line[-20:]) else ""

    @cached_property
    def before(self) -> str:
        """The clause up to the mention."""
        if self.lead_in:
            return clause_before(self.lead_in, len(self.lead_in.removesuffix("。")))
        return clause_before(self.text, self.start, self.floor)

    @cached_property
    def sentence(self) -> str:
        """The sentence up to the mention, or its lead-in."""
        if self.lead_in:
            return lead_up(self.lead_in, len(self.lead_in.removesuffix("。")))
        return lead_up(self.text, self.start)

    @cached_property
    def after(self) -> str:
        """The rest of the clause, or of a list's entry."""
        if self.listed:
            return self.text[self.pick.end : self.ceiling][:300].partition("\n")[0]
        return clause_after(self.text, self.pick.end, self.ceiling)

    @cached_property
    def is_denied(self) -> bool:
        """The clause turns the option down, or may do so."""
        before = turns_down(self.before) if self.lead_in else denies(self.before)
        return (
            before or denies(self.after) or is_judged_wrong(self.text, self.pick.end, self.ceiling)
        )

    @cached_property
    def is_meant(self) -> bool:
        """It is not denied, asked about, made conditional or called a runner-up."""
        if self.is_denied or self.after.endswith("?") or pattern("other").search(self.before):
            return False
        if pattern("if").search(self.sentence + self.after):
            return False
        if is_hearsay(self.sentence, self.after):
            return False
        without_cue = _closing_cue().sub("", self.sentence)
        return min(stance(self.sentence), stance(without_cue)) > Stance.TENTATIVE

    @cached_property
    def is_bracketed(self) -> bool:
        """Its letter stands in brackets, as in "gout (A)"."""
        return f"({self.pick.value})" in self.text[max(0, self.start - 1) : self.pick.end]

    @cached_property
    def is_called_right(self) -> bool:
        """It is called the answer, the best or the choice, in words that are not English."""
        praise = foreign("answer", "right", "choose")
        before = self.before
        # "Antwort B ist ..." only names the option, and the rest may say anything of it.
        if not self._ends_clause:
            before = _ends_with("answer").sub("", before.rstrip(f" {OPENERS}"))
        return bool(praise.search(before) or praise.search(self.after)) and self.is_meant

    @property
    def _ends_clause(self) -> bool:
        return has_only(self.after, "is", "but")


def mentions(text: str, options: Options) -> list[Mention]:
    """Return the mentions in order. A letter with its wording is one, and so is "A and B"."""
    found: list[Mention] = []
    places = merge(_letters(text, options), options.places(text))
    for start in islice(places, _MOST_MENTIONS):
        reached = found[-1].pick.end if found else 0
        pick = options.at(text, start) if start >= reached else None
        by_letter = bool(pick) and options.by_letter(text, start)
        if start >= reached and not by_letter and (worded := options.worded(text, start)):
            pick = pick or worded
        if not pick:
            continue
        by_wording = not by_letter or options.follows_letter(text, start)
        by_letter = by_letter or text.endswith(f"({pick.value})", start, pick.end)
        if found and by_letter and _is_its_label(found[-1], start, pick):
            found[-1].pick, found[-1].by_letter = pick, True
            continue
        if found:
            found[-1].ceiling = start
        names_all = len(pick.value or options.texts) == len(options.texts)
        if is_a_list := names_all and "\n" in text[start : pick.end]:
            pick = Pick(None, pick.end, "several_answers")
        found.append(Mention(text, start, pick, by_letter, by_wording, reached, listed=is_a_list))
    _mark_lists([one for one in found if one.by_letter and one.starts_line])
    return found


def turns_down(lead_in: str) -> bool:
    """Tell "It is not:" from "The drug that does not cross the placenta is:"."""
    return calls_wrong(lead_in) or denies(" ".join(lead_in.split()[-2:]))


def is_judged_wrong(text: str, place: int, ceiling: int | None = None) -> bool:
    """Tell whether the few words after a stop or a dash reject what came before it."""
    gap = _GAP.match(text, place)
    remark = clause_after(text, gap.end(), ceiling) if gap else ""
    if len(remark) > 40 or (ceiling is not None and gap and gap.end() + len(remark) >= ceiling):
        return False
    return calls_wrong(remark) or bool(pattern("no").fullmatch(remark.rstrip(" .。!)")))


_GAP = re.compile(rf"[ .。:,、(—?{CLOSERS}-]{{1,5}}")


@cache
def _introduction() -> re.Pattern[str]:
    return re.compile(rf"(?::|{pattern('is').pattern}。?)\Z")


@cache
def _closing_cue() -> re.Pattern[str]:
    noun, link = pattern("answer", "option").pattern, pattern("is").pattern
    return re.compile(rf"{noun} {link}\W{{0,4}}\Z")


def _letters(text: str, options: Options) -> Iterator[int]:
    for letter in _LETTER.finditer(text):
        if letter[0].upper() in options.texts and not is_in_a_name(text, letter.start()):
            yield letter.start()


def is_in_a_name(text: str, place: int) -> bool:
    """Tell the letter of "vitamin D" and "Dukes C" from that of "Antwort C"."""
    before = text[max(0, place - 30) : place]
    if not before or before.endswith("\n"):
        return False
    if _ends_with("terms").search(before):
        return True
    is_named = _ends_with("answer", "option", "right", "is").search(before)
    return not is_named and bool(_NAMES_A_THING.search(before))


@cache
def _ends_with(*kinds: str) -> re.Pattern[str]:
    return re.compile(rf"{pattern(*kinds).pattern} ?\Z")


def _is_its_label(last: Mention, start: int, pick: Pick) -> bool:
    """Tell whether a letter only labels the wording before it, as in "gout (option A)"."""
    between = pattern("option").sub("", last.text[last.pick.end : start][:40])
    return not last.by_letter and last.pick.value == pick.value and not re.search(r"\w", between)


def _mark_lists(entries: list[Mention]) -> None:
    for one, following in pairwise(entries):
        if not following.lead_in and (one.pick.value or "") < (following.pick.value or "Z"):
            one.listed = following.listed = True
