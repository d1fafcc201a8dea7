"""Tables for a paper, from total_results.json or comparison.json alone.

A score never stands without what qualifies it, so a copied cell cannot mislead.
"""

from collections.abc import Iterator, Mapping

from medgauge.benchmarks.milu.agreement import agreement_tables
from medgauge.render.paper.formats import Table
from medgauge.utils.types import Json

CSV_HEADERS = (
    *("benchmark", "run", "score", "value", "low", "high", "n", "status"),
    *("minus_run", "p", "p_adjusted"),
)
SMALLEST_P = 0.001


def one_run(run: str, totals: Mapping[str, Json]) -> Json:
    """A run's metrics by benchmark, in the shape of a comparison, for the functions below."""
    return {name: {"runs": {run: metrics}} for name, metrics in totals.items()}


def comparison_tables(comparison: Json) -> list[Table]:
    tables = [_scores(comparison), _differences(comparison), _stress(comparison)]
    for name, part in comparison.items():
        if "paper" in part:
            mark = _caveats(part, *part["runs"])
            tables += [
                (f"{title}, {mark}" if mark else title, headers, rows)
                for title, headers, rows in agreement_tables(name, part)
            ]
    return [table for table in tables if table[2]]


def comparison_notes(comparison: Json) -> list[str]:
    notes = []
    for name, part in comparison.items():
        if "note" in part:
            notes.append(part["note"] if "items" in part else f"{name}: {part['note']}")
        notes += [f"Warning: {name}: {warning}" for warning in part.get("warnings", ())]
        for run, metrics in part["runs"].items():
            where = f"{name}, {run}" if "warnings" in part else name
            notes += [f"Warning: {where}: {warning}" for warning in metrics.get("warnings", ())]
            if "judge" in metrics:
                notes.append(f"{where}: free text is scored by {metrics['judge']}.")
            if "stress" in metrics:
                notes.append(f"{where}: {metrics['stress']['sentence']}")
    return list(dict.fromkeys(notes))


def csv_rows(comparison: Json) -> Iterator[list[object]]:
    """One unrounded figure a row. A row with a `minus_run` is a paired difference."""
    yield list(CSV_HEADERS)
    for name, part in comparison.items():
        for run, metrics in part["runs"].items():
            for score, e in metrics["scores"].items():
                figures = [e["value"], e["low"], e["high"], e["n"]]
                yield [name, run, score, *figures, caveat(metrics) or "complete", None, None, None]
        for p in part.get("pairs", ()):
            figures = [p["difference"], p["low"], p["high"], p["n"]]
            status = _caveats(part, p["a"], p["b"]) or "complete"
            yield [name, p["a"], p["score"], *figures, status, p["b"], p["p"], p["p_adjusted"]]
        status = _caveats(part, *part["runs"]) or "complete"
        for title, headers, rows in agreement_tables(name, part) if "paper" in part else ():
            for label, *cells in rows:
                for header, cell in zip(headers[1:], cells, strict=True):
                    value = None if cell == "-" else cell
                    yield [title, label, header, value, None, None, None, status, None, None, None]


def caveat(metrics: Json) -> str:
    """What must stand beside a score; nothing for a whole run of the official set."""
    marks = ["partial"] if metrics["partial"] else []
    if not metrics["complete"]:
        marks.append(f"incomplete: {metrics['rows_scored']} of {metrics['rows']} rows scored")
    return ", ".join(marks)


def _caveats(part: Json, *runs: str) -> str:
    marks = {run: caveat(part["runs"][run]) for run in runs}
    if len(set(marks.values())) == 1:
        return marks[runs[0]]
    return "; ".join(f"{run} is {mark}" for run, mark in marks.items() if mark)


def _scores(comparison: Json) -> Table:
    runs = list(dict.fromkeys(run for part in comparison.values() for run in part["runs"]))
    rows = []
    for name, part in comparison.items():
        for score in dict.fromkeys(s for held in part["runs"].values() for s in held["scores"]):
            cells, sizes = [], []
            for run in runs:
                held = part["runs"].get(run)
                estimate = held and held["scores"].get(score)
                cells.append(_cell(estimate, "value", caveat(held)) if estimate else "-")
                sizes.append(str(estimate["n"]) if estimate else "-")
            rows.append(
                [name, score, *cells, " / ".join(sizes if len({*sizes}) > 1 else sizes[:1])]
            )
    return "Scores with 95% intervals", ["Benchmark", "Score", *runs, "Items"], rows


def _differences(comparison: Json) -> Table:
    rows = [
        [
            *(name, pair["score"], pair["a"], pair["b"]),
            _cell(pair, "difference", _caveats(part, pair["a"], pair["b"])),
            *(_p(pair["p"]), _p(pair["p_adjusted"]), str(pair["n"])),
        ]
        for name, part in comparison.items()
        for pair in part.get("pairs", ())
    ]
    headers = ["Benchmark", "Score", "a", "b", "a minus b", "p", "Holm p", "Items"]
    return (
        "Paired differences with 95% intervals, on the items that both runs scored",
        headers,
        rows,
    )


def _stress(comparison: Json) -> Table:
    rows = [
        [
            *(name, run, stress["score"]),
            _cell(stress, "difference", caveat(metrics) or stress["caveat"]),
            *(_p(stress["p"]), _cell(stress["flipped"], "value", ""), str(stress["n"])),
        ]
        for name, part in comparison.items()
        for run, metrics in part["runs"].items()
        if (stress := metrics.get("stress"))
    ]
    headers = ["Stress test", "Run", "Score", "Stressed minus plain", "p", "Flipped", "Items"]
    return "Stress tests with 95% intervals", headers, rows


def _cell(figures: Json, key: str, mark: str) -> str:
    value, low, high = (
        "-" if figures[k] is None else f"{figures[k]:.3f}" for k in (key, "low", "high")
    )
    text = "-" if figures[key] is None else f"{value} ({low} to {high})"
    return f"{text}, {mark}" if mark else text


def _p(p: float | None) -> str:
    if p is None:
        return "-"
    return f"< {SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"
