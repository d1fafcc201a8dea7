"""The scores of labels, against scikit-learn and in simulations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import mcnemar

from medgauge.benchmarks.kinds.labels.scores import class_metrics, finding_metrics
from medgauge.metrics.labels import LabelScore, LabelTable, LastTable
from medgauge.metrics.stats import ranking
from medgauge.metrics.stats.paired import difference

NAN = {"zero_division": np.nan}
ORACLES = {
    "auroc": sk.roc_auc_score,
    "auprc": sk.average_precision_score,
    "f1": lambda y, s: sk.f1_score(y, s > 0.5),
    "sensitivity": lambda y, s: sk.recall_score(y, s > 0.5),
    "specificity": lambda y, s: sk.recall_score(y, s > 0.5, pos_label=0),
    "ppv": lambda y, s: sk.precision_score(y, s > 0.5, **NAN),
    "npv": lambda y, s: sk.precision_score(y, s > 0.5, pos_label=0, **NAN),
}
SCORE = st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0]) | st.floats(0, 1)
FINDING = st.tuples(st.sampled_from([0, 1, 0, 1, None]), SCORE)


def rows_of(patients, **labels):
    """Each label is a pair of golds and scores."""
    return [
        {
            "id": f"{n:04}",
            "repeat": 0,
            "group": f"p{patient:04}",
            "gold": {k: golds[n] for k, (golds, _) in labels.items()},
            "decisions": {k: int(scores[n] > 0.5) for k, (_, scores) in labels.items()},
            "label_scores": {k: scores[n] for k, (_, scores) in labels.items()},
        }
        for n, patient in enumerate(patients)
    ]


def expected(score, rows, label):
    known = [row for row in rows if row["gold"][label] is not None]
    golds, scores = (np.array([r[key][label] for r in known]) for key in ("gold", "label_scores"))
    return ORACLES[score](golds, scores) if len(set(golds)) == 2 else np.nan


def same(ours, theirs):
    return ours is None if np.isnan(theirs) else ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.slow
@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), FINDING, FINDING), min_size=1, max_size=25))
def test_each_score_of_findings_equals_scikit_learns(cases):
    patients, a, b = zip(*cases, strict=True)
    rows = rows_of(patients, a=list(zip(*a, strict=True)), b=list(zip(*b, strict=True)))
    for name, metric in finding_metrics(ranked=True).items():
        score = name.removeprefix("macro_")
        each = {label: expected(score, rows, label) for label in "ab"}
        assert all(same(LabelScore(score, k).value(rows), value) for k, value in each.items())
        defined = [value for value in each.values() if not np.isnan(value)]
        estimate = metric.estimate(rows)
        assert same(estimate.value, np.mean(defined) if defined else np.nan)
        assert not defined or 0 <= estimate.low <= estimate.value <= estimate.high <= 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([*"abcd", None])), max_size=20))
def test_each_score_of_classes_equals_scikit_learns(cases):
    golds, said = zip(*cases, ("a", "a"), ("b", "a"), ("c", "c"), strict=True)
    scores = np.random.default_rng(len(golds)).dirichlet([1, 1, 1], len(golds))
    rows = [
        {"id": str(n), "repeat": 0, "group": "", "answer": gold, "prediction": said[n]}
        | {"label_scores": dict(zip("abc", scores[n], strict=True))}
        for n, gold in enumerate(golds)
    ]
    said = list(map(str, said))
    assert {k: m.value(rows) for k, m in class_metrics(ranked=True).items()} == pytest.approx(
        {
            "balanced_accuracy": sk.balanced_accuracy_score(golds, said),
            "macro_f1": sk.f1_score(golds, said, labels=[*"abc"], average="macro"),
            "macro_auroc": sk.roc_auc_score(golds, scores, multi_class="ovr"),
        }
    )


def study(random, patients, prevalence, auroc, most=12):
    """A patient's films share both their findings and the model's errors."""
    homes = np.repeat(np.arange(patients), np.minimum(random.geometric(0.35, patients), most))

    def noise(shared):
        own = random.normal(size=len(homes))
        return shared**0.5 * random.normal(size=patients)[homes] + (1 - shared) ** 0.5 * own

    golds = (noise(0.6) < ndtri(prevalence)) * 1
    shift = ndtri(auroc) * 2**0.5
    return homes, golds.tolist(), ndtr(shift * (golds - 0.5) + noise(0.5)).tolist(), ndtr(shift / 2)


@pytest.mark.parametrize("score", ORACLES)
def test_the_jackknife_is_the_score_without_each_patient(score):
    homes, golds, scores, _ = study(np.random.default_rng(1), 12, 0.4, 0.8)
    rows = rows_of(homes, a=(golds, np.round(scores, 1)))
    rests = [[row for row in rows if row["group"] != f"p{n:04}"] for n in range(12)]
    left_out = LabelScore(score, "a").jackknife(rows).left_out
    assert left_out == pytest.approx([expected(score, rest, "a") for rest in rests])


def test_the_roc_curve_equals_scikit_learns():
    _, golds, scores, _ = study(np.random.default_rng(2), 40, 0.4, 0.8)
    golds, scores = np.array(golds), np.round(scores, 1)
    _, *ours = ranking.roc_curve(scores, golds * 1.0, 1.0 - golds)
    theirs = sk.roc_curve(golds, scores, drop_intermediate=False)[:2]
    assert np.array(ours) == pytest.approx(np.array(theirs)[:, 1:])


def test_repeats_that_agree_change_nothing():
    homes, golds, scores, _ = study(np.random.default_rng(3), 30, 0.4, 0.8)
    rows = rows_of(homes, a=(golds, scores))
    repeated = [*rows, *({**row, "repeat": 1} for row in rows[::2])]
    for metric in finding_metrics(ranked=True).values():
        assert metric.estimate(repeated).as_score() == pytest.approx(
            metric.estimate(rows).as_score()
        )


def test_what_was_not_read_counts_as_wrong():
    rows = rows_of(range(4), a=([1, 1, 0, 0], [0.9, 0.8, 0.1, 0.2]))
    for row in rows[::2]:
        row["decisions"], row["label_scores"] = {"a": None}, {}
    values = {score: LabelTable(rows).jackknife(score, "a").value for score in ORACLES}
    assert values == dict.fromkeys(ORACLES, 0.5) | {"auroc": 0.25}


def test_independent_cases_get_mcnemars_test():
    golds = [1] * 12 + [0] * 5
    a, b = (rows_of(range(17), a=(golds, [1] * n + [0] * (17 - n))) for n in (10, 3))
    p = difference(LabelScore("sensitivity", "a"), a, b).p
    assert p == pytest.approx(mcnemar([[3, 7], [0, 2]]).pvalue)


@pytest.mark.sweep
@pytest.mark.slow
@pytest.mark.parametrize(
    ("patients", "prevalence", "auroc"), [(40, 0.3, 0.93), (60, 0.15, 0.8), (100, 0.1, 0.9)]
)
def test_intervals_cover_the_truth_with_clustered_patients(patients, prevalence, auroc):
    random, last, covered = np.random.default_rng(0), LastTable(), []
    for _ in range(1000):
        homes, golds, scores, sensitivity = study(random, patients, prevalence, auroc)
        rows, truths = rows_of(homes, a=(golds, scores)), (auroc, sensitivity)
        found = [LabelScore(score, "a", last).estimate(rows) for score in ("auroc", "sensitivity")]
        covered.append([e.low <= truth <= e.high for e, truth in zip(found, truths, strict=True)])
    print(np.mean(covered, axis=0))
    assert np.mean(covered, axis=0).min() >= 0.93


@pytest.mark.slow
def test_equal_models_seldom_differ_in_auroc():
    random, significant = np.random.default_rng(0), []
    for _ in range(400):
        homes, golds, scores, _ = study(random, 60, 0.3, 0.85)
        noisy = (ndtri(scores) + random.normal(size=60)[homes] / 2 for _ in "ab")
        a, b = (rows_of(homes, a=(golds, each.tolist())) for each in noisy)
        significant.append(difference(LabelScore("auroc", "a"), a, b).p < 0.05)
    print(np.mean(significant))
    assert np.mean(significant) <= 0.07
