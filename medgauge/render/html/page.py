"""Gathers a page benchmark by benchmark, so that only one's rows need be in memory."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files

from medgauge import __version__
from medgauge.render.html import privacy, views
from medgauge.render.html.items import room, shelf
from medgauge.render.html.plots import Line, around_zero, marks, on_one_axis
from medgauge.render.paper.methods import methods
from medgauge.render.paper.tables import SMALLEST_P
from medgauge.results.folders import MACRO_AVERAGE, Result
from medgauge.utils.types import Json


class Page:
    """The report of one output path has a single run, whose name is blank."""

    def __init__(
        self,
        results: Sequence[Result],
        runs: Sequence[str] = (),
        comparison: Json | None = None,
        *,
        restricted_too: bool,
    ) -> None:
        self.runs, self.comparison, self.restricted_too = runs, comparison or {}, restricted_too
        # By benchmark, so that one run's --restricted covers the same data in every folder.
        self.restricted = {r.run["benchmark"]["name"] for r in results if privacy.is_restricted(r)}
        self.room = room(results)
        self.models = list(dict.fromkeys(result.run["model"]["model"] for result in results))
        self.finished = max(result.run["finished"] for result in results)
        self.sections: list[Json] = []
        self.shelves: list[Json] = []
        self.pictures: dict[str, str] = {}
        self.warnings: dict[str, list[str]] = defaultdict(list)
        self.summaries: dict[str, dict[str, Result]] = defaultdict(dict)

    def warn(self, where: str, warning: str) -> None:
        self.warnings[warning].append(where)

    def add(self, name: str, results: Mapping[str, Result]) -> None:
        part = self.comparison.get(name, {})
        restricted = any(r.run["benchmark"]["name"] in self.restricted for r in results.values())
        withheld = restricted and not self.restricted_too
        if withheld:
            results = {run: privacy.bare_result(result) for run, result in results.items()}
            part = privacy.bare_part(part)
        else:
            self.shelves.append({"name": name, **shelf(results, self.room, self.pictures)})
            if restricted:
                self.warn(name, "This file holds restricted data. Guard it as you do the data.")
        for warning in part.get("warnings", ()):
            self.warn(name, warning)
        for warning, where in _said(results, "warnings").items():
            self.warn(f"{name} ({where})" if where else name, warning)
        for run, result in results.items():
            self.summaries[run][name] = replace(result, records=[])
        self.sections.append(self._section(name, results, part) | {"withheld": withheld})

    def _section(self, name: str, results: Mapping[str, Result], part: Json) -> Json:
        metrics = {run: result.metrics for run, result in results.items()}
        marked = {run: marks(result.metrics, result.run) for run, result in results.items()}
        scores = dict.fromkeys(score for held in metrics.values() for score in held["scores"])
        lines = [
            on_one_axis(
                Line(score, held["scores"][score], run, "", marked[run], _baselines(held, score))
                for run, held in metrics.items()
                if score in held["scores"]
            )
            for score in scores
        ]
        headlines = [
            replace(line, label=name, detail=self._about(line.label, results[line.run]))
            for line in lines[0]
        ]
        pairs = _pairs(part, marked)
        return {
            "name": name,
            "marks": list(dict.fromkeys(mark for held in marked.values() for mark in held)),
            "results": {run: self.summaries[run][name] for run in results},
            "notes": _said(results, "notes"),
            "headlines": headlines,
            "scores": [line for group in lines for line in group] if len(lines) > 1 else [],
            "headline_pairs": [
                replace(line, label=name, detail=line.label)
                for line in pairs
                if line.estimate["family"] == "headline"
            ],
            "other_pairs": around_zero(p for p in pairs if p.estimate["family"] != "headline"),
            "stresses": [
                Line(name, stress, run, stress["score"], marked[run])
                for run, held in metrics.items()
                if (stress := held.get("stress"))
            ],
            "breakdowns": views.breakdowns(results),
            "confusions": views.confusions(results),
            "task_ends": views.task_ends(results),
            "agreement": views.agreement(part),
            "part": part,
        }

    def _about(self, score: str, result: Result) -> str:
        """One output path may mix models and judges. A comparison has warnings for that."""
        if self.runs:
            return score
        model = result.run["model"]["model"] if len(self.models) > 1 else ""
        judge = result.metrics.get("judge")
        return ", ".join(filter(None, [score, judge and f"scored by {judge}", model]))

    def html(self) -> str:
        macro = self.comparison.get(MACRO_AVERAGE, {})
        marked = {run: marks(held) for run, held in macro.get("runs", {}).items()}
        averages = on_one_axis(
            Line("Macro average", macro["runs"][run]["scores"]["headline"], run, marks=said)
            for run, said in marked.items()
        )
        macro_pairs = [replace(line, label="Macro average") for line in _pairs(macro, marked)]
        return _render(
            page=self,
            version=__version__,
            headlines=[*self._all("headlines"), *averages],
            differences=around_zero([*self._all("headline_pairs"), *macro_pairs]),
            stresses=around_zero(self._all("stresses")),
            macro_note=macro.get("note"),
            methods=methods(self.summaries, self.comparison),
            data={"runs": self.runs, "shelves": self.shelves, "pictures": self.pictures},
        )

    def _all(self, key: str) -> list[Line]:
        return [line for section in self.sections for line in section[key]]


def _baselines(metrics: Json, score: str) -> Json:
    """They are baselines of the headline alone."""
    return dict(metrics.get("baselines", {})) if score == next(iter(metrics["scores"])) else {}


def _pairs(part: Json, marked: Mapping[str, list[str]]) -> list[Line]:
    return [
        Line(
            pair["score"],
            pair,
            run=f"{pair['a']} minus {pair['b']}",
            marks=list(dict.fromkeys(marked[pair["a"]] + marked[pair["b"]])),
        )
        for pair in part.get("pairs", ())
    ]


def _said(results: Mapping[str, Result], key: str) -> dict[str, str]:
    """Each message once, with the runs that it is about unless that is all of them."""
    runs: dict[str, list[str]] = defaultdict(list)
    for run, result in results.items():
        for message in dict.fromkeys(result.metrics[key]):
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
    environment.filters |= {"figure": _figure, "p_value": _p, "whole": "{:,}".format}
    environment.filters["sha256"] = _sha256
    style, script = (
        files("medgauge.render.html").joinpath(name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    return environment.get_template("page.html").render(values, style=style, script=script)


def _figure(value: float | None, sign: str = "") -> str:
    return "–" if value is None else f"{value:{sign}.3f}".replace("-", "−")


def _p(p: float | None) -> str:
    return f"< {SMALLEST_P}" if p is not None and p < SMALLEST_P else _figure(p)


def _sha256(text: str) -> str:
    """As a Content-Security-Policy names the one style or script that it allows."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
