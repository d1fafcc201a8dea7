"""Calibration figures against scikit-learn, and their intervals against a known truth."""

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from medgauge.metrics.stats.calibration import CALIBRATION, error_if_calibrated

TRIALS = 400


def rows_of(confidences, verdicts, group_size=1):
    return [
        {
            "id": f"{n:05}",
            "repeat": 0,
            "group": f"{n // group_size:05}",
            "correct": bool(right),
            "confidence": float(confidence),
            "scores": {"brier": float((confidence - right) ** 2)},
        }
        for n, (confidence, right) in enumerate(zip(confidences, verdicts, strict=True))
    ]


def drawn(rng, count, too_sure_by):
    confidences = 0.25 + 0.75 * rng.beta(3, 1.2, count)
    return confidences, rng.random(count) < confidences - too_sure_by


def plain_figures(confidences, verdicts):
    accuracy, confidence = calibration_curve(verdicts, confidences, n_bins=10)
    counts = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], confidences))
    return {
        "ece": np.average(abs(accuracy - confidence), weights=counts[counts > 0]),
        "brier": brier_score_loss(verdicts, confidences),
        "confidence_auroc": roc_auc_score(verdicts, confidences),
    }


@pytest.mark.parametrize("step", [1e-6, 0.125])
def test_the_figures_agree_with_scikit_learn(step):
    confidences, verdicts = drawn(np.random.default_rng(0), 500, 0.05)
    confidences = np.round(confidences / step) * step
    ours = {name: m.value(rows_of(confidences, verdicts)) for name, m in CALIBRATION.items()}
    assert ours == pytest.approx(plain_figures(confidences, verdicts))


def test_the_auroc_without_each_group_is_that_of_the_other_rows():
    confidences, verdicts = drawn(np.random.default_rng(1), 60, 0.2)
    confidences, groups = confidences.round(1), np.arange(60) // 4
    expected = [roc_auc_score(verdicts[groups != g], confidences[groups != g]) for g in range(15)]
    jackknife = CALIBRATION["confidence_auroc"].jackknife(rows_of(confidences, verdicts, 4))
    assert jackknife.left_out == pytest.approx(expected)


def test_a_model_that_is_always_right_has_no_auroc():
    assert CALIBRATION["confidence_auroc"].value(rows_of([0.6, 0.9], [1, 1])) is None


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize(("count", "too_sure_by"), [(100, 0.05), (100, 0.2), (600, 0.1)])
def test_the_intervals_cover_an_overconfident_models_truth(count, too_sure_by):
    rng = np.random.default_rng(count)
    truth = plain_figures(*drawn(rng, 1_000_000, too_sure_by)) | {"ece": too_sure_by}
    covered = dict.fromkeys(truth, 0)
    for _ in range(TRIALS):
        rows = rows_of(*drawn(rng, count, too_sure_by))
        for name, metric in CALIBRATION.items():
            estimate = metric.estimate(rows)
            covered[name] += estimate.low <= truth[name] <= estimate.high
    assert min(covered.values()) >= 0.93 * TRIALS, covered


@pytest.mark.parametrize(("count", "documented"), [(100, 0.08), (1000, 0.025)])
def test_the_error_of_a_calibrated_model(count, documented):
    rng = np.random.default_rng(2)
    draws = [drawn(rng, count, 0) for _ in range(100)]
    simulated = np.mean([CALIBRATION["ece"].value(rows_of(*draw)) for draw in draws])
    foretold = np.mean([error_if_calibrated(confidences) for confidences, _ in draws])
    assert (foretold, documented) == pytest.approx((simulated, simulated), rel=0.1)
