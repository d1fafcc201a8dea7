"""A user's own table as a benchmark. docs/reference/tables.md is its manual."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import Field

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions.kind import (
    ACCURACY,
    SHORT_ANSWER_SCORES,
    Questions,
)
from medgauge.benchmarks.kinds.questions.options import QuestionOptions
from medgauge.benchmarks.tables.cells import is_blank, text_of
from medgauge.benchmarks.tables.columns import Columns, Wanted
from medgauge.benchmarks.tables.gold import settled
from medgauge.benchmarks.tables.items import Item, is_letter
from medgauge.benchmarks.tables.layouts import image_folder, share_images, unnested
from medgauge.benchmarks.tables.pictures import spooled
from medgauge.benchmarks.tables.survey import Survey
from medgauge.benchmarks.tables.turns import Speaker
from medgauge.metrics.scores import Metric
from medgauge.utils.errors import DataError
from medgauge.utils.io.spool import Spool
from medgauge.utils.tables import read_rows
from medgauge.utils.tables.files import format_of
from medgauge.utils.types import JsonValue, Message, Part
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.values import Pairs

log = logging.getLogger(__name__)

TURN_BREAK = "\ud800"
"""Half a character, which no cell may hold."""


class TableOptions(QuestionOptions):
    columns: Pairs = Field(default={}, title="OURS=YOURS,...")
    """Which headers of your own table hold what, as in question=Frage,answer=Gold. Default: the
    columns are found by their usual names."""
    question: str | None = None
    """The question for every row of your own table. {Header} takes that column's cell, as in
    '{Case} {Question}'. Default: the column `question`."""
    sheet: str | None = Field(default=None, title="NAME")
    """The sheet of your own workbook. Default: the first visible sheet with questions."""


class OwnTable(Questions):
    """Questions from a table of the user's own."""

    options: TableOptions
    brief_rows = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(options)
        self.path = path
        self.name = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
        self.folder = path.parent

    @property
    def home(self) -> Path:
        return self.path.parent

    def data_files(self) -> list[Path]:
        return [self.path]

    def rows(self) -> Iterator[Row]:
        rows = deque(self._surveyed_rows())
        while rows:
            yield rows.popleft()  # Its sample takes over its memory.

    def _surveyed_rows(self) -> Sequence[Row]:
        file, wanted = self.path.name, Wanted(self.options.columns, self.options.question)
        rows = unnested(list(self._filled_rows(wanted)), wanted.is_question)
        if not rows:
            raise DataError(f"{file} has no rows. It needs a header, and a row per question.")
        columns = Columns(file, rows, wanted)
        self._images = self.home
        if columns.is_vlmevalkit:
            share_images(rows, columns)
            self._images = image_folder(self.path, rows, columns)
        self._survey = Survey(rows, columns)
        return rows

    def _filled_rows(self, wanted: Wanted) -> Iterator[Row]:
        suffix, spool = format_of(self.path), Spool()
        if self.options.sheet and suffix != ".xlsx":
            log.warning("%s is no workbook, so --sheet does not apply to it.", self.path.name)
        for row in read_rows(self.path, sheet=self.options.sheet, is_header=wanted.is_header):
            if suffix == ".parquet":
                row.update({column: spooled(cell, spool) for column, cell in row.items()})
            if not all(map(is_blank, row.values())):
                yield row

    def sample(self, row: Row) -> Sample:
        survey = self._survey
        reader, columns = survey.reader, survey.columns
        if reader.repeats_the_row_above(row):
            raise DataError("merged cells make it the same question as the row above. Join the two")
        item = survey.take_item(row)
        answer, form = self._answer(item)
        images = reader.images(row, item, self._images)
        item = reader.with_image_places(item, len(images))
        return Sample(
            item.question,
            options=item.options,
            answer=answer,
            images=images,
            id=text_of(columns.cell(row, "id"), "id"),
            group=text_of(columns.cell(row, "group"), "group"),
            tags=survey.tags(row),
            form=form,
            language=survey.language,
            data={"history": list(map(list, item.history))} if item.history else None,
        )

    def _answer(self, item: Item) -> tuple[str, str]:
        """And the row's form, where the table decides it."""
        survey = self._survey
        if item.gold:
            # One form for all rows: a form that followed the row's gold would give it away.
            return settled(item.gold, survey.habits), "multi" if survey.habits.several else "choice"
        answer = survey.open_answer(item)
        if survey.has_options and survey.habits.labels and is_letter(answer):
            raise DataError(f"the answer is the letter {answer}, but the row has no options")
        return answer, ""

    def messages(self, sample: Sample, prompt: str) -> Sequence[Message]:
        """A chat's earlier turns go first, each with the images whose places it marks."""
        if not (history := sample.data.get("history")):
            return super().messages(sample, prompt)
        speakers: list[Speaker] = [*(speaker for speaker, _ in history), "user"]
        texts = [*(text for _, text in history), prompt]
        opening = speakers.index("user")
        turns: list[list[Part]] = [[text] for text in texts[:opening]] + [[]]
        for part in self.turn(TURN_BREAK.join(texts[opening:]), sample.images).parts:
            first, *later = part.split(TURN_BREAK) if isinstance(part, str) else [part]
            turns[-1].append(first)
            turns += [[text] for text in later]
        return [
            Message(speaker, tuple(part for part in parts if part != ""))
            for speaker, parts in zip(speakers, turns, strict=True)
        ]

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY if self._survey.all_have_options else SHORT_ANSWER_SCORES

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """The same questions may come under other headers, and their texts are compared anyway."""
        return {
            name: value
            for name, value in super().comparison_settings().items()
            if name not in ("columns", "question", "sheet")
        }
