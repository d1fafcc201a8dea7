"""The key under which a reply is saved: all that shaped it.

Changing the key of an existing request makes every user pay for their saved replies again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, fields
from functools import cache
from operator import attrgetter
from typing import Any

from medgauge.models.base import Identity
from medgauge.utils.io.hashing import digester
from medgauge.utils.media import Image
from medgauge.utils.types import Message, Request, Sampling

IN_FORMAT_1: Mapping[type, Sequence[str]] = {
    Request: ("id", "messages", "choices", "sampling"),
    Message: ("role", "parts"),
    Sampling: ("max_new_tokens", "temperature", "top_p", "repetition_penalty", "seed"),
}
"""These stand by position. Any other field stands by name, unless it is at its default."""


def call_key(identity: Identity, repeat: int, request: Request) -> str:
    item, *rest = _form(Request).positional(request)
    return _digest([identity, item, repeat, *rest])


class _Form:
    """How one dataclass stands in a key. It is worked out once, since every call needs it."""

    def __init__(self, kind: Any) -> None:
        fixed = IN_FORMAT_1.get(kind, ())
        floats = {field.name for field in fields(kind) if field.type is float}
        self._fixed = attrgetter(*fixed) if fixed else None
        self._floats = [place for place, name in enumerate(fixed) if name in floats]
        self._defaults = [(f.name, _default(f)) for f in fields(kind) if f.name not in fixed]

    def positional(self, value: object) -> list[object]:
        values = list(self._fixed(value)) if self._fixed else []
        for place in self._floats:  # A temperature of 0 and one of 0.0 are the same.
            values[place] = float(values[place])
        if self._defaults and (added := self.named(value)):
            values.append(added)
        return values

    def named(self, value: object) -> dict[str, object]:
        return {
            name: given
            for name, default in self._defaults
            if (given := getattr(value, name)) != default
        }


_form = cache(_Form)


def _default(field: Field[object]) -> object:
    return field.default if field.default_factory is MISSING else field.default_factory()


def _as_json(value: object) -> object:
    kind: type = type(value)
    if kind in IN_FORMAT_1:
        return _form(kind).positional(value)
    if isinstance(value, Image):
        return {"image": value.digest()}
    if isinstance(value, Mapping):
        return dict(value)
    return {kind.__name__: _form(kind).named(value)}


_digest = digester(_as_json)
