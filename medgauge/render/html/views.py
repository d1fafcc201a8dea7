"""The tables of one benchmark's section. Each is there if the rows hold what it needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from medgauge.benchmarks.milu.agreement import FIGURES
from medgauge.benchmarks.milu.overlap import MODES
from medgauge.metrics.classification import NO_LABEL, confusion
from medgauge.metrics.stats.summary import scored
from medgauge.render.html.plots import Line, on_one_axis
from medgauge.render.html.rows import FIXED_LABELS, steps
from medgauge.results.folders import Result
from medgauge.utils.types import Json, Record

MOST_PARTS = 60
FIGURE_NAMES = {"concepts": "Concept Jaccard", "triples": "Triple F1"}

Cell = tuple[str, float]
"""A text, and its shade from 0 to 1."""


@dataclass(frozen=True)
class Grid:
    title: str
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def breakdowns(results: Mapping[str, Result]) -> list[Json]:
    by_run = {run: result.metrics["breakdowns"] for run, result in results.items()}
    tags = dict.fromkeys(tag for held in by_run.values() for tag in held)
    return [_breakdown(t, {run: held.get(t, {}) for run, held in by_run.items()}) for t in tags]


def _breakdown(tag: str, by_run: Mapping[str, Json]) -> Json:
    sizes: Counter[str] = Counter()
    for parts in by_run.values():
        sizes.update({part: max(e["n"] for e in held.values()) for part, held in parts.items()})
    largest = dict(sizes.most_common(MOST_PARTS))
    rows = [
        (part, run, parts[part])
        for part in sizes
        for run, parts in by_run.items()
        if part in largest and part in parts
    ]
    first, *others = dict.fromkeys(score for _, _, held in rows for score in held)
    return {
        "tag": tag,
        "score": first,
        "lines": on_one_axis(Line(p, held[first], run) for p, run, held in rows if first in held),
        "others": others,
        "rows": rows,
        "shown": len(largest),
        "parts": len(sizes),
    }


def confusions(results: Mapping[str, Result]) -> list[Grid]:
    grids = []
    for form, title in zip(FIXED_LABELS, ("Choices", "Yes or no"), strict=True):
        for run, result in results.items():
            if rows := [row for row in scored(result.records) if row.get("form") == form]:
                grids.append(_confusion(f"{title}: {run}" if run else title, rows))
    return grids


def _confusion(title: str, rows: list[Record]) -> Grid:
    stated = {row[key] for row in rows for key in ("answer", "prediction") if row[key]}
    options = rows[0].get("options", {})
    # A letter has a meaning of its own only where every item offers the same options.
    meaning = options if all(row.get("options") == options for row in rows) else {}
    labels = ["yes", "no"] if rows[0]["form"] == "yesno" else sorted(stated | set(options))
    lines = []
    for gold, counts in confusion(rows, labels).items():
        total = sum(counts.values()) or 1
        label = f"{gold}. {meaning[gold]}" if gold in meaning else gold
        lines.append((label, [(f"{count:,}", count / total) for count in counts.values()]))
    return Grid(title, "Gold ↓  Read →", [*labels, NO_LABEL], lines)


def task_ends(results: Mapping[str, Result]) -> list[Json]:
    """For each run: how many tasks reach each step and die there, and of what."""
    found = []
    for run, result in results.items():
        if tasks := [row for row in scored(result.records) if steps(row)]:
            dead = [task["steps"] for task in tasks if not task["correct"]]
            died, lengths = Counter(map(len, dead)), [len(task["steps"]) for task in tasks]
            reached = [
                (step, sum(length >= step for length in lengths), died[step])
                for step in range(1, max(lengths) + 1)
            ]
            causes = Counter(tried[-1]["failure_type"] for tried in dead).most_common()
            counts = {"tasks": len(tasks), "completed": len(tasks) - len(dead)}
            found.append({"run": run, "steps": reached, "causes": causes, **counts})
    return found


def agreement(part: Json) -> list[Grid]:
    if "paper" not in part:
        return []
    modes = sorted(MODES, key=lambda mode: mode == "paper")
    kinds = [(mode, task) for mode in modes for task in FIGURES]
    grids = [_pairs(part, mode, task) for mode, task in kinds]
    columns = [f"{FIGURE_NAMES[task]}, {mode}" for mode, task in kinds]
    for key, title, corner in (
        ("consensus", "With the consensus", "Run"),
        ("lectures", "By lecture, as a mean over pairs", "Lecture"),
    ):
        if rows := [
            (name, [_overlap(part[mode][key][name], task, part["n"]) for mode, task in kinds])
            for name in part["paper"][key]
        ]:
            grids.append(Grid(title, corner, columns, rows))
    return grids


def _pairs(part: Json, mode: str, task: str) -> Grid:
    cells = {
        frozenset((pair["a"], pair["b"])): _overlap(pair, task, part["n"])
        for pair in part[mode]["pairs"]
    }
    runs = dict(enumerate(part["runs"], 1))
    rows = [
        (f"{number}. {a}", [cells.get(frozenset((a, b)), ("", 0)) for b in runs.values()])
        for number, a in runs.items()
    ]
    return Grid(f"{FIGURE_NAMES[task]}, {mode} mode", "Run", list(map(str, runs)), rows)


def _overlap(figures: Json, task: str, slides: int) -> Cell:
    value, n = figures[FIGURES[task]], figures.get(f"n_{task}", slides)
    if value is None:
        return "–", 0
    return f"{value:.3f}" + (f"\nn = {n:,}" if n != slides else ""), value
