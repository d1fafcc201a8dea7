"""Writes what goes into a paper: table.md, table.csv, table.tex and methods.md."""

from collections.abc import Mapping
from pathlib import Path

from medgauge.render.paper.formats import as_csv, as_latex, as_markdown, markdown_text
from medgauge.render.paper.methods import methods
from medgauge.render.paper.tables import comparison_notes, comparison_tables, csv_rows, one_run
from medgauge.results.comparison import Sections
from medgauge.results.layout import LOCK
from medgauge.results.reading import read_summaries
from medgauge.results.types import Result
from medgauge.utils.io.files import write_text


def write_run_paper(output: Path) -> None:
    """From the result folders that are there, whichever command wrote them."""
    from filelock import FileLock

    with FileLock(output / LOCK):
        if found := read_summaries(output):
            name = output.resolve().name
            scores = one_run(name, found)
            _write(output, scores, methods({name: found}))


def write_comparison_paper(
    output: Path, runs: Mapping[str, Mapping[str, Result]], comparison: Sections
) -> None:
    _write(output, comparison, methods(runs, comparison))


def _write(output: Path, comparison: Sections, paragraph: str) -> None:
    tables, notes = comparison_tables(comparison), comparison_notes(comparison)
    write_text(output / "table.md", as_markdown(tables, notes))
    write_text(output / "table.tex", as_latex(tables, notes))
    write_text(output / "table.csv", as_csv(csv_rows(comparison)))
    write_text(output / "methods.md", markdown_text(paragraph) + "\n")
