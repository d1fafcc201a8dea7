"""A user's own table as a benchmark. docs/reference/tables.md is its manual."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.questions.history import chat_of
from medgauge.benchmarks.kinds.questions.kind import (
    ACCURACY,
    SHORT_ANSWER_SCORES,
    Questions,
)
from medgauge.benchmarks.kinds.questions.options import QuestionOptions
from medgauge.benchmarks.tables.columns import Wanted
from medgauge.benchmarks.tables.gold import settled
from medgauge.benchmarks.tables.items import Item, is_letter
from medgauge.benchmarks.tables.table_file import ColumnOptions, TableFile
from medgauge.metrics.scores import Metric
from medgauge.utils.errors import DataError
from medgauge.utils.types import Message
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample


class TableOptions(ColumnOptions, QuestionOptions):
    pass


class OwnTable(TableFile, Questions):
    """Questions from a table of the user's own."""

    options: TableOptions
    kinds = ("choice", "short")
    brief_rows = True

    @property
    def _kind(self) -> str:
        return (self.options.kind or "").lower()

    def wanted(self) -> Wanted:
        declined = {"options": ""} if self._kind == "short" else {}
        return Wanted({**declined, **self.options.columns}, self.options.question)

    def sample(self, row: Row) -> Sample:
        item = self.item(row)
        if self._kind == "choice" and not item.options:
            raise DataError("it has no options, which --kind choice needs")
        answer, form = self._answer(item)
        return self.sample_of(row, item, answer=answer, form=form)

    def _answer(self, item: Item) -> tuple[str, str]:
        """And the row's form, where the table decides it."""
        survey = self.survey
        if item.gold:
            # One form for all rows: a form that followed the row's gold would give it away.
            return settled(item.gold, survey.habits), "multi" if survey.habits.several else "choice"
        answer = survey.open_answer(item)
        if survey.has_options and survey.habits.labels and is_letter(answer):
            raise DataError(f"the answer is the letter {answer}, but the row has no options")
        return answer, ""

    def messages(self, sample: Sample, prompt: str) -> Sequence[Message]:
        return chat_of(self, sample, prompt)

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY if self.survey.all_have_options else SHORT_ANSWER_SCORES
