"""Log-probabilities, log-likelihoods, stop texts and plain text, through the real client."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.utils.errors import TransientError, Unsupported
from medgauge.utils.types import Request, Sampling, TokenLogprob, user
from tests.support import write_questions
from tests.support.scripted_server import completion, refusal

PLAIN = {"chat_template": False}
QUESTION = Request((user("Which organ? Answer:"),), Sampling(64))
RANKING = replace(QUESTION, continuations=(" B", " the left lung"))
WITH_LOGPROBS = replace(QUESTION, top_logprobs=20)
B = TokenLogprob("B", -0.25, {"B": -0.25, " A": -2.0})
B_IN_CHAT = {
    "token": "B",
    "logprob": -0.25,
    "top_logprobs": [
        {"token": token, "logprob": value} for token, value in (B.top | {"C": -9999.0}).items()
    ],
}
B_IN_TEXT = {"tokens": ["B"], "token_logprobs": [-0.25], "top_logprobs": [B.top]}


def tokens_of(text):
    return ["<s>", *re.findall(r" ?\w+|\W", text)]


def figure(token):
    """The made-up model loses one for each character."""
    return -float(len(token))


def text_completion(text, logprobs=None):
    return 200, {"choices": [{"text": text, "finish_reason": "stop", "logprobs": logprobs}]}


def with_logprobs(*places):
    status, body = completion("".join(place["token"] for place in places))
    body["choices"][0]["logprobs"] = {"content": places}
    return status, body


def echoing(call, written=(" so",)):
    tokens = [*tokens_of(call.body["prompt"]), *written]
    logprobs = {"tokens": tokens, "token_logprobs": [None, *map(figure, tokens[1:])]}
    return text_completion("".join(tokens[1:]).removesuffix("</s>"), logprobs)


def vllm_chat(call):
    """Its template writes an empty thought before an answer."""
    question, answer = call.body["messages"]
    assert (call.body["continue_final_message"], call.body["add_generation_prompt"]) == (1, 0)
    tokens = tokens_of(f"{question['content']}<think></think>\n{answer['content']}")
    ids = [int.from_bytes(token.encode()) for token in tokens]
    places = [{n: {"logprob": figure(token)}} for n, token in zip(ids, tokens, strict=True)]
    return 200, completion()[1] | {"prompt_token_ids": ids, "prompt_logprobs": [None, *places[1:]]}


def in_turn(*answers):
    """The last one repeats."""
    left = list(answers)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


def ask(server, *requests, **options):
    """Each one's reply or error, one after the other."""
    spec = ModelSpec("OpenAI", "served", server.url, options=EngineOptions(**options))

    async def run(model):
        found = []
        for request in requests:
            found += await asyncio.gather(model.generate(request), return_exceptions=True)
        await model.close()
        return found

    return asyncio.run(run(open_model(spec, family_of(spec))))


def test_plain_text_goes_to_the_completions_route(scripted):
    server = scripted(lambda call: text_completion("B", B_IN_TEXT))
    (reply,) = ask(server, replace(QUESTION, top_logprobs=2, stop=("\n\n",)), **PLAIN)
    assert (reply.text, reply.logprobs) == ("B", (B,))
    assert server.calls[0].path == "/v1/completions"
    assert server.calls[0].body == {
        **{"model": "served", "prompt": "Which organ? Answer:", "temperature": 0},
        **{"max_tokens": 64, "logprobs": 2, "stop": ["\n\n"]},
    }


def test_the_chat_route_gives_logprobs_only_when_asked_and_no_placeholder_values(scripted):
    server = scripted(lambda call: with_logprobs(B_IN_CHAT))
    assert [reply.logprobs for reply in ask(server, WITH_LOGPROBS, QUESTION)] == [(B,), ()]
    assert {"logprobs": True, "top_logprobs": 20}.items() <= server.calls[0].body.items()
    assert server.calls[1].body.keys() == {"model", "messages", "temperature", "max_tokens"}


