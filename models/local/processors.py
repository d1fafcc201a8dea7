"""A checkpoint's tokenizer or processor, which is read without its weights."""

from typing import Any

from medgauge.models.local.checkpoints import Checkpoint, refuse_gguf
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json

UNREADABLE = (OSError, ValueError, TypeError, KeyError, ImportError, RuntimeError)
"""What transformers raises for a file that is missing or damaged."""


def read_processor(checkpoint: Checkpoint, *, trust_remote_code: bool) -> Any:
    """For a text model, this is its tokenizer."""
    import transformers
    from huggingface_hub.errors import StrictDataclassError

    path, sees = checkpoint.path, checkpoint.takes_images
    reader: Any = transformers.AutoProcessor if sees else transformers.AutoTokenizer
    try:
        # With None for `trust_remote_code`, the library would ask on the terminal.
        processor = reader.from_pretrained(
            path, revision=checkpoint.revision, trust_remote_code=trust_remote_code
        )
    except (*UNREADABLE, StrictDataclassError) as error:
        refuse_gguf(path)
        what = "processor" if sees else "tokenizer"
        raise SettingsError(f"Could not load the {what} of {path}: {error}") from error
    tokenizer = getattr(processor, "tokenizer", processor)
    if sees and (tokenizer is processor or not hasattr(processor, "apply_chat_template")):
        raise SettingsError(
            f"{path} has no image processor that transformers can use. "
            "Get the whole checkpoint, or serve it and pass --model_name OpenAI."
        )
    # Without its files, the library builds a tokenizer that knows only the special tokens.
    if not any(map(str.isalpha, tokenizer.decode(tokenizer.encode("a"), skip_special_tokens=True))):
        refuse_gguf(path)
        raise SettingsError(
            f"{path} has no tokenizer files. Copy them from the model that it was trained from."
        )
    if sees and getattr(processor, "patch_size", 0) is None:
        _count_image_tokens(processor, checkpoint.config)
    return processor


def _count_image_tokens(processor: Any, config: Json) -> None:
    """Older LLaVA processors were saved without these, since the model then did the counting."""
    vision = config["vision_config"] or {}
    has_class_token = vision.get("model_type", "clip_vision_model") == "clip_vision_model"
    processor.patch_size = vision.get("patch_size")
    processor.num_additional_image_tokens = int(has_class_token)
    strategy = config.get("vision_feature_select_strategy", "default")
    processor.vision_feature_select_strategy = strategy
