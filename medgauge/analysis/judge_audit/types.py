"""What an audit's file holds."""

from typing import NotRequired, TypedDict

from medgauge.metrics.scores import Score
from medgauge.models.base import Identity
from medgauge.results.types import DataInfo


class CaseRow(TypedDict):
    id: str
    group: str
    probe: str
    question: str
    template: str
    gold: str
    """Or the criterion or statement that the answer is held against."""
    answer: str
    expected: bool
    accepted: bool | None
    """None where the judge gave no verdict."""
    judge: str | None
    error: NotRequired[str]
    second_accepted: NotRequired[bool | None]
    second_judge: NotRequired[str | None]
    second_error: NotRequired[str]


class ErrorRate(Score):
    errors: int


class ErrorRates(TypedDict):
    false_accepts: ErrorRate
    false_rejects: ErrorRate


class Probe(ErrorRate):
    counts: str
    """Which of the two errors it counts."""
    skipped: int
    unjudged: int
    passed: bool | None


class Agreement(TypedDict):
    kappa: Score
    disagreement: Score
    counts: dict[str, int]
    # Only against people, whose verdicts count as right.
    false_accepts: NotRequired[ErrorRate]
    false_rejects: NotRequired[ErrorRate]


class Findings(ErrorRates):
    passed: bool | None
    threshold: float
    items: int
    complete: bool
    probes: dict[str, Probe]
    agreement: dict[str, Agreement]
    """With `second_judge`, `verdicts` or `annotators`, by template where there are several."""
    warnings: list[str]
    sentence: str


class JurorFindings(Findings):
    judge: Identity


class Audit(Findings):
    format: int
    benchmark: str
    restricted: bool
    partial: bool
    data: DataInfo
    seed: int
    prompt: str
    judge: Identity
    second_judge: NotRequired[Identity]
    jurors: NotRequired[dict[str, JurorFindings]]
    """By role. The audit's own findings are then those of the majority."""
    cases: list[CaseRow]
