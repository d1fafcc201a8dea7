"""Every shortcut gives what one plain pass over a prompt and a continuation gives."""

from dataclasses import replace

import pytest
import torch
import transformers

from medgauge.models.hf import limits
from medgauge.models.hf.reading import alone, packed, reader, with_images
from medgauge.utils.errors import CallFailed
from tests.support import tiny_checkpoints
from tests.support.tiny_architectures import (
    PACKED,
    WINDOW,
    decoder,
    encoder_decoder,
    idefics3,
    summed,
)
from tests.support.tiny_checkpoints_runs import ask, model_at, picture, request

EXAMPLES = "Why so? Because.\n" * 3
PROMPTS = [EXAMPLES + "Which?", "Who?", EXAMPLES + "Which one, then?", EXAMPLES + "Which?", "W"]
PROMPTS += [EXAMPLES[:20], EXAMPLES + "How? " * 20 + "So:"]
ENDINGS = ("A", "B", "the liver", "the left lung, or else the right", "the", "B")
LONG_ROPE = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 64}
LONG_ROPE |= {"short_factor": [1.0] * 8, "long_factor": [4.0] * 8, "factor": 16.0}
UNPACKED = {
    "bloom": {},  # ALiBi
    "mamba": {"state_size": 4},
    "gemma2": WINDOW | {"attn_logit_softcapping": 1.0},
    "gpt_oss": WINDOW | {"num_local_experts": 2, "num_experts_per_tok": 1},  # Attention sinks
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "llama": {"rope_parameters": LONG_ROPE},
}
WITH_IMAGES = {
    **{kind: build for kind, build in tiny_checkpoints.LAYOUTS.items() if "original" not in kind},
    "idefics3": idefics3,
}
del WITH_IMAGES["text"]


def ranking(*parts, endings=ENDINGS):
    return replace(request(*parts), continuations=endings)


def close_to(expected):
    return [pytest.approx(each, abs=1e-3) for each in expected]


def sums(model, *requests):
    return [reply.loglikelihoods for reply in ask(model, *requests)]


