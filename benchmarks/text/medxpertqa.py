from functools import cached_property
from pathlib import Path

from medgauge.benchmarks import Hub, MultipleChoice, Row, Sample, image_in
from medgauge.benchmarks.text.exam import by_letter
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.media import Image

REPO = "TsinghuaC3I/MedXpertQA"
PIN = "7e7c465a68eb2b866926bfa59c8c9d17a8daba65"
OPTIONS_IN_QUESTION = "\nAnswer Choices:"


class MedXpertQA(MultipleChoice):
    """Specialty board questions. The authors ask that no example be shared online."""

    folder_name = "MedXpertQA"
    licence = "MIT"
    citation = "Zuo et al. 2025, arXiv:2501.18362"
    medevalkit_keys = {
        "question type metrics": "question_type",
        "task type metrics": "medical_task",
    }

    def sample(self, row: Row) -> Sample:
        return Sample(
            row["question"].rsplit(OPTIONS_IN_QUESTION, 1)[0],
            options=by_letter(row["options"], "letter", "content"),
            # The hub has a letter, and the authors a list of one.
            answer="".join(row["label"]),
            images=self.images(row),
            id=row["id"],
            tags={tag: row[tag] for tag in ("medical_task", "body_system", "question_type")},
        )

    def images(self, row: Row) -> list[Image]:
        return []


class MedXpertQAText(MedXpertQA):
    """Specialty board questions with ten options."""

    name = "MedXpertQA-Text"
    source = Hub(REPO, "Text/test.jsonl", pin=PIN)
    layouts = ["**/medxpertqa_text_input.jsonl", "**/medxpertqa_sampled_text_input.jsonl*"]
    example_files = ["Text/dev.jsonl"]
    size = 2450


class MedXpertQAMultimodal(MedXpertQA):
    """Specialty board questions with five options and one to six images."""

    name = "MedXpertQA-MM"
    aliases = ["MedXpertQA-Multimodal"]
    source = Hub(REPO, "MM/test.jsonl", also=["images.zip"], pin=PIN)
    layouts = ["**/medxpertqa_mm_input.jsonl"]
    example_files = ["MM/dev.jsonl"]
    size = 2000

    def images(self, row: Row) -> list[Image]:
        names = [name if isinstance(name, str) else name["image_path"] for name in row["images"]]
        return [image_in(self.image_folder, name) for name in names]

    @cached_property
    def image_folder(self) -> Path:
        folder, archive = self.folder, self.folder / "images.zip"
        if archive.exists() and not (folder / "images").is_dir():
            folder = unpacked(archive)
        return folder / "images" if (folder / "images").is_dir() else folder

    def missing_images_help(self) -> str:
        return (
            f"Put images.zip from https://huggingface.co/datasets/{REPO} in {self.folder}, "
            "or its files in images/ there."
        )
