"""The leaderboard for a page: columns in blocks, and each interval under its score."""

import math
import re
from collections.abc import Iterator, Sequence

from medgauge.render.paper.latex import latex_text
from medgauge.render.paper.leaderboard import DIFFERS, NOT_WORSE, Board, Column, key_of

MOST_COLUMNS = 8
ROWS_A_FLOAT = 28
"""Rows of two lines, with two more for each block's header, that fit an article's page."""
NAME_WIDTH = 0.22
MARKS = {NOT_WORSE: r"\dagger", DIFFERS: r"\ddagger"}
# A name may break after a sign, or between a small letter and a capital.
BREAKS = re.compile(r"(?<=[-_/+@:. ])|(?<=[a-z]{2})(?=[A-Z])")
PIECE = re.compile(r".{1,10}$|.{1,7}", re.DOTALL)


def boards_as_latex(found: Sequence[Board]) -> str:
    lines = [r"% Needs \usepackage{booktabs}."]
    for board in found:
        floats = list(_floats(board))
        for number, blocks in enumerate(floats):
            title = f"{board.title}, continued" if number else board.title
            lines += [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{latex_text(title)}}}"]
            lines += [r"\scriptsize\setlength{\tabcolsep}{1pt}"]
            lines += [line for runs, columns in blocks for line in _block(board, runs, columns)]
            lines += [rf"\raggedright {latex_text(' '.join(key_of(board)))}\par"]
            lines += [r"\end{table}", ""]
    return "\n".join(lines)


def _floats(board: Board) -> Iterator[list[tuple[Sequence[str], Sequence[Column]]]]:
    width = math.ceil(len(board.columns) / math.ceil(len(board.columns) / MOST_COLUMNS))
    height = ROWS_A_FLOAT - 2
    blocks = [
        (board.runs[top : top + height], board.columns[left : left + width])
        for left in range(0, len(board.columns), width)
        for top in range(0, len(board.runs), height)
    ]
    together = ROWS_A_FLOAT // (min(len(board.runs), height) + 2)
    for start in range(0, len(blocks), together):
        yield blocks[start : start + together]


def _block(board: Board, runs: Sequence[str], columns: Sequence[Column]) -> list[str]:
    # Each column also has twice the space of `\tabcolsep`.
    width = min((0.99 - NAME_WIDTH) / len(columns) - 0.007, 0.16)

    def box(share: float, align: str, text: str) -> str:
        return rf"\parbox[t]{{{share:.3f}\linewidth}}{{{align}\strut {text}}}"

    def row(first: str, cells: Sequence[str]) -> str:
        boxes = [
            box(NAME_WIDTH, r"\raggedright", first),
            *(box(width, r"\centering", c) for c in cells),
        ]
        return " & ".join(boxes) + r" \\ \addlinespace[2pt]"

    size = r"\tiny " * (len(columns) > 5)
    header = [
        size + _breakable(c.name) + rf"\\\tiny {_breakable(c.measure)}" * bool(c.measure)
        for c in columns
    ]
    letters = board.letters
    return [
        rf"\begin{{tabular}}{{l{'c' * len(columns)}}}",
        *(r"\toprule", row("Model", header), r"\midrule"),
        *(row(_breakable(run), [_cell(c, run, letters) for c in columns]) for run in runs),
        *(r"\bottomrule", r"\end{tabular}\par\smallskip"),
    ]


def _cell(column: Column, run: str, letters: dict[str, str]) -> str:
    if (cell := column.cells.get(run)) is None:
        return "--"
    number = column.number(cell)
    value = number(cell.value).replace("-", "$-$")
    value = rf"\textbf{{{value}}}" if cell.best else value
    if marks := MARKS.get(cell.mark, "") + rf"\mathrm{{{letters.get(cell.caveat)}}}" * bool(
        cell.caveat
    ):
        value += rf"\rlap{{$^{{{marks}}}$}}"
    if (cell.low, cell.high) == (None, None):
        return value
    ends = ("?" if end is None else number(end).removeprefix("+") for end in (cell.low, cell.high))
    interval = r",\allowbreak{}".join(ends)
    return rf"{value}\\[-1.5pt]{{\tiny {{[}}{interval}{{]}}\strut}}"


def _breakable(name: str) -> str:
    pieces = (piece for word in BREAKS.split(name) for piece in PIECE.findall(word))
    return r"\allowbreak{}".join(latex_text(p) + " " * p.endswith(" ") for p in pieces)
