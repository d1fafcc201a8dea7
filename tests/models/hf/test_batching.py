"""Rows that join and leave a running batch get what the library's own loop gives each alone."""

import asyncio
import threading
import time
from dataclasses import replace
from functools import partial, wraps

import pytest
import torch
import transformers
from accelerate.utils import send_to_device

from medgauge.models.hf import architectures, limits
from medgauge.models.hf.chat import Codec
from medgauge.models.hf.reading import packed, reader
from medgauge.models.hf.reading.prefixes import Span
from medgauge.models.hf.reading.reader import Reader
from medgauge.models.hf.writing import row_cache
from medgauge.models.hf.writing.running_batch import RunningBatch
from medgauge.utils.errors import CallFailed
from tests.support import tiny_checkpoints
from tests.support.tiny_architectures import PACKED, decoder, idefics3
from tests.support.tiny_checkpoints_runs import (
    ask,
    leave_to_the_library,
    model_at,
    picture,
    request,
    watch,
)

REPLY_LIMITS = (2, 40, 1, 9, 15, 3, 35, 5)

BUILDERS = {
    **{kind: partial(decoder, kind, **config) for kind, config in PACKED.items()},
    **{
        kind: idefics3 if kind == "idefics3" else tiny_checkpoints.LAYOUTS[kind]
        for kind in architectures.IMAGE_TYPES | architectures.QWEN_VL_TYPES
    },
    "original_mistral": tiny_checkpoints.LAYOUTS["original_mistral"],
}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    tiny_checkpoints.text_model(folder := tmp_path_factory.mktemp("text"))
    return folder


@pytest.fixture
def steps(monkeypatch):
    """The token limits of the rows in each step of the running batch."""
    seen, step = [], RunningBatch.step

    def watched(batch):
        seen.append([row.draft.limit for row in batch.rows])
        step(batch)

    monkeypatch.setattr(RunningBatch, "step", watched)
    return seen


