"""Gathers a page benchmark by benchmark, so that only one's rows need be in memory."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from operator import itemgetter
from pathlib import Path
from typing import Literal

from medgauge import __version__
from medgauge.metrics.scores import Baseline, Score
from medgauge.metrics.stats.intervals import in_words
from medgauge.render.html import findings
from medgauge.render.html.breakdowns import Breakdown, breakdowns
from medgauge.render.html.items import ItemList, Room, item_list
from medgauge.render.html.plots import Line, around_zero, difference_line, marks, on_one_axis
from medgauge.render.paper.leaderboard import boards, key_of, rows_of
from medgauge.render.paper.methods import methods
from medgauge.render.paper.tables import SMALLEST_P
from medgauge.results.comparison import Section, Sections, label_of
from medgauge.results.identity import by_model
from medgauge.results.layout import LEADERBOARD_FILES, MACRO_AVERAGE, PAPER_FILES, PLOTS
from medgauge.results.rows import Rows
from medgauge.results.sharing import shareable, shareable_section
from medgauge.results.types import Metrics, Result, review_in_words
from medgauge.utils.types.views import Table, TableRow

NOT_COMPARED: Section = {"runs": {}}
MOST_RUNS_PLOTTED = 3
"""With more, the scores open as a leaderboard."""


@dataclass(frozen=True)
class Chapter:
    """One benchmark's part of the page."""

    name: str
    withheld: bool
    marks: list[str]
    results: Mapping[str, Result]
    notes: Mapping[str, str]
    warnings: Sequence[str]
    headlines: list[Line]
    scores: list[Line]
    headline_pairs: list[Line]
    other_pairs: list[Line]
    stresses: list[Line]
    breakdowns: list[Breakdown]
    tables: list[Table]
    own_note: str


