"""The OpenAI engine against scripted servers: what it sends, and what it makes of the answers."""

import base64
import io

import PIL.Image
import pytest

from tests.support import write_questions
from tests.support.scripted_server import completion, refusal


@pytest.fixture
def ask(command, tmp_path):
    """Runs questions whose gold is A against a server."""

    def run(server, count=1, **settings):
        table = write_questions(tmp_path / "quiz.csv", count, golds="A")
        return command(eval_datasets=table, max_retries=0, **(server.as_model | settings))

    return run


@pytest.mark.slow
def test_a_greedy_request_holds_only_what_every_server_knows(scripted, ask):
    server = scripted()
    assert ask(server, max_new_tokens=7, system_prompt="Be brief.").score("quiz") == 1
    (call,) = server.calls
    messages = call.body.pop("messages")
    assert [message["role"] for message in messages] == ["system", "user"]
    assert (call.path, call.body) == (
        "/v1/chat/completions",
        {"model": "served", "max_tokens": 7, "temperature": 0},
    )


def test_each_repeat_is_sampled_with_its_own_seed(scripted, ask):
    server = scripted()
    ask(server, temperature=0.7, top_p=0.9, repetition_penalty=1.1, test_times=2)
    first, second = (call.body for call in server.calls)
    assert (first["temperature"], first["top_p"], first["repetition_penalty"]) == (0.7, 0.9, 1.1)
    assert first["seed"] != second["seed"]


def test_an_image_arrives_with_its_pixels(scripted, command, tmp_path):
    PIL.Image.new("RGB", (5, 3), (9, 8, 7)).save(tmp_path / "scan.png")
    (tmp_path / "quiz.csv").write_text("question,image,A,B,answer\nWhat is it?,scan.png,x,y,A\n")
    server = scripted()
    command(eval_datasets=tmp_path / "quiz.csv", **server.as_model)
    image, _ = server.calls[0].body["messages"][0]["content"]
    sent = PIL.Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].split(",")[1])))
    assert (sent.size, sent.getpixel((0, 0))) == ((5, 3), (9, 8, 7))


def refusing(complaints):
    """A server that complains of the first listed parameter that a request holds."""
    return lambda call: next((complaints[n] for n in complaints if n in call.body), completion())


def test_a_reasoning_model_gets_the_parameters_that_it_takes(scripted, ask):
    complaints = {
        "max_tokens": refusal(400, "No.", code="unsupported_parameter", param="max_tokens"),
        "temperature": refusal(400, "No.", code="unsupported_value", param="temperature"),
    }
    server = scripted(refusing(complaints))
    run = ask(server, count=3, max_new_tokens=99)
    assert run.score("quiz") == 1
    assert len(server.calls) == 3 + 2
    assert server.calls[-1].body["max_completion_tokens"] == 99
    assert any("refused temperature" in line for line in run.metrics("quiz")["warnings"])


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("temperature", refusal(400, "`temperature` is deprecated for this model.")),
        ("top_p", refusal(400, "`temperature` and `top_p` cannot both be specified.")),
        ("seed", (400, [{"error": {"code": 400, "message": 'Unknown name "seed": no field.'}}])),
    ],
)
def test_a_parameter_that_is_refused_in_prose_is_dropped_alone(scripted, ask, name, answer):
    server = scripted(refusing({name: answer}))
    run = ask(server, temperature=0.5, top_p=0.9)
    first, second = server.calls
    assert first.body.keys() - second.body.keys() == {name}
    assert f"refused {name}" in run.rows("quiz")[0]["notes"][0]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("repetition_penalty", {"repetition_penalty": 1.2}),
        ("temperature", {"extra_body": '{"temperature": 0.3}'}),
    ],
)
def test_a_refused_parameter_that_must_stay_stops_the_run(scripted, ask, name, settings):
    server = scripted(refusing({name: refusal(400, f"Unsupported argument: {name}", code=400)}))
    run = ask(server, count=5, concurrency=1, **settings)
    assert (run.code, len(server.calls)) == (3, 1)
    assert f"refuses {name}" in " ".join(run.text.split())


