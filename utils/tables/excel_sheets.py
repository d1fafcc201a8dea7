"""A workbook's sheets, through openpyxl's parsers.

Its `load_workbook` will not do. In full it takes minutes and gigabytes for a large sheet. Read-only
it loses merged cells, pictures and the fonts inside a cell, and needs a second pass for formulas.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from io import BufferedIOBase
from typing import Any
from xml.etree.ElementTree import Element

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from medgauge.utils.tables.excel_cells import PLAIN, Font, error_text, shown, value_text
from medgauge.utils.tables.excel_drawings import Drawings, Heights, read_drawings
from medgauge.utils.tables.grid import Line
from medgauge.utils.tables.marked import Merged, Valueless

STRING, INLINE, TEXT, RUN, STYLE, FORMULA = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "is", "t", "r", "rPr", "f")
)
PICTURE_FORMULA = re.compile(r"(?:_xlfn\.)?(?:DISPIMG|IMAGE)\(")
NO_RESULT = Valueless("=", "the formula has no saved value. Open the file in Excel and save it.")
PICTURE_IN_CELL = Valueless(
    "picture",
    'a picture that is placed in a cell cannot be read. Choose "Place over Cells" for it, or save '
    "it as a file and give its path in a column `image`.",
)
USUAL_ROW_POINTS = 15.0

Runs = Sequence[tuple[str, Font | None]]
"""The pieces of a text, each with its font unless that is the cell's."""


@dataclass(frozen=True)
class Sheet:
    lines: list[Line]
    """Those that hold anything."""
    hidden_rows: set[int]
    drawings: Drawings
    merges: list[tuple[int, int, int, int]]
    """The first column, first row, last column and last row of each, counted from 1."""

    def rows_of(self, row: int, column: int) -> tuple[int, int]:
        """The first and the last row of a cell, which may be merged."""
        for left, top, right, bottom in self.merges:
            if top <= row <= bottom and left <= column + 1 <= right:
                return top, bottom
        return row, row


class Workbook:
    def __init__(self, file: BufferedIOBase) -> None:
        self._reader = reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        sheets = [x for x in reader.parser.find_sheets() if "chartsheet" not in x[1].Type]
        self._parts: dict[str, str] = {sheet.name: link.target for sheet, link in sheets}
        self.titles = list(self._parts)
        self.visible: list[str] = [x.name for x, _ in sheets if x.state in (None, "visible")]
        self._strings = list(self._shared_strings())
        self._style = cache(self._find_style)

    def sheet(self, title: str) -> Sheet:
        book, archive, part = self._reader.wb, self._reader.archive, self._parts[title]
        lines = []
        with archive.open(part) as source:
            dates = (book.epoch, book._date_formats, book._timedelta_formats)
            parser = _Parser(source, self._strings, True, *dates)
            for number, cells in parser.parse():
                if texts := self._texts(cells):
                    lines.append(Line(number, texts))
        lines.sort(key=lambda line: line.number)
        merges = [x.bounds for x in parser.merged_cells.mergeCell] if parser.merged_cells else []
        for left, top, _, bottom in merges:
            _fill_down(lines, top, bottom, left - 1)
        rows = {int(number): row for number, row in parser.row_dimensions.items()}
        usual = getattr(parser, "sheet_format", None)
        heights = Heights(
            {number: float(row["ht"]) for number, row in rows.items() if "ht" in row},
            (usual and usual.defaultRowHeight) or USUAL_ROW_POINTS,
        )
        hidden = {number for number, row in rows.items() if row.get("hidden") in ("1", "true")}
        return Sheet(lines, hidden, read_drawings(archive, part, heights), merges)

    def _shared_strings(self) -> Iterator[str | Runs]:
        if part := self._reader.package.find(SHARED_STRINGS):
            with self._reader.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == STRING:
                        yield _string(node)
                        node.clear()

    def _find_style(self, style_id: int) -> tuple[str, Font]:
        cell = ReadOnlyCell(Worksheet(self._reader.wb), 1, 1, None, style_id=style_id)
        font = cell.font
        return cell.number_format, Font.of(font.name, font.vertAlign, bool(font.strike))

    def _texts(self, cells: Sequence[dict[str, Any]]) -> list[str]:
        texts: list[str] = []
        for cell in cells:
            if cell["value"] is not None and (text := self._text(cell)):
                texts += [""] * (cell["column"] - len(texts))
                texts[cell["column"] - 1] = text
        return texts

    def _text(self, cell: dict[str, Any]) -> str:
        value = cell["value"]
        if isinstance(value, Valueless):
            return value
        if cell["data_type"] == "e":
            return error_text(value)
        number_format, font = self._style(cell["style_id"] or 0)
        if isinstance(value, list):
            return shown((text, own or font) for text, own in value)
        text = value if isinstance(value, str) else value_text(value, number_format)
        # A whole cell that is raised or lowered is so for its looks.
        font = font._replace(position="") if font.position else font
        return text if font == PLAIN or type(text) is not str else shown([(text, font)])


class _Parser(WorkSheetParser):  # type: ignore[misc]
    def parse_cell(self, element: Element) -> dict[str, Any]:
        inline = element.find(INLINE)
        if inline is not None:
            element.remove(inline)
        cell: dict[str, Any] = super().parse_cell(element)
        formula = element.findtext(FORMULA)
        if inline is not None:
            cell["value"] = _string(inline)
        elif (cell["data_type"] == "e" and element.get("vm")) or (
            formula and PICTURE_FORMULA.match(formula)
        ):
            cell["value"] = PICTURE_IN_CELL
        elif element.get("t") == "str":
            cell["value"] = _unescaped(cell["value"])
        elif formula is not None and cell["value"] is None:
            cell["value"] = NO_RESULT
        return cell


def _string(node: Element) -> str | Runs:
    text = _unescaped(node.findtext(TEXT))
    if not (runs := node.findall(RUN)):
        return text
    return [(text, None), *((_unescaped(x.findtext(TEXT)), _font(x.find(STYLE))) for x in runs)]


def _unescaped(text: str | None) -> str:
    if text and "_x" in text:
        text = unescape(text)
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def _font(style: Element | None) -> Font | None:
    if style is None:
        return None
    said = {part.tag.rpartition("}")[2]: part.get("val", "1") for part in style}
    return Font.of(said.get("rFont"), said.get("vertAlign"), said.get("strike") in ("1", "true"))


def _fill_down(lines: Sequence[Line], top: int, bottom: int, column: int) -> None:
    """Not sideways, since a merged title would then look like a header."""
    start = bisect_left(lines, top, key=lambda line: line.number)
    spanned = lines[start : bisect_right(lines, bottom, key=lambda line: line.number)]
    if not spanned or spanned[0].number != top or column >= len(spanned[0].cells):
        return
    text = spanned[0].cells[column]
    for _, cells in spanned[1:]:
        cells += [""] * (column + 1 - len(cells))
        cells[column] = Merged(text) if text and type(text) is str else text
