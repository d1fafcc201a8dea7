"""Every family that transformers can build, with random weights, through the whole program."""

import json
import re
import threading
from functools import cache

import pytest
import torch

from medgauge.calls.conversation import item_seed
from medgauge.config.settings import Settings
from medgauge.models.families import families
from medgauge.models.local.batching import BatchedModel
from tests.support.tiny_checkpoints import LAYOUTS, edit_json, edit_weights
from tests.support.tiny_checkpoints_runs import (
    ask,
    model_at,
    picture,
    prompt_of,
    request,
    watch,
    write_items,
)

CASES = [
    ("Vllm_Text", "text"),
    ("Qwen2-VL", "qwen2_vl"),
    ("UI-TARS", "qwen2_vl"),
    ("OS-Atlas", "qwen2_vl"),
    ("UGround", "qwen2_vl"),
    ("Aguvis", "qwen2_vl"),
    ("Qwen2.5-VL", "qwen2_5_vl"),
    ("UI-TARS-1.5", "qwen2_5_vl"),
    ("Qwen3-VL", "qwen3_vl"),
    ("Qwen3.5", "qwen3_5"),
    ("MedGemma", "gemma3"),
    ("Llama-3.2", "mllama"),
    ("LLava", "llava"),
    ("LLava", "llava_next"),
    ("LLava", "llava_onevision"),
    ("Janus", "janus"),
    ("InternVL", "internvl"),
    ("InternVL", "original_internvl"),
    ("LLava_Med", "original_mistral"),
    ("Huatuo", "original_qwen2"),
    ("Huatuo", "llava"),
    ("BiMediX2", "original_llama"),
]
ONE_A_LAYOUT = [(name, layout) for layout, name in {b: a for a, b in reversed(CASES)}.items()]
RENAMED = [(name, layout) for name, layout in CASES if layout.startswith("original")]
SEEDS = [item_seed(Settings.model_fields["seed"].default, f"q{n}", 0) for n in range(3)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    @cache
    def build(layout):
        folder = tmp_path_factory.mktemp(layout)
        LAYOUTS[layout](folder)
        return folder

    return build


@pytest.fixture
def first_logits(command, tiny, tmp_path, monkeypatch):
    """Runs the three items. Gives their replies, their first logits and the batches' sizes."""
    logits, batches = watch(monkeypatch)
    next_batch = BatchedModel._next_batch

    def once_all_wait(model):
        while not (batches or len(model._waiting) == 3 or model.closing.is_set()):
            threading.Event().wait(0.005)
        return next_batch(model)

    monkeypatch.setattr(BatchedModel, "_next_batch", once_all_wait)

    def run(name, layout, label, last_seed=3, **settings):
        logits.clear()
        batches.clear()
        table = write_items(tmp_path / label, images=layout != "text", last_seed=last_seed)
        done = command(
            eval_datasets=table,
            model_name=name,
            model_path=tiny(layout),
            max_new_tokens=6,
            output_path=tmp_path / label / "out",
            **settings,
        )
        assert done.code == 0, done.text
        replies = [(row["response"], row["tokens"]) for row in done.rows("items")]
        return replies, torch.stack([logits[seed][0] for seed in SEEDS]), sorted(batches)

    return run


def test_tiny_weights_are_claimed_for_exactly_the_families_run_here():
    built = [f for f in families() if "transformers" in f.engines and f.tested != "real weights"]
    assert {family.name for family in built} == {name for name, _ in CASES}
    assert {family.tested for family in built} == {"tiny weights"}


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "layout"), CASES)
def test_batched_equals_single_and_the_image_counts(first_logits, name, layout):
    alone, single, sizes = first_logits(name, layout, "single", batch_size=1, device="cpu")
    assert sizes == [1, 1, 1]
    together, batched, sizes = first_logits(name, layout, "batched", batch_size=3, device="cpu")
    assert sizes == ([1, 1, 1] if layout == "mllama" else [3])
    assert together == alone
    torch.testing.assert_close(batched, single, atol=1e-4, rtol=0)
    if layout != "text":
        _, changed, _ = first_logits(name, layout, "changed", 4, batch_size=3, device="cpu")
        torch.testing.assert_close(changed[:2], batched[:2], atol=1e-4, rtol=0)
        assert (changed[2] - batched[2]).nan_to_num().abs().max() > 1e-3


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("name", "layout"), ONE_A_LAYOUT)
def test_bfloat16_on_a_gpu_stays_near_float32(first_logits, name, layout):
    _, exact, _ = first_logits(name, layout, "cpu", batch_size=1, device="cpu")
    for size in (1, 3):
        _, rough, _ = first_logits(name, layout, f"gpu{size}", batch_size=size, dtype="bfloat16")
        torch.testing.assert_close(rough, exact, atol=0.25, rtol=0)


