from collections.abc import Iterator, Mapping

from medgauge.benchmarks import Hub, Mean, Metric, Row, Sample, Scale
from medgauge.benchmarks.text.exam import group_of, paragraphs
from medgauge.metrics.scoring.credit import detection_scores

PIN = "515060458a945c633debc6fd5baac7764416b724"
ANSWERS = {"0": "Ground Truth", "1": "Hallucinated Answer"}
UNSURE = Mean("unsure", higher_is_better=False, description="The share of replies that are unsure.")


class MedHallu(Scale):
    """Is this answer to a research question hallucinated? Each question comes with two answers."""

    name = "MedHallu"
    source = Hub("UTAustin-AIHealth/MedHallu", "pqa_labeled/train*", pin=PIN)
    layouts = ["medhallu_dataset_labeled.csv"]
    split = "train"
    size = 2000
    variants = {"no_knowledge": 2000}
    licence = "MIT"
    citation = "Pandit et al. 2025, MedHallu"
    task = "Is the proposed answer factual, or hallucinated (false, unfounded or off the point)?"
    scale = {
        "0": ["factual", "not hallucinated", "non-hallucinated", "not a hallucination"],
        "1": ["hallucinated", "hallucination", "not factual", "non-factual"],
    }
    unsure = {"2": ["not sure", "unsure", "I am not sure", "I'm not sure"]}

    def rows(self) -> Iterator[Row]:
        for row in super().rows():
            yield from (Row({**row, "gold": gold}, row.file, row.number) for gold in ANSWERS)

    def sample(self, row: Row) -> Sample:
        question, answer = row["Question"], row[ANSWERS[row["gold"]]]
        known = [] if self.variant else ["Background:", *paragraphs(row["Knowledge"]), ""]
        text = "\n".join([*known, f"Research question: {question}", f"Proposed answer: {answer}"])
        tags = {"difficulty": row["Difficulty Level"], "category": row["Category of Hallucination"]}
        return Sample(text, answer=row["gold"], group=group_of(question), tags=tags)

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), **detection_scores("1", "hallucinated"), "unsure_rate": UNSURE}
