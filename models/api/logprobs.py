"""The log-probabilities in an endpoint's answer, on the chat route and the completions route."""

from collections.abc import Iterable
from typing import Any

from medgauge.models.local.replies import by_text
from medgauge.utils.types import Json, TokenLogprob

UNKNOWN = -9999.0
"""What OpenAI gives for a token outside its likeliest twenty."""
ROUNDING = 1e-3
MALFORMED = (ValueError, LookupError, TypeError, AttributeError)
"""What reading an answer of another shape raises."""


def log_probability(value: Any) -> float:
    """A plain probability or a NaN in its place would silently decide the answer."""
    if not float(value) <= ROUNDING:
        raise ValueError(f"{value} is no log-probability")
    return float(value)


def written_tokens(choice: Json) -> tuple[TokenLogprob, ...]:
    """Empty if the figures are missing, or are not what the protocol describes."""
    given = choice.get("logprobs")
    if not isinstance(given, dict):
        return ()
    try:
        # llama.cpp answers both routes in the chat route's form.
        if "content" in given:
            return tuple(
                _token(each["token"], each["logprob"], _rivals(each)) for each in given["content"]
            )
        tops = given.get("top_logprobs") or [None] * len(given["tokens"])
        places = zip(given["tokens"], given["token_logprobs"], tops, strict=True)
        return tuple(_token(token, value, (top or {}).items()) for token, value, top in places)
    except MALFORMED:
        return ()


def _rivals(place: Json) -> list[tuple[str, Any]]:
    return [(each["token"], each["logprob"]) for each in place.get("top_logprobs") or ()]


def _token(token: str, value: Any, rivals: Iterable[tuple[str, Any]]) -> TokenLogprob:
    # JSON has no minus infinity, so some servers write null.
    known = [(str(text), log_probability(n)) for text, n in rivals if n is not None and n > UNKNOWN]
    return TokenLogprob(str(token), log_probability(value), by_text(known))
