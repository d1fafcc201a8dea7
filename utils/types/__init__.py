"""What benchmarks, models and the runner hand to each other."""

from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, get_args

from medgauge.utils.media import Image

Json = dict[str, Any]
Record = MutableMapping[str, Any]
"""A row of results.json: one item and repeat. docs/results.md lists the keys."""

Status = Literal["ok", "unparsed", "truncated", "rejected", "failed", "judge_failed"]
STATUSES: tuple[Status, ...] = get_args(Status)
UNSCORED: tuple[Status, ...] = ("failed", "judge_failed")
"""Faults of ours or of a service. They say nothing about the model, so they stay out of scores."""

CoordinateSpace = Literal["pixels", "resized", "unit", "percent", "thousand"]
Role = Literal["system", "user", "assistant"]
Finish = Literal["stop", "length", "rejected"]


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    parts: tuple[str | Image, ...]

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        return [part for part in self.parts if isinstance(part, Image)]


def user(*parts: str | Image) -> Message:
    """A user turn of texts and images, in the order that the model is to see them."""
    return Message("user", parts)


@dataclass(frozen=True, slots=True)
class Sampling:
    max_new_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    sampling: Sampling
    choices: Mapping[str, str] = field(default_factory=dict)
    """The options by letter, for a model that ranks them and cannot read a prompt."""

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    @property
    def text(self) -> str:
        """The conversation as one text, with <image> where an image stands."""
        turns = [
            "".join(part if isinstance(part, str) else "<image>\n" for part in message.parts)
            for message in self.messages
        ]
        if len(turns) == 1:
            return turns[0]
        roles = (message.role for message in self.messages)
        return "\n\n".join(f"{role}: {turn}" for role, turn in zip(roles, turns, strict=True))


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str = ""
    finish: Finish = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    image_sizes: Sequence[Sequence[int]] = ()
    """Width and height of each image as the model saw it, where the engine knows them."""
    notes: Sequence[str] = ()
    """Each way in which the engine departed from the request, or its reason for rejecting it."""


Transcript = Sequence[Reply]


class Chat(Protocol):
    """A model or a judge as a benchmark sees it. Settings, retries and storage lie behind it."""

    async def ask(
        self,
        *messages: Message,
        choices: Mapping[str, str] | None = None,
        check: Callable[[Reply], bool] | None = None,
    ) -> Reply:
        """Raises CallFailed when no reply comes, or none that passes `check`."""
        ...


@dataclass(frozen=True, slots=True)
class Outcome:
    """One item's result. A metric skips the items that lack its key in `scores`."""

    status: Status
    prediction: str | None = None
    correct: bool | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further keys for the item's row in results.json."""


def status_of(reply: Reply, *, answered: bool) -> Status:
    """The status of a reply from which an answer was, or was not, read."""
    if reply.finish == "rejected":
        return "rejected"
    if answered:
        return "ok"
    return "truncated" if reply.finish == "length" else "unparsed"
