"""The `compare` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from medgauge.analysis.compare.comparison import Files, compare
from medgauge.analysis.compare.runs import Run, read_runs, run_named
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.planning.discovery import catalogue, loaders_in
from medgauge.render.html import write_comparison_report
from medgauge.render.paper import write_comparison_paper, write_leaderboard
from medgauge.render.paper.leaderboard import Board, boards, key_of, rows_of
from medgauge.render.paper.tables import comparison_notes, comparison_tables
from medgauge.results.comparison import Sections
from medgauge.results.flat import write_items
from medgauge.results.layout import COMPARISON, FLAT_ITEMS, WITH_DATA
from medgauge.results.sharing import sections_for_sharing
from medgauge.results.writing import check_writable, save_files, writing_in

MOST_PAIRS_SHOWN = 12
"""With more differences than this, the terminal shows the leaderboard instead."""
COLUMNS_SHOWN = 3


def parser() -> Parser:
    made = Parser("compare", "Compares runs item by item.")
    made.add_argument(
        "runs", metavar="RUN", nargs="+", help="An output path, or one result folder in it."
    )
    made.add_argument("--output_path", metavar="DIR", required=True, help="Where the files go.")
    made.add_argument(
        "--baseline",
        metavar="RUN",
        help="The name or folder of the run that every difference is against. Default: each pair.",
    )
    made.add_argument(
        "--loaders",
        metavar="A.py,B.py",
        help="Loader files of your own that have a comparison of their own, or a metric that is "
        "no mean or ratio. No code is run that you do not name.",
    )
    made.add_restricted_flag()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    write_and_show(
        [Path(folder).expanduser() for folder in cast(list[str], given["runs"])],
        Path(str(given["output_path"])).expanduser(),
        loaders=[Path(f.strip()) for f in str(given.get("loaders", "")).split(",") if f.strip()],
        baseline=cast(str | None, given.get("baseline")),
        restricted_too=bool(given["report_restricted"]),
    )
    return 0


def write_and_show(
    folders: Sequence[Path],
    output: Path,
    *,
    loaders: Sequence[Path] = (),
    baseline: str | None = None,
    restricted_too: bool = False,
) -> None:
    known = catalogue()
    for file in loaders:
        known.loaders[:0] = loaders_in(file.expanduser())
    runs = read_runs(folders)
    baseline = baseline and run_named(baseline, runs)
    check_writable(output)

    sections, files = compare(runs, known, baseline)
    shared = sections_for_sharing(sections, runs)
    leaderboard = boards(shared, baseline)
    with writing_in(output):
        _save(output, sections, shared, files, restricted_too=restricted_too)
        _save_items(output, runs, restricted_too=restricted_too)
        write_comparison_paper(output, runs, shared)
        write_leaderboard(output, leaderboard, shared)
    write_comparison_report(output, runs, sections, restricted_too=restricted_too)

    if sum(len(part.get("pairs", ())) for part in sections.values()) <= MOST_PAIRS_SHOWN:
        for table in comparison_tables(sections):
            terminal.show(table.title, "bold")
            terminal.show_table(table.headers, table.lines)
        for note in comparison_notes(sections):
            terminal.show(note, "yellow" if note.startswith("Warning") else "")
    else:
        _show_briefly(leaderboard, comparison_notes(sections))
    terminal.show(f"The comparison is in {output}")


def _show_briefly(leaderboard: Sequence[Board], notes: Sequence[str]) -> None:
    for board in leaderboard:
        (_, *names), *rows = rows_of(board, bold="{} best")
        terminal.show(board.title, "bold")
        for start in range(0, len(names), COLUMNS_SHOWN):
            part = slice(start, start + COLUMNS_SHOWN)
            terminal.show_table(["Model", *names[part]], ([r, *cells[part]] for r, *cells in rows))
        terminal.show("\n".join(key_of(board)))
    warnings = sum(note.startswith("Warning") for note in notes)
    terminal.show(f"table.md has every score and difference, and {warnings} warning(s).", "yellow")


def _save_items(output: Path, runs: Mapping[str, Run], *, restricted_too: bool) -> None:
    results = [(name, result) for name, run in runs.items() for result in run.values()]
    withheld = {result.name for _, result in results if result.is_restricted}
    write_items(output / FLAT_ITEMS, [each for each in results if each[1].name not in withheld])
    if withheld and restricted_too:
        write_items(output / (WITH_DATA + FLAT_ITEMS), results)
    else:
        (output / (WITH_DATA + FLAT_ITEMS)).unlink(missing_ok=True)


def _save(
    output: Path,
    sections: Sections,
    shared: Sections,
    files: Mapping[str, Files],
    *,
    restricted_too: bool,
) -> None:
    withheld = [name for name in sections if shared[name] is not sections[name]]
    public: dict[str, object] = {}
    private: dict[str, object] = {COMPARISON: sections} if withheld else {}
    for name, own in files.items():
        (private if name in withheld else public).update(own)
    save_files(output, {**public, COMPARISON: shared})
    for name, content in private.items():
        if name != COMPARISON:  # An earlier comparison may have written it in the open.
            (output / name).unlink(missing_ok=True)
        if restricted_too:
            save_files(output, {WITH_DATA + name: content})
        else:
            (output / (WITH_DATA + name)).unlink(missing_ok=True)