class Page:
    """The report of one output path has a single run, whose name is blank."""

    def __init__(
        self,
        folder: Path,
        results: Sequence[Result],
        runs: Sequence[str] = (),
        comparison: Sections | None = None,
        *,
        restricted_too: bool,
    ) -> None:
        self.runs, self.comparison, self.restricted_too = runs, comparison or {}, restricted_too
        self.room = Room(folder, results)
        self._plain: Mapping[str, Result] = {}
        """The last benchmark without stress, whose stress tests follow it."""
        groups = by_model({result.name: result for result in results})
        self.model_of = {name: model for model, held in groups.items() for name in held}
        self.models = list(groups) if len(groups) > 1 else [results[0].model_name]
        self.finished = max(result.run["finished"] for result in results)
        self.shown = dict(self.comparison)
        """The comparison, less what is withheld."""
        self.chapters: list[Chapter] = []
        self.item_lists: list[ItemList] = []
        self.warnings: dict[str, list[str]] = defaultdict(list)
        self.summaries: dict[str, dict[str, Result]] = defaultdict(dict)

    def warn(self, where: str, warning: str) -> None:
        self.warnings[warning].append(where)

    def add(self, name: str, results: Mapping[str, Result]) -> None:
        part = self.comparison.get(name, NOT_COMPARED)
        restricted = any(result.is_restricted for result in results.values())
        withheld = restricted and not self.restricted_too
        if withheld:
            part = shareable_section(part, results)
            results = {run: shareable(result) for run, result in results.items()}
        else:
            self.item_lists.append(item_list(name, results, self._plain_of(results), self.room))
            if restricted:
                self.warn(name, "This file holds restricted data. Guard it as you do the data.")
        if name in self.shown:
            self.shown[name] = part
        warnings = [*part.get("warnings", ())]
        for warning in warnings:
            self.warn(name, warning)
        for warning, where in _said(results, "warnings").items():
            self.warn(f"{name} ({where})" if where else name, warning)
            warnings.append(f"{where}: {warning}" if where else warning)
        for run, result in results.items():
            self.summaries[run][name] = replace(result, rows=Rows())
        chapter = self._chapter(name, results, part, withheld=withheld)
        self.chapters.append(replace(chapter, warnings=warnings))

    def _plain_of(self, results: Mapping[str, Result]) -> Mapping[str, Result]:
        against = {
            r: s["against"] for r, held in results.items() if (s := held.metrics.get("stress"))
        }
        if not against:
            self._plain = results
        return {run: plain for run, plain in self._plain.items() if against.get(run) == plain.name}

    def _chapter(
        self, name: str, results: Mapping[str, Result], part: Section, *, withheld: bool
    ) -> Chapter:
        metrics = {run: result.metrics for run, result in results.items()}
        marked = {run: marks(result.metrics, result.run) for run, result in results.items()}
        labels = {
            s: label_of(s, metrics.values()) for held in metrics.values() for s in held["scores"]
        }
        meanings = {
            score: definition["description"]
            for held in metrics.values()
            for score, definition in held["definitions"].items()
        }
        lines = [
            on_one_axis(
                Line(
                    label,
                    held["scores"][score],
                    run,
                    "",
                    marked[run],
                    _baselines(held, score),
                    meaning=meanings.get(score, ""),
                )
                for run, held in metrics.items()
                if score in held["scores"]
            )
            for score, label in labels.items()
        ]
        pairs = {family: _pairs(part, family, marked) for family in ("headline", "other")}
        return Chapter(
            name,
            withheld,
            marks=list(dict.fromkeys(mark for held in marked.values() for mark in held)),
            results={run: self.summaries[run][name] for run in results},
            notes=_said(results, "notes"),
            warnings=(),
            headlines=[
                replace(
                    line,
                    label=name,
                    benchmark=name,
                    detail=self._about(line.label, results[line.run]),
                )
                for line in lines[0]
            ],
            scores=[line for group in lines for line in group],
            headline_pairs=[replace(p, label=name, detail=p.label) for p in pairs["headline"]],
            other_pairs=around_zero(pairs["other"]),
            stresses=[
                replace(
                    difference_line(name, stress, run, marked[run]),
                    detail=labels.get(stress["score"], stress["score"]),
                )
                for run, held in metrics.items()
                if (stress := held.get("stress"))
            ],
            breakdowns=breakdowns(results),
            tables=[*part.get("figures", ()), *_own_tables(results)],
            own_note=part.get("own_note", ""),
        )

    def _about(self, score: str, result: Result) -> str:
        """One output path may mix models and judges. A comparison has warnings for that."""
        if self.runs:
            return score
        model = self.model_of[result.name] if len(self.models) > 1 else ""
        judge = result.metrics.get("judge")
        return ", ".join(filter(None, [score, judge and f"scored by {judge}", model]))

    def html(self) -> str:
        macro = self.comparison.get(MACRO_AVERAGE, NOT_COMPARED)
        marked = {run: marks(held) for run, held in macro["runs"].items()}
        averages = on_one_axis(
            Line("Macro average", macro["runs"][run]["scores"]["headline"], run, marks=said)
            for run, said in marked.items()
        )
        macro_pairs = [
            replace(line, label="Macro average") for line in _pairs(macro, "macro", marked)
        ]
        return _render(
            page=self,
            version=__version__,
            headlines=[*(line for each in self.chapters for line in each.headlines), *averages],
            differences=around_zero(
                [*(line for each in self.chapters for line in each.headline_pairs), *macro_pairs]
            ),
            stresses=around_zero(line for each in self.chapters for line in each.stresses),
            macro_note=macro.get("note"),
            methods=methods(self.summaries, self.shown or None),
            findings=(
                findings.of_a_comparison(self.shown)
                if self.runs
                else findings.of_a_run(self.summaries[""], self.model_of)
            ),
            leaderboard=_leaderboard(self.shown) if len(self.runs) > MOST_RUNS_PLOTTED else None,
            curves=_curves(self.room.folder) if self.runs else {},
            data={
                "runs": self.runs,
                "benchmarks": self.item_lists,
                "pictures": self.room.pictures,
                "files": _paper_files(self.room.folder, is_comparison=bool(self.runs)),
            },
        )


