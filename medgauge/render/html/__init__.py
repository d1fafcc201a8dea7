"""report.html, one file that opens offline. docs/report.md is its manual."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

from pydantic import TypeAdapter

from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.config.settings import Settings
from medgauge.render.html import thumbnails
from medgauge.render.html.page import Page
from medgauge.render.html.privacy import is_restricted
from medgauge.render.paper import summaries
from medgauge.results.folders import MACRO_AVERAGE, Result, read_result
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import write_text
from medgauge.utils.types import Json, Record
from medgauge.utils.types.samples import Sample


def add_restricted_flag(parser: Parser) -> None:
    """For the commands that write a report and take no other setting."""
    parser.add_argument(
        "--report_restricted",
        nargs="?",
        const=True,
        default=False,
        type=TypeAdapter(bool).validate_python,
        metavar="True|False",
        help=Settings.model_fields["report_restricted"].description,
    )


def with_thumbnails(
    output: Path, result: Result, samples: Sequence[Sample], *, restricted_too: bool = False
) -> Result:
    """The result, with small pictures among its files. Its rows hold only the images' names."""
    allowed = restricted_too or not is_restricted(result)
    if allowed and any(sample.images for sample in samples):
        with _dispensable(output / result.name / thumbnails.FILE) as path:
            made = thumbnails.make(result, samples, thumbnails.read(path.parent))
            return replace(result, exports={**result.exports, thumbnails.FILE: made})
    return result


def write_run_report(
    output: Path, *, restricted_too: bool = False, at_hand: Result | None = None
) -> None:
    """From the result folders that are there, whichever command wrote them.

    `at_hand` is a result that was just saved, whose rows then need not be read again.
    """
    from filelock import FileLock

    with _dispensable(output / "report.html") as path, FileLock(output / ".lock"):
        found = [
            replace(result, run=result.run | {"folder": output / name})
            for name, result in summaries(output).items()
        ]
        if not found:
            return
        page = Page(found, restricted_too=restricted_too)
        for result in found:
            try:
                records = _records(output, result, at_hand)
            except SettingsError:
                page.warn(result.name, "It is left out, since its files are not whole.")
            else:
                page.add(result.name, {"": replace(result, records=records)})
        write_text(path, page.html())


def _records(output: Path, saved: Result, at_hand: Result | None) -> Sequence[Record]:
    # Another run may have written the folder since.
    stamp = itemgetter("fingerprint", "finished", "seconds")
    if at_hand and at_hand.name == saved.name and stamp(at_hand.run) == stamp(saved.run):
        return at_hand.records
    return read_result(output / saved.name, shelved=True).records


def write_comparison_report(
    output: Path,
    runs: Mapping[str, Mapping[str, Result]],
    comparison: Json,
    *,
    restricted_too: bool = False,
) -> None:
    with _dispensable(output / "report.html") as path:
        results = [result for run in runs.values() for result in run.values()]
        page = Page(results, list(runs), comparison, restricted_too=restricted_too)
        for name, part in comparison.items():
            if name != MACRO_AVERAGE:
                page.add(name, {run: runs[run][name] for run in part["runs"]})
        write_text(path, page.html())


@contextmanager
def _dispensable(path: Path) -> Iterator[Path]:
    """A failure costs this file alone. Its old copy goes too, or it would pass for the new one."""
    try:
        yield path
    except Exception as error:  # noqa: BLE001 - shown, and no score depends on it
        with suppress(OSError):
            path.unlink()
        terminal.say(f"Could not write {path}: {error!r}. The scores are not affected.", "yellow")
