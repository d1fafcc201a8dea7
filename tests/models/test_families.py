"""The table of families, how a model finds its own, and the shaping of conversations."""

from dataclasses import replace
from typing import get_args

import pytest

from medgauge.models.families import families, family_behind_api, family_named, family_of_type
from medgauge.models.local.chats import shape, shaping
from medgauge.utils.errors import SettingsError
from medgauge.utils.media import BytesImage
from medgauge.utils.names import fold
from medgauge.utils.types import (
    CoordinateSpace,
    Message,
    Request,
    Sampling,
    ToolCall,
    Video,
    Volume,
    tool_result,
    user,
)

IN_THE_PAPERS = """TestModel GPT Qwen2-VL Qwen2.5-VL Lingshu InternVL Llama-3.2 LLava LLava_Med
Huatuo BiMediX2 MedGemma Janus HealthGPT BiomedGPT Med_Flamingo MedDr NVILA VILA_M3 Vllm_Text
Qwen3-VL Gemma3 LLaVA-OneVision InternVL3 UI-TARS OS-Atlas UGround Aguvis SeeClick CogAgent
GUI-Actor"""
PLAIN = family_named("Transformers")
ONE, TWO = BytesImage(b"1"), BytesImage(b"2")


def test_each_name_means_one_family_and_the_papers_are_covered():
    names = [fold(name) for family in families() for name in (family.name, *family.aliases)]
    assert len(names) == len(set(names))
    assert set(map(fold, IN_THE_PAPERS.split())) <= set(names)


POINTING = [family for family in families() if family.prompts.keys() - {"box_form"}]


@pytest.mark.parametrize("family", POINTING, ids=lambda f: f.name)
def test_a_grounding_prompt_holds_the_instruction_and_no_other_space(family):
    assert family.coordinates in get_args(CoordinateSpace)
    assert family.prompts.keys() <= {"grounding", "grounding_system", "box_form"}
    assert "{instruction}" in family.prompts["grounding"]
    assert ("pixels" in family.prompts["grounding"]) <= (family.coordinates == "resized")


@pytest.mark.parametrize(
    ("model_type", "path", "name", "space"),
    [
        ("qwen2_vl", "Qwen/Qwen2-VL-7B-Instruct", "Qwen2-VL", "thousand"),
        ("qwen2_vl", "ByteDance-Seed/UI-TARS-7B-SFT", "UI-TARS", "thousand"),
        ("qwen2_5_vl", "ByteDance-Seed/UI-TARS-1.5-7B", "UI-TARS-1.5", "resized"),
        ("qwen2_vl", "osunlp/UGround-V1-7B", "UGround", "thousand"),
        ("qwen2_vl", "/ckpt/os_atlas_base_7b/", "OS-Atlas", "thousand"),
        ("qwen2_vl", "/runs/aguvis-tuned/checkpoint-500", "Aguvis", "unit"),
        ("qwen2_vl", f"/hub/models--xlangai--Aguvis-7B/snapshots/{'a' * 40}", "Aguvis", "unit"),
        ("qwen2_vl", "/runs/against-aguvis/mine", "Qwen2-VL", "thousand"),
        (
            "qwen2_5_vl",
            "FreedomIntelligence/HuatuoGPT-Vision-7B-Qwen2.5VL",
            "Qwen2.5-VL",
            "resized",
        ),
        ("llava_qwen2", "FreedomIntelligence/HuatuoGPT-Vision-7B", "Huatuo", "pixels"),
        ("llava", "MBZUAI/BiMediX2-8B-hf", "BiMediX2", "pixels"),
        ("llava", "llava-hf/llava-1.5-7b-hf", "LLava", "pixels"),
        ("qwen3_5", "/runs/mine", "Qwen3.5", "thousand"),
        ("qwen3_5_moe", "Qwen/Qwen3.5-35B-A3B", "Qwen3.5", "thousand"),
        ("llama", "someone/claude-like", "Transformers", "pixels"),
        ("llama", "someone/aguvis-planner", "Transformers", "pixels"),
    ],
)
def test_the_name_tells_apart_families_of_one_architecture(model_type, path, name, space):
    family = family_of_type(model_type, path)
    assert (family.name, family.coordinates) == (name, space)


