"""Tables as Markdown and CSV, in each of which text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from medgauge.utils.characters import CONTROL_CHARACTERS
from medgauge.utils.types.views import Table

# An underscore inside a word, as in open_f1, and the sign of "p < 0.05" are no markup.
MARKUP = re.compile(r"[\\`*\[\]|&~$]|<(?! )|(?<![^\W_])_|_(?![^\W_])|^[#>]|:(?=//)")
FORMULA = re.compile(r"\s*[=+\-@]")


def markdown_text(text: str) -> str:
    return MARKUP.sub(lambda mark: "&lt;" if mark[0] == "<" else f"\\{mark[0]}", one_line(text))


def as_markdown(tables: Iterable[Table], notes: Sequence[str]) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown_text, cells))} |\n"

    blocks = [
        f"**{markdown_text(title)}**\n\n{line(headers)}{'|---' * len(headers)}|\n"
        + "".join(map(line, rows))
        for title, headers, rows in ((t.title, t.headers, t.lines) for t in tables)
    ]
    return "\n".join([*blocks, "".join(f"- {markdown_text(note)}\n" for note in notes)])


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers. Text that a spreadsheet would run gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in rows)
    return text.getvalue()


def _csv_cell(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = one_line(cell)
    return f"'{text}" if FORMULA.match(text) else text


def one_line(text: str) -> str:
    return " ".join(CONTROL_CHARACTERS.sub(" ", text).split())
