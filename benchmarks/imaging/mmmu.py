import ast
from collections.abc import Sequence
from functools import cached_property

from medgauge.benchmarks import DataError, Hub, MultipleChoice, Row, Sample
from medgauge.benchmarks.imaging.published import numbered_images
from medgauge.metrics.scoring.mmmu_open import open_answer_matches
from medgauge.metrics.stats.summary import Summary, extended, tally
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import downloaded
from medgauge.utils.tables import read_json
from medgauge.utils.types import Json, Record, scored

PIN = "98e6ac0cb9b7b2cd2c991b85a50762edc4aedc68"
SUBJECTS = (
    "Basic_Medical_Science",
    "Clinical_Medicine",
    "Diagnostics_and_Laboratory_Medicine",
    "Pharmacy",
    "Public_Health",
)
FORMS = {"multiple-choice": "choice", "open": "open", "short-answer": "open"}
HIDDEN = "?"
COMMIT = "bc168a9119d986d7cdf1e07b1eeb96ed3e8f92fa"
KEYS = f"https://raw.githubusercontent.com/MMMU-Benchmark/MMMU/{COMMIT}/mmmu"


class Mmmu(MultipleChoice):
    folder_name = "MMMU"
    licence = "Apache-2.0"
    citation = "Yue et al. 2024, arXiv:2311.16502"
    judged_forms = ()
    key_file: str

    def sample(self, row: Row) -> Sample:
        images = numbered_images(row)
        if list(images) != list(range(1, len(images) + 1)):
            raise DataError("an image column is empty before a filled one, so <image N> would slip")
        return Sample(
            row["question"],
            options=ast.literal_eval(row["options"]),
            answer=self._from_key(row["id"]) if row["answer"] == HIDDEN else row["answer"],
            images=images.values(),
            id=row["id"],
            tags={
                "subject": row.file.parent.name,
                "topic_difficulty": row.get("topic_difficulty"),
                "subfield": row.get("subfield"),
            },
            form=FORMS.get(row["question_type"], row["question_type"]),
        )

    def _from_key(self, item: str) -> object:
        gold = self._key.get(item, {}).get("ground_truth", HIDDEN)
        if gold == HIDDEN:
            raise DataError(f"the gold answer is {HIDDEN!r}, and {self.key_file} has none for it")
        return gold

    @cached_property
    def _key(self) -> Json:
        file = self.folder / self.key_file
        try:
            return dict(read_json(file if file.is_file() else downloaded(f"{KEYS}/{file.name}")))
        except DataUnavailable as error:
            raise DataUnavailable(
                f"this copy has {HIDDEN!r} for its answers, and there is no {file}. {error}"
            ) from error

    def matches(self, sample: Sample, prediction: str) -> bool:
        if sample.form == "open":
            return open_answer_matches(prediction, sample.answer)
        return super().matches(sample, prediction)

    def reduce(self, records: Sequence[Record]) -> Summary:
        metrics = super().reduce(records)
        metrics["notes"].append("Open answers are scored by MMMU's own rule, never by a judge.")
        # MedEvalKit has each subject at the top level, beside "total".
        rows = scored(records)
        subjects = {
            subject: tally([row for row in rows if row["tags"].get("subject") == subject])
            for subject in metrics["breakdowns"].get("subject", ())
        }
        return extended(metrics, {"total": tally(rows), **subjects})


class MmmuValidation(Mmmu):
    """College questions with figures: the validation split of MMMU's Health and Medicine."""

    name = "MMMU-Medical-val"
    source = Hub("MMMU/MMMU", *(f"{subject}/validation-*.parquet" for subject in SUBJECTS), pin=PIN)
    split = "validation"
    size = 150
    key_file = "answer_dict_val.json"


class MmmuTest(Mmmu):
    """College questions with figures: the test split of MMMU's Health and Medicine."""

    name = "MMMU-Medical-test"
    source = Hub("MMMU/MMMU", *(f"{subject}/test-*.parquet" for subject in SUBJECTS), pin=PIN)
    size = 1752
    key_file = "answer_dict_test.json"
