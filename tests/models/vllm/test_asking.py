"""Over a stand-in for vLLM, each request gets what the transformers engine gives it."""

from dataclasses import replace

import pytest
import transformers

from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.utils.errors import SettingsError
from tests.support import tiny_checkpoints, vllm_stand_in
from tests.support.tiny_architectures import decoder, encoder_decoder, summed
from tests.support.tiny_checkpoints_runs import ask, model_at, picture, request

LETTERS = replace(request("Which organ?"), continuations=("A", "B", "C", "A"))
TEXTS = replace(LETTERS, continuations=("A", "the liver", "the left lung"))


@pytest.fixture
def on_vllm(tmp_path, monkeypatch):
    def start(network, **options):
        words = transformers.AutoTokenizer.from_pretrained(tmp_path)
        vllm_stand_in.install(monkeypatch, engine := vllm_stand_in.Engine(network, words, 64))
        spec = ModelSpec(None, str(tmp_path), options=EngineOptions(**options), use_vllm=True)
        return open_model(spec, family_of(spec)), engine

    return start


@pytest.mark.parametrize("chat_template", [None, False])
def test_figures_and_replies_match_transformers(tmp_path, on_vllm, chat_template):
    model, engine = on_vllm(decoder("llama", tmp_path), chat_template=chat_template)
    assert model.plain_text == ("plain_text" in model.identity) == (chat_template is False)
    asked = [LETTERS, TEXTS, replace(request("Which organ?"), top_logprobs=3)]
    expected = ask(model_at(tmp_path, chat_template=chat_template), *asked)
    for ours, theirs in zip(ask(model, *asked), expected, strict=True):
        assert (ours.text, ours.prompt_tokens) == (theirs.text, theirs.prompt_tokens)
        assert ours.loglikelihoods == pytest.approx(theirs.loglikelihoods, abs=1e-3)
        tops = [pytest.approx(each.top, abs=1e-3) for each in theirs.logprobs]
        assert [each.top for each in ours.logprobs] == tops
    # One request for all letters, one for each text, and one for the reply.
    assert len(engine.asked) == 5


def test_a_continuation_is_found_after_the_tokens_that_images_add(tmp_path, on_vllm):
    network = tiny_checkpoints.llava(tmp_path)
    network.config.image_token_id = -1  # The stand-in gives it no pixels.
    model, engine = on_vllm(network, chat_template=False)
    (reply,) = ask(model, replace(request(picture(1), "Which?"), continuations=("lung", "liver")))
    prompt = [0] * vllm_stand_in.IMAGE_TOKENS + engine.words.encode("<image>Which?")
    sums = [summed(network, prompt + engine.words.encode(e), len(e)) for e in ("lung", "liver")]
    assert reply.loglikelihoods == pytest.approx(sums, abs=1e-3)
    assert reply.prompt_tokens == len(prompt)


def test_a_base_models_request_is_ended_at_its_stop_text(tmp_path, on_vllm):
    tiny_checkpoints.reciting(tmp_path, tiny_checkpoints.tokenizer(), *":ĠBĊQ:")
    model, engine = on_vllm(transformers.AutoModelForCausalLM.from_pretrained(tmp_path))
    (reply,) = ask(model, replace(request("A:", max_new_tokens=50), stop=("\nQ:",)))
    assert (reply.text, reply.finish, reply.completion_tokens) == (" B", "stop", 5)
    assert (model.plain_text, engine.written) == (True, 8)


def test_a_prompt_that_does_not_fit_is_rejected(tmp_path, on_vllm):
    model, _ = on_vllm(decoder("llama", tmp_path))
    long = request("a" * 64)
    asked = [long, *(replace(each, messages=long.messages) for each in (LETTERS, TEXTS))]
    assert [reply.finish for reply in ask(model, *asked)] == ["rejected"] * 3


def test_an_encoder_decoder_model_is_refused_before_it_loads(tmp_path, on_vllm):
    network = encoder_decoder("t5", tmp_path, d_model=8, d_ff=8, num_layers=1)
    with pytest.raises(SettingsError, match="is an encoder-decoder model"):
        on_vllm(network)
