"""A user's own table as a benchmark. docs/reference/tables.md is its manual."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import Field

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions import (
    ACCURACY,
    SHORT_ANSWER_SCORES,
    QuestionOptions,
    Questions,
)
from medgauge.benchmarks.tables.cells import (
    images_in,
    loosely,
    option_texts,
    options_in,
    text_of,
    unpacked,
    with_pictures_on,
)
from medgauge.benchmarks.tables.columns import Columns
from medgauge.benchmarks.tables.gold import Gold, habits_of, read_gold, settled
from medgauge.metrics.scores import Metric
from medgauge.utils.errors import DataError
from medgauge.utils.io.spool import Spool
from medgauge.utils.tables import read_rows
from medgauge.utils.tables.files import format_of
from medgauge.utils.types import JsonValue
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.values import Pairs

MAX_BREAKDOWN_VALUES = 30
MAX_BREAKDOWN_CHARACTERS = 100
HAN = re.compile("[\u4e00-\u9fff]")
KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")


class TableOptions(QuestionOptions):
    columns: Pairs = Field(default={}, title="OURS=YOURS,...")
    """Which headers of your own table hold what, as in question=Frage,answer=Gold. Default: the
    columns are found by their usual names."""


class OwnTable(Questions):
    """Questions from a table of the user's own."""

    version = 2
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
        read = read_rows(self.path)
        if format_of(self.path) == ".parquet":
            read = map(partial(with_pictures_on, Spool()), read)
        rows = deque(row for row in read if any(v not in (None, "") for v in row.values()))
        self._survey = _Survey(self.path.name, rows, self.options.columns)
        while rows:
            yield rows.popleft()  # Its sample takes over its memory.

    def sample(self, row: Row) -> Sample:
        survey = self._survey
        options, answer = survey.options(row), survey.answer(row)
        form = ""
        if options and answer:
            answer = settled(read_gold(answer, options), survey.habits)
            # One form for all rows: a form that followed the row's gold would give it away.
            form = "multi" if survey.habits.several else "choice"
        elif survey.has_options and survey.habits.labels and _is_letter(answer):
            raise DataError(f"the answer is the letter {answer}, but the row has no options")
        return Sample(
            survey.text(row, "question"),
            options=options,
            answer=answer,
            images=images_in(survey.columns.cell(row, "image"), self.home),
            id=survey.text(row, "id"),
            group=survey.text(row, "group"),
            tags=survey.tags(row),
            form=form,
            language=survey.language,
        )

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY if self._survey.all_have_options else SHORT_ANSWER_SCORES

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """The same questions may come under other headers."""
        return {
            name: value
            for name, value in super().comparison_settings().items()
            if name != "columns"
        }


class _Survey:
    """What only the whole table tells about each of its rows."""

    def __init__(self, file: str, rows: Sequence[Row], mapped: Mapping[str, str]) -> None:
        self.rows = rows
        if not self.rows:
            raise DataError(f"{file} has no rows. It needs a header, and a row per question.")
        self.columns = Columns(file, self.rows, mapped)
        golds = list(self._golds())
        self.habits = habits_of(golds)
        self.has_options = bool(golds)
        self.all_have_options = len(golds) == len(self.rows)
        self.breakdowns = self._breakdowns()
        chinese = sum(_is_chinese(self.columns.cell(row, "question")) for row in self.rows)
        self.language = "zh" if 2 * chinese > len(self.rows) else "en"
        if not golds and "options" not in self.columns.mapped:
            self._check_is_open(file)

    def tags(self, row: Row) -> dict[str, str]:
        tags = {}
        for key, spellings in self.breakdowns.items():
            name = "_".join(self.columns.header(key).lower().split())
            tags[name] = spellings.get(_label(self.columns.value(row, key)), "")
        return tags

    def text(self, row: Row, role: str) -> str:
        return text_of(self.columns.cell(row, role), role)

    def options(self, row: Row) -> dict[str, str]:
        cell = self.columns.cell
        apart = option_texts({letter: cell(row, letter) for letter in self.columns.letters})
        together = option_texts(options_in(cell(row, "options")))
        if apart and together and apart != together:
            raise DataError("the row has options both in `options` and in lettered columns")
        return apart or together

    def answer(self, row: Row) -> str:
        cell = self.columns.cell(row, "answer")
        items = unpacked(cell)
        if isinstance(items, list) and all(map(_is_letter, items)):
            return ",".join(items)
        return text_of(cell[0] if isinstance(cell, list) and len(cell) == 1 else cell, "answer")

    def _golds(self) -> Iterator[Gold]:
        for row in self.rows:
            # `sample` meets the same error, and there it is reported with those of all other rows.
            with suppress(DataError):
                if options := self.options(row):
                    yield read_gold(self.answer(row), options)

    def _breakdowns(self) -> dict[str, dict[str, str]]:
        """Each other column whose few, short values recur, with the usual spelling of each."""
        breakdowns = {}
        for key in self.columns.others:
            counts = Counter(_label(self.columns.value(row, key)) for row in self.rows)
            del counts[""]
            if max(map(len, counts), default=0) > MAX_BREAKDOWN_CHARACTERS:
                continue
            usual: dict[str, str] = {}
            spellings = {x: usual.setdefault(loosely(x), x) for x, _ in counts.most_common()}
            if 1 < len(usual) <= min(MAX_BREAKDOWN_VALUES, counts.total() - 1):
                breakdowns[key] = spellings
        return breakdowns

    def _check_is_open(self, file: str) -> None:
        """Options under headers of any name show in the answers."""
        if all(_is_letter(self.columns.cell(row, "answer")) for row in self.rows):
            sign = "every answer is a letter"
        elif holders := self._answer_holders():
            sign = f"every answer is among the values of {', '.join(map(repr, holders))}"
        else:
            return
        raise DataError(
            f"{file}: {sign}, but no options were found. Name their columns with --columns "
            "A=HEADER,B=HEADER or options=HEADER. If there are none, say so with --columns options="
        )

    def _answer_holders(self) -> list[str]:
        """The other columns among which each answer is found, unless one is just its copy."""
        holders: set[str] = set()
        copies = set(self.columns.others)
        for row in self.rows:
            answer = _label(self.columns.cell(row, "answer"))
            values = {key: _labels(self.columns.value(row, key)) for key in self.columns.others}
            found = {key for key, labels in values.items() if answer in labels}
            if not found:
                return []
            holders |= found
            copies = {key for key in copies if values[key] == [answer]}
        return [] if copies else sorted(map(self.columns.header, holders))


def _labels(cell: object) -> list[str]:
    value = unpacked(cell)
    if isinstance(value, dict):
        value = list(value.values())
    return [_label(item) for item in (value if isinstance(value, list) else [cell])]


def _label(value: object) -> str:
    """A breakdown's value. A cell that is no plain text, such as a list or a date, has none."""
    try:
        return text_of(value, "a breakdown")
    except DataError:
        return ""


def _is_letter(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[A-Ja-j]", value.strip()))


def _is_chinese(question: object) -> bool:
    """Chinese questions borrow Latin terms, and English ones quote a character or two."""
    if not isinstance(question, str) or question.isascii() or KANA_OR_HANGUL.search(question):
        return False
    return len(HAN.findall(question)) > len(re.findall("[A-Za-z]+", question))
