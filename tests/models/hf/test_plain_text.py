"""Base models, the texts at which a reply stops, and the log-probabilities of what is written."""

from dataclasses import replace

import pytest
from tokenizers import processors

from medgauge.utils.errors import SettingsError
from tests.support import tiny_checkpoints, write_questions
from tests.support.tiny_architectures import decoder, token_logprobs
from tests.support.tiny_checkpoints_runs import (
    ask,
    leave_to_the_library,
    model_at,
    picture,
    prompt_of,
    request,
)


@pytest.fixture(params=["running batch", "whole batches"])
def _either_loop(request, monkeypatch):
    if request.param == "whole batches":
        leave_to_the_library(monkeypatch)


@pytest.fixture
def base(tmp_path):
    """After a colon it writes " B", a new line and "Q:", for ever."""
    return tiny_checkpoints.reciting(tmp_path, tiny_checkpoints.tokenizer(), *":ĠBĊQ:")


def test_a_checkpoint_with_no_template_is_known_to_take_plain_text_without_its_weights(base):
    (base / "model.safetensors").write_bytes(b"")
    model = model_at(base)
    assert (model.plain_text, model.identity["plain_text"]) == (True, True)
    assert model_at(base, chat_template=False).identity == model.identity
    with pytest.raises(SettingsError, match="has no chat template"):
        model_at(base, chat_template=True)


def test_an_encoder_is_refused_in_a_dry_run(command, tmp_path):
    decoder("bert", folder := tmp_path / "bert")
    (folder / "chat_template.jinja").unlink()
    table = write_questions(tmp_path / "quiz.csv", 1)
    run = command(eval_datasets=table, model_path=folder, dry_run=True)
    assert (run.code, "cannot continue a text" in " ".join(run.text.split())) == (2, True)


@pytest.mark.parametrize("given", ["Why?", "<s>Why?"])
def test_plain_text_gets_one_start_token_and_no_end_token(tmp_path, given):
    words = tiny_checkpoints.tokenizer()
    marks = [(mark, words.convert_tokens_to_ids(mark)) for mark in ("<s>", "<|endoftext|>")]
    words.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A <|endoftext|>", special_tokens=marks
    )
    model = model_at(tiny_checkpoints.reciting(tmp_path, words))
    assert prompt_of(model, request(given)) == "<s>Why?"


def test_a_checkpoint_in_its_authors_layout_takes_plain_text(tmp_path):
    tiny_checkpoints.LAYOUTS["original_mistral"](tmp_path)
    model = model_at(tmp_path, "LLava_Med", chat_template=False)
    assert model.plain_text
    assert prompt_of(model, request(picture(1), "Why?")).replace("<image>", "") in (
        "Why?",
        "<s>Why?",
    )


@pytest.mark.usefixtures("_either_loop")
def test_each_reply_ends_at_its_own_stop_text_and_no_token_is_spent_beyond_it(base):
    stops = [("\nQ:",), ("Q", "\n"), (" ",), ("never",)]
    asked = [replace(request("A:", max_new_tokens=9), stop=stop) for stop in stops]
    replies = ask(model_at(base), *asked)
    assert [(reply.text, reply.finish, reply.completion_tokens) for reply in replies] == [
        (" B", "stop", 5),
        (" B", "stop", 3),
        (" B\nQ:", "stop", 6),
        (" B\nQ: B\nQ", "length", 9),
    ]


def test_the_tokens_of_a_stopped_reply_spell_its_text(base):
    (reply,) = ask(model_at(base), replace(request("A:"), stop=("\nQ",), top_logprobs=1))
    assert [token.token for token in reply.logprobs] == [" ", "B"]


def test_a_base_model_answers_a_table_and_stops_before_its_next_question(command, tmp_path):
    words = tiny_checkpoints.tokenizer("Question:")
    words.add_tokens(["\nQuestion: "])
    folder = tiny_checkpoints.reciting(tmp_path / "base", words, ":", "Ġ", "B", "\nQuestion: ", ":")
    run = command(eval_datasets=write_questions(tmp_path / "quiz.csv", 4), model_path=folder)
    assert {(row["response"], row["finish"]) for row in run.rows("quiz")} == {(" B", "stop")}
    assert run.score("quiz") == 0.25


@pytest.mark.usefixtures("_either_loop")
def test_logprobs_are_the_models_own_whatever_the_sampling(tmp_path):
    network, words = decoder("llama", tmp_path), tiny_checkpoints.tokenizer()
    hot = {"temperature": 2.0, "repetition_penalty": 1.5, "seed": 3}
    asked = [request("Why so?"), request("How, then, is it?", **hot), request("Who?")]
    asked = [replace(each, top_logprobs=n) for each, n in zip(asked, (3, 5, 0), strict=True)]
    *replies, without = ask(model_at(tmp_path, chat_template=False), *asked)
    assert without.logprobs == ()
    for each, reply in zip(asked, replies, strict=False):
        assert [token.token for token in reply.logprobs] == list(reply.text)
        ids = words.encode(each.text + reply.text)
        places = token_logprobs(network, ids[:-1])[-6:]
        for token, written, place in zip(reply.logprobs, ids[-6:], places, strict=True):
            values, rivals = place.topk(each.top_logprobs)
            top = dict(zip(map(words.decode, rivals), values.tolist(), strict=True))
            assert token.logprob == pytest.approx(float(place[written]), abs=1e-4)
            assert token.top == pytest.approx(top, abs=1e-4)
