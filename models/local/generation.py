"""What a checkpoint's generation config says, and how much of it applies."""

from typing import Any

from medgauge.models.local.checkpoints import Checkpoint
from medgauge.models.local.processors import UNREADABLE
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json

TOKEN_IDS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
DECODER_START = "forced_bos_token_id"
"""In an encoder-decoder model it is part of the format, such as mBART's language token."""
# Earlier releases let these through to `generate`, so the replies that they saved are of no use.
# Each is harmless while it is empty or zero, or has the value that stands here.
ONCE_APPLIED = {
    **dict.fromkeys(("no_repeat_ngram_size", "encoder_no_repeat_ngram_size", "sequence_bias")),
    **dict.fromkeys(("bad_words_ids", "suppress_tokens", "begin_suppress_tokens")),
    **dict.fromkeys(("min_new_tokens", "max_time", "exponential_decay_length_penalty")),
    **dict.fromkeys(("penalty_alpha", "dola_layers", "force_words_ids", "constraints")),
    **dict.fromkeys(("prompt_lookup_num_tokens", "assistant_early_exit", "use_mtp")),
    **dict.fromkeys(("stop_strings", "token_healing", "watermarking_config")),
    **dict.fromkeys(("min_length", "encoder_repetition_penalty", "guidance_scale"), 1),
}


def saved_settings(checkpoint: Checkpoint) -> Json:
    from transformers import GenerationConfig

    try:
        revision = checkpoint.revision or "main"
        saved = GenerationConfig.from_pretrained(checkpoint.path, revision=revision)
    except OSError:  # Older checkpoints keep them in config.json, where the library looks next.
        return checkpoint.config
    except UNREADABLE as error:
        raise SettingsError(
            f"Could not load the generation_config.json of {checkpoint.path}: {error}"
        ) from error
    return saved.to_diff_dict()


def end_ids(saved: Json) -> set[int]:
    ends = saved.get("eos_token_id")
    return {end for end in (ends if isinstance(ends, list) else [ends]) if end is not None}


def ignored_settings(saved: Json, checkpoint: Checkpoint) -> list[str]:
    """Those that would change a greedy reply, other than beams and the repetition penalty."""
    names = {name for name, idle in ONCE_APPLIED.items() if (saved.get(name) or idle) != idle}
    names |= {n for n in (DECODER_START, "forced_eos_token_id") if saved.get(n) is not None}
    if saved.get("cache_implementation") == "quantized":
        names.add("cache_implementation")
    if checkpoint.model_type == "janus":
        names.discard("guidance_scale")  # It serves for drawing, and never applied to text.
    if checkpoint.has_encoder:
        names.discard(DECODER_START)
    return sorted(names)


def keep_only_token_ids(model: Any) -> None:
    """`generate` takes every setting that it is not given from the model's own."""
    saved = model.generation_config
    names = (*TOKEN_IDS, DECODER_START) if model.config.is_encoder_decoder else TOKEN_IDS
    model.generation_config = type(saved)(**{name: getattr(saved, name) for name in names})
