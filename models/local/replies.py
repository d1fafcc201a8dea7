"""A reply's text and its tokens' log-probabilities, kept in step with each other."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from medgauge.models.local.plain_text import end_of_reply
from medgauge.utils.types import Reply, TokenLogprob

Decode = Callable[[Sequence[int]], str]


class Step(NamedTuple):
    """The log-probability of a written token, and those of the likeliest tokens by id."""

    logprob: float
    top: Mapping[int, float]


def cut_at_stop(reply: Reply, stop: Sequence[str]) -> Reply:
    end = end_of_reply(reply.text, stop)
    if end is None or reply.finish == "rejected":
        return reply
    # An endpoint's tokens may begin with reasoning that is no part of the text.
    left = end + max(0, "".join(each.token for each in reply.logprobs).rfind(reply.text))
    kept = []
    for each in reply.logprobs:
        if left <= 0:
            break
        kept.append(replace(each, token=each.token[:left]))
        left -= len(each.token)
    return replace(reply, text=reply.text[:end], finish="stop", logprobs=tuple(kept))


def has_stopped(tokens: Sequence[int], stop: Sequence[str], decode: Decode) -> bool:
    """It is asked at every token, so the whole reply is decoded only if its end looks likely."""
    if not stop:
        return False
    tail = decode(tokens[-1 - max(len(mark.encode()) for mark in stop) :])
    return any(mark in tail for mark in stop) and end_of_reply(decode(tokens), stop) is not None


def spelled(
    tokens: Sequence[int], steps: Sequence[Step], decode: Decode, name: Callable[[int], str]
) -> list[TokenLogprob]:
    """Each token as the text that it adds. `name` is for a rival that would add none.

    A token decoded alone may lose its space, or be part of a character. So each is decoded after
    the one before it, and a character goes to the token that completes it.
    """
    text, written, start, done = decode(tokens), 0, 0, 0
    found = []
    for place, step in enumerate(steps):
        known = len(decode(tokens[start:done]))
        added = {
            token: decode([*tokens[start:place], token])[known:]
            for token in {tokens[place], *step.top}
        }
        piece = text[written:] if place == len(steps) - 1 else added[tokens[place]]
        if piece and text.startswith(piece, written):
            written, start, done = written + len(piece), done, place + 1
        else:
            piece = ""
        rivals = [(added[token] or name(token), value) for token, value in step.top.items()]
        found.append(TokenLogprob(piece, step.logprob, by_text(rivals)))
    return found


def by_text(rivals: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Tokens that read the same share one entry, with the sum of their probabilities."""
    top: dict[str, float] = {}
    for text, value in rivals:
        if text in top:
            low, high = sorted((top[text], value))
            top[text] = high + math.log1p(math.exp(low - high))
        elif math.isfinite(value):
            top[text] = value
    return top


def too_long(context: int, prompt_tokens: int = 0) -> Reply:
    note = f"the prompt does not fit the model's context of {context} tokens"
    return Reply("", finish="rejected", prompt_tokens=prompt_tokens, notes=[note])