def uneven(*, images=False):
    """Prompts of many lengths, of which some share images or text. Every third is sampled."""
    sampling = {"temperature": 1.5, "repetition_penalty": 1.3}
    return [
        request(
            *[picture(n // 5, (40 + 30 * k, 60)) for k in range(n % 3 if images else 0)],
            "Why not? Because.\n" * (n % 2 * 3),
            f"{n}: " + "Why so? " * (5 * n % 11),
            max_new_tokens=limit,
            seed=n,
            **({} if n % 3 else sampling),
        )
        for n, limit in enumerate(REPLY_LIMITS)
    ]


def alone(monkeypatch, folder, requests, name=None):
    with monkeypatch.context() as patch:
        leave_to_the_library(patch)
        return ask(model_at(folder, name, batch_size=1), *requests)


@pytest.mark.sweep
@pytest.mark.parametrize("kind", sorted(BUILDERS))
def test_rows_that_end_far_apart_get_what_they_get_alone(tmp_path, monkeypatch, steps, kind):
    BUILDERS[kind](tmp_path)
    monkeypatch.setattr(Codec, "stop_ids", lambda codec, configured: {9999})
    name = "LLava_Med" if kind == "original_mistral" else None
    requests = uneven(images=kind not in architectures.TEXT_TYPES)
    expected = alone(monkeypatch, tmp_path, requests, name)
    assert not steps
    assert max(reply.completion_tokens for reply in expected) >= 35
    monkeypatch.setattr(row_cache, "SPARE_COLUMNS", 8)
    monkeypatch.setitem(limits.BATCH, "cpu", limits.Limits(2, 9999, 9999))
    monkeypatch.setitem(limits.RUNNING_ROWS, "cpu", 4)
    assert ask(model_at(tmp_path, name), *requests) == expected
    assert 2 < max(map(len, steps)) <= 4
    tokens = [reply.completion_tokens + (reply.finish == "stop") for reply in expected]
    assert sum(map(len, steps)) == sum(tokens) - len(tokens)


def test_no_unset_memory_of_the_cache_reaches_the_model(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "new_empty", lambda t, *size: t.new_full(size, torch.nan))
    monkeypatch.setattr(row_cache, "SPARE_COLUMNS", 2)
    memory = row_cache.RowCache()
    for rows, length in enumerate((3, 9, 2, 12, 5), 1):
        memory.add([[(Span([], [(torch.ones(1, length, 1),) * 2]), length)]])
        mask, new = memory.next_mask(), torch.ones(rows, 1, 1, 1)
        keys, _ = memory.cache.update(new, new, 0)
        assert keys[:, 0, :, 0].tolist() == mask.tolist()
        memory.advance()


def test_a_late_short_call_is_answered_while_a_long_one_goes_on(text, steps):
    model = model_at(text)

    async def run():
        long = asyncio.create_task(model.generate(request("Why?", max_new_tokens=1000)))
        while not steps:
            await asyncio.sleep(0.01)
        await model.generate(request("How?", max_new_tokens=3))
        await model.close()
        return long.cancel()

    assert asyncio.run(run())
    assert [1000, 3] in steps
    assert len(steps) < 999


def test_the_room_for_replies_bounds_the_batch(text, monkeypatch, steps):
    monkeypatch.setattr(limits, "cache_tokens", lambda model: 380)
    for limit, rows in ((4, 6), (100, 3)):
        steps.clear()
        ask(model_at(text), *[request("Why?", max_new_tokens=limit)] * 6)
        assert max(map(len, steps)) == rows


def test_prompts_of_unlike_length_are_padded_apart(text, monkeypatch):
    leave_to_the_library(monkeypatch)
    _, batches = watch(monkeypatch)
    ask(model_at(text), *[request("Why?"), request("Why? " * 180)] * 2)
    assert batches == [2, 2]


def test_the_first_batch_waits_for_the_rest_of_a_burst(text, monkeypatch):
    _, batches = watch(monkeypatch)
    monkeypatch.setattr("medgauge.models.local.batching.LULL_SECONDS", 30)
    model = model_at(text, batch_size=3)
    model.load()
    monkeypatch.setattr(model, "load", lambda: None)

    async def after(seconds):
        await asyncio.sleep(seconds)
        await model.generate(request("Why?"))

    async def run():
        await asyncio.gather(*map(after, (0, 0.1, 0.2)))
        await model.close()

    asyncio.run(run())
    assert batches == [3]


def test_the_next_batch_is_encoded_while_this_one_is_generated(text, monkeypatch):
    encode, passes = Codec.encode_alone, Reader.passes
    encoded = threading.Semaphore(0)

    def counted(codec, asked):
        encoded.release()
        return encode(codec, asked)

    def once_both_are_encoded(reader, items):
        assert all(encoded.acquire(timeout=10) for _ in range(2))
        encoded.release(2)
        return passes(reader, items)

    monkeypatch.setattr(Codec, "encode_alone", counted)
    monkeypatch.setattr(Reader, "passes", once_both_are_encoded)
    replies = ask(model_at(text, batch_size=1), request("Why?"), request("How?"))
    assert [reply.completion_tokens for reply in replies] == [6, 6]


@pytest.mark.parametrize(
    ("kind", "config"),
    [("bloom", {}), ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}})],
)
def test_what_is_not_proven_stays_with_the_librarys_loop(
    tmp_path, monkeypatch, steps, kind, config
):
    decoder(kind, tmp_path, **config)
    requests = [request("Why?", max_new_tokens=limit) for limit in (2, 20)]
    replies = ask(model_at(tmp_path), *requests)
    assert (replies, steps) == (alone(monkeypatch, tmp_path, requests), [])
    assert [reply.completion_tokens for reply in replies] == [2, 20]


LONG_ROPE = {"rope_type": "longrope", "original_max_position_embeddings": 64, "factor": 4.0}


@pytest.mark.parametrize("words", [7, 14])
@pytest.mark.parametrize("kind", ["longrope", "learned"])
def test_a_long_row_does_not_take_a_short_one_past_the_models_positions(
    tmp_path, monkeypatch, kind, words
):
    if kind == "longrope":
        pairs = (
            tiny_checkpoints.TEXT["hidden_size"]
            // tiny_checkpoints.TEXT["num_attention_heads"]
            // 2
        )
        factors = {"short_factor": [1.0] * pairs, "long_factor": [9.0] * pairs}
        decoder("llama", tmp_path, rope_parameters=LONG_ROPE | factors)
    else:
        decoder("biogpt", tmp_path, max_position_embeddings=90)
    requests = [request(text, max_new_tokens=42) for text in ("Why?", "Why? " * words)]
    assert ask(model_at(tmp_path), *requests) == alone(monkeypatch, tmp_path, requests)


