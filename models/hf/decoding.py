"""Hooks for transformers' `generate` that give each row of a batch what it would get alone."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import torch
from transformers import (
    BatchFeature,
    GenerationMixin,
    LogitsProcessor,
    RepetitionPenaltyLogitsProcessor,
    StoppingCriteria,
    TopPLogitsWarper,
)

from medgauge.models.local.replies import Step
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


@dataclass
class Draft:
    """One row's reply, while it is written."""

    limit: int
    top_logprobs: int
    has_stopped: Callable[[Sequence[int]], bool]
    tokens: list[int] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    logprobs: Any = None
    """Of every token, at the place that is being chosen."""

    def see(self, logits: Any) -> None:
        """Before any temperature or penalty has changed them."""
        if self.top_logprobs:
            self.logprobs = logits.float().log_softmax(-1)

    def add(self, token: int) -> None:
        self.tokens.append(token)
        if self.top_logprobs:
            values, ids = self.logprobs.topk(min(self.top_logprobs, len(self.logprobs)))
            top = dict(zip(ids.tolist(), values.tolist(), strict=True))
            self.steps.append(Step(float(self.logprobs[token]), top))


class RowFinisher(StoppingCriteria):
    """Hands over each row when it ends, so that its reply is saved at once."""

    def __init__(
        self,
        drafts: Sequence[Draft],
        stop_ids: set[int],
        on_finish: Callable[[int, Finish], None],
        abort: Event,
    ) -> None:
        self.drafts = drafts
        self.limits = [draft.limit for draft in drafts]
        self.stop_ids = stop_ids
        self.on_finish = on_finish
        self.abort = abort
        self.done = [False] * len(drafts)

    def __call__(self, input_ids: Any, scores: Any, **kwargs: Any) -> Any:
        for row, token in enumerate(input_ids[:, -1].tolist()):
            if not self.done[row]:
                self.add(row, token)
        return torch.tensor(self.done, device=input_ids.device) | self.abort.is_set()

    def see(self, input_ids: Any, scores: Any) -> Any:
        """A logits processor that changes nothing."""
        for draft, logits in zip(self.drafts, scores, strict=True):
            draft.see(logits)
        return scores

    def add(self, row: int, token: int) -> None:
        draft, stopped = self.drafts[row], token in self.stop_ids
        if not stopped:
            draft.add(token)
            stopped = draft.has_stopped(draft.tokens)
        if stopped or len(draft.tokens) >= draft.limit:
            self.done[row] = True
            self.on_finish(row, "stop" if stopped else "length")


def generate(model: Any, inputs: Any, **arguments: Any) -> None:
    """The library's own loop. What it writes reaches us through the hooks among `arguments`."""
    given = {**on_device(model, inputs), **arguments}
    if model.config.model_type == "janus":
        # Its own `generate` drops the logits processors, and so would never sample.
        GenerationMixin.generate(model, **given)
    else:
        model.generate(**given)


def on_device(model: Any, inputs: Any) -> Any:
    """A copy, since a batch that fails is tried again. Pixels get the weights' precision."""
    floats = {"dtype": model.dtype} if isinstance(inputs, BatchFeature) else {}
    return copy(inputs).to(device=model.device, **floats)


def suppress(model: Any, logits: Any) -> Any:
    """As `generate` does, for tokens that the authors' own model does not have."""
    if tokens := model.generation_config.suppress_tokens:
        logits[:, [token for token in tokens if token < logits.shape[1]]] = -torch.inf
    return logits
