"""Checkpoints with random weights, small enough to build in a test, in each family's layout."""

import json
from itertools import pairwise

import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

TEXT = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "max_position_embeddings": 1024,
    "pad_token_id": None,
    "bos_token_id": None,
    "eos_token_id": None,
}
VISION = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}
SQUARE = {"height": 32, "width": 32}
CROPPED = {"size": {"shortest_edge": 32}, "crop_size": SQUARE}
GRIDS = [[32, 64], [64, 32], [64, 64]]
CHATML = ["<|im_start|>", "<|im_end|>"]
LLAMA_3 = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
QWEN_IMAGE = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>"]
INTERNVL_TOKENS = {
    "start_image_token": "<img>",
    "end_image_token": "</img>",
    "context_image_token": "<IMG_CONTEXT>",
    "video_token": "<video>",
}


def template(image=""):
    return (
        "{% for m in messages %}[{{ m.role }}]{% if m.content is string %}{{ m.content }}{% else %}"
        f"{{% for p in m.content %}}{{{{ p.text if p.type == 'text' else '{image}' }}}}"
        "{% endfor %}{% endif %}{% endfor %}{% if add_generation_prompt %}[assistant]{% endif %}"
    )


def tokenizer(*special, **named):
    """One token for each ASCII character."""
    letters = [*map(chr, range(33, 127)), "Ġ", "Ċ"]
    core = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(["<|endoftext|>", "<s>", *special, *named.values()])
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=core,
        eos_token="<|endoftext|>",
        bos_token="<s>",
        extra_special_tokens=named,
    )


def text_config(words, **more):
    return {**TEXT, "vocab_size": len(words), **more}


def randomised(model):
    """Several architectures start with gates at zero, and would ignore their images."""
    generator = torch.Generator().manual_seed(0)
    for name, weight in model.named_parameters():
        scale = "norm" in name and name.endswith("weight")
        weight.data = torch.randn(weight.shape, generator=generator) * 0.2 + scale
    return model.eval()


def save(folder, config, processor, kind=hf.AutoModelForImageTextToText):
    model = randomised(kind.from_config(config))
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def edit_weights(file, change):
    weights = {name: tensor.clone() for name, tensor in load_file(file).items()}
    save_file(change(weights), file, {"format": "pt"})


def text_model(folder):
    words = tokenizer("<think>", "</think>", "<|box_start|>", "<|filler|>")
    words.chat_template = template()
    return save(folder, hf.LlamaConfig(**text_config(words)), words, hf.AutoModelForCausalLM)


