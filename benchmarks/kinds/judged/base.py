"""One question, one free reply, and a score that only a judge can give."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.metrics.answers import visible
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Outcome, Record, Replies, scored, status_of
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

Marks = tuple[Mapping[str, float], Mapping[str, object]]
"""A row's scores and its details."""

ADVICE = "Answer this health question from a member of the public.\n\n{question}"
EMPTY_RATE = Mean(
    "empty_rate",
    higher_is_better=False,
    description="The share of replies without any text, apart from those that a provider blocked.",
)


class Judged(Benchmark):
    """The judge is never asked about a reply that is empty or blocked."""

    needs_judge = True
    max_new_tokens = 1024
    question_template = "advice"

    def default_prompts(self) -> dict[str, str]:
        return {"advice": ADVICE}

    def checked(self, sample: Sample) -> Sample:
        if not sample.question:
            raise DataError("the question is blank")
        return sample

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        text = self.prompt(self.question_template, question=sample.question)
        return [await model.ask(self.turn(text, sample.images))]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        if judge is None:
            raise ValueError(f"{self.name} needs a judge")
        text = visible(replies[-1].text)
        status = status_of(replies[-1], answered=bool(text))
        if status != "ok":
            empty = {"empty_rate": float(status != "rejected")}
            return Outcome(status, scores={**self.scores_of_silence(), **empty})
        scores, details = await self.marks(sample, text, judge)
        return Outcome(status, text, None, {**scores, "empty_rate": 0.0}, details)

    @abstractmethod
    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks: ...

    @abstractmethod
    def scores_of_silence(self) -> Mapping[str, float]: ...

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return 1, 1

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        summary["warnings"] += cut_off_warnings(records)
        empty = sum(record["scores"]["empty_rate"] > 0 for record in scored(records))
        return extended(summary, {"empty_replies": empty})

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        return [
            Shareable(
                f"The replies are scored by {scorer}. Scores depend on the judge and its prompt, "
                "so compare them only with runs that had the same."
            )
        ]


def cut_off_warnings(records: Sequence[Record]) -> list[str]:
    cut = sum(record["status"] == "ok" and record["finish"] == "length" for record in records)
    text = (
        f"{cut} of {len(records)} replies hit the token limit, and were graded as far as they "
        "got. Raise --max_new_tokens."
    )
    return [Shareable(text)] if cut else []


def empty_warnings(records: Sequence[Record], effect: str) -> list[str]:
    """For a score that a model can improve by saying nothing."""
    rows = scored(records)
    empty = sum(record["scores"]["empty_rate"] > 0 for record in rows)
    return [Shareable(f"{empty} of {len(rows)} replies were empty, {effect}.")] if empty else []
