"""Tool calls through the real client, against scripted servers."""

import asyncio
import json

import PIL.Image
import pytest

from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.utils.errors import CallFailed, RunStopped, TransientError
from medgauge.utils.media import as_image
from medgauge.utils.types import (
    Message,
    Request,
    Sampling,
    Tool,
    ToolCall,
    ToolResult,
    system,
    tool_result,
    user,
)
from tests.support.scripted_server import by_turn, calling, completion, refusal, tool_call

SCHEMA = {"type": "object", "properties": {"test": {"type": "string"}}}
LAB = Tool("lab", "Orders a test.", SCHEMA)
QUESTION = user("Why the cramps?")
SODIUM = ToolCall("lab", {"test": "Na"}, "a")
DOT = as_image(PIL.Image.new("RGB", (1, 1)))


def model_of(server, name="OpenAI", path="served", **options):
    spec = ModelSpec(name, path, base_url=server.url, options=EngineOptions(**options))
    return open_model(spec, family_of(spec))


def ask(server, *turns, tools=(LAB,), **model):
    async def run(engine):
        try:
            return await engine.generate(Request(turns or (QUESTION,), Sampling(9), tools=tools))
        finally:
            await engine.close()

    return asyncio.run(run(model_of(server, **model)))


def answered(reply, *texts):
    return QUESTION, reply.message, *map(tool_result, reply.tool_calls, texts)


def test_a_dialogue_goes_from_the_calls_to_the_answer(scripted):
    calls = [tool_call("lab", {"test": "Na"}, "a"), tool_call("lab", {"test": "K"}, "b")]
    server = scripted(by_turn(calling(*calls), completion("Low potassium.")))
    reply = ask(server)
    assert (reply.text, reply.finish) == ("", "stop")
    assert reply.tool_calls == (SODIUM, ToolCall("lab", {"test": "K"}, "b"))
    last = ask(server, *answered(reply, "140", "2.1"))
    assert (last.text, last.tool_calls, last.notes) == ("Low potassium.", (), [])
    function = {"name": "lab", "description": "Orders a test.", "parameters": SCHEMA}
    assert server.calls[1].body == {
        "model": "served",
        "messages": [
            {"role": "user", "content": "Why the cramps?"},
            {"role": "assistant", "content": None, "tool_calls": calls},
            {"role": "tool", "tool_call_id": "a", "content": "140"},
            {"role": "tool", "tool_call_id": "b", "content": "2.1"},
        ],
        "temperature": 0,
        "max_tokens": 9,
        "tools": [{"type": "function", "function": function}],
    }


def test_what_an_endpoint_adds_to_its_calls_goes_back_with_them(scripted):
    signed = tool_call("lab") | {"extra_content": {"google": {"thought_signature": "abc"}}}
    turn = {"tool_calls": [signed, tool_call("lab", id="b")], "reasoning_content": "Salts?"}
    server = scripted(by_turn(completion(None, "tool_calls", **turn)))
    ask(server, *answered(ask(server), "140", "2.1"))
    assert server.calls[1].body["messages"][1] == {"role": "assistant", "content": None, **turn}


def test_a_request_without_tools_is_the_released_one_byte_for_byte(scripted):
    server = scripted()
    ask(server, system("S"), user("é"), Message("assistant", ()), user("a", "b"), tools=())
    assert server.calls[0].content.decode() == (
        '{"model":"served","messages":[{"role":"system","content":"S"},'
        '{"role":"user","content":"é"},{"role":"assistant","content":""},'
        '{"role":"user","content":"ab"}],"temperature":0.0,"max_tokens":9}'
    )


@pytest.mark.parametrize(
    ("given", "finish"), [("tool_calls", "stop"), ("stop", "stop"), ("length", "length")]
)
def test_calls_are_read_beside_text_whatever_the_finish_reason(scripted, given, finish):
    server = scripted(by_turn(calling(tool_call("lab"), content="One moment.", finish=given)))
    reply = ask(server)
    assert (reply.text, reply.finish, len(reply.tool_calls)) == ("One moment.", finish, 1)
    ask(server, *answered(reply, "140"))
    assert server.calls[1].body["messages"][1]["content"] == "One moment."


@pytest.mark.parametrize(
    ("given", "arguments"), [("", {}), (" ", {}), (None, {}), ({"test": "Na"}, {"test": "Na"})]
)
def test_arguments_may_be_absent_or_an_object(scripted, given, arguments):
    server = scripted(by_turn(calling({"function": {"name": "lab", "arguments": given}})))
    assert ask(server).tool_calls == (ToolCall("lab", arguments),)


@pytest.mark.parametrize(
    "written",
    ['{"test": "N', "[1]", '"Na"', "null", '{"n": NaN}', '{"n": 1e999}', "[" * 10**5],
    ids=lambda written: written[:12],
)
def test_malformed_arguments_are_kept_and_go_back_as_json(scripted, written):
    server = scripted(by_turn(calling(tool_call("lab", written)), completion()))
    reply = ask(server)
    assert reply.tool_calls == (ToolCall("lab", {}, "call_1", written),)
    last = ask(server, *answered(reply, "That is not JSON."))
    (sent,) = server.calls[1].body["messages"][1]["tool_calls"]
    assert json.loads(sent["function"]["arguments"]) == {"invalid_json": written}
    assert "malformed" in last.notes[0]