def reciting(folder, words, *chain, **generation):
    """A Llama that always follows one token of `chain` with the next."""
    ids, width = words.get_vocab(), len(words) + len(words) % 2
    shape = {"hidden_size": width, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = text_config(words, **shape, eos_token_id=words.eos_token_id)
    model = hf.LlamaForCausalLM(hf.LlamaConfig(**config))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.fill_("norm" in name)
        model.model.embed_tokens.weight.copy_(torch.eye(len(words), width))
        for before, after in pairwise(chain):
            model.lm_head.weight[ids[after], ids[before]] = 1
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    edit_json(folder / "generation_config.json", _from_model_config=False, **generation)
    return folder


def _qwen(folder, config, processor, video, patch, vision, **text):
    words = tokenizer(*CHATML, *QWEN_IMAGE, "<|video_pad|>", "<|recipient|>", "<|diff_marker|>")
    ids = words.get_vocab()
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    config = config(
        text_config=text_config(words, rope_parameters=rope, **text),
        vision_config={"depth": 2, "num_heads": 2, "patch_size": patch, **vision},
        image_token_id=ids["<|image_pad|>"],
        video_token_id=ids["<|video_pad|>"],
        vision_start_token_id=ids["<|vision_start|>"],
        vision_end_token_id=ids["<|vision_end|>"],
    )
    images = hf.Qwen2VLImageProcessor(patch_size=patch)
    chat = template("".join(QWEN_IMAGE))
    return save(folder, config, processor(images, words, video(), chat_template=chat))


def qwen2_vl(folder):
    classes = hf.Qwen2VLConfig, hf.Qwen2VLProcessor, hf.Qwen2VLVideoProcessor
    return _qwen(folder, *classes, 14, {"embed_dim": 16, "hidden_size": 32})


def qwen2_5_vl(folder):
    classes = hf.Qwen2_5_VLConfig, hf.Qwen2_5_VLProcessor, hf.Qwen2VLVideoProcessor
    vision = {"hidden_size": 16, "intermediate_size": 24, "out_hidden_size": 32}
    return _qwen(folder, *classes, 14, vision | {"fullatt_block_indexes": [1]})


def qwen3_vl(folder):
    classes = hf.Qwen3VLConfig, hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor
    vision = {"hidden_size": 16, "intermediate_size": 24, "out_hidden_size": 32}
    vision |= {"deepstack_visual_indexes": [0], "num_position_embeddings": 16}
    return _qwen(folder, *classes, 16, vision, head_dim=16)


def qwen3_5(folder):
    classes = hf.Qwen3_5Config, hf.Qwen3VLProcessor, hf.Qwen3VLVideoProcessor
    vision = {"hidden_size": 16, "intermediate_size": 24, "out_hidden_size": 32}
    vision |= {"num_position_embeddings": 16}
    linear = {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    linear |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
    layers = ["linear_attention", "full_attention"]
    return _qwen(folder, *classes, 16, vision, head_dim=64, layer_types=layers, **linear)


def gemma3(folder):
    marks = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>"}
    words = tokenizer("<end_of_turn>", image_token="<image_soft_token>", **marks)
    layers = {"layer_types": ["sliding_attention", "full_attention"], "sliding_window": 64}
    config = hf.Gemma3Config(
        text_config=text_config(words, head_dim=16, **layers),
        vision_config=VISION,
        mm_tokens_per_image=4,
        boi_token_index=words.boi_token_id,
        eoi_token_index=words.eoi_token_id,
        image_token_index=words.image_token_id,
    )
    images, chat = hf.Gemma3ImageProcessor(size=SQUARE), template("<start_of_image>")
    return save(folder, config, hf.Gemma3Processor(images, words, chat, image_seq_length=4))


def mllama(folder):
    words = tokenizer("<|python_tag|>", "<|image|>")
    vision = VISION | {"num_global_layers": 1, "intermediate_layers_indices": [0]}
    vision |= {"attention_heads": vision.pop("num_attention_heads"), "vision_output_dim": 32}
    # As in the real one, the image token has an embedding but no logit.
    text = text_config(words, vocab_size=len(words) - 1, cross_attention_layers=[1])
    text |= {"bos_token_id": words.bos_token_id, "num_hidden_layers": 3}
    config = hf.MllamaConfig(
        text_config=text, vision_config=vision, image_token_index=len(words) - 1
    )
    processor = hf.MllamaProcessor(
        hf.MllamaImageProcessor(size=SQUARE), words, template("<|image|>")
    )
    return save(folder, config, processor)


def _llava_parts(words, text_type, vision_type="clip_vision_model"):
    return {
        "text_config": text_config(words, model_type=text_type),
        "vision_config": VISION | {"model_type": vision_type},
        "image_token_index": words.image_token_id,
    }


def _clip_processor(kind, images, words):
    return kind(images, words, 8, "default", template("<image>"), num_additional_image_tokens=1)


def llava(folder, text_type="llama", special=()):
    words = tokenizer(*special, image_token="<image>")
    processor = _clip_processor(hf.LlavaProcessor, hf.LlavaImageProcessor(**CROPPED), words)
    return save(folder, hf.LlavaConfig(**_llava_parts(words, text_type)), processor)


def llava_next(folder):
    words = tokenizer(image_token="<image>")
    config = hf.LlavaNextConfig(**_llava_parts(words, "mistral"), image_grid_pinpoints=GRIDS)
    images = hf.LlavaNextImageProcessor(**CROPPED, image_grid_pinpoints=GRIDS)
    return save(folder, config, _clip_processor(hf.LlavaNextProcessor, images, words))


def llava_onevision(folder):
    words = tokenizer(image_token="<image>", video_token="<video>")
    config = hf.LlavaOnevisionConfig(
        **_llava_parts(words, "qwen2", "siglip_vision_model"),
        video_token_index=words.video_token_id,
        image_grid_pinpoints=GRIDS,
    )
    images = hf.LlavaOnevisionImageProcessor(size=SQUARE, image_grid_pinpoints=GRIDS)
    processor = hf.LlavaOnevisionProcessor(
        images, words, hf.LlavaOnevisionVideoProcessor(), 16, "full", template("<image>")
    )
    return save(folder, config, processor)


def janus(folder):
    marks = {"boi_token": "<begin_of_image>", "eoi_token": "<end_of_image>"}
    words = tokenizer(image_token="<image_placeholder>", **marks)
    painter = {"base_channels": 32, "channel_multiplier": [1], "num_res_blocks": 1}
    painter |= {"num_embeddings": 8, "latent_channels": 8, "image_token_embed_dim": 32}
    config = hf.JanusConfig(
        text_config=text_config(words, model_type="llama"),
        vision_config=VISION | {"projection_dim": 32, "num_image_tokens": 16},
        vq_config=painter | {"projection_dim": 32},
        image_token_id=words.image_token_id,
    )
    images, chat = hf.JanusImageProcessor(size=SQUARE), template("<image_placeholder>")
    return save(folder, config, hf.JanusProcessor(images, words, chat, num_image_tokens=16))


def internvl(folder):
    words = tokenizer(*CHATML, **INTERNVL_TOKENS)
    config = hf.InternVLConfig(
        text_config=text_config(words, model_type="qwen2"),
        vision_config=VISION | {"attention_bias": True, "use_qk_norm": True},
        image_token_id=words.context_image_token_id,
        image_seq_length=4,
        tie_word_embeddings=False,
    )
    images = hf.GotOcr2ImageProcessor(size=SQUARE, max_patches=4)
    video, chat = hf.InternVLVideoProcessor(), template("<IMG_CONTEXT>")
    return save(folder, config, hf.InternVLProcessor(images, words, video, 4, chat))


def _empty(folder):
    for file in folder.iterdir():
        file.unlink()


def original_llava(folder, text_type, special=(), *, with_tower=True):
    """A flat config and no <image> token. Returns the same network as transformers' class."""
    model = llava(folder, text_type, special)
    _empty(folder)
    words, tower, inner = tokenizer(*special), folder / "vit", model.model
    words.save_pretrained(folder)
    hf.CLIPConfig(vision_config=VISION).save_pretrained(tower)
    hf.CLIPImageProcessor(**CROPPED).save_pretrained(tower)
    clip = {
        f"vision_model.{name.removeprefix('vision_model.')}": tensor
        for name, tensor in inner.vision_tower.state_dict().items()
    }
    torch.save(clip | {"logit_scale": torch.ones(1)}, tower / "pytorch_model.bin")
    projector = inner.multi_modal_projector
    weights = {
        **inner.language_model.state_dict(prefix="model."),
        **projector.linear_1.state_dict(prefix="model.mm_projector.0."),
        **projector.linear_2.state_dict(prefix="model.mm_projector.2."),
        "model.embed_tokens.weight": inner.language_model.embed_tokens.weight[:-1],
        "lm_head.weight": model.lm_head.weight[:-1],
    }
    if with_tower:
        weights |= {f"model.vision_tower.vision_tower.{k}": v for k, v in clip.items()}
    save_file(weights, folder / "model.safetensors")
    flat = {"model_type": f"llava_{text_type}", "mm_vision_tower": "./vit"}
    flat |= {"mm_projector_type": "mlp2x_gelu", "mm_vision_select_layer": -2}
    flat |= {"image_aspect_ratio": "pad", "architectures": ["LlavaForCausalLM"]}
    (folder / "config.json").write_text(json.dumps(text_config(words, **flat)))
    return model


def original_internvl(folder):
    """Fused attention, and code of its own that must not be needed."""
    model = internvl(folder)
    _empty(folder)
    words, inner = tokenizer(*CHATML, "<img>", "</img>", "<IMG_CONTEXT>"), model.model
    words.save_pretrained(folder)
    start, projector = inner.vision_tower.embeddings, inner.multi_modal_projector
    weights = {
        **inner.language_model.state_dict(prefix="language_model.model."),
        **model.lm_head.state_dict(prefix="language_model.lm_head."),
        **projector.layer_norm.state_dict(prefix="mlp1.0."),
        **projector.linear_1.state_dict(prefix="mlp1.1."),
        **projector.linear_2.state_dict(prefix="mlp1.3."),
        "vision_model.embeddings.class_embedding": start.cls_token,
        "vision_model.embeddings.position_embedding": start.position_embeddings,
        **start.patch_embeddings.projection.state_dict(
            prefix="vision_model.embeddings.patch_embedding."
        ),
    }
    for number, layer in enumerate(inner.vision_tower.encoder.layer):
        at, attention = f"vision_model.encoder.layers.{number}.", layer.attention
        fused = (attention.q_proj, attention.k_proj, attention.v_proj)
        weights |= {
            f"{at}attn.qkv.weight": torch.cat([part.weight for part in fused]),
            f"{at}attn.qkv.bias": torch.cat([part.bias for part in fused]),
            **attention.projection_layer.state_dict(prefix=f"{at}attn.proj."),
            **attention.q_norm.state_dict(prefix=f"{at}attn.q_norm."),
            **attention.k_norm.state_dict(prefix=f"{at}attn.k_norm."),
            **layer.mlp.state_dict(prefix=f"{at}mlp."),
            **layer.layernorm_before.state_dict(prefix=f"{at}norm1."),
            **layer.layernorm_after.state_dict(prefix=f"{at}norm2."),
            f"{at}ls1": layer.lambda_1,
            f"{at}ls2": layer.lambda_2,
        }
    save_file(weights, folder / "model.safetensors")
    config = {
        "model_type": "internvl_chat",
        "auto_map": {"AutoConfig": "absent.Config", "AutoModel": "absent.Model"},
        "llm_config": text_config(words, model_type="qwen2", vocab_size=len(words) + 1),
        "vision_config": VISION | {"qkv_bias": True, "qk_normalization": True},
        **{"ps_version": "v2", "downsample_ratio": 0.5, "select_layer": -1},
        **{"force_image_size": 32, "max_dynamic_patch": 4},
    }
    (folder / "config.json").write_text(json.dumps(config))
    return model


LAYOUTS = {
    "text": text_model,
    "qwen2_vl": qwen2_vl,
    "qwen2_5_vl": qwen2_5_vl,
    "qwen3_vl": qwen3_vl,
    "qwen3_5": qwen3_5,
    "gemma3": gemma3,
    "mllama": mllama,
    "llava": llava,
    "llava_next": llava_next,
    "llava_onevision": llava_onevision,
    "janus": janus,
    "internvl": internvl,
    "original_internvl": original_internvl,
    "original_mistral": lambda folder: original_llava(folder, "mistral"),
    "original_qwen2": lambda folder: original_llava(folder, "qwen2"),
    "original_llama": lambda folder: original_llava(folder, "llama", LLAMA_3, with_tower=False),
}
