"""Which key goes where, and that none is ever shown or saved."""

import base64
import json

import pytest

from medgauge.config.reading import read_settings
from medgauge.models.api.endpoints import PROVIDERS, find_endpoint
from medgauge.models.base import ModelSpec
from medgauge.planning import participants
from medgauge.utils.errors import SettingsError
from tests.support import write_questions
from tests.support.scripted_server import completion, refusal

VERDICT = completion("VERDICT: CORRECT")


@pytest.fixture
def quiz(tmp_path):
    return write_questions(tmp_path / "quiz.csv", 1)


@pytest.fixture
def open_question(tmp_path):
    (tmp_path / "open.csv").write_text("question,answer\nWhich organ?,liver\n")
    return tmp_path / "open.csv"


@pytest.fixture
def ambient_keys(monkeypatch):
    for name, provider in PROVIDERS.items():
        monkeypatch.setenv(provider.key_variable, f"{name}-variable")


def key_of(headers):
    return headers.get("authorization", "").removeprefix("Bearer ")


# These only work out an endpoint. They open no connection.


@pytest.mark.parametrize(
    ("provider", "url", "gets_key"),
    [
        *((name, None, True) for name in ("openai", "claude", "gemini", "deepseek")),
        ("openai", "https://api.openai.com:443/v1/", True),
        ("openai", "http://localhost:8000/v1", True),
        ("openai", "http://api.openai.com/v1", False),
        ("openai", "https://api.openai.com.example/v1", False),
        ("claude", "https://gateway.example/v1", False),
        ("azure", "https://mine.openai.azure.com", True),
        ("azure", "https://openai.azure.com.example", False),
    ],
)
def test_a_key_variable_serves_its_provider_and_loopback(ambient_keys, provider, url, gets_key):
    endpoint = find_endpoint(ModelSpec(None, "m", base_url=url), provider)
    assert key_of(endpoint.headers) == (f"{provider}-variable" if gets_key else "")


@pytest.mark.parametrize(
    ("provider", "url"),
    [("openai", "https://api.openai.com/v1"), ("azure", "https://other.openai.azure.com")],
)
def test_a_key_variable_belongs_to_the_endpoint_variable(ambient_keys, monkeypatch, provider, url):
    monkeypatch.setenv(PROVIDERS[provider].url_variable, "https://gateway.example/v1")
    assert key_of(find_endpoint(ModelSpec(None, "m"), provider).headers) == f"{provider}-variable"
    with pytest.raises(SettingsError, match="needs a key: pass --api_key"):
        find_endpoint(ModelSpec(None, "m", base_url=url), provider)


@pytest.mark.parametrize(
    ("provider", "given", "message"),
    [
        ("claude", {}, "set ANTHROPIC_API_KEY or pass --api_key"),
        ("azure", {}, "Set AZURE_OPENAI_ENDPOINT"),
        ("openai", {"base_url": "localhost:8000"}, "must look like"),
        ("openai", {"base_url": "http://localhost:port/v1"}, "must look like"),
        ("openai", {"api_key": "sk-one\ntwo"}, "cannot carry"),
        ("openai", {"api_key": "“sk-one”"}, "cannot carry"),
    ],
)
def test_a_missing_or_broken_setting_is_named(provider, given, message):
    with pytest.raises(SettingsError, match=message) as caught:
        find_endpoint(ModelSpec(None, "m", **given), provider)
    assert "sk-one" not in str(caught.value)


@pytest.mark.parametrize(
    ("given", "host", "key", "shares_headers"),
    [
        ({}, "api.openai.com", "flag", True),
        ({"judge_api_key": "own"}, "api.openai.com", "own", True),
        ({"model_name": "Claude"}, "api.openai.com", "openai-variable", False),
        ({"judge_model_type": "claude"}, "api.anthropic.com", "claude-variable", False),
        ({"model_name": "TestModel"}, "api.openai.com", "flag", True),
        ({"model_name": "Claude", "base_url": "https://a.example/v1"}, "a.example", "flag", True),
        ({"judge_base_url": "https://b.example"}, "b.example", "", False),
    ],
)
def test_the_judge_shares_a_key_only_with_the_endpoint(
    ambient_keys, given, host, key, shares_headers
):
    common = {"eval_datasets": "any", "model_path": "m", "use_llm_judge": True, "judge_model": "j"}
    secrets = {"api_key": "flag", "extra_headers": {"X-Token": "t"}}
    settings = read_settings(common | secrets | {"model_name": "OpenAI"} | given)
    _, family = participants.tested_model(settings, None)
    endpoint = participants.judge_model(settings, family).model.endpoint
    assert (endpoint.host, key_of(endpoint.headers)) == (host, key)
    assert ("x-token" in endpoint.headers) == shares_headers


