"""Which importer reads a folder, and where its runs may be written."""

from collections.abc import Sequence
from pathlib import Path

from medgauge.importers import medevalkit, milu
from medgauge.importers.saved import SavedRun
from medgauge.results.layout import TOTAL
from medgauge.utils.errors import DataError, SettingsError

# Each module has `EXPECTS`, a phrase for what it reads, and `saved_runs(folder)`, which is empty
# for a folder that is not of its kind, and has an error in place of each run that cannot be read.
IMPORTERS = [milu, medevalkit]
EXPECTED = " or ".join(importer.EXPECTS for importer in IMPORTERS)


def saved_runs(folder: Path) -> tuple[list[SavedRun], str]:
    """The runs that can be read, and why the others cannot."""
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder}. If it is an archive, unpack it first.")
    try:
        found = next(filter(None, (importer.saved_runs(folder) for importer in IMPORTERS)), None)
    except OSError as error:
        raise DataError(f"Cannot read {error.filename} ({error.strerror}).") from error
    if found is None:
        raise DataError(f"{folder} holds nothing to import. Give a folder with {EXPECTED}.")
    runs = [run for run in found if isinstance(run, SavedRun)]
    refused = "\n".join(str(run) for run in found if not isinstance(run, SavedRun))
    if not runs:
        raise DataError(refused)
    return runs, refused


def check_places(runs: Sequence[SavedRun], outputs: Sequence[Path], folder: Path) -> None:
    """Nothing is written into or over the source, and no run over another."""
    sources = {run.origin.resolve() for run in runs}
    taken: dict[Path, Path] = {}
    for run, output in zip(runs, outputs, strict=True):
        home = output.resolve()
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
    return (home / TOTAL).exists() and not any(home.glob("*/run.json"))