@pytest.mark.parametrize("joins", [True, False])
@pytest.mark.parametrize(("value", "temperature"), [(torch.nan, 0.0), (torch.inf, 1.0)])
def test_logits_that_overflow_in_mid_reply_fail_that_row_alone(
    text, monkeypatch, joins, value, temperature
):
    sound, forward = request("Why?"), transformers.LlamaForCausalLM.forward
    expected = alone(monkeypatch, text, [sound])

    @wraps(forward)
    def overflowing(model, **given):
        output = forward(model, **given)
        output.logits[given["position_ids"][:, -1] == 40, :, 5] = value
        return output

    monkeypatch.setattr(transformers.LlamaForCausalLM, "forward", overflowing)
    monkeypatch.setattr(architectures, "is_proven", lambda model: joins)
    broken = request("Why? " * 4, max_new_tokens=20, temperature=temperature)
    error, *replies = ask(model_at(text), broken, sound)
    assert isinstance(error, CallFailed)
    assert "--dtype" in str(error)
    assert replies == expected


@pytest.mark.parametrize("method", ["add", "next_mask"])
def test_a_running_batch_that_finds_no_memory_loses_no_reply(text, monkeypatch, method):
    expected = alone(monkeypatch, text, uneven())
    real, faults = getattr(row_cache.RowCache, method), []

    def cramped(cache, *arguments):
        result = real(cache, *arguments)
        if len(cache.lengths) > 2:
            faults.append(len(cache.lengths))
            raise torch.OutOfMemoryError("CUDA")
        return result

    monkeypatch.setattr(row_cache.RowCache, method, cramped)
    assert ask(model_at(text), *uneven()) == expected
    assert faults


def test_a_prompt_that_finds_no_memory_beside_other_rows_waits_for_them(text, monkeypatch):
    requests = [request("Why?", max_new_tokens=20), request("Why? " * 100)]
    expected = alone(monkeypatch, text, requests)
    monkeypatch.setitem(limits.BATCH, "cpu", limits.Limits(1, 9999, 9999))
    model, passes, faults = model_at(text), Reader.passes, []

    def cramped(reader, items):
        time.sleep(0.1)  # So that the next prompt is ready before the first reply ends.
        if model.running.rows:
            faults.append(True)
            raise torch.OutOfMemoryError("CUDA")
        return passes(reader, items)

    monkeypatch.setattr(Reader, "passes", cramped)
    assert (ask(model, *requests), faults) == (expected, [True])


@pytest.mark.parametrize("ever_fits", [True, False])
def test_a_prompt_that_finds_no_memory_beside_kept_prompts_is_tried_without_them(
    text, monkeypatch, ever_fits
):
    requests = [request(words, max_new_tokens=1) for words in ("Why?", "How so?")]
    expected = alone(monkeypatch, text, requests)
    model, known = model_at(text, batch_size=1), []

    def cramped(network, segments):
        known.append(segments[0].known > 0)
        if known[-1] or (len(known) > 1 and not ever_fits):
            raise torch.OutOfMemoryError("CUDA")
        return packed.read_packed(network, segments)

    monkeypatch.setattr(reader, "read_packed", cramped)
    first, second = ask(model, *requests)
    assert (first, known) == (expected[0], [False, True, False])
    assert second == expected[1] if ever_fits else "even alone" in str(second)


def test_no_index_is_a_tensor_that_accelerate_would_move_to_another_gpu(text, monkeypatch):
    forward, kept = transformers.LlamaForCausalLM.forward, []

    @wraps(forward)
    def watched(model, **given):
        kept.append(given.get("logits_to_keep"))
        return forward(model, **given)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "forward", watched)
    [reply] = ask(model_at(text), request("Why?", max_new_tokens=1))
    assert send_to_device(kept, "meta") == [[reply.prompt_tokens - 1]]


@pytest.mark.parametrize(
    ("kind", "config"),
    [("gemma3_text", {"use_bidirectional_attention": True}), ("llama", {"is_causal": False})],
)
def test_attention_that_looks_ahead_is_left_to_the_library(tmp_path, monkeypatch, kind, config):
    decoder(kind, tmp_path, **config)
    requests = [replace(request("Why? " * 9), top_logprobs=2)]
    assert ask(model_at(tmp_path), *requests) == alone(monkeypatch, tmp_path, requests)


def test_an_error_in_a_step_reaches_its_callers(text, monkeypatch):
    monkeypatch.setattr(RunningBatch, "step", lambda batch: 1 / 0)
    errors = ask(model_at(text), request("Why?"), request("How?"))
    assert [type(error) for error in errors] == [ZeroDivisionError] * 2
