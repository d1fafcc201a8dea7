"""Logits for one item at a time, by the library's own code and with no padding.

Each function gives, for each stem, the logits after the prompt and after each of its tokens.
"""

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from medgauge.models.hf.network import decoder_start, generate, on_device, suppress
from medgauge.models.local.continuations import Tokens


def read_whole(model: Any, inputs: Any, stems: Sequence[Tokens]) -> list[Any]:
    """The prompt is read again for each stem, since a recurrent state cannot be wound back."""
    trims = "logits_to_keep" in inspect.signature(model.forward).parameters
    found = []
    for stem in stems:
        ids = torch.tensor([[*inputs["input_ids"][0].tolist(), *stem]], device=model.device)
        kept = len(stem) + 1
        output = model(
            input_ids=ids,
            attention_mask=torch.ones_like(ids),
            use_cache=False,
            return_dict=True,
            **({"logits_to_keep": kept} if trims else {}),
        )
        found.append(suppress(model, output.logits[0, -kept:].clone()))
    return found


def read_decoder(model: Any, inputs: Any, stems: Sequence[Tokens]) -> list[Any]:
    """The encoder runs once."""
    given = on_device(model, inputs)
    mask = given["attention_mask"]
    encoded = model.get_encoder()(input_ids=given["input_ids"], attention_mask=mask)
    start = [decoder_start(model), *_forced_start(model)]
    found = []
    for stem in stems:
        output = model(
            encoder_outputs=encoded,
            attention_mask=mask,
            decoder_input_ids=torch.tensor([[*start, *stem]], device=model.device),
            use_cache=False,
            return_dict=True,
        )
        found.append(output.logits[0, len(start) - 1 :])
    return found


def read_forced(model: Any, inputs: Any, stems: Sequence[Tokens]) -> list[Any]:
    """The model is made to write each stem.

    Only its own `generate` knows how to carry its images' masks and positions past the prompt.
    """
    start = _forced_start(model)
    return [_write(model, inputs, (*start, *stem))[len(start) :] for stem in stems]


def _forced_start(model: Any) -> list[int]:
    token = model.generation_config.forced_bos_token_id
    return [] if token is None else [token]


def _write(model: Any, inputs: Any, tokens: Tokens) -> Any:
    seen: list[Any] = []

    def force(_: Any, scores: Any) -> Any:
        seen.append(scores[0].clone())
        if len(seen) <= len(tokens):
            scores = torch.full_like(scores, -torch.inf)
            scores[0, tokens[len(seen) - 1]] = 0
        return scores

    steps = len(tokens) + 1
    generate(model, inputs, max_new_tokens=steps, eos_token_id=None, logits_processor=[force])
    if len(seen) < steps:
        raise ValueError("the checkpoint's own code ended the continuation early")
    return torch.stack(seen[:steps])
