"""The transformers engine on tiny checkpoints: conversations, limits, faults and loading."""

import json
import re
import shutil
from functools import wraps

import peft
import pytest
import torch
import transformers
from transformers.utils import import_utils

from medgauge.models.base import EngineOptions
from medgauge.models.hf.loading import Loader
from medgauge.models.hf.writing.drafts import Draft
from medgauge.models.local.checkpoints import find_checkpoint
from medgauge.utils.errors import CallFailed, RunStopped, SettingsError
from medgauge.utils.types import Message, user
from tests.support import SMOL_LM, SMOL_VLM, read, tiny_checkpoints, write_questions
from tests.support.tiny_checkpoints import edit_json, edit_weights
from tests.support.tiny_checkpoints_runs import (
    ask,
    leave_to_the_library,
    model_at,
    picture,
    prompt_of,
    request,
    watch,
)

SYSTEM = Message("system", ("Be brief.",))
DIALOGUE = (user("One?"), Message("assistant", ("Yes.",)), user("Two?"))
EVERY_TURN = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
WHY = request("Why?")


@pytest.fixture
def text(tmp_path):
    tiny_checkpoints.text_model(tmp_path / "text")
    return tmp_path / "text"


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    tiny_checkpoints.qwen2_5_vl(folder := tmp_path_factory.mktemp("qwen"))
    return folder


def script(monkeypatch, folder, reply):
    """Makes the model say exactly this."""
    tokens = transformers.AutoTokenizer.from_pretrained(folder).encode(reply + "<|endoftext|>")
    add = Draft.add
    monkeypatch.setattr(Draft, "add", lambda draft, _, step: add(draft, tokens.pop(0), step))


def train_adapter(base, folder, kind=transformers.AutoModelForCausalLM, seed=0):
    torch.manual_seed(seed)
    lora = peft.LoraConfig(
        r=4, lora_alpha=32, target_modules=["q_proj", "v_proj"], init_lora_weights=False
    )
    model = peft.get_peft_model(kind.from_pretrained(base), lora)
    model.save_pretrained(folder)
    return model


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("path", "processor"), [(SMOL_LM, {}), (SMOL_VLM, {"do_image_splitting": False})]
)
def test_default_settings_add_nothing_to_the_key_of_saved_replies(path, processor):
    assert model_at(path).identity == {
        "engine": "transformers",
        "model": path,
        "revision": find_checkpoint(path).revision,
        "dtype": "float32",
        "processor": processor,
    }


def test_several_turns_reach_the_model_and_batch_with_one(text):
    asked = request(SYSTEM, *DIALOGUE)
    expected = "[system]Be brief.[user]One?[assistant]Yes.[user]Two?[assistant]"
    assert prompt_of(model_at(text), asked) == expected
    together = ask(model_at(text), asked, WHY)
    assert together == ask(model_at(text, batch_size=1), asked, WHY)
    assert (together[0].prompt_tokens, together[0].notes) == (len(expected), ())


@pytest.mark.parametrize(
    ("template", "messages", "expected", "note"),
    [
        (
            "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
            + EVERY_TURN,
            (SYSTEM, user("Why?")),
            "[user]Be brief.\n\nWhy?",
            "the system text joined the first user turn",
        ),
        (
            EVERY_TURN.replace("in messages", "in messages if m.role != 'system'"),
            (SYSTEM, user("Why?")),
            "[user]Be brief.\n\nWhy?",
            "the system text joined the first user turn",
        ),
        (
            "{{ messages[-1].content }}",
            DIALOGUE,
            "User: One?\n\nAssistant: Yes.\n\nUser: Two?",
            "the turns were joined into one",
        ),
    ],
)
def test_what_a_template_refuses_or_drops_gets_a_recorded_fallback(
    text, template, messages, expected, note
):
    (text / "chat_template.jinja").write_text(template)
    assert prompt_of(model_at(text), request(*messages)) == expected
    assert ask(model_at(text), request(*messages))[0].notes == (note,)


def test_a_template_that_moves_images_is_noted(tmp_path):
    tiny_checkpoints.llava(tmp_path)
    (tmp_path / "chat_template.jinja").write_text(
        "{% for m in messages %}{% for p in m.content if p.type == 'image' %}<image>{% endfor %}"
        "{% for p in m.content if p.type == 'text' %}{{ p.text }}{% endfor %}{% endfor %}"
    )
    moved, first = ask(model_at(tmp_path), request("See ", picture(1)), request(picture(1), "See "))
    assert (moved.notes, first.notes) == (("images were moved before the text",), ())


