"""The call key follows from the whole request, and holds for what format 1 could ask."""

from dataclasses import fields, replace

import pytest

from medgauge.benchmarks import Request, Tool, ToolCall, Video, Volume, tool_result, user
from medgauge.benchmarks.demo.drawing import scan
from medgauge.calls.key import call_key
from medgauge.utils.io.hashing import digest
from medgauge.utils.media import as_image
from medgauge.utils.types import Sampling

MODEL = {"engine": "e", "model": "m"}
IMAGE, OTHER_IMAGE = as_image(scan()), as_image(scan() + b"\0")
PLAIN = Request((user(IMAGE, "Which?"),), Sampling(5, 0, 1, 1, 7), {"A": "x"}, id="q1")
CHANGES = {
    "messages": (user(OTHER_IMAGE, "Which?"),),
    "sampling": Sampling(6, 0, 1, 1, 7),
    "choices": {"A": "y"},
    "tools": (Tool("look"),),
    "continuations": ("A",),
    "top_logprobs": 1,
    "id": "q2",
    "stop": ("\n",),
}


def test_a_request_of_format_1_has_its_released_key():
    turns = [["user", [{"image": IMAGE.digest()}, "Which?"]]]
    released = digest([MODEL, "q1", 2, turns, {"A": "x"}, [5, 0.0, 1.0, 1.0, 7]])
    assert call_key(MODEL, 2, PLAIN) == released


@pytest.mark.parametrize("name", [field.name for field in fields(Request)])
def test_every_field_is_in_the_key(name):
    assert call_key(MODEL, 0, replace(PLAIN, **{name: CHANGES[name]})) != call_key(MODEL, 0, PLAIN)


def test_every_kind_of_part_is_told_from_every_other():
    call = ToolCall("look", {"side": "left"})
    turns = [
        *map(user, [IMAGE, Volume((IMAGE,)), Volume((OTHER_IMAGE,)), Video((IMAGE,))]),
        *map(user, [Video((IMAGE,), fps=2), call, replace(call, arguments={"side": "right"})]),
        *(tool_result(call, "clear"), tool_result(call, "dark")),
    ]
    keys = {call_key(MODEL, 0, replace(PLAIN, messages=(turn,))) for turn in turns}
    assert len(keys) == len(turns)