@pytest.mark.sweep
@pytest.mark.parametrize(("name", "layout"), ONE_A_LAYOUT)
def test_sampling_follows_each_seed_at_any_batch_size(tiny, name, layout):
    shown = [] if layout == "text" else [picture(1)]
    sampling = {"temperature": 2.0, "top_p": 0.95, "repetition_penalty": 1.3}
    requests = [
        request(*shown, "Why?", seed=1, **sampling),
        request(*shown, "Why?", seed=2, **sampling),
        request(*(shown and [picture(2, (40, 90))]), "And why is that?", seed=1, **sampling),
    ]
    alone, together = (ask(model_at(tiny(layout), name, batch_size=n), *requests) for n in (1, 3))
    assert alone == together
    assert alone[0].text != alone[1].text


@pytest.mark.parametrize(("name", "layout"), [case for case in ONE_A_LAYOUT if case[1] != "text"])
def test_an_image_token_in_a_question_is_text(tiny, name, layout):
    question = "<image> <|image|> <|image_pad|> <IMG_CONTEXT> <start_of_image> <image_placeholder>"
    model = model_at(tiny(layout), name)
    for reply in ask(model, request(question), request(picture(1), question)):
        assert reply.notes == ("a space was put into text that the model would take for an image",)


@pytest.mark.parametrize(("name", "layout"), RENAMED)
def test_a_renamed_checkpoint_computes_what_its_source_does(tmp_path, name, layout):
    source = LAYOUTS[layout](tmp_path)
    model = model_at(tmp_path, name)
    model.load()
    inputs, _ = model.codec.encode([request(picture(1), "Which side?", picture(2, (40, 90)))])
    real_tokens = slice(0, -1)
    loaded, expected = (net(**inputs).logits[..., real_tokens] for net in (model.model, source))
    torch.testing.assert_close(loaded, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("name", "layout", "expected"),
    [
        ("LLava_Med", "original_mistral", "[INST] {}\nWhy? [/INST]"),
        ("Huatuo", "original_qwen2", "<|user|>\n{}\nWhy?\n<|assistant|>\n"),
        (
            "BiMediX2",
            "original_llama",
            "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\n{}\nWhy?<|eot_id|>"
            "<|start_header_id|>assistant<|end_header_id|>\n\n",
        ),
    ],
)
def test_the_family_gives_the_template_and_a_wide_image_is_padded(tiny, name, layout, expected):
    model, asked = model_at(tiny(layout), name), request(picture(1, (90, 30)), "Why?")
    assert prompt_of(model, asked) == expected.format("<image>" * 16)
    pixels = model.codec.encode([asked])[0]["pixel_values"][0]
    assert pixels[:, :5].abs().max() < 0.05 < pixels[:, 14:18].abs().max()


def test_huatuo_says_that_it_saw_only_six_images(tiny):
    images = [picture(seed) for seed in range(7)]
    model = model_at(tiny("original_qwen2"), "Huatuo")
    seven, six = ask(model, request(*images, "Why?"), request(*images[:6], "Why?"))
    assert (seven.text, seven.prompt_tokens) == (six.text, six.prompt_tokens)
    assert (seven.notes, six.notes) == (("only the first 6 of 7 images went in",), ())


