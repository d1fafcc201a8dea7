"""Continuous batching: a row joins after its first token, and leaves with its last."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from transformers.cache_utils import Cache

from medgauge.models.hf.decoding import OVERFLOW, RowFinisher, RowSampler, overflowed, suppress
from medgauge.models.hf.row_cache import RowCache
from medgauge.models.local.batching import Call
from medgauge.utils.errors import CallFailed
from medgauge.utils.types import Json

# All that these remember of a row is its keys, its values and its position. The tests compare
# each with the library's own `generate`.
TEXT_TYPES = {"llama", "mistral", "qwen2", "qwen3", "gemma3_text"}
QWEN_VL_TYPES = {"qwen2_vl", "qwen2_5_vl", "qwen3_vl"}
IMAGE_TYPES = {"gemma3", "idefics3", "internvl", "janus", "llava", "llava_next", "llava_onevision"}
# These depend on the longest row in the batch.
MOVING_ROPES = ("dynamic", "longrope")


def can_run(model: Any) -> bool:
    """Any other model generates whole batches with the library's own loop."""
    kind, text = model.config.model_type, model.config.get_text_config()
    return (
        type(model).__module__.startswith("transformers.models.")
        and (kind in QWEN_VL_TYPES or kind in TEXT_TYPES | IMAGE_TYPES)
        and (kind in QWEN_VL_TYPES or text.model_type in TEXT_TYPES)
        and text._attn_implementation in ("sdpa", "eager", "flash_attention_2")
        and not has_moving_rope(model)
    )


def has_moving_rope(model: Any) -> bool:
    rope = str(getattr(model.config.get_text_config(), "rope_parameters", ""))
    return any(name in rope for name in MOVING_ROPES)


@contextmanager
def first_pass(model: Any) -> Iterator[Json]:
    """The arguments that `generate` gives the model: the cache, and each family's positions."""
    seen: Json = {}
    with model.register_forward_pre_hook(lambda _, __, given: seen.update(given), with_kwargs=True):
        yield seen


@dataclass
class Row:
    """A call, with its place in the hooks of the batch in which it began."""

    call: Call
    index: int
    sampler: RowSampler
    finisher: RowFinisher
    prompt: Any
    position: Any = None
    """Of the prompt's last token. Qwen's image models give it several coordinates."""

    @property
    def tokens(self) -> list[int]:
        return self.finisher.drafts[self.index].tokens

    @property
    def longest(self) -> int:
        return len(self.prompt) + self.finisher.limits[self.index]


class RunningBatch:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Row] = []
        self._memory = RowCache()
        self._cache_name = ""

    def has_room(self, rows: Sequence[Row], most_rows: int, most_tokens: int) -> bool:
        """Every row counts as long as the longest can get. An empty batch takes anything."""
        both = [*self.rows, *rows]
        tokens = len(both) * max(row.longest for row in both)
        return not self.rows or (len(both) <= most_rows and tokens <= most_tokens)

    @torch.inference_mode()
    def add(self, rows: Sequence[Row], seen: Json) -> None:
        """Takes over the unfinished rows of a batch. `seen` is from `first_pass`."""
        self.rows += rows
        [self._cache_name] = [name for name, value in seen.items() if isinstance(value, Cache)]
        positions = seen["position_ids"][..., -1].cpu()
        for row in rows:
            row.position = positions[..., row.index]
        places, lengths = [row.index for row in rows], [len(row.prompt) for row in rows]
        self._memory.add(seen[self._cache_name], places, lengths)

    @torch.inference_mode()
    def step(self) -> None:
        """One more token for each row."""
        logits = suppress(self.model, self._logits())
        broken = overflowed(logits)
        for n, row in enumerate(self.rows):
            row.finisher.drafts[row.index].see(logits[n])
            if broken[n]:
                row.call.answer(CallFailed(OVERFLOW))
            elif row.index in row.sampler.rows:
                ids = torch.cat([row.prompt, torch.tensor(row.tokens)]).to(logits.device)
                logits[n] = row.sampler.adjust(row.index, ids, logits[n])
        for row, token in zip(self.rows, logits.argmax(-1).tolist(), strict=True):
            if not row.call.answered:
                row.finisher.add(row.index, token)
        going = [n for n, row in enumerate(self.rows) if not row.call.answered]
        self.rows = [self.rows[n] for n in self._memory.keep(going)]

    def clear(self) -> list[Call]:
        """Gives up the rows, whatever state an error left them in."""
        rows, self.rows = self.rows, []
        self._memory.keep([])
        return [row.call for row in rows if not row.call.answered]

    def _logits(self) -> Any:
        starts = torch.stack([row.position for row in self.rows], dim=-1)
        positions = starts + torch.tensor([len(row.tokens) for row in self.rows])
        inputs = {
            "input_ids": torch.tensor([row.tokens[-1:] for row in self.rows]),
            "attention_mask": self._memory.next_mask(),
            "position_ids": positions[..., None],
        }
        output = self.model(
            **{name: tensor.to(self.model.device) for name, tensor in inputs.items()},
            **{self._cache_name: self._memory.cache},
            use_cache=True,
            return_dict=True,
        )
        self._memory.advance()
        return output.logits[:, -1].float()
