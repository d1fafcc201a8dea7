"""What the transformers engine refuses from a checkpoint's config alone."""

from medgauge.models.base import EngineOptions
from medgauge.models.families import Family
from medgauge.models.local.batching import NO_LIMIT
from medgauge.models.local.checkpoints import Checkpoint
from medgauge.utils.errors import SettingsError

SMALLEST_IMAGE = 64 * 64


def family_template(checkpoint: Checkpoint, family: Family) -> str | None:
    """None stands for the checkpoint's own."""
    if not checkpoint.original_layout:
        return family.template
    if template := family.template or family.original_template:
        return template
    names = "LLava_Med, Huatuo or BiMediX2" if checkpoint.original_layout == "llava" else "InternVL"
    raise SettingsError(
        f"{checkpoint.path} is in its authors' own layout, which holds no template for images. "
        f"Pass --model_name {names} if that is its family, or use a copy named -hf."
    )


def check_limits(checkpoint: Checkpoint, options: EngineOptions) -> None:
    config = checkpoint.config
    if options.max_pixels and not (checkpoint.takes_images and checkpoint.model_type[:4] == "qwen"):
        raise SettingsError(
            f"--max_pixels serves Qwen-style processors, and {checkpoint.path} has none. "
            "Leave it out."
        )
    if options.max_pixels and options.max_pixels < SMALLEST_IMAGE:
        raise SettingsError(f"--max_pixels is an area, and must be at least {SMALLEST_IMAGE}.")
    text = config.get("text_config") or config.get("llm_config") or config
    given = {**text, **options.engine_args}
    # GPT-2's name for it. T5 has the key too, but its positions are relative, and have no end.
    older = None if checkpoint.has_encoder else given.get("n_positions")
    most = given.get("max_position_embeddings") or older or NO_LIMIT
    if (options.max_model_len or 0) > most:
        raise SettingsError(f"{checkpoint.path} takes {most} tokens. Lower --max_model_len.")
