"""What a user's table has whatever its kind: a question, images, an id, a group and breakdowns."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from pydantic import Field

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.own_file import OwnFile
from medgauge.benchmarks.tables.cells import is_blank, text_of
from medgauge.benchmarks.tables.columns import Columns, Wanted
from medgauge.benchmarks.tables.given_rows import GivenRows
from medgauge.benchmarks.tables.items import Item
from medgauge.benchmarks.tables.layouts import image_folder, share_images, unnested
from medgauge.benchmarks.tables.pictures import spooled
from medgauge.benchmarks.tables.survey import Survey
from medgauge.benchmarks.tables.unused import check_series
from medgauge.benchmarks.tables.usual_headers import usual_columns
from medgauge.utils.errors import DataError
from medgauge.utils.io.spool import Spool
from medgauge.utils.tables import read_rows
from medgauge.utils.tables.files import format_of
from medgauge.utils.types import JsonValue
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.values import Cuts, Pairs

log = logging.getLogger(__name__)


class ColumnOptions(Options):
    kind: str | None = None
    """What your own table asks for, as docs/reference/tables.md lists: choice, short, number,
    text, report, rubric, labels or boxes. Default: choice or short, by its columns."""
    columns: Pairs = Field(default={}, title="OURS=YOURS,...")
    """Which headers of your own table hold what, as in question=Frage,answer=Gold. Default: the
    columns are found by their usual names."""
    question: str | None = None
    """The question for every row of your own table. {Header} takes that column's cell, as in
    '{Case} {Question}'. Default: the column `question`."""
    bands: Cuts | None = None
    sheet: str | None = Field(default=None, title="NAME", coerce_numbers_to_str=True)
    """The sheet of your own workbook. Default: the first visible sheet with questions."""


class TableFile(OwnFile):
    """A base to mix in before a kind. A subclass that the package exports serves its `kinds`."""

    options: ColumnOptions
    kinds: Sequence[str] = ()
    """The values of --kind that choose it."""
    usual_roles: Sequence[str] = ()
    """Those whose columns are also found under a hospital's usual headers."""

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self.name = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
        self.folder = path.parent

    @classmethod
    def is_meant(cls, given: Mapping[str, object]) -> bool:
        """By the kinds' options, as the user gave them."""
        return str(given.get("kind")).lower() in cls.kinds

    @classmethod
    def of_rows(cls, source: GivenRows, options: Options) -> Self:
        table = cls(source.path, options)
        table.source = source
        return table

    def wanted(self) -> Wanted:
        return Wanted(self.options.columns, self.options.question)

    def wanted_in(self, rows: Sequence[Row]) -> Wanted:
        """For a kind that can tell its columns only once it has seen the rows."""
        wanted = self.wanted()
        if roles := [role for role in self.usual_roles if role not in wanted.mapped]:
            taken = [*wanted.named, *wanted.mapped.values()]
            wanted.mapped |= usual_columns(self.path.name, rows, roles, taken)
        return wanted

    def data_files(self) -> list[Path]:
        return [self.path]

    def rows(self) -> Iterator[Row]:
        rows = deque(self._surveyed_rows())
        while rows:
            yield rows.popleft()  # Its sample takes over its memory.

    def _surveyed_rows(self) -> Sequence[Row]:
        file, wanted = self.path.name, self.wanted()
        rows = unnested(list(self._filled_rows(wanted)), wanted.is_question)
        if not rows:
            raise DataError(f"{file} has no rows. It needs a header, and a row per question.")
        columns = Columns(file, rows, self.wanted_in(rows))
        self._images = self.home
        check_series(columns, rows, self.home)
        if columns.is_vlmevalkit:
            share_images(rows, columns)
            self._images = image_folder(self.path, rows, columns)
        if isinstance(self.source, GivenRows):
            self.split = self.source.split or self.split
        self.survey = Survey(rows, columns, banded=self.options.bands or ())
        return rows

    def _filled_rows(self, wanted: Wanted) -> Iterator[Row]:
        suffix, spool = format_of(self.path), Spool()
        if self.options.sheet and suffix != ".xlsx":
            log.warning("%s is no workbook, so --sheet does not apply to it.", self.path.name)
        for row in self._read(wanted):
            if suffix == ".parquet":
                row.update({column: spooled(cell, spool) for column, cell in row.items()})
            if not all(map(is_blank, row.values())):
                yield row

    def _read(self, wanted: Wanted) -> Iterator[Row]:
        if isinstance(self.source, GivenRows):
            records = enumerate(self.source.records(), 1)
            return (Row(record, Path(self.name), number) for number, record in records)
        return read_rows(self.path, sheet=self.options.sheet, is_header=wanted.is_header)

    def cell(self, row: Row, role: str) -> object:
        return self.survey.columns.cell(row, role)

    def item(self, row: Row) -> Item:
        if self.survey.reader.repeats_the_row_above(row):
            raise DataError("merged cells make it the same question as the row above. Join the two")
        return self.survey.take_item(row)

    def sample_of(
        self, row: Row, item: Item, *, answer: str = "", gold: JsonValue = None, form: str = ""
    ) -> Sample:
        reader = self.survey.reader
        images = reader.images(row, item, self._images)
        item = reader.with_image_places(item, len(images))
        return Sample(
            item.question,
            options=item.options,
            answer=answer,
            gold=gold,
            images=images,
            id=text_of(self.cell(row, "id"), "id"),
            group=text_of(self.cell(row, "group"), "group"),
            tags=self.survey.tags(row),
            form=form,
            language=self.survey.language,
            data={"history": list(map(list, item.history))} if item.history else None,
        )

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """The same questions may come under other headers, and their texts are compared anyway."""
        where = ColumnOptions.model_fields.keys() - Options.model_fields.keys()
        return {n: value for n, value in super().comparison_settings().items() if n not in where}
