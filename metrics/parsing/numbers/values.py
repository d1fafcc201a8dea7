"""Finds numbers, dates and spans of weeks in a text, and gives each one spelling."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from medgauge.metrics.scoring.open_answers.quantities import unit_ratio

Form = Literal["number", "date", "weeks"]
DateOrder = Literal["mdy", "dmy"]


@dataclass(frozen=True)
class Notation:
    """What is asked for."""

    form: Form = "number"
    date_order: DateOrder | None = None
    """Without it, 02/03/2024 cannot be read."""
    unit: str = ""
    """A number in another unit of the same measure is converted to this one."""


class Found(NamedTuple):
    value: str | None
    """As in `-2.5`, `2024-03-02` or `34 weeks, 3 days`. None for an unclear or impossible date,
    and for a number whose unit measures something else."""
    start: int
    end: int


_APART = r"(?<![a-z\d_])(?<![\d.]\.)(?<!\d,)"
_NUMBER = re.compile(
    rf"""
      (?P<minus> (?<![a-z\d)%]) - | \b(?:minus|negative)\ )? {_APART} (?<![a-z]-)
      (?: (?P<grouped> [1-9]\d{{0,2}} (?:,\d{{3}}){{1,9}} (?:\.\d{{1,30}})? )
        | (?P<digits> \d{{1,30}}+ (?:[.,]\d{{1,30}}+)?+ | \.\d{{1,30}}+ ) ) (?! [.,]?\d )
      (?: (?: e | \ ?[x×*]\ ?10\^ ) \{{? (?P<power> [-+]?\d\d? ) \b \}}?
        | \ (?P<scale> thousand | million | billion ) \b )?
    """,
    re.I | re.X,
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9}
# Digits that belong to a unit, a scale or a layout.
_NO_VALUE = re.compile(
    r"""
      (?<=[a-z]) \ ?(?:/|\ per\ )\ ?\d[\d.,]*+ | (?<=\bmin)\W{1,3}1\.73 | (?<=[a-z])\^\{?-?\d
    | [x×*]\ ?10\^\{?\d\d?\}?(?=\ ?(?:cells\ ?)?/) | \bout\ of\ (?:a\ possible\ )?\d++
    | (?<!\d)\d++(?:-(?:year|month|week|day|hour)\b|(?:st|nd|rd|th)\b)
    | \bstep\ \d++ | ^1[.)](?=\ [a-z])
    """,
    re.I | re.X | re.M,
)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4})"
_DATES = [
    re.compile(rf"{_APART}{pattern}(?!\d)", re.I)
    for pattern in (
        rf"{_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)(?:日|[ T]00:00:00)?",
        r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -](?:of )?{_MONTH},?[ -]{_YEAR}",
    )
]

_WEEKS, _DAYS = r"(?P<weeks>\d{1,3})", r"(?P<days>\d{1,2})"
_WEEK, _DAY_WORD = r" ?(?:weeks?|wks?|w|周)(?![a-z])", r" ?(?:days?|d|天)(?![a-z])"
_SPANS = [
    re.compile(rf"{_APART}{pattern}(?![.,]?\d)", re.I)
    for pattern in (
        rf"""{_WEEKS}{_WEEK}[ ,+'"]{{0,6}}(?:and )?{_DAYS}{_DAY_WORD}""",
        rf"{_WEEKS}(?:{_WEEK})? ?\+ ?(?P<days>[0-6])(?:/7)?(?:{_WEEK})?",
        rf"{_WEEKS}(?:{_WEEK})? (?:and )?(?P<days>[0-6])/7(?:{_WEEK})?",
        rf"[(\[]{_WEEKS}, ?(?P<days>[0-6])[)\]]",
        rf"""weeks['"]?: ?{_WEEKS}[ ,\n'"]{{1,6}}days['"]?: ?{_DAYS}""",
        rf"{_WEEKS}{_WEEK}",
        rf"(?P<days>[0-6]){_DAY_WORD}",
    )
]


def find(text: str, notation: Notation) -> list[Found]:
    """The text's values of the form that is asked for, in order."""
    if notation.form == "number":
        return list(_numbers(text, notation.unit))
    found = []
    for pattern in _DATES if notation.form == "date" else _SPANS:
        for match in pattern.finditer(text):
            is_date = notation.form == "date"
            value = _date(match, notation.date_order) if is_date else _span(match)
            found.append(Found(value, *match.span()))
        text = pattern.sub(_blanked, text)
    return sorted(found, key=lambda each: each.start)


def amount(value: str, form: Form) -> Decimal:
    """A found value on a scale on which it can be compared. Dates and weeks count days."""
    if form == "date":
        return Decimal(date.fromisoformat(value).toordinal())
    if form == "weeks":
        weeks, days = map(int, re.findall(r"\d+", value))
        return Decimal(7 * weeks + days)
    return Decimal(value)


def spelled(number: Decimal) -> str:
    text = f"{number or abs(number):f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _numbers(text: str, unit: str) -> Iterator[Found]:
    for match in _NUMBER.finditer(_NO_VALUE.sub(_blanked, text)):
        digits = (match["grouped"] or "").replace(",", "") or match["digits"].replace(",", ".")
        power = match["power"] or _SCALES.get((match["scale"] or "").lower(), 0)
        number = Decimal(f"{'-' if match['minus'] else ''}{digits}e{int(power)}")
        after = text[match.end() : match.end() + 40].partition("\n")[0]
        if not (ratio := unit_ratio(after, unit) if unit else 1):
            yield Found(None, *match.span())
        else:
            exact = number if ratio == 1 else number * ratio.numerator / ratio.denominator
            yield Found(spelled(exact), *match.span())


def _date(match: re.Match[str], order: DateOrder | None) -> str | None:
    parts = match.groupdict()
    if "first" in parts:
        month, day = int(parts["first"]), int(parts["second"])
        if order is None and month != day and max(month, day) <= 12:
            return None
        if month > 12 or (order == "dmy" and day <= 12):
            month, day = day, month
    elif "name" in parts:
        month, day = _MONTHS.index(parts["name"].lower()) + 1, int(parts["day"])
    else:
        month, day = int(parts["month"]), int(parts["day"])
    try:
        return date(int(parts["year"]), month, day).isoformat()
    except ValueError:
        return None


def _span(match: re.Match[str]) -> str:
    parts = match.groupdict()
    weeks, days = divmod(7 * int(parts.get("weeks", 0)) + int(parts.get("days", 0)), 7)
    return f"{weeks} weeks, {days} days"
