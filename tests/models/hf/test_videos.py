"""Video parts on tiny Qwen checkpoints, and a DICOM series on a real model."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from medgauge.models.base import EngineOptions, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.models.local import videos
from medgauge.utils.types import Video
from tests.support import SMOL_VLM, read, vllm_stand_in
from tests.support.scans import phantom, write_series, write_table
from tests.support.tiny_checkpoints import LAYOUTS
from tests.support.tiny_checkpoints_runs import ask, model_at, picture, prompt_of, request
from tests.utils.media.test_video import film

pytestmark = pytest.mark.slow

PIXELS = 4096
CLIP = Video(tuple(picture(n, (90, 70)) for n in range(5)), fps=0.5)


def reference(folder, text, video):
    """The library's tensors for the prompt, made without our codec."""
    processor = transformers.AutoProcessor.from_pretrained(folder)
    pixels, _ = videos.decoded(video, processor, PIXELS)
    count = len(video.frames)
    metadata = {"fps": video.fps, "total_num_frames": count, "frames_indices": list(range(count))}
    plain = {"do_resize": False, "do_sample_frames": False, "return_tensors": "pt"}
    return processor(text=[text], videos=[pixels], video_metadata=[metadata], **plain)


@pytest.mark.parametrize("layout", ["qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_5"])
def test_a_video_gets_the_librarys_own_reply_in_a_batch_with_other_items(tmp_path, layout):
    network, model = LAYOUTS[layout](tmp_path), model_at(tmp_path, max_pixels=PIXELS)
    asked = request(CLIP, "What is cut?")
    backwards = request(replace(CLIP, frames=CLIP.frames[::-1]), "What is cut?")
    ranked = [replace(each, continuations=("ab", "c")) for each in (asked, backwards)]
    others = [request("Why?"), request(picture(9), replace(CLIP, frames=CLIP.frames[:1]), "And?")]
    written, scored, turned, *rest = ask(model, asked, *ranked, *others)
    assert all(reply.prompt_tokens for reply in rest)

    assert written.image_sizes == [(64, 32) if layout.startswith("qwen3") else (56, 56)]

    text = f"[user]{videos.MARK}What is cut?[assistant]"
    inputs = reference(tmp_path, text, CLIP)
    length = inputs["input_ids"].shape[1]
    assert (written.prompt_tokens, int(inputs["video_grid_thw"][0, 0])) == (length, 3)
    tokens = network.generate(**inputs, max_new_tokens=written.completion_tokens, do_sample=False)
    assert written.text == model.codec.decode(tokens[0, length:].tolist())
    with torch.no_grad():
        first = network(**inputs).logits[0, -1].log_softmax(-1).tolist()
    assert scored.loglikelihoods[1] == pytest.approx(first[model.codec.tokens("c")[0]], abs=1e-3)
    assert scored.loglikelihoods != pytest.approx(turned.loglikelihoods, abs=1e-4)


def test_the_model_is_told_the_times_with_or_without_a_template(tmp_path):
    LAYOUTS["qwen3_vl"](tmp_path)
    for chat_template in (None, False):
        model = model_at(tmp_path, max_pixels=PIXELS, chat_template=chat_template)
        prompt = prompt_of(model, request(CLIP, "What?"))
        assert all(f"<{time} seconds>" in prompt for time in (1.0, 5.0, 8.0))


@pytest.mark.parametrize(
    ("frames", "max_pixels", "side"), [(4, None, 756), (256, None, 364), (4, 10_000, 84)]
)
def test_frames_shrink_to_a_budget(frames, max_pixels, side):
    processor = SimpleNamespace(video_processor=transformers.Qwen2VLVideoProcessor())
    small = picture(0, (8, 8)).load()
    frame = SimpleNamespace(size=lambda: (1000, 1000), load=lambda: small)
    pixels, _ = videos.decoded(Video((frame,) * frames), processor, max_pixels)
    assert pixels.shape == (frames, side, side, 3)


def test_a_table_gives_qwen_a_video_part_and_numbered_slices(tmp_path, command):
    LAYOUTS["qwen2_5_vl"](tmp_path / "qwen")
    film(tmp_path / "clip.mp4")
    write_series(tmp_path / "ct", phantom())
    table = write_table(tmp_path, "clip.mp4", "ct")
    small = {"slices": 4, "max_pixels": PIXELS, "scoring": "loglikelihood"}
    run = command(eval_datasets=table, model_path=tmp_path / "qwen", **small)
    clip, series = run.rows("scans")
    assert (clip["status"], clip["prompt"][:8]) == ("ok", "<video>\n")
    assert (series["status"], series["prompt"].count("<image>")) == ("ok", 4)
    assert read(run.output / "scans/run.json")["volumes"]["video_part"]


def test_vllm_is_handed_the_frames_and_told_not_to_sample_them(tmp_path, monkeypatch):
    network = LAYOUTS["qwen3_vl"](tmp_path)
    words = transformers.AutoTokenizer.from_pretrained(tmp_path)
    vllm_stand_in.install(monkeypatch, engine := vllm_stand_in.Engine(network, words, 64))
    spec = ModelSpec(None, str(tmp_path), options=EngineOptions(max_pixels=PIXELS), use_vllm=True)
    (reply,) = ask(open_model(spec, family_of(spec)), request(CLIP, "What?", max_new_tokens=1))
    assert reply.completion_tokens == 1
    given = engine.rendered
    assert words.decode(given["prompt_token_ids"]) == f"[user]{videos.MARK}What?[assistant]"
    [(pixels, metadata)] = given["multi_modal_data"]["video"]
    assert (pixels.shape, pixels.dtype, metadata["fps"]) == ((5, 32, 64, 3), np.uint8, 0.5)
    assert given["mm_processor_kwargs"]["do_sample_frames"] is False


@pytest.mark.real_model
@pytest.mark.parametrize("scoring", ["generate", "loglikelihood"])
def test_smolvlm_reads_a_dicom_series(tmp_path, command, scoring):
    write_series(tmp_path / "ct", phantom(6, 64, 64))
    table = write_table(tmp_path, "ct")
    run = command(
        eval_datasets=table, model_path=SMOL_VLM, slices=2, scoring=scoring, max_new_tokens=6
    )
    [row] = run.rows("scans")
    assert (row["status"], row["prediction"] in ("yes", "no")) == ("ok", True)
    assert 2 * 64 < row["tokens"]["prompt"] < 3 * 64 + 50
