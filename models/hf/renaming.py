"""Reads the authors' original LLaVA and InternVL checkpoints as transformers' own classes.

Weights get the names of the hub's `-hf` copies, which every release of transformers must load.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from medgauge.models.local.checkpoints import Checkpoint, find_checkpoint
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json

Weights = dict[str, torch.Tensor]

LLAVA_TEXT_TYPES = {
    "llava": "llama",
    "llava_llama": "llama",
    "llava_mistral": "mistral",
    "llava_qwen2": "qwen2",
}
# Any other value of these builds a network that transformers' class does not have.
LLAVA_NEEDS = {
    "mm_projector_type": ("mlp2x_gelu",),
    "mm_vision_select_feature": ("patch", None),
    "image_aspect_ratio": ("pad", "square", None),
    "mm_use_im_start_end": (False, None),
    "quantization_config": (None,),
}
INTERNVL_NEEDS = {"ps_version": ("v2",), "quantization_config": (None,)}
INTERNVL_TEXT_TYPES = ("qwen2", "qwen3", "llama")
LLAVA_NAMES = {
    r"^model\.vision_tower\.vision_tower\.": "vision_tower.",
    r"^model\.mm_projector\.0\.": "multi_modal_projector.linear_1.",
    r"^model\.mm_projector\.2\.": "multi_modal_projector.linear_2.",
    r"^(model|lm_head)\.": r"language_model.\1.",
}
INTERNVL_NAMES = {
    r"^mlp1\.0\.": "multi_modal_projector.layer_norm.",
    r"^mlp1\.1\.": "multi_modal_projector.linear_1.",
    r"^mlp1\.3\.": "multi_modal_projector.linear_2.",
    r"^vision_model\.embeddings\.class_embedding": "vision_tower.embeddings.cls_token",
    r"^vision_model\.embeddings\.position_embedding": "vision_tower.embeddings.position_embeddings",
    r"^vision_model\.embeddings\.patch_embedding": (
        "vision_tower.embeddings.patch_embeddings.projection"
    ),
    r"^vision_model\.encoder\.layers\.": "vision_tower.encoder.layer.",
    r"\.attn\.proj\.": ".attention.projection_layer.",
    r"\.attn\.": ".attention.",
    r"\.ls([12])$": r".lambda_\1",
    r"\.norm1\.": ".layernorm_before.",
    r"\.norm2\.": ".layernorm_after.",
}
INTERNVL_TOKENS = {
    "start_image_token": "<img>",
    "end_image_token": "</img>",
    "context_image_token": "<IMG_CONTEXT>",
    "video_token": "<video>",
}
INTERNVL_VISION_KEYS = (
    *("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"),
    *("hidden_act", "norm_type", "layer_norm_eps", "image_size", "patch_size"),
)


@dataclass
class Renamed:
    model_class: Any
    config: Any
    weights: Weights
    processor: Any


def require_renamable(checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    allowed: Mapping[str, tuple[Any, ...]]
    if checkpoint.original_layout == "llava":
        allowed = {**LLAVA_NEEDS, "model_type": tuple(LLAVA_TEXT_TYPES)}
    else:
        allowed = {**INTERNVL_NEEDS, "language model": INTERNVL_TEXT_TYPES}
        config = config | {"language model": config.get("llm_config", {}).get("model_type")}
    for key, values in allowed.items():
        if config.get(key) not in values:
            raise SettingsError(
                f"{checkpoint.path} is in its authors' own layout, and transformers has no class "
                f"for its {key} ({config.get(key)}). Use a copy in transformers' layout, usually "
                "named -hf, or serve it and pass --model_name OpenAI."
            )


def vision_tower(checkpoint: Checkpoint) -> Checkpoint | None:
    """The CLIP model that an original LLaVA names, unless the checkpoint's revision covers it."""
    if checkpoint.original_layout != "llava":
        return None
    name = checkpoint.config["mm_vision_tower"]
    inside = Path(checkpoint.path, name)
    if name.startswith("./") and checkpoint.revision:
        return None
    try:
        return find_checkpoint(str(inside) if inside.is_dir() else name)
    except SettingsError as error:
        raise SettingsError(f"{checkpoint.path} needs its mm_vision_tower. {error}") from error


def renamed(checkpoint: Checkpoint, tower: Checkpoint | None) -> Renamed:
    folder = _folder(checkpoint)
    if checkpoint.original_layout == "internvl":
        return _internvl(checkpoint.config, folder)
    tower_folder = _folder(tower) if tower else folder / checkpoint.config["mm_vision_tower"]
    return _llava(checkpoint.config, folder, tower_folder)


