"""--clinical_metrics, up to radeval's models. Scripted models stand in for the weights.

Each test runs on a stand-in for radeval, and on radeval's own front door and adapters where it is
installed.
"""

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest

import medgauge
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.radiology.iu_xray import IuXray
from medgauge.benchmarks.radiology.report import ReportOptions
from medgauge.metrics.scoring.report_clinical import ALL_LABELS, FIVE_LABELS, check_clinical
from medgauge.metrics.stats.paired import difference
from medgauge.utils.errors import MedgaugeError, SettingsError
from tests.benchmarks.radiology.test_reports import TEXT_SCORES, run, values

STUDIES = [("Edema and cardiomegaly.", ""), ("Fracture.", ""), ("Clear.", ""), ("Edema.", "")]
REPLIES = ["Findings: Edema.", "Findings: Fracture.", "", "Findings: Pneumonia."]
KEYS = {
    "radgraph": ["radgraph_simple", "radgraph_partial", "radgraph_complete"],
    "ratescore": ["ratescore"],
    "green": ["green"],
    "radcliq": ["radcliq_v1"],
}


def marks(refs, hyps):
    assert all(hyps)
    return [1.0 if ref == hyp else 0.25 for ref, hyp in zip(refs, hyps, strict=True)]


class Models:
    """Answers as each of radeval's models does."""

    TARGET_NAMES = sorted(ALL_LABELS)
    coefs = np.array([-0.5, -0.25, 0.0])
    scaler = SimpleNamespace(mean_=np.array([0.6, 0.8]), scale_=np.array([0.3, 0.2]))

    def __init__(self, *name, **settings):
        self.is_radgraph = "reward_level" in settings

    def __call__(self, refs, hyps):
        rows = marks(refs, hyps)
        return (None, [rows] * 3) if self.is_radgraph else (None, None, rows, None)

    def compute_score(self, candidate_list, reference_list, on_sample_done):
        return marks(reference_list, candidate_list), None, None

    def predict(self, refs, hyps):
        return None, 1 - np.array(marks(refs, hyps))

    def get_labels(self, texts):
        found = [[name.lower() in text.lower() for name in self.TARGET_NAMES] for text in texts]
        nothing = [name == "No Finding" for name in self.TARGET_NAMES]
        return [row if any(row) else nothing for row in found]


class FrontDoor:
    radcliq_scorer = Models()

    def __init__(self, metrics, per_sample, show_progress):
        (self.name,) = metrics

    def __call__(self, refs, hyps):
        rows = Models().predict(refs, hyps)[1] if self.name == "radcliq" else marks(refs, hyps)
        return dict.fromkeys(KEYS[self.name], rows)


@pytest.fixture(autouse=True)
def _checked_afresh():
    check_clinical.cache_clear()


@pytest.fixture(params=["stand-in", "installed"])
def radeval(request, monkeypatch):
    if request.param == "installed":
        # Importing radeval starts a download.
        monkeypatch.setattr("nltk.download", lambda *names, **settings: False)
        pytest.importorskip("radeval")
    else:
        front = SimpleNamespace(RadEval=FrontDoor, __spec__=ModuleSpec("radeval", None))
        monkeypatch.setitem(sys.modules, "radeval", front)
    monkeypatch.setitem(sys.modules, "RadEval", sys.modules["radeval"])
    models = {
        "radgraph": "F1RadGraph",
        "f1chexbert": "F1CheXbert",
        "RaTEScore.score": "run_ner",
        "RaTEScore.utils": "compute",
        "RaTEScore.scorer": "RaTEScore",
        "RadCliQv1.radcliq": "CompositeMetric",
        "green_score.green": "GREEN",
    }
    for module, name in models.items():
        stand_in = SimpleNamespace(**{name: Models})
        monkeypatch.setitem(sys.modules, f"radeval.metrics.{module}", stand_in)