def by_plain_passes(model, texts, endings=ENDINGS):
    encode = tiny_checkpoints.tokenizer().encode
    return [[summed(model, encode(text + e), len(e)) for e in endings] for text in texts]


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each packed pass."""
    seen = []

    def watched(model, segments, *more):
        seen.append(sum(len(segment.tokens) for segment in segments))
        return packed.read_packed(model, segments, *more)

    monkeypatch.setattr(reader, "read_packed", watched)
    return seen


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    return folder, decoder("llama", folder)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("kind", "packs"), [*((k, True) for k in sorted(PACKED)), *((k, False) for k in UNPACKED)]
)
def test_each_architecture_gets_the_figures_of_a_plain_pass(tmp_path, passes, kind, packs):
    network = decoder(kind, tmp_path, **(PACKED if packs else UNPACKED)[kind])
    words = transformers.AutoTokenizer.from_pretrained(tmp_path)
    expected = [[summed(network, words.encode(p + e), len(e)) for e in ENDINGS] for p in PROMPTS]
    model = model_at(tmp_path, chat_template=False)
    assert sums(model, *map(ranking, PROMPTS)) == close_to(expected)
    assert bool(passes) == packs


@pytest.mark.parametrize(("size", "kept"), [(1, 9999), (3, 60), (7, 0), (7, 9999)])
def test_batch_size_and_prefix_reuse_move_no_figure(llama, monkeypatch, size, kept):
    monkeypatch.setattr(limits, "MOST_PREFIX_TOKENS", kept)
    monkeypatch.setitem(limits.PACKED, "cpu", 150)
    model = model_at(llama[0], chat_template=False, batch_size=size)
    assert sums(model, *map(ranking, PROMPTS)) == close_to(by_plain_passes(llama[1], PROMPTS))


@pytest.mark.parametrize("size", [1, 4])
def test_examples_are_read_once_and_a_question_once_for_all_letters(llama, passes, size):
    questions = ["Apple?", "Bone?", "Cell?", "Duct?"]
    model = model_at(llama[0], chat_template=False, batch_size=size)
    replies = ask(model, *(ranking(EXAMPLES + q, endings=tuple("ABCD")) for q in questions))
    assert sum(passes) == len(EXAMPLES) + sum(map(len, questions))
    assert [reply.prompt_tokens for reply in replies] == [len(EXAMPLES + q) for q in questions]


def test_a_chat_model_is_scored_after_its_template(llama):
    expected = by_plain_passes(llama[1], ["[user]Who?[assistant]"])
    assert sums(model_at(llama[0]), ranking("Who?")) == close_to(expected)


def test_white_space_that_ends_plain_text_counts_as_part_of_each_continuation(llama):
    expected = by_plain_passes(llama[1], ["Who?"], (" A", " B"))
    model = model_at(llama[0], chat_template=False)
    assert sums(model, ranking("Who? ", endings=("A", "B"))) == close_to(expected)


def test_a_space_that_the_template_writes_before_an_answer_is_part_of_it(tmp_path):
    network = decoder("llama", tmp_path)
    (tmp_path / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ m.role }}: {{ m.content }};{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )
    (reply,) = ask(model_at(tmp_path), ranking("Who?", endings=("A", " B")))
    expected = by_plain_passes(network, ["user: Who?;assistant:"], (" A", " B"))
    assert ([reply.loglikelihoods], reply.notes) == (close_to(expected), ())


def test_a_thought_that_the_template_opens_is_closed_before_the_answer(tmp_path):
    network = decoder("llama", tmp_path)
    (tmp_path / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ m.content }}{% endfor %}"
        "{% if add_generation_prompt %}<think>{% endif %}"
    )
    (reply,) = ask(model_at(tmp_path), ranking("Who?"))
    expected = by_plain_passes(network, ["Who?<think>\n</think>\n\n"])
    assert [reply.loglikelihoods] == close_to(expected)
    assert "no thinking" in reply.notes[0]


def test_a_prompt_that_does_not_fit_is_rejected_alone(tmp_path):
    network = decoder("gpt2", tmp_path, max_position_embeddings=32)
    asked = [ranking("a" * 32, endings=("b", "c")), ranking("a" * 33, endings=("b", "c"))]
    asked.append(ranking("a" * 32, endings=("b", "cc")))
    full, *over = ask(model_at(tmp_path, chat_template=False), *asked)
    assert [full.loglikelihoods] == close_to(by_plain_passes(network, ["a" * 32], "bc"))
    assert [(reply.finish, reply.loglikelihoods) for reply in over] == [("rejected", ())] * 2


def test_a_faulty_item_fails_alone_and_spoils_no_later_one(tmp_path):
    network = decoder("llama", tmp_path)
    overflowing = torch.tensor(tiny_checkpoints.tokenizer().encode("#"))
    name = "model.embed_tokens.weight"
    tiny_checkpoints.edit_weights(
        tmp_path / "model.safetensors",
        lambda weights: weights | {name: weights[name].index_fill(0, overflowing, torch.nan)},
    )
    asked = [ranking("Who? #"), ranking("Who?", endings=("A", "")), ranking("Who? Me")]
    broken, empty, sound = ask(model_at(tmp_path, chat_template=False), *asked)
    assert (type(broken), "not numbers" in str(broken)) == (CallFailed, True)
    assert (type(empty), "no tokens" in str(empty)) == (CallFailed, True)
    assert [sound.loglikelihoods] == close_to(by_plain_passes(network, ["Who? Me"]))


def test_scoring_and_writing_side_by_side_leave_each_other_alone(llama):
    writing = [request(prompt, max_new_tokens=30) for prompt in PROMPTS[:3]]
    mixed = [each for pair in zip(writing, map(ranking, PROMPTS), strict=False) for each in pair]
    replies = ask(model_at(llama[0], chat_template=False, batch_size=2), *mixed)
    assert replies[::2] == ask(model_at(llama[0], chat_template=False), *writing)
    expected = by_plain_passes(llama[1], PROMPTS[:3])
    assert [reply.loglikelihoods for reply in replies[1::2]] == close_to(expected)


def by_the_processor(network, processor, text, images, ending):
    """The processor makes every input for the whole text, as it does in training."""
    shown = [[image.load() for image in images]] if images else None
    inputs = processor(text=[text + ending], images=shown, return_tensors="pt")
    tokens = inputs["input_ids"][0]
    with torch.no_grad():
        logprobs = network(**inputs).logits[0, -len(ending) - 1 : -1].log_softmax(-1)
    return float(logprobs[range(len(ending)), tokens[-len(ending) :]].sum())


@pytest.mark.sweep
@pytest.mark.parametrize("chat_template", [True, False])
@pytest.mark.parametrize("kind", sorted(WITH_IMAGES))
def test_images_get_the_figures_of_a_plain_pass(tmp_path, kind, chat_template):
    network = WITH_IMAGES[kind](tmp_path)
    processor = transformers.AutoProcessor.from_pretrained(tmp_path)
    mark = processor.apply_chat_template([{"role": "", "content": [{"type": "image"}]}])[2:]
    first, second, third = picture(1), picture(2, (40, 90)), picture(3, (40, 90))
    items = [
        ([first, EXAMPLES * 2, second, "Which?"], ENDINGS[1:4]),
        ([first, EXAMPLES * 2, third, "Which?"], ("A", "B")),
        ([first, EXAMPLES * 2, third, "Which one?"], ENDINGS[1:3]),
        ([first, EXAMPLES, third, "Which?"], ("A", "B")),
        ([first, third, "Which?"], ("A", "B")),
        ([first, second, "Which?"], ("A", "B")),
        ([first, "Which?"], ("A", "B")),
        ([second, "Which?"], ("A", "B")),
        ([EXAMPLES, second, "Which?"], ("A", "B")),
        ([EXAMPLES, third, "Which?"], ENDINGS[1:3]),
        (["Who?"], ENDINGS[1:3]),
    ]
    model = model_at(tmp_path, "Transformers", chat_template=chat_template, batch_size=1)
    replies = ask(model, *(ranking(*parts, endings=endings) for parts, endings in items))
    for reply, (parts, endings) in zip(replies, items, strict=True):
        assert not reply.notes
        text = "".join(part if isinstance(part, str) else mark for part in parts)
        text = f"[user]{text}[assistant]" if chat_template else text
        images = [part for part in parts if not isinstance(part, str)]
        expected = [by_the_processor(network, processor, text, images, each) for each in endings]
        assert reply.loglikelihoods == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", ["gemma3", "qwen2_5_vl"])
def test_an_examples_image_and_text_are_read_once(tmp_path, monkeypatch, kind):
    WITH_IMAGES[kind](tmp_path)
    read = []

    def watched(model, inputs, stems):
        read.append((inputs["input_ids"].shape[1], len(inputs.get("pixel_values", ()))))
        return alone.read_forced(model, inputs, stems)

    monkeypatch.setattr(with_images, "read_forced", watched)
    items = [(picture(1), "Why?"), (picture(2), "Why?"), (picture(2), "How?")]
    asked = [ranking(picture(0), EXAMPLES, *each, endings=("A", "B")) for each in items]
    replies = ask(model_at(tmp_path, "Transformers", chat_template=False, batch_size=1), *asked)
    (whole, pixels), own_image, own_question = read
    assert whole == replies[0].prompt_tokens
    assert (own_image[0] < (whole - len(EXAMPLES)) * 0.6, own_image[1]) == (True, pixels / 2)
    assert own_question == (len("How?"), 0)


T5 = {"d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2, "num_heads": 2}
BART = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "max_position_embeddings": 64}
BART |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "forced_eos_token_id": None}


@pytest.mark.parametrize(("kind", "config"), [("t5", T5), ("bart", BART)])
def test_an_encoder_decoder_model_agrees_with_its_loss_and_its_generate(tmp_path, kind, config):
    network, words = encoder_decoder(kind, tmp_path, **config), tiny_checkpoints.tokenizer()
    prompts = [prompt for prompt in PROMPTS if len(prompt) < 64]
    replies = ask(model_at(tmp_path), *map(ranking, prompts), *map(request, prompts))
    for n, prompt in enumerate(prompts):
        ids = torch.tensor([words.encode(prompt)])
        with torch.no_grad():
            losses = [network(ids, labels=torch.tensor([words.encode(e)])).loss for e in ENDINGS]
        expected = [-float(loss) * len(each) for loss, each in zip(losses, ENDINGS, strict=True)]
        assert replies[n].loglikelihoods == pytest.approx(expected, abs=1e-3)
        written = network.generate(ids, max_new_tokens=6, do_sample=False)[0]
        assert replies[len(prompts) + n].text == words.decode(written, skip_special_tokens=True)
    overlong = ask(model_at(tmp_path, max_model_len=64), ranking("a" * 65), request("a" * 65))
    assert [reply.finish for reply in overlong] == ["rejected"] * 2
