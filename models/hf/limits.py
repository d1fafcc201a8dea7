"""How much a transformers model is given at once, so that nobody has to guess a size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from medgauge.models.local.batching import NO_LIMIT


@dataclass(frozen=True)
class Limits:
    rows: int
    """In one batch of prompts."""
    tokens: int
    """In that batch, with its padding."""
    padding: int
    """About as many tokens as cost what a batch of their own would."""


BATCH = {"cpu": Limits(16, 4096, 256), "gpu": Limits(128, 32768, 8192)}
PACKED = {"cpu": 512, "gpu": 16384}
"""New tokens in one pass over unpadded prompts, unless a single item has more."""
MOST_PREFIX_TOKENS = 16384
RUNNING_ROWS = {"cpu": 64, "gpu": 256}
CONCURRENCY = {"cpu": 128, "gpu": 1024}
MEMORY_SHARE = 0.5
MOST_CPU_BYTES = 2**32
"""A job's own memory limit, and other replicas' needs, do not show in the machine's figure."""
UNKNOWN_SHAPE_BYTES = 2**17
"""A token's keys and values in Llama 3 8B."""


def positions(model: Any) -> int:
    """How many tokens it can read. MPT has a name of its own for that."""
    text = model.config.get_text_config()
    named = (getattr(text, name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((count for count in named if count and count > 0), NO_LIMIT)


def cache_tokens(model: Any) -> int:
    """How many tokens' keys and values fit into a share of the memory that the weights left."""
    import psutil

    gpus = {weight.device for weight in model.parameters() if weight.is_cuda}
    if gpus:
        torch.cuda.empty_cache()
        room = MEMORY_SHARE * len(gpus) * min(torch.cuda.mem_get_info(g)[0] for g in gpus)
    else:
        room = min(MEMORY_SHARE * psutil.virtual_memory().available, MOST_CPU_BYTES)
    return int(room / _token_bytes(model))


def prefix_tokens(room: int) -> int:
    """How many tokens of earlier texts are kept, and as many of prompts with images."""
    return min(room // 4, MOST_PREFIX_TOKENS)


def shared_steps(model: Any, lengths: Sequence[int]) -> int:
    """How many tokens a whole batch of such prompts can take before one row affects another.

    Finished rows count on. Past the last position a model fails or rescales every row, and
    LongRoPE rescales every row once the longest has passed the length of its first training.
    """
    if model.config.is_encoder_decoder:
        return NO_LIMIT
    text = model.config.get_text_config()
    edge = positions(model)
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        switch = rope["original_max_position_embeddings"]
        edge = switch if min(lengths) <= switch else edge
    return max(0, edge - max(lengths)) if len(lengths) > 1 else NO_LIMIT


def _token_bytes(model: Any) -> int:
    text = model.config.get_text_config()
    try:
        heads = getattr(text, "num_key_value_heads", None) or text.num_attention_heads
        width = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
        return int(2 * text.num_hidden_layers * heads * width * model.dtype.itemsize)
    except (AttributeError, TypeError):
        return UNKNOWN_SHAPE_BYTES
