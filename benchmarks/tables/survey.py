"""What only the whole table tells about each of its rows."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from medgauge.benchmarks.tables.cells import key_of, loosely, plain_text
from medgauge.benchmarks.tables.columns import Columns
from medgauge.benchmarks.tables.gold import habits_of
from medgauge.benchmarks.tables.items import Item, ItemReader
from medgauge.benchmarks.tables.unused import check_is_open, check_prose, mention_gaps
from medgauge.benchmarks.tables.yes_no import all_yes_or_no, as_yes_or_no, mention_a_third_answer
from medgauge.metrics.stats.bands import needs_bands
from medgauge.utils.errors import DataError
from medgauge.utils.types.rows import Row
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

MAX_BREAKDOWN_VALUES = 30
MAX_BREAKDOWN_CHARACTERS = 100
LIKE_AN_ID = re.compile(
    r"(?i:(?<![a-z])(?:[qpu]?id|idx|no|nr|num|mrn|zip|row|patient|subject|case|study)\W*$"
    r"|index|number|accession|unnamed|date|phone|code|号)|[a-z]I[Dd]s?$"
)
"""Numbers that name something. Their quartiles would mean nothing, and may give one away."""
HAN = re.compile("[\u4e00-\u9fff]")
KANA_OR_HANGUL = re.compile("[\u3041-\u30fa\uac00-\ud7a3]")


class Survey:
    def __init__(self, rows: Sequence[Row], columns: Columns, banded: Collection[str] = ()) -> None:
        """banded: the columns that --bands names."""
        self._banded = set(map(key_of, banded))
        self.columns = columns
        self.reader = ItemReader(columns)
        read = list(self._read(rows))
        self._items = {row.number: item for row, item in read}
        golds = [item.gold for _, item in read if item.gold]
        first_header = re.fullmatch(r"\D*([01])", columns.key("A") or "")
        self.habits = habits_of(golds, int(first_header[1]) if first_header else None)
        self.has_options = bool(golds)
        self.all_have_options = len(golds) == len(rows)
        self.breakdowns = self._breakdowns(rows)
        self._tag_names = {k: "_".join(columns.header(k).lower().split()) for k in self.breakdowns}
        chinese = sum(_is_chinese(item.question) for _, item in read)
        self.language = "zh" if 2 * chinese > len(rows) else "en"
        free = [(row, item) for row, item in read if item.answer and not item.gold]
        self._only_yes_or_no = all_yes_or_no({item.answer for _, item in free})
        answers = [self.open_answer(item) for _, item in free]
        if free and not golds and not columns.key("options") and not columns.declined("options"):
            check_is_open(columns, [row for row, _ in free], answers)
        check_prose(self.reader, read, self.breakdowns)
        mention_gaps(columns, rows)
        mention_a_third_answer(columns.file, answers)
        self._mention_readings(
            {x.answer for (_, x), new in zip(free, answers, strict=True) if new != x.answer}
        )

    def take_item(self, row: Row) -> Item:
        return self._items.pop(row.number, None) or self.reader.item(row)

    def open_answer(self, item: Item) -> str:
        return as_yes_or_no(item.answer, item.question, usual=self._only_yes_or_no)

    def tags(self, row: Row) -> dict[str, str]:
        return {
            name: self.breakdowns[key].get(plain_text(self.columns.value(row, key)), "")
            for key, name in self._tag_names.items()
        }

    def _read(self, rows: Sequence[Row]) -> Iterator[tuple[Row, Item]]:
        for row in rows:
            # `sample` meets the same error, and there it is reported with those of all other rows.
            with suppress(DataError):
                yield row, self.reader.item(row)

    def _breakdowns(self, rows: Sequence[Row]) -> dict[str, dict[str, str]]:
        """Each other column of numbers, or of few short values that recur, with their spellings."""
        breakdowns = {}
        for key in self.columns.others:
            counts = Counter(plain_text(self.columns.value(row, key)) for row in rows)
            del counts[""]
            if max(map(len, counts), default=0) > MAX_BREAKDOWN_CHARACTERS:
                continue
            usual: dict[str, str] = {}
            spellings = {x: usual.setdefault(loosely(x), x) for x, _ in counts.most_common()}
            recur = 1 < len(usual) <= min(MAX_BREAKDOWN_VALUES, counts.total() - 1)
            if recur or key in self._banded or self._is_a_measure(key, usual):
                breakdowns[key] = spellings
        return breakdowns

    def _is_a_measure(self, key: str, values: Collection[str]) -> bool:
        if LIKE_AN_ID.search(self.columns.header(key)) or not needs_bands(values):
            return False
        return not {str(number) for number in range(1, len(values))} <= set(values) or "age" in key

    def _mention_readings(self, recoded: Collection[str]) -> None:
        """recoded: the answers that are read as yes or no."""
        file, first = self.columns.file, self.habits.first_number
        if first is not None:
            log.warning(Shareable(f"{file}: the answers count the options, and A is {first}."))
        if self.columns.distractor_keys and self.has_options:
            said = f"{file}: the answer and the wrong answers are the options, in a mixed order."
            log.warning(Shareable(f"{said} --columns options= asks without them."))
        if any(answer[0].isdigit() for answer in recoded):
            said = f"{file}: the answers 1 and 0 are read as yes and no."
            log.warning(Shareable(f"{said} If they are counts, write them as one and zero."))


def _is_chinese(question: str) -> bool:
    """Chinese questions borrow Latin terms, and English ones quote a character or two."""
    if question.isascii() or KANA_OR_HANGUL.search(question):
        return False
    return len(HAN.findall(question)) > len(re.findall("[A-Za-z]+", question))
