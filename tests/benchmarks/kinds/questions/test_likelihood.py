"""--scoring, with a model function whose log-likelihoods are known."""

import math

import pytest

from medgauge.benchmarks import Reply
from tests.support import read
from tests.support.asking import Exam


@pytest.fixture
def exam(tmp_path):
    return Exam(tmp_path)


def giving(*values):
    return lambda request: Reply("", loglikelihoods=values)


def test_the_likeliest_letter_is_the_answer(exam):
    run = exam.run(giving(*map(math.log, (0.05, 0.3, 0.1, 0.05))), scoring="loglikelihood")
    assert exam.asked("q0").continuations == ("A", "B", "C", "D")
    row = run.rows("quiz")[1]
    assert (row["prediction"], row["correct"]) == ("B", True)
    assert row["confidence"] == pytest.approx(0.6)
    assert row["probabilities"] == pytest.approx({"A": 0.1, "B": 0.6, "C": 0.2, "D": 0.1})
    assert row["loglikelihoods"]["B"] == pytest.approx(math.log(0.3))
    assert run.score("quiz") == 0.25
    assert run.score("quiz", "ece") == pytest.approx(0.6 - 0.25)
    assert run.score("quiz", "brier") == pytest.approx((0.4**2 + 3 * 0.6**2) / 4)


def test_a_tie_goes_to_the_first_and_an_impossible_letter_is_saved(exam):
    model = giving(-math.inf, -2.0, -2.0, -9.0)
    for calls in (4, 0):
        row = exam.run(model, scoring="loglikelihood").rows("quiz")[0]
        assert (len(exam.requests), row["prediction"], row["probabilities"]["A"]) == (calls, "B", 0)


def test_accuracy_norm_divides_by_characters(exam):
    exam.table.write_text("question,A,B,answer\nWhich?,ab,éééééééé,B\nAnd?,ab,ééé,A\n")
    run = exam.run(giving(-2.0, -4.0), scoring="loglikelihood_text")
    assert exam.requests[0].continuations == ("ab", "éééééééé")
    assert "ab" not in exam.requests[0].text
    assert (run.score("quiz"), run.score("quiz", "accuracy_norm")) == (0.5, 1)


def test_yes_and_no_are_ranked(exam):
    exam.table.write_text("question,answer\nIs it?,No\n")
    run = exam.run(giving(-3.0, -1.0), scoring="loglikelihood")
    assert (exam.requests[0].continuations, run.score("quiz")) == (("yes", "no"), 1)


def test_a_rejected_prompt_is_wrong_and_has_no_confidence(exam):
    run = exam.run(lambda request: Reply("", finish="rejected"), scoring="loglikelihood")
    assert {(r["status"], r["correct"], "confidence" in r) for r in run.rows("quiz")} == {
        ("rejected", False, False)
    }


@pytest.mark.slow
def test_shards_a_stress_test_and_compare(exam, command):
    def knows_x(request):
        values = [-1.0 if f"{letter}. x" in request.text else -3.0 for letter in "ABCD"]
        return Reply("", loglikelihoods=values)

    settings = {"scoring": "loglikelihood", "stress": "rotate_options"}
    whole = exam.run(knows_x, "whole", **settings)
    for shard in (0, 1):
        parts = exam.run(knows_x, "parts", num_chunks=2, chunk_idx=shard, **settings)
    assert parts.rows("quiz") == whole.rows("quiz")
    assert whole.score("quiz+rotate_options") == whole.score("quiz") == 0.25
    other = exam.run(giving(-1.0, -9.0, -9.0, -9.0), "other", scoring="loglikelihood")
    both = command("compare", whole.output, other.output, output_path=exam.folder / "both")
    pairs = {p["score"]: p for p in read(both.output / "comparison.json")["quiz"]["pairs"]}
    gap = whole.score("quiz", "ece") - other.score("quiz", "ece")
    assert pairs["ece"]["difference"] == pytest.approx(gap)
    assert not pairs["ece"]["higher_is_better"]


@pytest.mark.parametrize("dry", [False, True])
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"eval_datasets": "VQA_RAD"}, "asks for free text"),
        ({"eval_datasets": "MedSPOT"}, "another kind of benchmark"),
        ({"reasoning": True}, "leave out --reasoning"),
        ({"abstain": True}, "leave out --abstain"),
        ({"test_times": 2}, "leave out --test_times"),
        ({"scoring": "generate", "confidence": "votes"}, "needs repeats"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_call(command, scripted, settings, message, dry):
    server = scripted()
    usual = {"eval_datasets": "MedQA_USMLE", "datasets_path": "demo", "scoring": "loglikelihood"}
    run = command(**usual | settings | server.as_model, dry_run=dry)
    assert (run.code, server.calls) == (2, [])
    assert message in " ".join(run.text.split())
