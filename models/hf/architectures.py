"""The architectures whose prompts we read, and whose replies we write, by our own passes."""

from typing import Any

# Their attention is plain softmax, with at most a sliding window, and all that they remember of
# a row is its keys, its values and its position. The tests compare each with the library's loop.
TEXT_TYPES = {
    *("gemma", "gemma3_text", "gpt2", "gpt_neox", "llama", "mistral", "mixtral", "olmo2", "phi3"),
    *("qwen2", "qwen3", "qwen3_moe"),
}
QWEN_VL_TYPES = {"qwen2_vl", "qwen2_5_vl", "qwen3_vl"}
IMAGE_TYPES = {"gemma3", "idefics3", "internvl", "janus", "llava", "llava_next", "llava_onevision"}
# These depend on the longest row in the batch.
MOVING_ROPES = ("dynamic", "longrope")


def is_proven(model: Any) -> bool:
    """Any other model is left to the library's own loop."""
    kind, text = model.config.model_type, model.config.get_text_config()
    return (
        type(model).__module__.startswith("transformers.models.")
        and (kind in QWEN_VL_TYPES or kind in TEXT_TYPES | IMAGE_TYPES)
        and (kind in QWEN_VL_TYPES or text.model_type in TEXT_TYPES)
        and text._attn_implementation in ("sdpa", "eager", "flash_attention_2")
        and getattr(text, "is_causal", True)
        and not getattr(text, "use_bidirectional_attention", False)
        and not has_moving_rope(model)
    )


def has_moving_rope(model: Any) -> bool:
    rope = str(getattr(model.config.get_text_config(), "rope_parameters", ""))
    return any(name in rope for name in MOVING_ROPES)
