"""A conversation as the one text that a base model continues."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from medgauge.models.base import Model
from medgauge.utils.types import Part, Request, user

GAP = "\n\n"


def as_plain_text(request: Request) -> Request:
    """An answer follows its question after a space, and an empty line ends each other turn."""
    parts: list[Part] = []
    for place, message in enumerate(request.messages):
        if place:
            answers = (request.messages[place - 1].role, message.role) == ("user", "assistant")
            parts.append(_space_after(parts) if answers else GAP)
        parts += message.parts
    space = _space_after(parts)
    continuations = tuple(t if t[:1].isspace() else space + t for t in request.continuations)
    return replace(request, messages=(user(*joined(parts)),), continuations=continuations)


def plain_text_mark(model: Model) -> dict[str, bool]:
    """For its identity. A chat model's has none, so that its saved replies are still found."""
    return {"plain_text": True} if model.plain_text else {}


def end_of_reply(text: str, stop: Sequence[str]) -> int | None:
    """Where one of a request's `stop` texts ends the reply, if any does."""
    start = len(text) - len(text.lstrip())
    return min((at for mark in stop if (at := text.find(mark, start)) >= 0), default=None)


def _space_after(parts: Sequence[Part]) -> str:
    last = parts[-1] if parts else ""
    return "" if isinstance(last, str) and last[-1:].isspace() else " "


def joined(parts: Sequence[Part]) -> list[Part]:
    """With neighbouring texts as one."""
    merged: list[Part] = []
    for is_text, group in groupby(parts, key=lambda part: isinstance(part, str)):
        run = list(group)
        merged += ["".join(map(str, run))] if is_text else run
    return merged
