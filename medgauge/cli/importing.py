"""The `import` command: replies that another program saved, scored afresh with no model call."""

from collections.abc import Sequence
from pathlib import Path

from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.importers import medevalkit, milu
from medgauge.importers.saved import SavedRun, score_afresh
from medgauge.render import html as report
from medgauge.render.paper import write_run_paper
from medgauge.results import folders
from medgauge.utils.errors import DataError, SettingsError

# Each module has `EXPECTS`, a phrase for what it reads, and `saved_runs(folder)`, which is empty
# for a folder that is not of its kind, and has an error in place of each run that cannot be read.
IMPORTERS = [milu, medevalkit]


def main(arguments: Sequence[str]) -> int:
    expected = " or ".join(importer.EXPECTS for importer in IMPORTERS)
    parser = Parser("import", "Turns saved outputs into run folders, with no model call.")
    parser.add_argument("folder", metavar="FOLDER", help=f"Holds {expected}.")
    parser.add_argument("--output_path", metavar="P", required=True, help="Where the runs go.")
    report.add_restricted_flag(parser)
    given = parser.values(arguments)
    folder, output = (Path(given[name]).expanduser() for name in ("folder", "output_path"))
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder}. If it is an archive, unpack it first.")
    try:
        found = next(filter(None, (importer.saved_runs(folder) for importer in IMPORTERS)), None)
    except OSError as error:
        raise DataError(f"Cannot read {error.filename} ({error.strerror}).") from error
    if found is None:
        raise DataError(f"{folder} holds nothing to import. Give a folder with {expected}.")
    runs = [run for run in found if isinstance(run, SavedRun)]
    refused = "\n".join(str(run) for run in found if not isinstance(run, SavedRun))
    if not runs:
        raise DataError(refused)
    _check_places(runs, folder, output)
    for run in runs:
        folders.check_writable(output / run.folder)
    metrics, restricted_too = {}, given["report_restricted"]
    for run in runs:
        label, home = str(Path(run.folder, run.dataset.name)), output / run.folder
        result, samples = score_afresh(run, home), run.dataset.samples
        result = report.with_thumbnails(home, result, samples, restricted_too=restricted_too)
        if moved := folders.save(home, result):
            terminal.say(f"{label}: the results that were there were moved to {moved}")
        metrics[label] = result.metrics
    for folder_name in dict.fromkeys(run.folder for run in runs):
        write_run_paper(output / folder_name)
        report.write_run_report(output / folder_name, restricted_too=restricted_too)
    terminal.summary(metrics, {"model": 0}, output)
    if refused:
        raise DataError(refused)
    return 0


def _check_places(runs: Sequence[SavedRun], folder: Path, output: Path) -> None:
    """Nothing is written into or over the source, and no run over another."""
    sources = {run.origin.resolve() for run in runs}
    taken: dict[Path, Path] = {}
    for run in runs:
        home = (output / run.folder).resolve()
        target = (home / run.dataset.name).resolve()
        for source in sources:
            nested = target.is_relative_to(source) or source.is_relative_to(target)
            if nested or (home == source.parent and _has_foreign_total(home)):
                raise SettingsError(
                    f"--output_path {output} would write into or over what is in {folder}. "
                    "Choose a folder outside it."
                )
        if taken.setdefault(target, run.origin) != run.origin:
            raise SettingsError(
                f"{taken[target]} and {run.origin} are both {run.dataset.name}. Import them one "
                "by one, each with its own --output_path."
            )


def _has_foreign_total(home: Path) -> bool:
    return (home / folders.TOTAL).exists() and not any(home.glob("*/run.json"))
