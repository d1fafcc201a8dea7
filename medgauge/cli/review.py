"""The `review` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from medgauge.analysis.review.agreement import judged_rows, review_of
from medgauge.analysis.review.sheet import read_sheet, verdicts_in, write_sheet
from medgauge.benchmarks.tables.cells import is_blank
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.render.html import write_run_report
from medgauge.render.paper import write_run_paper
from medgauge.results.layout import METRICS, REVIEW
from medgauge.results.reading import read_result
from medgauge.results.restriction import results_in
from medgauge.results.types import Result, review_in_words
from medgauge.results.writing import save_review, writing_in
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.types import Record

Judged = Mapping[str, tuple[Result, Mapping[str, Record]]]
USUAL_ROWS = 100


def parser() -> Parser:
    made = Parser(
        "review",
        "Draws judged rows for a person to mark, and corrects the score by the marked sheet.",
    )
    made.add_argument("run", metavar="RUN", help="An output path, or one result folder in it.")
    made.add_argument(
        "--limit",
        metavar="N",
        help=f"How many rows to draw of each benchmark. Default: {USUAL_ROWS}.",
    )
    made.add_argument(
        "--verdicts", metavar="FILE", help="A marked sheet to read, in place of drawing."
    )
    made.add_restricted_flag()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    limit, verdicts = str(given.get("limit") or USUAL_ROWS), given.get("verdicts")
    if verdicts and given.get("limit"):
        raise SettingsError("--limit draws a sheet, and --verdicts reads one. Give one of them.")
    if not limit.isdecimal() or not int(limit):
        raise SettingsError(f"--limit should be a whole number above 0 (it is {limit}).")
    output, judged = _judged(Path(str(given["run"])).expanduser())
    if not verdicts:
        _draw(output, judged, int(limit))
        return 0
    _read(Path(str(verdicts)).expanduser(), judged)
    write_run_paper(output)
    write_run_report(output, restricted_too=bool(given["report_restricted"]))
    return 0


def _judged(folder: Path) -> tuple[Path, Judged]:
    one = (folder / METRICS).is_file()
    output = folder.resolve().parent if one else folder
    summaries = results_in(output) if output.is_dir() else {}
    judged = {}
    for name, summary in summaries.items():
        if summary.run["judge"] and not (one and name != folder.resolve().name):
            if rows := judged_rows(read_result(summary.folder)):
                judged[name] = summary, rows
            else:
                terminal.say(f"{name} has no right-or-wrong verdicts of a judge to review.")
    if not judged:
        raise SettingsError(
            f"{folder} holds no answers that a judge marked as right or wrong. Give the "
            "--output_path of a run with --use_llm_judge."
        )
    return output, judged


def _draw(output: Path, judged: Judged, limit: int) -> None:
    files = {name: output / REVIEW / f"{name}.xlsx" for name in judged}
    for file in filter(Path.exists, files.values()):
        if not all(is_blank(row["verdict"]) for row in read_sheet(file).values()):
            raise SettingsError(
                f"{file} holds verdicts. Read it with --verdicts, or move it away to draw again."
            )
    for name, (result, rows) in judged.items():
        drawn = dict(list(rows.items())[:limit])
        with writing_in(files[name].parent):
            write_sheet(files[name], drawn)
        terminal.show(f"{len(drawn):,} of {len(rows):,} judged rows are in {files[name]}")
        if result.is_restricted:
            terminal.say(
                "Warning: it holds restricted data. Guard it as you do the data.", "yellow"
            )
    terminal.show("Write correct or incorrect under `verdict`, and read the sheet with --verdicts.")


def _read(file: Path, judged: Judged) -> None:
    sheet = read_sheet(file)
    fitting = [name for name, (_, rows) in judged.items() if sheet.keys() <= rows.keys()]
    name, *others = [file.stem] if file.stem in judged else fitting or list(judged)
    if others:
        raise SettingsError(
            f"{file.name} could be of {name} or {others[0]}. Give that benchmark's folder as RUN."
        )
    result, rows = judged[name]
    if not (verdicts := verdicts_in(file, sheet, rows)):
        raise DataError(f"{file.name} has no verdict. Write correct or incorrect in its rows.")
    review = review_of(result, rows, verdicts)
    save_review(result.folder, review)
    score, headline = next(iter(result.metrics["scores"].items()))
    terminal.show(f"{name}: the judge gave {score} {headline['value']:.3f}.")
    terminal.show(f"{name}: {review_in_words(review)}.")
    terminal.show(
        f"{name}: the judge wrongly accepted {review['false_accepts']} of these rows, and wrongly "
        f"rejected {review['false_rejects']}."
    )
    if not review["is_random"]:
        terminal.say(
            "Warning: rows of the draw were passed over, or others were added. The correction "
            "holds only if those are like the rest.",
            "yellow",
        )
