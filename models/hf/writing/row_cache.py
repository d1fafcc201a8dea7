"""A key-value cache that rows can join and leave while the others go on."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

from medgauge.models.hf.reading.prefixes import Prefix, length_of

SPARE_COLUMNS = 64
SPARE_ROWS = 1.25


class RowCache:
    """Rows are aligned on the right, and a step writes one column in place.

    The library's own cache copies itself whole at each step. Layers with a sliding window keep
    every column here: the model's mask hides those outside the window.
    """

    def __init__(self) -> None:
        self.lengths: list[int] = []
        self.width = 0
        """The longest row's length."""
        self.end = 0
        """The column that the next step writes."""
        self.stores: list[Any] = []
        """Keys and values of each layer in turn, as (row, head, column, feature)."""
        self.cache: Any = None

    def add(self, prompts: Sequence[Prefix]) -> None:
        """Copies the keys and values of each into a new row."""
        lengths = [length_of(prompt) for prompt in prompts]
        if not self.stores:
            layers = prompts[0][0][0].layers
            self.stores = [part[None, :, :0][:0].clone() for layer in layers for part in layer]
            self.cache = Cache(layers=[_Layer(self, n) for n in range(len(layers))])
        first, last = len(self.lengths), len(self.lengths) + len(prompts)
        if last > len(self.stores[0]) or max(lengths) > self.end:
            self._rebuild(last, max(self.width, *lengths))
        for n, store in enumerate(self.stores):
            # A mask does not hide a NaN that an earlier row left behind.
            store[first:last, :, : self.end - min(lengths)] = 0
            for row, (prompt, length) in enumerate(zip(prompts, lengths, strict=True), first):
                parts = [span.layers[n // 2][n % 2][:, :count] for span, count in prompt]
                store[row, :, self.end - length : self.end] = torch.cat(parts, 1)
        self._set_lengths([*self.lengths, *lengths])

    def keep(self, rows: Sequence[int]) -> list[int]:
        """Fills the gaps with the last rows, and gives the old place of each row that stays."""
        gaps = sorted(set(range(len(rows))) - set(rows))
        moved = dict(zip(gaps, rows[len(rows) - len(gaps) :], strict=True))
        if moved:
            places = torch.tensor(list(moved.items()), device=self.stores[0].device)
            for store in self.stores:
                to, source = places.to(store.device).T
                store[to] = store[source]
        order = [moved.get(row, row) for row in range(len(rows))]
        self._set_lengths([self.lengths[row] for row in order])
        return order

    def next_mask(self) -> Any:
        """Makes room for one more token in each row, and gives that step's attention mask."""
        if self.end == self.stores[0].shape[2]:
            self._rebuild(len(self.lengths), self.width)
        return (torch.arange(self.width, -1, -1) <= torch.tensor(self.lengths)[:, None]).long()

    def advance(self) -> None:
        self.end += 1
        self._set_lengths([length + 1 for length in self.lengths])

    def _set_lengths(self, lengths: list[int]) -> None:
        self.lengths, self.width = lengths, max(lengths, default=0)
        if not lengths:
            self.stores, self.cache, self.end = [], None, 0

    def _rebuild(self, rows: int, end: int) -> None:
        """One tensor at a time, so that the cache is never held twice.

        Rows and columns to come stay unset, since clearing them takes longer than filling them.
        """
        used, width = len(self.lengths), self.width
        for n, old in enumerate(self.stores):
            _, heads, _, features = old.shape
            new = old.new_empty(int(rows * SPARE_ROWS) + 1, heads, end + SPARE_COLUMNS, features)
            new[:used, :, : end - width] = 0
            new[:used, :, end - width : end] = old[:used, :, self.end - width : self.end]
            self.stores[n] = new
        self.end = end


class _Layer(DynamicLayer):
    """One layer's part of a RowCache, as the model sees it."""

    def __init__(self, owner: RowCache, index: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.owner, self.index = owner, index
        self.is_initialized = True

    def update(self, key_states: Any, value_states: Any, *args: Any, **kwargs: Any) -> Any:
        owner = self.owner
        columns = slice(owner.end - owner.width, owner.end + 1)
        stores = owner.stores[2 * self.index : 2 * self.index + 2]
        keys, values = (store[: len(key_states), :, columns] for store in stores)
        keys[:, :, -1:], values[:, :, -1:] = key_states, value_states
        return keys, values

    def get_seq_length(self) -> int:
        return self.owner.width
