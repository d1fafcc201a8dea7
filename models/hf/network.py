"""What every caller of a loaded transformers model has to get right."""

from copy import copy
from typing import Any

import torch
from transformers import BatchFeature, GenerationMixin

OVERFLOW = "the logits are not numbers. Try --dtype bfloat16 or float32"


def overflowed(logits: Any) -> list[bool]:
    """For each row. Its reply would otherwise be saved as noise, and scored as wrong."""
    return [not sound for sound in logits.amax(-1).isfinite().tolist()]


def require_numbers(logits: Any) -> None:
    if any(overflowed(logits)):
        raise ValueError(OVERFLOW)


def decoder_start(model: Any) -> int:
    """The token that an encoder-decoder model's reply follows."""
    settings = model.generation_config
    first = settings.decoder_start_token_id
    return int(settings.bos_token_id if first is None else first)


def generate(model: Any, inputs: Any, **arguments: Any) -> None:
    """The library's own loop. What it writes reaches us through the hooks among `arguments`."""
    given = {**on_device(model, inputs), **arguments}
    if model.config.model_type == "janus":
        # Its own `generate` drops the logits processors, and so would never sample.
        GenerationMixin.generate(model, **given)
    else:
        model.generate(**given)


def on_device(model: Any, inputs: Any) -> Any:
    """A copy, since a batch that fails is tried again. Pixels get the weights' precision."""
    floats = {"dtype": model.dtype} if isinstance(inputs, BatchFeature) else {}
    return copy(inputs).to(device=model.device, **floats)


def suppress(model: Any, logits: Any) -> Any:
    """As `generate` does, for tokens that the authors' own model does not have."""
    if tokens := model.generation_config.suppress_tokens:
        logits[:, [token for token in tokens if token < logits.shape[1]]] = -torch.inf
    return logits
