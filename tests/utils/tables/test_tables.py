import csv
import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from medgauge.utils.errors import DataError
from medgauge.utils.tables import files, read_json, read_rows, read_text

HEADER = ["question", "A", "B", "answer"]
CELLS = [
    ["Which dose, in µg; or none?", "None", "NA", "A"],
    ['Is "café au lait" typical?\nThink of Ménière.', "007", "1.10", "B"],
    ["Fever of 39 °C?", "", "", "yes"],
]
ROWS = [dict(zip(HEADER, cells, strict=True)) for cells in CELLS]


def as_csv(lines=(HEADER, *CELLS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(lines)
    return out.getvalue()


def workbook(lines, formats=None):
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append(line)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    return book


def as_bytes(content):
    if isinstance(content, openpyxl.Workbook):
        content.save(out := io.BytesIO())
        return out.getvalue()
    return content.encode() if isinstance(content, str) else content


def edited(book, old, new, part="xl/worksheets/sheet1.xml"):
    """openpyxl cannot write all that Excel does."""
    source, out = zipfile.ZipFile(io.BytesIO(as_bytes(book))), io.BytesIO()
    assert old in source.read(part)
    with zipfile.ZipFile(out, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return out.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(as_bytes(content))
        return tmp_path / name

    return save


JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
SAME = {
    "clean.csv": as_csv(),
    "UPPER.CSV": as_csv(),
    "semicolons.csv": as_csv(delimiter=";"),
    "tabs.csv": as_csv(delimiter="\t"),
    "tabs.tsv": as_csv(delimiter="\t"),
    "quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "stated.csv": "sep=^\n" + as_csv(delimiter="^"),
    "windows.csv": as_csv().replace("\n", "\r\n"),
    "mac.csv": as_csv().replace("\n", "\r"),
    "title.csv": "Quiz 3\n" + as_csv(),
    "padded_title.csv": "Quiz, third;;;\n;;;\n" + as_csv(delimiter=";"),
    "notes.csv": "Quiz\nWard,7\n\n" + as_csv(),
    "labelled_notes.csv": "Exported:,May\n" + as_csv(),
    "empty_rows.csv": as_csv([[], HEADER, [""] * 4, *CELLS, [" "], []]),
    "trailing_separator.csv": as_csv([[*line, ""] for line in (HEADER, *CELLS)]),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    **{
        f"{encoding}.csv": as_csv().encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
    },
    "array.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "lines.json": JSON_LINES,
    "lines.jsonl": "\n" + JSON_LINES.replace("\n", "\r\n\n"),
    "array.jsonl": json.dumps(ROWS),
    "packed.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "columns.json": json.dumps({h: dict(enumerate(row[h] for row in ROWS)) for h in HEADER}),
    "lists.json": json.dumps({h: [row[h] for row in ROWS] for h in HEADER}),
    "clean.xlsx": workbook([HEADER, *CELLS]),
    "title.xlsx": workbook([["Quiz"], [], HEADER, [], *CELLS]),
    "understated.xlsx": edited(workbook([HEADER, *CELLS]), b'ref="A1:D4"', b'ref="A1:B2"'),
}


@pytest.mark.parametrize("name", SAME)
def test_each_way_of_saving_gives_the_same_rows(save, name):
    assert list(read_rows(save(name, SAME[name]))) == ROWS


def test_a_lone_line_with_a_list_of_objects_is_a_row_unless_it_wraps_a_table(save):
    row = {"Question": "Which?", "Options": [{"key": "A", "value": "x"}], "Answer": "A"}
    assert list(read_rows(save("one.json", json.dumps(row) + "\n"))) == [row]
    assert list(read_rows(save("quiz.json", json.dumps({"year": 1, "quiz": [row]})))) == [row]


LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
REFUSED = {
    "long.csv": ("q,a\nx,y\nleft, or right?,left\n", "row 3 has 'left' in column 3"),
    "short.csv": ("q,a,b\n1,2,3\n1,2\n", "row 3 ends after 2 of the 3"),
    "both.csv": ("q,a\n1,2,3\n1,2\n1\n", r"(?s)2 problems.*row 2.*row 4"),
    "unnamed.csv": ("q,,a\n1,2,3\n", "row 2 has '2' in column 2"),
    "twice.csv": ("q,a,q\n1,2,3\n", "row 1: the header has 'q' more than once"),
    "joined.csv": ("q,a\n1,2\nq,a\n3,4\n", "row 3 repeats the header"),
    "unclosed.csv": ('q,a\n1,2\n"3,4\n5,6\n', "row 3: a quote"),
    "closed_late.csv": ('q,a\n"1,2\n"3",4\n', "row 2: a quote"),
    "cut.csv": ("q,a\nx,y\n".encode("utf-16")[:-1], "line 2: the enc"),
    "pointer.csv": (LFS, "git lfs pull"),
    "pointer.parquet": (LFS, "git lfs pull"),
    "pointer.xlsx": (LFS, "git lfs pull"),
    "cut.csv.gz": (gzip.compress(b"q,a\n1,2\n")[:-9], "cannot be read"),
    "cut.json": ('[\n{"q": 1},\n{"q": ', "line 3: not valid JSON"),
    "torn.jsonl": ('{"q": 1}\n{"q"\n{"q": 1}\n{', r"(?s)line 2.*line 4"),
    "key.jsonl": ('{"q": 1, "q": 2}', "line 1: an object has the key 'q' more than once"),
    "texts.json": ('["a"]', "row 1 is not an object"),
    "uneven.json": ('{"q": [1], "a": [1, 2]}', "differ in length"),
    "deep.json": ("[" * 100_000, "nested"),
    "fake.xlsx": ("q,a\n", "no XLSX file"),
    "fake.parquet": ("q,a\n", "damaged"),
    "old.xls": ("", "Save it as one of"),
    "date.xlsx": (
        workbook([["q", "a"], ["x", "5 days"], ["y", datetime.date(2024, 1, 2)]]),
        "row 3, column 'a': Excel turned the cell into a date",
    ),
    "formula.xlsx": (workbook([["q", "a"], ["x", "=1+1"]]), "row 2, column 'a': the formula"),
    "error.xlsx": (workbook([["q", "a"], ["x", "#N/A"]]), "row 2, column 'a': .* #N/A"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_ambiguous_or_damaged_is_named(save, name):
    content, message = REFUSED[name]
    with pytest.raises(DataError, match=message) as refusal:
        list(read_rows(save(name, content)))
    assert name in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"gone\.json cannot be read"):
        read_json(tmp_path / "gone.json")


def test_a_document_error_names_its_line(save):
    with pytest.raises(DataError, match=r"d\.json, line 2: not valid JSON"):
        read_json(save("d.json", '{"a": 1,\nb}'))


def test_rows_are_numbered_as_the_editor_shows_them(save):
    assert [row.number for row in read_rows(save("t.csv", "Quiz\n\n" + as_csv()))] == [4, 5, 6]
    assert [row.number for row in read_rows(save("t.xlsx", SAME["title.xlsx"]))] == [5, 6, 7]
    assert [row.number for row in read_rows(save("t.jsonl", SAME["lines.jsonl"]))] == [2, 4, 6]


def test_a_table_may_lack_a_header_or_have_an_index(save):
    assert list(read_rows(save("t.csv", as_csv(CELLS)), columns=HEADER)) == ROWS
    assert list(read_rows(save("t.csv", ",q,a\n0,x,y\n"))) == [{"": "0", "q": "x", "a": "y"}]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "question,answer\n胰岛素由哪个器官分泌？,胰腺\n"),
        ("big5", "question,answer\n胰島素由哪個器官分泌？,胰臟\n"),
        ("cp1252", "question,answer\nCrohn’s disease?,yes\n"),
        ("cp1252", "question;answer\nWelches Gefäß versorgt die Milz?;Milzarterie\n"),
        ("cp1251", "question,answer\nКакой орган вырабатывает инсулин?,железа\n"),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_code_page_is_read_and_the_guess_is_shown(save, caplog, encoding, text):
    assert read_text(save("t.csv", text.encode(encoding))) == text
    assert "was read as" in caplog.text
    assert "line 2" in caplog.text


def test_a_stray_byte_in_utf8_never_passes_without_a_word(save, caplog):
    read_text(save("t.csv", ("q,a\n" + "心脏有几个腔室,四个\n" * 40).encode() + b"\xe9,x\n"))
    assert "t.csv is not UTF-8" in caplog.text


@pytest.mark.parametrize("text", ["BMI,é\n1,2\n", "a,b\n1,\0\n", "x" * 300_000 + "é", ""], ids=len)
def test_utf8_is_always_read_as_utf8(save, caplog, text):
    assert read_text(save("t.csv", text)) == text
    assert not caplog.text


def test_unpacking_stops_at_the_limit(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="Split it"):
        read_text(save("t.csv.gz", gzip.compress(b"x" * 1001)))


def test_a_long_cell_is_read(save):
    [row] = read_rows(save("t.csv", f"q,a\n{'x' * 1_100_000},y\n"))
    assert len(row["q"]) == 1_100_000


def test_json_keeps_types_and_the_spelling_of_numbers(save):
    [row] = read_rows(save("t.jsonl", '{"a": 1.10, "b": [true, null], "c": "x\u2028y"}'))
    assert row == {"a": 1.1, "b": [True, None], "c": "x\u2028y"}
    assert str(row["a"]) == "1.10"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (0.5, "0%", "50%"),
        (0.125, "0.0%", "12.5%"),
        (1234, "#,##0", "1,234"),
        (2.5, "0_ ", "3"),
        (0.1 + 0.2, "General", "0.3"),
        (4.0, "General", "4"),
        (True, "General", "TRUE"),
        (datetime.date(2024, 1, 2), "yyyy-mm-dd", "2024-01-02"),
    ],
)
def test_an_excel_cell_is_the_text_that_excel_shows(save, value, number_format, shown):
    book = workbook([["q", "a"], ["x", value]], {"B2": number_format})
    assert list(read_rows(save("t.xlsx", book))) == [{"q": "x", "a": shown}]


def test_a_formula_gives_its_saved_value(save):
    book = workbook([["q", "a"], [], ["x", "=1+1"]])
    empty = b"<v></v>" if openpyxl.LXML else b"<v />"
    assert list(read_rows(save("t.xlsx", edited(book, empty, b"<v>2</v>")))) == [
        {"q": "x", "a": "2"}
    ]


def test_the_first_sheet_with_a_table_is_read_and_others_are_mentioned(save, caplog):
    book = workbook([["About this quiz"]])
    for title in ("Quiz", "Old"):
        sheet = book.create_sheet(title)
        sheet.append(["q", "a"])
        sheet.append([title, "y"])
    assert list(read_rows(save("t.xlsx", book))) == [{"q": "Quiz", "a": "y"}]
    assert "Old" in caplog.text


def test_parquet_and_arrow_keep_types(tmp_path):
    rows = [{"n": n, "image": {"bytes": b"\xff"}, "options": ["a", None]} for n in range(150)]
    table = pa.Table.from_pylist(rows)
    pq.write_table(table, tmp_path / "t.parquet")
    with pa.ipc.new_stream(tmp_path / "t.arrow", table.schema) as writer:
        writer.write(table)
    for name in ("t.parquet", "t.arrow"):
        found = list(read_rows(tmp_path / name))
        assert found == rows
        assert found[-1].number == 150


def test_every_real_csv_has_the_cells_that_a_plain_reader_finds(real_data):
    paths = sorted(real_data.rglob("*.csv"))
    assert paths
    for path in paths:
        with path.open(encoding="utf-8-sig") as file:
            lines = [[cell.strip() for cell in line] for line in csv.reader(file) if any(line)]
        columns = list("qabcdx") if "MMLU" in path.parts else None
        found = [[c.strip() for c in row.values()] for row in read_rows(path, columns=columns)]
        assert found == (lines if columns else lines[1:]), path


def test_every_real_json_lines_file_has_the_rows_that_a_plain_reader_finds(real_data):
    for path in [*real_data.rglob("*.jsonl"), real_data / "MedMCQA/dev.json"]:
        assert list(read_rows(path)) == [json.loads(x) for x in path.read_bytes().splitlines()]


def test_a_stray_nul_never_makes_the_rows_vanish(tmp_path):
    file = tmp_path / "marks.csv"
    file.write_bytes('id,reply\nq0,"left lung, lower\0"\nq1,épine dorsale\n'.encode())
    found = [list(row.values()) for row in read_rows(file)]
    assert found == [["q0", "left lung, lower\0"], ["q1", "épine dorsale"]]
