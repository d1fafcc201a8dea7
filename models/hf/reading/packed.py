"""One pass over many items, laid end to end in a single row with no padding.

Only attention relates one token to another, so we put in our own. It lets a token see its item's
known prefix, its item's prompt, and the earlier tokens of its own continuation.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import accumulate
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from medgauge.models.hf.network import require_numbers, suppress
from medgauge.models.hf.reading.prefixes import Prefix, Span, length_of
from medgauge.models.local.continuations import Tokens

ATTENTION = "medgauge_packed"


class Segment:
    """One item's tokens in a pass: the rest of its prompt, and then each stem.

    A stem is a continuation without its last token, which no token needs to see.
    """

    def __init__(self, prefix: Prefix, rest: Span, stems: Sequence[Tokens]) -> None:
        self.prefix, self.rest = prefix, rest
        self.tokens = list(rest.tokens)
        self.offsets = list(range(len(rest.tokens)))
        """How far each token stands from the end of the prefix."""
        self._stem_numbers = [0] * len(rest.tokens)
        for number, stem in enumerate(stems, 1):
            self.tokens += stem
            self.offsets += range(len(rest.tokens), len(rest.tokens) + len(stem))
            self._stem_numbers += [number] * len(stem)
        self._masks: dict[object, Any] = {}

    @property
    def known(self) -> int:
        return length_of(self.prefix)

    @property
    def prompt(self) -> Prefix:
        return [*self.prefix, (self.rest, len(self.rest.tokens))]

    def attend(self, layer: int, states: Sequence[Any], scale: Any, window: int | None) -> Any:
        """`states` are this segment's queries, keys and values, as (head, token, feature)."""
        query, key, value = states
        own = len(self.rest.tokens)
        self.rest.layers.append((key[:, :own].clone(), value[:, :own].clone()))
        if self.prefix:
            earlier = [[part[:, :n] for part in span.layers[layer]] for span, n in self.prefix]
            key = torch.cat([*(keys for keys, _ in earlier), key], 1)
            value = torch.cat([*(values for _, values in earlier), value], 1)
        known = key.shape[1] - query.shape[1]
        parts, first = [], 0
        if known < own and known + own <= (window or known + own):
            # A few idle queries cost less than a mask, with which no block can be skipped.
            first, end = own, known + own
            padded = pad(query[:, :own], (0, 0, known, 0)) if known else query[:, :own]
            parts.append(_attention(padded, key[:, :end], value[:, :end], None, scale)[:, known:])
        if first < query.shape[1]:
            mask = self._mask(first, known, window, query)
            parts.append(_attention(query[:, first:], key, value, mask, scale))
        return torch.cat(parts, 1) if len(parts) > 1 else parts[0]

    def _mask(self, first: int, known: int, window: int | None, like: Any) -> Any:
        """For the queries from `first` on. Most layers want the same one."""
        if (name := (first, known, window, like.device)) not in self._masks:
            places = torch.tensor([*range(-known, 0), *self.offsets], device=like.device)
            stems = torch.tensor([0] * known + self._stem_numbers, device=like.device)
            asking = slice(known + first, None)
            seen = (places <= places[asking, None]) & (
                (stems == 0) | (stems == stems[asking, None])
            )
            if window:
                seen &= places > places[asking, None] - window
            self._masks[name] = like.new_zeros(seen.shape).masked_fill_(~seen, -torch.inf)
        return self._masks[name]


def _attention(query: Any, key: Any, value: Any, mask: Any, scale: Any) -> Any:
    """Heads that share keys stand as one batch, since not every kernel has grouped queries."""
    grouped = query.unflatten(0, (len(key), -1))
    key, value = (part[:, None].expand(-1, grouped.shape[1], -1, -1) for part in (key, value))
    output = scaled_dot_product_attention(
        grouped, key, value, mask, is_causal=mask is None, scale=scale
    )
    return output.flatten(0, 1)


def read_packed(model: Any, segments: Sequence[Segment], last_position: Any = None) -> list[Any]:
    """Each segment's logits: of its prompt's last token if it holds that, and then of its stems.

    `last_position` is that of the prefix's last token, where images have moved it.
    """
    wanted, start = [], 0
    for segment in segments:
        first = max(len(segment.rest.tokens) - 1, 0)
        wanted.append(range(start + first, start := start + len(segment.tokens)))
    if last_position is None:
        positions = torch.tensor([[s.known + n for s in segments for n in s.offsets]])
    else:
        positions = last_position[..., None] + 1 + torch.tensor(segments[0].offsets)
    inputs = {
        "input_ids": torch.tensor([[token for s in segments for token in s.tokens]]),
        "position_ids": positions,
    }
    with _attending(model, segments):
        output = model(
            **{name: tensor.to(model.device) for name, tensor in inputs.items()},
            # A tensor would be moved to the first of several GPUs, and is used on the last.
            logits_to_keep=[place for places in wanted for place in places],
            use_cache=False,
            return_dict=True,
        )
    require_numbers(logits := suppress(model, output.logits[0]))
    return list(logits.split([len(places) for places in wanted]))


_segments: ContextVar[Sequence[Segment]] = ContextVar("segments")


@contextmanager
def _attending(model: Any, segments: Sequence[Segment]) -> Iterator[None]:
    config = model.config.get_text_config()
    usual, token = config._attn_implementation, _segments.set(segments)
    config._attn_implementation = ATTENTION
    try:
        yield
    finally:
        config._attn_implementation = usual
        _segments.reset(token)
    if len(segments[0].rest.layers) != config.num_hidden_layers:
        raise RuntimeError("a layer kept its own attention, and so mixed the items of a batch")


def _packed_attention(
    module: Any, query: Any, key: Any, value: Any, attention_mask: Any = None, **given: Any
) -> tuple[Any, None]:
    segments = _segments.get()
    layer = len(segments[0].rest.layers)
    scale, window = given.get("scaling"), given.get("sliding_window")
    output = query.new_empty(1, query.shape[2], query.shape[1], value.shape[3])
    for segment, end in zip(segments, accumulate(len(s.tokens) for s in segments), strict=True):
        own = slice(end - len(segment.tokens), end)
        states = [part[0, :, own] for part in (query, key, value)]
        output[0, own] = segment.attend(layer, states, scale, window).transpose(0, 1)
    return output, None


AttentionInterface.register(ATTENTION, _packed_attention)
