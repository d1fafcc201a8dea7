"""Agreement between runs on lecture slides, for `compare`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import cast

from medgauge.benchmarks.kinds.base import Comparison
from medgauge.benchmarks.milu.agreement_tables import (
    FIGURES,
    Agreement,
    Means,
    paper_tables,
    report_tables,
)
from medgauge.benchmarks.milu.items import TASKS, Task
from medgauge.benchmarks.milu.overlap import MODES, Answer, consensus, defined_mean
from medgauge.benchmarks.milu.rows import SlideRecord
from medgauge.utils.errors import DataError
from medgauge.utils.types import Record, scored
from medgauge.utils.types.shareable import Shareable

NOTE = Shareable(
    "These figures are agreement between models, not accuracy: there is no answer key, and "
    "models can agree on what is wrong."
)

Runs = Mapping[str, Sequence[Record]]
Slide = Mapping[str, SlideRecord]
"""One slide's row in each run."""


def compare_agreement(name: str, runs: Runs) -> Comparison:
    slides = _common_slides(name, runs)
    modes = {mode: _figures(mode, list(runs), slides) for mode in MODES}
    saved = {
        mode: {
            "coverage": figures.coverage,
            "pairs": [{"a": a, "b": b, **means} for (a, b), means in figures.pairs.items()],
            "consensus": figures.consensus,
            "lectures": figures.lectures,
        }
        for mode, figures in modes.items()
    }
    return Comparison(
        paper_tables(name, modes, len(slides)),
        figures=report_tables(list(runs), modes, len(slides)),
        values={**saved, "n": len(slides)},
        files={f"{name}-consensus.json": [_consensus_row(slide) for slide in slides]},
        note=NOTE,
        warnings=_warnings(runs, len(slides)),
        paired=False,
    )


def _common_slides(name: str, runs: Runs) -> list[Slide]:
    """A slide whose call failed has no row here, since a failure is not an empty answer."""
    by_id: dict[str, dict[str, SlideRecord]] = defaultdict(dict)
    for run, records in runs.items():
        for record in scored(records):
            if record["repeat"] == 0:
                by_id[record["id"]][run] = cast(SlideRecord, record)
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


def _warnings(runs: Runs, common: int) -> list[str]:
    warnings = []
    sizes = {run: len({record["id"] for record in records}) for run, records in runs.items()}
    if max(sizes.values()) > common:
        each = ", ".join(f"{run} has {size:,}" for run, size in sizes.items())
        warnings.append(f"Agreement uses the {common:,} slides scored in every run ({each}).")
    for run, records in runs.items():
        if failed := len(records) - len(scored(records)):
            warnings.append(f"{run}: {failed:,} rows failed and are left out. Run it again.")
        if any(record["repeat"] for record in records):
            warnings.append(f"{run} has repeats, and agreement uses only the first.")
    if len(runs) < 3:
        warnings.append("The corrected consensus leaves the scored run out, so it needs 3 runs.")
    return [Shareable(warning) for warning in warnings]


def _answer(record: SlideRecord, task: str, mode: str) -> Answer:
    result = record["tasks"][task]
    keys = result["paper"] if mode == "paper" else result["corrected"]
    return None if keys is None else frozenset(map(tuple, keys))


def _figures(mode: str, runs: Sequence[str], slides: Sequence[Slide]) -> Agreement:
    lectures: dict[str, list[Slide]] = defaultdict(list)
    for slide in slides:
        lectures[slide[runs[0]]["tags"]["lecture"]].append(slide)
    return Agreement(
        coverage={run: _coverage(mode, run, slides) for run in runs},
        pairs={(a, b): _pair(mode, a, b, slides) for a, b in combinations(runs, 2)},
        consensus={run: _with_consensus(mode, run, slides) for run in runs},
        lectures={name: _lecture(mode, runs, part) for name, part in lectures.items()},
    )


def _coverage(mode: str, run: str, slides: Sequence[Slide]) -> Means:
    covered = {t: sum(_answer(s[run], t, mode) is not None for s in slides) for t in FIGURES}
    return {**{task: count / len(slides) for task, count in covered.items()}, "n": len(slides)}


def _pair(mode: str, a: str, b: str, slides: Sequence[Slide]) -> Means:
    return _means(mode, a, slides, lambda slide, task: _answer(slide[b], task, mode))


def _with_consensus(mode: str, run: str, slides: Sequence[Slide]) -> Means:
    def reference(slide: Slide, task: str) -> Answer:
        others = [_answer(record, task, mode) for name, record in slide.items() if name != run]
        return MODES[mode].reference(_answer(slide[run], task, mode), others)

    return _means(mode, run, slides, reference)


def _means(
    mode: str, run: str, slides: Sequence[Slide], other: Callable[[Slide, str], Answer]
) -> Means:
    means: Means = {}
    for task, overlap in MODES[mode].overlaps.items():
        values = (overlap(_answer(s[run], task, mode), other(s, task)) for s in slides)
        means[FIGURES[task]], means[f"n_{task}"] = defined_mean(values)
    return means


def _lecture(mode: str, runs: Sequence[str], slides: Sequence[Slide]) -> Means:
    pairs = [_pair(mode, a, b, slides) for a, b in combinations(runs, 2)]
    means = {figure: defined_mean(pair[figure] for pair in pairs)[0] for figure in FIGURES.values()}
    return means | {"n": len(slides)}


def _consensus_row(slide: Slide) -> dict[str, object]:
    first = next(iter(slide.values()))
    items = {mode: {t.name: _consensus_items(slide, t, mode) for t in TASKS} for mode in MODES}
    return {"id": first["id"], "lecture": first["tags"]["lecture"], **items}


def _consensus_items(slide: Slide, task: Task, mode: str) -> list[dict[str, object]]:
    answers = {run: _answer(record, task.name, mode) for run, record in slide.items()}
    return [
        {
            **dict(zip(task.key_fields, key, strict=True)),
            "runs": [run for run, answer in answers.items() if answer and key in answer],
        }
        for key in sorted(consensus(answers.values()))
    ]
