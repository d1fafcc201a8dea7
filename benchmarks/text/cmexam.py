import re

from medgauge.benchmarks import DataError, Hub, MultipleChoice, Row, Sample
from medgauge.benchmarks.text.exam import by_letter, split_files

AUTHORS_FILE = "test_with_annotations.csv"
ANNOTATIONS = (
    "Disease Group",
    "Area of Competency",
    "Clinical Department",
    "Medical Discipline",
    "Difficulty level",
)
OPTION_START = re.compile(r"^([A-F])(?:[^\S\n]|$)", re.MULTILINE)


class CmExam(MultipleChoice):
    """Questions of China's medical licensing exam, some with several right options.

    No column says which those are, so every prompt allows several. The variant `single` keeps the
    questions with one, and asks for one.
    """

    name = "CMExam"
    source = Hub("fzkuji/CMExam", "test.json")
    layouts = [AUTHORS_FILE, f"data/{AUTHORS_FILE}", *split_files("test")]
    size = 6811
    variants = {"single": None}
    licence = "Apache-2.0, for research"
    citation = "Liu et al. 2023, arXiv:2306.03030"

    def sample(self, row: Row) -> Sample | None:
        if self.variant == "single" and len(row["Answer"].strip()) > 1:
            return None
        cell = row["Options"]
        return Sample(
            row["Question"],
            options=_from_lines(cell) if isinstance(cell, str) else by_letter(cell, "key", "value"),
            answer=row["Answer"],
            tags={tag: row.get(tag) for tag in ANNOTATIONS},
            form="choice" if self.variant == "single" else "multi",
            language="zh",
        )


def _from_lines(cell: str) -> dict[str, str]:
    before, *parts = OPTION_START.split(cell)
    letters, texts = parts[::2], parts[1::2]
    if before.strip() or letters != sorted(set(letters)):
        raise DataError("each option must start a line with its own letter and a space")
    return dict(zip(letters, texts, strict=True))
