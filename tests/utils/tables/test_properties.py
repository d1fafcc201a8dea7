import json
import time
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.utils.errors import DataError
from medgauge.utils.tables import read_rows
from medgauge.utils.types.rows import Row
from tests.utils.tables.test_tables import ROWS, SAME, as_bytes, as_csv

SEEDED = settings(derandomize=True, database=None, max_examples=100, deadline=5000)
PUNCTUATED = st.text('ab1 ,;|\t\n\r"{}[]:#=é肝\0\ufeff', max_size=60)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | PUNCTUATED,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("01qa"), inner),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def gives_rows_or_a_data_error(path, data):
    path.write_bytes(data)
    with suppress(DataError):
        assert all(isinstance(row, Row) for row in read_rows(path))


@pytest.mark.slow
@SEEDED
@given(data=st.binary(max_size=60) | (PUNCTUATED | JSON.map(json.dumps)).map(str.encode))
def test_no_content_crashes_a_reader(folder, data):
    for suffix in ("csv", "json", "jsonl", "csv.gz", "xlsx", "parquet", "arrow"):
        gives_rows_or_a_data_error(folder / f"t.{suffix}", data)


@pytest.mark.slow
@settings(SEEDED, max_examples=50)
@given(place=st.integers(0, 10**6), byte=st.integers(0, 255))
def test_no_damage_crashes_a_reader(folder, place, byte):
    pq.write_table(pa.Table.from_pylist(ROWS), folder / "whole.parquet")
    whole = {name: SAME[name] for name in ("clean.xlsx", "understated.xlsx", "utf-16.csv")}
    for name, content in {**whole, "t.parquet": (folder / "whole.parquet").read_bytes()}.items():
        data = bytearray(as_bytes(content))
        data[place % len(data)] = byte
        gives_rows_or_a_data_error(folder / name, data)


CELL = st.text('ab1 ,;|\t\n"é肝', min_size=1, max_size=12).map(lambda text: f"x{text}")


@SEEDED
@given(
    lines=st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_cells_come_back_as_written(folder, lines, separator, encoding):
    text = as_csv([("question", "answer", "topic"), *lines], delimiter=separator)
    (folder / "t.csv").write_bytes(text.encode(encoding))
    assert [tuple(row.values()) for row in read_rows(folder / "t.csv")] == lines


LARGE = {
    "rows.csv": lambda: "q,a,b,c\n" + "Which organ?,liver,lung,A\n" * 100_000,
    "rows.jsonl": lambda: '{"q": "Which organ?", "a": 1.5}\n' * 100_000,
    "quotes.csv": lambda: '"' * 1_000_001,
    "wide.csv": lambda: "a" + "," * 50_000 + "b\n" + "1" + "," * 50_000 + "2\n",
    "torn.jsonl": lambda: '{"q":\n' * 50_000,
    "digits.json": lambda: "9" * 1_000_000,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGE)
def test_no_input_is_slow(tmp_path, name):
    start = time.process_time()
    gives_rows_or_a_data_error(tmp_path / name, LARGE[name]().encode())
    assert time.process_time() - start < 5
