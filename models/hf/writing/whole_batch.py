"""A padded batch in the library's own loop, with hooks that give each row what it gets alone."""

from collections.abc import Sequence
from threading import Event
from typing import Any

import torch

from medgauge.models.hf.network import generate, require_numbers
from medgauge.models.hf.writing import sampling
from medgauge.models.hf.writing.drafts import Draft, record


def write_whole(
    model: Any, inputs: Any, drafts: Sequence[Draft], abort: Event, **settings: Any
) -> None:
    """`settings` go to `generate`."""
    logits = None

    def force(_: Any, scores: Any) -> Any:
        """Leaves greedy search no other choice."""
        nonlocal logits
        require_numbers(logits := scores)
        tokens = sampling.choose(drafts, scores)
        return torch.full_like(scores, -torch.inf).scatter_(1, tokens[:, None], 0)

    def finished(input_ids: Any, _: Any, **__: Any) -> Any:
        record(drafts, input_ids[:, -1], logits)
        done = [draft.done or abort.is_set() for draft in drafts]
        return torch.tensor(done, device=input_ids.device)

    generate(model, inputs, logits_processor=[force], stopping_criteria=[finished], **settings)
