from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from medgauge.benchmarks import DataError, Hub, MultipleChoice, Row, Sample
from medgauge.benchmarks.text.exam import split_files
from medgauge.metrics.classification import macro_scores
from medgauge.metrics.scores import Metric
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.tables import read_json

PIN = "50fc41dcd0bd6eb63c18d436d854c6f9e8f3c7e2"
OPTIONS = {"A": "yes", "B": "no", "C": "maybe"}
LETTERS = {word: letter for letter, word in OPTIONS.items()}
AUTHORS_FILE = "ori_pqal.json"
TEST_IDS = "test_ground_truth.json"
HUB_FILES = split_files("test")


class PubMedQA(MultipleChoice):
    """Research questions, answered with yes, no or maybe from an abstract without its conclusion.

    The hub and the authors give a question different ids, so it is named by its content.
    """

    name = "PubMedQA"
    source = Hub("openlifescienceai/pubmedqa", HUB_FILES[0], also=HUB_FILES, pin=PIN)
    layouts = [*HUB_FILES[1:], AUTHORS_FILE, f"data/{AUTHORS_FILE}"]
    example_files = [*split_files("train"), AUTHORS_FILE, f"data/{AUTHORS_FILE}"]
    optional_fields = ["abstract"]
    size = 500
    licence = "MIT"
    citation = "Jin et al. 2019, arXiv:1909.06146"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        if files[0].name != AUTHORS_FILE:
            return super().read(files)
        return _authors_rows(files[0], test=not self.reads_examples)

    def sample(self, row: Row) -> Sample:
        if "QUESTION" in row:
            text = "\n".join([*row["CONTEXTS"], row["QUESTION"]])
            return Sample(text, options=OPTIONS, answer=LETTERS[row["final_decision"]])
        data = row["data"]
        if data["Options"] != OPTIONS:
            raise DataError(f"the options are {data['Options']}, and should be {OPTIONS}")
        text = "\n".join([*data["Context"], data["Question"]])
        return Sample(text, options=OPTIONS, answer=data["Correct Option"])

    def prompt_fields(self, sample: Sample) -> dict[str, str]:
        """{question} holds the abstract too, unless the prompt has a place for that."""
        fields = super().prompt_fields(sample)
        if "{abstract}" in self.prompts["choice"]:
            fields["abstract"], _, fields["question"] = sample.question.rpartition("\n")
        return fields

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), **macro_scores(list(OPTIONS))}


def _authors_rows(file: Path, *, test: bool) -> Iterator[Row]:
    if not file.with_name(TEST_IDS).exists():
        raise DataUnavailable(
            f"only half of {file} is the test set. Put {TEST_IDS} beside it, from data/ of "
            "https://github.com/pubmedqa/pubmedqa."
        )
    test_ids = read_json(file.with_name(TEST_IDS))
    for number, (pmid, entry) in enumerate(read_json(file).items(), 1):
        if (pmid in test_ids) == test:
            yield Row(entry, file, number)
