"""A user's table of reference texts, or of radiology reports."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from medgauge.benchmarks.kinds.questions.history import chat_of
from medgauge.benchmarks.kinds.written.base import THINK_FIRST
from medgauge.benchmarks.kinds.written.reference_text import FOREIGN_SHARE, ReferenceText
from medgauge.benchmarks.radiology.report import RadiologyReport, ReportOptions
from medgauge.benchmarks.tables.cells import text_of
from medgauge.benchmarks.tables.columns import Wanted
from medgauge.benchmarks.tables.table_file import ColumnOptions, TableFile
from medgauge.benchmarks.tables.template import Template
from medgauge.metrics.parsing.report_text import report_body, words
from medgauge.metrics.scoring.rouge import words_of_any_script
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Replies
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

SECTIONS = ("findings", "impression")


class TextTable(TableFile, ReferenceText):
    """Reference texts from a table of the user's own."""

    options: ColumnOptions
    kinds = ("text",)

    @classmethod
    def is_meant(cls, given: Mapping[str, object]) -> bool:
        return super().is_meant(given) and not ReportTable.is_meant(given)

    def wanted(self) -> Wanted:
        return Wanted(self.options.columns, self.options.question, golds=["answer"])

    def sample(self, row: Row) -> Sample:
        item = self.item(row)
        answer = text_of(self.cell(row, "answer"), "answer") or item.answer
        return self.sample_of(row, item, answer=answer)


class ReportTableOptions(ColumnOptions, ReportOptions):
    pass


class ReportTable(TableFile, RadiologyReport):
    """Radiology reports from a table of the user's own: whole, or a column for each section."""

    options: ReportTableOptions
    kinds = ("report",)
    usual_roles = ("image", "group")

    @classmethod
    def is_meant(cls, given: Mapping[str, object]) -> bool:
        is_clinical = TextTable.kinds[0] == str(given.get("kind")).lower()
        return super().is_meant(given) or (is_clinical and bool(given.get("clinical_metrics")))

    def wanted(self) -> Wanted:
        """A section that --question takes is the input, as when findings are to be summed up."""
        columns, question = self.options.columns, self.options.question
        shown = Template(question or "").fields
        golds = ["answer", *(role for role in ("report", *SECTIONS) if role not in shown)]
        return Wanted(columns, question, golds=golds, any_gold=True, needs_question=False)

    def rows(self) -> Iterator[Row]:
        rows = list(super().rows())
        columns = self.survey.columns
        self._golds = list(filter(columns.key, columns.wanted.golds))
        self.findings_only = self._golds == ["findings"]
        return iter(rows)

    def sample(self, row: Row) -> Sample:
        item = self.item(row)
        texts = {role: text_of(self.cell(row, role), role) for role in self._golds}
        sections = (f"{name.title()}: {texts[name]}" for name in SECTIONS if texts.get(name))
        report = texts.get("answer") or texts.get("report") or "\n".join(sections) or item.answer
        if not words(report_body(report)):
            raise DataError("the report is blank, or not in Latin letters, which --kind text reads")
        sample = self.sample_of(row, item, answer=report)
        if not sample.question and not sample.images:
            raise DataError(
                "it has neither an image nor a question, so the model would get nothing"
            )
        return sample

    def check_items(self, samples: Sequence[Sample]) -> None:
        super().check_items(samples)
        held = [word for sample in samples for word in words_of_any_script(sample.answer)]
        if sum(not word.isascii() for word in held) > FOREIGN_SHARE * len(held):
            advice = "The radiology scores are made for English. --kind text reads any script."
            log.warning(Shareable(f"The reports have letters beyond a to z. {advice}"))

    def default_prompts(self) -> dict[str, str]:
        own = f"{{question}}\n{THINK_FIRST}" if self.options.reasoning else "{question}"
        # The user's images need not be chest X-rays.
        usual = super().default_prompts().items()
        return {name: text.replace("chest X-ray ", "") for name, text in usual} | {"text": own}

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        if not sample.question:
            return await super().solve(sample, model)
        text = self.prompt("text", question=sample.question)
        return [await model.ask(*chat_of(self, sample, text))]