def _llava(flat: Json, folder: Path, tower: Path) -> Renamed:
    import transformers

    text = _text_config(flat | {"model_type": LLAVA_TEXT_TYPES[flat["model_type"]]})
    vision = transformers.CLIPVisionConfig.from_pretrained(tower)
    tokenizer = _tokenizer(folder, text, {"image_token": "<image>"})
    weights = _rename(_weights(folder), LLAVA_NAMES)
    if not any(name.startswith("vision_tower.") for name in weights):
        # The authors keep the tower frozen, and may leave it out of the checkpoint.
        clip = _weights(tower).items()
        weights |= {f"vision_tower.{k}": v for k, v in clip if k.startswith("vision_model.")}
    if (lacking := tokenizer.image_token_id + 1 - text.vocab_size) > 0:
        text.vocab_size += lacking
        for name in weights:
            if name.endswith(("embed_tokens.weight", "lm_head.weight")):
                weights[name] = torch.nn.functional.pad(weights[name], (0, 0, 0, lacking))
    config = transformers.LlavaConfig(
        text_config=text,
        vision_config=vision,
        image_token_index=tokenizer.image_token_id,
        vision_feature_layer=flat.get("mm_vision_select_layer", -2),
        tie_word_embeddings=text.tie_word_embeddings,
    )
    padded = flat.get("image_aspect_ratio") == "pad"
    processor = transformers.LlavaProcessor(
        transformers.LlavaImageProcessor.from_pretrained(tower, do_pad=padded),
        tokenizer,
        patch_size=vision.patch_size,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
    )
    return Renamed(transformers.LlavaForConditionalGeneration, config, weights, processor)


def _internvl(original: Json, folder: Path) -> Renamed:
    import transformers
    from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

    text, seen = _text_config(original["llm_config"]), original["vision_config"]
    vision = transformers.InternVLVisionConfig(
        **{key: seen[key] for key in INTERNVL_VISION_KEYS if key in seen},
        attention_bias=seen["qkv_bias"],
        use_qk_norm=seen["qk_normalization"],
    )
    tokenizer = _tokenizer(folder, text, INTERNVL_TOKENS)
    side = original.get("force_image_size") or seen["image_size"]
    tokens_a_tile = int(side // seen["patch_size"] * original["downsample_ratio"]) ** 2
    config = transformers.InternVLConfig(
        text_config=text,
        vision_config=vision,
        image_token_id=tokenizer.context_image_token_id,
        image_seq_length=tokens_a_tile,
        downsample_ratio=original["downsample_ratio"],
        vision_feature_layer=original.get("select_layer", -1),
        tie_word_embeddings=text.tie_word_embeddings,
    )
    weights = _rename(_weights(folder), INTERNVL_NAMES)
    for name in [name for name in weights if ".qkv." in name]:
        for letter, third in zip("qkv", weights.pop(name).chunk(3), strict=True):
            weights[name.replace(".qkv.", f".{letter}_proj.")] = third
    tiles = transformers.GotOcr2ImageProcessor(
        size={"height": side, "width": side},
        max_patches=original.get("max_dynamic_patch", 12),
        image_mean=IMAGENET_DEFAULT_MEAN,
        image_std=IMAGENET_DEFAULT_STD,
    )
    processor = transformers.InternVLProcessor(
        tiles, tokenizer, transformers.InternVLVideoProcessor(), image_seq_length=tokens_a_tile
    )
    return Renamed(transformers.InternVLForConditionalGeneration, config, weights, processor)


def _text_config(values: Json) -> Any:
    import transformers

    foreign = ("architectures", "auto_map", "attn_implementation")
    kept = {key: value for key, value in values.items() if key not in foreign and key[0] != "_"}
    return transformers.AutoConfig.for_model(**kept)


def _tokenizer(folder: Path, text_config: Any, tokens: Mapping[str, str]) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(
        folder, config=text_config, extra_special_tokens=dict(tokens), trust_remote_code=False
    )


def _rename(weights: Weights, names: Mapping[str, str]) -> Weights:
    def new_name(name: str) -> str:
        for pattern, replacement in names.items():
            name = re.sub(pattern, replacement, name)
        return name

    return {new_name(name): tensor for name, tensor in weights.items()}


def _folder(checkpoint: Checkpoint) -> Path:
    if checkpoint.revision is None:
        return Path(checkpoint.path)
    from huggingface_hub import snapshot_download

    def download(*patterns: str) -> Path:
        repo, revision = checkpoint.path, checkpoint.revision
        return Path(str(snapshot_download(repo, revision=revision, allow_patterns=list(patterns))))

    folder = download("*.json", "*.model", "*.txt", "*.safetensors", "*/pytorch_model*.bin")
    return folder if any(folder.glob("model*.safetensors")) else download("pytorch_model*.bin")


def _weights(folder: Path) -> Weights:
    """Mapped from their files, so that they take no memory of their own."""
    from transformers.modeling_utils import load_state_dict

    files = list(folder.glob("model*.safetensors")) or folder.glob("pytorch_model*.bin")
    return {name: tensor for file in files for name, tensor in load_state_dict(file).items()}
