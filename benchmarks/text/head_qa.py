from collections.abc import Mapping, Sequence

from medgauge.benchmarks import Hub, Metric, Options, Outcome, Row, Sample
from medgauge.benchmarks.tables.layouts import unnested
from medgauge.benchmarks.text.exam import Exam
from medgauge.metrics.scoring.credit import total_of

ARCHIVE = "data/head-qa-es-en-pdfs.zip"
LETTERS = dict(zip("12345", "ABCDE", strict=True))
POINTS = total_of("points", "The sum of +3 if right, -1 if wrong and 0 if unanswered.", signed=True)


class HeadQa(Exam):
    """Spain's entrance exams for specialist training in health care. `en` is a translation."""

    name = "HEAD-QA"
    source = Hub("dvilares/head_qa", also=[ARCHIVE])
    archives = [ARCHIVE, "head-qa-*.zip"]
    languages = ["es", "en"]
    size = 2742
    variants = {"es": 2742, "en": 2742}
    licence = "MIT"
    citation = "Vilares and Gómez-Rodríguez 2019, ACL P19-1092"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        own, hub = ("HEAD_EN", "en") if self.variant == "en" else ("HEAD", "es")
        self.layouts = [f"**/test_{own}.json", f"{hub}/test*.parquet"]
        self.example_files = [f"**/train_{own}.json", f"{hub}/train*.parquet"]

    def rows(self) -> Sequence[Row]:
        return unnested(list(super().rows()), lambda cells: "qtext" in cells)

    def sample(self, row: Row) -> Sample:
        exam, needs_image = row.get("name"), "yes" if row["image"] else "no"
        return Sample(
            row["qtext"],
            options={LETTERS[str(each["aid"])]: each["atext"] for each in row["answers"]},
            answer=LETTERS[str(row["ra"])],
            id=exam and f"{exam}/{row['qid']}",
            tags={"category": row["category"], "exam": exam, "needs_image": needs_image},
            language=self.variant or "es",
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {"points": 3 if outcome.correct else -1 if outcome.prediction else 0}

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), "exam_points": POINTS}
