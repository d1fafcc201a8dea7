"""The next token of every row, chosen on the model's device.

The library's own sampling shares one random stream among the rows, and its penalty counts padding.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from transformers import RepetitionPenaltyLogitsProcessor, TopPLogitsWarper

from medgauge.models.hf.writing.drafts import Draft


def choose(drafts: Sequence[Draft], logits: Any) -> Any:
    """`logits` has a row of float32 for each draft, and is left as it is."""
    alike: defaultdict[tuple[float, float, float], list[int]] = defaultdict(list)
    for row, draft in enumerate(drafts):
        sampling = draft.request.sampling
        if sampling.temperature or sampling.repetition_penalty != 1:
            alike[sampling.repetition_penalty, sampling.temperature, sampling.top_p].append(row)
    tokens = logits.argmax(-1)
    for (penalty, temperature, top_p), rows in alike.items():
        scores, own = logits[rows], [drafts[row] for row in rows]
        if penalty != 1:
            scores = RepetitionPenaltyLogitsProcessor(penalty)(_seen(own, scores), scores)
        if temperature:
            scores = scores / temperature
            if top_p < 1:  # It takes the earlier tokens, but never reads them.
                scores = TopPLogitsWarper(top_p)(tokens, scores)
            scores = scores.softmax(-1) / _noise(own, scores)
        tokens[rows] = scores.argmax(-1)
    return tokens


def _seen(drafts: Sequence[Draft], scores: Any) -> Any:
    """A short row repeats one of its tokens, which is still penalised only once."""
    size = scores.shape[1]  # Llama 3.2's image token has no logit.
    rows = [[token for token in draft.seen if token < size] for draft in drafts]
    width = max(map(len, rows))
    return torch.tensor([row + row[:1] * (width - len(row)) for row in rows], device=scores.device)


def _noise(drafts: Sequence[Draft], like: Any) -> Any:
    """The largest probability over exponential noise is a fair draw, as in `torch.multinomial`.

    That function takes one generator for all its rows.
    """
    noise = torch.empty_like(like)
    for draft, row in zip(drafts, noise, strict=True):
        if draft.generator is None:
            draft.generator = torch.Generator(like.device).manual_seed(draft.request.sampling.seed)
        row.exponential_(generator=draft.generator)
    return noise
