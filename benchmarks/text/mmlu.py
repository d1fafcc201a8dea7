from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import DataError, Hub, Row, Sample
from medgauge.benchmarks.text.exam import Exam
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.tables import read_rows
from medgauge.utils.types import Record

PIN = "c30699e8356da336a370243923dbaf21066bb9fe"
SIX = (
    "anatomy",
    "clinical_knowledge",
    "college_biology",
    "college_medicine",
    "medical_genetics",
    "professional_medicine",
)
NINE = (*SIX, "high_school_biology", "nutrition", "virology")
LETTERS = dict(enumerate("ABCD"))
AUTHORS_COLUMNS = ("question", "A", "B", "C", "D", "answer")


class Mmlu(Exam):
    """School and professional exam questions."""

    folder_name = "MMLU"
    # The config `all` repeats the rows of the subjects' own configs.
    source = Hub("cais/mmlu", "all/test-*.parquet", pin=PIN)
    layouts = ["*/test-*.parquet", "test/[!.]*_test.csv", "data/test/[!.]*_test.csv"]
    example_files = [
        "all/dev-*.parquet",
        "*/dev-*.parquet",
        "dev/[!.]*_dev.csv",
        "data/dev/[!.]*_dev.csv",
    ]
    example_tag = "subject"
    optional_fields = ["subject"]
    archives = ["data.tar"]
    licence = "MIT"
    citation = "Hendrycks et al. 2021, arXiv:2009.03300"

    def takes(self, subject: str) -> bool:
        return True

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        for file in files:
            if file.suffix != ".csv":
                yield from (row for row in read_rows(file) if self.takes(row["subject"]))
            elif self.takes(_subject(file)):
                yield from read_rows(file, columns=AUTHORS_COLUMNS)

    def sample(self, row: Row) -> Sample:
        if row.file.suffix == ".csv":
            options, answer, subject = [row[x] for x in "ABCD"], row["answer"], _subject(row.file)
        elif row["answer"] in LETTERS:
            options, answer, subject = row["choices"], LETTERS[row["answer"]], row["subject"]
        else:
            raise DataError(f"the answer is {row['answer']!r}, not a number from 0 to 3")
        tags = {"subject": subject}
        return Sample(row["question"], options=options, answer=answer, tags=tags, untrimmed=options)

    def prompt_fields(self, sample: Sample) -> dict[str, str]:
        subject = sample.tags.get("subject", "").replace("_", " ")
        return super().prompt_fields(sample) | {"subject": subject}


class MmluAll(Mmlu):
    """Exam questions from all 57 subjects of MMLU."""

    name = "MMLU-all"
    size = 14042


class MmluMedical(Mmlu):
    """Exam questions from nine medical subjects of MMLU, or from the six of most papers."""

    name = "MMLU-medical"
    size = 1871
    variants = {"six": 1089}

    def takes(self, subject: str) -> bool:
        return subject in (SIX if self.variant == "six" else NINE)

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        subjects = sorted({record["tags"]["subject"] for record in records})
        summary["notes"].append(f"Papers differ in their subjects. Here: {', '.join(subjects)}.")
        return summary


def _subject(file: Path) -> str:
    return file.stem.removesuffix("_test").removesuffix("_dev")
