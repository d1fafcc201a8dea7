"""Cohen's kappa of two raters' right-or-wrong verdicts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from medgauge.metrics.scores import FromTotals
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

CELLS = {
    "both_accept": (True, True),
    "only_judge_accepts": (True, False),
    "only_other_accepts": (False, True),
    "both_reject": (False, False),
}


def _cell(record: Record) -> list[float]:
    return [record["scores"].get(cell, 0.0) for cell in CELLS]


def _kappa(totals: Array) -> Array:
    both, first, second, neither = totals.T
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    kappa: Array = 2 * (both * neither - first * second) / by_chance
    return kappa


def kappa_of(verdicts: Sequence[tuple[bool, bool]]) -> float | None:
    import numpy as np

    with np.errstate(invalid="ignore"):
        (value,) = _kappa(np.array([[verdicts.count(cell) for cell in CELLS.values()]], float))
    return None if np.isnan(value) else float(value)


KAPPA = FromTotals(_cell, _kappa, bounds=(-1.0, 1.0))
"""Of records that score 1 in their cell. Undefined when both raters always say the same."""
