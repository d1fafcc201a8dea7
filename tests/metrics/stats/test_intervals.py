import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from medgauge.metrics.classification import macro_scores
from medgauge.metrics.scores import Estimate, Mean, Ratio
from medgauge.metrics.stats.paired import difference
from tests.support.simulation import SHAPES, STUDIES, coverage_of_shape, record, records

X = Mean("x")


def limits(found):
    return found.low, found.high


@pytest.mark.parametrize(
    ("right", "total"), [(353, 1273), (0, 1), (1, 1), (1, 2), (0, 9), (20, 20)]
)
def test_lone_right_or_wrong_items_get_wilsons_interval(right, total):
    found = X.estimate(records([1] * right + [0] * (total - right)))
    assert (found.value, found.n) == (right / total, total)
    assert limits(found) == pytest.approx(proportion_confint(right, total, method="wilson"))


def test_an_even_sample_without_bounds_gets_students_interval():
    half = np.random.default_rng(0).random(15)
    values = [*half, *-half]
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    unbounded = Mean("x", bounds=(-math.inf, math.inf))
    assert limits(unbounded.estimate(records(values))) == pytest.approx(expected)


def test_a_mean_reaches_further_towards_its_long_tail():
    values = np.random.default_rng(0).exponential(size=30)
    student = stats.ttest_1samp(values, 0).confidence_interval()
    unbounded = Mean("x", bounds=(-math.inf, math.inf))
    found, mirrored = (unbounded.estimate(records(each)) for each in (values, -values))
    assert found.low == pytest.approx(student.low)
    assert found.high - found.value > 1.2 * (student.high - found.value)
    assert limits(mirrored) == pytest.approx((-found.high, -found.low))


def test_on_many_items_a_skewed_mean_gets_nearly_students_interval():
    values = np.random.default_rng(0).beta(1, 5, 5000)
    student = stats.ttest_1samp(values, 0).confidence_interval()
    found = X.estimate(records(values))
    assert 1 < (found.high - found.low) / (student.high - student.low) < 1.03


def test_a_clustered_mean_is_as_sure_as_its_cluster_means():
    values = np.random.default_rng(0).random((12, 5))
    expected = limits(X.estimate(records(values.mean(axis=1))))
    assert limits(X.estimate(records(values.ravel(), size=5))) == pytest.approx(expected)


def test_copies_of_an_item_add_no_certainty():
    values = [1] * 25 + [0] * 15
    once = X.estimate(records(values))
    assert X.estimate([row for n in range(3) for row in records(values, repeat=n)]) == once
    copied = X.estimate(records(np.repeat(values, 10), size=10))
    assert limits(copied) == pytest.approx(limits(once), abs=0.01)


def test_all_right_counts_clusters_and_each_miss_lowers_the_interval():
    found = [X.estimate(records([0] * n + [1] * (400 - n), size=10)) for n in (0, 10, 20)]
    assert found[0].value == 1.0
    assert limits(found[0]) == pytest.approx(proportion_confint(40, 40, method="wilson"))
    assert found[0].low > found[1].low > found[2].low


def test_one_cluster_says_almost_nothing():
    found = X.estimate(records([0, 1] * 200, size=400))
    assert found.low < 0.1
    assert found.high > 0.9


def test_equal_values_get_a_wide_interval_despite_rounding_error():
    found = X.estimate(records([0.3, 0.1 + 0.2] * 5))
    assert limits(found) == pytest.approx(proportion_confint(3, 10, method="wilson"))


def test_an_unbounded_side_without_evidence_is_none():
    found = Mean("x", bounds=(0.0, math.inf)).estimate(records([2.5, 2.5]))
    assert found == Estimate(2.5, 0.0, None, 2)


ROWS = st.lists(
    st.tuples(
        st.integers(0, 7),
        st.integers(0, 2),
        st.sampled_from([0.0, 1.0, 0.1, 1 / 3, 1e-9]),
        st.sampled_from(["A", "B", None]),
    ),
    min_size=1,
    unique_by=lambda row: row[:2],
)
EVERY_KIND = [
    X,
    Mean("x", bounds=(0.0, math.inf)),
    Mean("below", clip=True),
    Ratio("x", "of"),
    *macro_scores("AB").values(),
]


@settings(deadline=None, derandomize=True)
@given(ROWS, ROWS, st.sampled_from([1, 3, 8]))
def test_every_interval_has_width_holds_its_value_and_is_json(first, second, size):
    a, b = (
        [
            record(i, f"g{i // size}", n, "AB"[i % 2], said, x=x, below=2 * x - 1, of=1.0 + i % 2)
            for i, n, x, said in rows
        ]
        for rows in (first, second)
    )
    for metric in EVERY_KIND:
        for found in (metric.estimate(a), difference(metric, a, a), difference(metric, a, b)):
            value, low, high, *_ = asdict(found).values()
            json.dumps(asdict(found), allow_nan=False)
            assert {type(field) for field in asdict(found).values()} <= {float, int, type(None)}
            if found.n:
                low, high = -math.inf if low is None else low, math.inf if high is None else high
                assert low <= value <= high
                assert low < high


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "Accuracy, no correlation",
        "Accuracy",
        "Accuracy, clusters of 2 to 24",
        "Accuracy, 100 lone items, 3 repeats",
        "Ratio",
        "Macro-F1",
    ],
)
def test_intervals_cover_the_truth(name):
    assert 0.93 <= STUDIES[name].coverage() <= 0.97


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize("items", [20, 40])
@pytest.mark.parametrize("name", SHAPES)
def test_intervals_of_skewed_scores_cover_the_truth_and_stay_useful(name, items):
    covered, width = coverage_of_shape(name, items)
    assert covered >= 0.92
    assert width < 2


@pytest.mark.slow
def test_the_interval_of_a_mean_near_zero_covers_the_truth():
    assert STUDIES["Continuous mean of 0.05, 20 lone items"].coverage() >= 0.92
