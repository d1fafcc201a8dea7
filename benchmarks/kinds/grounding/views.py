"""How the report shows tasks that are answered with points."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import cast

from medgauge.metrics.scoring.hits import Step
from medgauge.utils.types import Record
from medgauge.utils.types.views import Mark, Picture, Table, TableRow, Text, Tone, View


class TaskRecord(Record):
    task: str
    steps: list[Step]


def steps_of(tasks: Iterable[Record]) -> list[Step]:
    return [step for task in tasks for step in cast(TaskRecord, task)["steps"]]


def task_view(record: Record) -> View:
    pictures = [_picture(step) for step in steps_of([record])]
    return View(
        item=[Text("Task", cast(TaskRecord, record)["task"])],
        reply=[Text("Hit", record["prediction"]), *pictures],
        gist=str(record["prediction"]),
        large_images=True,
    )


def _picture(step: Step) -> Picture:
    tone: Tone = "failed" if step["hit"] is None else "right" if step["hit"] else "wrong"
    return Picture(
        step["image"],
        step["image_size"],
        title=f"Step {step['image'] + 1}. {step['instruction']}",
        marks=[Mark(step["box"]), *([Mark(step["point"], tone)] if step["point"] else [])],
        verdict="hit" if step["hit"] else step["failure_type"] or "failed",
        tone=tone,
        texts=[
            Text("", step["response"]),
            Text("Prompt", step["prompt"], folded=True),
            Text("Reasoning", step.get("reasoning"), folded=True),
        ],
    )


def task_ends(tasks: Sequence[Record]) -> list[Table]:
    """How many tasks reach each step and end there, and of what."""
    lengths = [len(steps_of([task])) for task in tasks]
    ended = [steps_of([task]) for task in tasks if not task["correct"]]
    ends = Counter(map(len, ended))
    rows = [
        _counts(str(step), [sum(length >= step for length in lengths), ends[step]], len(tasks))
        for step in range(1, max(lengths, default=0) + 1)
    ]
    causes = Counter(str(steps[-1]["failure_type"]) for steps in ended).most_common()
    tables = [
        Table(
            f"{len(tasks) - len(ended):,} of {len(tasks):,} tasks completed",
            ["Step", "Reach it", "End there"],
            rows,
            "A task ends at its first miss.",
            shareable=True,
        ),
        Table(
            "Kinds of miss",
            ["Miss", "Tasks"],
            [_counts(cause, [count], len(tasks)) for cause, count in causes],
            shareable=True,
        ),
    ]
    return [table for table in tables if table.rows]


def _counts(label: str, counts: Sequence[int], total: int) -> TableRow:
    return TableRow(label, [f"{count:,}" for count in counts], [n / total for n in counts])
