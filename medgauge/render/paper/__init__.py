"""Writes what goes into a paper: table.md, table.csv, table.tex and methods.md."""

from collections.abc import Mapping
from pathlib import Path

from medgauge.render.paper.formats import as_csv, as_latex, as_markdown, markdown_text
from medgauge.render.paper.methods import methods
from medgauge.render.paper.tables import comparison_notes, comparison_tables, csv_rows, one_run
from medgauge.results.folders import Result, read_saved, totals
from medgauge.utils.io.files import write_text
from medgauge.utils.types import Json


def write_run_paper(output: Path) -> None:
    """From the result folders that are there, whichever command wrote them."""
    from filelock import FileLock

    with FileLock(output / ".lock"):
        if found := summaries(output):
            name = output.resolve().name
            scores = one_run(name, {key: result.metrics for key, result in found.items()})
            _write(output, scores, methods({name: found}))


def write_comparison_paper(
    output: Path, runs: Mapping[str, Mapping[str, Result]], comparison: Json
) -> None:
    _write(output, comparison, methods(runs, comparison))


def summaries(output: Path) -> dict[str, Result]:
    """An output path's results without their rows. Other programs' folders are passed over."""
    found = {}
    for name, metrics in totals(output).items():
        try:
            run = read_saved(output / name / "run.json")
        except OSError:
            continue
        if "scores" in metrics and "fingerprint" in run:
            found[name] = Result(name, [], metrics, run)
    return found


def _write(output: Path, comparison: Json, paragraph: str) -> None:
    tables, notes = comparison_tables(comparison), comparison_notes(comparison)
    write_text(output / "table.md", as_markdown(tables, notes))
    write_text(output / "table.tex", as_latex(tables, notes))
    write_text(output / "table.csv", as_csv(csv_rows(comparison)))
    write_text(output / "methods.md", markdown_text(paragraph) + "\n")
