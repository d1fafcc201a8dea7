"""One question, one free reply, and a score that only a judge can give."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.summary import Summary, extended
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


class Judged(Written):
    """The judge is never asked about a reply that is empty or blocked."""

    needs_judge = True
    max_new_tokens = 1024
    templates = {"advice": ADVICE}
    effect_of_silence = ""
    """Ends the warning about empty replies, where a model can gain by saying nothing."""

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        if judge is None:
            raise ValueError(f"{self.name} needs a judge")
        text = written(replies[-1])
        status = status_of(replies[-1], answered=bool(text))
        if status != "ok":
            empty = {"empty_rate": float(status != "rejected")}
            return Outcome(status, scores={**self.scores_of_silence(), **empty})
        scores, details = await self.marks(sample, text, judge)
        details = {**details, **cut_short(replies[-1], answered=True)}
        return Outcome(status, text, None, {**scores, "empty_rate": 0.0}, details)

    @abstractmethod
    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks: ...

    @abstractmethod
    def scores_of_silence(self) -> Mapping[str, float]: ...

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return 1, 1

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary, rows = super().reduce(records), scored(records)
        empty = sum(row["scores"]["empty_rate"] > 0 for row in rows)
        if empty and self.effect_of_silence:
            warning = f"{empty} of {len(rows)} replies were empty, {self.effect_of_silence}."
            summary["warnings"].append(Shareable(warning))
        return extended(summary, {"empty_replies": empty})

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        return [
            Shareable(
                f"The replies are scored by {scorer}. Scores depend on the judge and its prompt, "
                "so compare them only with runs that had the same."
            )
        ]
