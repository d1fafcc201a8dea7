"""From the folders that a user names to runs with distinct names."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from medgauge.results.identity import by_model, distinct_names
from medgauge.results.layout import METRICS, ROWS
from medgauge.results.reading import read_result, read_summary
from medgauge.results.restriction import marked, restriction_among
from medgauge.results.rows import Pool
from medgauge.results.types import Result
from medgauge.utils.errors import SettingsError

log = logging.getLogger(__name__)

Run = dict[str, Result]
"""One run's results, by benchmark."""


def read_runs(folders: Sequence[Path]) -> dict[str, Run]:
    """One model's result folders in one output path make one run."""
    found: list[tuple[Path, Run]] = []
    pool: Pool = {}
    for folder in folders:
        # A link keeps the name that the user gave it, which resolve() would lose.
        home, run = _read(Path(os.path.abspath(folder)), pool)  # noqa: PTH100
        same = [other for place, other in found if place == home and not other.keys() & run.keys()]
        if same:
            same[0].update(run)
        else:
            found.append((home, run))
    pool.clear()
    if len(found) < 2:
        raise SettingsError("compare needs two runs or more: compare RUN RUN... --output_path DIR.")
    names = distinct_names([home for home, _ in found])
    restriction = restriction_among(result for _, run in found for result in run.values())
    runs: dict[str, Run] = {}
    for name, (_, run) in zip(names, found, strict=True):
        models = by_model(marked(run, restriction))
        if len(models) > 1:
            log.warning("Warning: %s holds %d models, so each is a run.", name, len(models))
        runs |= {f"{name} ({m})" if len(models) > 1 else name: held for m, held in models.items()}
    return runs


def run_named(typed: str, runs: Mapping[str, Run]) -> str:
    """The run that a user means by its name or its folder."""
    place = Path(typed).expanduser().resolve()
    meant = [typed] if typed in runs else []
    meant = meant or [
        name
        for name, run in runs.items()
        if any(place in (r.folder.resolve(), r.folder.resolve().parent) for r in run.values())
    ]
    if len(meant) != 1:
        raise SettingsError(f"--baseline {typed} names no one run. Use one of {', '.join(runs)}.")
    return meant[0]


def _read(folder: Path, pool: Pool) -> tuple[Path, Run]:
    """The folder that names the run, and its results."""
    if not folder.is_dir():
        raise SettingsError(f"There is no folder {folder}. Give the --output_path of a run.")
    if _is_result(folder):
        result = _result(folder, pool)
        name = result.run["name"]
        return folder.parent if name == folder.name else folder, {name: replace(result, name=name)}
    run: Run = {}
    problems = []
    for child in filter(_is_result, sorted(folder.iterdir())):
        try:
            run[child.name] = _result(child, pool)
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


def _result(folder: Path, pool: Pool) -> Result:
    try:
        summary = read_summary(folder)
        formulas = [summary.metrics["definitions"].get(s) for s in summary.metrics["scores"]]
        # A kind's own code may read any key of a row.
        is_plain = all(each and each["formula"] for each in formulas)
        brief = is_plain and not summary.run["kind"]["compared_by"]
        return read_result(folder, brief=brief, pool=pool)
    except OSError as error:
        raise SettingsError(f"Cannot read {error.filename} ({error.strerror}).") from error
