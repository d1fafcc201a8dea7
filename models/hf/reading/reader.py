"""Prompts are read with no padding, from where they depart from earlier ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from medgauge.models.hf.chat import Item
from medgauge.models.hf.network import require_numbers
from medgauge.models.hf.reading.packed import Segment, read_packed
from medgauge.models.hf.reading.prefixes import Prefix, Prefixes, Span
from medgauge.models.hf.reading.with_images import EncodeImages, ImagePrompts


@dataclass(frozen=True)
class Reading:
    logits: Any
    """After the prompt, and then after each token of each stem."""
    prompt: Prefix
    """The keys and values of all its tokens."""
    position: Any
    """Of its last token. After an image, Qwen's models give it several coordinates."""


class Reader:
    def __init__(
        self, model: Any, kept_tokens: int, pass_tokens: int, encode_images: EncodeImages
    ) -> None:
        self.model, self.pass_tokens = model, pass_tokens
        self.prefixes = Prefixes(kept_tokens)
        self.image_prompts = ImagePrompts(model, kept_tokens, encode_images)

    @torch.inference_mode()
    def passes(self, items: Sequence[Item]) -> Iterator[dict[int, Reading]]:
        """What each pass has read, by the items' places. It raises a ValueError on an overflow."""
        try:
            yield from self._texts({n: item for n, item in enumerate(items) if not item.has_media})
            for place, item in enumerate(items):
                if item.has_media:
                    yield {place: self._with_images(item)}
        except BaseException:
            # A span may be unfilled, or hold a NaN, and the memory may be what is needed.
            self.forget()
            raise

    @property
    def holds_memory(self) -> bool:
        return bool(self.prefixes or self.image_prompts)

    def forget(self) -> None:
        self.prefixes.clear()
        self.image_prompts.clear()

    def _texts(self, items: dict[int, Item]) -> Iterator[dict[int, Reading]]:
        segments: dict[int, Segment] = {}
        for count, (place, item) in enumerate(items.items(), 1):
            segments[place] = Segment(*self.prefixes.add(item.tokens), item.stems())
            full = sum(len(segment.tokens) for segment in segments.values()) >= self.pass_tokens
            if full or count == len(items):
                read = read_packed(self.model, list(segments.values()))
                self.prefixes.trim()
                yield {
                    n: Reading(logits, segment.prompt, torch.tensor(items[n].prompt.length - 1))
                    for (n, segment), logits in zip(segments.items(), read, strict=True)
                }
                segments = {}

    def _with_images(self, item: Item) -> Reading:
        logits, read = self.image_prompts.read(item)
        require_numbers(logits)
        prompt = [(Span(read.tokens, read.layers), len(read.tokens))]
        position = read.positions[..., -1].cpu()
        if any(stems := item.stems()):
            [rest] = read_packed(self.model, [Segment(prompt, Span([]), stems)], position)
            logits = torch.cat([logits, rest.to(logits)])
        return Reading(logits, prompt, position[..., 0])
