"""The scores of reports that need a model of their own. radeval computes them."""

from __future__ import annotations

import gc
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from medgauge.metrics.scores import FromTotals, Mean, Metric
from medgauge.utils.errors import MedgaugeError, SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

Scores = dict[str, float]

RADGRAPH_LEVELS = {
    "radgraph_simple": "The mean RadGraph F1 of the entities alone.",
    "radgraph_partial": "The mean RadGraph F1 of the entities, and whether each has a relation.",
    "radgraph_complete": "The mean RadGraph F1 of the entities with their relations.",
}
RATESCORE = {"ratescore": "The mean RaTEScore, which matches medical entities by their meaning."}
GREEN = {"green": "The mean GREEN score, from a language model's count of clinical errors."}
FIVE_LABELS = ("Cardiomegaly", "Edema", "Consolidation", "Atelectasis", "Pleural Effusion")
ALL_LABELS = (
    *FIVE_LABELS,
    *("Enlarged Cardiomediastinum", "Lung Opacity", "Lung Lesion", "Pneumonia", "Pneumothorax"),
    *("Pleural Other", "Fracture", "Support Devices", "No Finding"),
)


@dataclass(frozen=True)
class Clinical:
    score: Callable[[list[str], list[str]], list[Scores]]
    """From reports and references to each row's scores. A report may be empty."""
    metrics: Mapping[str, Metric]
    note: str


def _written_only(
    scorer: Any, reports: list[str], references: list[str], empty: Scores
) -> list[Scores]:
    """Empty reports get `empty` and never reach radeval, whose RaTEScore gives them 0.5."""
    rows = [dict(empty) for _ in reports]
    written = [place for place, report in enumerate(reports) if report]
    found = scorer(refs=[references[i] for i in written], hyps=[reports[i] for i in written])
    for key in empty if written else ():
        for place, value in zip(written, found[key], strict=True):
            if value is None or not math.isfinite(value):
                raise RuntimeError(f"radeval gave {value} for the report {reports[place]!r:.80}")
            rows[place][key] = float(value)
    return rows


def _radeval(name: str) -> Any:
    import radeval

    # In radeval 2.2.1, RadGraph's code imports itself under the package's former spelling.
    sys.modules.setdefault("RadEval", radeval)
    return radeval.RadEval(metrics=[name], per_sample=True, show_progress=False)


def _mean_of(name: str, keys: Mapping[str, str], note: str) -> Clinical:
    """`keys` gives each score's description."""

    def score(reports: list[str], references: list[str]) -> list[Scores]:
        return _written_only(_radeval(name), reports, references, dict.fromkeys(keys, 0.0))

    return Clinical(score, {key: Mean(key, description=text) for key, text in keys.items()}, note)


def _radcliq(reports: list[str], references: list[str]) -> list[Scores]:
    scorer = _radeval("radcliq")
    # RadCliQ estimates errors, so 0 would be a good mark. An empty report has 0 in each part.
    weights, scaler = scorer.radcliq_scorer.coefs, scorer.radcliq_scorer.scaler
    empty = float(weights[-1] - weights[:-1] @ (scaler.mean_ / scaler.scale_))
    return _written_only(scorer, reports, references, {"radcliq_v1": empty})


def _radcliq_pair(record: Record) -> tuple[float, float] | None:
    scores = record["scores"]
    return (scores["radcliq_v1"], 1.0) if "radcliq_v1" in scores else None


def _inverse_mean(totals: Array) -> Array:
    """Undefined unless the mean is above 0: the best reports would otherwise rank last."""
    import numpy as np

    return np.where(totals[:, 0] > 0, totals[:, 1] / totals[:, 0], np.nan)