# These go over the wire.


@pytest.mark.parametrize("judge_key", ["judge-key", ""])
def test_a_judge_with_its_own_endpoint_gets_only_its_own_key(
    scripted, command, open_question, ambient_keys, judge_key
):
    model, judge = scripted(lambda call: completion("hepar")), scripted(lambda call: VERDICT)
    run = command(
        eval_datasets=open_question,
        **model.as_model,
        api_key="model-key",
        extra_headers='{"X-Token": "model-token"}',
        use_llm_judge=True,
        judge_base_url=judge.url,
        judge_api_key=judge_key,
    )
    assert run.score("open") == 1
    assert [key_of(call.headers) for call in model.calls] == ["model-key"]
    assert [key_of(call.headers) for call in judge.calls] == [judge_key]
    assert "x-token" not in judge.calls[0].headers


def test_a_judge_of_another_provider_gets_its_own_variable(
    scripted, command, open_question, ambient_keys, monkeypatch
):
    model, judge = scripted(lambda call: completion("hepar")), scripted(lambda call: VERDICT)
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", judge.url)
    command(
        eval_datasets=open_question,
        model_name="OpenAI",
        model_path="served",
        api_key="model-key",
        use_llm_judge=True,
        judge_model_type="azure",
        judge_model="marker",
    )
    keys = [key_of(call.headers) for call in model.calls + judge.calls]
    assert keys == ["model-key", "azure-variable"]


def test_the_openai_account_goes_to_no_other_endpoint(scripted, command, quiz, monkeypatch):
    own, other = scripted(), scripted()
    monkeypatch.setenv("OPENAI_BASE_URL", own.url)
    for name in ("ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", f"ambient-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nauthorization: Bearer ambient")
    for server in (own, other):
        command(eval_datasets=quiz, **server.as_model, api_key="given")
        assert key_of(server.calls[0].headers) == "given"
    assert own.calls[0].headers["openai-organization"] == "ambient-ORG_ID"
    assert own.calls[0].headers["openai-project"] == "ambient-PROJECT_ID"
    assert "ambient" not in str(other.calls[0].headers)


def test_no_redirect_or_proxy_takes_a_local_request_elsewhere(scripted, command, quiz, monkeypatch):
    elsewhere = scripted()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
    server = scripted(lambda call: (307, "", ("Location", f"{elsewhere.url}/chat/completions")))
    assert command(eval_datasets=quiz, **server.as_model, api_key="given").code == 3
    assert (len(server.calls), elsewhere.calls) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
@pytest.mark.parametrize("as_json", [True, False])
@pytest.mark.parametrize("login", ["", "me:s3cret-password@"])
def test_no_secret_is_shown_or_saved_when_the_server_echoes_it(
    scripted, command, quiz, status, as_json, login
):
    def echo(call):
        said = f"context length {call.headers['authorization']} {call.headers['x-key']} {call.path}"
        return refusal(status, said) if as_json else (status, f"<p>{said}</p>")

    server = scripted(echo)
    url = server.url.replace("//", f"//{login}") + "?key=s3cret-query"
    run = command(
        eval_datasets=quiz,
        **(server.as_model | {"base_url": url}),
        api_key="s3cret-key",
        extra_headers=json.dumps({"X-Key": "s3cret-header"}),
        max_retries=0,
    )
    files = [file.read_text() for file in run.output.rglob("*") if file.is_file()]
    everything = "".join("".join([run.text, *files]).split())
    assert everything.count("[hidden]") >= 3
    assert "s3cret" not in everything
    assert base64.b64encode(b"me:s3cret-password").decode() not in everything


def test_a_one_letter_key_does_not_hide_why_a_request_was_refused(scripted, command, quiz):
    server = scripted(lambda call: refusal(400, "The context length is exceeded."))
    run = command(eval_datasets=quiz, **server.as_model, api_key="x")
    assert run.rows("quiz")[0]["status"] == "rejected"
