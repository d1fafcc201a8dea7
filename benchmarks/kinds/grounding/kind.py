"""Tasks of several steps, each a screenshot and an instruction that is answered with a point."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.grounding.options import SpaceOptions, without_the_space
from medgauge.benchmarks.kinds.grounding.views import steps_of, task_ends, task_view
from medgauge.metrics.parsing import points
from medgauge.metrics.scores import Mean, Metric, Ratio
from medgauge.metrics.scoring import coordinates, hits
from medgauge.metrics.scoring.hits import Step
from medgauge.metrics.scoring.spaces import space_warning
from medgauge.metrics.stats.summary import Summary, estimates, extended
from medgauge.utils.errors import CallFailed, DataError
from medgauge.utils.types import (
    Chat,
    JsonValue,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    Request,
    Sampling,
    scored,
    status_of,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.values import Amount
from medgauge.utils.types.views import Table, View

TASK = """\
This screenshot is {width} pixels wide and {height} pixels high.
Instruction: {instruction}
Find the place where the mouse must point to carry out the instruction. Measure x from the left \
edge and y from the top edge, in pixels.
"""
BARE = "Reply with only that point, as (x, y)."
REASONED = r"Think it through, then end with that point as \boxed{(x, y)}."
Y_FIRST_TASK = """\
Instruction: {instruction}
Find the place in the screenshot where the mouse must point to carry out the instruction. Measure \
y from the top edge and x from the left edge, each on a scale from 0 to 1000.
"""

SCORES: dict[str, Metric] = {
    "tca": Mean("tca", description="Task completion accuracy: the share of tasks with no miss."),
    "shr": Ratio("hits", "attempted", description="Step hit rate: hits over the steps attempted."),
    "shr_all_steps": Ratio("hits", "steps", description="Hits over all steps, reached or not."),
    "s1a": Mean("s1a", description="Step-1 accuracy: the share of tasks whose first step is hit."),
    "wps": Mean(
        "wps",
        bounds=(0.0, 1 / (1 - hits.PREFIX_DECAY)),
        description="Weighted prefix score: a task earns 1, 0.8, 0.64 and so on for its hits.",
    ),
}
PREFIX_SCORES: dict[str, Metric] = {
    "correct_prefix": Mean("hits", bounds=(0.0, math.inf)),
    "wps_normalised": Mean("wps_normalised"),
}


class GroundingOptions(SpaceOptions):
    tolerance: Amount = 0.0
    """The pixels by which a point may miss its target box and still count as a hit."""


class _Interrupted(list[Reply]):
    """The replies that came before a call failed."""

    def __init__(self, replies: Sequence[Reply], error: CallFailed) -> None:
        super().__init__(replies)
        self.error = str(error)


class Grounding(Benchmark):
    """A sample is a task, which ends at its first miss. Its `question` is never sent.

    Step n shows `images[n]`. `data["steps"][n]` has its `instruction` and its `box`, as left, top,
    right and bottom in fractions of the image. Its other keys are copied to the step's result.
    """

    options: GroundingOptions
    optional_fields = ["width", "height"]

    def default_prompts(self) -> dict[str, str]:
        request = REASONED if self.options.reasoning else BARE
        text = TASK + request
        if self.options.coordinates in coordinates.Y_FIRST:
            text = Y_FIRST_TASK + request.replace("(x, y)", "[y, x]")
        return {"grounding": text, "grounding_system": ""}

    def checked(self, sample: Sample) -> Sample:
        steps = sample.data["steps"]
        if not steps:
            raise DataError("the task has no step with a box")
        return replace(sample, answer=_tally(len(steps), len(steps)))

    def images_cut(self, sample: Sample) -> int:
        return 0

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        replies: list[Reply] = []
        for index in range(len(sample.images)):
            try:
                replies.append(await model.ask(*self._messages(sample, index), fresh=False))
            except CallFailed as error:
                return _Interrupted(replies, error)
            if not self._step(sample, index, replies[-1])["hit"]:
                break
        return replies

    def _messages(self, sample: Sample, index: int) -> tuple[Message, ...]:
        image = self.options.as_sent(sample.images[index])
        width, height = image.size()
        instruction = sample.data["steps"][index]["instruction"]
        system, text = (
            self.prompt(template, instruction=instruction, width=width, height=height)
            for template in ("grounding_system", "grounding")
        )
        turn = self.turn(text, [image])
        return (Message("system", (system,)), turn) if system.strip() else (turn,)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        steps = [self._step(sample, index, reply) for index, reply in enumerate(replies)]
        details = {"task": sample.question, "steps": steps}
        if isinstance(replies, _Interrupted):
            steps.append(self._unanswered(sample, len(steps)))
            return Outcome("failed", details={**details, "error": replies.error})
        hit, total = sum(bool(step["hit"]) for step in steps), len(sample.images)
        scores: dict[str, float] = {
            "tca": float(hit == total),
            "s1a": float(hit > 0),
            "wps": hits.weighted_prefix(hit),
            "wps_normalised": hits.weighted_prefix(hit) / hits.weighted_prefix(total),
            "hits": hit,
            "attempted": len(steps),
            "steps": total,
        }
        status = steps[-1]["status"]
        prediction = _tally(hit, total) if status == "ok" else None
        return Outcome(status, prediction, hit == total, scores, details)

    def _unanswered(self, sample: Sample, index: int) -> Step:
        step: Step = sample.data["steps"][index]
        return {
            **step,
            "image": index,
            "image_size": sample.images[index].size(),
            "difficulty": hits.difficulty(step["box"]),
            "prompt": Request(self._messages(sample, index), Sampling(0)).text,
            "status": "failed",
            "response": None,
            "stated_point": None,
            "space": None,
            "point": None,
            "hit": None,
            "failure_type": None,
        }

    def _step(self, sample: Sample, index: int, reply: Reply) -> Step:
        step = self._unanswered(sample, index)
        size, box = step["image_size"], step["box"]
        resized = next(iter(reply.image_sizes), self.options.resized(size))
        text = "" if reply.finish == "rejected" else reply.text
        point = None
        if stated := points.read_point(text, cut_off=reply.finish == "length"):
            space = stated.space(self.options.coordinates)
            numbers = stated.numbers(self.options.coordinates)
            point = coordinates.as_fractions(numbers, space, size, resized)
            step |= {"stated_point": numbers, "space": space, "point": point}
        hit = point is not None and hits.is_hit(point, box, size, self.options.tolerance)
        if reply.reasoning:
            step["reasoning"] = reply.reasoning
        return {
            **step,
            "status": status_of(reply, answered=point is not None),
            "response": reply.text,
            "hit": hit,
            "failure_type": None if hit else hits.failure_type(point, box),
            "resized_size": resized,
        }

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return len(sample.images), 0

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        replies, space = [], self.options.coordinates
        for step, image in zip(sample.data["steps"], sample.images, strict=True):
            left, top, right, bottom = step["box"]
            centre, size = ((left + right) / 2, (top + bottom) / 2), image.size()
            a, b = coordinates.as_stated(centre, space, size, self.options.resized(size))
            replies.append(f"[{a:g}, {b:g}]" if space in coordinates.Y_FIRST else f"({a:g}, {b:g})")
        return replies

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        tasks = scored(records)
        by_tag = {
            tag: {v: _diagnostics([t for t in tasks if t["tags"].get(tag) == v]) for v in values}
            for tag, values in summary["breakdowns"].items()
        }
        space, tolerance = self.options.coordinates, self.options.tolerance
        note = (
            f"Points are read as {space} (--coordinates), with {tolerance:g} pixels of --tolerance."
        )
        summary["notes"].append(Shareable(note))
        if warning := space_warning(steps_of(tasks), space):
            summary["warnings"].append(Shareable(warning))
        return extended(summary, {"diagnostics": {"overall": _diagnostics(tasks), **by_tag}})

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        return task_view(record)

    def report_tables(self, records: Sequence[Record]) -> Sequence[Table]:
        return task_ends(records)

    def methods_phrases(self) -> Sequence[str]:
        return reading_of_points(self.options.coordinates, self.options.tolerance)

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        return without_the_space(super().comparison_settings())


def reading_of_points(space: object, tolerance: object) -> list[str]:
    return [Shareable(f"points read as {space}"), Shareable(f"a tolerance of {tolerance:g} pixels")]


def _diagnostics(tasks: Sequence[Record]) -> dict[str, object]:
    totals = {key: sum(t["scores"][key] for t in tasks) for key in ("hits", "attempted", "steps")}
    return {**totals, **estimates(tasks, PREFIX_SCORES), **hits.failure_statistics(steps_of(tasks))}


def _tally(hit: int, total: int) -> str:
    return f"{hit} of {total} steps"
