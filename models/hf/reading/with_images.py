"""A prompt with images, read from where it departs from an earlier one.

Each family has its own masks and positions for images. So the library is given the rest as if it
were a whole prompt, and the known part is put in front of it on its way into the model.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from transformers import BatchFeature, Cache, DynamicCache

from medgauge.models.hf.architectures import QWEN_VL_TYPES
from medgauge.models.hf.chat import Item
from medgauge.models.hf.reading.alone import read_forced
from medgauge.models.local.continuations import shared_length
from medgauge.utils.media import Image
from medgauge.utils.types import Json

EncodeImages = Callable[[Sequence[Image]], Any]
"""The processor's tensors for a prompt that has only these."""
BY_TOKEN = ("input_ids", "attention_mask", "token_type_ids", "mm_token_type_ids")
OF_THE_WHOLE = {"attention_mask", "token_type_ids"}
"""The model wants these for the known tokens too."""
TILES_BY_COUNT = ("llava_onevision",)
"""Their processors treat an image that stands alone in another way than one of several."""


@dataclass(frozen=True)
class ReadPrompt:
    tokens: Sequence[int]
    images: tuple[str, ...]
    """Their digests, since the tokens of all images are alike."""
    layers: list[tuple[Any, Any]]
    """Keys and values, as (head, token, feature)."""
    positions: Any
    """With the tokens along the last axis. Qwen's models give each several coordinates."""


class ImagePrompts:
    """It keeps the latest prompt of each set of images, since items wait in no fixed order."""

    def __init__(self, model: Any, most_tokens: int, encode_images: EncodeImages) -> None:
        self.model, self.most_tokens, self.encode_images = model, most_tokens, encode_images
        self._kept: dict[tuple[str, ...], ReadPrompt] = {}
        """The oldest comes first."""

    def __len__(self) -> int:
        return len(self._kept)

    def read(self, item: Item) -> tuple[Any, ReadPrompt]:
        """The logits after the prompt, and what a continuation needs to see of it."""
        # No digest tells one video's tokens from another's, so such a prompt shares nothing.
        digests = () if item.has_video else tuple(image.digest() for image in item.images)
        earlier = self._nearest(item.tokens, digests) if digests else None
        known, pixels = self._known(earlier, item, digests) if earlier else (0, item.inputs)
        earlier = earlier if known else None
        rest = {name: value for name, value in pixels.items() if name not in BY_TOKEN}
        rest |= {name: item.inputs[name][:, known:] for name in BY_TOKEN if name in item.inputs}
        # Without a config, no layer drops what has left its sliding window.
        cache: Any = DynamicCache()
        with self._after(earlier, known, item, cache) as given:
            [logits] = read_forced(self.model, BatchFeature(rest), stems=[()])
        layers = [(layer.keys[0], layer.values[0]) for layer in cache.layers]
        positions = given["position_ids"]
        if earlier:
            positions = torch.cat([earlier.positions[..., :known], positions], -1)
        prompt = ReadPrompt(item.tokens, digests, layers, positions)
        if digests:
            self._keep(prompt)
        return logits, prompt

    def clear(self) -> None:
        self._kept.clear()

    def _keep(self, prompt: ReadPrompt) -> None:
        """The latest stays whatever its length."""
        self._kept.pop(prompt.images, None)
        held = len(prompt.tokens) + sum(len(each.tokens) for each in self._kept.values())
        while self._kept and held > self.most_tokens:
            held -= len(self._kept.pop(next(iter(self._kept))).tokens)
        self._kept[prompt.images] = prompt

    def _nearest(self, tokens: Sequence[int], digests: Sequence[str]) -> ReadPrompt | None:
        def shared(prompt: ReadPrompt) -> tuple[int, int]:
            return shared_length(prompt.images, digests), shared_length(prompt.tokens, tokens)

        return max(self._kept.values(), key=shared, default=None)

    def _known(self, earlier: ReadPrompt, item: Item, digests: tuple[str, ...]) -> tuple[int, Any]:
        """How many tokens need no reading, and tensors with the pixels of the images after them."""
        tokens, mark = item.tokens, self.model.config.image_token_id
        shared = shared_length(earlier.tokens, tokens[:-1])
        marks = [place for place, token in enumerate(tokens) if token == mark]
        if shared <= marks[0]:
            return shared, item.inputs
        # Qwen's positions run on by one only from the token that closes an image.
        closing = int(self.model.config.model_type in QWEN_VL_TYPES)
        for count in self._reusable_counts(earlier.images, digests):
            later = item.images[count:]
            pixels = self.encode_images(later) if later else {}
            later_marks = int((pixels["input_ids"] == mark).sum()) if later else 0
            end_of_reused = marks[-later_marks - 1] + closing
            if end_of_reused < shared:
                return min(shared, marks[-later_marks]) if later else shared, pixels
        return marks[0], item.inputs

    def _reusable_counts(self, earlier: Sequence[str], digests: Sequence[str]) -> Sequence[int]:
        """How many of the first images might be reused, from the most to the fewest."""
        if self.model.config.model_type in TILES_BY_COUNT:
            return [len(digests)] if earlier == digests else []
        return range(shared_length(earlier, digests), 0, -1)

    @contextmanager
    def _after(
        self, earlier: ReadPrompt | None, known: int, item: Item, cache: Any
    ) -> Iterator[Json]:
        """Gives the arguments that the model then gets."""
        given: Json = {}
        for n, (keys, values) in enumerate(earlier.layers if earlier else ()):
            cache.update(keys[None, :, :known], values[None, :, :known], n)

        def put_in_front(_: Any, positional: Any, named: Json) -> tuple[Any, Json]:
            # Releases differ in what they call the cache.
            given.update({k: cache if isinstance(v, Cache) else v for k, v in named.items()})
            if earlier:
                start = earlier.positions[..., known - 1 : known] + 1
                given["position_ids"] = named["position_ids"] + start
                for name in OF_THE_WHOLE.intersection(named, item.inputs):
                    given[name] = item.inputs[name].to(self.model.device)
            return positional, given

        with self.model.register_forward_pre_hook(put_in_front, with_kwargs=True):
            yield given
