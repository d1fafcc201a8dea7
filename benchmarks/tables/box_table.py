"""A user's table of boxes."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from medgauge.benchmarks.kinds.boxes.golds import FORM, gold_boxes
from medgauge.benchmarks.kinds.boxes.kind import Boxes, BoxOptions
from medgauge.benchmarks.tables.cells import is_blank, text_of, unpacked
from medgauge.benchmarks.tables.columns import Wanted
from medgauge.benchmarks.tables.table_file import ColumnOptions, TableFile
from medgauge.utils.errors import DataError
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample

log = logging.getLogger(__name__)

ONE_CELL = ("answer",)
CORNERS = [("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax")]
EXTENTS = [("x", "y", "width", "height"), ("x", "y", "w", "h")]
LAYOUTS: list[Sequence[str]] = [ONE_CELL, *CORNERS, *EXTENTS]
SIZE, TARGET = ("imagewidth", "imageheight"), "targetimage"

NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?")
DECIMAL_COMMA = re.compile(r"-?\d+,(?!\d{3}$)\d+")
BETWEEN_BOXES = re.compile(r"[\])]\W*[\[(]|[;\n]")


class BoxTableOptions(ColumnOptions, BoxOptions):
    pass


class BoxTable(TableFile, Boxes):
    """Boxes from a table of the user's own."""

    options: BoxTableOptions
    kinds = ("boxes",)
    usual_roles = ("image", "group")

    def wanted(self) -> Wanted:
        golds = list(dict.fromkeys(role for layout in LAYOUTS for role in layout))
        columns, question = self.options.columns, self.options.question
        return Wanted(columns, question, golds=golds, optional=[*SIZE, TARGET], any_gold=True)

    def rows(self) -> Iterator[Row]:
        """Rows that ask the same of the same image, and have no ids of their own, are one item."""
        alike: dict[object, list[Row]] = {}
        for row in super().rows():
            alike.setdefault(self._request(row), []).append(row)
        self._layout = self._find_layout()
        self._further = {first.number: rest for first, *rest in alike.values() if rest}
        if self._further:
            said = "%s: %d item(s) have several rows, whose boxes are joined."
            log.info(said, self.path.name, len(self._further))
        return (rows[0] for rows in alike.values())

    def _request(self, row: Row) -> object:
        columns = self.survey.columns
        images = [columns.value(row, key) for key in columns.image_keys]
        if not images or not all(type(cell) is str and cell for cell in images):
            return row.number
        asked = [columns.value(row, key) for key in self.survey.reader.sent]
        return repr([images, asked, self.cell(row, "id"), self.cell(row, TARGET)])

    def _find_layout(self) -> Sequence[str]:
        columns = self.survey.columns
        found = [layout for layout in LAYOUTS if all(map(columns.key, layout))]
        if len(found) > 1:
            places = " or in ".join(", ".join(layout) for layout in found)
            raise DataError(
                f"{self.path.name}: the gold boxes may be in {places}. Rule one out, as with "
                f"{columns.flag({found[0][0]: ''})}"
            )
        if not found:
            raise DataError(
                f"{self.path.name} has no gold boxes. It needs a column answer with {FORM}, or the "
                "columns x1, y1, x2 and y2, or x, y, width and height. Name yours with --columns, "
                "as in answer=HEADER."
            )
        return found[0]

    def sample(self, row: Row) -> Sample:
        rows = [row, *self._further.get(row.number, ())]
        golds = list({tuple(box): box for each in rows for box in self._boxes(each, row)}.values())
        sample = self.sample_of(row, self.item(row), gold=golds)
        target = self._numbers(row, [TARGET])
        data = {
            **sample.data,
            "size": [round(side) for side in self._numbers(row, SIZE)] or None,
            "target": round(target[0]) - 1 if target else None if sample.images[1:] else 0,
        }
        others = [self.survey.tags(each) for each in rows[1:]]
        tags = {tag: v for tag, v in sample.tags.items() if all(x[tag] == v for x in others)}
        return replace(sample, data=data, tags=tags)

    def _boxes(self, row: Row, first: Row) -> list[list[float]]:
        try:
            if self._layout == ONE_CELL:
                return gold_boxes(_in_one_cell(self.cell(row, "answer")))
            box = self._numbers(row, self._layout)
            if box and self._layout in EXTENTS:
                box = [*box[:2], box[0] + box[2], box[1] + box[3]]
            return gold_boxes(box)
        except DataError as error:
            if row is first:
                raise
            raise DataError(f"in row {row.number} of the same item, {error}") from error

    def _numbers(self, row: Row, roles: Sequence[str]) -> list[float]:
        """One for each role, or none if all are blank."""
        texts = {role: text_of(self.cell(row, role), role) for role in roles}
        return [_number(text, role) for role, text in texts.items()] if any(texts.values()) else []


def _number(text: str, role: str) -> float:
    if not (NUMBER.fullmatch(text) or DECIMAL_COMMA.fullmatch(text)):
        raise DataError(f"{role} must be a number such as 120.5, not {text[:40]!r}")
    return float(text.replace(",", "."))


def _in_one_cell(cell: object) -> object:
    """JSON or a Python list, or else numbers as a person or numpy writes them."""
    if isinstance(value := unpacked(cell), list | tuple | dict):
        return value
    if is_blank(cell):
        raise DataError(f"the answer is blank. Write {FORM}, or [] for an image without a box")
    text = text_of(cell, "answer")
    if NUMBER.sub("", text).strip("[](),; \n"):
        return text
    parts = [text] if len(NUMBER.findall(text)) == 4 else BETWEEN_BOXES.split(text)
    boxes = [list(map(float, NUMBER.findall(part))) for part in parts if part.strip()]
    return boxes if all(len(box) == 4 for box in boxes) else text
