"""A user's table of questions or conversations, each with the criteria of a good reply."""

from contextlib import suppress
from dataclasses import replace

from medgauge.benchmarks.kinds.questions.history import chat_of
from medgauge.benchmarks.kinds.rubric import Rubric, conversation
from medgauge.benchmarks.tables.cells import is_blank, key_of, text_of, unpacked
from medgauge.benchmarks.tables.columns import Wanted
from medgauge.benchmarks.tables.table_file import TableFile
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Json, Replies
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

EXAMPLE = '[{"criterion": "Asks about allergies", "points": 5}]'


class RubricTable(TableFile, Rubric):
    """Replies that a judge grades by the `rubrics` of a table of the user's own."""

    kinds = ("rubric",)

    def wanted(self) -> Wanted:
        return Wanted(self.options.columns, self.options.question, golds=["rubrics"])

    def sample(self, row: Row) -> Sample:
        asked = self.sample_of(row, self.item(row))
        if not asked.question:
            raise DataError("the question is blank")
        said = [*asked.data.get("history", ()), ("user", asked.question)]
        turns = [{"role": speaker, "content": text} for speaker, text in said]
        graded = conversation(turns, _criteria(self.cell(row, "rubrics")), ())
        return replace(asked, data={**asked.data, **graded.data})

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        return [await model.ask(*chat_of(self, sample, sample.question))]


def _criteria(cell: object) -> list[Json]:
    if is_blank(cell):
        raise DataError(f"it has no rubrics. Write them as {EXAMPLE}")
    entries = unpacked(cell)
    entries = [entries] if isinstance(entries, dict) else entries
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise DataError(f"the rubrics are no JSON list of criteria with points, such as {EXAMPLE}")
    return [_criterion({key_of(str(key)): value for key, value in e.items()}) for e in entries]


def _criterion(entry: Json) -> Json:
    if lacking := [key for key in ("criterion", "points") if is_blank(entry.get(key))]:
        raise DataError(f"a rubric has no {lacking[0]}. Write them as {EXAMPLE}")
    points, tags = entry["points"], entry.get("tags") or []
    if isinstance(points, str):
        with suppress(ValueError):
            points = float(points)
    if isinstance(points, float) and points.is_integer():
        points = int(points)  # The same rubric then has one prompt and id in every file format.
    return {
        "criterion": text_of(entry["criterion"], "a criterion"),
        "points": points,
        "tags": [text_of(tag, "a tag") for tag in (tags if isinstance(tags, list) else [tags])],
    }
