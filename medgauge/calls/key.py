"""The key under which a reply is saved: all that shaped it.

Changing the key of an existing request makes every user pay for their saved replies again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import Any

from medgauge.models.base import Identity
from medgauge.utils.io.hashing import digest
from medgauge.utils.media import Image
from medgauge.utils.types import Message, Request, Sampling

IN_FORMAT_1: Mapping[type, Sequence[str]] = {
    Request: ("id", "messages", "choices", "sampling"),
    Message: ("role", "parts"),
    Sampling: ("max_new_tokens", "temperature", "top_p", "repetition_penalty", "seed"),
}
"""These stand by position. Any other field stands by name, unless it is at its default."""


def call_key(identity: Identity, repeat: int, request: Request) -> str:
    item, *rest = _positional(request)
    return digest([identity, item, repeat, *rest])


def _positional(value: object) -> list[object]:
    kind: type = type(value)
    names, floats = IN_FORMAT_1[kind], _float_fields(kind)
    fixed = [float(getattr(value, n)) if n in floats else _plain(getattr(value, n)) for n in names]
    added = _named(value)
    return [*fixed, added] if added else [*fixed]


def _named(value: object) -> dict[str, object]:
    kind: type = type(value)
    return {
        name: _plain(given)
        for name, default in _named_fields(kind).items()
        if (given := getattr(value, name)) != default
    }


def _plain(value: object) -> object:
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if type(value) in IN_FORMAT_1:
        return _positional(value)
    if isinstance(value, Image):
        return {"image": value.digest()}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return {type(value).__name__: _named(value)} if is_dataclass(value) else value


@cache
def _named_fields(kind: Any) -> dict[str, object]:
    """With their defaults."""
    return {f.name: _default(f) for f in fields(kind) if f.name not in IN_FORMAT_1.get(kind, ())}


def _default(field: Field[object]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


@cache
def _float_fields(kind: Any) -> set[str]:
    """So that a temperature of 0 and one of 0.0 are the same."""
    return {field.name for field in fields(kind) if field.type is float}
