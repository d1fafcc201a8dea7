"""For each family, the calls into its authors' package. None has been run with that package.

A loader returns a function from one user turn (texts and image files) and the options of
`generate` to the reply and its length in tokens. Packages are imported by name, since the authors'
versions of them are not ours.
"""

from __future__ import annotations

import sys
from importlib import import_module as package
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

    Parts = list[str | Path]
    Options = dict[str, Any]
    Answer = Callable[[Parts, Options], tuple[str, int]]


def janus(path: str) -> Answer:
    processor = package("janus.models").VLChatProcessor.from_pretrained(path)
    tokenizer = processor.tokenizer
    model = package("transformers").AutoModelForCausalLM.from_pretrained(path)
    model = model.to(package("torch").bfloat16).cuda().eval()

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        user, assistant = ("<|User|>", "<|Assistant|>")
        if user not in tokenizer.get_added_vocab():  # Before Janus-Pro, roles were plain words.
            user, assistant = "User", "Assistant"
        text = _text(parts, "<image_placeholder>\n")
        turns = [{"role": user, "content": text}, {"role": assistant, "content": ""}]
        inputs = processor(conversations=turns, images=_images(parts), force_batchify=True)
        inputs = inputs.to(model.device)
        ids = model.language_model.generate(
            inputs_embeds=model.prepare_inputs_embeds(**inputs),
            attention_mask=inputs.attention_mask,
            pad_token_id=tokenizer.eos_token_id,
            eos_token_id=tokenizer.eos_token_id,
            **options,
        )
        return _decoded(tokenizer, ids[0])

    return answer


def healthgpt(path: str, base: str = "microsoft/phi-4") -> Answer:
    """HealthGPT-L14: four LoRAs and a projector over Phi-4 and CLIP."""
    weights = _file(path, "com_hlora_weights_phi4.bin")
    sys.path.insert(0, str(Path(package("llava").__path__[0], "demo")))
    tools, peft, half = package("utils"), package("llava.peft"), package("torch").float16
    kind = package("llava.model.language_model.llava_phi3").LlavaPhiForCausalLM
    model = kind.from_pretrained(base, torch_dtype=half)
    layers = tools.find_all_linear_names(model)
    lora = peft.LoraConfig(
        r=32, lora_alpha=64, lora_nums=4, target_modules=layers, task_type="CAUSAL_LM"
    )
    model = peft.get_peft_model(model, lora)
    tokenizer = package("transformers").AutoTokenizer.from_pretrained(base, use_fast=False)
    tools.add_special_tokens_and_resize_model(tokenizer, model, 8192)
    vision = tools.com_vision_args
    vision.model_name_or_path, vision.version = base, "phi4_instruct"
    vision.vision_tower = "openai/clip-vit-large-patch14-336"
    model.get_model().initialize_vision_modules(model_args=vision)
    _load_weights(model, weights)
    model.to(half).cuda().eval()
    clip = model.get_vision_tower().image_processor
    grey = tuple(int(255 * mean) for mean in clip.image_mean)

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        pixels = None
        if squares := [tools.expand2square(image, grey) for image in _images(parts)]:
            pixels = clip.preprocess(squares, return_tensors="pt")["pixel_values"].to("cuda", half)
        ids, _ = _llava_prompt(parts, tokenizer, "phi4_instruct", None)
        sizes = [square.size for square in squares] or None
        new = model.base_model.model.generate(ids, images=pixels, image_sizes=sizes, **options)
        return _decoded(tokenizer, new[0])

    return answer


def biomedgpt(path: str) -> Answer:
    ofa, steps = package("transformers"), package("torchvision.transforms")
    tokenizer = ofa.OFATokenizer.from_pretrained(path)
    model = ofa.OFAModel.from_pretrained(path).cuda().eval()
    resize = steps.Resize((480, 480), interpolation=steps.InterpolationMode.BICUBIC)
    prepare = steps.Compose([resize, steps.ToTensor(), steps.Normalize([0.5] * 3, [0.5] * 3)])

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        _require_greedy(options)
        ids = model.generate(
            tokenizer([_text(parts)], return_tensors="pt").input_ids.cuda(),
            patch_images=prepare(_one_image(parts)).unsqueeze(0).cuda(),
            num_beams=5,
            no_repeat_ngram_size=3,
            max_length=options["max_new_tokens"] + 1,
        )
        return _decoded(tokenizer, ids[0][1:])

    return answer


