"""What an answer earns beyond right or wrong: partial credit, overlap and an exam's points."""

import math
from collections import defaultdict
from collections.abc import Sequence

from medgauge.metrics.answers import normalise
from medgauge.metrics.scores import Baseline, FromTotals, Mean, Metric
from medgauge.utils.types import Record
from medgauge.utils.types.golds import accepted, credits_of
from medgauge.utils.types.samples import Sample

BLEU = Mean("bleu", description="The mean smoothed sentence BLEU against the best gold answer.")


class PartialCredit(Mean):
    description = "The mean credit of the answers, where the best answer to an item earns 1."

    def __init__(self) -> None:
        super().__init__("partial_credit")

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        if not records:
            return {}
        totals: dict[str, float] = defaultdict(float)
        for record in records:
            for answer, share in (credits_of(record.get("gold")) or {record["answer"]: 1}).items():
                totals[answer] += share / len(records)
        best = max(sorted(totals), key=totals.__getitem__)
        chance = math.fsum(totals.values()) / len(records[0]["options"])
        return {
            "chance": {"value": chance, "note": "a uniform guess"},
            "majority": {"value": totals[best], "note": f"always answering {best}"},
        }


def total_of(key: str, description: str, *, signed: bool = False) -> Metric:
    """The sum of scores[key] over the items."""
    return FromTotals(
        lambda record: [record["scores"][key]],
        lambda totals: totals[:, 0],
        bounds=(-math.inf if signed else 0.0, math.inf),
        description=description,
    )


def detection_scores(positive: str, meaning: str) -> dict[str, Metric]:
    """Of one answer, without the abstentions. A reply that cannot be read detects nothing."""

    def counts(record: Record) -> list[float] | None:
        there, said = record["answer"] == positive, record["prediction"] == positive
        return None if record["status"] == "abstained" else [there and said, said, there]

    def hits_over(said: float, there: float, name: str) -> Metric:
        return FromTotals(
            counts,
            lambda totals: totals[:, 0] / (said * totals[:, 1] + there * totals[:, 2]),
            description=f"The {name} of the answer {meaning}, where the model was not unsure.",
        )

    return {
        "precision": hits_over(1, 0, "precision"),
        "recall": hits_over(0, 1, "recall"),
        "f1": hits_over(0.5, 0.5, "F1"),
    }


def letter_overlap(prediction: str | None, gold: str) -> float:
    """Intersection over union."""
    chosen, right = set(prediction or ""), set(gold)
    return len(chosen & right) / len(chosen | right)


def sentence_bleu(prediction: str | None, sample: Sample) -> float:
    """On stems, against the best gold. A short answer has only the n-grams that fit into it."""
    from nltk.stem.snowball import EnglishStemmer
    from nltk.translate import bleu_score

    def stems(text: str) -> list[str]:
        return list(map(EnglishStemmer().stem, normalise(text).split()))

    said, add_one = stems(prediction or ""), bleu_score.SmoothingFunction().method2
    return max(
        float(
            bleu_score.sentence_bleu(
                [stems(gold)], said, smoothing_function=add_one, auto_reweigh=True
            )
        )
        for gold in accepted(sample.answer, sample.gold)
    )
