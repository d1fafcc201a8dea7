"""CSV and TSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from medgauge.utils.errors import DataError
from medgauge.utils.tables.files import MAX_ROW_CHARACTERS, read_text
from medgauge.utils.tables.grid import HEAD_LINES, IsHeader, Line, grid_rows, split_header
from medgauge.utils.types.rows import Row

SEPARATORS = ",\t;|"
SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n', re.IGNORECASE)
LINE = re.compile(r".+\n?|\n")
SAMPLE_CHARACTERS = 1_000_000


def delimited_rows(
    path: Path, columns: Sequence[str] | None, is_header: IsHeader | None
) -> Iterator[Row]:
    text = read_text(path)
    # The limit belongs to the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    if stated := SEPARATOR_LINE.match(text):
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = max(SEPARATORS, key=partial(_fit, text[:SAMPLE_CHARACTERS]))
    names, body = split_header(path, _lines(path, text, separator), columns, is_header)
    del text
    yield from grid_rows(path, names, body)


def _split(text: str) -> Iterator[str]:
    """io.StringIO would copy the text at four bytes a character, and images make it large."""
    return (line[0] for line in LINE.finditer(text))


def _fit(sample: str, separator: str) -> tuple[float, int]:
    """The share of lines that the separator cuts to one width, and that width.

    csv.Sniffer will not do: a title or a cell with a line break misleads it.
    """
    reader = csv.reader(_split(sample), delimiter=separator, skipinitialspace=True)
    widths = [len(cells) for cells in islice(filter(None, reader), HEAD_LINES)]
    counts = Counter(width for width in widths if width > 1)
    return max(((count / len(widths), width) for width, count in counts.items()), default=(0, 0))


def _lines(path: Path, text: str, separator: str) -> Iterator[Line]:
    # Without `strict`, a stray quote swallows the rows that follow it.
    reader = csv.reader(_split(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield Line(number, cells)
    except csv.Error as error:
        cause = (
            f"a cell has more than {MAX_ROW_CHARACTERS:,} characters."
            if "field limit" in str(error)
            else "a quote opens a cell and is not closed at its end. Put the whole cell in "
            'quotes, and write each quote inside it as "".'
        )
        raise DataError(f"{path.name}, row {number + 1}: {cause}") from error
