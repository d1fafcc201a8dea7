"""The gap between a breakdown's best and worst part."""

import numpy as np
import pytest
from scipy.stats import ttest_ind

from medgauge.metrics.scores import FromTotals, Mean
from medgauge.metrics.stats.gaps import gaps_of
from medgauge.metrics.stats.summary import summarise

TRIALS = 1000


def rows_of(values, parts, patients):
    return [
        {"id": f"{n:05}", "repeat": 0, "group": f"p{patient}", "tags": {"site": f"s{part}"}}
        | {"status": "ok", "correct": None, "scores": {"x": float(value)}}
        for n, (value, part, patient) in enumerate(zip(values, parts, patients, strict=True))
    ]


def gap(rows, metric=None):
    return gaps_of(summarise(rows, {"x": metric or Mean("x")}, {}), rows)["site"]


def test_it_is_welchs_test_times_the_pairs_and_knows_which_way_is_better():
    values = np.random.default_rng(0).normal(np.repeat([0, 0.3, 0.9], [40, 30, 20]))
    rows = rows_of(values, np.repeat([0, 1, 2], [40, 30, 20]), range(90))
    error = FromTotals(
        lambda row: [row["scores"]["x"], 1],
        lambda totals: totals[:, 0] / totals[:, 1],
        bounds=(-np.inf, np.inf),
        higher_is_better=False,
    )
    assert gap(rows, error) == {
        "best": "s0",
        "worst": "s2",
        "difference": pytest.approx(values[70:].mean() - values[:40].mean()),
        "p": pytest.approx(3 * ttest_ind(values[70:], values[:40], equal_var=False).pvalue),
        "small": ["s2"],
    }


def test_one_patient_shows_nothing_however_many_items():
    found = gap(rows_of([1] * 100 + [0] * 100, [0] * 100 + [1] * 100, [0] * 100 + [*range(1, 101)]))
    assert (found["difference"], found["p"], found["small"]) == (1, 1, ["s0"])


def significant(patients_by_part, truth, worse_by=0.0):
    """The share of studies with p < 0.05. A patient's three items go together."""
    rng = np.random.default_rng(1)
    parts = np.repeat(range(len(patients_by_part)), patients_by_part)
    found = 0
    for _ in range(TRIALS):
        mean = truth - worse_by * (parts == 0)
        right = rng.random(3 * len(parts)) < rng.beta(2 * mean, 2 * (1 - mean)).repeat(3)
        found += gap(rows_of(right, parts.repeat(3), np.arange(len(parts)).repeat(3)))["p"] < 0.05
    return found / TRIALS


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize(
    ("patients", "truth"),
    [([60, 60], 0.7), ([30] * 4, 0.5), ([100, 20, 8, 5, 3], 0.85), ([10] * 10, 0.6)],
)
def test_equal_parts_seldom_seem_to_differ(patients, truth):
    assert significant(patients, truth) <= 0.07


@pytest.mark.sweep
@pytest.mark.slow
def test_a_real_gap_is_found():
    assert significant([50] * 4, 0.8, worse_by=0.3) > 0.9
