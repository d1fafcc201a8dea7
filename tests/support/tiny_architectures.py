"""Tiny random checkpoints by their architecture's name, and what a plain pass over one gives."""

import torch
import transformers

from medgauge.models.hf import architectures
from tests.support import tiny_checkpoints

WINDOW = {"sliding_window": 16}
SOME_WINDOWS = {"use_sliding_window": True, "max_window_layers": 1, **WINDOW}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
PACKED = {
    **{kind: {} for kind in architectures.TEXT_TYPES},
    **{"mistral": WINDOW, "mixtral": WINDOW, "phi3": WINDOW},
    **{"qwen2": SOME_WINDOWS, "qwen3": SOME_WINDOWS, "qwen3_moe": SOME_WINDOWS | EXPERTS},
    "gemma3_text": WINDOW | {"layer_types": ["sliding_attention", "full_attention"]},
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
}


def decoder(kind, folder, **config):
    words = tiny_checkpoints.tokenizer()
    words.chat_template = tiny_checkpoints.template()
    config = transformers.AutoConfig.for_model(
        kind, **tiny_checkpoints.text_config(words, **config)
    )
    return tiny_checkpoints.save(folder, config, words, transformers.AutoModelForCausalLM)


def idefics3(folder):
    words = tiny_checkpoints.tokenizer("<image>", "<fake_token_around_image>", "<global-img>")
    size = {"longest_edge": 32}
    images = transformers.Idefics3ImageProcessor(size=size, max_image_size=size)
    chat = tiny_checkpoints.template("<image>")
    processor = transformers.Idefics3Processor(images, words, image_seq_len=4, chat_template=chat)
    config = transformers.Idefics3Config(
        text_config=tiny_checkpoints.text_config(words, model_type="llama", pad_token_id=None),
        vision_config=tiny_checkpoints.VISION | {"image_size": 32, "patch_size": 8},
        image_token_id=processor.image_token_id,
        pad_token_id=None,
    )
    return tiny_checkpoints.save(folder, config, processor)


def encoder_decoder(kind, folder, **config):
    words = tiny_checkpoints.tokenizer()
    ids = dict.fromkeys(("eos_token_id", "pad_token_id"), words.eos_token_id)
    ids |= {"decoder_start_token_id": words.bos_token_id, "vocab_size": len(words)}
    config = transformers.AutoConfig.for_model(kind, **ids, **config)
    return tiny_checkpoints.save(folder, config, words, transformers.AutoModelForSeq2SeqLM)


@torch.no_grad()
def token_logprobs(model, tokens):
    """Of every token of the vocabulary at each place, from one pass with no shortcut."""
    return model(input_ids=torch.tensor([tokens])).logits[0].log_softmax(-1)


def summed(model, tokens, count):
    """The log-likelihood of the last `count` tokens."""
    logprobs = token_logprobs(model, tokens[:-1])[-count:]
    return float(logprobs[range(count), tokens[-count:]].sum())
