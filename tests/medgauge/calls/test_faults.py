"""Each fault of a server gets its status, and costs no saved reply."""

import asyncio
import time

import pytest

import medgauge
from medgauge.calls import retries
from medgauge.utils.types import Reply
from tests.support import read, write_questions


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.005)


@pytest.fixture
def table(tmp_path):
    return write_questions(tmp_path / "t.csv", 10)


def counts(run, name="t"):
    return {status: n for status, n in run.metrics(name)["counts"].items() if n}


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["429", "500", "drop", "hang", "null", "garbage"])
def test_a_transient_error_is_retried_then_failed(command, serve, table, quick_retries, fault):
    server = serve(**{f"rate_{fault}": 1}, retry_after=0)
    timeout = 1 if fault == "hang" else 60
    run = command(eval_datasets=table, limit=2, max_retries=1, timeout=timeout, **server.as_model)
    assert (run.code, counts(run)) == (3, {"failed": 2})
    assert server.stats()["distinct_prompts"] == 2
    assert 3 <= server.stats()["requests"] <= 4  # A busy machine may time out before it connects.
    assert run.score("t") is None
    assert not run.metrics("t")["complete"]


@pytest.mark.parametrize(("fault", "status"), [("length", "truncated"), ("context", "rejected")])
def test_a_final_fault_is_wrong_and_asked_once(command, serve, table, fault, status):
    server = serve(**{f"rate_{fault}": 1}, reply="Perhaps the answer is A, but" + " hmm" * 7)
    for _ in range(2):
        run = command(eval_datasets=table, **server.as_model)
    assert (run.code, counts(run), run.score("t")) == (0, {status: 10}, 0)
    assert server.stats()["requests"] == 10


def test_reasoning_without_an_answer_is_kept(tmp_path, table):
    reply = Reply("", reasoning="The answer is A. Or", finish="length")
    medgauge.evaluate(table, model=lambda _: reply, output_path=tmp_path / "o")
    row = read(tmp_path / "o/t/results.json")[0]
    assert (row["status"], row["reasoning"]) == ("truncated", reply.reasoning)


def test_mixed_faults_leave_medqa_as_a_clean_run(
    command, serve, real_data, tmp_path, quick_retries
):
    rates = {f"rate_{fault}": 0.018 for fault in ("429", "500", "drop", "null", "garbage")}
    replies = {"woman": "B", "infant": "no idea", "fever": "(D)"}
    servers = [
        serve(replies=replies),
        serve(replies=replies, retry_after=0.01, rate_hang=0.01, **rates),
    ]
    clean, faulty = (
        command(
            eval_datasets="MedQA",
            datasets_path=real_data,
            timeout=3,
            output_path=tmp_path / str(server.port),
            **server.as_model,
        )
        for server in servers
    )
    assert servers[1].stats()["faults"] > 100
    assert faulty.metrics("MedQA_USMLE") == clean.metrics("MedQA_USMLE")
    assert faulty.rows("MedQA_USMLE") == clean.rows("MedQA_USMLE")


@pytest.mark.slow
def test_rows_that_drop_out_are_never_a_bare_score(command, serve, tmp_path):
    table = write_questions(tmp_path / "t.csv", 10, golds="A")
    server = serve(quota=6)
    run = command(eval_datasets=table, concurrency=1, **server.as_model)
    assert (run.code, counts(run)) == (3, {"ok": 6, "failed": 4})
    assert server.stats()["requests"] == 7
    assert "quota" in run.text
    assert "6 of 10" in next(line for line in run.text.splitlines() if "1.0000" in line)

    server.stop()
    refilled = serve(port=server.port)
    assert command(eval_datasets=table, **refilled.as_model).code == 0
    assert refilled.stats()["requests"] == 4


def test_a_wrong_key_costs_one_request_and_spares_good_results(command, serve, table):
    server = serve(key="right")
    command(eval_datasets=table, api_key="right", **server.as_model)
    run = command(eval_datasets=table, api_key="wrong", seed=1, **server.as_model)
    assert (run.code, server.stats()["requests"]) == (3, 11)
    assert "--api_key" in run.text
    assert counts(run) == {"ok": 10}


