"""The log-likelihoods of each item's continuations, by the quickest way that its model allows."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from medgauge.models.hf.chat import Choices
from medgauge.models.hf.decoding import OVERFLOW, overflowed
from medgauge.models.hf.likelihoods.alone import read_decoder, read_forced, read_whole
from medgauge.models.hf.likelihoods.packed import Segment, can_pack, read_packed
from medgauge.models.hf.likelihoods.prefixes import Prefixes, Span
from medgauge.models.hf.likelihoods.with_images import EncodeImages, ImagePrompts
from medgauge.models.hf.running_batch import has_moving_rope
from medgauge.models.local.continuations import Tokens

Scored = tuple[int, tuple[float, ...]]
"""An item's place among those given, and the sum for each of its continuations."""


class Scorer:
    def __init__(
        self, model: Any, prefix_tokens: int, pass_tokens: int, encode_images: EncodeImages
    ) -> None:
        self.model, self.pass_tokens = model, pass_tokens
        self.packs = can_pack(model)
        self.prefixes = Prefixes(prefix_tokens)
        self.image_prompts = ImagePrompts(model, encode_images)

    @torch.inference_mode()
    def score(self, items: Sequence[Choices]) -> Iterator[Scored]:
        """Each as soon as it is known. Logits that are not numbers raise a ValueError."""
        texts = {n: item for n, item in enumerate(items) if not (item.images or item.has_video)}
        packed = texts if self.packs else {}
        try:
            yield from self._packed(packed)
            for place, item in enumerate(items):
                if place not in packed:
                    stems = _stems(item, apart=has_moving_rope(self.model))
                    yield place, _sums(item, stems, self._alone(item, stems))
        except BaseException:
            # A span may be unfilled, or hold a NaN, and the memory may be what is needed.
            self.prefixes.clear()
            self.image_prompts.last = None
            raise

    def _packed(self, items: dict[int, Choices]) -> Iterator[Scored]:
        segments: dict[int, Segment] = {}
        for count, (place, item) in enumerate(items.items(), 1):
            segments[place] = Segment(*self.prefixes.add(item.tokens), _stems(item))
            full = sum(len(segment.tokens) for segment in segments.values()) >= self.pass_tokens
            if full or count == len(items):
                read = read_packed(self.model, list(segments.values()))
                self.prefixes.trim()
                for n, logits in zip(segments, read, strict=True):
                    stems = _stems(items[n])
                    yield n, _sums(items[n], stems, _by_stem(logits, stems))
                segments = {}

    def _alone(self, item: Choices, stems: Sequence[Tokens]) -> list[Any]:
        if item.has_video:
            return read_forced(self.model, item.inputs, stems)
        if not item.images:
            read = read_decoder if self.model.config.is_encoder_decoder else read_whole
            return read(self.model, item.inputs, stems)
        if not self.packs:
            return read_forced(self.model, item.inputs, stems)
        first, prompt = self.image_prompts.read(item)
        if not any(stems):
            return [first]
        segment = Segment(
            [(Span(prompt.tokens, prompt.layers), len(prompt.tokens))], Span([]), stems
        )
        [rest] = read_packed(self.model, [segment], prompt.positions[..., -1].cpu())
        return _by_stem(torch.cat([first, rest.to(first)]), stems)


def _stems(item: Choices, *, apart: bool = False) -> list[Tokens]:
    """The continuations without their last tokens, less each with which another one begins.

    With `apart` those stay, and come first, for a model whose logits depend on what follows.
    """
    stems = dict.fromkeys(ending[:-1] for ending in item.endings)
    if apart:
        return sorted(stems, key=len)
    within = {stem[:n] for stem in stems for n in range(len(stem))}
    return [stem for stem in stems if stem not in within]


def _by_stem(logits: Any, stems: Sequence[Tokens]) -> list[Any]:
    """The first row is the prompt's, and so belongs to every stem."""
    parts = logits[1:].split([len(stem) for stem in stems])
    return [torch.cat([logits[:1], part]) for part in parts]


def _sums(item: Choices, stems: Sequence[Tokens], logits: Sequence[Any]) -> tuple[float, ...]:
    """`logits` has an entry for each stem."""
    sums: dict[Tokens, float] = {}
    for stem, rows in zip(stems, logits, strict=True):
        if any(overflowed(rows)):
            raise ValueError(OVERFLOW)
        logprobs = rows.float().log_softmax(-1)
        for ending in item.endings:
            if ending not in sums and stem[: len(ending) - 1] == ending[:-1]:
                if max(ending) >= rows.shape[1]:
                    raise ValueError("a continuation holds a token that the model cannot write")
                sums[ending] = sum(logprobs[list(range(len(ending))), list(ending)].tolist())
    return tuple(sums[ending] for ending in item.endings)
