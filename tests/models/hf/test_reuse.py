"""What prompts share is read once for written replies too, and no reply is changed by that."""

import pytest
import transformers

from medgauge.models.hf import limits
from medgauge.models.hf.reading import packed, reader
from tests.support import tiny_checkpoints
from tests.support.tiny_architectures import idefics3
from tests.support.tiny_checkpoints_runs import (
    ask,
    leave_to_the_library,
    model_at,
    picture,
    request,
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
