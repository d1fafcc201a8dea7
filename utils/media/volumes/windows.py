"""CT windows, by name or as centre:width."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from medgauge.utils.names import did_you_mean, fold

NO_WINDOW = "none"
MOST_WINDOWS = 3
"""One for each colour channel."""


class Window(NamedTuple):
    """In Hounsfield units."""

    centre: float
    width: float

    def __str__(self) -> str:
        return f"{self.centre:g}:{self.width:g}"

    @property
    def ends(self) -> tuple[float, float]:
        return self.centre - self.width / 2, self.centre + self.width / 2


NAMED = {
    "lung": Window(-600, 1500),
    "mediastinum": Window(40, 350),
    "soft_tissue": Window(40, 400),
    "abdomen": Window(40, 400),
    "liver": Window(60, 160),
    "bone": Window(400, 1800),
    "brain": Window(40, 80),
    "subdural": Window(75, 215),
    "stroke": Window(40, 40),
    "wide": Window(0, 2048),
}


def windows_named(names: Sequence[str]) -> tuple[Window, ...]:
    """Raises ValueError, whose text follows the name of the flag."""
    if [fold(name) for name in names] == [NO_WINDOW]:
        return ()
    if len(names) > MOST_WINDOWS:
        raise ValueError(f"should be at most {MOST_WINDOWS} windows, one for each colour channel")
    return tuple(map(_window, names))


def _window(name: str) -> Window:
    if known := next((window for key, window in NAMED.items() if fold(key) == fold(name)), None):
        return known
    try:
        centre, width = map(float, name.split(":"))
    except ValueError:
        raise ValueError(
            f"has no window {name}.{did_you_mean(name, NAMED)} Give centre:width, such as 40:400, "
            f"or one of {', '.join(NAMED)}"
        ) from None
    if not (math.isfinite(centre) and 0 < width < math.inf):
        raise ValueError(f"should be centre:width with a width above 0, and {name} is not")
    return Window(centre + 0.0, width)
