"""Writing a note, a summary or a caption, scored by its overlap with a reference."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from medgauge.benchmarks.kinds.judged.ratings import LOWEST_RATINGS, RATINGS, RATINGS_PROMPT, rated
from medgauge.benchmarks.kinds.written.base import Written, cut_short, written
from medgauge.metrics.scores import Metric
from medgauge.metrics.scoring.rouge import ROUGE, rouge, rouge_note, words_of_any_script
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Outcome, Record, Replies, status_of
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

FOREIGN_SHARE = 0.02
"""Of words with a letter beyond a to z. English has fewer, from names and from units such as µg."""


class ReferenceText(Written):
    """ROUGE against the text in a sample's `answer`, and with a judge its ratings too."""

    templates = {"text": "{question}"}
    max_new_tokens = 1024
    brief_rows = True
    judge_only_adds = True
    _words = _foreign_words = 0

    def default_prompts(self) -> dict[str, str]:
        return super().default_prompts() | {"ratings": RATINGS_PROMPT}

    def checked(self, sample: Sample) -> Sample:
        sample = super().checked(sample)
        if not (words := words_of_any_script(self.reference(sample))):
            raise DataError(f"the reference text {sample.answer[:60]!r} has no word")
        self._words += len(words)
        self._foreign_words += sum(not word.isascii() for word in words)
        return sample

    @property
    def any_script(self) -> bool:
        """It follows from all the references, so that --limit and shards change no row's score."""
        return self._foreign_words > FOREIGN_SHARE * self._words

    def reference(self, sample: Sample) -> str:
        return sample.answer

    def overlap(self, text: str, sample: Sample) -> dict[str, float]:
        return rouge(text, self.reference(sample), any_script=self.any_script)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply = replies[-1]
        text = written(reply)
        answered = bool(words_of_any_script(text))
        outcome = Outcome(
            status_of(reply, answered=answered),
            prediction=text if answered else None,
            scores=self.overlap(text, sample),
            details=cut_short(reply, answered=answered),
        )
        return await self.with_ratings(outcome, sample, judge)

    async def with_ratings(self, outcome: Outcome, sample: Sample, judge: Chat | None) -> Outcome:
        """The judge, if there is one, rates the outcome's prediction."""
        if judge is None:
            return outcome
        if not outcome.prediction:
            return replace(outcome, scores={**outcome.scores, **LOWEST_RATINGS})
        against = replace(sample, answer=self.reference(sample))
        ratings, said = await rated(self, against, outcome.prediction, judge)
        scores, details = {**outcome.scores, **ratings}, {**outcome.details, **said}
        return replace(outcome, scores=scores, details=details)

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return 1, 1

    def further_metrics(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        is_rated = any("rating" in record["scores"] for record in records)
        return {**(RATINGS if is_rated else {}), **super().further_metrics(records)}

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        return [Shareable(f"The ratings are by {scorer}. The other scores use no judge.")]

    def metrics(self) -> Mapping[str, Metric]:
        return ROUGE

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        summary["notes"].append(Shareable(rouge_note(any_script=self.any_script)))
        return summary
