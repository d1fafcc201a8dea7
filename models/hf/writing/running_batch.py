"""Continuous batching: a row joins after its first token, and leaves with its last."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from medgauge.models.hf.network import OVERFLOW, overflowed, suppress
from medgauge.models.hf.reading.reader import Reading
from medgauge.models.hf.writing import sampling
from medgauge.models.hf.writing.drafts import Draft, record
from medgauge.models.hf.writing.row_cache import RowCache
from medgauge.models.local.batching import Call
from medgauge.utils.errors import CallFailed


class Row(NamedTuple):
    draft: Draft
    position: Any
    """Of the prompt's last token."""


def write_next(drafts: Sequence[Draft], logits: Any) -> None:
    logits = logits.float()
    for draft, broken in zip(drafts, overflowed(logits), strict=True):
        if broken:
            draft.call.answer(CallFailed(OVERFLOW))
    record(drafts, sampling.choose(drafts, logits), logits)


class RunningBatch:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.rows: list[Row] = []
        self._memory = RowCache()
        # Releases of transformers differ in what they call it.
        is_new = "cache" in inspect.signature(model.forward).parameters
        self._cache_name = "cache" if is_new else "past_key_values"

    def has_room(self, drafts: Sequence[Draft], most_rows: int, most_tokens: int) -> bool:
        """Every row counts as long as the longest can get. An empty batch takes anything."""
        both = [*(row.draft for row in self.rows), *drafts]
        tokens = len(both) * max(draft.prompt.length + draft.limit for draft in both)
        return not self.rows or (len(both) <= most_rows and tokens <= most_tokens)

    @torch.inference_mode()
    def add(self, begun: Sequence[tuple[Draft, Reading]]) -> None:
        """Each draft has its first token."""
        self.rows += [Row(draft, reading.position) for draft, reading in begun]
        self._memory.add([reading.prompt for _, reading in begun])

    @torch.inference_mode()
    def step(self) -> None:
        """One more token for each row."""
        write_next([row.draft for row in self.rows], suppress(self.model, self._logits()))
        going = [n for n, row in enumerate(self.rows) if not row.draft.done]
        self.rows = [self.rows[n] for n in self._memory.keep(going)]

    def clear(self) -> list[Call]:
        """Gives up the rows, whatever state an error left them in."""
        rows, self.rows = self.rows, []
        self._memory.keep([])
        return [row.draft.call for row in rows if not row.draft.done]

    def _logits(self) -> Any:
        # Beside rows with images, a row of text has the same position in every coordinate.
        starts = torch.stack(torch.broadcast_tensors(*(row.position for row in self.rows)), dim=-1)
        positions = starts + torch.tensor([len(row.draft.tokens) for row in self.rows])
        inputs = {
            "input_ids": torch.tensor([row.draft.tokens[-1:] for row in self.rows]),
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
        return output.logits[:, -1]
