"""Tables and documents as people save them. docs/reference/tables.md states what is read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.utils.errors import DataError
from medgauge.utils.tables.arrow import arrow_rows
from medgauge.utils.tables.delimited import delimited_rows
from medgauge.utils.tables.documents import json_rows, read_json
from medgauge.utils.tables.excel import excel_rows
from medgauge.utils.tables.files import format_of, read_text
from medgauge.utils.tables.grid import IsHeader
from medgauge.utils.types.rows import Row

__all__ = ["TABLE_SUFFIXES", "read_json", "read_rows", "read_text"]

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")


def read_rows(
    path: Path,
    *,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
    is_header: IsHeader | None = None,
) -> Iterator[Row]:
    """A table's rows. CSV and XLSX cells stay text; JSON and Parquet values keep their types.

    columns: the names for a CSV or XLSX file that has no header.
    sheet: the name of a workbook's sheet. The default is the first that holds a table.
    is_header: tells the header from notes above it, and the wanted sheet from the others.
    """
    match format_of(path):
        case ".csv" | ".tsv":
            return delimited_rows(path, columns, is_header)
        case ".xlsx":
            return excel_rows(path, columns, sheet, is_header)
        case ".json" | ".jsonl":
            return json_rows(path)
        case ".parquet" | ".arrow":
            return arrow_rows(path)
    raise DataError(f"{path.name} is not a table. Save it as one of {', '.join(TABLE_SUFFIXES)}.")
