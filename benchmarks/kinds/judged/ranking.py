"""A differential diagnosis, in which a judge finds the place of the right one."""

from collections.abc import Mapping
from functools import partial

from medgauge.benchmarks.kinds.judged.asking import MATERIAL, ask_for
from medgauge.benchmarks.kinds.judged.base import Judged, Marks
from medgauge.metrics.parsing.verdicts import quoted, read_rank
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.stats.median import Median
from medgauge.utils.types import Chat
from medgauge.utils.types.samples import Sample

CUTS = (1, 3, 10)
MISS = 11
SCORES: dict[str, Metric] = {
    **{
        f"recall_at_{cut}": Mean(
            f"recall_at_{cut}",
            description=f"The share of cases whose diagnosis has a rank of {cut} or better.",
        )
        for cut in CUTS
    },
    "median_rank": Median(
        "rank",
        (1.0, float(MISS)),
        higher_is_better=False,
        description=f"The median rank of the right diagnosis, where a miss is {MISS}.",
    ),
}
DIFFERENTIAL = """\
{question}

List the ten most likely diagnoses, numbered from 1 to 10 with the likeliest first. Put one \
specific disease on each line, and give no explanation."""
RANK = f"""\
Find the confirmed diagnosis in a ranked list of diagnoses.
{MATERIAL}

Confirmed diagnosis, under one or more of its names: {{reference}}
List to search: {{reply}}

An entry matches if it names the same disease, by any name or abbreviation. An entry that is only \
a symptom or a broad group of diseases does not match, and nor does one that offers several \
different diseases. Count the entries from 1 in the order in which they are written, whatever \
numbers they bear.

Give your reason in a sentence or two. Then close with a line that is VERDICT: followed by the \
place of the first entry that matches, or by NONE if no entry does."""


class Differential(Judged):
    """Its samples have a case as their question, and the diagnosis's names as their `answer`."""

    templates = {"differential": DIFFERENTIAL}

    def default_prompts(self) -> dict[str, str]:
        return super().default_prompts() | {"rank": RANK}

    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks:
        prompt = self.prompt("rank", reference=quoted(sample.answer), reply=quoted(reply))
        rank, said = await ask_for(judge, prompt, partial(read_rank, miss=MISS))
        return _scores(rank), {"judge": said}

    def scores_of_silence(self) -> Mapping[str, float]:
        return _scores(MISS)

    def ideal_replies(self, sample: Sample) -> list[str]:
        return [f"1. {sample.answer}"]

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES


def _scores(rank: int) -> dict[str, float]:
    return {**{f"recall_at_{cut}": float(rank <= cut) for cut in CUTS}, "rank": float(rank)}
