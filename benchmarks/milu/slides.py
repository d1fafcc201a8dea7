"""Extracting concepts and triples from lecture slides."""

import json
from collections.abc import Mapping, Sequence
from typing import TypedDict, cast

from medgauge.benchmarks.kinds.base import Benchmark, Comparison
from medgauge.benchmarks.milu.agreement import compare_agreement
from medgauge.benchmarks.milu.items import TASKS, Reading, read_as_paper, read_corrected
from medgauge.benchmarks.milu.rows import SlideRecord, TaskResult, slide_view
from medgauge.benchmarks.milu.vocabulary import CATEGORIES, PREDICATES
from medgauge.metrics.answers import visible
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.types import Chat, Outcome, Record, Replies, scored, status_of
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import View

OPENING = """\
You teach medical imaging. The picture is one slide of a lecture, and this text goes with it:

<slide_text>
{text}
</slide_text>

"""
CLOSING = "\nReply with one JSON object of this shape, with no code fence and no other words:\n"

CONCEPTS_PROMPT = (
    OPENING
    + f"""\
List the key technical terms that a student should take from this slide.
- Copy each term from the text word for word. Its case may differ.
- Give each term one category from this list: {", ".join(CATEGORIES)}.
- Pass over course administration and filler.
- As evidence, add a few short quotations from the text.
- If the slide has no such term, leave the list empty.
"""
    + CLOSING
    + '{"concepts": [{"term": "<term>", "category": "<category>"}], "evidence": ["<quotation>"]}'
)
TRIPLES_PROMPT = (
    OPENING
    + f"""\
List the relations that the text supports, each as a subject s, a predicate p and an object o.
- Copy s and o from the text word for word.
- For p, pick one word from this list: {", ".join(PREDICATES)}.
- The modalities are ["text"], or ["text", "image"] if the picture alone shows the relation too.
- The confidence is a number from 0 to 1, and the evidence is a short quotation from the text.
- If the text supports no relation, leave the list empty.
"""
    + CLOSING
    + '{"triples": [{"s": "<subject>", "p": "<predicate>", "o": "<object>", '
    '"modalities": ["text"], "confidence": 0.5, "evidence": "<quotation>"}]}'
)


class Slides(Benchmark):
    """A sample's question is the slide's text, and its tag `lecture` names the deck."""

    max_new_tokens = 2048

    def default_prompts(self) -> dict[str, str]:
        return {"concepts": CONCEPTS_PROMPT, "triples": TRIPLES_PROMPT}

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        prompts = [self.prompt(task.name, text=sample.question) for task in TASKS]
        return [await model.ask(self.turn(prompt, sample.images)) for prompt in prompts]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        tasks: dict[str, TaskResult] = {}
        shown = {}
        for task, reply in zip(TASKS, replies, strict=True):
            text = "" if reply.finish == "rejected" else visible(reply.text)
            reading = read_corrected(task, text, sample.question)
            shown[task.name] = list(reading.items.values()) if reading else []
            tasks[task.name] = {
                "status": status_of(reply, answered=reading is not None),
                "finish": reply.finish,
                "response": reply.text,
                "paper": _keys(read_as_paper(task, text, sample.question)),
                "corrected": _keys(reading),
                "dropped": reading.dropped if reading else 0,
            }
        statuses = {name: task["status"] for name, task in tasks.items()}
        return Outcome(
            next((status for status in statuses.values() if status != "ok"), "ok"),
            scores={f"coverage_{name}": float(status == "ok") for name, status in statuses.items()},
            details={"slide_text": sample.question, **shown, "tasks": tasks},
        )

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return len(TASKS), 0

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        """There is no answer key, and an empty list covers a slide as well as any."""
        return [json.dumps({task.name: []}) for task in TASKS]

    def metrics(self) -> Mapping[str, Metric]:
        return {
            f"coverage_{task.name}": Mean(
                f"coverage_{task.name}",
                description=f"The share of slides whose {task.name} came as readable JSON.",
            )
            for task in TASKS
        }

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary, rows = super().reduce(records), cast(list[SlideRecord], scored(records))
        tasks = {task.name: _tally([row["tasks"][task.name] for row in rows]) for task in TASKS}
        kept = " and ".join(f"{t['kept']:,} {name}" for name, t in tasks.items())
        dropped = " and ".join(f"{t['dropped']:,}" for t in tasks.values())
        notes = [
            "Coverage is the share of slides with readable JSON, not accuracy. `compare` gives "
            "the agreement between runs.",
            f"The filter kept {kept}, and dropped {dropped}.",
        ]
        warnings = []
        if cut_off := sum(tally["cut_off"] for tally in tasks.values()):
            warnings.append(
                f"{cut_off:,} replies hit the token limit, so their later items are lost. "
                "Raise --max_new_tokens."
            )
        if blank := len({row["id"] for row in rows if not row["slide_text"]}):
            warnings.append(
                f"{blank:,} slides have no text, so the filter keeps no item of theirs."
            )
        summary["notes"] += map(Shareable, notes)
        summary["warnings"] += map(Shareable, warnings)
        return extended(summary, {"tasks": tasks})

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        return slide_view(record)

    @classmethod
    def compare_runs(cls, name: str, runs: Mapping[str, Sequence[Record]]) -> Comparison:
        return compare_agreement(name, runs)


def _keys(reading: Reading | None) -> list[list[str]] | None:
    return None if reading is None else [list(key) for key in reading.items]


class _Tally(TypedDict):
    paper_coverage: float | None
    kept: int
    dropped: int
    cut_off: int


def _tally(answers: Sequence[TaskResult]) -> _Tally:
    covered = sum(answer["paper"] is not None for answer in answers)
    return {
        "paper_coverage": covered / len(answers) if answers else None,
        "kept": sum(len(answer["corrected"] or ()) for answer in answers),
        "dropped": sum(answer["dropped"] for answer in answers),
        "cut_off": sum(a["status"] == "ok" and a["finish"] == "length" for a in answers),
    }
