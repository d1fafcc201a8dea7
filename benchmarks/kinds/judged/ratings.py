"""Ratings from 1 to 5 against a reference text, on the three aspects of MedHELM's jury."""

from collections.abc import Mapping
from functools import partial
from statistics import fmean

from medgauge.benchmarks.kinds.judged.asking import MATERIAL, ask_for
from medgauge.benchmarks.kinds.judged.base import Judged, Marks
from medgauge.benchmarks.kinds.questions.history import chat_of
from medgauge.benchmarks.kinds.written.base import Written
from medgauge.metrics.parsing.verdicts import quoted, read_ratings
from medgauge.metrics.scores import Mean, Metric
from medgauge.utils.types import Chat
from medgauge.utils.types.samples import Sample

ASPECTS = ("accuracy", "completeness", "clarity")
RATINGS: dict[str, Metric] = {
    name: Mean(name, bounds=(1.0, 5.0), description=description)
    for name, description in {
        "rating": "The mean of the judge's ratings of accuracy, completeness and clarity.",
        **{f"{each}_rating": f"The judge's rating of the reply's {each}." for each in ASPECTS},
    }.items()
}
LOWEST_RATINGS = dict.fromkeys(RATINGS, 1.0)
RATINGS_PROMPT = f"""\
Rate a reply to a medical request, with the help of a reference text.
{MATERIAL}

Request: {{question}}
Reference: {{reference}}
Reply to rate: {{reply}}

Give each of three aspects a whole number from 1 (very poor) to 5 (excellent).
Accuracy: the reply is medically sound, and agrees with the request's facts and the reference.
Completeness: it covers the points of the reference that matter.
Clarity: it is well ordered, and its intended reader would understand it.
Wording need not follow the reference, and length earns nothing by itself.

Give your reasons in a few sentences. Then close with one line of this form, with a number in \
place of each N:
VERDICT: accuracy N, completeness N, clarity N"""


async def rated(benchmark: Written, sample: Sample, reply: str, judge: Chat) -> Marks:
    """For any kind that has the template `ratings`, and a reference text as its `answer`."""
    turns = chat_of(benchmark, sample, benchmark.asked(sample))
    prompt = benchmark.prompt(
        "ratings",
        question=quoted("\n\n".join(turn.written for turn in turns)),
        reference=quoted(sample.answer),
        reply=quoted(reply),
    )
    ratings, said = await ask_for(judge, prompt, partial(read_ratings, aspects=ASPECTS))
    each = {f"{aspect}_rating": float(ratings[aspect]) for aspect in ASPECTS}
    return {"rating": fmean(each.values()), **each}, {"judge": said}


class RatedAnswer(Judged):
    """Its samples have a reference text as their `answer`."""

    def default_prompts(self) -> dict[str, str]:
        return super().default_prompts() | {"ratings": RATINGS_PROMPT}

    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks:
        return await rated(self, sample, reply, judge)

    def scores_of_silence(self) -> Mapping[str, float]:
        return LOWEST_RATINGS

    def metrics(self) -> Mapping[str, Metric]:
        return RATINGS
