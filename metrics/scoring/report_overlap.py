"""ROUGE-L, BLEU, METEOR and CIDEr of a report against its reference."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from medgauge.metrics.parsing.report_text import words
from medgauge.metrics.scores import FromTotals, Mean, Metric
from medgauge.metrics.scoring.wordnet import REQUIREMENT, wordnet
from medgauge.utils.errors import MissingPackage
from medgauge.utils.extras import REPORTS
from medgauge.utils.types import Record

if TYPE_CHECKING:
    from medgauge.metrics.stats.intervals import Array

ORDERS = (1, 2, 3, 4)
PACKAGES = ("rouge-score", "pycocoevalcap", "nltk")


def overlap_metrics() -> dict[str, Metric]:
    bleu = {
        f"bleu_{n}": FromTotals(
            partial(_bleu_counts, n),
            _bleu,
            description=f"Corpus BLEU-{n}, without smoothing.",
        )
        for n in ORDERS
    }
    return {
        "rouge_l": Mean("rouge_l", description="The mean ROUGE-L F1 against the reference."),
        **bleu,
        "meteor": Mean("meteor", description="The mean METEOR, with WordNet's synonyms."),
        "cider": Mean(
            "cider",
            bounds=(0.0, 10.0),
            description="The mean CIDEr-D, in which rare n-grams weigh more.",
        ),
    }


def overlap_note() -> str:
    rouge, coco, nltk = (f"{name} {metadata.version(name)}" for name in PACKAGES)
    return (
        f"rouge_l is the mean F1, unstemmed ({rouge}). bleu_1 to bleu_4 are corpus BLEU, "
        f"unsmoothed, and cider is CIDEr-D from 0 to 10 ({coco}). meteor is the mean, with "
        f"WordNet 3.0 synonyms ({nltk}). Case, punctuation and section labels are ignored."
    )


def check_overlap() -> None:
    """Refuse now what would otherwise fail once the replies are paid for."""
    try:
        overlap("clear lungs", "lungs are clear")
        cider(["clear", "dark"], ["clear", "dark"])
    except ImportError as error:
        raise MissingPackage(
            f"The report scores lack a package ({error}). "
            f"Install them with: pip install {' '.join(PACKAGES)} {REQUIREMENT}",
            REPORTS,
        ) from error


def overlap(report: str, reference: str) -> dict[str, float]:
    """One report's ROUGE-L and METEOR, and the counts that corpus BLEU sums."""
    from nltk.translate.meteor_score import single_meteor_score
    from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test
    from rouge_score.rouge_scorer import RougeScorer

    said, gold = words(report), words(reference)
    counts = cook_test(" ".join(said), cook_refs([" ".join(gold)]))
    return {
        "rouge_l": float(RougeScorer(["rougeL"]).score(reference, report)["rougeL"].fmeasure),
        "meteor": float(single_meteor_score(gold, said, wordnet=wordnet())),
        "words": len(said),
        "reference_words": len(gold),
        **{f"matched_{n}grams": counts["correct"][n - 1] for n in ORDERS},
    }


def cider(reports: Sequence[str], references: Sequence[str]) -> list[float]:
    """Each report's CIDEr-D. An n-gram weighs more the fewer of these references hold it."""
    from pycocoevalcap.cider.cider import Cider

    def by_place(texts: Sequence[str]) -> dict[int, list[str]]:
        return {place: [" ".join(words(text))] for place, text in enumerate(texts)}

    _, values = Cider().compute_score(by_place(references), by_place(reports))
    return [float(value) for value in values]


def _bleu_counts(order: int, record: Record) -> list[float] | None:
    """The reference's length, then the written and the matched n-grams of each order."""
    scores = record["scores"]
    if "words" not in scores:
        return None
    written = [max(scores["words"] - n + 1, 0) for n in ORDERS[:order]]
    matched = [scores[f"matched_{n}grams"] for n in ORDERS[:order]]
    return [scores["reference_words"], *written, *matched]


def _bleu(totals: Array) -> Array:
    """pycocoevalcap's formula, which it offers only for whole texts and not for summed counts."""
    import numpy as np

    wanted = totals[:, 0]
    written, matched = np.hsplit(totals[:, 1:], 2)
    precisions = np.where(matched > 0, matched / written, 0.0)
    brevity = np.exp(np.minimum(0.0, 1 - wanted / written[:, 0]))
    return np.asarray(brevity * precisions.prod(axis=1) ** (1 / precisions.shape[1]))
