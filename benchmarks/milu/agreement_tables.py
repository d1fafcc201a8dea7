"""The agreement between runs as tables, for a paper and for the report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from medgauge.utils.types.views import Table, TableRow

FIGURES = {"concepts": "concept_jaccard", "triples": "triple_f1"}
NAMES = {"concepts": "concept Jaccard", "triples": "triple F1"}
CAPTION = (
    "Means over slides, shaded from 0 to 1. Paper mode reproduces the authors' figures; use the "
    "corrected mode for anything new."
)

Means = dict[str, float | None]
"""Each figure by name, with the number of slides behind it."""


@dataclass(frozen=True)
class Agreement:
    """In one mode."""

    coverage: dict[str, Means]
    pairs: dict[tuple[str, str], Means]
    consensus: dict[str, Means]
    lectures: dict[str, Means]


def paper_tables(name: str, modes: Mapping[str, Agreement], slides: int) -> list[Table]:
    """The two modes side by side."""

    def overlap(means: Means, task: str) -> str:
        value, n = _number(means[FIGURES[task]]), means.get(f"n_{task}", slides)
        return value if n == slides else f"{value} (n={n})"

    def table(
        title: str,
        first: str,
        rows_of: Callable[[Agreement], Mapping[str, Means]],
        labels: Mapping[str, str] = NAMES,
        cell: Callable[[Means, str], str] = overlap,
    ) -> Table:
        by_mode = {mode: rows_of(agreement) for mode, agreement in modes.items()}
        columns = [(mode, task) for mode in modes for task in FIGURES]
        rows = [
            TableRow(label, [cell(by_mode[mode][label], task) for mode, task in columns])
            for label in by_mode["paper"]
        ]
        headers = [first, *(f"{mode.title()} {labels[task]}" for mode, task in columns)]
        return Table(f"{name}: {title}", headers, rows, shareable=first != "Lecture")

    return [
        table(
            f"coverage of {slides:,} slides",
            "Run",
            lambda each: each.coverage,
            {task: task for task in FIGURES},
            lambda means, task: _number(means[task]),
        ),
        table(
            "agreement of pairs",
            "Runs",
            lambda each: {" / ".join(pair): means for pair, means in each.pairs.items()},
        ),
        table("agreement with the consensus", "Run", lambda each: each.consensus),
        table("agreement by lecture", "Lecture", lambda each: each.lectures),
    ]


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"


def report_tables(runs: Sequence[str], modes: Mapping[str, Agreement], slides: int) -> list[Table]:
    kinds = [(mode, task) for mode in ("corrected", "paper") for task in FIGURES]
    names = {task: name[0].upper() + name[1:] for task, name in NAMES.items()}
    columns = [f"{names[task]}, {mode}" for mode, task in kinds]

    def row(label: str, cells: Sequence[tuple[Means | None, str]]) -> TableRow:
        shaded = [_shaded(means, task, slides) for means, task in cells]
        return TableRow(label, [text for text, _ in shaded], [shade for _, shade in shaded])

    def matrix(mode: str, task: str) -> Table:
        pairs = modes[mode].pairs
        rows = [
            row(f"{number}. {a}", [(pairs.get((a, b)) or pairs.get((b, a)), task) for b in runs])
            for number, a in enumerate(runs, 1)
        ]
        headers = ["Run", *map(str, range(1, len(runs) + 1))]
        title = f"{names[task]}, {mode} mode, on {slides:,} slides"
        return Table(title, headers, rows, CAPTION, shareable=True)

    consensus = [row(run, [(modes[m].consensus[run], t) for m, t in kinds]) for run in runs]
    lectures = [
        row(lecture, [(modes[m].lectures[lecture], t) for m, t in kinds])
        for lecture in modes["paper"].lectures
    ]
    return [
        *(matrix(mode, task) for mode, task in kinds),
        Table("With the consensus", ["Run", *columns], consensus, shareable=True),
        Table("By lecture, as a mean over pairs", ["Lecture", *columns], lectures),
    ]


def _shaded(means: Means | None, task: str, slides: int) -> tuple[str, float]:
    if means is None:
        return "", 0
    value, n = means[FIGURES[task]], means.get(f"n_{task}", slides)
    if value is None:
        return "–", 0
    return f"{value:.3f}" + (f"\nn = {n:,}" if n != slides else ""), value
