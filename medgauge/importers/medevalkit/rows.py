"""From a row that MedEvalKit saved to the sample that a fresh run would make of its source."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.questions.free_text import FREE_TEXT
from medgauge.benchmarks.kinds.questions.kind import Questions
from medgauge.benchmarks.kinds.rubric import Rubric
from medgauge.utils.errors import DataError
from medgauge.utils.media import FileImage
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

GOLD_COLUMNS = ("answer_idx", "answer_letter", "label")
ID_COLUMNS = ("id", "question_id")
TAG_COLUMNS = (
    *("subject", "question_type", "answer_type", "q_lang"),
    *("modality_type", "dataset", "system", "organ", "modality"),
)
# Each prompt of a choice has a line that opens with a label, and another label above the options.
ASKED = re.compile(r"\s*(?:Question:|问题：)(.*)\n(?:Options:|选项：) *\n", re.DOTALL)
MMMU_VERDICTS = {"Correct": True, "Wrong": False}


@dataclass(frozen=True)
class Item:
    row: Row
    sample: Sample

    @property
    def reply(self) -> str:
        return str(self.row["response"])

    @property
    def verdict(self) -> bool | None:
        """MedEvalKit's. A chunk has none, nor has a run that crashed while scoring."""
        correct = self.row.get("correct", MMMU_VERDICTS.get(str(self.row.get("judge"))))
        return bool(correct) if correct in (True, False) else None

    @property
    def grades(self) -> list[Any]:
        return list(self.row.get("grading_response_list") or ())


def item_of(benchmark: Benchmark, row: Row) -> Item:
    """Raises DataError for a row that cannot be scored."""
    if not isinstance(row["response"], str):
        raise DataError("its response is not a text")
    try:
        asks = isinstance(benchmark, Questions)
        sample = _question(benchmark, row) if asks else benchmark.sample(row)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DataError(f"its columns are not as MedEvalKit saves them ({error!r})") from error
    if sample is None:
        raise DataError("it is no item of this benchmark")
    item = Item(row, benchmark.checked(sample))
    if isinstance(benchmark, Rubric):
        met = [grade.get("criteria_met") for grade in item.grades if isinstance(grade, dict)]
        if [type(value) for value in met] != [bool] * len(sample.data["criteria"]):
            raise DataError("it lacks the grader's verdicts, which only new judge calls can give")
    return item


def _question(benchmark: Benchmark, row: Row) -> Sample | None:
    """The loader's sample, if the row is enough for it and it has the gold that was saved."""
    general = _general(row)
    # MedEvalKit drops the columns that it has turned into `prompt`, `choices` and `answer`, keeps
    # no names of these images, and lifts PubMedQA's columns out of `data`.
    dropped = {"question": general.question, "options": general.options, "images": [], "data": row}
    cells = dropped | dict.fromkeys(GOLD_COLUMNS, general.answer) | row
    # It reads the hub's copies, which a loader tells from the authors' by their suffix.
    source = Row(cells, row.file.with_suffix(".parquet"), row.number)
    # A loader lacks a column, or the image folder that it would have found beside its own files.
    with suppress(DataError, AttributeError):
        own = benchmark.sample(source)
        if own is None or own.answer == general.answer:
            return own
    return general


def _general(row: Row) -> Sample:
    image = row.get("image_path")
    kind = str(row.get("answer_type")).strip().lower()
    columns = {"q_lang": row.get("lang"), **row}
    sample = Sample(
        next(_questions(row), ""),
        options=row.get("index2ans") or _options(row.get("choices") or row.get("options") or []),
        answer=row["answer"],
        # Only its name is wanted, so it stands where no file can.
        images=[FileImage(row.file / Path(image).name)] if image else [],
        id=next((row[column] for column in ID_COLUMNS if column in row), ""),
        group=image or row.get("video_id"),
        tags={tag: columns.get(tag) for tag in TAG_COLUMNS},
        form=kind if kind in FREE_TEXT else "",
        language=row.get("lang", "en"),
    )
    if not sample.answer:
        raise DataError("the gold answer is blank")
    if not sample.options:
        sample.form = "open" if row.get("question_type") == "open" else sample.form
    elif not set(sample.answer) <= set(sample.options):
        worded = (x for x, text in sample.options.items() if _same(text, sample.answer))
        sample.answer = next(worded, sample.answer)
    elif len(sample.answer) > 1:
        sample.form = "multi"
    return sample


def _questions(row: Row) -> Iterator[str]:
    """Whatever can stand for the question, the best first. MMMU's rows have only an id."""
    yield from (row[column] for column in ("question", "Question") if column in row)
    if prompt := row.get("prompt"):
        yield asked[1] if (asked := ASKED.match(prompt)) else prompt
    if "parsed_pred" in row:
        yield row["id"]


def _options(choices: Any) -> Any:
    """Without their letters, which are labels only if every option has its own."""
    if not isinstance(choices, list):
        return choices
    labelled = [
        re.fullmatch(rf"\s*{letter}\s*[.:](.*)", str(choice), re.DOTALL)
        for letter, choice in zip(ascii_uppercase, choices, strict=False)
    ]
    return [match[1] for match in labelled if match] if all(labelled) else choices


def _same(one: str, other: str) -> bool:
    return one.casefold().removesuffix(".") == other.casefold().removesuffix(".")
