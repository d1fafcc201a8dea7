"""A streamed answer, joined into the chat completion that it would otherwise have been."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from medgauge.models.api.errors import error_in
from medgauge.utils.errors import TransientError
from medgauge.utils.types import Json

END = "[DONE]"
TEXTS = ("content", "reasoning", "reasoning_content", "refusal")


def joined(events: Iterable[str]) -> Json:
    """From the data of each event. An event that holds an error is returned as it is."""
    whole: Json = {}
    choice: Json = {}
    deltas: list[Json] = []
    logprobs: dict[str, list[Any]] = defaultdict(list)
    ended = False
    try:
        for data in filter(None, map(str.strip, events)):
            if ended := data == END:
                break
            chunk: Json = json.loads(data)
            if error_in(chunk):
                return chunk
            whole |= _given(chunk)
            for part in chunk.get("choices") or ():
                if not part.get("index"):
                    choice |= _given(part)
                    deltas.append(part.get("delta") or {"content": part.get("text")})
                    for name, more in _given(part.get("logprobs") or {}).items():
                        logprobs[name] += more
        if not (ended or choice.get("finish_reason")):
            raise TransientError("the stream ended before the reply did")
        written = {"message": _message(deltas), "logprobs": dict(logprobs)}
        return whole | {"choices": [choice | written] if choice else []}
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise TransientError("the server's stream is not one of a chat completion") from None


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def _message(deltas: list[Json]) -> Json:
    texts: dict[str, list[str]] = defaultdict(list)
    for delta in deltas:
        for name in TEXTS:
            if (piece := delta.get(name)) is not None:
                texts[name].append(piece if isinstance(piece, str) else _text_of_parts(piece))
    pieces = [piece for delta in deltas for piece in delta.get("tool_calls") or ()]
    return {name: "".join(parts) for name, parts in texts.items()} | {"tool_calls": _calls(pieces)}


def _text_of_parts(parts: Any) -> str:
    return "".join(part["text"] for part in parts if part["type"] == "text")


def _calls(pieces: list[Json]) -> list[Json]:
    """A piece continues the call with its index. Some servers give no index, or always the same."""
    calls: list[Json] = []
    by_index: dict[object, Json] = {}
    for piece in pieces:
        call = by_index.get(piece.get("index"))
        if call is None or (piece.get("id") and piece["id"] != call.get("id")):
            call = by_index[piece.get("index")] = {"function": {"arguments": ""}}
            calls.append(call)
        function = _given(piece.get("function") or {})
        if isinstance(more := function.get("arguments", ""), str):
            function["arguments"] = call["function"]["arguments"] + more
        call |= _given(piece) | {"function": call["function"] | function}
    return calls
