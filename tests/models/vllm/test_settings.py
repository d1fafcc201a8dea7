"""What the vLLM engine settles or refuses before it loads. None of this needs vLLM."""

import os
import sys
from types import SimpleNamespace

import pytest
import torch
import transformers

from medgauge.config.reading import read_settings
from medgauge.models.vllm import arguments
from medgauge.planning import participants
from tests.support import tiny_checkpoints, write_questions

PIXEL_LIMITS = {
    "min_pixels": 3136,
    "max_pixels": 9999,
    "size": {"shortest_edge": 3136, "longest_edge": 9999},
}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    tiny_checkpoints.qwen2_vl(folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture
def ask(command, checkpoint, tmp_path):
    def run(**settings):
        table = write_questions(tmp_path / "quiz.csv", 1)
        return command(eval_datasets=table, model_path=checkpoint, use_vllm=True, **settings)

    return run


@pytest.fixture
def planned(checkpoint, monkeypatch):
    """The model and the local judge, as they stand before anything loads."""
    monkeypatch.setattr("medgauge.models.vllm.engine.check_arguments", lambda given: None)

    def plan(**given):
        common = {"eval_datasets": "any", "model_path": checkpoint, "use_vllm": True}
        judge = {"use_llm_judge": True, "judge_model_type": "local", "judge_model": checkpoint}
        settings = read_settings(common | judge | given)
        model, family = participants.tested_model(settings, None)
        return model.model, participants.judge_model(settings, family).model

    return plan


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "[vllm]"),
        ({"model_name": "Llama-3.2"}, "vLLM cannot run Llama-3.2"),
        ({"model_name": "HealthGPT"}, "vLLM cannot run HealthGPT"),
        ({"adapter": "some/adapter"}, "cannot honour --adapter"),
        ({"device": "cpu"}, "cannot honour --device"),
        ({"extra_body": '{"a": 1}'}, "cannot honour --extra_body"),
        ({"engine_args": '{"dtype": "half"}'}, "Use --dtype"),
        ({"engine_args": '{"distributed_executor_backend": "ray"}'}, "without Ray"),
        ({"engine_args": '{"data_parallel_backend": "ray"}'}, "without Ray"),
        ({"engine_args": '{"ray_workers_use_nsight": true}'}, "without Ray"),
        ({"engine_args": '{"nnodes": 2}'}, "no other machine"),
    ],
)
def test_what_cannot_run_is_refused(ask, monkeypatch, settings, message):
    monkeypatch.setitem(sys.modules, "vllm", None)
    run = ask(**settings)
    assert (run.code, message in " ".join(run.text.split())) == (2, True)


def test_the_flag_does_no_harm_where_no_checkpoint_runs(ask):
    assert ask(model_name="TestModel").code == 0


def test_telemetry_and_the_address_are_set_whatever_the_environment_says(monkeypatch):
    monkeypatch.setattr(os, "environ", {"VLLM_NO_USAGE_STATS": "0", "VLLM_HOST_IP": "other"})
    monkeypatch.setattr(arguments, "require_extra", lambda *names: None)
    arguments.check_arguments({})
    assert (os.environ["VLLM_NO_USAGE_STATS"], os.environ["VLLM_HOST_IP"]) == ("1", "127.0.0.1")


@pytest.mark.parametrize(
    ("setting", "argument", "shapes_replies"),
    [
        ({"batch_size": 3}, {"max_num_seqs": 3}, False),
        ({"tensor_parallel_size": 2}, {"distributed_executor_backend": "mp"}, False),
        ({"gpu_memory_utilization": 0.5}, {"gpu_memory_utilization": 0.5}, False),
        ({"engine_args": {"cpu_offload_gb": 1}}, {"cpu_offload_gb": 1}, False),
        ({"engine_args": {"quantization": "fp8"}}, {"quantization": "fp8"}, True),
        ({"dtype": "float16"}, {"dtype": "float16"}, True),
        ({"max_model_len": 99}, {"max_model_len": 99}, True),
        ({"max_model_len": -1}, {"max_model_len": -1}, True),
        ({"dtype": "auto"}, {"dtype": "auto"}, True),
        ({"max_pixels": 9999}, {"mm_processor_kwargs": PIXEL_LIMITS}, True),
        ({"trust_remote_code": True}, {"trust_remote_code": True}, True),
    ],
)
def test_a_setting_reaches_vllm_and_only_speed_keeps_the_saved_replies(
    planned, setting, argument, shapes_replies
):
    (plain, _), (model, _) = planned(), planned(**setting)
    assert argument.items() <= model.arguments.items()
    assert (model.identity != plain.identity) == shapes_replies


@pytest.mark.parametrize("tested", [None, "TestModel"])
def test_a_local_judge_runs_on_vllm_with_the_engine_args_that_the_model_leaves(planned, tested):
    _, judge = planned(model_name=tested, tensor_parallel_size=2, engine_args={"seed": 1})
    assert (judge.identity["engine"], judge.arguments["tensor_parallel_size"]) == ("vllm", 2)
    assert ("seed" in judge.arguments) == (tested == "TestModel")


@pytest.mark.parametrize(("max_pixels", "seen"), [(None, (560, 280)), (40000, (280, 140))])
def test_the_size_that_a_qwen_model_sees_follows_its_processor(planned, max_pixels, seen):
    model, _ = planned(max_pixels=max_pixels)
    processor = SimpleNamespace(image_processor=transformers.Qwen2VLImageProcessor())
    model.codec = SimpleNamespace(processor=processor)
    assert model._seen_size((570, 285)) == seen


@pytest.mark.parametrize(
    ("capability", "config", "asked", "sent", "recorded"),
    [
        ((8, 0), {"dtype": "bfloat16"}, None, "bfloat16", "bfloat16"),
        ((7, 5), {"dtype": "bfloat16"}, None, "auto", "float16"),
        ((7, 5), {"dtype": "bfloat16", "model_type": "gemma2"}, None, "auto", "float32"),
        ((7, 5), {"dtype": "float32"}, None, "float32", "float32"),
        ((8, 0), {"dtype": "float32"}, "auto", "auto", "bfloat16"),
        ((8, 0), {"dtype": "float16"}, "auto", "auto", "float16"),
    ],
)
def test_a_gpu_without_bfloat16_gets_auto_and_the_outcome_is_recorded(
    planned, tmp_path, monkeypatch, capability, config, asked, sent, recorded
):
    tiny_checkpoints.text_model(tmp_path)
    tiny_checkpoints.edit_json(tmp_path / "config.json", **config)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: capability)
    model, _ = planned(model_path=tmp_path, **({"dtype": asked} if asked else {}))
    assert (model.arguments["dtype"], model.identity["dtype"]) == (sent, recorded)


def test_vllm_stops_where_the_template_closes_a_turn(planned, tmp_path):
    words = tiny_checkpoints.tokenizer("<|done|>")
    words.chat_template = "{% for m in messages %}{{ m.content }}<|done|>{% endfor %}"
    model, judge = planned(model_path=tiny_checkpoints.reciting(tmp_path, words))
    assert words.convert_ids_to_tokens(model._stop_ids) == ["<|endoftext|>", "<|done|>"]
    assert (model.identity["chat"], judge.identity["chat"]) == ({"end_of_turn": "<|done|>"}, {})
