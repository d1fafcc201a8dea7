import asyncio
import random

import pytest

from medgauge.metrics.scores import Mean
from medgauge.running.margin import run_to_margin
from tests.support import write_questions


@pytest.mark.slow
def test_the_stop_does_not_depend_on_the_order_of_replies(command, serve, tmp_path):
    table = write_questions(tmp_path / "t.csv", 1000)
    servers = [serve(latency=0.002, sigma=1.5, seed=seed) for seed in (1, 2)]
    one, other = (
        command(
            eval_datasets=table,
            margin=0.06,
            concurrency=concurrency,
            output_path=tmp_path / str(concurrency),
            **server.as_model,
        )
        for server, concurrency in zip(servers, (3, 32), strict=True)
    )
    rows, score = one.rows("t"), one.metrics("t")["scores"]["accuracy"]
    assert rows == other.rows("t")
    assert 0.05 < score["high"] - score["value"] <= 0.06
    assert servers[1].stats()["requests"] == len(rows) < 400
    assert one.metrics("t")["partial"]
    limited = command(eval_datasets=table, limit=len(rows), **servers[0].as_model)
    assert limited.rows("t") == rows


def test_a_margin_out_of_reach_gives_the_whole_set(command, tmp_path):
    table = write_questions(tmp_path / "t.csv", 250)
    run = command(eval_datasets=table, margin=0.01, model_name="TestModel")
    assert (len(run.rows("t")), run.metrics("t")["partial"]) == (250, False)
    assert "needed every item" in run.text


@pytest.mark.slow
def test_failed_rows_neither_end_the_run_nor_move_the_final_stop(command, serve, tmp_path):
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 1000), "margin": 0.06}
    server = serve(rate_500=0.1)
    faulty = command(**run, max_retries=0, **server.as_model)
    score = faulty.metrics("t")["scores"]["accuracy"]
    assert (faulty.code, faulty.metrics("t")["complete"]) == (3, False)
    assert score["high"] - score["value"] <= 0.06
    mended = command(**run, **server.as_model)
    clean = command(**run, output_path=tmp_path / "clean", **serve().as_model)
    assert (mended.code, mended.rows("t")) == (0, clean.rows("t"))


def test_a_stopped_run_says_that_the_margin_was_not_reached(command, serve, tmp_path):
    table = write_questions(tmp_path / "t.csv", 1000)
    run = command(eval_datasets=table, margin=0.03, **serve(quota=120).as_model)
    assert (run.code, len(run.rows("t"))) == (3, 200)
    assert "--margin 0.03 was not reached: the run stopped." in run.metrics("t")["warnings"]


def coverage(accuracy, cluster, runs, margin=0.05, items=3000):
    """How often the interval at the stop holds the score of the whole set."""
    rng, metric, covered = random.Random(0), Mean("x"), 0
    skills = [rng.betavariate(3 * accuracy, 3 * (1 - accuracy)) for _ in range(items // cluster)]
    rows = [
        {
            "id": str(n),
            "repeat": 0,
            "status": "ok",
            "group": str(n // cluster) if cluster > 1 else "",
            "scores": {"x": float(rng.random() < skills[n // cluster])},
        }
        for n in range(items)
    ]
    truth = metric.value(rows)

    async def stage(part):
        return part

    for _ in range(runs):
        rng.shuffle(rows)
        estimate = metric.estimate(asyncio.run(run_to_margin(rows, metric.estimate, margin, stage)))
        assert estimate.n < items
        covered += estimate.low <= truth <= estimate.high
    return covered / runs


@pytest.mark.slow
@pytest.mark.parametrize(("accuracy", "cluster"), [(0.5, 1), (0.9, 1), (0.7, 10)])
def test_the_interval_at_the_stop_covers_the_full_score(accuracy, cluster):
    assert coverage(accuracy, cluster, runs=500) >= 0.93