def test_calls_without_ids_get_distinct_ones_that_their_results_share(scripted):
    calls = [tool_call("lab", {"test": t}, id) for t, id in [("Na", None), ("K", ""), ("Na", "")]]
    server = scripted(by_turn(calling(*calls)))
    reply = ask(server)
    sodium, potassium, again = reply.tool_calls
    results = [tool_result(potassium, "K"), tool_result(sodium, "Na"), tool_result(again, "Na")]
    ask(server, QUESTION, *[reply.message, *results] * 2)
    turns = server.calls[1].body["messages"]
    asked = {
        call["id"]: json.loads(call["function"]["arguments"])["test"]
        for turn in turns
        for call in turn.get("tool_calls", ())
    }
    assert len(asked) == 6
    assert asked == {t["tool_call_id"]: t["content"] for t in turns if t["role"] == "tool"}


def test_half_a_character_in_a_call_or_its_result_is_replaced(scripted):
    calls = [tool_call("lab", '{"test": "\\ud83d"}'), tool_call("lab", '{"\ud83d', "b")]
    server = scripted(by_turn(calling(*calls), completion()))
    last = ask(server, *answered(ask(server), "\ud83d", "no"))
    assert server.calls[1].content.decode().count("\ufffd") == 3
    assert "half a character" in last.notes[0]


@pytest.mark.parametrize(
    "answer", [calling(), calling("lab"), calling({"id": "a"}), completion(None, tool_calls=7)]
)
def test_an_answer_with_neither_text_nor_a_call_is_tried_again(scripted, answer):
    with pytest.raises(TransientError):
        ask(scripted(by_turn(answer)))


@pytest.mark.parametrize(
    "answer",
    [
        refusal(400, '"auto" tool choice requires --enable-auto-tool-choice to be set'),
        refusal(400, "gemma3:4b does not support tools"),
        refusal(400, "Function tools with reasoning_effort are not supported for this model."),
        refusal(400, "No.", code="unsupported_parameter", param="tools"),
        refusal(404, "No endpoints found that support tool use."),
        refusal(422, "tools: Extra inputs are not permitted"),
        refusal(500, "tools param requires --jinja flag"),
    ],
)
def test_an_endpoint_that_refuses_tools_stops_the_run_in_its_own_words(scripted, answer):
    server = scripted(by_turn(answer))
    with pytest.raises(RunStopped, match=r"refuses tools .* Turn on tool calling") as stop:
        ask(server)
    assert answer[1]["error"]["message"] in str(stop.value)
    assert len(server.calls) == 1


def test_other_refusals_of_a_request_with_tools_keep_their_meaning(scripted):
    too_long = refusal(400, "The maximum context length is 99 (50 in the tools).")
    assert ask(scripted(by_turn(too_long))).finish == "rejected"
    with pytest.raises(TransientError):
        ask(scripted(by_turn(refusal(500, "Failed to parse the tool call."))))
    no_temperature = refusal(400, "temperature is not supported with tools")
    server = scripted(lambda call: no_temperature if "temperature" in call.body else completion())
    assert "refused temperature" in ask(server).notes[0]
    assert "tools" in server.calls[-1].body


def test_the_tools_of_extra_body_never_replace_the_benchmarks(scripted):
    server, extra = scripted(), {"tools": [{"type": "web_search"}]}
    with pytest.raises(RunStopped, match="tools in --extra_body"):
        ask(server, extra_body=extra)
    ask(server, tools=(), extra_body=extra)
    assert [call.body["tools"] for call in server.calls] == [extra["tools"]]


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        ([tool_result(SODIUM, "140")], "answers no open tool call"),
        ([Message("assistant", (SODIUM,)), *[tool_result(SODIUM, "140")] * 2], "no open tool call"),
        ([Message("tool", ("140",))], "holds only results"),
        ([Message("tool", (ToolResult(SODIUM, "140"), DOT))], "holds only results"),
        ([user(SODIUM)], "takes no ToolCall"),
        ([user(ToolResult(SODIUM, "140"))], "takes no ToolResult"),
    ],
)
def test_a_turn_that_the_protocol_cannot_hold_is_never_sent(scripted, turns, message):
    server = scripted()
    with pytest.raises(CallFailed, match=message):
        ask(server, QUESTION, *turns)
    assert server.calls == []


@pytest.mark.parametrize(
    ("name", "path", "claimed"),
    [
        ("OpenAI", "gpt-5", True),
        ("OpenAI", "HuatuoGPT-Vision-7B", True),
        ("OpenAI", "microsoft/GUI-Actor-7B-Qwen2.5-VL", False),
        ("HealthGPT", "lintw/HealthGPT-L14", False),
    ],
)
def test_only_a_family_that_keeps_its_turns_claims_tools(scripted, name, path, claimed):
    assert ("tools" in model_of(scripted(), name, path).capabilities) == claimed
