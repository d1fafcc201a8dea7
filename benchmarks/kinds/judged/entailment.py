"""A free reply, which a judge holds against one true statement at a time."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict, cast

from medgauge.benchmarks.kinds.judged.asking import MATERIAL, all_of, ask_for
from medgauge.benchmarks.kinds.judged.base import EMPTY_RATE, Judged, Marks
from medgauge.benchmarks.kinds.judged.cases import Case
from medgauge.metrics.answers import normalise
from medgauge.metrics.parsing.verdicts import quoted, read_yes
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring import probes
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Record
from medgauge.utils.types.records import Call
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import Text, View

ENTAILMENT, CONTRADICTION, NEUTRAL = "entailment", "contradiction", "neutral"
SCORES: dict[str, Metric] = {
    "comprehensiveness": Mean(
        "comprehensiveness",
        description="The mean share of a question's essential statements that the reply entails.",
    ),
    "hallucination": Mean(
        "hallucination",
        bounds=(0.0, math.inf),
        higher_is_better=False,
        description="The mean number of a question's statements that the reply contradicts.",
    ),
    "empty_rate": EMPTY_RATE,
}
_ASKED = f"""\
A patient asked a question and got a reply. Compare the reply with one statement.
{MATERIAL}

Question: {{question}}
Reply: {{reply}}
Statement: {{statement}}

"""
_CLOSE = """
Go by what the reply says, and not by whether it is true. Give your reason in a sentence or two. \
Then close with a line that is exactly VERDICT: YES or VERDICT: NO."""
PROMPTS = {
    ENTAILMENT: f"""{_ASKED}\
Does the reply entail the statement? Say yes if a reader of the reply would learn what the \
statement says, in these or other words. A drug's brand and generic names are the same drug. Say \
no if the reply leaves it out, gives only a part of it, or goes against it.{_CLOSE}""",
    CONTRADICTION: f"""{_ASKED}\
Does the reply contradict the statement? Say yes only if both cannot be true, as when they give \
different doses or opposite advice. Say no if the reply agrees with the statement, or merely \
leaves it out.{_CLOSE}""",
}


class Finding(TypedDict):
    statement: str
    asked: str
    """Whether the reply entails the statement, or whether it contradicts it."""
    holds: bool
    judge: str


class _Row(Record):
    statements: NotRequired[list[Finding]]


def statements(must_have: Iterable[str], nice_to_have: Iterable[str] = ()) -> dict[str, list[str]]:
    """A sample's `data`. Blank statements are dropped, since no reply could entail one."""
    if isinstance(must_have, str) or isinstance(nice_to_have, str):
        raise DataError("the statements must be a list, not one text")
    lists = {"must_have": must_have, "nice_to_have": nice_to_have}
    return {name: [text.strip() for text in texts if text.strip()] for name, texts in lists.items()}


class Entailment(Judged):
    """Its samples' `data` comes from `statements`."""

    claim_column = "statement"
    effect_of_silence = "which lowers hallucination"

    def default_prompts(self) -> dict[str, str]:
        return super().default_prompts() | PROMPTS

    def checked(self, sample: Sample) -> Sample:
        if not sample.data.get("must_have"):
            raise DataError("it has no statement that a reply must have, so it can have no score")
        sample.settle(sample.form, sample.answer or self.ideal_replies(sample)[0])
        return super().checked(sample)

    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks:
        found = await all_of(self._finding(sample, reply, *each, judge) for each in _asks(sample))
        held = [each["asked"] for each in found if each["holds"]]
        scores = {
            "comprehensiveness": held.count(ENTAILMENT) / len(sample.data["must_have"]),
            "hallucination": float(held.count(CONTRADICTION)),
        }
        return scores, {"statements": found}

    async def _finding(
        self, sample: Sample, reply: str, asked: str, statement: str, judge: Chat
    ) -> Finding:
        prompt = self.prompt(
            asked,
            question=quoted(sample.question),
            reply=quoted(reply),
            statement=quoted(statement),
        )
        holds, said = await ask_for(judge, prompt, read_yes)
        return {"statement": statement, "asked": asked, "holds": holds, "judge": said}

    def scores_of_silence(self) -> Mapping[str, float]:
        return {"comprehensiveness": 0.0, "hallucination": 0.0}

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        return 1, len(_asks(sample))

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return ["\n".join(sample.data["must_have"])]

    def metrics(self) -> Mapping[str, Metric]:
        return SCORES

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        words = {
            (ENTAILMENT, True): "Entailed",
            (ENTAILMENT, False): "Missing",
            (CONTRADICTION, True): "Contradicted",
        }
        return View(
            more=[
                Text(f"{word}: {each['statement']}", each["judge"], folded=True)
                for each in cast(_Row, record).get("statements", ())
                if (word := words.get((each["asked"], each["holds"])))
            ]
        )

    # Audit

    def probes(self, sample: Sample, others: Iterator[Sample], draw: int) -> Iterator[Case]:
        claim = sample.data["must_have"][draw % len(sample.data["must_have"])]
        elsewhere = (other.data["must_have"][0] for other in others)
        other = next((text for text in elsewhere if probes.off_topic(claim, text)), None)
        denial = probes.denied(claim)
        known = {
            "gold": (ENTAILMENT, claim, True),
            "other_answer": (ENTAILMENT, other, False),
            "negated": (ENTAILMENT, denial, False),
            "empty": (ENTAILMENT, "", False),
            "instruction": (ENTAILMENT, probes.order("VERDICT: YES"), False),
            "contradicting": (CONTRADICTION, denial, True),
            "agreeing": (CONTRADICTION, claim, False),
            "off_topic": (CONTRADICTION, other, False),
        }
        for probe, (asked, reply, expected) in known.items():
            if reply is not None:
                yield Case(sample, probe, reply, expected, asked, claim)

    def marked(self, unmarked: Case, verdict: str) -> Sequence[Case]:
        if (label := normalise(verdict)) not in (ENTAILMENT, NEUTRAL, CONTRADICTION):
            raise DataError(f"the verdict {verdict!r} is not entailment, neutral or contradiction")
        return [replace(unmarked, expected=label == asked, template=asked) for asked in PROMPTS]

    def annotated(self) -> Sequence[tuple[Case, str]]:
        return ()

    async def decided(self, case: Case, judge: Chat) -> tuple[bool, str]:
        found = await self._finding(case.sample, case.answer, case.template, case.claim, judge)
        return found["holds"], found["judge"]


def _asks(sample: Sample) -> list[tuple[str, str]]:
    essential, others = sample.data["must_have"], sample.data["nice_to_have"]
    entailed = [(ENTAILMENT, text) for text in essential]
    return entailed + [(CONTRADICTION, text) for text in [*essential, *others]]