def test_a_family_passes_its_arguments_to_the_template(text):
    (text / "chat_template.jinja").write_text(EVERY_TURN + "{{ enable_thinking }}")
    model = model_at(text, "Vllm_Text")
    assert prompt_of(model, WHY) == "[user]Why?False"
    assert model.identity != model_at(text).identity


def test_tokens_that_carry_meaning_stay_in_the_reply(text, monkeypatch):
    script(monkeypatch, text, "<think>B?</think><|filler|><|box_start|>A")
    [reply] = ask(model_at(text), request("Why?", max_new_tokens=20))
    assert (reply.text, reply.finish) == ("<think>B?</think><|box_start|>A", "stop")


def test_a_thought_that_the_template_opens_is_no_answer_when_cut_off(
    text, monkeypatch, command, tmp_path
):
    (text / "chat_template.jinja").write_text(EVERY_TURN + "<think>\n\n")
    script(monkeypatch, text, "The answer is A. Or is it")
    table = write_questions(tmp_path / "one.csv", 1)
    [row] = command(eval_datasets=table, model_path=text, max_new_tokens=18).rows("one")
    assert (row["response"], row["status"]) == ("<think>\nThe answer is A. O", "truncated")


def test_a_familys_stop_token_ends_the_reply(tmp_path, monkeypatch):
    tiny_checkpoints.qwen2_vl(tmp_path)
    script(monkeypatch, tmp_path, "go<|diff_marker|>on")
    model = model_at(tmp_path, "Aguvis")
    assert ask(model, WHY)[0].text == "go"
    assert prompt_of(model, WHY).endswith("<|im_start|>assistant<|recipient|>os\n")
    assert {"stop", "template"} <= model.identity.keys()


def test_an_overlong_prompt_is_rejected_alone(text):
    long, short = ask(model_at(text), request("x" * 1024), WHY)
    assert (long.finish, long.prompt_tokens) == ("rejected", 1024 + len("[user][assistant]"))
    assert [short] == ask(model_at(text), WHY)


def test_max_model_len_bounds_prompt_and_reply(text):
    model = model_at(text, max_model_len=24)
    cut, long = ask(model, WHY, request("Why is that so?"))
    assert (cut.finish, cut.prompt_tokens + cut.completion_tokens) == ("length", 24)
    assert long.finish == "rejected"
    assert model.identity["max_model_len"] == 24


def test_max_pixels_shrinks_the_image_and_the_reply_says_how(qwen):
    asked = request(picture(1, (280, 140)), picture(2, (56, 84)), "Why?")
    plain, other = ask(model_at(qwen), asked, request(picture(3, (112, 56)), "Why?"))
    assert (plain.image_sizes, other.image_sizes) == (((280, 140), (56, 84)), ((112, 56),))
    model = model_at(qwen, max_pixels=12544)
    [small] = ask(model, asked)
    assert small.image_sizes == ((140, 56), (56, 84))
    assert plain.prompt_tokens - small.prompt_tokens == 10 * 5 - 5 * 2
    assert model.identity["processor"] == {"max_pixels": 12544}


def test_one_bad_item_fails_alone(qwen):
    good = [request(picture(n), "Why?") for n in range(3)]
    sliver = request(picture(9, (900, 2)), "Why?")
    *replies, error = ask(model_at(qwen), *good, sliver)
    assert isinstance(error, CallFailed)
    assert "aspect ratio" in str(error)
    assert replies == ask(model_at(qwen), *good)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("can't allocate memory: you tried")]
)
@pytest.mark.parametrize("padded", [False, True])
def test_out_of_memory_splits_the_batch(text, monkeypatch, error, padded):
    if padded:
        leave_to_the_library(monkeypatch)
    requests = [request(f"{n}: why?") for n in range(7)]
    expected = ask(model_at(text), *requests)
    forward, sizes = transformers.LlamaForCausalLM.forward, []

    @wraps(forward)
    def cramped(model, input_ids, **arguments):
        sizes.append(input_ids.numel())
        if input_ids.numel() > 60:
            raise error
        return forward(model, input_ids=input_ids, **arguments)

    monkeypatch.setattr(transformers.LlamaForCausalLM, "forward", cramped)
    *replies, huge = ask(model_at(text), *requests, request("x" * 80))
    assert replies == expected
    assert max(sizes) > 100
    assert isinstance(huge, CallFailed)
    assert "out of memory" in str(huge)


