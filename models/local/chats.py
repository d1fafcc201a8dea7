"""Fits a conversation to what a family can take, for any engine, and says what that changed."""

from collections.abc import Sequence
from dataclasses import replace

from medgauge.models.families import Family
from medgauge.utils.characters import HALF_A_CHARACTER
from medgauge.utils.media import Image
from medgauge.utils.types import Json, Message, Request

Messages = tuple[Message, ...]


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


def shaping(family: Family) -> Json:
    """What `shape` does for this family, for `Model.identity`. Empty when it does nothing."""
    rules = {
        "max_images": family.max_images,
        "one_turn": family.one_turn,
        "no_system_turn": not family.system_turn,
        "images_first": family.images_first,
    }
    return {name: value for name, value in rules.items() if value}


def _mended(messages: Messages) -> Messages:
    """A reply may be cut inside a surrogate pair, which no judge's engine can encode."""

    def mend(part: str | Image) -> str | Image:
        return HALF_A_CHARACTER.sub("\ufffd", part) if isinstance(part, str) else part

    return tuple(Message(message.role, tuple(map(mend, message.parts))) for message in messages)


def _first_images(messages: Messages, limit: int) -> Messages:
    kept, seen = [], 0
    for message in messages:
        parts = []
        for part in message.parts:
            seen += isinstance(part, Image)
            if isinstance(part, str) or seen <= limit:
                parts.append(part)
        kept.append(Message(message.role, tuple(parts)))
    return tuple(kept)


def _as_one_turn(messages: Messages) -> Messages:
    system = tuple(message for message in messages if message.role == "system")
    turns = [message for message in messages if message.role != "system"]
    if len(turns) < 2:
        return messages
    parts: list[str | Image] = []
    for turn in turns:
        gap = "\n\n" if parts else ""
        parts += [f"{gap}{turn.role.capitalize()}: ", *turn.parts]
    return (*system, Message("user", tuple(parts)))


def _without_system(messages: Messages) -> Messages:
    system = "".join(f"{message.text}\n\n" for message in messages if message.role == "system")
    if not system:
        return messages
    first, *rest = (message for message in messages if message.role != "system")
    if first.role != "user":
        return (Message("user", (system.rstrip(),)), first, *rest)
    return (Message("user", _after_leading_images(system, first.parts)), *rest)


def _after_leading_images(text: str, parts: Sequence[str | Image]) -> tuple[str | Image, ...]:
    at = next((n for n, part in enumerate(parts) if isinstance(part, str)), len(parts))
    return (*parts[:at], text, *parts[at:])


def _images_first(messages: Messages) -> Messages:
    return tuple(
        Message(message.role, tuple(sorted(message.parts, key=lambda part: isinstance(part, str))))
        for message in messages
    )
