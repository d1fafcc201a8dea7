import json
from collections.abc import Mapping

from medgauge.benchmarks import GitHub, Mean, Metric, MultipleChoice, Outcome, Row, Sample, any_of

COMMIT = "9bb0ffc03ef41a0568c3f47223a23997922afb52"
FILE = "afri_med_qa_15k_v2.5_phase_2_15275.csv"
LETTERS = {f"option{number}": letter for number, letter in enumerate("ABCDE", 1)}
OFFICIAL = Mean("official", description="Accuracy where only the first listed gold answer counts.")


class AfriMedQa(MultipleChoice):
    """Multiple-choice questions that experts at African medical schools wrote."""

    name = "AfriMed-QA"
    source = GitHub("intron-innovation/AfriMed-QA", COMMIT, f"data/{FILE}")
    layouts = [FILE, "data/train-*.parquet"]
    size = 3910
    licence = "CC BY-NC-SA 4.0"
    citation = "Olatunji et al. 2024, AfriMed-QA"

    def sample(self, row: Row) -> Sample | None:
        if (row["question_type"], row["tier"], row["split"]) != ("mcq", "expert", "test"):
            return None
        options = json.loads(row["answer_options"]).items()
        return Sample(
            row.get("question_clean") or row["question"],
            options={LETTERS[key]: x for key, x in options if str(x).strip().lower() != "n/a"},
            gold=any_of(LETTERS[key.strip()] for key in row["correct_answer"].split(",")),
            id=row["sample_id"],
            tags={"specialty": row.get("specialty"), "country": row.get("country")},
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {"official": float(outcome.prediction == sample.answer)}

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), "official_accuracy": OFFICIAL}