def test_a_prompt_that_fits_is_not_rejected_for_the_size_of_the_token_limit(scripted, ask):
    complaint = refusal(400, "You requested 512 output tokens, but the context length is 300.")
    (row,) = ask(scripted(refusing({"max_tokens": complaint}))).rows("quiz")
    assert row["correct"]
    assert "fewer tokens" in row["notes"][0]
    (row,) = ask(scripted(lambda call: complaint)).rows("quiz")
    assert row["status"] == "rejected"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (completion(None, refusal="I cannot say that it is A."), "rejected"),
        (completion("A", finish="content_filter"), "rejected"),
        (completion(None, finish="content_filter: PROHIBITED_CONTENT"), "rejected"),
        (refusal(400, "The response was filtered.", code="content_filter"), "rejected"),
        (completion(None, finish="length", reasoning="The answer is A."), "truncated"),
        (completion("A", finish="insufficient_system_resource"), "failed"),
        (refusal(400, "Unsupported image format."), "failed"),
        (completion([{"type": "thinking"}, {"type": "text", "text": "A"}]), "ok"),
    ],
)
def test_how_a_reply_ends_gives_its_status(scripted, ask, answer, status):
    (row,) = ask(scripted(lambda call: answer)).rows("quiz")
    assert (row["status"], bool(row["correct"])) == (status, status == "ok")


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_kept_apart_from_the_answer(scripted, ask, field):
    server = scripted(lambda call: completion("A", **{field: "The answer is B."}))
    (row,) = ask(server).rows("quiz")
    assert (row["response"], row["reasoning"], row["prediction"]) == ("A", "The answer is B.", "A")


@pytest.mark.parametrize("completion_tokens", [30, 1])
def test_the_cost_counts_hidden_reasoning(scripted, ask, completion_tokens):
    usage = {"prompt_tokens": 100, "completion_tokens": completion_tokens, "total_tokens": 130}
    server = scripted(lambda call: completion(usage=usage))
    used = ask(server, count=2, input_price=2, output_price=10).metrics("quiz")["usage"]
    assert (used["prompt_tokens"], used["completion_tokens"]) == (200, 60)
    assert used["cost"] == pytest.approx((200 * 2 + 60 * 10) / 1e6)


def test_extra_body_reaches_the_server_and_replaces_the_token_limit(scripted, ask):
    server = scripted()
    ask(server, extra_body='{"reasoning_effort": "low", "max_completion_tokens": 5}')
    body = server.calls[0].body
    assert (body["reasoning_effort"], body["max_completion_tokens"]) == ("low", 5)
    assert "max_tokens" not in body
    assert ask(server, extra_body='{"model": "another"}').code == 2


@pytest.mark.slow
def test_a_new_route_asks_again_and_a_renewed_token_does_not(scripted, ask):
    server = scripted()
    for route, token in [("a", "t1"), ("a", "t2"), ("b", "t2")]:
        ask(server, extra_headers=f'{{"X-Route": "{route}", "X-Token": "{token}"}}')
    sent = [(call.headers["x-route"], call.headers["x-token"]) for call in server.calls]
    assert sent == [("a", "t1"), ("b", "t2")]


def test_a_served_family_needs_its_server_and_keeps_to_its_limits(scripted, ask):
    server = scripted()
    run = ask(server, model_name="HealthGPT", system_prompt="Be brief.")
    assert [message["role"] for message in server.calls[0].body["messages"]] == ["user"]
    assert "system text joined" in run.rows("quiz")[0]["notes"][0]
    run = ask(server, model_name="HealthGPT", base_url="")
    assert (run.code, "authors' environment" in " ".join(run.text.split())) == (2, True)


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("/", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("/openai/deployments/d/chat/completions?api-version=1",) * 2,
    ],
)
def test_azure_takes_its_usual_variables(scripted, ask, monkeypatch, given, path):
    server = scripted()
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("/v1") + given)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    assert ask(server, model_name="Azure", base_url="").code == 0
    (call,) = server.calls
    assert (call.path, call.body["model"]) == (path, "served")
    assert call.headers["api-key"] == "azure-key"
    assert call.headers["authorization"] == "Bearer azure-key"
