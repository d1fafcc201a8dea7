"""The one writer of result folders."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from medgauge.results import format_1
from medgauge.results.layout import (
    EARLIER,
    ITEM_IMAGES,
    ITEMS,
    LOCK,
    METRICS,
    RESTRICTED,
    ROWS,
    RUN,
    TABLES,
    TOTAL,
)
from medgauge.results.reading import read_object
from medgauge.results.restriction import Restriction, restriction_of
from medgauge.results.sharing import messages_of
from medgauge.results.types import Result, Review
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.io.files import write_as_json_list, write_json, write_json_list, write_text

DRAFT = ".draft"


def check_writable(output: Path) -> None:
    try:
        output.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output).close()
    except OSError as error:
        raise SettingsError(
            f"Cannot write in {output} ({error.strerror}). Choose another --output_path."
        ) from error


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"Cannot write in {folder} ({error.strerror}). No earlier result is lost. "
            "Free some space, or check the folder's permissions.",
            rerun_may_help=True,
        ) from error


def save(result: Result, *, unless_fuller: bool = False) -> Path | None:
    """Write the folder and rebuild the total. Returns where other results went, if any did.

    `unless_fuller` leaves a result of the same settings alone if it has more rows scored.
    """
    from filelock import FileLock

    folder, output = result.folder, result.folder.parent
    with writing_in(folder), FileLock(output / LOCK):
        if unless_fuller and _holds_more_rows(result):
            return None
        replaces = _holds_other_results(result)
        # Nothing that is there is touched until every new file is on the disk.
        with _drafted(result if replaces else _with_its_review(result)) as draft:
            moved = _move_aside(folder, _inputs(result)) if replaces else None
            # metrics.json goes first and comes back last, so it never stands beside other rows.
            (folder / METRICS).unlink(missing_ok=True)
            files = [file.relative_to(draft) for file in draft.rglob("*") if file.is_file()]
            for file in sorted(files, key=lambda file: file == Path(METRICS)):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (draft / file).replace(folder / file)
        _write_total(output)
    return moved


def _with_its_review(result: Result) -> Result:
    """A person's work stays for as long as the scores that it corrects."""
    old = read_object(result.folder / METRICS)
    if "review" not in old or old.get("scores") != result.metrics["scores"]:
        return result
    return replace(result, metrics={**result.metrics, "review": cast(Review, old["review"])})


def save_review(folder: Path, review: Review) -> None:
    from filelock import FileLock

    with writing_in(folder), FileLock(folder.parent / LOCK):
        write_json(folder / METRICS, read_object(folder / METRICS) | {"review": review})
        _write_total(folder.parent)


def keep_restricted(output: Path, restriction: Restriction) -> bool:
    """Make the output path remember. Returns whether it had not noted all of that yet."""
    from filelock import FileLock

    if not restriction.names:
        return False
    with writing_in(output), FileLock(output / LOCK):
        past = restriction_of(output)
        noted = {
            "flagged": past.flagged or restriction.flagged,
            "benchmarks": sorted(past.names | restriction.names),
        }
        if is_new := noted != read_object(output / RESTRICTED):
            write_json(output / RESTRICTED, noted)
    return is_new


def save_files(output: Path, files: Mapping[str, object]) -> None:
    for name, content in files.items():
        if isinstance(content, str) and not name.endswith(".json"):
            write_text(output / name, content)
        else:
            write_json(output / name, content)


@contextmanager
def _drafted(result: Result) -> Iterator[Path]:
    draft = result.folder / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    try:
        write_json(draft / RUN, result.run | {"shareable_messages": messages_of(result.metrics)})
        write_as_json_list(draft / ROWS, result.rows.lines())
        write_json_list(draft / TABLES, result.tables)
        save_files(draft, result.exports)
        write_json(draft / METRICS, result.metrics)
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):  # It goes only if this write made it, and failed.
            result.folder.rmdir()


def _write_total(output: Path) -> None:
    """It takes in the folders that another program wrote here too."""
    found = {file.parent.name: read_object(file) for file in sorted(output.glob(f"*/{METRICS}"))}
    write_json(output / TOTAL, {name: metrics for name, metrics in found.items() if metrics})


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
    before, now = _values(old.get("scores")), _values(result.metrics["scores"])
    return bool(old.get("complete")) and before != now


def _values(scores: object) -> object:
    """Without the intervals: one that a release has corrected still belongs to the same result."""
    if not isinstance(scores, dict):
        return scores
    return {key: _values(value) for key, value in scores.items() if key not in ("low", "high")}


def _holds_more_rows(result: Result) -> bool:
    held = read_object(result.folder / METRICS).get("rows_scored")
    more = isinstance(held, int) and held > result.metrics["rows_scored"]
    return more and _has_same_setup(result)


def _inputs(result: Result) -> list[Path]:
    """Exported items, and the answers to them, may lie in the folder and are no result."""
    given = result.run["settings"].get("responses")
    answers = [Path(str(given)).expanduser()] if given else []
    return [
        path.resolve() for path in (result.folder / ITEMS, result.folder / ITEM_IMAGES, *answers)
    ]


def _move_aside(folder: Path, staying: Collection[Path]) -> Path:
    """Link first and delete afterwards, so that a kill at any moment leaves one whole copy."""
    earlier = folder / EARLIER
    numbers = [int(path.name) for path in earlier.glob("*") if path.name.isdecimal()]
    target = earlier / str(max(numbers, default=0) + 1)
    draft = earlier / DRAFT
    shutil.rmtree(draft, ignore_errors=True)
    entries = [path for path in folder.iterdir() if path.name not in (EARLIER, DRAFT)]
    entries = [e for e in entries if not any(path.is_relative_to(e.resolve()) for path in staying)]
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
