import math
import random
import statistics
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from medgauge.metrics.classification import confusion, macro_scores
from medgauge.metrics.scores import Estimate, FromTotals, Mean, Metric, Ratio
from medgauge.metrics.stats.paired import difference
from tests.support.simulation import record, records

X = Mean("x")


class PlainMean(Metric):
    def value(self, records):
        return statistics.fmean(row["scores"]["x"] for row in records)


def test_a_mean_uses_only_the_records_with_its_key():
    rows = [record(1, x=1.0), record(2, x=0.0), record(3, y=1.0)]
    assert (X.value(rows), X.estimate(rows).n) == (0.5, 2)
    assert Mean("z").estimate(rows) == X.estimate([]) == Estimate(None, None, None, 0)


def test_an_item_weighs_the_same_when_some_of_its_repeats_failed():
    rows = [record(1, repeat=n, x=1.0, of=1.0) for n in range(3)] + [record(2, x=0.0, of=1.0)]
    assert (X.value(rows), X.estimate(rows).n) == (0.5, 2)
    assert Ratio("x", "of").value(rows) == 0.5
    rows[-1]["prediction"] = None
    assert macro_scores(["A"])["recall"].value(rows) == 0.5


def test_all_right_is_exactly_one_with_any_number_of_repeats():
    rows = [record(i, f"g{i % 7}", n, x=1.0) for i in range(49) for n in range(1 + i)]
    assert X.value(rows) == X.estimate(rows).value == 1.0


def test_an_item_stays_out_of_a_group_that_bears_its_id():
    rows = [record(1, x=1.0), record(2, "1", x=0.0)]
    assert X.estimate(rows) == X.estimate(records([1, 0]))


@pytest.mark.parametrize("metric", [X, PlainMean()])
def test_the_order_of_records_changes_no_digit(metric):
    rng = random.Random(0)
    a, b = (
        [record(i, f"g{i % 130}", n, x=rng.random()) for i in range(200) for n in range(3)]
        for _ in range(2)
    )
    before = metric.estimate(a), difference(metric, a, b)
    rng.shuffle(a)
    rng.shuffle(b)
    assert (metric.estimate(a), difference(metric, a, b)) == before


def test_clipping_comes_after_the_mean():
    clipped = Mean("x", clip=True)
    assert clipped.value(records([-0.5, 1.0])) == 0.25
    values = [-0.5, 0.2, 0.1, -0.3, 0.3]
    high = Mean("x", bounds=(-1.0, 1.0)).estimate(records(values)).high
    assert clipped.estimate(records(values)) == Estimate(0.0, 0.0, pytest.approx(high), 5)
    far_below = clipped.estimate(records([-0.5, -0.51, -0.52]))
    assert far_below.value == far_below.low == 0.0 < far_below.high


@pytest.mark.parametrize(
    ("value", "complaint"),
    [(math.nan, "Item 00001"), (math.inf, "Item 00001"), (70, "outside its metric's bounds")],
)
def test_a_broken_item_value_never_becomes_a_score(value, complaint):
    with pytest.raises(ValueError, match=complaint):
        X.estimate(records([1, value]))


def test_a_ratio_pools_its_counts():
    rate = Ratio("hit", "tried")
    rows = [record(1, hit=4.0, tried=4.0), record(2, hit=0.0, tried=1.0), record(3, hit=1.0)]
    assert (rate.value(rows), rate.estimate(rows).n) == (0.8, 2)
    assert rate.estimate([record(1, hit=0.0, tried=0.0)]) == Estimate(None, None, None, 1)


def test_items_without_trials_add_no_certainty_to_a_perfect_ratio():
    rate = Ratio("hit", "tried")
    rows = [record(i, hit=float(i < 2), tried=float(i < 2)) for i in range(50)]
    assert rate.estimate(rows).low == pytest.approx(rate.estimate(rows[:2]).low)


def test_a_mean_of_class_means_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(0)
    small = rng.random(600) < 0.2
    right = rng.random(600) < np.where(small, 0.8, 0.4)
    vectors = np.column_stack([right & small, right & ~small, small, ~small]).astype(float)

    def function(totals):
        return (totals[..., :2] / totals[..., 2:]).mean(axis=-1)

    found = FromTotals(lambda row: vectors[int(row["id"])], function).estimate(records(right))
    expected = stats.bootstrap(
        [np.arange(600)],
        lambda rows: function(vectors[rows].sum(axis=0)),
        n_resamples=2000,
        rng=rng,
    ).confidence_interval
    assert found.value == pytest.approx((right[small].mean() + right[~small].mean()) / 2)
    assert (found.low, found.high) == pytest.approx(expected, abs=0.006)


def test_a_metric_that_defines_only_its_value_gets_an_interval_and_a_test():
    a, b = (records(values, size=2) for values in np.random.default_rng(0).random((2, 60)))
    found = PlainMean().estimate(a)
    pairs = np.reshape([row["scores"]["x"] for row in a], (30, 2)).mean(axis=1)
    expected = stats.ttest_1samp(pairs, 0).confidence_interval()
    assert (found.value, found.low, found.high) == pytest.approx((pairs.mean(), *expected))
    assert vars(difference(PlainMean(), a, b)) == pytest.approx(vars(difference(X, a, b)))


@pytest.mark.parametrize("said", [["A", "B", "C", "D", None], ["C"], [None], ["A", "AB", "E"]])
def test_macro_scores_equal_scikit_learns(said):
    rng = random.Random(0)
    labels = list("ABCDE")
    rows = [record(i, answer=rng.choice("AABCD"), prediction=rng.choice(said)) for i in range(90)]
    expected = precision_recall_fscore_support(
        [row["answer"] for row in rows],
        [row["prediction"] or "" for row in rows],
        labels=labels,
        average="macro",
        zero_division=0,
    )
    found = {name: metric.value(rows) for name, metric in macro_scores(labels).items()}
    assert list(found) == ["precision", "recall", "f1"]
    assert list(found.values()) == pytest.approx(expected[:3])


def test_confusion_counts_every_record():
    pairs = [("A", "A"), ("A", None), ("A", "Z"), ("B", "A"), ("C", "B")]
    rows = [record(i, answer=gold, prediction=said) for i, (gold, said) in enumerate(pairs)]
    assert confusion(rows, ["A", "B"]) == {
        "A": {"A": 1, "B": 0, "none": 2},
        "B": {"A": 1, "B": 0, "none": 0},
        "C": {"A": 0, "B": 1, "none": 0},
    }


def test_importing_the_statistics_loads_no_heavy_package():
    code = (
        "import sys, medgauge.metrics.stats.paired, medgauge.metrics.classification; "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy"} & set(loaded)
