"""The corrected score against the truth, with a judge whose errors are known."""

import numpy as np
import pytest

from medgauge.metrics.stats.intervals import wilson
from medgauge.metrics.stats.prediction_powered import corrected

TRIALS, MARKED = 2000, 100


def score_of(verdicts):
    low, high = wilson(verdicts.mean(), len(verdicts))
    return {"value": verdicts.mean(), "low": low, "high": high, "n": len(verdicts)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "truth", "false_accepts", "false_rejects"),
    [(1000, 0.6, 0.2, 0), (450, 0.3, 0.2, 0), (2000, 0.85, 0.2, 0.05), (1000, 0.5, 0.01, 0.01)],
)
def test_it_covers_the_truth_and_beats_the_marked_rows(rows, truth, false_accepts, false_rejects):
    rng, covered, ours, alone = np.random.default_rng(0), 0, 0, 0
    for _ in range(TRIALS):
        right, luck = rng.random((2, rows))
        right = right < truth
        judge = np.where(right, luck >= false_rejects, luck < false_accepts)
        marks = list(zip(judge[:MARKED].tolist(), right[:MARKED].tolist(), strict=True))
        found = corrected(score_of(judge), marks, judged=rows, rows=rows)
        covered += found["low"] <= truth <= found["high"]
        ours += found["high"] - found["low"]
        alone += np.ptp(wilson(right[:MARKED].mean(), MARKED))
    assert (covered >= 0.93 * TRIALS, ours < alone) == (True, True), (covered, ours / alone)


def test_with_every_judged_row_marked_it_is_the_persons_own_score():
    judge = np.arange(50) < 40
    marks = [(True, n < 10) for n in range(20)]
    found = corrected(score_of(judge), marks, judged=20, rows=50)
    assert list(found.values()) == pytest.approx([0.6, *wilson(0.6, 50)])