def _chexbert(reports: list[str], references: list[str]) -> list[Scores]:
    """The labels themselves, since F1 is no mean. RadEval's front door hides them."""
    import torch
    from radeval.metrics.f1chexbert import F1CheXbert

    labeller = F1CheXbert(device="cuda" if torch.cuda.is_available() else "cpu")
    rows: list[Scores] = [{"chexbert_labelled": 1} for _ in reports]
    for side, texts in (("report", reports), ("reference", references)):
        for row, text, marks in zip(rows, texts, labeller.get_labels(texts), strict=True):
            # CheXbert reads an empty text as "No Finding".
            labels = zip(labeller.TARGET_NAMES, marks, strict=True) if text else ()
            row.update({f"chexbert_{side}:{label}": 1 for label, mark in labels if mark})
    return rows


def _label_counts(labels: Sequence[str], record: Record) -> list[float] | None:
    """Label by label, the numerators of F1 and then its denominators."""
    scores = record["scores"]
    if "chexbert_labelled" not in scores:
        return None
    pairs = [
        (scores.get(f"chexbert_report:{label}", 0), scores.get(f"chexbert_reference:{label}", 0))
        for label in labels
    ]
    return [2 * said * gold for said, gold in pairs] + [said + gold for said, gold in pairs]


def _f1(average: str, totals: Array) -> Array:
    """A label that neither side ever has counts as 0, as in radeval."""
    import numpy as np

    hits, mentions = np.hsplit(totals, 2)
    if average == "micro":
        return np.asarray(hits.sum(axis=1) / mentions.sum(axis=1))
    return np.asarray(np.where(mentions > 0, hits / mentions, 0.0).mean(axis=1))


CLINICAL = {
    "radgraph": _mean_of("radgraph", RADGRAPH_LEVELS, "RadGraph F1 uses RadGraph-XL"),
    "chexbert": Clinical(
        _chexbert,
        {
            f"chexbert_{average}_f1_{len(labels)}": FromTotals(
                partial(_label_counts, labels),
                partial(_f1, average),
                description=f"The {average} F1 of {len(labels)} findings, as CheXbert labels them.",
            )
            for labels in (ALL_LABELS, FIVE_LABELS)
            for average in ("micro", "macro")
        },
        "CheXbert F1 counts an uncertain label as positive",
    ),
    "ratescore": _mean_of("ratescore", RATESCORE, "RaTEScore has the weights for long reports"),
    "radcliq": Clinical(
        _radcliq,
        {
            "radcliq_v1": Mean(
                "radcliq_v1",
                bounds=(-math.inf, math.inf),
                higher_is_better=False,
                description="The mean RadCliQ-v1, which estimates a radiologist's count of errors.",
            ),
            "radcliq_v1_inverse": FromTotals(
                _radcliq_pair,
                _inverse_mean,
                bounds=(0.0, math.inf),
                description="1 over the mean RadCliQ-v1, as papers report it.",
            ),
        },
        "Lower is better for radcliq_v1, and radcliq_v1_inverse is 1 over that mean",
    ),
    "green": _mean_of("green", GREEN, "GREEN uses GREEN-radllama2-7b"),
}


def clinical_names(asked: Iterable[str]) -> list[str]:
    """The known names, each once and in one order."""
    for name in asked:
        if fold(name) not in CLINICAL:
            raise SettingsError(
                f"--clinical_metrics has no {name}.{did_you_mean(name, CLINICAL)} "
                f"It has {', '.join(CLINICAL)}."
            )
    return [name for name in CLINICAL if name in map(fold, asked)]


@cache
def check_clinical(name: str) -> None:
    """Score one made-up report, so that missing weights show before the first request."""
    require_extra("radeval", "clinical", f"--clinical_metrics {name}")
    try:
        clinical_scores(name, ["The lungs are clear."], ["Small left pleural effusion."])
    except MedgaugeError as error:
        raise SettingsError(str(error)) from error


def clinical_scores(name: str, reports: list[str], references: list[str]) -> list[Scores]:
    try:
        # radeval turns off every warning of the process.
        with warnings.catch_warnings():
            return CLINICAL[name].score(reports, references)
    except Exception as error:  # radeval raises a bare Exception for missing weights.
        raise MedgaugeError(
            f"radeval cannot compute {name}: {error}\nMend that, or take {name} out of "
            "--clinical_metrics, and run the command again. Saved replies are reused."
        ) from error
    finally:
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()