@pytest.mark.parametrize(
    ("chunk", "options"),
    [
        ({"delta": {"content": "B"}, "logprobs": {"content": [B_IN_CHAT]}}, {}),
        ({"text": "B", "logprobs": B_IN_TEXT}, PLAIN),
    ],
)
def test_a_streams_logprobs_are_joined(scripted, chunk, options):
    events = [json.dumps({"choices": [chunk]})] * 2 + ["[DONE]"]
    server = scripted(lambda call: (200, "".join(f"data: {each}\n\n" for each in events)))
    (reply,) = ask(server, WITH_LOGPROBS, extra_body={"stream": True}, **options)
    assert (reply.text, reply.logprobs) == ("BB", (B, B))


@pytest.mark.parametrize(
    "message",
    [
        "Invalid value for 'top_logprobs': must be less than or equal to 5.",
        "Requested sample logprobs of 20, which is greater than max allowed: 5",
        "top_logprobs must be between 0 and 5",
    ],
)
def test_an_endpoint_with_fewer_rivals_is_asked_for_as_many_as_it_has(scripted, message):
    server = scripted(in_turn(refusal(400, message), with_logprobs(B_IN_CHAT)))
    replies = ask(server, WITH_LOGPROBS, WITH_LOGPROBS)
    assert [call.body["top_logprobs"] for call in server.calls] == [20, 5, 5]
    assert replies[1].notes == ["the endpoint reports only the 5 likeliest tokens"]


def test_a_key_that_a_reply_quotes_is_not_saved_among_its_tokens(scripted):
    key = "sk-made-up-0123456789abcdef"
    server = scripted(lambda call: with_logprobs({"token": key, "logprob": -1}))
    (reply,) = ask(server, WITH_LOGPROBS, extra_headers={"x-api-key": key})
    assert key not in repr(reply)


@pytest.mark.parametrize("written", [(" so",), (":",), ("</s>",), ()])
def test_echo_sums_the_continuation_without_the_token_that_was_written(scripted, written):
    server = scripted(lambda call: echoing(call, written))
    (reply,) = ask(server, RANKING, extra_body={"stream": True, "max_tokens": 99}, **PLAIN)
    assert reply.loglikelihoods == (-2, -14)
    assert server.calls[-1].body == {
        **{"model": "served", "prompt": "Which organ? Answer: the left lung"},
        **{"temperature": 0, "echo": True, "logprobs": 1, "max_tokens": 1},
    }


@pytest.mark.parametrize(
    ("continuations", "sums", "calls"),
    [
        (("B", "the left lung"), (-1, -13), 2),
        (("the liver", "the left lung"), (-9, -13), 3),
        (("A",), (-1,), 2),
    ],
)
def test_prompt_logprobs_count_the_continuation_alone(scripted, continuations, sums, calls):
    server = scripted(vllm_chat)
    (reply,) = ask(server, replace(QUESTION, continuations=continuations))
    assert (reply.loglikelihoods, len(server.calls)) == (sums, calls)


def test_a_retry_goes_on_from_the_continuation_that_failed(scripted):
    server = scripted(
        lambda call: refusal(429, "Slow") if len(server.calls) == 3 else echoing(call)
    )
    error, reply = ask(server, RANKING, RANKING, **PLAIN)
    assert isinstance(error, TransientError)
    assert (reply.loglikelihoods, len(server.calls)) == ((-2, -14), 4)


IGNORED = "accepted the fields, and ignored them"


