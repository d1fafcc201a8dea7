"""The one writer of result folders."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from medgauge.results import format_1
from medgauge.results.comparison import Sections
from medgauge.results.layout import EARLIER, LOCK, METRICS, ROWS, RUN, TABLES, TOTAL
from medgauge.results.reading import read_object
from medgauge.results.types import Result
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import write_json, write_json_list


def check_writable(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot write in {output} ({error.strerror}). Choose another --output_path."
        ) from error


def save(result: Result, *, unless_fuller: bool = False) -> Path | None:
    """Write the folder and rebuild the total. Returns where other results went, if any did.

    `unless_fuller` leaves a result of the same settings alone if it has more rows scored.
    """
    from filelock import FileLock

    folder, output = result.folder, result.folder.parent
    output.mkdir(parents=True, exist_ok=True)
    with FileLock(output / LOCK):
        if unless_fuller and _holds_more_rows(result):
            return None
        moved = _move_aside(folder) if _holds_other_results(result) else None
        # metrics.json goes first and comes back last, so it never stands beside other rows.
        (folder / METRICS).unlink(missing_ok=True)
        write_json(folder / RUN, result.run)
        write_json_list(folder / ROWS, result.rows.each_whole())
        write_json_list(folder / TABLES, result.tables)
        for path, content in result.exports.items():
            write_json(folder / path, content)
        write_json(folder / METRICS, result.metrics)
        found = {
            file.parent.name: read_object(file) for file in sorted(output.glob(f"*/{METRICS}"))
        }
        write_json(output / TOTAL, {name: metrics for name, metrics in found.items() if metrics})
    return moved


def save_comparison(output: Path, sections: Sections, files: Mapping[str, object]) -> None:
    for name, content in {**files, "comparison.json": sections}.items():
        write_json(output / name, content)


def _has_same_setup(result: Result) -> bool:
    old = read_object(result.folder / RUN)
    if old.get("format") == 1:
        return format_1.same_setup(old, result.run)
    return old.get("fingerprint") == result.run["fingerprint"]


def _holds_other_results(result: Result) -> bool:
    if not any((result.folder / name).exists() for name in (ROWS, METRICS)):
        return False
    if not _has_same_setup(result):
        return True
    # With the same settings, a finished score changes only if our code or the store has.
    old = read_object(result.folder / METRICS)
    return bool(old.get("complete")) and old.get("scores") != result.metrics["scores"]


def _holds_more_rows(result: Result) -> bool:
    held = read_object(result.folder / METRICS).get("rows_scored")
    more = isinstance(held, int) and held > result.metrics["rows_scored"]
    return more and _has_same_setup(result)


def _move_aside(folder: Path) -> Path:
    """Link first and delete afterwards, so that a kill at any moment leaves one whole copy."""
    earlier = folder / EARLIER
    numbers = [int(path.name) for path in earlier.glob("*") if path.name.isdecimal()]
    target = earlier / str(max(numbers, default=0) + 1)
    draft = earlier / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    entries = [path for path in folder.iterdir() if path.name != EARLIER]
    draft.mkdir(parents=True)
    for path in entries:
        if path.is_dir():
            shutil.copytree(path, draft / path.name, copy_function=_link)
        else:
            _link(str(path), str(draft / path.name))
    draft.rename(target)
    for path in sorted(entries, key=lambda path: path.name != METRICS):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    return target


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Some network disks have no hard links.
        shutil.copy2(source, target)
