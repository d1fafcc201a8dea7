"""The `compare` command. docs/trust.md is its manual."""

from collections.abc import Sequence
from pathlib import Path

from medgauge.analysis.compare.comparison import compare
from medgauge.analysis.compare.runs import read_runs
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.render import html as report
from medgauge.render.paper import write_comparison_paper
from medgauge.render.paper.tables import comparison_notes, comparison_tables
from medgauge.results import folders
from medgauge.utils.io.files import write_json


def main(arguments: Sequence[str]) -> int:
    parser = Parser("compare", "Compares runs item by item.")
    parser.add_argument(
        "runs", metavar="RUN", nargs="+", help="An output path, or one result folder in it."
    )
    parser.add_argument("--output_path", metavar="DIR", required=True, help="Where the files go.")
    report.add_restricted_flag(parser)
    given = parser.values(arguments)
    runs = read_runs([Path(folder).expanduser() for folder in given["runs"]])
    output = Path(given["output_path"]).expanduser()
    folders.check_writable(output)
    comparison = compare(runs, output)
    write_json(output / "comparison.json", comparison)
    write_comparison_paper(output, runs, comparison)
    restricted_too = given["report_restricted"]
    report.write_comparison_report(output, runs, comparison, restricted_too=restricted_too)
    for title, headers, rows in comparison_tables(comparison):
        terminal.show(title, "bold")
        terminal.show_table(headers, rows)
    for note in comparison_notes(comparison):
        terminal.show(note, "yellow" if note.startswith("Warning") else "")
    terminal.show(f"The comparison is in {output}")
    return 0
