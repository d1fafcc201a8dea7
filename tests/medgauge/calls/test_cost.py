"""Prices, --max_cost and the estimates of --dry_run."""

import json
import time

import pytest

import medgauge
from tests.support import write_questions
from tests.support.batch_stand_in import DROP
from tests.support.scripted_server import completion, refusal

PRICES = {"input_price": 100, "output_price": 1000}
JUDGE_PRICES = {"judge_input_price": 100, "judge_output_price": 1000}
VQA = {"eval_datasets": "VQA_RAD", "datasets_path": "demo"}


def using(prompt, written):
    def answer(call):
        text = "VERDICT: CORRECT" if call.body["model"] == "marker" else "A"
        return completion(text, usage={"prompt_tokens": prompt, "completion_tokens": written})

    return answer


def billed(server):
    costs = (
        (usage["prompt_tokens"] * 100 + usage["completion_tokens"] * 1000) / (1 + batched)
        for usage, batched in server.billed
    )
    return sum(costs) / 1e6


@pytest.fixture
def ask(command, tmp_path):
    usual = {"eval_datasets": write_questions(tmp_path / "quiz.csv", 30), "max_new_tokens": 100}
    return lambda server, **settings: command(**usual | server.as_model | PRICES | settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "usage",
    [
        {
            "completion_tokens": 50,
            "prompt_tokens_details": {"cached_tokens": 80},
            "completion_tokens_details": {"reasoning_tokens": 45},
        },
        {"completion_tokens": 5, "total_tokens": 150, "prompt_cache_hit_tokens": 80},
    ],
)
@pytest.mark.parametrize("batch_api", [False, True])
def test_cached_and_reasoning_tokens_are_reported_and_priced(provider, ask, usage, batch_api):
    server = provider(lambda call: completion(usage={"prompt_tokens": 100, **usage}))
    for _ in ("asked", "replayed"):
        run = ask(server, limit=3, cached_input_price=10, batch_api=batch_api)
        used = run.metrics("quiz")["usage"]
        assert (used["cached_tokens"], used["reasoning_tokens"]) == (240, 135)
        each = (20 * 100 + 80 * 10 + 50 * 1000) / 1e6
        assert used["cost"] == pytest.approx(each * (2 if batch_api else 3))


@pytest.mark.slow
@pytest.mark.parametrize("batch_api", [False, True])
@pytest.mark.parametrize(("prompt", "written"), [(30, 100), (30, 40), (3000, 100)])
def test_the_limit_is_nearly_reached_and_never_passed(provider, ask, batch_api, prompt, written):
    server = provider(using(prompt, written))
    run = ask(server, max_cost=0.6, batch_api=batch_api)
    dearest = (max(prompt, 120) * 100 + 100 * 1000) / 1e6
    assert 0.6 - dearest < billed(server) <= 0.6
    assert (run.code, run.metrics("quiz")["complete"]) == (3, False)
    assert ("Warning: --max_cost holds" in run.text) == (batch_api and prompt == 30)
    assert f"has spent {billed(server):.4g}" in run.text
    assert (ask(server, max_cost=20, batch_api=batch_api).code, len(server.billed)) == (0, 30)


def test_calls_in_flight_count(scripted, ask):
    def slowly(call):
        time.sleep(0.02)
        return using(30, 100)(call)

    server = scripted(slowly)
    assert ask(server, max_cost=0.6, concurrency=30).code == 3
    assert len(server.calls) == 5


def test_the_judge_spends_from_the_same_limit(provider, ask):
    server = provider(using(30, 100))
    settings = VQA | server.as_judge | JUDGE_PRICES | {"judge_max_new_tokens": 100}
    run = ask(server, max_cost=0.9, **settings)
    used = run.metrics("VQA_RAD-demo")["usage"]
    assert (run.code, used["judge_cost"] > 0) == (3, True)
    assert used["cost"] + used["judge_cost"] == pytest.approx(billed(server))
    assert billed(server) <= 0.9


