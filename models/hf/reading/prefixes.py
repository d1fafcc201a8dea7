"""The keys and values of earlier prompts, for a later one that begins with the same tokens."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from medgauge.models.local.continuations import shared_length


@dataclass(eq=False)
class Span:
    """The tokens that one prompt did not share with any before it."""

    tokens: Sequence[int]
    layers: list[tuple[Any, Any]] = field(default_factory=list)
    """Keys and values, as (head, token, feature). A pass fills them in, layer by layer."""


Prefix = list[tuple[Span, int]]
"""Spans, each with the number of its first tokens that count."""
Branch = tuple[Span | None, int, int]
"""The span that another leaves, the place in the prompt where it does, and its first token."""


def length_of(prefix: Prefix) -> int:
    return sum(count for _, count in prefix)


class Prefixes:
    """A tree, so that nobody has to say which part of a prompt is its examples."""

    def __init__(self, most_tokens: int) -> None:
        self.most_tokens = most_tokens
        self._spans: OrderedDict[Branch, Span] = OrderedDict()
        """The one used longest ago comes first, and each comes before the span that it leaves."""

    def __len__(self) -> int:
        return len(self._spans)

    def add(self, tokens: Sequence[int]) -> tuple[Prefix, Span]:
        """What is known of a prompt, and the rest, which the next pass must fill in.

        The rest always holds the last token, whose logits are wanted.
        """
        prefix: Prefix = []
        place, last = 0, len(tokens) - 1
        path: list[Branch] = [(None, 0, tokens[0])]
        while place < last and (span := self._spans.get(path[-1])):
            count = shared_length(span.tokens, tokens[place:last])
            prefix.append((span, count))
            place += count
            path.append((span, place, tokens[place]))
        rest = Span(tokens[place:])
        self._spans.setdefault(path[-1], rest)
        for branch in reversed(path):
            self._spans.move_to_end(branch)
        return prefix, rest

    def trim(self) -> None:
        held = sum(len(span.tokens) for span in self._spans.values())
        while held > self.most_tokens:
            held -= len(self._spans.popitem(last=False)[1].tokens)

    def clear(self) -> None:
        self._spans.clear()
