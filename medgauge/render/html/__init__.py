"""report.html, one file that opens offline."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from medgauge.render.html import thumbnails
from medgauge.render.html.page import Page
from medgauge.results.comparison import Sections
from medgauge.results.layout import LOCK, MACRO_AVERAGE, REPORT
from medgauge.results.reading import read_result
from medgauge.results.restriction import results_in
from medgauge.results.types import Result
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import write_text
from medgauge.utils.types.samples import Sample

log = logging.getLogger(__name__)


def with_thumbnails(
    result: Result, samples: Sequence[Sample], *, restricted_too: bool = False
) -> Result:
    """The result, with small pictures among its files. Its rows hold only the images' names."""
    allowed = restricted_too or not result.is_restricted
    if allowed and any(sample.images for sample in samples):
        with _dispensable(result.folder / thumbnails.FILE, outdated=False):
            made = thumbnails.make(result, samples)
            return replace(result, exports={**result.exports, thumbnails.FILE: made})
    return result


def write_run_report(
    output: Path,
    *,
    restricted_too: bool = False,
    at_hand: Result | None = None,
    outdated: bool = True,
) -> None:
    """From the result folders that are there, whichever command wrote them.

    `at_hand` is a result that was just saved, whose rows then need not be read again.
    `outdated` says whether a result has changed since the report that is there was written.
    """
    from filelock import FileLock

    with _dispensable(output / REPORT, outdated=outdated) as path, FileLock(output / LOCK):
        found = list(results_in(output).values())
        if not found:
            return
        page = Page(output, found, restricted_too=restricted_too)
        for summary in found:
            try:
                result = _with_rows(summary, at_hand)
            except SettingsError:
                page.warn(summary.name, "It is left out, since its files are not whole.")
            else:
                page.add(result.name, {"": result})
        write_text(path, page.html())


def _with_rows(saved: Result, at_hand: Result | None) -> Result:
    # Another run may have written the folder since.
    stamp = itemgetter("fingerprint", "finished", "seconds")
    if at_hand and at_hand.name == saved.name and stamp(at_hand.run) == stamp(saved.run):
        return replace(saved, rows=at_hand.rows, tables=at_hand.tables)
    read = read_result(saved.folder, brief=True)
    return replace(saved, rows=read.rows, tables=read.tables)


def write_comparison_report(
    output: Path,
    runs: Mapping[str, Mapping[str, Result]],
    comparison: Sections,
    *,
    restricted_too: bool = False,
) -> None:
    with _dispensable(output / REPORT) as path:
        results = [result for run in runs.values() for result in run.values()]
        page = Page(output, results, list(runs), comparison, restricted_too=restricted_too)
        for name, part in comparison.items():
            if name != MACRO_AVERAGE:
                page.add(name, {run: runs[run][name] for run in part["runs"]})
        write_text(path, page.html())


@contextmanager
def _dispensable(path: Path, *, outdated: bool = True) -> Iterator[Path]:
    """A failure costs this file alone. An outdated copy goes too, or it would pass for new."""
    try:
        yield path
    except Exception as error:  # noqa: BLE001 - shown, and no score depends on it
        if outdated:
            with suppress(OSError):
                path.unlink()
        log.warning("Could not write %s: %r. The scores are not affected.", path, error)
