"""Checks what a user's function returned, before it is saved and scored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from medgauge.utils.errors import RunStopped
from medgauge.utils.types import Reply, Request, TokenLogprob, ToolCall

ROUNDING = 1e-3
"""How far above 0 a log-probability may lie."""
ONE_EACH = 'Return Reply("", loglikelihoods=[...]), one number for each of request.continuations.'


def as_reply(result: object, request: Request) -> Reply:
    """Its numbers become plain floats, since those of numpy and torch cannot be saved."""
    if request.continuations and not isinstance(result, Reply):
        raise RunStopped(
            "The request has continuations, and the model function returned a "
            f"{type(result).__name__}. {ONE_EACH}"
        )
    text = result.text if isinstance(result, Reply) else result
    if not isinstance(text, str):
        raise TypeError(f"the model function must return text, not {type(text).__name__}")
    reply = result if isinstance(result, Reply) else Reply(text)
    reply = replace(
        reply,
        tool_calls=_tool_calls(reply.tool_calls),
        logprobs=_logprobs(reply.logprobs),
        loglikelihoods=_loglikelihoods(reply.loglikelihoods),
        scores=_scores(reply.scores),
    )
    if reply.finish == "rejected":
        return reply
    if len(reply.loglikelihoods) != len(request.continuations):
        raise RunStopped(
            f"The model function gave {len(reply.loglikelihoods)} log-likelihoods for "
            f"{len(request.continuations)} continuations. {ONE_EACH}"
        )
    if request.top_logprobs and reply.text and not reply.logprobs:
        raise RunStopped(
            "The request has top_logprobs, and the model function gave none. "
            "Return Reply(text, logprobs=[TokenLogprob(token, logprob, top), ...])."
        )
    return reply


def _tool_calls(calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
    try:
        return tuple(
            ToolCall(
                call.name,
                json.loads(json.dumps({**call.arguments}, allow_nan=False)),
                call.id,
                call.malformed,
                call.extra,
            )
            for call in calls
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise RunStopped(
            f"The model function's tool_calls cannot be used ({error}). Give a list of "
            "ToolCall(name, arguments), whose arguments are a dict of JSON values."
        ) from error


def _logprobs(tokens: Sequence[TokenLogprob]) -> tuple[TokenLogprob, ...]:
    try:
        return tuple(
            TokenLogprob(
                _token(each.token),
                _log_probability(each.logprob),
                {_token(token): _log_probability(value) for token, value in each.top.items()},
            )
            for each in tokens
        )
    except (AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise RunStopped(
            f"The model function's logprobs cannot be used ({error}). Give a list of "
            "TokenLogprob(token, logprob, top)."
        ) from error


def _loglikelihoods(values: Sequence[float]) -> tuple[float, ...]:
    try:
        return tuple(map(_log_probability, values))
    except (TypeError, ValueError, RuntimeError) as error:
        raise RunStopped(
            f"The model function's loglikelihoods cannot be used ({error}). Give a list with the "
            "sum of the tokens' log-probabilities for each continuation."
        ) from error


def _scores(scores: Mapping[str, float]) -> dict[str, float]:
    try:
        plain = {str(key): float(value) for key, value in scores.items()}
        json.dumps(plain, allow_nan=False)
    except (AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise RunStopped(
            f"The model function's scores cannot be used ({error}). Give a dict with a finite "
            "number for each key of request.choices."
        ) from error
    return plain


def _token(token: object) -> str:
    if not isinstance(token, str):
        raise TypeError(f"the token {token!r} is not text")
    return token


def _log_probability(value: float) -> float:
    """A loss in its place would silently make the least likely answer win."""
    number = float(value)
    if not number <= ROUNDING:
        raise ValueError(f"{number} is no log-probability, which is at most 0")
    return number
