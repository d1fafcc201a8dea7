"""The `import` command: replies that another program saved, scored afresh with no model call."""

from collections.abc import Sequence
from pathlib import Path

from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.cli.scores import show_scores
from medgauge.importers.saved import score_afresh
from medgauge.importers.sources import EXPECTED, check_places, saved_runs
from medgauge.render.html import with_thumbnails, write_run_report
from medgauge.render.paper import write_run_paper
from medgauge.results.writing import check_writable, save
from medgauge.utils.errors import DataError


def parser() -> Parser:
    made = Parser("import", "Turns saved outputs into run folders, with no model call.")
    made.add_argument("folder", metavar="FOLDER", help=f"Holds {EXPECTED}.")
    made.add_argument("--output_path", metavar="DIR", required=True, help="Where the runs go.")
    made.add_restricted_flag()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    folder, output = (Path(str(given[name])).expanduser() for name in ("folder", "output_path"))
    runs, refused = saved_runs(folder)
    check_places(runs, folder, output)
    for run in runs:
        check_writable(output / run.folder)

    metrics, restricted_too = {}, bool(given["report_restricted"])
    for run in runs:
        label = str(Path(run.folder, run.dataset.name))
        result = score_afresh(run, output / run.folder)
        result = with_thumbnails(result, run.dataset.samples, restricted_too=restricted_too)
        if moved := save(result):
            terminal.say(f"{label}: the results that were there were moved to {moved}")
        metrics[label] = result.metrics
    for name in dict.fromkeys(run.folder for run in runs):
        write_run_paper(output / name)
        write_run_report(output / name, restricted_too=restricted_too)
    show_scores(metrics, {"model": 0}, output)
    if refused:
        raise DataError(refused)
    return 0