def test_the_jobs_of_a_killed_command_count(provider, ask):
    server = provider(using(30, 100))
    server.before["poll"] = lambda: refusal(503, "down")
    ask(server, max_cost=0.6, batch_api=True, max_retries=0)
    server.before, server.statuses = {}, ["in_progress", "completed"]
    (_, statuses, _), *_ = server.batches.values()
    statuses += ["in_progress"] * 2
    ask(server, max_cost=0.6, batch_api=True)
    first_direct_call = 0.103
    assert 0.5 < billed(server) - first_direct_call <= 0.6


@pytest.mark.parametrize("lost", [False, True])
def test_a_call_of_unknown_cost_counts_at_its_most(provider, ask, lost):
    server = provider()
    if lost:
        server.before["chat"] = lambda: DROP
    assert (ask(server, max_cost=0.6).code, server.seen["chat"]) == (3, 5)


def test_a_limit_in_the_extra_body_is_the_one_that_counts(provider, ask):
    server = provider(using(30, 100))
    run = ask(server, max_cost=0.6, extra_body='{"max_completion_tokens": 5000}')
    assert (run.code, server.direct) == (3, [])


def test_a_limit_needs_every_price(provider, ask):
    server = provider()
    for settings, said in [
        ({"input_price": None, "output_price": None}, "--input_price and --output_price"),
        (VQA | server.as_judge, "--judge_input_price and --judge_output_price"),
        (VQA | {"roles": json.dumps({"judge": server.as_model})}, "under judge in --roles"),
    ]:
        run = ask(server, max_cost=1, **settings)
        assert (run.code, said in run.text, server.direct) == (2, True, [])


def test_a_dry_run_brackets_the_cost_and_learns_from_saved_replies(provider, tmp_path):
    def answer(call):
        return using(len(call.body["messages"][0]["content"]) // 2, 7)(call)

    server = provider(answer)
    settings = {"eval_datasets": write_questions(tmp_path / "quiz.csv", 10), **PRICES}
    settings |= {"output_path": tmp_path / "out", **server.as_model}

    def estimate(**more):
        return medgauge.evaluate(**settings, **more, dry_run=True)["quiz"]["estimates"].get("model")

    blind = estimate()
    assert (blind["completion_tokens"], blind["most_completion_tokens"]) == (None, 5120)
    assert estimate(batch_api=True)["most_cost"] == pytest.approx(blind["most_cost"] / 2)
    assert not server.seen
    medgauge.evaluate(**settings, limit=2)
    informed, so_far = estimate(), billed(server)
    medgauge.evaluate(**settings)
    assert blind["cost"] < billed(server) < blind["most_cost"]
    assert informed["cost"] == pytest.approx(billed(server) - so_far)
    assert estimate() is None


@pytest.mark.parametrize(
    ("limit", "said"), [(0.001, ["will probably stop"]), (1, ["may stop"]), (20, [])]
)
def test_a_dry_run_says_when_the_limit_may_not_be_enough(provider, ask, limit, said):
    run = ask(provider(), dry_run=True, max_cost=limit)
    assert [words for words in ("will probably stop", "may stop") if words in run.text] == said


def test_a_dry_run_estimates_the_judge_before_any_reply(provider, ask):
    server = provider()
    run = ask(server, dry_run=True, **VQA, **server.as_judge)
    assert "without the judge." in run.text
    assert "These figures are rough" in run.text
    settings = {**VQA, **server.as_model, **server.as_judge, **JUDGE_PRICES}
    found = medgauge.evaluate(**settings, output_path=run.output, dry_run=True)["VQA_RAD-demo"]
    judge = found["estimates"]["judge"]
    assert judge["most_completion_tokens"] == 3 * 2048
    assert judge["cost"] == pytest.approx(judge["prompt_tokens"] * 100 / 1e6)
    assert judge["prompt_tokens"] > found["estimates"]["model"]["prompt_tokens"] / 2