def _leaderboard(comparison: Sections) -> Table | None:
    for board in boards(comparison, None)[:1]:
        header, *rows = rows_of(board, bold="{} best")
        lines = [
            TableRow(run, [cell.replace(" (", "\n(", 1) for cell in cells]) for run, *cells in rows
        ]
        return Table(
            board.title, header, lines, " ".join(key_of(board)).replace("Bold is the best. ", "")
        )
    return None


def _curves(folder: Path) -> dict[str, str]:
    drawn = {file.name: file.read_bytes() for file in sorted((folder / PLOTS).glob("*.curve.svg"))}
    return {
        n.removesuffix(".curve.svg"): base64.b64encode(svg).decode() for n, svg in drawn.items()
    }


def _paper_files(folder: Path, *, is_comparison: bool) -> dict[str, str]:
    """They are written before the page, and hold only what can be shared."""
    names = [*LEADERBOARD_FILES * is_comparison, *PAPER_FILES]
    return {name: (folder / name).read_text("utf-8") for name in names if (folder / name).exists()}


def _baselines(metrics: Metrics, score: str) -> Mapping[str, Baseline]:
    """They are baselines of the headline alone."""
    return metrics.get("baselines", {}) if score == next(iter(metrics["scores"])) else {}


def _pairs(part: Section, family: str, marked: Mapping[str, list[str]]) -> list[Line]:
    return [
        difference_line(
            label_of(pair["score"], part["runs"].values()),
            pair,
            f"{pair['a']} minus {pair['b']}",
            list(dict.fromkeys(marked[pair["a"]] + marked[pair["b"]])),
        )
        for pair in part.get("pairs", ())
        if pair["family"] == family
    ]


def _own_tables(results: Mapping[str, Result]) -> list[Table]:
    """With the same table of each run side by side."""
    numbered = [
        (number, replace(table, title=f"{table.title}: {run}") if run else table)
        for run, result in results.items()
        for number, table in enumerate(result.tables)
    ]
    return [table for _, table in sorted(numbered, key=itemgetter(0))]


def _said(results: Mapping[str, Result], key: Literal["notes", "warnings"]) -> dict[str, str]:
    """Each message once, with the runs that it is about unless that is all of them."""
    runs: dict[str, list[str]] = defaultdict(list)
    for run, result in results.items():
        messages = [*result.metrics[key]]
        if key == "notes" and "review" in result.metrics:
            messages.append(f"To check the judge, {review_in_words(result.metrics['review'])}.")
        for message in dict.fromkeys(messages):
            runs[message].append(run)
    return {text: ", ".join(who) if len(who) < len(results) else "" for text, who in runs.items()}


def _render(**values: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("medgauge.render.html", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"figure": _figure, "interval": _interval, "p_value": _p}
    environment.filters["whole"] = "{:,}".format
    environment.filters["sha256"] = _sha256
    style, *scripts = (
        files("medgauge.render.html").joinpath(name).read_text("utf-8")
        for name in ("page.css", "page.js", "cards.js", "browser.js")
    )
    script = "\n".join(scripts)
    return environment.get_template("page.html").render(values, style=style, script=script)


def _figure(value: float | None, sign: str = "") -> str:
    return "–" if value is None else f"{value:{sign}.3f}".replace("-", "−")


def _interval(score: Score, sign: str = "") -> str:
    return in_words(score["low"], score["high"], lambda end: _figure(end, sign))


def _p(p: float | None) -> str:
    return f"< {SMALLEST_P}" if p is not None and p < SMALLEST_P else _figure(p)


def _sha256(text: str) -> str:
    """As a Content-Security-Policy names the one style or script that it allows."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
