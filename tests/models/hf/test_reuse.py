"""What prompts share is read once for written replies too, and no reply is changed by that."""

import pytest
import torch
import transformers

from medgauge.models.hf import limits
from medgauge.models.hf.reading import alone, packed, reader, with_images
from tests.support import tiny_checkpoints
from tests.support.tiny_architectures import idefics3
from tests.support.tiny_checkpoints_runs import (
    ask,
    leave_to_the_library,
    model_at,
    picture,
    request,
    watch,
)

EXAMPLES = "Why so? Because.\n" * 3
QUESTIONS = ("Apple?", "Bone?", "Cell?")


def by_the_library(monkeypatch, folder, requests, **options):
    with monkeypatch.context() as patch:
        leave_to_the_library(patch)
        return ask(model_at(folder, batch_size=1, **options), *requests)


@pytest.mark.parametrize("size", [1, 3])
def test_examples_are_read_once(tmp_path, monkeypatch, size):
    tiny_checkpoints.text_model(tmp_path)
    requests, read = [request(EXAMPLES + question) for question in QUESTIONS], []

    def counted(model, segments):
        read.extend(len(segment.tokens) for segment in segments)
        return packed.read_packed(model, segments)

    monkeypatch.setattr(reader, "read_packed", counted)
    replies = ask(model_at(tmp_path, chat_template=False, batch_size=size), *requests)
    assert replies == by_the_library(monkeypatch, tmp_path, requests, chat_template=False)
    assert sum(read) == len(EXAMPLES + "".join(QUESTIONS))


@pytest.mark.slow
@pytest.mark.parametrize(("kept", "encodings"), [(9999, 2), (0, 6)])
def test_an_image_is_encoded_once_for_questions_that_come_in_any_order(
    tmp_path, monkeypatch, kept, encodings
):
    idefics3(tmp_path)
    requests = [request(picture(seed), question) for question in QUESTIONS for seed in (1, 2)]
    expected = by_the_library(monkeypatch, tmp_path, requests)
    assert expected[0].text != expected[1].text
    tower, calls = transformers.Idefics3VisionTransformer, []
    forward = tower.forward
    monkeypatch.setattr(tower, "forward", lambda *a, **k: calls.append(1) or forward(*a, **k))
    monkeypatch.setattr(limits, "MOST_PREFIX_TOKENS", kept)
    assert ask(model_at(tmp_path), *requests) == expected
    assert len(calls) == encodings


@pytest.mark.slow
def test_a_repeated_prompt_that_ends_with_its_image_keeps_its_positions(tmp_path, monkeypatch):
    tiny_checkpoints.qwen2_5_vl(tmp_path)
    logits, _ = watch(monkeypatch)
    requests = [request("See: ", picture(1, (140, 140)), seed=seed) for seed in (0, 1)]
    ask(model_at(tmp_path, chat_template=False), *requests)
    torch.testing.assert_close(logits[1], logits[0], atol=1e-4, rtol=0)


@pytest.mark.slow
def test_a_model_whose_tiles_depend_on_the_count_shares_only_the_same_images(tmp_path, monkeypatch):
    tiny_checkpoints.LAYOUTS["llava_onevision"](tmp_path)
    shown = [[picture(1)], [picture(1), picture(2)], [picture(1)]]
    requests = [request(*images, text) for images, text in zip(shown, QUESTIONS, strict=True)]
    expected, read = by_the_library(monkeypatch, tmp_path, requests), []

    def watched(model, inputs, stems):
        read.append("pixel_values" in inputs)
        return alone.read_forced(model, inputs, stems)

    monkeypatch.setattr(with_images, "read_forced", watched)
    assert (ask(model_at(tmp_path), *requests), read) == (expected, [True, True, False])
