"""Writes what goes into a paper: the tables, the leaderboard, the plots and the methods."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from medgauge.render.paper.bibliography import bibliography
from medgauge.render.paper.formats import as_csv, as_markdown, markdown_text
from medgauge.render.paper.latex import as_latex
from medgauge.render.paper.leaderboard import Board, boards_as_csv, boards_as_markdown
from medgauge.render.paper.leaderboard_latex import boards_as_latex
from medgauge.render.paper.methods import methods
from medgauge.render.paper.plots import plots_of
from medgauge.render.paper.tables import comparison_notes, comparison_tables, csv_rows, uncompared
from medgauge.results.comparison import Sections
from medgauge.results.identity import by_model
from medgauge.results.layout import BIBLIOGRAPHY, LOCK, PLOTS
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
            write_text(output / BIBLIOGRAPHY, bibliography(found.values()))


def write_comparison_paper(
    output: Path, runs: Mapping[str, Mapping[str, Result]], comparison: Sections
) -> None:
    """`comparison` holds only what can be shared."""
    shared = {name: for_sharing(results) for name, results in runs.items()}
    _write(output, comparison, methods(shared, comparison))
    results = (result for run in shared.values() for result in run.values())
    write_text(output / BIBLIOGRAPHY, bibliography(results))


def write_leaderboard(output: Path, found: Sequence[Board], comparison: Sections) -> None:
    write_text(output / "leaderboard.md", boards_as_markdown(found))
    write_text(output / "leaderboard.csv", boards_as_csv(found))
    write_text(output / "leaderboard.tex", boards_as_latex(found))
    for outdated in (output / PLOTS).glob("*.svg"):
        outdated.unlink()
    summaries = (each for part in comparison.values() for each in part["runs"].items())
    models = {run: summary["model"] for run, summary in summaries if "model" in summary}
    for name, svg in plots_of(found[0], models).items() if found else ():
        write_text(output / PLOTS / name, svg)


def _write(output: Path, comparison: Sections, paragraph: str) -> None:
    tables, notes = comparison_tables(comparison), comparison_notes(comparison)
    write_text(output / "table.md", as_markdown(tables, notes))
    write_text(output / "table.tex", as_latex(tables, notes))
    write_text(output / "table.csv", as_csv(csv_rows(comparison)))
    write_text(output / "methods.md", markdown_text(paragraph) + "\n")