def med_flamingo(path: str, base: str | None = None) -> Answer:
    if base is None:
        raise ValueError("Med_Flamingo needs --base, a LLaMA-7B (version 1) checkpoint.")
    model, prepare, tokenizer = package("open_flamingo").create_model_and_transforms(
        clip_vision_encoder_path="ViT-L-14",
        clip_vision_encoder_pretrained="openai",
        lang_encoder_path=base,
        tokenizer_path=base,
        cross_attn_every_n_layers=4,
    )
    _load_weights(model, _file(path, "model.pt"))
    model.cuda().eval()

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        if not (images := _images(parts)):
            raise ValueError("this model needs an image")
        pixels = package("torch").stack([prepare(image) for image in images])[None, :, None]
        prompt = f"Question: {_text(parts, '<image>')} Answer:"
        inputs = tokenizer([prompt], return_tensors="pt").to("cuda")
        ids = model.generate(
            vision_x=pixels.cuda(),
            lang_x=inputs["input_ids"],
            attention_mask=inputs["attention_mask"],
            **options,
        )
        text, tokens = _decoded(tokenizer, ids[0][len(inputs["input_ids"][0]) :])
        # It was not tuned to chat, and goes on to questions of its own.
        line, more, _ = text.partition("\n")
        return _counted(tokenizer, line) if more else (text, tokens)

    return answer


def meddr(path: str) -> Answer:
    bfloat16 = package("torch").bfloat16
    tokenizer = package("transformers").LlamaTokenizer.from_pretrained(path)
    kind = package("src.model.internvl_chat").InternVLChatModel
    model = kind.from_pretrained(path, low_cpu_mem_usage=True, torch_dtype=bfloat16).cuda().eval()
    prepare = package("src.dataset.transforms").build_transform(
        is_train=False,
        input_size=model.config.force_image_size or model.config.vision_config.image_size,
        pad2square=model.config.pad2square,
    )

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        pixels = prepare(_one_image(parts)).unsqueeze(0).to("cuda", bfloat16)
        text = model.chat(tokenizer, pixels, _text(parts), options, print_out=False)
        return _counted(tokenizer, text)

    return answer


def nvila(path: str) -> Answer:
    model, media = package("llava").load(path), package("llava.media")
    conversations = package("llava.conversation")
    vars(conversations)["default_conversation"] = conversations.conv_templates["auto"].copy()

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        config = model.default_generation_config
        config.update(**{"repetition_penalty": 1.0, **options})
        prompt = [part if isinstance(part, str) else media.Image(str(part)) for part in parts]
        return _counted(model.tokenizer, model.generate_content(prompt, generation_config=config))

    return answer


def vila_m3(path: str) -> Answer:
    """The model alone, without the expert models that its authors' demo can call."""
    tools = package("llava.mm_utils")
    folder = path if Path(path).is_dir() else package("huggingface_hub").snapshot_download(path)
    tokenizer, model, clip, _ = package("llava.model.builder").load_pretrained_model(
        folder, tools.get_model_name_from_path(folder)
    )
    template = "llama_3" if "<|eot_id|>" in tokenizer.get_added_vocab() else "vicuna_v1"

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        pixels = None
        if images := _images(parts):
            batch = tools.process_images(images, clip, model.config)
            pixels = [batch.to(model.device, dtype=package("torch").float16)]
        ids, stop = _llava_prompt(parts, tokenizer, template, "")
        new = model.generate(
            ids,
            images=pixels,
            stopping_criteria=[tools.KeywordsStoppingCriteria([stop], tokenizer, ids)],
            pad_token_id=tokenizer.eos_token_id,
            **options,
        )
        text, tokens = _decoded(tokenizer, new[0])
        return text.partition(stop)[0].strip(), tokens

    return answer


def gui_actor(path: str) -> Answer:
    """Its pointer head ranks regions and writes no text, so the reply is the best one's centre."""
    library = package("transformers")
    processor = library.AutoProcessor.from_pretrained(path)
    if library.AutoConfig.from_pretrained(path).model_type == "qwen2_vl":
        kind = package("gui_actor.modeling").Qwen2VLForConditionalGenerationWithPointer
    else:
        kind = package("gui_actor.modeling_qwen25vl").Qwen2_5_VLForConditionalGenerationWithPointer
    model = kind.from_pretrained(path, torch_dtype=package("torch").bfloat16, device_map="cuda:0")
    model.eval()
    system = package("gui_actor.constants").grounding_system_message
    inference = package("gui_actor.inference").inference

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        _require_greedy(options)
        shown = {"type": "image", "image": _one_image(parts)}
        turns = [
            {"role": "system", "content": [{"type": "text", "text": system}]},
            {"role": "user", "content": [shown, {"type": "text", "text": _text(parts)}]},
        ]
        found = inference(turns, model, processor.tokenizer, processor, use_placeholder=True)
        x, y = found["topk_points"][0]
        return f"({x:.6f}, {y:.6f})", 0

    return answer


