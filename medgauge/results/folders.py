"""The result folders of an output path."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from medgauge.results.rows import ShelvedRecord, lines_of
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import parse_line, write_json, write_json_list
from medgauge.utils.io.spool import Shelf
from medgauge.utils.types import Json, Record

FORMAT = 1
CALLS = "calls"
TOTAL = "total_results.json"
EARLIER = "earlier"
AUDIT = "judge_audit"
MACRO_AVERAGE = "macro average"
PAPER_FILES = ("table.md", "table.csv", "table.tex", "methods.md")
RESERVED_NAMES = (CALLS, TOTAL, AUDIT, MACRO_AVERAGE, *PAPER_FILES, "report.html", "", ".", "..")


@dataclass(frozen=True)
class Result:
    """One benchmark's folder."""

    name: str
    records: Sequence[Record]
    metrics: Json
    run: Json
    exports: Mapping[str, object] = field(default_factory=dict)


def check_writable(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot write in {output} ({error.strerror}). Choose another --output_path."
        ) from error


def save(output: Path, result: Result, *, unless_fuller: bool = False) -> Path | None:
    """Write the folder and rebuild the total. Returns where other results went, if any did.

    `unless_fuller` leaves a result of the same settings alone if it has more rows scored.
    """
    from filelock import FileLock

    folder = output / result.name
    output.mkdir(parents=True, exist_ok=True)
    with FileLock(output / ".lock"):
        if unless_fuller and _holds_more_rows(folder, result):
            return None
        moved = _move_aside(folder) if _holds_other_results(folder, result) else None
        # metrics.json goes first and comes back last, so it never stands beside other rows.
        (folder / "metrics.json").unlink(missing_ok=True)
        write_json(folder / "run.json", result.run)
        write_json_list(folder / "results.json", lines_of(result.records))
        for path, content in result.exports.items():
            write_json(folder / path, content)
        write_json(folder / "metrics.json", result.metrics)
        write_json(output / TOTAL, totals(output))
    return moved


def totals(output: Path) -> Json:
    found = {file.parent.name: read_saved(file) for file in sorted(output.glob("*/metrics.json"))}
    return {name: metrics for name, metrics in found.items() if metrics}


def read_result(folder: Path, *, shelved: bool = False) -> Result:
    """`shelved` suits a reader that looks closely at only a few of the rows."""
    run, metrics = read_saved(folder / "run.json"), read_saved(folder / "metrics.json")
    rows = folder / "results.json"
    records = (shelved and _read_shelved(rows)) or read_saved(rows, list)
    if not (run and metrics and records):
        raise SettingsError(
            f"{folder} is not a whole result folder of medgauge. Run its command again, "
            "or `import` it if another program wrote it."
        )
    if run.get("format", FORMAT) > FORMAT:
        raise SettingsError(f"{folder} has format {run['format']}. Upgrade medgauge to open it.")
    return Result(folder.name, records, metrics, run)


def _holds_other_results(folder: Path, result: Result) -> bool:
    if not any((folder / name).exists() for name in ("results.json", "metrics.json")):
        return False
    if read_saved(folder / "run.json").get("fingerprint") != result.run["fingerprint"]:
        return True
    # With the same settings, a finished score changes only if our code or the store has.
    old = read_saved(folder / "metrics.json")
    return bool(old.get("complete")) and old.get("scores") != result.metrics["scores"]


def _holds_more_rows(folder: Path, result: Result) -> bool:
    same = read_saved(folder / "run.json").get("fingerprint") == result.run["fingerprint"]
    held = read_saved(folder / "metrics.json").get("rows_scored", 0)
    return bool(same and held > result.metrics["rows_scored"])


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
    for path in sorted(entries, key=lambda path: path.name != "metrics.json"):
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


def _read_shelved(path: Path) -> list[Record]:
    """Empty for a file that does not have one row on each line, as we write it."""
    records: list[Record] = []
    shelf = Shelf()
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        for line in file if file.readline(2) == b"[\n" else ():
            if line == b"]\n":
                return records
            line = line.removesuffix(b"\n").removesuffix(b",")
            if not isinstance(row := parse_line(line), dict):
                break
            records.append(ShelvedRecord(row, shelf, line))
    return []


def read_saved(path: Path, shape: type = dict) -> Any:
    """Empty for a file that is absent or not ours."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return shape()
    return content if isinstance(content, shape) else shape()
