"""Agreement between runs on lecture slides, for `compare`. docs/milu.md defines each figure."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

from medgauge.benchmarks.milu.items import TASKS, Task
from medgauge.benchmarks.milu.overlap import MODES, Answer, consensus, defined_mean
from medgauge.metrics.stats.summary import scored
from medgauge.results.folders import Result
from medgauge.utils.errors import DataError
from medgauge.utils.io.files import write_json
from medgauge.utils.types import Json, Record

NOTE = (
    "These figures are agreement between models, not accuracy: there is no answer key, and "
    "models can agree on what is wrong."
)
FIGURES = {"concepts": "concept_jaccard", "triples": "triple_f1"}

Slide = Mapping[str, Record]
"""One slide's row in each run."""
Table = tuple[str, list[str], list[list[str]]]


def applies_to(result: Result) -> bool:
    return all(f"coverage_{task}" in result.metrics.get("scores", {}) for task in FIGURES)


def compare_agreement(name: str, runs: Mapping[str, Result], output: Path) -> Json:
    """The benchmark's part of comparison.json. The consensus goes to <name>-consensus.json."""
    slides = _common_slides(name, runs)
    write_json(output / f"{name}-consensus.json", [_consensus_row(slide) for slide in slides])
    return {
        **{mode: _figures(mode, list(runs), slides) for mode in MODES},
        "n": len(slides),
        "note": NOTE,
        "warnings": _warnings(runs, len(slides)),
    }


def _common_slides(name: str, runs: Mapping[str, Result]) -> list[Slide]:
    """A slide whose call failed has no row here, since a failure is not an empty answer."""
    by_id: dict[str, dict[str, Record]] = defaultdict(dict)
    for run, result in runs.items():
        for record in scored(result.records):
            if record["repeat"] == 0:
                by_id[record["id"]][run] = record
    common = {key: slide for key, slide in by_id.items() if len(slide) == len(runs)}
    if not common:
        raise DataError(f"{name}: no slide was scored in all of {', '.join(runs)}.")
    for key, slide in common.items():
        if len({record["slide_text"] for record in slide.values()}) > 1:
            raise DataError(
                f"{name}: the text of slide {key} is not the same in {', '.join(runs)}. "
                "Run them on the same files."
            )
    return list(common.values())


def _warnings(runs: Mapping[str, Result], common: int) -> list[str]:
    warnings = []
    sizes = {run: len({record["id"] for record in result.records}) for run, result in runs.items()}
    if max(sizes.values()) > common:
        each = ", ".join(f"{run} has {size:,}" for run, size in sizes.items())
        warnings.append(f"Agreement uses the {common:,} slides scored in every run ({each}).")
    for run, result in runs.items():
        if failed := len(result.records) - len(scored(result.records)):
            warnings.append(f"{run}: {failed:,} rows failed and are left out. Run it again.")
        if any(record["repeat"] for record in result.records):
            warnings.append(f"{run} has repeats, and agreement uses only the first.")
    if len(runs) < 3:
        warnings.append("The corrected consensus leaves the scored run out, so it needs 3 runs.")
    return warnings


def _answer(record: Record, task: str, mode: str) -> Answer:
    keys = record["tasks"][task][mode]
    return None if keys is None else frozenset(map(tuple, keys))


def _figures(mode: str, runs: Sequence[str], slides: Sequence[Slide]) -> Json:
    lectures: dict[str, list[Slide]] = defaultdict(list)
    for slide in slides:
        lectures[slide[runs[0]]["tags"]["lecture"]].append(slide)
    return {
        "coverage": {run: _coverage(mode, run, slides) for run in runs},
        "pairs": _pairs(mode, runs, slides),
        "consensus": {run: _with_consensus(mode, run, slides) for run in runs},
        "lectures": {name: _lecture(mode, runs, part) for name, part in lectures.items()},
    }


def _coverage(mode: str, run: str, slides: Sequence[Slide]) -> Json:
    covered = {t: sum(_answer(s[run], t, mode) is not None for s in slides) for t in FIGURES}
    return {task: count / len(slides) for task, count in covered.items()} | {"n": len(slides)}