@pytest.mark.slow
def test_a_dead_server_stops_the_run_within_seconds(command, serve, table):
    server = serve()
    server.stop()
    started = time.monotonic()
    run = command(eval_datasets=table, **server.as_model)
    assert time.monotonic() - started < 15
    assert (run.code, "server is running" in run.text) == (3, True)


@pytest.mark.slow
def test_a_server_that_dies_midway_stops_the_run(command, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "LOST_SECONDS", 0.5)
    table = write_questions(tmp_path / "t.csv", 500)
    command(eval_datasets=table, limit=1, **serve().as_model)  # So that imports take no time.
    server = serve(latency=0.2, seconds=4)
    run = command(eval_datasets=table, concurrency=2, **server.as_model)
    assert (run.code, "server is running" in run.text) == (3, True)
    assert 0 < counts(run)["ok"] < 500


def test_a_server_that_always_fails_is_given_up(command, serve, tmp_path):
    server = serve(rate_500=1)
    table = write_questions(tmp_path / "t.csv", 500)
    run = command(eval_datasets=table, max_retries=0, **server.as_model)
    assert (run.code, counts(run)) == (3, {"failed": 500})
    assert server.stats()["requests"] < 100


@pytest.mark.slow
def test_concurrency_is_reached_and_never_passed(command, serve, tmp_path):
    server = serve(latency=0.5)
    command(eval_datasets=write_questions(tmp_path / "t.csv", 20), concurrency=6, **server.as_model)
    assert server.stats()["peak_concurrency"] == 6


@pytest.mark.slow
def test_a_throttling_server_gets_fewer_calls_at_once(command, serve, tmp_path):
    server = serve(limit=4, latency=0.05, retry_after=0.02)
    table = write_questions(tmp_path / "t.csv", 200)
    run = command(eval_datasets=table, concurrency=32, **server.as_model)
    assert counts(run) == {"ok": 200}
    assert server.stats()["faults"] < 150


@pytest.mark.slow
def test_retry_after_is_honoured(command, serve, table):
    server = serve(rate_429=1, retry_after=1.5)
    command(eval_datasets=table, limit=1, max_retries=1, **server.as_model)
    stats = server.stats()
    assert stats["last_request"] - stats["first_request"] >= 1.5


def test_one_benchmark_failing_does_not_stop_the_next_or_lose_calls_in_flight(tmp_path):
    first, second = write_questions(tmp_path / "a.csv", 4), tmp_path / "b.csv"
    second.write_text("question,answer\nIs it so?,yes\n")

    async def model(request):
        if "Item 2" in request.text:
            return None
        await asyncio.sleep(0.3)
        return "yes"

    with pytest.raises(TypeError, match="must return text"):
        medgauge.evaluate([first, second], model=model, concurrency=4, output_path=tmp_path / "o")
    assert list(read(tmp_path / "o/total_results.json")) == ["b"]
    (calls,) = (tmp_path / "o/calls").iterdir()
    assert len(calls.read_text().splitlines()) == 4


def test_an_image_that_breaks_while_decoding_fails_alone(command, serve, tmp_path):
    from medgauge.benchmarks.demo.drawing import scan

    (tmp_path / "good.png").write_bytes(scan())
    (tmp_path / "cut.png").write_bytes(scan()[:300])
    table = tmp_path / "t.csv"
    table.write_text("question,answer,image\nOne?,yes,good.png\nTwo?,yes,cut.png\n")
    run = command(eval_datasets=table, **serve(reply="yes").as_model)
    assert (run.code, counts(run)) == (3, {"ok": 1, "failed": 1})
    assert "cut.png" in run.text


def test_a_server_that_only_drops_connections_is_given_up(command, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "LOST_SECONDS", 0.2)
    server = serve(rate_drop=1)
    run = command(eval_datasets=write_questions(tmp_path / "t.csv", 200), **server.as_model)
    assert (run.code, "No call has been answered" in run.text) == (3, True)
    assert server.stats()["requests"] < 150


def test_calls_that_all_fail_outright_stop_the_run(tmp_path):
    asked = []
    table = write_questions(tmp_path / "t.csv", 200)
    medgauge.evaluate(table, model=lambda r: asked.append(r) or 1 / 0, output_path=tmp_path / "o")
    assert retries.HOPELESS_CALLS <= len(asked) <= retries.HOPELESS_CALLS + 2