def test_logits_that_overflow_are_a_failure_and_no_reply(text):
    broken = {"model.norm.weight": torch.full([32], torch.nan)}
    edit_weights(text / "model.safetensors", lambda weights: weights | broken)
    [error] = ask(model_at(text), WHY)
    assert isinstance(error, CallFailed)
    assert "--dtype" in str(error)


def test_a_weight_of_the_wrong_shape_is_named(text):
    edit_weights(text / "model.safetensors", lambda w: w | {"model.norm.weight": torch.ones(7)})
    [error] = ask(model_at(text), WHY)
    assert isinstance(error, RunStopped)
    assert "wrong shape (model.norm.weight)" in str(error)


def test_a_cut_off_download_stops_the_run(text):
    weights = text / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    [error] = ask(model_at(text), WHY)
    assert isinstance(error, RunStopped)
    assert str(text) in str(error)


def test_an_adapter_gives_the_logits_that_peft_gives(qwen, tmp_path, monkeypatch):
    trained = train_adapter(qwen, tmp_path, transformers.AutoModelForImageTextToText)
    logits, _ = watch(monkeypatch)
    model, asked = model_at(qwen, adapter=str(tmp_path)), request(picture(1), "Why?")
    ask(model, asked)
    adapted = logits.pop(0)[0]
    torch.testing.assert_close(adapted, trained(**model.codec.encode([asked])[0]).logits[0, -1])
    ask(model_at(qwen), asked)
    assert (adapted - logits[0][0]).abs().max() > 0.01


def test_an_adapter_trained_anew_gets_no_saved_reply(text, tmp_path, command):
    table, adapter = write_questions(tmp_path / "one.csv", 1), tmp_path / "lora"
    settings = {"eval_datasets": table, "model_path": text, "max_new_tokens": 8}
    seen = []
    for seed in (0, 1):
        train_adapter(text, adapter, seed=seed)
        run = command(**settings, adapter=adapter)
        about = read(run.output / "one/run.json")["model"]
        seen.append((about["adapter"], run.rows("one")[0]["response"]))
    assert all(first != second for first, second in zip(*seen, strict=True))
    assert "Pass it as --adapter" in " ".join(
        command(**settings | {"model_path": adapter}).text.split()
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda w: {k.replace("layers.1", "layers.7"): w[k] for k in w}, "nothing .*layers.7"),
        (lambda w: {k: w[k] for k in w if "v_proj" not in k}, "lacks 4 weights.*v_proj"),
        (lambda w: {k: w[k][:2].clone() for k in w}, "wrong shape"),
    ],
)
def test_an_adapter_that_does_not_match_stops_the_run(text, tmp_path, change, said):
    train_adapter(text, tmp_path / "lora")
    edit_weights(tmp_path / "lora/adapter_model.safetensors", change)
    [error] = ask(model_at(text, adapter=str(tmp_path / "lora")), WHY)
    assert isinstance(error, RunStopped)
    assert re.search(said, str(error))


