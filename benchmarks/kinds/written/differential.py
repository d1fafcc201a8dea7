"""A ranked list of diagnoses, scored by where the right one stands."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.questions.prompts import JUDGE
from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.parsing.ranking import read_ranking
from medgauge.metrics.parsing.verdicts import quoted, read_verdict
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.open_answers.match import match_answer
from medgauge.metrics.scoring.tallies import same_text
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.types import Chat, Outcome, Record, Replies, status_of, user
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

RANKS = 5
SCORES: dict[str, Metric] = {
    "top_1": Mean("top_1", description="The share of items whose first diagnosis is right."),
    "top_5": Mean("top_5", description="The share with the right one among the first five."),
}


class Differential(Written):
    """A sample's `answer` is the diagnosis. Each candidate is judged alone, in its turn."""

    templates = {
        "differential": "{question}\nReply with only a numbered list of the five likeliest "
        "diagnoses, the likeliest first and one on each line."
    }
    brief_rows = True

    def default_prompts(self) -> dict[str, str]:
        return super().default_prompts() | {"judge": JUDGE}

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return 1, RANKS

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply = replies[-1]
        candidates = read_ranking(written(reply))[:RANKS]
        rank, verdicts = None, list[str]()
        for place, candidate in enumerate(candidates, 1):
            if await self._is_right(sample, candidate, judge, verdicts):
                rank = place
                break
        details = {"rank": rank, "by_rules": judge is None, "judge": "\n\n".join(verdicts) or None}
        return Outcome(
            status_of(reply, answered=bool(candidates)),
            "\n".join(candidates) or None,
            rank == 1,
            {"top_1": float(rank == 1), "top_5": float(rank is not None)},
            details | cut_short(reply, answered=bool(candidates)),
        )

    async def _is_right(
        self, sample: Sample, candidate: str, judge: Chat | None, verdicts: list[str]
    ) -> bool:
        if same_text(candidate, sample.answer):
            return True
        if judge is None:
            return match_answer(candidate, sample.answer).right
        texts = {"question": sample.question, "reference": sample.answer, "answer": candidate}
        asked = self.prompt("judge", **{name: quoted(text) for name, text in texts.items()})
        said = await judge.ask(user(asked), check=lambda r: read_verdict(r.text) is not None)
        verdicts.append(said.text)
        return bool(read_verdict(said.text))

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        if any(record.get("by_rules") for record in records):
            warning = (
                "Without a judge, a diagnosis under another name counts as wrong, so the scores "
                "may be too low. Add --use_llm_judge True."
            )
            summary["warnings"].append(Shareable(warning))
        return summary
