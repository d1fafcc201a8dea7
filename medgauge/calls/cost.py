"""The tokens of replies, a guess at those of a request, and what they cost."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import cast

from medgauge.utils.types import Reply, Request
from medgauge.utils.types.records import Tokens

BATCH_SHARE = 0.5
"""Of the usual price, at OpenAI and Azure."""
BYTES_A_TOKEN = 4
TURN_TOKENS = 8
"""What a chat template adds to a turn."""
PIXELS_A_TOKEN = 750
IMAGE_TOKENS = (85, 1600)
"""The least and the most, since providers scale a large image down."""
IMAGE_MARGIN = 3


@dataclass(frozen=True)
class Prices:
    """Of a million tokens."""

    prompt: float
    completion: float
    cached: float

    def of(self, tokens: Tokens) -> float:
        whole = self._sum(tokens["prompt"], tokens["completion"], tokens.get("cached", 0))
        batched = self._sum(
            tokens.get("batch_prompt", 0),
            tokens.get("batch_completion", 0),
            tokens.get("batch_cached", 0),
        )
        return (whole - (1 - BATCH_SHARE) * batched) / 1e6

    def _sum(self, prompt: int, completion: int, cached: int) -> float:
        return (prompt - cached) * self.prompt + cached * self.cached + completion * self.completion


def tokens_of(replies: Iterable[Reply]) -> Tokens:
    tokens = {"prompt": 0, "completion": 0}
    for reply in replies:
        tokens["prompt"] += reply.prompt_tokens
        tokens["completion"] += reply.completion_tokens
        for name, count in reply.token_details.items():
            tokens[name] = tokens.get(name, 0) + count
    return cast(Tokens, tokens)


def total(spent: Iterable[Tokens]) -> Tokens:
    tokens = Counter(prompt=0, completion=0)
    for each in spent:
        tokens.update(cast(dict[str, int], each))
    return cast(Tokens, dict(tokens))


def in_a_batch(tokens: Tokens) -> Tokens:
    batched = tokens.copy()
    batched["batch_prompt"], batched["batch_completion"] = tokens["prompt"], tokens["completion"]
    if "cached" in tokens:
        batched["batch_cached"] = tokens["cached"]
    return batched


def from_a_batch(reply: Reply) -> Reply:
    counts = cast(dict[str, int], in_a_batch(tokens_of([reply])))
    details = {name: n for name, n in counts.items() if n and name not in ("prompt", "completion")}
    return replace(reply, token_details=details)


def guessed_prompt(request: Request) -> int:
    """Without a tokenizer, which an API does not give out."""
    text = math.ceil(_bytes(request) / BYTES_A_TOKEN)
    return readings(request) * (text + TURN_TOKENS * len(request.messages) + _images(request))


def longest_prompt(request: Request) -> int:
    """No token is shorter than a byte. For an image there is no such rule, only a margin."""
    turns = 2 * TURN_TOKENS * len(request.messages)
    return readings(request) * (_bytes(request) + turns + IMAGE_MARGIN * _images(request))


def readings(request: Request) -> int:
    """An endpoint reads the prompt with each continuation, and may read it alone too."""
    return len(request.continuations) + 1


def _bytes(request: Request) -> int:
    tools = "".join(map(repr, request.tools))
    ending = max(request.continuations, key=len, default="")
    return len(f"{request.text}{tools}{ending}".encode(errors="replace"))


def _images(request: Request) -> int:
    least, most = IMAGE_TOKENS
    areas = (math.prod(image.size()) for image in request.images)
    return sum(min(max(area // PIXELS_A_TOKEN, least), most) for area in areas)
