"""Tables that pdflatex compiles, whatever the names in them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from medgauge.render.paper.formats import one_line
from medgauge.utils.types.views import Table

ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    # A row that starts with [ or * would be an argument of the line break before it.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
NO_ASCII = re.compile(r"[^ -~]")
# The accents that LaTeX's default font encoding has.
ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
SIGNS = {
    "–": "--",
    "—": "---",
    "−": "$-$",
    "’": "'",
    "‘": "`",
    "“": "``",
    "”": "''",
    "×": r"$\times$",
}
SIGNS |= {"µ": r"$\mu$", "±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$", "ß": r"\ss{}", "ø": r"\o{}"}
SIGNS |= {"†": r"$\dagger$", "‡": r"$\ddagger$"}
ROWS_A_PAGE = 36
FIT = (
    r"\providecommand{\fittowidth}[1]{\sbox0{#1}\ifdim\wd0>\linewidth\ifdefined\resizebox"
    r"\sbox0{\resizebox{\linewidth}{!}{#1}}\fi\fi\usebox0}"
)


def latex_text(text: str) -> str:
    """A character that pdflatex has no glyph for is written as its code point."""
    escaped = unicodedata.normalize("NFC", one_line(text)).translate(ESCAPES)
    return NO_ASCII.sub(lambda match: _spelt(match[0]), escaped)


def _spelt(character: str) -> str:
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return SIGNS.get(character) or rf"{{[}}U+{ord(character):04X}{{]}}\allowbreak{{}}"


def as_latex(tables: Iterable[Table], notes: Sequence[str]) -> str:
    lines = [r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit.", FIT]
    for table in tables:
        rows = table.lines
        for start in range(0, len(rows), ROWS_A_PAGE):
            title = f"{table.title}, continued" if start else table.title
            lines += _float(title, table.headers, rows[start : start + ROWS_A_PAGE])
            # LaTeX holds back only so many floats.
            lines += [r"\clearpage"] * (start + ROWS_A_PAGE < len(rows))
    return "\n".join([*lines, *map(_footnote, notes)]) + "\n"


def _footnote(note: str) -> str:
    return rf"{{\footnotesize\raggedright\noindent {latex_text(note)}\par}}"


def _float(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(latex_text, cells)) + r" \\"

    return [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{latex_text(title)}}}",
        r"\fittowidth{%",
        rf"\begin{{tabular}}{{{'l' * len(headers)}}}",
        *(r"\toprule", line(headers), r"\midrule", *map(line, rows), r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
        "",
    ]
