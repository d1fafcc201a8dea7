"""A batch's tokens are those that the library's parts give for each row alone."""

import pytest
import torch
from transformers import RepetitionPenaltyLogitsProcessor, TopPLogitsWarper

from medgauge.models.hf.writing.drafts import Draft
from medgauge.models.hf.writing.sampling import choose
from tests.support.tiny_checkpoints_runs import request

WORDS = 50
SETTINGS = [
    {},
    {"temperature": 0.7},
    {"temperature": 0.7},
    {"temperature": 2.0, "top_p": 0.6},
    {"temperature": 2.0, "top_p": 0.6},
    {"repetition_penalty": 3.0},
    {"repetition_penalty": 3.0},
    {"temperature": 1.0, "top_p": 0.9, "repetition_penalty": 1.5},
]
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Asked:
    def __init__(self, **settings):
        self.request = request("Why?", **settings)


def alone(sampling, earlier, logits, generator):
    ids, scores = torch.tensor([earlier], device=logits.device), logits[None].clone()
    scores = RepetitionPenaltyLogitsProcessor(float(sampling.repetition_penalty))(ids, scores)
    if not sampling.temperature:
        return int(scores.argmax())
    scores = TopPLogitsWarper(sampling.top_p)(ids, scores / sampling.temperature)
    return int(torch.multinomial(scores.softmax(-1), 1, generator=generator))


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, NEEDS_GPU])]
)
def test_each_row_draws_what_multinomial_draws_with_its_seed(device):
    earlier = [list(range(n, 4 * n + 1)) for n in range(len(SETTINGS))]
    drafts = [
        Draft(Asked(seed=n, **settings), None, [*earlier[n], WORDS], 99, None, ())
        for n, settings in enumerate(SETTINGS)
    ]
    generators = [torch.Generator(device).manual_seed(n) for n in range(len(drafts))]
    for logits in torch.randn(40, len(drafts), WORDS, generator=torch.Generator()).to(device):
        before = logits.clone()
        expected = [
            alone(draft.request.sampling, earlier[n], logits[n], generators[n])
            for n, draft in enumerate(drafts)
        ]
        assert choose(drafts, logits).tolist() == expected
        assert logits.equal(before)
