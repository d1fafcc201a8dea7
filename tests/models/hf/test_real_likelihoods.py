"""Real checkpoints against the figures that lm-evaluation-harness 0.4.13 measured."""

from dataclasses import replace

import pytest

from tests.support import SMOL_LM
from tests.support.harness_rows import measured
from tests.support.tiny_checkpoints_runs import ask, model_at

pytestmark = pytest.mark.real_model


@pytest.mark.parametrize(
    ("name", "path", "shots"),
    [
        ("medqa-gpt2", "openai-community/gpt2", 0),
        ("medqa-smollm2", SMOL_LM, 0),
        ("medqa-smollm2-5shot", SMOL_LM, 5),
    ],
)
def test_the_figures_of_the_harness_are_matched(real_data, name, path, shots):
    requests, sums = zip(*measured(real_data, name, shots)[:3], strict=True)
    replies = ask(model_at(path, chat_template=False), *requests)
    assert [reply.loglikelihoods for reply in replies] == [pytest.approx(s, abs=1e-3) for s in sums]


def test_flan_t5_agrees_with_its_own_loss_and_writes_its_likeliest_letter(real_data):
    ranking, _ = measured(real_data, "medqa-gpt2")[0]
    writing = replace(ranking, continuations=(), top_logprobs=2)
    scored, written = ask(model_at("google/flan-t5-small"), ranking, writing)
    assert scored.loglikelihoods == pytest.approx([-0.8534, -1.5185, -1.5679, -1.9496], abs=1e-3)
    assert (written.text, written.finish) == ("A", "stop")
    assert written.logprobs[0].top == pytest.approx({"A": -0.8534, "B": -1.5185}, abs=1e-3)
