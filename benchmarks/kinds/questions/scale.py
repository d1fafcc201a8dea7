"""Questions that are all answered on one scale of whole numbers."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.questions.kind import ACCURACY, Questions
from medgauge.benchmarks.kinds.questions.prompts import further_requests, to_continue
from medgauge.metrics.answers import Reading
from medgauge.metrics.scores import Metric
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.types import Outcome, Reply
from medgauge.utils.types.golds import accepted, credits_of
from medgauge.utils.types.samples import Sample


class Scale(Questions):
    """A number from a fixed scale. With a gold from `with_credits`, rows get `partial_credit`."""

    brief_rows = True
    scale: Mapping[str, Sequence[str]]
    """Each point in order, with its wordings. The model sees the first, and may use any."""
    task: str
    """What the model is to rate. It stands between the question and the scale."""
    unsure: Mapping[str, Sequence[str]] = {}
    """A further point that abstains. --abstain offers it, and it is read in any case."""

    def default_prompts(self) -> dict[str, str]:
        request = "Reply with only the number."
        if self.options.reasoning:
            request = r"Think it through, then end with the number in \boxed{}."
        scale = ["{options}", request] * (self.options.scoring != "loglikelihood_text")
        text = "\n".join(["{question}\n", self.task, *scale])
        requests = further_requests(["en"])
        for point in self.unsure:
            requests["abstain"] = f"If you are not sure, give {point} as the number."
        return {
            "scale": to_continue(text, "en") if self.options.plain_text else text,
            "header": "",
            **requests,
            "judge_reader": super().default_prompts()["judge_reader"],
        }

    def checked(self, sample: Sample) -> Sample:
        if not sample.question:
            raise DataError("the question is blank")
        for point in credits_of(sample.gold) or [sample.answer]:
            if point not in self.scale:
                raise DataError(f"the gold answer {point!r} is none of {', '.join(self.scale)}")
        sample.options = {point: wordings[0] for point, wordings in self.scale.items()}
        sample.settle("scale", accepted(sample.answer, sample.gold)[0])
        return sample

    def check_items(self, samples: Sequence[Sample]) -> None:
        super().check_items(samples)
        if self.options.confidence == "logprobs" and max(map(len, self.scale)) > 1:
            raise SettingsError(
                f"--confidence logprobs needs answers of one token, and {self.name} has "
                f"{max(self.scale, key=len)}. Use --scoring loglikelihood or --confidence stated."
            )

    def prompt_fields(self, sample: Sample) -> dict[str, str]:
        points = "\n".join(f"{point}: {wordings[0]}" for point, wordings in self.scale.items())
        return {"question": sample.question, "options": points}

    def read_answer(self, sample: Sample, reply: Reply) -> Reading:
        from medgauge.metrics.parsing.scale import read_scale

        if reply.finish == "rejected":
            return Reading(None, "rejected")
        points = {**self.scale, **self.unsure}
        return read_scale(reply.text, points, cut_off=reply.finish == "length")

    def abstains(self, sample: Sample, reply: Reply) -> bool:
        is_unsure = bool(self.unsure) and self.read_answer(sample, reply).value in self.unsure
        return is_unsure or super().abstains(sample, reply)

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        credits = credits_of(sample.gold) or {sample.answer: 1.0}
        return {
            "partial_credit": credits.get(outcome.prediction or "", 0.0),
            "unsure": float(outcome.status == "abstained"),
        }

    def metrics(self) -> Mapping[str, Metric]:
        return ACCURACY
