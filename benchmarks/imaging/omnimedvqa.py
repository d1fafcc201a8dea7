from collections.abc import Iterable

from medgauge.benchmarks import Hub, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import FlawedChoices, folder_or_archive, with_distinct
from medgauge.utils.errors import DataUnavailable

ARCHIVE = "OmniMedVQA.zip"
QUESTIONS = "QA_information/Open-access"


class OmniMedVqa(FlawedChoices):
    """Questions made from 42 open classification sets, over eight imaging modalities."""

    name = "OmniMedVQA"
    source = Hub("foreverbeliever/OmniMedVQA", ARCHIVE)
    split = "open-access"
    size = 88996
    licence = "that of each source data set"
    citation = "Hu et al. 2024, arXiv:2402.09181"
    medevalkit_keys = {
        "question type metrics": "question_type",
        "modality type metrics": "modality_type",
    }

    def rows(self) -> Iterable[Row]:
        self._top = self.folder
        if not (self._top / QUESTIONS).is_dir():
            self._top = folder_or_archive(self.folder, "OmniMedVQA", ARCHIVE)
        # Archives made on a Mac have a hidden twin of each file.
        if not (files := sorted((self._top / QUESTIONS).glob("[!.]*.json"))):
            raise DataUnavailable(
                f"{self.folder} holds neither {ARCHIVE} nor {QUESTIONS}. {self.source.advice}"
            )
        return with_distinct("question_id", self.read(files))

    def sample(self, row: Row) -> Sample | None:
        sample = Sample(
            row["question"],
            options={letter: row.get(f"option_{letter}") for letter in "ABCD"},
            answer=row["gt_answer"],
            images=[image_in(self._top, row["image_path"])],
            id=row["question_id"],
            group=row["image_path"],
            tags={
                "modality_type": row.get("modality_type") or row.get("modality"),
                "question_type": row["question_type"],
                "dataset": row["dataset"],
            },
        )
        letters = [x for x, text in sample.options.items() if _same(text, sample.answer)]
        if not letters:
            self.report(row, "the gold is none of the options, so they are left out")
            return None
        if len(letters) > 1:
            self.report(row, "several options read as the gold, and each of them counts as right")
        sample.answer = next((x for x in letters if sample.options[x] == sample.answer), letters[0])
        return sample

    def matches(self, sample: Sample, prediction: str) -> bool:
        return _same(sample.options.get(prediction, ""), sample.options[sample.answer])

    def missing_images_help(self) -> str:
        return f"Images/ belongs beside QA_information/; {ARCHIVE} has both. {self.source.advice}"


def _same(one: str, other: str) -> bool:
    return one.casefold().removesuffix(".") == other.casefold().removesuffix(".")
