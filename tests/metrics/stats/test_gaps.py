"""The gap between a breakdown's best and worst part."""

import numpy as np
import pytest
from scipy.stats import fisher_exact, norm, t, ttest_ind_from_stats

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
    sides = [
        (part.mean(), part.std(ddof=1) * t.ppf(0.975, len(part) - 1) / norm.ppf(0.975), len(part))
        for part in (values[70:], values[:40])
    ]
    welch = ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False)
    assert gap(rows, error) == {
        "best": "s0",
        "worst": "s2",
        "difference": pytest.approx(values[70:].mean() - values[:40].mean()),
        "p": pytest.approx(3 * welch.pvalue),
        "small": ["s2"],
    }


def test_one_patient_shows_nothing_however_many_items():
    found = gap(rows_of([1] * 100 + [0] * 100, [0] * 100 + [1] * 100, [0] * 100 + [*range(1, 101)]))
    assert (found["difference"], found["p"], found["small"]) == (1, 1, ["s0"])


@pytest.mark.parametrize("counts", [[(1, 2), (0, 2)], [(2, 0), (70, 30)], [(1, 1), (70, 30)]])
def test_a_part_of_two_items_shows_no_gap_that_an_exact_test_denies(counts):
    values = np.repeat([1, 0, 1, 0], np.ravel(counts))
    rows = rows_of(values, np.repeat([0, 1], np.sum(counts, 1)), range(len(values)))
    assert fisher_exact(counts).pvalue > 0.5
    assert gap(rows)["p"] > 0.4


def significant(patients_by_part, truth, worse_by=0.0, items=3):
    """The share of studies with p < 0.05. A patient's items go together."""
    rng = np.random.default_rng(1)
    parts = np.repeat(range(len(patients_by_part)), patients_by_part)
    found = 0
    for _ in range(TRIALS):
        mean = truth - worse_by * (parts == 0)
        right = rng.random(items * len(parts)) < rng.beta(2 * mean, 2 * (1 - mean)).repeat(items)
        rows = rows_of(right, parts.repeat(items), np.arange(len(parts)).repeat(items))
        found += gap(rows)["p"] < 0.05
    return found / TRIALS


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize(
    ("patients", "truth"),
    [
        *[([60, 60], 0.7), ([30] * 4, 0.5), ([100, 20, 8, 5, 3], 0.85), ([10] * 10, 0.6)],
        *[([2, 100], 0.7), ([2, 100], 0.95), ([3, 3], 0.5), ([5, 100], 0.9)],
    ],
)
@pytest.mark.parametrize("items", [1, 3])
def test_parts_of_equal_merit_seldom_seem_to_differ(patients, truth, items):
    assert significant(patients, truth, items=items) <= 0.07


@pytest.mark.sweep
@pytest.mark.slow
def test_a_real_gap_is_found():
    assert significant([50] * 4, 0.8, worse_by=0.3) > 0.9
