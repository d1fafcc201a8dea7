"""Log-likelihoods from an endpoint that reports the log-probabilities of its prompt.

No tokenizer is at hand, so the endpoint's own tokens show where a continuation begins.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from medgauge.models.api.logprobs import log_probability
from medgauge.models.local.continuations import first_ending_token, shared_length, with_space_moved
from medgauge.utils.errors import CallFailed
from medgauge.utils.types import Json, Reply

NOT_FOR_SCORING = ("stream", "stream_options", "max_completion_tokens", "n", "stop")


@dataclass(frozen=True)
class Reading:
    """One prompt, as the endpoint read it."""

    tokens: Sequence[object]
    logprobs: Sequence[Any]
    """Of each token. The first has none."""


class Method(Protocol):
    asks: list[Json]
    """The fields of each request. The last ones are those of the continuations, in order."""

    def read(self, body: Any, asked: Json) -> Reading:
        """Raises one of MALFORMED where the figures are not there."""
        ...

    def start(self, readings: Sequence[Reading]) -> int:
        """The place of each continuation's first token."""
        ...


class Echo:
    """Plain text on the completions route. The prompt is also sent alone, to count its tokens."""

    def __init__(self, text: str, continuations: Sequence[str]) -> None:
        text, endings = with_space_moved(text, continuations)
        # Some servers take 0 for "none wanted" in one field, and for "no limit" in the other.
        fields = {"echo": True, "logprobs": 1, "max_tokens": 1}
        self.asks: list[Json] = [{"prompt": text + each, **fields} for each in ("", *endings)]

    def read(self, body: Any, asked: Json) -> Reading:
        choice, prompt = body["choices"][0], asked["prompt"]
        tokens, logprobs = choice["logprobs"]["tokens"], choice["logprobs"]["token_logprobs"]
        # An end token is written without any text, and some servers do not list it.
        last = tokens[-1].strip()
        unlisted = choice["text"].endswith(prompt) and last and prompt.endswith(last)
        length = len(tokens) - (not unlisted)
        if len(tokens) != len(logprobs) or not length:
            raise ValueError("the prompt is not among the tokens")
        return Reading(tokens[:length], logprobs[:length])

    def start(self, readings: Sequence[Reading]) -> int:
        prompt, *wholes = (reading.tokens for reading in readings)
        return first_ending_token(prompt, wholes, plain=True)


class PromptLogprobs:
    """Turns on vLLM's chat route, with each continuation as an unfinished turn of the model's.

    A template may write more before an answer than it does to prompt one, such as an empty
    thought. So the continuations begin where their prompts part.
    """

    def __init__(self, messages: list[Json], continuations: Sequence[str]) -> None:
        fields = {
            **{"prompt_logprobs": 0, "return_token_ids": True, "max_tokens": 1},
            **{"continue_final_message": True, "add_generation_prompt": False},
        }
        firsts = {each.lstrip()[:1] for each in continuations}
        # Continuations that begin alike part too late, so another text must show the place.
        other = [] if len(firsts) > 1 else ["B" if firsts == {"A"} else "A"]
        self.asks: list[Json] = [
            {"messages": [*messages, {"role": "assistant", "content": each}], **fields}
            for each in (*other, *continuations)
        ]

    def read(self, body: Any, asked: Json) -> Reading:
        tokens = body["prompt_token_ids"]
        places = zip(tokens, body["prompt_logprobs"], strict=True)
        # An image's places may name other tokens than its placeholder.
        found = [(place or {}).get(str(token), {}).get("logprob") for token, place in places]
        return Reading(tokens, found)

    def start(self, readings: Sequence[Reading]) -> int:
        return min(shared_length(readings[0].tokens, each.tokens) for each in readings[1:])


def scored(method: Method, readings: Sequence[Reading], count: int, notes: list[str]) -> Reply:
    """`count` is that of the continuations. The prompt tokens are all that the endpoint read."""
    start = method.start(readings)
    endings = [reading.logprobs[start:] for reading in readings[-count:]]
    if not all(endings):
        raise CallFailed("a continuation has no tokens, and its sum of 0 would beat every other")
    sums = tuple(math.fsum(map(log_probability, ending)) for ending in endings)
    read = sum(len(reading.tokens) for reading in readings)
    return Reply("", "", "stop", read, len(readings), notes=notes, loglikelihoods=sums)
