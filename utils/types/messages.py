"""What goes to a model, and what comes back."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from medgauge.utils.media import Image
from medgauge.utils.types.values import JsonValue

Role = Literal["system", "user", "assistant", "tool"]
Finish = Literal["stop", "length", "rejected"]
Capability = Literal["images", "volumes", "video", "tools", "logprobs", "loglikelihoods"]
"""What a model may be able to do, beyond reading and writing text."""


@dataclass(frozen=True, slots=True)
class Volume:
    """The slices of a scan, in anatomical order."""

    slices: tuple[Image, ...]


@dataclass(frozen=True, slots=True)
class Video:
    frames: tuple[Image, ...]
    fps: float = 1.0
    """Of these frames, not of the file that they were taken from."""


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that the model may call. `parameters` is a JSON Schema."""

    name: str
    description: str = ""
    parameters: Mapping[str, JsonValue] = field(
        default_factory=lambda: {"type": "object", "properties": {}}
    )


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    id: str = ""
    malformed: str = ""
    """What the model wrote as the arguments, where that is no JSON object."""
    extra: Mapping[str, JsonValue] = field(default_factory=dict)
    """What the endpoint sent with the call and wants back, such as a signature of its reasoning."""

    @property
    def text(self) -> str:
        return f"{self.name}({self.malformed or json.dumps(self.arguments, ensure_ascii=False)})"


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: ToolCall
    text: str


Part = str | Image | Volume | Video | ToolCall | ToolResult
_NEEDS: dict[type, Capability] = {
    Image: "images",
    Volume: "volumes",
    Video: "video",
    ToolCall: "tools",
    ToolResult: "tools",
}


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        """Those that stand alone. A volume or a video holds its own."""
        return [part for part in self.parts if isinstance(part, Image)]

    @property
    def written(self) -> str:
        """Every part as text, with a mark such as <image> for what is no text."""
        return "".join(map(_written, self.parts))


def _written(part: Part) -> str:
    match part:
        case str():
            return part
        case Image():
            return "<image>\n"
        case Volume():
            return "<volume>\n"
        case Video():
            return "<video>\n"
        case ToolCall():
            return f"<tool call: {part.text}>"
        case ToolResult():
            return part.text


def user(*parts: Part) -> Message:
    """A user turn of texts and images, in the order that the model is to see them."""
    return Message("user", parts)


def system(text: str) -> Message:
    return Message("system", (text,))


def tool_result(call: ToolCall, text: str) -> Message:
    """The turn that answers one of a reply's tool calls."""
    return Message("tool", (ToolResult(call, text),))


@dataclass(frozen=True, slots=True)
class Sampling:
    max_new_tokens: int
    temperature: float = 0.0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Request:
    """A new field needs a default that means "as before", since saved replies are found by it."""

    messages: tuple[Message, ...]
    sampling: Sampling
    choices: Mapping[str, str] = field(default_factory=dict)
    """The answers by letter or name, for a model that ranks them and cannot read a prompt."""
    tools: tuple[Tool, ...] = ()
    continuations: tuple[str, ...] = ()
    """Texts whose log-likelihoods are wanted, in place of a written reply."""
    top_logprobs: int = 0
    """How many of the likeliest tokens to report at each place of the reply."""
    id: str = ""
    """Of the item."""
    stop: tuple[str, ...] = ()
    """The reply ends before the first of these texts that follows anything but white space."""

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    @property
    def videos(self) -> list[Video]:
        return [p for message in self.messages for p in message.parts if isinstance(p, Video)]

    @property
    def text(self) -> str:
        """The conversation as one text, with <image> where an image stands."""
        if len(self.messages) == 1:
            return self.messages[0].written
        return "\n\n".join(f"{message.role}: {message.written}" for message in self.messages)

    @property
    def needs(self) -> set[Capability]:
        parts = [p for message in self.messages for p in message.parts if not isinstance(p, str)]
        needs = {need for p in parts for kind, need in _NEEDS.items() if isinstance(p, kind)}
        if self.tools:
            needs.add("tools")
        if self.continuations:
            needs.add("loglikelihoods")
        if self.top_logprobs:
            needs.add("logprobs")
        return needs


@dataclass(frozen=True, slots=True)
class TokenLogprob:
    token: str
    logprob: float
    top: Mapping[str, float] = field(default_factory=dict)
    """The likeliest tokens at this place, with their log-probabilities."""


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
    tool_calls: Sequence[ToolCall] = ()
    logprobs: Sequence[TokenLogprob] = ()
    loglikelihoods: Sequence[float] = ()
    """One for each of the request's continuations."""
    token_details: Mapping[str, int] = field(default_factory=dict, hash=False)
    """Parts of the two counts, such as `cached` and `reasoning`, as a row's `tokens` names them."""
    scores: Mapping[str, float] = field(default_factory=dict, hash=False)
    """A classifier's score for each of the request's `choices`, or for each label."""

    @property
    def message(self) -> Message:
        """The reply as a turn, to send back with the next request."""
        return Message("assistant", (*([self.text] if self.text else []), *self.tool_calls))


Replies = Sequence[Reply]
Check = Callable[[Reply], bool]


class Chat(Protocol):
    """A model as a benchmark sees it. Settings, retries and storage lie behind it."""

    async def ask(
        self,
        *messages: Message,
        choices: Mapping[str, str] | None = None,
        check: Check | None = None,
        tools: Sequence[Tool] = (),
        top_logprobs: int = 0,
        fresh: bool = True,
        formerly: Sequence[Message] = (),
        stop: Sequence[str] = (),
    ) -> Reply:
        """Raises CallFailed when no reply comes, or none that passes `check`.

        A request that the item has made before is a call of its own, unless `fresh` is off.
        `formerly` is how an earlier release worded the request: a reply that is saved for those
        messages is used, and they are never sent.
        """
        ...

    async def loglikelihoods(
        self, *messages: Message, continuations: Sequence[str]
    ) -> Sequence[float]:
        """Of each continuation after the messages. Empty if the model rejects the request."""
        ...

    async def look_up(self, name: str, fetch: Callable[[], Awaitable[str]]) -> str:
        """What `fetch` gives, saved for this item like a reply, so that a rerun does not call it.

        `name` must hold all that shapes the text, as a URL does. `fetch` raises TransientError to
        be retried, CallFailed to fail the item, and RunStopped to stop the run.
        """
        ...

    def role(self, name: str) -> "Chat":
        """The model that plays one of the benchmark's `model_roles` for the same item."""
        ...
