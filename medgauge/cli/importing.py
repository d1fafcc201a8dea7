"""The `import` command: replies that another program saved, scored afresh with no model call."""

import os
from collections.abc import Sequence
from pathlib import Path

from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.cli.scores import show_scores
from medgauge.importers.saved import SavedRun, score_afresh
from medgauge.importers.sources import EXPECTED, check_places, saved_runs
from medgauge.planning.folders import Folders
from medgauge.planning.privacy import restrict
from medgauge.render.html import with_thumbnails, write_run_report
from medgauge.render.paper import write_run_paper
from medgauge.results.identity import imported_key
from medgauge.results.writing import save
from medgauge.running.evaluation import restrict_folder
from medgauge.utils.errors import DataError


def parser() -> Parser:
    made = Parser("import", "Turns saved outputs into run folders, with no model call.")
    made.add_argument("folder", metavar="FOLDER", help=f"Holds {EXPECTED}.")
    made.add_argument(
        "--output_path",
        metavar="DIR",
        required=True,
        help="Where the runs go. {} stands for the model's name.",
    )
    made.add_restricted_flag()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    folder, pattern = Path(str(given["folder"])).expanduser(), str(given["output_path"])
    runs, refused = saved_runs(folder)
    places = [_folders(run, pattern) for run in runs]
    check_places(runs, [place.choose() for place in places], folder)

    metrics, restricted_too = {}, bool(given["report_restricted"])
    saved: dict[Path, None] = {}
    for run, place in zip(runs, places, strict=True):
        label = str(Path(run.folder, run.dataset.name))
        with place.claimed() as output:
            restrict_folder(output, restrict([run.dataset.benchmark], [output], flag=False))
            result = score_afresh(run, output)
            result = with_thumbnails(result, run.dataset.samples, restricted_too=restricted_too)
            if moved := save(result):
                terminal.say(f"{label}: the results that were there were moved to {moved}")
        metrics[label], saved[output] = result.metrics, None
    for output in saved:
        write_run_paper(output)
        write_run_report(output, restricted_too=restricted_too)
    show_scores(metrics, {"model": 0}, Path(os.path.commonpath(list(saved))))
    if refused:
        raise DataError(refused)
    return 0


def _folders(run: SavedRun, pattern: str) -> Folders:
    """Where one import holds several models, each gets a folder even without {}."""
    if "{}" not in pattern:
        pattern = str(Path(pattern, run.folder))
    return Folders(pattern, run.folder or run.model, imported_key(run.model, run.origin))
