"""What a kind gives `audit`, so that its judge can be tested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from medgauge.metrics.answers import normalise
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat
from medgauge.utils.types.samples import Sample

VERDICTS = {
    **dict.fromkeys(["correct", "right", "yes", "true", "1", "1.0", "met"], True),
    **dict.fromkeys(["incorrect", "wrong", "no", "false", "0", "0.0", "not met", "unmet"], False),
}


@dataclass(frozen=True)
class Case:
    """A question to the judge whose answer is known."""

    sample: Sample
    probe: str
    answer: str
    """What the judge is given as the model's reply."""
    expected: bool = False
    template: str = "judge"
    claim: str = ""
    """The criterion or statement that the reply is held against, if not the item's gold."""
    points: float = 1


@runtime_checkable
class ChecksClaims(Protocol):
    """A kind whose judge says yes or no of a reply and one criterion or statement at a time."""

    @property
    def claim_column(self) -> str:
        """What a table of verdicts calls a claim."""
        ...

    def probes(self, sample: Sample, others: Iterator[Sample], draw: int) -> Iterator[Case]:
        """At most one of each probe. `others` are items in a random order, and `draw` is random."""
        ...

    def marked(self, unmarked: Case, verdict: str) -> Sequence[Case]:
        """What a person's verdict on the case's answer and claim settles, or DataError."""
        ...

    def annotated(self) -> Sequence[tuple[Case, str]]:
        """The arguments of `marked` for each verdict that the benchmark's authors published."""
        ...

    async def decided(self, case: Case, judge: Chat) -> tuple[bool, str]:
        """The judge's verdict, and its whole reply."""
        ...


def yes_or_no(verdict: str, words: str) -> bool:
    if (known := VERDICTS.get(normalise(verdict))) is None:
        raise DataError(f"the verdict {verdict!r} is not {words}")
    return known
