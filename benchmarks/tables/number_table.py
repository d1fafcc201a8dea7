"""A user's table of calculations."""

import re
from collections.abc import Iterator, Sequence

from medgauge.benchmarks.kinds.written.number import LIMITS, Number, NumberOptions
from medgauge.benchmarks.tables.cells import is_blank, text_of
from medgauge.benchmarks.tables.columns import Wanted
from medgauge.benchmarks.tables.table_file import ColumnOptions, TableFile
from medgauge.metrics.parsing.numbers.values import DateOrder
from medgauge.utils.errors import DataError
from medgauge.utils.tables.marked import Converted
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

ROLES = ("answer", *LIMITS)
LIKE_A_LIMIT = {
    "low": re.compile(r"(?:low|lower|min|minimum)(?:limit|bound)?"),
    "high": re.compile(r"(?:high|upper|max|maximum)(?:limit|bound)?"),
}
LIKE_A_TOLERANCE = re.compile(r"(?:rel(?:ative)?|abs(?:olute)?)?tol(?:erance)?|margin|range")
SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d{4}")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
DAY_COUNT = re.compile(r"[34]\d{4}")
ASKS_FOR_A_DATE = re.compile(r"\b(?:date|datum|fecha|when (?:is|will)|edd)\b|日期|预产期", re.I)
WITH_A_MARK = re.compile(r"[-+−]?(\d*)([.,])(\d+)(?![\d.,])")


class NumberTableOptions(ColumnOptions, NumberOptions):
    date_order: DateOrder | None = None
    """Whether 02/03/2024 in your table of numbers, and in the replies, has the month or the day
    first. Default: as the table's other dates show."""


class NumberTable(TableFile, Number):
    """Calculations from a table of the user's own."""

    options: NumberTableOptions
    kinds = ("number",)

    def wanted(self) -> Wanted:
        options = self.options
        return Wanted(options.columns, options.question, golds=["answer"], optional=LIMITS)

    def rows(self) -> Iterator[Row]:
        rows = list(super().rows())
        self._check_limit_columns()
        cells = [self.cell(row, role) for row in rows for role in ROLES]
        texts = [cell.strip() for cell in cells if isinstance(cell, str)]
        self.date_order = self.options.date_order or _date_order(texts)
        self._decimal_marks = {m[2] for t in texts if (m := WITH_A_MARK.match(t)) and _is_clear(m)}
        return iter(rows)

    def _check_limit_columns(self) -> None:
        """Limits that go unused would turn right answers into wrong ones."""
        columns = self.survey.columns
        if taken := [columns.header(k) for k in columns.fields if k in map(columns.key, LIMITS)]:
            raise DataError(f"--question takes {taken[0]!r}, which would show the model a limit.")
        free = [end for end in LIMITS if not columns.key(end) and end not in columns.mapped]
        if found := {end: like[0] for end in free if (like := columns.like(LIKE_A_LIMIT[end]))}:
            raise DataError(
                f"{columns.file}: {' and '.join(map(repr, found.values()))} may hold limits. Use "
                f"them with {columns.flag(found)} or, if they are none, say so with "
                f"{columns.flag(dict.fromkeys(found, ''))}"
            )
        has_none = len(free) == len(LIMITS) and not self.options.relative_tolerance
        if has_none and (like := columns.like(LIKE_A_TOLERANCE)):
            raise DataError(
                f"{columns.file}: {like[0]!r} is not read, so only exact answers would count. Give "
                "each row its limits in the columns `low` and `high`, or all rows a share with "
                f"--relative_tolerance. For exact answers, add {columns.flag({'low': ''})}"
            )

    def sample(self, row: Row) -> Sample:
        item = self.item(row)
        answer, *limits = (self._text(row, role, item.question) for role in ROLES)
        if any(limits) and not all(limits):
            raise DataError("it has only one of `low` and `high`. Give both, or neither")
        gold = dict(zip(LIMITS, limits, strict=True)) if all(limits) else None
        return self.sample_of(row, item, answer=answer or item.answer, gold=gold)

    def _text(self, row: Row, role: str, question: str) -> str:
        """The cell with a decimal point. A doubtful one is refused."""
        cell = self.cell(row, role)
        # Excel also makes a date of 1.5 or 1/2, so its dates count only where one is asked for.
        is_date = isinstance(cell, Converted) and ISO_DATE.fullmatch(cell)
        if is_date and ASKS_FOR_A_DATE.search(question):
            return str(cell)
        text = "" if is_blank(cell) else text_of(cell, role)
        if DAY_COUNT.fullmatch(text) and ASKS_FOR_A_DATE.search(question):
            raise DataError(
                f"{role}: {text} looks like a spreadsheet's count of days. Write the date as "
                "YYYY-MM-DD or, if it is a number, add its unit"
            )
        if (date := SHORT_DATE.fullmatch(text)) and not self.date_order:
            first, second = int(date[1]), int(date[3])
            if first != second and max(first, second) <= 12:
                raise DataError(
                    f"{text} can be two dates. Write it as YYYY-MM-DD, or give --date_order mdy "
                    "or dmy"
                )
        if not isinstance(cell, str) or not (number := WITH_A_MARK.match(text)):
            return text
        mark, marks = number[2], self._decimal_marks
        if _is_clear(number) or marks == {mark} or (mark == "." and "," not in marks):
            return text.replace(mark, ".", 1)
        if marks == {"."}:
            return text.replace(",", "", 1)
        whole, decimal = number[1] + number[3], f"{number[1]}{mark}{number[3]}0"
        raise DataError(f"{role}: {text} can be two numbers. Write {whole} or {decimal}")


def _is_clear(number: re.Match[str]) -> bool:
    """Whether its mark cannot be one between thousands."""
    return not (re.fullmatch(r"[1-9]\d{0,2}", number[1]) and len(number[3]) == 3)


def _date_order(texts: Sequence[str]) -> DateOrder | None:
    dates = [date for text in texts if (date := SHORT_DATE.fullmatch(text))]
    day_first, month_first = (any(int(date[part]) > 12 for date in dates) for part in (1, 3))
    if day_first == month_first:
        return None
    return "dmy" if day_first else "mdy"
