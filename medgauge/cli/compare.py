"""The `compare` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from medgauge.analysis.compare.comparison import Files, compare
from medgauge.analysis.compare.runs import read_runs
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.planning.discovery import catalogue, loaders_in
from medgauge.render.html import write_comparison_report
from medgauge.render.paper import write_comparison_paper
from medgauge.render.paper.tables import comparison_notes, comparison_tables
from medgauge.results.comparison import Sections
from medgauge.results.layout import COMPARISON, WITH_DATA
from medgauge.results.sharing import sections_for_sharing
from medgauge.results.writing import check_writable, save_files, writing_in


def parser() -> Parser:
    made = Parser("compare", "Compares runs item by item.")
    made.add_argument(
        "runs", metavar="RUN", nargs="+", help="An output path, or one result folder in it."
    )
    made.add_argument("--output_path", metavar="DIR", required=True, help="Where the files go.")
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
    known = catalogue()
    for file in filter(None, str(given.get("loaders", "")).split(",")):
        known.loaders[:0] = loaders_in(Path(file.strip()).expanduser())
    runs = read_runs([Path(folder).expanduser() for folder in cast(list[str], given["runs"])])
    output = Path(str(given["output_path"])).expanduser()
    check_writable(output)

    sections, files = compare(runs, known)
    restricted_too, shared = bool(given["report_restricted"]), sections_for_sharing(sections, runs)
    with writing_in(output):
        _save(output, sections, shared, files, restricted_too=restricted_too)
        write_comparison_paper(output, runs, shared)
    write_comparison_report(output, runs, sections, restricted_too=restricted_too)

    for table in comparison_tables(sections):
        terminal.show(table.title, "bold")
        terminal.show_table(table.headers, table.lines)
    for note in comparison_notes(sections):
        terminal.show(note, "yellow" if note.startswith("Warning") else "")
    terminal.show(f"The comparison is in {output}")
    return 0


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