def seeclick(path: str, base: str = "Qwen/Qwen-VL-Chat") -> Answer:
    library = package("transformers")
    tokenizer = library.AutoTokenizer.from_pretrained(base, trust_remote_code=True)
    model = library.AutoModelForCausalLM.from_pretrained(
        path, device_map="cuda", trust_remote_code=True, bf16=True
    ).eval()
    model.generation_config = library.GenerationConfig.from_pretrained(base, trust_remote_code=True)

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        query = tokenizer.from_list_format(
            [{"text": part} if isinstance(part, str) else {"image": str(part)} for part in parts]
        )
        text, _ = model.chat(tokenizer, query=query, history=None, **options)
        return _counted(tokenizer, text)

    return answer


def cogagent(path: str) -> Answer:
    library = package("transformers")
    tokenizer = library.AutoTokenizer.from_pretrained(path, trust_remote_code=True)
    model = library.AutoModelForCausalLM.from_pretrained(
        path, torch_dtype=package("torch").bfloat16, device_map="auto", trust_remote_code=True
    ).eval()

    def answer(parts: Parts, options: Options) -> tuple[str, int]:
        turn = {"role": "user", "image": _one_image(parts), "content": _text(parts)}
        inputs = tokenizer.apply_chat_template(
            [turn], add_generation_prompt=True, tokenize=True, return_tensors="pt", return_dict=True
        ).to(model.device)
        ids = model.generate(**inputs, **options)
        return _decoded(tokenizer, ids[0][len(inputs["input_ids"][0]) :])

    return answer


LOADERS: dict[str, Callable[..., Answer]] = {
    "Janus-original": janus,
    "HealthGPT": healthgpt,
    "BiomedGPT": biomedgpt,
    "Med_Flamingo": med_flamingo,
    "MedDr": meddr,
    "NVILA": nvila,
    "VILA_M3": vila_m3,
    "GUI-Actor": gui_actor,
    "SeeClick": seeclick,
    "CogAgent": cogagent,
}
REMOTE_CODE = ("SeeClick", "CogAgent")
WITH_A_BASE = ("HealthGPT", "Med_Flamingo", "SeeClick")


def load(family: str, path: str, base: str | None) -> Callable[..., tuple[str, int]]:
    if base and family not in WITH_A_BASE:
        raise ValueError(f"{family} takes no --base.")
    answer = LOADERS[family](path, base) if base else LOADERS[family](path)
    torch = package("torch")

    def seeded(parts: Parts, options: Options, seed: int) -> tuple[str, int]:
        torch.manual_seed(seed)
        with torch.no_grad():
            return answer(parts, options)

    return seeded


def _text(parts: Parts, image_mark: str = "") -> str:
    return "".join(part if isinstance(part, str) else image_mark for part in parts)


def _images(parts: Parts) -> list[Any]:
    files = [part for part in parts if isinstance(part, Path)]
    return [package("PIL.Image").open(file).convert("RGB") for file in files]


def _one_image(parts: Parts) -> Any:
    images = _images(parts)
    if len(images) != 1:
        raise ValueError(f"this model needs exactly one image, and the item has {len(images)}")
    return images[0]


def _require_greedy(options: Options) -> None:
    if options["do_sample"] or "repetition_penalty" in options:
        raise ValueError("this model cannot sample. Leave out the sampling settings")


def _llava_prompt(parts: Parts, tokenizer: Any, template: str, reply: str | None) -> Any:
    """The token ids, and the text that ends a reply, in a fork of the LLaVA package."""
    chat = package("llava.conversation").conv_templates[template].copy()
    chat.append_message(chat.roles[0], _text(parts, "<image>\n"))
    chat.append_message(chat.roles[1], reply)
    image_id = package("llava.constants").IMAGE_TOKEN_INDEX
    encode = package("llava.mm_utils").tokenizer_image_token
    ids = encode(chat.get_prompt(), tokenizer, image_id, return_tensors="pt").unsqueeze(0).cuda()
    return ids, chat.sep2 if chat.sep_style.name == "TWO" else chat.sep


def _decoded(tokenizer: Any, ids: Any) -> tuple[str, int]:
    return tokenizer.decode(ids, skip_special_tokens=True).strip(), len(ids)


def _counted(tokenizer: Any, text: str) -> tuple[str, int]:
    """For a package that returns only text. The count can be off by a token or two."""
    return text, len(tokenizer.encode(text))


def _file(path: str, name: str) -> Any:
    if not Path(path).is_dir():
        return package("huggingface_hub").hf_hub_download(path, name)
    if not Path(path, name).is_file():
        raise ValueError(f"{path} has no {name}.")
    return Path(path, name)


def _load_weights(model: Any, file: Any) -> None:
    """The file holds only the trained parts. One that finds no place would leave a random one."""
    weights = package("torch").load(file, map_location="cpu", weights_only=True)
    unmatched = model.load_state_dict(weights, strict=False).unexpected_keys
    if lost := [name for name in unmatched if not name.endswith(("inv_freq", "position_ids"))]:
        raise ValueError(f"{len(lost)} weights of {file} match nothing: {', '.join(lost[:5])}.")
