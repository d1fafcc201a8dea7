import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from medgauge.metrics.classification import macro_scores
from medgauge.metrics.scores import Estimate, Mean
from medgauge.metrics.stats.paired import Difference, difference, holm, macro_average
from tests.support.simulation import STUDIES, record, records

X = Mean("x")


def runs(wins, losses, ties, size=1):
    a, b = [1] * wins + [0] * losses + [1] * ties, [0] * wins + [1] * losses + [1] * ties
    return records(a, size), records(b, size)


@pytest.mark.parametrize("wins", [0, 1, 4, 5, 6, 12, 13, 40])
@pytest.mark.parametrize("losses", [0, 4, 25])
def test_lone_right_or_wrong_items_get_mcnemars_exact_test(wins, losses):
    found = difference(X, *runs(wins, losses, 60))
    assert found.difference == pytest.approx((wins - losses) / found.n)
    assert found.p == pytest.approx(mcnemar([[60, wins], [losses, 0]], exact=True).pvalue)
    assert (found.p < 0.05) == (not found.low <= 0 <= found.high)


def test_with_many_items_the_interval_nears_the_paired_t_interval():
    a, b = runs(150, 100, 1000)
    expected = stats.ttest_rel(*([row["scores"]["x"] for row in run] for run in (a, b)))
    found = difference(X, a, b)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=2e-4)


@pytest.mark.parametrize("size", [1, 4])
def test_continuous_values_get_the_paired_t_test_on_clusters(size):
    a, b = np.random.default_rng(0).random((2, 25, size))
    found = difference(X, records(a.ravel(), size), records(b.ravel(), size))
    expected = stats.ttest_rel(a.mean(axis=1), b.mean(axis=1))
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval())
    assert found.p == pytest.approx(expected.pvalue)


def test_only_items_that_both_sides_scored_count_however_often_they_ran():
    a = [record(1, repeat=n, x=float(n > 0)) for n in range(4)]
    a += [record(2, x=1.0), record(3, x=1.0), record(4, x=1.0)]
    b = [record(5, x=1.0), record(3, y=0.0), record(2, x=1.0), record(1, x=0.0)]
    found = difference(X, a, b)
    assert (found.difference, found.n) == (0.375, 2)
    assert difference(X, a[4:], b[:2]) == Difference(None, None, None, None, 0)


def test_swapping_the_runs_mirrors_the_result_though_only_one_names_groups():
    a, b = runs(20, 5, 75, size=5)
    found = difference(X, a, b)
    swapped = difference(X, [{**row, "group": ""} for row in b], a)
    assert swapped == Difference(-found.difference, -found.high, -found.low, found.p, 100)


def test_wins_within_one_cluster_prove_nothing():
    assert difference(X, *runs(10, 0, 390)).p < 0.01
    assert difference(X, *runs(10, 0, 390, size=10)).p > 0.3
    assert difference(X, *runs(10, 0, 0, size=10)).p == 1.0


def test_four_wins_in_four_clusters_prove_nothing():
    assert difference(X, records([1] * 400, 10), records(([0] + [1] * 99) * 4, 10)).p > 0.05


@pytest.mark.parametrize("metric", [X, macro_scores("AB")["f1"]])
@pytest.mark.parametrize("size", [1, 5, 50])
def test_identical_runs_might_still_differ_on_other_items(metric, size):
    rows = records([0, 1] * 25, size)
    found = difference(metric, rows, rows)
    assert (found.difference, found.p) == (0.0, 1.0)
    assert -found.low == found.high > 0.05


def test_all_right_beats_all_wrong():
    found = difference(X, *runs(200, 0, 0, size=10))
    assert 0.5 < found.low < found.difference == found.high == 1.0
    assert found.p == pytest.approx(stats.binomtest(20, 20).pvalue)


def test_a_clipped_difference_is_that_of_the_reported_scores():
    found = difference(Mean("x", clip=True), records([0.1, 0.3]), records([-0.9, 0.1]))
    assert found.difference == pytest.approx(0.2)


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize("name", ["Accuracy, no correlation", "Accuracy"])
def test_a_true_null_is_rejected_one_time_in_twenty(name):
    assert 0.03 <= STUDIES[name].false_alarms() <= 0.07


def test_holm_equals_statsmodels():
    p_values = [0.04, 0.001, 0.6, 0.011, 0.011, 0.012, 0.9]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    assert holm([]) == []


def test_a_macro_average_weighs_benchmarks_equally():
    found = macro_average([Estimate(0.5, 0.47, 0.55, 1000), Estimate(0.8, 0.76, 0.92, 10)])
    expected = {"value": 0.65, "low": 0.65 - 0.05 / 2, "high": 0.65 + 0.13 / 2, "n": 1010}
    assert vars(found) == pytest.approx(expected)


def test_a_macro_average_hides_no_gap():
    known = Estimate(0.5, 0.4, 0.6, 100)
    assert macro_average([known, Estimate(None, None, None, 0)]).value is None
    assert macro_average([]).value is None
    open_ended = macro_average([known, Estimate(2.0, 0.0, None, 1)])
    assert open_ended.high is None
    assert math.isfinite(open_ended.low)
