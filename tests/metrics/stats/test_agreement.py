from itertools import permutations

import numpy as np
import pytest

from medgauge.metrics.stats.agreement import krippendorff
from medgauge.metrics.stats.median import Median


def row(item, **keys):
    return {"id": str(item), "repeat": 0, "group": "", **keys}


def test_alpha_is_one_less_the_ratio_of_observed_to_expected_disagreement():
    random = np.random.default_rng(0)
    units = (random.integers(1, 4, (25, 1)) + random.integers(0, 3, (25, 3))).tolist()
    rows = [
        row(item, jury={seat: {"scores": {"x": value}} for seat, value in enumerate(unit)})
        for item, unit in enumerate(units)
    ]
    observed = np.mean([(a - b) ** 2 for unit in units for a, b in permutations(unit, 2)])
    expected = np.mean([(a - b) ** 2 for a, b in permutations(np.ravel(units), 2)])
    alpha = krippendorff("x").estimate(rows)
    assert alpha.value == pytest.approx(1 - observed / expected)
    assert alpha.low < alpha.value < alpha.high


@pytest.mark.slow
def test_the_interval_of_a_median_rank_covers_the_truth():
    random, metric = np.random.default_rng(0), Median("x", (1, 11), higher_is_better=False)
    chances = [0.3, 0.1, 0.06, 0.05, 0.04, 0.03, 0.02, 0.02, 0.02, 0.01, 0.35]
    found = [
        metric.estimate([row(item, scores={"x": float(rank)}) for item, rank in enumerate(ranks)])
        for ranks in random.choice(range(1, 12), (200, 88), p=chances)
    ]
    assert np.mean([each.low <= 4 <= each.high for each in found]) >= 0.93
    assert np.mean([each.high - each.low for each in found]) < 8
