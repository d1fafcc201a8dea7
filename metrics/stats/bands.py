"""Numbers, such as ages, as the parts of a breakdown."""

import math
import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

MOST_VALUES = 30
"""A breakdown by more numbers than this is cut at its quartiles."""
NUMERIC_SHARE = 0.9
# A comma before three digits may part thousands. DICOM writes an age as 058Y or 006M.
_NUMBER = re.compile(
    r"([-+]?\d{1,15}(?:\.\d+|,(?!\d{3}(?!\d))\d+)?(?:e[-+]?\d{1,2})?) ?(?:y|yrs?|years?|岁)?", re.I
)
# De-identified ages end in a class such as >89 or 90+.
_AT_LEAST = re.compile(r"(?:>=?|≥) ?(\d{1,15})|(\d{1,15}) ?\+")
_INFANT = re.compile(r"(\d{3})([dwm])", re.I)
_IN_A_YEAR = {"d": 365.25, "w": 365.25 / 7, "m": 12}
_BAND = re.compile(r"(<|>=)?(-?\d+(?:\.\d+)?)(?(1)|(?:-| to <?)-?\d+(?:\.\d+)?)")


def number_in(text: str) -> float | None:
    if age := _INFANT.fullmatch(text):
        return int(age[1]) / _IN_A_YEAR[age[2].lower()]
    match = _NUMBER.fullmatch(text)
    return float(match[1].replace(",", ".")) if match else None


def needs_bands(values: Collection[str]) -> bool:
    """`values` are those of a column, each once."""
    if len(values) <= MOST_VALUES:
        return False
    return sum(number_in(value) is not None for value in values) >= NUMERIC_SHARE * len(values)


def quartile_cuts(numbers: Sequence[float]) -> list[float]:
    """Each is a value of the data, so that no band is empty."""
    ordered = sorted(numbers)
    return sorted({ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3)} - {ordered[0]})


@dataclass(frozen=True)
class Bands:
    cuts: Sequence[float]
    """Rising. Each is the lowest value of its band."""
    whole: bool
    """Whether every value is a whole number, so that a band can be named by its highest."""

    def names(self) -> list[str]:
        whole = self.whole and all(cut % 1 == 0 and cut >= 0 for cut in self.cuts)
        to, less = ("-", 1) if whole else (" to <", 0)
        between = (f"{_written(a)}{to}{_written(b - less)}" for a, b in pairwise(self.cuts))
        return [f"<{_written(self.cuts[0])}", *between, f">={_written(self.cuts[-1])}"]

    def place_of(self, text: str) -> int | None:
        if (number := number_in(text)) is not None:
            return bisect_right(self.cuts, number)
        open_end = _AT_LEAST.fullmatch(text)
        is_in_the_last = open_end and float(open_end[1] or open_end[2]) >= self.cuts[-1]
        return len(self.cuts) if is_in_the_last else None


def in_order(part: str) -> tuple[float, int, str]:
    """For sorting: bands by their numbers, and then the other parts by name."""
    if band := _BAND.fullmatch(part):
        return float(band[2]), band[1] != "<", part
    return math.inf, 0, part


def _written(number: float) -> str:
    return f"{number:.10f}".rstrip("0").removesuffix(".")