def _pairs(mode: str, runs: Sequence[str], slides: Sequence[Slide]) -> list[Json]:
    return [{"a": a, "b": b, **_pair(mode, a, b, slides)} for a, b in combinations(runs, 2)]


def _pair(mode: str, a: str, b: str, slides: Sequence[Slide]) -> Json:
    return _means(mode, a, slides, lambda slide, task: _answer(slide[b], task, mode))


def _with_consensus(mode: str, run: str, slides: Sequence[Slide]) -> Json:
    def reference(slide: Slide, task: str) -> Answer:
        others = [_answer(record, task, mode) for name, record in slide.items() if name != run]
        return MODES[mode].reference(_answer(slide[run], task, mode), others)

    return _means(mode, run, slides, reference)


def _means(
    mode: str, run: str, slides: Sequence[Slide], other: Callable[[Slide, str], Answer]
) -> Json:
    means: Json = {}
    for task, overlap in MODES[mode].overlaps.items():
        values = (overlap(_answer(s[run], task, mode), other(s, task)) for s in slides)
        means[FIGURES[task]], means[f"n_{task}"] = defined_mean(values)
    return means


def _lecture(mode: str, runs: Sequence[str], slides: Sequence[Slide]) -> Json:
    pairs = _pairs(mode, runs, slides)
    means = {figure: defined_mean(pair[figure] for pair in pairs)[0] for figure in FIGURES.values()}
    return means | {"n": len(slides)}


def _consensus_row(slide: Slide) -> Json:
    first = next(iter(slide.values()))
    items = {mode: {t.name: _consensus_items(slide, t, mode) for t in TASKS} for mode in MODES}
    return {"id": first["id"], "lecture": first["tags"]["lecture"], **items}


def _consensus_items(slide: Slide, task: Task, mode: str) -> list[Json]:
    answers = {run: _answer(record, task.name, mode) for run, record in slide.items()}
    return [
        {
            **dict(zip(task.key_fields, key, strict=True)),
            "runs": [run for run, answer in answers.items() if answer and key in answer],
        }
        for key in sorted(consensus(answers.values()))
    ]


def agreement_tables(name: str, comparison: Json) -> list[Table]:
    """Title, headers and rows of each table, from what `compare_agreement` returned."""
    coverage = {mode: comparison[mode]["coverage"] for mode in MODES}
    pairs = {m: {f"{p['a']} / {p['b']}": p for p in comparison[m]["pairs"]} for m in MODES}
    to_consensus = {mode: comparison[mode]["consensus"] for mode in MODES}
    lectures = {mode: comparison[mode]["lectures"] for mode in MODES}
    shares = {task: task for task in FIGURES}
    overlaps = {"concepts": "concept Jaccard", "triples": "triple F1"}

    def overlap(figures: Json, task: str) -> str:
        value, n = _number(figures[FIGURES[task]]), figures.get(f"n_{task}")
        return value if n in (None, comparison["n"]) else f"{value} (n={n})"

    def share(figures: Json, task: str) -> str:
        return _number(figures[task])

    slides = f"{comparison['n']:,} slides"
    return [
        (f"{name}: coverage of {slides}", *_grid("Run", coverage, shares, share)),
        (f"{name}: agreement of pairs", *_grid("Runs", pairs, overlaps, overlap)),
        (f"{name}: agreement with the consensus", *_grid("Run", to_consensus, overlaps, overlap)),
        (f"{name}: agreement by lecture", *_grid("Lecture", lectures, overlaps, overlap)),
    ]


def _grid(
    first: str, by_mode: Json, labels: Mapping[str, str], cell: Callable[[Json, str], str]
) -> tuple[list[str], list[list[str]]]:
    """The two modes side by side."""
    columns = [(mode, task) for mode in MODES for task in labels]
    names = by_mode["paper"]
    rows = [[name, *(cell(by_mode[mode][name], task) for mode, task in columns)] for name in names]
    return [first, *(f"{mode.title()} {labels[task]}" for mode, task in columns)], rows


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