@pytest.mark.parametrize(
    ("name", "layout", "lost", "named"),
    [
        ("Qwen2.5-VL", "qwen2_5_vl", "visual.", "visual.blocks.0"),
        ("LLava", "llava", "vision_tower.", "vision_tower."),
        ("InternVL", "original_internvl", "vision_model.", "vision_tower.embeddings"),
        ("LLava_Med", "original_mistral", "encoder.layers.1.", "encoder.layers.1."),
        ("LLava_Med", "original_mistral", "mm_projector.", "multi_modal_projector.linear_1"),
    ],
)
def test_absent_vision_weights_stop_the_run(command, tmp_path, name, layout, lost, named):
    LAYOUTS[layout](folder := tmp_path / "model")
    edit_weights(folder / "model.safetensors", lambda w: {k: w[k] for k in w if lost not in k})
    table = write_items(tmp_path / "data")
    run = command(eval_datasets=table, model_name=name, model_path=folder)
    assert run.code == 3
    assert "which would be random" in " ".join(run.text.split())
    assert named in "".join(run.text.split())


def test_a_renamed_checkpoint_with_a_part_that_has_no_place_is_stopped(tmp_path):
    LAYOUTS["original_mistral"](tmp_path)
    extra = {"model.resampler.weight": torch.ones(2)}
    edit_weights(tmp_path / "model.safetensors", lambda weights: weights | extra)
    [error] = ask(model_at(tmp_path, "LLava_Med"), request("Why?"))
    assert "match nothing" in str(error)
    assert "resampler" in str(error)


@pytest.mark.parametrize(
    ("name", "layout", "change", "said"),
    [
        ("LLava_Med", "original_mistral", {"image_aspect_ratio": "anyres"}, "anyres"),
        ("LLava_Med", "original_mistral", {"mm_vision_tower": "/gone"}, "mm_vision_tower"),
        ("Transformers", "original_mistral", {}, "no template"),
        ("InternVL", "original_internvl", {"llm_config": {"model_type": "internlm2"}}, "internlm2"),
        ("InternVL", "original_internvl", {"ps_version": "v1"}, "ps_version"),
        ("UI-TARS", "qwen2_5_vl", {}, "Use --model_name Qwen2.5-VL."),
        ("Janus", "janus", {"model_type": "multi_modality"}, "Janus-original runs only in"),
    ],
)
def test_what_does_not_fit_is_refused_before_it_loads(
    command, tmp_path, name, layout, change, said
):
    LAYOUTS[layout](tmp_path)
    edit_json(tmp_path / "config.json", **change)
    (tmp_path / "model.safetensors").unlink()
    run = command(eval_datasets="MedQA", datasets_path="demo", model_name=name, model_path=tmp_path)
    assert run.code == 2
    assert said in " ".join(run.text.split())


def test_llava_med_reads_a_tokenizer_that_is_only_a_sentencepiece_model(tmp_path):
    sentencepiece = pytest.importorskip("sentencepiece")
    LAYOUTS["original_mistral"](tmp_path)
    (tmp_path / "tokenizer.json").unlink()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["[INST] Why? [/INST] a quick brown fox"]),
        model_prefix=tmp_path / "tokenizer",
        **{"model_type": "bpe", "vocab_size": 300, "byte_fallback": True, "minloglevel": 2},
        **{"normalization_rule_name": "identity", "remove_extra_whitespaces": False},
    )
    settings = {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True, "legacy": True}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    prompt = prompt_of(model_at(tmp_path, "LLava_Med"), request(picture(1), "Why?"))
    assert re.fullmatch(r"<s> ?\[INST\] (<image>){16} ?\nWhy\? \[/INST\]", prompt)


@pytest.mark.parametrize(
    ("layout", "folder", "in_prompt"),
    [("qwen2_vl", "Aguvis-7B", "pyautogui"), ("qwen2_5_vl", "UI-TARS-1.5-7B", "start_box")],
)
def test_an_unnamed_gui_model_gets_its_prompt_and_reports_its_size(
    command, tmp_path, layout, folder, in_prompt
):
    LAYOUTS[layout](tmp_path / folder)
    settings = {"model_path": tmp_path / folder, "max_pixels": 20000, "max_new_tokens": 2}
    run = command(eval_datasets="MedSPOT", datasets_path="demo", limit=1, **settings)
    [step] = run.rows("MedSPOT-demo")[0]["steps"]
    assert in_prompt in step["prompt"]
    assert 10000 < step["resized_size"][0] * step["resized_size"][1] <= 20000
