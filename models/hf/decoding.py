"""Hooks for transformers' `generate` that give each row of a batch what it would get alone."""

from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

import torch
from transformers import (
    LogitsProcessor,
    RepetitionPenaltyLogitsProcessor,
    StoppingCriteria,
    TopPLogitsWarper,
)

from medgauge.utils.types import Finish, Sampling

OVERFLOW = "the logits are not numbers. Try --dtype bfloat16 or float32"


def overflowed(logits: Any) -> list[bool]:
    """For each row. Its reply would otherwise be saved as noise, and scored as wrong."""
    return [not sound for sound in logits.amax(-1).isfinite().tolist()]


class RowSampler(LogitsProcessor):
    """Draws each row's token with that row's own seed, and leaves greedy search no other choice.

    The library's own sampling shares one random stream, and its penalty counts the padding.
    """

    def __init__(self, samplings: Sequence[Sampling], padding: Sequence[int]) -> None:
        self.padding = padding
        self.rows = {
            row: (sampling, torch.Generator().manual_seed(sampling.seed))
            for row, sampling in enumerate(samplings)
            if sampling.temperature or sampling.repetition_penalty != 1
        }

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if any(overflowed(scores)):
            raise ValueError(OVERFLOW)
        for row in self.rows:
            scores[row] = self.adjust(row, input_ids[row, self.padding[row] :], scores[row])
        return scores

    def adjust(self, row: int, tokens: Any, scores: Any) -> Any:
        """The scores of one of `rows`, given its prompt and reply so far."""
        sampling, generator = self.rows[row]
        ids, logits = tokens[None], scores[None]
        if sampling.repetition_penalty != 1:
            ids = ids[:, ids[0] < logits.shape[1]]  # Llama 3.2's image token has no logit.
            logits = RepetitionPenaltyLogitsProcessor(sampling.repetition_penalty)(ids, logits)
        if sampling.temperature:
            logits = TopPLogitsWarper(sampling.top_p)(ids, logits / sampling.temperature)
            token = torch.multinomial(logits.softmax(-1).cpu(), 1, generator=generator)
            logits = torch.full_like(logits, -torch.inf)
            logits[0, int(token)] = 0
        return logits[0]


class RowFinisher(StoppingCriteria):
    """Hands over each row's tokens when it ends, so that its reply is saved at once."""

    def __init__(
        self,
        limits: Sequence[int],
        stop_ids: set[int],
        on_finish: Callable[[int, list[int], Finish], None],
        abort: Event,
    ) -> None:
        self.limits = limits
        self.stop_ids = stop_ids
        self.on_finish = on_finish
        self.abort = abort
        self.tokens: list[list[int]] = [[] for _ in limits]
        self.done = [False] * len(limits)

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for row, token in enumerate(input_ids[:, -1].tolist()):
            if not self.done[row]:
                self.add(row, token)
        return torch.tensor(self.done, device=input_ids.device) | self.abort.is_set()

    def add(self, row: int, token: int) -> None:
        stopped = token in self.stop_ids
        if not stopped:
            self.tokens[row].append(token)
        if stopped or len(self.tokens[row]) >= self.limits[row]:
            self.done[row] = True
            self.on_finish(row, self.tokens[row], "stop" if stopped else "length")