@pytest.mark.parametrize(
    ("asked", "options", "answer", "reason"),
    [
        (WITH_LOGPROBS, {}, completion(), IGNORED),
        (WITH_LOGPROBS, {}, with_logprobs({"token": "B", "logprob": 0.9}), IGNORED),
        (WITH_LOGPROBS, {}, refusal(400, 'Unknown name "logprobs"'), "Unknown name"),
        (WITH_LOGPROBS, {}, refusal(403, "You are not allowed to request logprobs"), "not allowed"),
        (RANKING, {}, completion(), IGNORED),
        (RANKING, {}, refusal(400, "Unknown parameter: 'prompt_logprobs'."), "Unknown parameter"),
        (RANKING, {}, refusal(400, "The last message must be from the user"), "last message"),
        (RANKING, PLAIN, text_completion(" B"), IGNORED),
        (RANKING, PLAIN, text_completion("B", B_IN_TEXT), IGNORED),
        (RANKING, PLAIN, refusal(500, "Only no echo is supported"), "Only no echo"),
        (RANKING, PLAIN, (404, "Not Found"), "completions route"),
        (QUESTION, PLAIN, refusal(404, "This is a chat model"), "a chat model"),
    ],
)
def test_an_endpoint_that_cannot_is_found_out_at_once(scripted, asked, options, answer, reason):
    server = scripted(lambda call: answer)
    (error,) = ask(server, asked, **options)
    assert (type(error), reason in str(error), len(server.calls)) == (Unsupported, True, 1)


@pytest.mark.parametrize("answer", [(200, "<html>"), refusal(500, "Oops"), refusal(503, "echo")])
def test_an_outage_is_not_taken_for_an_endpoint_that_cannot(scripted, answer):
    (error,) = ask(scripted(lambda call: answer), RANKING, **PLAIN)
    assert type(error) is TransientError


def test_figures_that_go_missing_later_are_asked_for_again(scripted):
    server = scripted(in_turn(with_logprobs(B_IN_CHAT), completion()))
    assert type(ask(server, WITH_LOGPROBS, WITH_LOGPROBS)[1]) is TransientError


@pytest.mark.parametrize(
    ("room", "asked", "finish", "limits"),
    [
        (20, QUESTION, "stop", [64, 32, 16]),
        (0, QUESTION, "rejected", [64, 32, 16, 8, 4, 2, 1]),
        (0, RANKING, "rejected", [1]),
    ],
)
def test_plain_text_keeps_a_token_limit_that_fits(scripted, room, asked, finish, limits):
    overlong = refusal(400, "This model's maximum context length is 1024 tokens.")
    server = scripted(lambda c: overlong if c.body["max_tokens"] > room else text_completion("B"))
    (reply,) = ask(server, asked, **PLAIN)
    assert (reply.finish, [call.body["max_tokens"] for call in server.calls]) == (finish, limits)


def stopping(call):
    text = "\n\nB\n\nQuestion: Why?"
    return text_completion(text.partition(call.body.get("stop", ["never"])[0])[0])


def refusing_stop(call):
    refused = refusal(400, "stop_sequences: each must contain non-whitespace")
    return refused if "stop" in call.body else stopping(call)


@pytest.mark.parametrize(
    ("answer", "sent"),
    [
        (lambda call: text_completion("\n\nB\n\nQuestion: Why?"), [4, 4]),
        (stopping, [4, 0, 4, 0]),
        (refusing_stop, [4, 0, 0]),
    ],
)
def test_a_reply_ends_at_the_same_place_whatever_the_endpoint_makes_of_stop(scripted, answer, sent):
    server, asked = scripted(answer), replace(QUESTION, stop=("\n\n", *"wxzq"))
    replies = ask(server, asked, asked, **PLAIN)
    assert [(reply.text, reply.notes) for reply in replies] == [("\n\nB", [])] * 2
    assert [len(call.body.get("stop", ())) for call in server.calls] == sent


@pytest.mark.slow
def test_a_table_is_scored_by_echo_and_an_endpoint_without_it_exits_2(scripted, command, tmp_path):
    table = write_questions(tmp_path / "quiz.csv", 8)
    settings = {"eval_datasets": table, "scoring": "loglikelihood", **PLAIN}
    rows = command(**settings, **scripted(echoing).as_model).rows("quiz")
    assert [row["loglikelihoods"] for row in rows] == [dict.fromkeys("ABCD", -2)] * 8
    server = scripted(lambda call: text_completion("B"))
    run = command(**settings, **server.as_model, output_path=tmp_path / "other")
    assert (run.code, IGNORED in " ".join(run.text.split()), len(server.calls)) == (2, True, 1)
