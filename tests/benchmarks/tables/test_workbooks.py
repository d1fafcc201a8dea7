"""What a workbook shows, and a CSV file cannot hold."""

import io

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.styles import Font

from medgauge.benchmarks.tables.table import OwnTable, TableOptions
from medgauge.utils.errors import DataError
from tests.benchmarks.tables import picture, samples_of, widths
from tests.utils.tables.test_tables import as_bytes, edited, workbook

HEADER = ["question", "answer"]
TWO = [[*HEADER, "notes"], ["Broken?", "yes"], ["Bent?", "no"]]


@pytest.fixture
def read(tmp_path):
    def read(book, **options):
        (tmp_path / "t.xlsx").write_bytes(as_bytes(book))
        return samples_of(OwnTable(tmp_path / "t.xlsx", TableOptions(**options)))

    return read


def rich(text, **font):
    return workbook([HEADER, [CellRichText("Is x", TextBlock(InlineFont(**font), text)), "yes"]])


def pasted(lines, merged=None, **places):
    book = workbook(lines)
    for cell, width in places.items():
        book.active.add_image(Image(io.BytesIO(picture(width))), cell)
    if merged:
        book.active.merge_cells(merged)
    return book


@pytest.mark.parametrize(
    ("text", "font", "shown"),
    [
        ("9", {"vertAlign": "superscript"}, "⁹"),
        ("-12 ", {"vertAlign": "superscript"}, "⁻¹²"),
        ("0.5", {"vertAlign": "superscript"}, "^(0.5)"),
        ("th", {"vertAlign": "superscript"}, "th"),
        ("2", {"vertAlign": "subscript"}, "₂"),
        ("CO", {"vertAlign": "subscript"}, "_(CO)"),
        ("m b ³ \uf061", {"rFont": "Symbol"}, "µ β ≥ α"),
        ("m", {"b": True, "rFont": "Arial"}, "m"),
    ],
)
def test_fonts_that_change_the_meaning(read, text, font, shown):
    assert read(rich(text, **font))[0].question == f"Is x{shown}"


def test_a_whole_cell_in_the_symbol_font(read):
    book = workbook([["question", "A", "B", "answer"], ["Which?", "a", "b", "B"]])
    book.active["B2"].font = book.active["C2"].font = Font(name="Symbol")
    assert read(book)[0].options == {"A": "α", "B": "β"}


@pytest.mark.parametrize(
    ("font", "message"), [({"strike": True}, "struck through"), ({"rFont": "Wingdings"}, "font")]
)
def test_a_font_that_no_text_can_show_stops_the_run(read, font, message):
    with pytest.raises(DataError, match=message):
        read(rich("not", **font))


def test_a_merged_cell_fills_each_of_its_rows(read):
    book = workbook(
        [
            ["Ward quiz"],
            ["group", "Case", "question", "Options", None, "answer"],
            [None, None, None, "A", "B"],
            ["P1", "A fall.", "Where?", "Hip", "Arm", "A"],
            [None, None, "Side?", "Left", "Right", "B"],
        ]
    )
    for cells in ("A1:F1", "A2:A3", "B2:B3", "C2:C3", "D2:E2", "F2:F3", "A4:A9", "B4:B5"):
        book.active.merge_cells(cells)
    found = [(x.group, x.question, x.answer) for x in read(book, question="{Case} {question}")]
    assert found == [("P1", "A fall. Where?", "A"), ("P1", "A fall. Side?", "B")]


def test_a_merged_question_is_never_asked_twice(read):
    book = workbook([TWO[0], ["Broken?", "yes", "one"], [None, None, "two"]])
    for cells in ("A2:A3", "B2:B3"):
        book.active.merge_cells(cells)
    with pytest.raises(DataError, match="same question as the row above"):
        read(book)


def test_a_pasted_picture_goes_with_its_row(read, caplog):
    book = pasted(TWO, A1=9, D3=4, A3=3)
    assert [widths(sample.images) for sample in read(book)] == [[], [3, 4]]
    assert "1 of 2 rows have pasted pictures" in caplog.text
    assert "start above the first row" in caplog.text
    assert [x.images for x in read(pasted(TWO, D3=4), columns={"image": ""})] == [(), ()]


def test_a_picture_in_a_merged_cell_goes_with_all_its_rows(read):
    book = pasted([[*HEADER, "image"], *TWO[1:]], merged="C2:C3", C2=3)
    assert [widths(sample.images) for sample in read(book)] == [[3], [3]]


def test_pictures_under_another_header_need_the_flag(read):
    with pytest.raises(DataError, match="--columns image=notes"):
        read(pasted(TWO, C2=3))
    assert widths(read(pasted(TWO, C2=3), columns={"image": "notes"})[0].images) == [3]


def redrawn(old, new):
    return edited(pasted(TWO, D2=3), old, new, "xl/drawings/drawing1.xml")


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (lambda: pasted(TWO, D7=3), "starts in row 7, which has no question"),
        (lambda: pasted(TWO, B2=3), "pasted over answer"),
        (lambda: redrawn(b"<rowOff>0<", b"<rowOff>180000<"), "between this row and the next"),
        (lambda: redrawn(b"</blipFill>", b'<srcRect l="5000"/></blipFill>'), "cropped"),
        (lambda: redrawn(b"</spPr>", b'<xfrm flipH="1"/></spPr>'), "mirrored"),
        (lambda: edited(workbook([HEADER, ["#VALUE!", "x"]]), b't="e"', b't="e" vm="1"'), "Place"),
    ],
)
def test_a_picture_that_cannot_be_sent_as_it_is_shown_stops_the_run(read, book, message):
    with pytest.raises(DataError, match=message):
        read(book())


def test_what_is_hidden_or_lies_over_the_cells_is_mentioned(read, caplog):
    book = workbook([["A man of 50 fell. " * 10], *TWO])
    book.active["A3"].comment = Comment("The left leg.", "ward")
    book.active.row_dimensions[4].hidden = True
    assert len(read(book)) == 2
    read(redrawn(b"<clientData", b"<sp/><clientData"))
    told = ("has comments", "1 hidden", "row 1 stands above the header", "has text boxes")
    assert [text for text in told if text not in caplog.text] == []


def test_the_sheet_with_questions_is_read_unless_another_is_named(read, caplog):
    book = workbook([["Column", "Meaning"], ["question", "What is asked"], ["answer", "The gold"]])
    for title in ("Day 1", "Day 2"):
        sheet = book.create_sheet(title)
        sheet.append(HEADER)
        sheet.append([f"{title}?", "yes"])
    assert read(book, sheet="day 2")[0].question == "Day 2?"
    assert not caplog.text
    assert read(book)[0].question == "Day 1?"
    assert "--sheet 'Day 2'" in caplog.text
    with pytest.raises(DataError, match=r"no sheet 'Dai 1'.*'Sheet', 'Day 1', 'Day 2'"):
        read(book, sheet="Dai 1")


def test_a_workbook_without_cells_has_no_rows(read):
    with pytest.raises(DataError, match="has no rows"):
        read(openpyxl.Workbook())
