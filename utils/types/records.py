"""An item's result: as a kind gives it, and as results.json holds it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict, get_args

from medgauge.utils.types.messages import Finish, Reply, Role

MODEL, JUDGE = "model", "judge"
"""The roles that every run knows. A jury is the judge, and then `judge_2`, `judge_3` and so on."""
_JUROR = re.compile(rf"{JUDGE}(_\d+)?")


def is_juror(role: str) -> bool:
    return bool(_JUROR.fullmatch(role))


def jurors(roles: Iterable[str]) -> list[str]:
    return list(filter(is_juror, roles))


Status = Literal["ok", "unparsed", "truncated", "rejected", "failed", "judge_failed", "abstained"]
STATUSES: tuple[Status, ...] = get_args(Status)
UNSCORED: tuple[Status, ...] = ("failed", "judge_failed")
"""Faults of ours or of a service. They say nothing about the model, so they stay out of scores."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """One item's result. A metric skips the items that lack its key in `scores`."""

    status: Status
    prediction: str | None = None
    correct: bool | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    details: Mapping[str, object] = field(default_factory=dict)
    """Further keys for the item's row in results.json."""


def status_of(reply: Reply, *, answered: bool) -> Status:
    """The status of a reply from which an answer was, or was not, read."""
    if reply.finish == "rejected":
        return "rejected"
    if answered:
        return "ok"
    return "truncated" if reply.finish == "length" else "unparsed"


class Tokens(TypedDict):
    prompt: int
    completion: int
    cached: NotRequired[int]
    """Of the prompt's, those that the provider read from its cache."""
    reasoning: NotRequired[int]
    """Of the completion's."""
    # Those of them that went through a batch job.
    batch_prompt: NotRequired[int]
    batch_completion: NotRequired[int]
    batch_cached: NotRequired[int]


class Sent(TypedDict):
    role: Role
    content: str


class Call(TypedDict):
    """One call in an item's transcript."""

    role: str
    """Who was asked: "model", "judge", or one of the benchmark's roles."""
    continues: bool
    """Whether the request opens with this role's last request and reply, which are left out."""
    messages: list[Sent]
    response: str | None
    """The reply's text and tool calls. None where the call failed."""


def is_one_turn(transcript: Sequence[Call]) -> bool:
    """Whether a row's `prompt`, `response` and `judge` tell all that happened."""
    return [call["role"] for call in transcript if not is_juror(call["role"])] in ([], [MODEL])


class Vote(TypedDict):
    """What one juror made of an item."""

    status: Status
    prediction: str | None
    correct: bool | None
    scores: dict[str, float]
    details: dict[str, object]
    """The row's further keys in which this juror differs from the jury."""


class Record(TypedDict):
    """A row of results.json: one item and repeat. A kind adds keys through `Outcome.details`."""

    id: str
    repeat: int
    group: str
    tags: Mapping[str, str]
    status: Status
    answer: str
    prediction: str | None
    correct: bool | None
    scores: dict[str, float]
    finish: Finish | None
    content_hash: str
    tokens: Tokens
    gold: NotRequired[object]
    rule: NotRequired[str]
    """How the prediction was read from the reply."""
    options: NotRequired[Mapping[str, str]]
    confidence: NotRequired[float]
    """The model's probability that its answer is right."""
    notes: NotRequired[list[str]]
    error: NotRequired[str]
    images_cut: NotRequired[int]
    judge_tokens: NotRequired[Tokens]
    role_tokens: NotRequired[dict[str, Tokens]]
    jury: NotRequired[dict[str, Vote]]
    # The rest is in BULKY.
    response: NotRequired[str | None]
    prompt: NotRequired[str | None]
    images: NotRequired[list[str]]
    reasoning: NotRequired[str]
    judge: NotRequired[str | None]
    transcript: NotRequired[list[Call]]
    report_view: NotRequired[object]


BULKY = ("response", "prompt", "images", "reasoning", "judge", "transcript", "report_view")
"""The keys that can wait on disk. A row's other keys make its brief."""


def scored(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record["status"] not in UNSCORED]
