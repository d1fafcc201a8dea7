"""Tables for a paper, from saved results alone.

A score never stands without what qualifies it, so a copied cell cannot mislead.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from medgauge.metrics.scores import Score
from medgauge.metrics.stats.intervals import in_words
from medgauge.metrics.stats.paired import Gap
from medgauge.results.comparison import Coverage, Section, Sections, label_of, run_summary
from medgauge.results.types import Result
from medgauge.utils.types.views import Table, TableRow

CSV_HEADERS = (
    *("benchmark", "run", "score", "value", "low", "high", "n", "status"),
    *("minus_run", "p", "p_adjusted"),
)
SMALLEST_P = 0.001


def uncompared(runs: Mapping[str, Mapping[str, Result]]) -> Sections:
    """One output path's results in the shape of a comparison, for the functions below."""
    return {
        name: {"runs": {run: run_summary(result)}}
        for run, results in runs.items()
        for name, result in results.items()
    }


def comparison_tables(comparison: Sections) -> list[Table]:
    tables = [_scores(comparison), _differences(comparison), _stress(comparison)]
    for part in comparison.values():
        mark = _caveats(part, *part["runs"])
        own = part.get("tables", ())
        tables += [
            replace(table, title=f"{table.title}, {mark}") if mark else table for table in own
        ]
    return [table for table in tables if table.rows]


def comparison_notes(comparison: Sections) -> list[str]:
    notes = []
    for name, part in comparison.items():
        if part.get("note"):
            notes.append(part["note"] if "items" in part else f"{name}: {part['note']}")
        if part.get("own_note"):
            notes.append(f"{name}: {part['own_note']}")
        notes += [f"Warning: {name}: {warning}" for warning in part.get("warnings", ())]
        for run, metrics in part["runs"].items():
            where = f"{name}, {run}" if "warnings" in part else name
            notes += [f"Warning: {where}: {warning}" for warning in metrics.get("warnings", ())]
            if "judge" in metrics:
                notes.append(f"{where}: free text is scored by {metrics['judge']}.")
            if "stress" in metrics:
                notes.append(f"{where}: {metrics['stress']['sentence']}")
    return list(dict.fromkeys(notes))


def csv_rows(comparison: Sections) -> Iterator[list[object]]:
    """One unrounded figure a row. A row with a `minus_run` is a paired difference."""
    yield list(CSV_HEADERS)
    for name, part in comparison.items():
        for run, metrics in part["runs"].items():
            for score, e in metrics["scores"].items():
                figures = [e["value"], e["low"], e["high"], e["n"]]
                yield [name, run, score, *figures, _status(caveat(metrics), metrics), *[None] * 3]
        for p in part.get("pairs", ()):
            figures = [p["difference"], p["low"], p["high"], p["n"]]
            sides = part["runs"][p["a"]], part["runs"][p["b"]]
            status = _status(_caveats(part, p["a"], p["b"]), *sides)
            yield [name, p["a"], p["score"], *figures, status, p["b"], p["p"], p["p_adjusted"]]
        status = _status(_caveats(part, *part["runs"]), *part["runs"].values())
        for table in part.get("tables", ()):
            for row in table.rows:
                for header, cell in zip(table.headers[1:], row.cells, strict=True):
                    value = None if cell == "-" else cell
                    yield [table.title, row.label, header, value, *[None] * 3, status, *[None] * 3]


def caveat(metrics: Coverage) -> str:
    """What must stand beside a score; nothing for a whole run of the official set."""
    marks = ["partial"] if metrics["partial"] else []
    if not metrics["complete"]:
        marks.append(f"incomplete: {metrics['rows_scored']} of {metrics['rows']} rows scored")
    return ", ".join(filter(None, [*marks, metrics.get("headline_caveat")]))


def _status(marks: str, *runs: Coverage) -> str:
    """Scripts look for its first word."""
    whole = all(run["complete"] and not run["partial"] for run in runs)
    return ", ".join(filter(None, ["complete" * whole, marks]))


def _caveats(part: Section, *runs: str) -> str:
    marks = {run: caveat(part["runs"][run]) for run in runs}
    if len(set(marks.values())) == 1:
        return marks[runs[0]]
    return "; ".join(f"{run} is {mark}" for run, mark in marks.items() if mark)


def _scores(comparison: Sections) -> Table:
    runs = list(dict.fromkeys(run for part in comparison.values() for run in part["runs"]))
    rows = []
    for name, part in comparison.items():
        for score in dict.fromkeys(s for held in part["runs"].values() for s in held["scores"]):
            cells, sizes = [], []
            for run in runs:
                if (held := part["runs"].get(run)) and (estimate := held["scores"].get(score)):
                    cells.append(_cell(estimate["value"], estimate, caveat(held)))
                    sizes.append(str(estimate["n"]))
                else:
                    cells.append("-")
                    sizes.append("-")
            rows.append(
                [
                    name,
                    label_of(score, part["runs"].values()),
                    *cells,
                    " / ".join(sizes if len({*sizes}) > 1 else sizes[:1]),
                ]
            )
    return _table("Scores with 95% intervals", ["Benchmark", "Score", *runs, "Items"], rows)


def _differences(comparison: Sections) -> Table:
    rows = [
        [
            *(name, label_of(pair["score"], part["runs"].values()), pair["a"], pair["b"]),
            _cell(pair["difference"], pair, _caveats(part, pair["a"], pair["b"])),
            *(_p(pair["p"]), _p(pair["p_adjusted"]), str(pair["n"])),
        ]
        for name, part in comparison.items()
        for pair in part.get("pairs", ())
    ]
    headers = ["Benchmark", "Score", "a", "b", "a minus b", "p", "Holm p", "Items"]
    return _table(
        "Paired differences with 95% intervals, on the items that both runs scored",
        headers,
        rows,
    )


def _stress(comparison: Sections) -> Table:
    rows = [
        [
            *(name, run, label_of(stress["score"], [metrics])),
            _cell(stress["difference"], stress, caveat(metrics) or stress["caveat"]),
            *(
                _p(stress["p"]),
                _cell(stress["flipped"]["value"], stress["flipped"], ""),
                str(stress["n"]),
            ),
        ]
        for name, part in comparison.items()
        for run, metrics in part["runs"].items()
        if (stress := metrics.get("stress"))
    ]
    headers = ["Stress test", "Run", "Score", "Stressed minus plain", "p", "Flipped", "Items"]
    return _table("Stress tests with 95% intervals", headers, rows)


def _table(title: str, headers: list[str], lines: list[list[str]]) -> Table:
    return Table(title, headers, [TableRow(label, cells) for label, *cells in lines])


def _cell(value: float | None, interval: Score | Gap, mark: str) -> str:
    ends = in_words(interval["low"], interval["high"], "{:.3f}".format)
    text = "-" if value is None else f"{value:.3f} ({ends})"
    return f"{text}, {mark}" if mark else text


def _p(p: float | None) -> str:
    if p is None:
        return "-"
    return f"< {SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"
