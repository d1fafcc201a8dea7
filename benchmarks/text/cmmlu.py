from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import Hub, Row, Sample
from medgauge.benchmarks.text.exam import Exam, split_files

ARCHIVE = "cmmlu_v1_0_1.zip"
SUBJECT_FILES = "test/[!.]*.csv"
SPLITS = ("test", "dev")
SEVEN = (
    "anatomy",
    "clinical_knowledge",
    "college_medicine",
    "genetics",
    "nutrition",
    "traditional_chinese_medicine",
    "virology",
)
EIGHT = (*SEVEN, "professional_medicine")


class Cmmlu(Exam):
    """Chinese exam questions from seven medical subjects of CMMLU, or from eight."""

    name = "CMMLU"
    source = Hub("haonan-li/cmmlu", SUBJECT_FILES, also=[ARCHIVE])
    # MedEvalKit expects the test rows of all subjects as one split that is called `train`.
    layouts = [SUBJECT_FILES, f"*/{SUBJECT_FILES}", *split_files("train")]
    example_files = ["dev/[!.]*.csv", "*/dev/[!.]*.csv"]
    example_tag = "subject"
    archives = [ARCHIVE]
    lone_table_split = "train"
    size = 1333
    variants = {"eight": 1709}
    licence = "CC BY-NC-SA 4.0"
    citation = "Li et al. 2023, arXiv:2306.09212"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        return super().read([f for f in files if f.parent.name not in SPLITS or f.stem in EIGHT])

    def sample(self, row: Row) -> Sample | None:
        if row.file.parent.name in SPLITS:
            subject, question, answer = row.file.stem, row["Question"], row["Answer"]
        else:
            subject, question, answer = row["task"], row["question"], row["answer"]
        if subject not in (EIGHT if self.variant == "eight" else SEVEN):
            return None
        options, tags = [row[letter] for letter in "ABCD"], {"subject": subject}
        return Sample(question, options=options, answer=answer, tags=tags, language="zh")
