"""Writes what goes into a paper: table.md, table.csv, table.tex and methods.md."""

from collections.abc import Mapping
from pathlib import Path

from medgauge.render.paper.formats import as_csv, as_latex, as_markdown, markdown_text
from medgauge.render.paper.methods import methods
from medgauge.render.paper.tables import comparison_notes, comparison_tables, csv_rows, uncompared
from medgauge.results.comparison import Sections
from medgauge.results.identity import by_model
from medgauge.results.layout import LOCK
from medgauge.results.restriction import results_in
from medgauge.results.sharing import for_sharing
from medgauge.results.types import Result
from medgauge.results.writing import writing_in
from medgauge.utils.io.files import write_text


def write_run_paper(output: Path) -> None:
    """From the result folders that are there, whichever command wrote them."""
    from filelock import FileLock

    with writing_in(output), FileLock(output / LOCK):
        if found := for_sharing(results_in(output)):
            name, models = output.resolve().name, by_model(found)
            runs = models if len(models) > 1 else {name: found}
            _write(output, uncompared(runs), methods({name: found}))


def write_comparison_paper(
    output: Path, runs: Mapping[str, Mapping[str, Result]], comparison: Sections
) -> None:
    """`comparison` holds only what can be shared."""
    shared = {name: for_sharing(results) for name, results in runs.items()}
    _write(output, comparison, methods(shared, comparison))


def _write(output: Path, comparison: Sections, paragraph: str) -> None:
    tables, notes = comparison_tables(comparison), comparison_notes(comparison)
    write_text(output / "table.md", as_markdown(tables, notes))
    write_text(output / "table.tex", as_latex(tables, notes))
    write_text(output / "table.csv", as_csv(csv_rows(comparison)))
    write_text(output / "methods.md", markdown_text(paragraph) + "\n")
