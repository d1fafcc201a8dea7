"""The log-likelihoods of each item's continuations, by the quickest way that its model allows."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from medgauge.models.hf.architectures import has_moving_rope
from medgauge.models.hf.chat import Item
from medgauge.models.hf.network import require_numbers
from medgauge.models.hf.reading.alone import read_decoder, read_forced, read_whole
from medgauge.models.hf.reading.reader import Reader
from medgauge.models.local.continuations import Tokens

Scored = tuple[int, tuple[float, ...]]
"""An item's place among those given, and the sum for each of its continuations."""


@torch.inference_mode()
def score(model: Any, reader: Reader | None, items: Sequence[Item]) -> Iterator[Scored]:
    """Each as soon as it is known. Logits that are not numbers raise a ValueError."""
    if reader:
        for readings in reader.passes(items):
            for place, reading in readings.items():
                stems = items[place].stems()
                yield place, _sums(items[place], stems, _by_stem(reading.logits, stems))
        return
    read_text = read_decoder if model.config.is_encoder_decoder else read_whole
    for place, item in enumerate(items):
        read = read_forced if item.has_media else read_text
        stems = item.stems(apart=has_moving_rope(model))
        yield place, _sums(item, stems, read(model, item.inputs, stems))


def _by_stem(logits: Any, stems: Sequence[Tokens]) -> list[Any]:
    """The first row is the prompt's, and so belongs to every stem."""
    parts = logits[1:].split([len(stem) for stem in stems])
    return [torch.cat([logits[:1], part]) for part in parts]


def _sums(item: Item, stems: Sequence[Tokens], logits: Sequence[Any]) -> tuple[float, ...]:
    """`logits` has an entry for each stem."""
    sums: dict[Tokens, float] = {}
    for stem, rows in zip(stems, logits, strict=True):
        require_numbers(rows)
        logprobs = rows.float().log_softmax(-1)
        for ending in item.endings:
            if ending not in sums and stem[: len(ending) - 1] == ending[:-1]:
                if max(ending) >= rows.shape[1]:
                    raise ValueError("a continuation holds a token that the model cannot write")
                sums[ending] = sum(logprobs[list(range(len(ending))), list(ending)].tolist())
    return tuple(sums[ending] for ending in item.endings)