@pytest.mark.parametrize(
    ("model_type", "name"),
    [("qwen2_5_vl", "GUI-Actor"), ("internvl_chat", "MedDr"), ("multi_modality", "Janus-original")],
)
def test_a_checkpoint_that_needs_its_authors_package_says_how_to_serve_it(model_type, name):
    with pytest.raises(SettingsError, match=f"server.py {name} --model_path"):
        family_of_type(model_type, family_named(name).checkpoint)


@pytest.mark.parametrize(
    ("model_id", "space"),
    [
        ("qwen2.5vl:7b", "resized"),
        ("bytedance/ui-tars-1.5-7b", "resized"),
        ("ui-tars-72b", "thousand"),
        ("qwen3-vl-plus", "thousand"),
        ("microsoft/GUI-Actor-7B-Qwen2.5-VL", "unit"),
        ("gpt-5", "pixels"),
        ("qwen/qwen3.5-plus-02-15", "thousand"),
        ("qwen3.5:9b", "thousand"),
        ("accounts/fireworks/models/qwen3p5-397b-a17b", "thousand"),
        ("someone/Qwen3.5-27B-Claude-4.6-Opus-Distilled", "thousand"),
        ("someone/Llama-8B-Gemini-Distill", "pixels"),
        ("Qwen/Qwen3-8B", "pixels"),
        ("google/gemini-2.5-flash:free", "thousand_yx"),
        ("models/gemini-1.5-flash-8b", "thousand_yx"),
        ("claude-3-7-sonnet-20250219", "claude_1568"),
        ("claude-opus-4-20250514", "claude_1568"),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude_1568"),
        ("~anthropic/claude-opus-latest", "claude_1568"),
        ("anthropic/claude-opus-4.7", "claude_2576"),
        ("anthropic/claude-4.7-opus", "claude_2576"),
        ("claude-sonnet-5", "claude_2576"),
    ],
)
def test_an_id_behind_an_api_tells_the_space_and_keeps_the_provider(model_id, space):
    family = family_behind_api(family_named("Azure"), model_id)
    assert (family.coordinates, family.provider, family.engines) == (space, "azure", ["openai"])


def test_gemma_on_geminis_api_does_not_point_as_gemini():
    assert family_behind_api(family_named("Gemini"), "gemma-3-27b-it").coordinates == "pixels"


def shaped(*messages, **limits):
    request, notes = shape(Request(messages, Sampling(1)), replace(PLAIN, **limits))
    return request.messages, notes


def test_a_family_without_limits_changes_nothing():
    messages = (Message("system", ("S",)), user("a", ONE), Message("assistant", ("b",)), user(TWO))
    assert shaped(*messages) == (messages, [])
    assert shaping(PLAIN) == {}


def test_a_limit_that_is_not_reached_leaves_no_note():
    limits = {"max_images": 1, "one_turn": True, "system_turn": False, "images_first": True}
    assert shaped(user(ONE, "a"), **limits) == ((user(ONE, "a"),), [])
    assert len(shaping(replace(PLAIN, **limits))) == len(limits)


def test_every_fallback_keeps_all_the_text_and_is_noted():
    messages = (
        Message("system", ("S",)),
        user("a", ONE),
        Message("assistant", ("b",)),
        user(TWO, "c"),
    )
    limits = {"max_images": 1, "one_turn": True, "system_turn": False, "images_first": True}
    [turn], notes = shaped(*messages, **limits)
    assert (turn.role, turn.parts[0], turn.images) == ("user", ONE, [ONE])
    assert turn.text == "S\n\nUser: a\n\nAssistant: b\n\nUser: c"
    assert len(notes) == len(limits)


SCAN, CLIP, CALL = Volume((ONE, TWO)), Video((TWO, ONE), 2.0), ToolCall("lab", {"test": "Na"})


def test_shaping_keeps_volumes_videos_and_tool_turns_whole():
    calling, result = Message("assistant", ("b", CALL)), tool_result(CALL, "140")
    messages = (Message("system", ("S",)), user("a", SCAN, ONE, TWO, CLIP), calling, result)
    turns, _ = shaped(*messages, max_images=1, system_turn=False, images_first=True)
    assert turns == (user(SCAN, ONE, CLIP, "S\n\n", "a"), calling, result)


@pytest.mark.parametrize("shown", [ONE, SCAN, CLIP])
def test_what_a_system_turn_shows_joins_the_user_turn_with_its_text(shown):
    turns, _ = shaped(Message("system", ("S", shown)), user("a"), system_turn=False)
    assert turns == (user(shown, "S\n\n", "a"),)
