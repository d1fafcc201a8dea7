"""Our requests and replies as the JSON of OpenAI's chat-completions protocol."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count
from operator import getitem
from typing import Any

from medgauge.models.api.logprobs import MALFORMED, written_tokens
from medgauge.models.local.chats import texts_and_images
from medgauge.utils.errors import CallFailed, TransientError
from medgauge.utils.media import Image
from medgauge.utils.types import Finish, Json, Message, Reply, Request, Tool, ToolCall, ToolResult

FINISHES: dict[str, Finish] = {
    "length": "length",
    "model_length": "length",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "model_context_window_exceeded": "length",
}
FILTERED = re.compile(
    r"filter|refus|safety|block|prohibited|recitation|spii|guardrail|sensitive|toxic|moderat"
    r"|policy|censor|flagged"
)
"""In a finish reason."""
BROKEN_OFF = ("abort", "aborted", "error", "insufficient_system_resource")
REASONING = "reasoning_content"
READ_FIELDS = ("id", "type", "function", "index")
MALFORMED_KEY = "invalid_json"
WRAPPED = f'malformed tool arguments were sent back as {{"{MALFORMED_KEY}": ...}}'


Encode = Callable[[Image], tuple[str, bytes]]


def write_tools(tools: Sequence[Tool]) -> list[Json]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": dict(tool.parameters),
            },
        }
        for tool in tools
    ]


def write_messages(request: Request, encode: Encode) -> tuple[list[Json], list[str]]:
    """The turns, and a note of each departure, for `Reply.notes`."""
    # For calls that came without an id. Mistral's templates want nine letters or digits.
    new_ids = (f"call{number:05}" for number in count())
    turns: list[Json] = []
    unanswered: list[tuple[ToolCall, str]] = []
    malformed = False
    for message in request.messages:
        calls = [part for part in message.parts if isinstance(part, ToolCall)]
        if message.role == "tool":
            turns += _tool_turns(message, unanswered)
        elif message.role == "assistant" and calls:
            unanswered = [(call, call.id or next(new_ids)) for call in calls]
            turns.append(_calling_turn(message, unanswered, encode))
            malformed |= any(call.malformed for call in calls)
        else:
            turns.append({"role": message.role, "content": _content(message, encode)})
    return turns, [WRAPPED] if malformed else []


def _calling_turn(message: Message, calls: Sequence[tuple[ToolCall, str]], encode: Encode) -> Json:
    said = tuple(part for part in message.parts if not isinstance(part, ToolCall))
    turn: Json = {
        "role": "assistant",
        "content": _content(replace(message, parts=said), encode) or None,
        "tool_calls": [],
    }
    for call, call_id in calls:
        written = {**call.extra, "id": call_id, "type": "function", "function": _function(call)}
        if REASONING in written:
            turn[REASONING] = written.pop(REASONING)
        turn["tool_calls"].append(written)
    return turn


def _function(call: ToolCall) -> Json:
    # vLLM and llama.cpp parse earlier calls again, and refuse the whole request for one that is no
    # JSON object. The model's own mistake would then take its item out of the score.
    arguments = {MALFORMED_KEY: call.malformed} if call.malformed else dict(call.arguments)
    return {"name": call.name, "arguments": json.dumps(arguments, ensure_ascii=False)}


def _tool_turns(message: Message, unanswered: list[tuple[ToolCall, str]]) -> list[Json]:
    """One for each result, whose call is taken off `unanswered`."""
    results = [part for part in message.parts if isinstance(part, ToolResult)]
    if not results or len(results) < len(message.parts):
        raise CallFailed("a tool turn holds only results. Make it with tool_result(call, text)")
    turns = []
    for result in results:
        calls = [call for call, _ in unanswered]
        if result.call not in calls:
            raise CallFailed(
                f"the result of {result.call.name} answers no open tool call. "
                "Send reply.message first, then one result for each of its calls"
            )
        _, call_id = unanswered.pop(calls.index(result.call))
        turns.append({"role": "tool", "tool_call_id": call_id, "content": result.text})
    return turns


def _content(message: Message, encode: Encode) -> str | list[Json]:
    parts = texts_and_images(message)
    return [_part(part, encode) for part in parts] if message.images else message.text


def _part(part: str | Image, encode: Encode) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    mime, data = encode(part)
    url = f"data:{mime};base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


def stopped_at_once(body: Any) -> bool:
    """Whether the answer ended of itself with no more than white space."""
    try:
        choice = body["choices"][0]
        message = _message(choice)
        said = (_text(message.get("content")) or "").strip() or message.get("tool_calls")
        return not said and choice.get("finish_reason") in ("stop", "stop_sequence")
    except MALFORMED:
        return False


def _message(choice: Json) -> Json:
    """The completions route gives only a text."""
    return choice.get("message") or {"content": choice.get("text")}


def read_reply(body: Any, notes: list[str], *, logprobs: bool = False) -> Reply:
    try:
        if not body.get("choices") and (blocked := _block_reason(body)):
            return Reply("", finish="rejected", notes=[*notes, _filtered(blocked)])
        choice = body["choices"][0]
        message = _message(choice)
        text = _text(message.get("content"))
        reasoning = _text(message.get("reasoning") or message.get("reasoning_content"))
        # Servers differ in the finish reason that they give with calls, so only the list tells.
        calls = _tool_calls(message)
    except MALFORMED:
        raise TransientError("the server's answer is not a chat completion") from None
    reason = str(choice.get("finish_reason")).partition(":")[0].lower()
    finish = FINISHES.get(reason, "stop")
    # A gateway gives its provider's own word beside its own.
    for word in (reason, str(choice.get("native_finish_reason")).lower()):
        if finish != "rejected" and FILTERED.search(word):
            finish, reason, notes = "rejected", word, [*notes, _filtered(word)]
    if refusal := message.get("refusal"):
        text, finish = str(refusal), "rejected"
    if reason in BROKEN_OFF or (text is None and not calls and finish == "stop"):
        raise TransientError("the server's answer holds no finished reply")
    prompt, completion, details = _tokens(body)
    said = (text or "", reasoning or "", finish, prompt, completion)
    reply = Reply(*said, notes=notes, tool_calls=calls, token_details=details)
    return replace(reply, logprobs=written_tokens(choice)) if logprobs else reply


def _block_reason(body: Json) -> str:
    """Gemini gives no choice at all for a prompt that it blocks."""
    feedback = body.get("promptFeedback") or body.get("prompt_feedback") or {}
    return str(feedback.get("blockReason") or feedback.get("block_reason") or "")


def _filtered(reason: str) -> str:
    return f"the endpoint's filter blocked the reply ({reason.lower():.40})"


def _tool_calls(message: Json) -> tuple[ToolCall, ...]:
    """Gemini wants each call's own fields back, and DeepSeek the turn's reasoning."""
    given = list(message.get("tool_calls") or ())
    if given and message.get(REASONING) is not None:
        given[0] = {**given[0], REASONING: message[REASONING]}
    return tuple(map(_tool_call, given))


def _tool_call(given: Json) -> ToolCall:
    function = given["function"]
    extra = {name: value for name, value in given.items() if name not in READ_FIELDS}
    call = ToolCall(str(function.get("name") or ""), id=str(given.get("id") or ""), extra=extra)
    written = function.get("arguments")
    if not isinstance(written, str):  # Some servers send the object itself.
        written = "" if written is None else json.dumps(written, ensure_ascii=False)
    try:
        arguments = json.loads(written.strip() or "{}")
        json.dumps(arguments, allow_nan=False)  # Python reads NaN and 1e999, which JSON lacks.
    except (ValueError, RecursionError):
        arguments = None
    if isinstance(arguments, dict):
        return replace(call, arguments=arguments)
    return replace(call, malformed=written)


def read_usage(body: Any) -> Reply:
    """Only the tokens of an answer, which are billed whether or not it can be read."""
    prompt, completion, details = _tokens(body)
    return Reply("", "", "stop", prompt, completion, token_details=details)


def _tokens(body: Any) -> tuple[int, int, dict[str, int]]:
    """Some endpoints bill hidden reasoning as output, but count it only in the total."""

    def counted(*path: str) -> int:
        try:
            return max(int(reduce(getitem, path, body["usage"])), 0)
        except (TypeError, LookupError, ValueError, OverflowError):
            return 0

    prompt, shown = counted("prompt_tokens"), counted("completion_tokens")
    completion = max(shown, counted("total_tokens") - prompt if prompt else 0)
    cached = counted("prompt_tokens_details", "cached_tokens") or counted("prompt_cache_hit_tokens")
    reasoning = counted("completion_tokens_details", "reasoning_tokens")
    details = {
        "cached": min(cached, prompt),
        "reasoning": min(reasoning or (shown and completion - shown), completion),
    }
    return prompt, completion, {name: n for name, n in details.items() if n}


def _text(content: Any) -> str | None:
    if content is None or isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part["type"] == "text")
