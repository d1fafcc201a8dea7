from collections.abc import Mapping

from medgauge.benchmarks import GitHub, Mean, Metric, MultipleChoice, Outcome, Row, Sample
from medgauge.metrics.scoring.credit import letter_overlap

COMMIT = "4e36a4055245feec3218573c9f6bb1a9ecb1756b"
HAMMING = Mean(
    "hamming",
    description="The mean intersection over union of the letters chosen and the right ones.",
)


class FrenchMedMcqa(MultipleChoice):
    """French pharmacy exam questions, with one to five right options."""

    name = "FrenchMedMCQA"
    source = GitHub("qanastek/FrenchMedMCQA", COMMIT, "corpus/test.json")
    layouts = ["test.json"]
    example_files = ["corpus/train.json", "train.json"]
    languages = ["fr"]
    size = 622
    licence = "Apache-2.0"
    citation = "Labrak et al. 2022, hal-03824241"

    def sample(self, row: Row) -> Sample:
        return Sample(
            row["question"],
            options=row["answers"],
            answer="".join(row["correct_answers"]),
            id=row["id"],
            tags={"nbr_correct_answers": len(row["correct_answers"])},
            form="multi",
            language="fr",
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {"hamming": letter_overlap(outcome.prediction, sample.answer)}

    def metrics(self) -> Mapping[str, Metric]:
        accuracy = super().metrics()["accuracy"]
        return {"exact_match": accuracy, "hamming": HAMMING, "accuracy": accuracy}
