from collections.abc import Mapping

from medgauge.benchmarks import GitHub, Metric, MultipleChoice, Outcome, Ratio, Row, Sample, any_of
from medgauge.metrics.scoring.credit import total_of

COMMIT = "2bc4c3d159cf5505f6253d24a909fbd53237e239"
YEARS = {str(exam): str(exam + 1906) for exam in range(112, 117)}
FILES = [f"data/{year}/{exam}-{part}.jsonl" for exam, year in YEARS.items() for part in "ABCDEF"]
ALL_ACCEPTED = "116A71"
POINTS = {
    "points": total_of("points", "The sum of the exam's points for the right answers."),
    "points_share": Ratio("points", "worth", description="The share of the points on offer."),
}


class IgakuQa(MultipleChoice):
    """Japan's medical licensing exams of 2018 to 2022, in Japanese and without their images."""

    name = "IgakuQA"
    source = GitHub("jungokasai/IgakuQA", COMMIT, *FILES)
    languages = ["ja"]
    judged_forms = ()
    exact_only = True
    size = 2000
    variants = dict.fromkeys(YEARS.values(), 400)
    citation = "Kasai et al. 2023, arXiv:2303.18027"

    def sample(self, row: Row) -> Sample | None:
        item, golds = row["problem_id"], "".join(row["answer"]).split(" or ")
        year, section = YEARS[item[:3]], "required" if item[3] in "BE" else "general"
        if self.variant not in ("", year):
            return None
        needs_image = "no" if row["text_only"] else "yes"
        return Sample(
            row["problem_text"],
            # An option is blank where the question's own table lists it.
            options=[text.strip() or "（問題文を参照）" for text in row["choices"]],
            gold=any_of([*golds, *"abcde"] if item == ALL_ACCEPTED else golds),
            id=item,
            tags={"year": year, "section": f"{year} {section}", "needs_image": needs_image},
            # The question itself says when to choose two or three, so the form gives nothing away.
            form="multi" if len(row["answer"]) > 1 else "choice" if row["choices"] else "open",
            language="ja",
            data={"worth": int(row["points"])},
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {**sample.data, "points": sample.data["worth"] * bool(outcome.correct)}

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), **POINTS}
