"""An engine answers what it claims to, and refuses the rest whole."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from medgauge.config.reading import read_settings
from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.models.custom.file import FileModel
from medgauge.planning import participants
from medgauge.utils.errors import CallFailed, RunStopped, SettingsError
from medgauge.utils.types import Reply, TokenLogprob, Tool, ToolCall, Video, Volume
from tests.support.tiny_checkpoints import text_model
from tests.support.tiny_checkpoints_runs import ask, model_at, picture, request

NOWHERE = "http://127.0.0.1:9/v1"
PLAIN = request("a")
NEEDING = {
    "images": request(picture(1), "a"),
    "volumes": request(Volume((picture(1),)), "a"),
    "video": request(Video((picture(1),)), "a"),
    "tools": replace(PLAIN, tools=(Tool("lab"),)),
    "logprobs": replace(PLAIN, top_logprobs=2),
    "loglikelihoods": replace(PLAIN, continuations=("x", "y")),
}
RANKING, WITH_LOGPROBS = NEEDING["loglikelihoods"], NEEDING["logprobs"]


def opened(name=None, path=None, **settings):
    spec = ModelSpec(name, path, **settings)
    return open_model(spec, family_of(spec))


def returning(result, asked):
    (reply,) = ask(opened(function=lambda request: result), asked)
    return reply


def test_the_test_model_answers_every_kind_of_request():
    model = opened("TestModel")
    replies = dict(zip(NEEDING, ask(model, *NEEDING.values()), strict=True))
    assert set(model.capabilities) == NEEDING.keys()
    first, second = replies.pop("loglikelihoods").loglikelihoods
    assert 0 > first > second
    assert [token.token for token in replies["logprobs"].logprobs] == ["A"]
    assert {reply.text for reply in replies.values()} == {"A"}


def test_an_api_is_sent_nothing_that_it_would_get_only_in_part(scripted):
    server = scripted()
    model = opened("OpenAI", "served", base_url=server.url)
    lacking = ["volumes", "video"]
    for need, error in zip(lacking, ask(model, *map(NEEDING.get, lacking)), strict=True):
        assert (type(error), need in str(error)) == (CallFailed, True)
    assert server.calls == []


def test_a_text_checkpoint_refuses_media_and_tools_before_it_loads(tmp_path):
    text_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"")
    lacking = ["images", "volumes", "video", "tools"]
    for need, error in zip(
        lacking, ask(model_at(tmp_path), *map(NEEDING.get, lacking)), strict=True
    ):
        assert (type(error), need in str(error)) == (CallFailed, True)


def test_a_file_is_handed_every_kind_of_request(tmp_path):
    (file := tmp_path / "mine.py").write_text(
        "from medgauge.utils.types import Reply\n"
        "def generate(request):\n"
        "    return Reply('', finish='rejected', notes=list(request.needs))\n"
    )
    model = FileModel(ModelSpec(None, None), file)
    assert set(model.capabilities) == NEEDING.keys()
    assert [reply.notes for reply in ask(model, *NEEDING.values())] == [[need] for need in NEEDING]


@pytest.mark.parametrize("array", [list, np.float32, torch.tensor])
def test_a_functions_numbers_become_plain_floats(array):
    values = array([-0.5, float("-inf")])
    given = returning(Reply("", loglikelihoods=values), RANKING).loglikelihoods
    assert (given, set(map(type, given))) == ((-0.5, float("-inf")), {float})
    tokens = [TokenLogprob("A", values[0], {"A": values[0]})]
    (token,) = returning(Reply("A", logprobs=tokens), WITH_LOGPROBS).logprobs
    assert repr(token) == repr(TokenLogprob("A", -0.5, {"A": -0.5}))


def test_a_functions_tool_calls_arrive_as_it_made_them():
    calls = (ToolCall("lab", {"tests": ["Na", "K"]}, "a"), ToolCall("lab", malformed="{"))
    assert returning(Reply("", tool_calls=list(calls)), NEEDING["tools"]).tool_calls == calls


@pytest.mark.parametrize(
    ("result", "asked", "message"),
    [
        ("A", RANKING, "function returned a str"),
        ([-1.0, -2.0], RANKING, 'Return Reply("", loglikelihoods='),
        (Reply("", loglikelihoods=[-1.0]), RANKING, "gave 1 log-likelihoods for 2"),
        (Reply("", loglikelihoods=[-1.0, 2.5]), RANKING, "2.5 is no log-probability"),
        (Reply("", loglikelihoods=[-1.0, float("nan")]), RANKING, "nan is no log-probability"),
        (Reply("", loglikelihoods=[[-1.0, -2.0], [-1.0]]), RANKING, "the sum of"),
        ("A", WITH_LOGPROBS, "gave none"),
        (Reply("A", logprobs=[-0.1]), WITH_LOGPROBS, "list of TokenLogprob"),
        (Reply("A", logprobs=[TokenLogprob(65, -0.1)]), WITH_LOGPROBS, "65 is not text"),
        (Reply("", tool_calls=[{"name": "lab"}]), PLAIN, "list of ToolCall"),
        (Reply("", tool_calls=[ToolCall("lab", '{"test": "Na"}')]), PLAIN, "dict of JSON"),
        (Reply("", tool_calls=[ToolCall("lab", {"tests": {"Na"}})]), PLAIN, "dict of JSON"),
    ],
)
def test_a_function_that_returns_something_else_stops_the_run(result, asked, message):
    error = returning(result, asked)
    assert (type(error), message in str(error)) == (RunStopped, True)


@pytest.mark.parametrize("engine", ["test model", "api", "function", "file", "checkpoint"])
def test_plain_text_is_known_at_once_and_only_it_changes_the_identity(tmp_path, engine):
    (file := tmp_path / "mine.py").write_text("def generate(request):\n    return 'A'\n")
    text_model(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"")
    named = {
        "test model": {"model_name": "TestModel"},
        "api": {"model_name": "OpenAI", "model_path": "served", "base_url": NOWHERE},
        "function": {"model_path": "mine"},
        "file": {"model_name": str(file)},
        "checkpoint": {"model_path": str(tmp_path)},
    }[engine]

    def model(chat_template):
        settings = read_settings({"eval_datasets": "any", "chat_template": chat_template, **named})
        return participants.tested_model(settings, str if engine == "function" else None)[0].model

    usual, chat, plain = model(None), model(True), model(False)
    assert (usual.plain_text, chat.plain_text, plain.plain_text) == (False, False, True)
    assert ("plain_text" in usual.identity, chat.identity) == (False, usual.identity)
    assert plain.identity == usual.identity | {"plain_text": True}


@pytest.mark.parametrize(
    ("name", "url", "chat_template", "able"),
    [
        ("OpenAI", NOWHERE, None, {"images", "tools", "logprobs", "loglikelihoods"}),
        ("OpenAI", NOWHERE, False, {"logprobs", "loglikelihoods"}),
        ("OpenAI", None, None, {"images", "tools", "logprobs"}),
        ("MedDr", NOWHERE, None, {"images"}),
    ],
)
def test_an_endpoint_claims_only_what_it_might_do(name, url, chat_template, able):
    """Making a model opens no connection."""
    options = EngineOptions(chat_template=chat_template)
    model = opened(name, "served", base_url=url, api_key="unused", options=options)
    assert set(model.capabilities) == able


def test_an_upstream_server_refuses_plain_text():
    with pytest.raises(SettingsError, match="takes no plain text"):
        opened("MedDr", "served", base_url=NOWHERE, options=EngineOptions(chat_template=False))


def test_a_functions_reply_is_cut_at_a_stop_text():
    reply = returning("\n\nB\n\nQuestion: Why?", replace(PLAIN, stop=("\n\n",)))
    assert (reply.text, reply.finish) == ("\n\nB", "stop")
