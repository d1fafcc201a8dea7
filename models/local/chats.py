"""Fits a conversation to what a family can take, for any engine, and says what that changed."""

import json
from collections.abc import Sequence
from dataclasses import replace

from medgauge.models.families import Family
from medgauge.utils.characters import HALF_A_CHARACTER
from medgauge.utils.errors import CallFailed
from medgauge.utils.media import Image
from medgauge.utils.types import (
    JsonValue,
    Message,
    Part,
    Request,
    ToolCall,
    ToolResult,
    Video,
    Volume,
)

Messages = tuple[Message, ...]
Media = Image | Volume | Video


def shape(request: Request, family: Family) -> tuple[Request, list[str]]:
    """The request as the family takes it, and a note of each departure, for `Reply.notes`."""
    steps = [
        (family.one_turn, _as_one_turn, "the turns were joined into one"),
        (not family.system_turn, _without_system, "the system text joined the first user turn"),
        (family.images_first, _images_first, "images were moved before the text"),
        (True, _mended, "half a character was replaced"),
    ]
    messages, notes = request.messages, []
    if family.max_images and len(request.images) > family.max_images:
        messages = _first_images(messages, family.max_images)
        notes.append(f"only the first {family.max_images} of {len(request.images)} images went in")
    for wanted, step, note in steps:
        if wanted and (changed := step(messages)) != messages:
            messages = changed
            notes.append(note)
    return replace(request, messages=messages), notes


def shaping(family: Family) -> dict[str, JsonValue]:
    """What `shape` does for this family, for `Model.identity`. Empty when it does nothing."""
    rules = {
        "max_images": family.max_images,
        "one_turn": family.one_turn,
        "no_system_turn": not family.system_turn,
        "images_first": family.images_first,
    }
    return {name: value for name, value in rules.items() if value}


def texts_and_images(message: Message) -> list[str | Image]:
    """The parts of a turn in which an engine can write no other kind."""
    parts = []
    for part in message.parts:
        if not isinstance(part, str | Image):
            kind = type(part).__name__
            raise CallFailed(f"this model takes no {kind} in a turn of the role {message.role}")
        parts.append(part)
    return parts


def _mended(messages: Messages) -> Messages:
    """A reply may be cut inside a surrogate pair, which no judge's engine can encode."""
    return tuple(Message(turn.role, tuple(map(_mended_part, turn.parts))) for turn in messages)


def _mended_part(part: Part) -> Part:
    match part:
        case str():
            return _mended_text(part)
        case ToolCall():
            return _mended_call(part)
        case ToolResult():
            return ToolResult(_mended_call(part.call), _mended_text(part.text))
    return part


def _mended_call(call: ToolCall) -> ToolCall:
    arguments = json.dumps(dict(call.arguments), ensure_ascii=False)
    if HALF_A_CHARACTER.search(arguments):
        call = replace(call, arguments=json.loads(_mended_text(arguments)))
    return replace(call, name=_mended_text(call.name), malformed=_mended_text(call.malformed))


def _mended_text(text: str) -> str:
    return HALF_A_CHARACTER.sub("\ufffd", text)


def _first_images(messages: Messages, limit: int) -> Messages:
    kept, seen = [], 0
    for message in messages:
        parts = []
        for part in message.parts:
            seen += isinstance(part, Image)
            if not isinstance(part, Image) or seen <= limit:
                parts.append(part)
        kept.append(Message(message.role, tuple(parts)))
    return tuple(kept)


def _as_one_turn(messages: Messages) -> Messages:
    system = tuple(message for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if len(turns) < 2:
        return messages
    parts: list[Part] = []
    for turn in turns:
        gap = "\n\n" if parts else ""
        parts += [f"{gap}{turn.role.capitalize()}: ", *turn.parts]
    return (*system, Message("user", tuple(parts)))


def _without_system(messages: Messages) -> Messages:
    turns = [message for message in messages if message.role == "system"]
    if not turns:
        return messages
    text = "".join(f"{turn.text}\n\n" for turn in turns)
    shown = [part for turn in turns for part in turn.parts if not isinstance(part, str)]
    first, *rest = (message for message in messages if message.role != "system")
    if first.role != "user":
        return (Message("user", (*shown, text.rstrip())), first, *rest)
    return (Message("user", _after_leading_media(text, (*shown, *first.parts))), *rest)


def _after_leading_media(text: str, parts: Sequence[Part]) -> tuple[Part, ...]:
    at = next((n for n, part in enumerate(parts) if not isinstance(part, Media)), len(parts))
    return (*parts[:at], text, *parts[at:])


def _images_first(messages: Messages) -> Messages:
    return tuple(
        Message(turn.role, tuple(sorted(turn.parts, key=lambda part: not isinstance(part, Media))))
        for turn in messages
    )