def test_a_quantised_checkpoint_is_read_with_its_scales(text, monkeypatch):
    def quantised(weights):
        for name in [name for name in weights if name.endswith("_proj.weight")]:
            scale = weights[name].abs().max() / 400
            weights[name] = (weights[name] / scale).to(torch.float8_e4m3fn)
            weights[f"{name}_scale_inv"] = scale.expand([n // 16 for n in weights[name].shape]) + 0
        return weights

    logits, _ = watch(monkeypatch)
    ask(model_at(text), WHY)
    exact = logits.pop(0)[0]
    edit_weights(text / "model.safetensors", quantised)
    method = {"quant_method": "fp8", "weight_block_size": [16, 16], "dequantize": True}
    edit_json(text / "config.json", quantization_config=method)
    [reply] = ask(model_at(text), WHY)
    assert reply.completion_tokens
    assert 0 < (logits[0][0] - exact).abs().max() < 0.3


def test_engine_args_reach_the_loader_and_placement_stays_out_of_the_key(text, tmp_path):
    places = {"model.embed_tokens": "cpu", "model.rotary_emb": "cpu", "model.layers.0": "cpu"}
    places |= {"model.layers.1": "disk", "model.norm": "cpu", "lm_head": "cpu"}
    spread = model_at(text, engine_args={"device_map": places, "offload_folder": str(tmp_path)})
    assert spread.identity == model_at(text).identity
    assert ask(spread, WHY) == ask(model_at(text), WHY)
    eager = model_at(text, dtype="bfloat16", engine_args={"attn_implementation": "eager"})
    eager.load()
    assert (eager.model.config._attn_implementation, eager.model.dtype) == ("eager", torch.bfloat16)
    assert eager.identity["engine_args"] == {"attn_implementation": "eager"}
    [error] = ask(model_at(text, engine_args={"no_such": 1}), WHY)
    assert isinstance(error, RunStopped)
    assert "no_such" in str(error)


@pytest.mark.parametrize(
    ("options", "config", "said"),
    [
        ({"max_pixels": 50000}, {}, "Qwen-style"),
        ({"max_model_len": 2000}, {}, "takes 1024 tokens"),
        ({"engine_args": {"trust_remote_code": True}}, {}, "Use --trust_remote_code"),
        ({"adapter": "./gone"}, {}, "no checkpoint folder"),
        ({}, {"quantization_config": {"quant_method": "novel"}}, "quantised with novel"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(text, options, config, said):
    edit_json(text / "config.json", **config)
    with pytest.raises(SettingsError, match=said):
        model_at(text, **options)


def test_a_checkpoints_own_code_runs_only_when_trusted(text, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("asked on the terminal"))
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", tmp_path / "modules")
    monkeypatch.syspath_prepend(tmp_path / "modules")
    own, mark = shutil.copytree(text, tmp_path / "own"), tmp_path / "ran"
    (own / "net.py").write_text(
        f"open({json.dumps(str(mark))}, 'w').close()\n"
        "from transformers import LlamaConfig, LlamaForCausalLM\n"
        "class Config(LlamaConfig):\n    model_type = 'homemade'\n"
        "class Net(LlamaForCausalLM):\n    config_class = Config\n"
    )
    classes = {"AutoConfig": "net.Config", "AutoModelForCausalLM": "net.Net"}
    edit_json(own / "config.json", auto_map=classes)
    expected = ask(model_at(own), WHY)
    edit_json(own / "config.json", model_type="homemade")
    with pytest.raises(SettingsError, match="--trust_remote_code"):
        model_at(own)
    assert not mark.exists()
    assert ask(model_at(own, trust_remote_code=True), WHY) == expected
    assert mark.exists()


@pytest.mark.parametrize(
    ("installed", "capability", "dtype", "architecture", "flash"),
    [
        (True, (9, 0), "bfloat16", "LlamaForCausalLM", True),
        (False, (9, 0), "bfloat16", "LlamaForCausalLM", False),
        (True, (7, 5), "float16", "LlamaForCausalLM", False),
        (True, (9, 0), "float32", "LlamaForCausalLM", False),
        (True, (9, 0), "bfloat16", "BloomForCausalLM", False),
    ],
)
def test_flash_attention_is_asked_for_only_where_it_works(
    text, monkeypatch, installed, capability, dtype, architecture, flash
):
    edit_json(text / "config.json", architectures=[architecture])
    getattr(transformers, architecture)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: capability)
    monkeypatch.setattr(import_utils, "is_flash_attn_2_available", lambda: installed)
    loader = Loader(find_checkpoint(str(text)), EngineOptions(dtype=dtype))
    assert (loader.device, bool(loader._attention())) == ("auto", flash)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_on_a_gpu_an_adapter_samples_by_its_seed_in_bfloat16(text, tmp_path):
    train_adapter(text, tmp_path / "lora")
    model = model_at(text, device="auto", dtype="bfloat16", adapter=str(tmp_path / "lora"))
    first, again, other = ask(model, *(request("Why?", temperature=1, seed=n) for n in (1, 1, 2)))
    assert first.text == again.text != other.text


@pytest.mark.gpu
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_a_model_spread_over_two_gpus_says_the_same(text):
    places = {"model.embed_tokens": 0, "model.rotary_emb": 0, "model.layers.0": 0}
    places |= {"model.layers.1": 1, "model.norm": 1, "lm_head": 1}
    spread = model_at(text, device="auto", dtype="bfloat16", engine_args={"device_map": places})
    assert ask(spread, WHY) == ask(model_at(text, device="cuda:0", dtype="bfloat16"), WHY)