@pytest.mark.slow
def test_saved_replies_are_scored_without_a_model_call(radeval, tmp_path, command, serve):
    server = serve()
    settings = {"eval_datasets": "IU_XRAY", "datasets_path": "demo", **server.as_model}
    assert command(**settings).code == 0
    asked = server.log.read_text()
    again = command(**settings, clinical_metrics="GREEN,RadGraph")
    assert again.code == 0
    assert server.log.read_text() == asked != ""
    names = list(again.metrics("IU_XRAY-demo")["scores"])
    assert names == [*TEXT_SCORES, *KEYS["radgraph"], "green"]


@pytest.mark.slow
def test_an_empty_reply_stays_in_every_clinical_mean(radeval, tmp_path):
    metrics, rows = run(tmp_path, STUDIES, REPLIES, clinical_metrics=",".join(KEYS))
    for name in (*KEYS["radgraph"], "ratescore", "green"):
        assert [row["scores"][name] for row in rows] == [0.25, 1, 0, 0.25]
        assert values(metrics)[name] == 0.375
    assert [row["scores"]["radcliq_v1"] for row in rows] == pytest.approx([0.75, 0, 2, 0.75])
    assert values(metrics)["radcliq_v1_inverse"] == pytest.approx(4 / 3.5)
    for name, metric in IuXray(ReportOptions(clinical_metrics=list(KEYS))).metrics().items():
        assert difference(metric, rows, rows).difference == 0, name


@pytest.mark.slow
def test_chexbert_f1_equals_scikit_learns(radeval, tmp_path):
    from sklearn.metrics import f1_score

    metrics, _ = run(tmp_path, STUDIES, REPLIES, clinical_metrics="chexbert")
    gold = np.array(Models().get_labels([findings for findings, _ in STUDIES]))
    said = np.array(Models().get_labels(REPLIES))
    said[2] = False
    for labels in (ALL_LABELS, FIVE_LABELS):
        columns = [Models.TARGET_NAMES.index(label) for label in labels]
        for average in ("micro", "macro"):
            expected = f1_score(gold, said, labels=columns, average=average, zero_division=0)
            name = f"chexbert_{average}_f1_{len(labels)}"
            assert values(metrics)[name] == pytest.approx(expected)


def test_missing_weights_stop_the_run_before_any_request(radeval, tmp_path, monkeypatch):
    def offline(*arguments, **settings):
        raise Exception("chexbert.pth is not in the cache")

    monkeypatch.setattr(Models, "__init__", offline)
    with pytest.raises(SettingsError, match=r"cannot compute chexbert: chexbert\.pth"):
        run(tmp_path, STUDIES, [], clinical_metrics="chexbert")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_missing_value_never_becomes_a_score(radeval, tmp_path, monkeypatch):
    check_clinical("green")
    monkeypatch.setitem(globals(), "marks", lambda refs, hyps: [None] * len(hyps))
    with pytest.raises(MedgaugeError, match="radeval gave None"):
        run(tmp_path, STUDIES, REPLIES, clinical_metrics="green")


def test_radgraph_can_import_itself_under_radevals_former_name(radeval, monkeypatch):
    monkeypatch.delitem(sys.modules, "RadEval")
    check_clinical("radgraph")
    assert importlib.import_module("RadEval") is sys.modules["radeval"]


@pytest.mark.skipif(bool(importlib.util.find_spec("radeval")), reason="radeval is installed")
def test_the_missing_extra_is_named_before_any_request(tmp_path):
    with pytest.raises(SettingsError, match=r"pip install -e .*\[clinical\]"):
        run(tmp_path, STUDIES, [], clinical_metrics="radgraph")
    assert not (tmp_path / "out").exists()


def test_a_misspelt_name_gets_the_nearest(tmp_path):
    with pytest.raises(SettingsError, match=r"no radgrph\. Did you mean radgraph\?"):
        medgauge.evaluate("IU_XRAY", model=str, datasets_path="demo", clinical_metrics="radgrph")


def test_only_clinical_scores_need_the_models_memory():
    assert IuXray(ReportOptions(clinical_metrics=["green"])).scores_with_a_model
    assert not IuXray(Options()).scores_with_a_model
