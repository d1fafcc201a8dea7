"""From the folders that a user names to runs with distinct names."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from medgauge.results.identity import by_model
from medgauge.results.layout import EARLIER, METRICS, ROWS
from medgauge.results.reading import read_result
from medgauge.results.restriction import marked, restriction_among
from medgauge.results.types import Result
from medgauge.utils.errors import SettingsError

log = logging.getLogger(__name__)

Run = dict[str, Result]
"""One run's results, by benchmark."""


def read_runs(folders: Sequence[Path]) -> dict[str, Run]:
    """One model's result folders in one output path make one run."""
    found: list[tuple[Path, Run]] = []
    for folder in folders:
        # A link keeps the name that the user gave it, which resolve() would lose.
        home, run = _read(Path(os.path.abspath(folder)))  # noqa: PTH100
        same = [other for place, other in found if place == home and not other.keys() & run.keys()]
        if same:
            same[0].update(run)
        else:
            found.append((home, run))
    if len(found) < 2:
        raise SettingsError("compare needs two runs or more: compare RUN RUN... --output_path DIR.")
    names = _names([home for home, _ in found])
    restriction = restriction_among(result for _, run in found for result in run.values())
    runs: dict[str, Run] = {}
    for name, (_, run) in zip(names, found, strict=True):
        models = by_model(marked(run, restriction))
        if len(models) > 1:
            log.warning("Warning: %s holds %d models, so each is a run.", name, len(models))
        runs |= {f"{name} ({m})" if len(models) > 1 else name: held for m, held in models.items()}
    return runs


def _read(folder: Path) -> tuple[Path, Run]:
    """The folder that names the run, and its results."""
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder}. Give the --output_path of a run.")
    if _is_result(folder):
        result = _result(folder)
        name = result.run["name"]
        return folder.parent if name == folder.name else folder, {name: replace(result, name=name)}
    run: Run = {}
    problems = []
    for child in filter(_is_result, sorted(folder.iterdir())):
        try:
            run[child.name] = _result(child)
        except SettingsError as error:
            problems.append(str(error))
    if not run:
        deeper = any(folder.glob("*/*/run.json"))
        hint = f"Its folders do: name them, as in {folder}/*." if deeper else "Finish a run first."
        raise SettingsError("\n".join(problems) or f"{folder} holds no result. {hint}")
    for problem in problems:
        log.warning("Left out: %s", problem)
    return folder, run


def _is_result(folder: Path) -> bool:
    return (folder / ROWS).is_file() or (folder / METRICS).is_file()


def _result(folder: Path) -> Result:
    try:
        return read_result(folder)
    except OSError as error:
        raise SettingsError(f"Cannot read {error.filename} ({error.strerror}).") from error


def _names(homes: Sequence[Path]) -> list[str]:
    """Each folder's name, with as many parents as tell it from the others."""
    names = []
    copies: Counter[Path] = Counter()
    for home in homes:
        depth = 2 if home.parent.name == EARLIER else 1
        while any(o != home and o.parts[-depth:] == home.parts[-depth:] for o in homes):
            depth += 1
        name = Path(*home.parts[-depth:]).as_posix()
        copies[home] += 1
        names.append(name if copies[home] == 1 else f"{name} ({copies[home]})")
    return names
