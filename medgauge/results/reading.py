"""The one reader of result folders, of this format and of every earlier one."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from pydantic import TypeAdapter

from medgauge.results import format_1
from medgauge.results.layout import METRICS, ROWS, RUN, TABLES
from medgauge.results.rows import Pool, Rows
from medgauge.results.types import FORMAT, Metrics, Result, RunInfo
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Record
from medgauge.utils.types.views import Table


def read_summaries(output: Path) -> dict[str, Result]:
    """An output path's results without their rows. Other programs' folders are passed over."""
    found = {}
    for file in sorted(output.glob(f"*/{METRICS}")):
        with suppress(OSError, SettingsError):
            found[file.parent.name] = read_summary(file.parent)
    return found


def read_result(folder: Path, *, brief: bool = False, pool: Pool | None = None) -> Result:
    """`brief` suits a reader that looks closely at only a few of the rows. See `Rows`."""
    result = read_summary(folder)
    is_old = result.run["format"] == 1
    try:
        rows = Rows(brief=brief, pool=pool)
        for saved, line in _saved_rows(folder / ROWS):
            row = _checked(folder, saved)
            rows.add(*((format_1.with_view(row), None) if is_old else (row, line)))
        if is_old:
            tables = format_1.tables(rows.records)
        else:
            tables = TypeAdapter(list[Table]).validate_python(_load(folder / TABLES))
    except (FileNotFoundError, ValueError) as error:
        raise _not_whole(folder) from error
    if not rows.records:
        raise _not_whole(folder)
    return replace(result, rows=rows, tables=tables)


def read_object(path: Path) -> dict[str, object]:
    """Empty for a file that is absent or holds no JSON object."""
    try:
        content = _load(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def read_summary(folder: Path) -> Result:
    saved = read_object(folder / RUN), read_object(folder / METRICS)
    version = saved[0].get("format")
    if not (all(saved) and isinstance(version, int)):
        raise _not_whole(folder)
    if version > FORMAT:
        raise SettingsError(f"{folder} has format {version}. Upgrade medgauge to open it.")
    try:
        run, metrics = (
            format_1.upgraded(*saved) if version == 1 else cast(tuple[RunInfo, Metrics], saved)
        )
    except (KeyError, TypeError) as error:
        raise _changed(folder) from error
    if not (
        run.keys() >= RunInfo.__required_keys__ and metrics.keys() >= Metrics.__required_keys__
    ):
        raise _changed(folder)
    return Result(folder.name, metrics, run, folder)


def _saved_rows(path: Path) -> Iterator[tuple[object, bytes | None]]:
    """One at a time where each has a line, as we write them. A tool may have indented them."""
    with path.open("rb") as file:
        if file.readline() == b"[\n" and file.read(6) == b'{"id":':
            file.seek(2)
            for line in file:
                if line == b"]\n":
                    return
                line = line.rstrip(b",\n")
                yield json.loads(line.decode()), line
            raise ValueError(f"{path} is cut short")
    rows = _load(path)
    yield from ((row, None) for row in (rows if isinstance(rows, list) else ()))


def _checked(folder: Path, row: object) -> Record:
    if not (isinstance(row, dict) and row.keys() >= Record.__required_keys__):
        raise _changed(folder)
    return cast(Record, row)


def _load(path: Path) -> object:
    return json.loads(path.read_bytes())


def _not_whole(folder: Path) -> SettingsError:
    return SettingsError(
        f"{folder} is not a whole result folder of medgauge. Run its command again, "
        "or `import` it if another program wrote it."
    )


def _changed(folder: Path) -> SettingsError:
    return SettingsError(f"The files in {folder} were changed. Run its command again.")
