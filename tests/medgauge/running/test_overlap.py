"""The order and overlap of calls, which keep an engine busy and its prefix cache warm."""

import time
from itertools import pairwise

import PIL.Image
import pytest

import medgauge
from medgauge.models.custom.function import FunctionModel


def test_items_that_share_an_image_are_asked_together(command, serve, tmp_path):
    # As in SLAKE, the files differ only by their folder.
    for case in range(3):
        (tmp_path / f"case{case}").mkdir()
        PIL.Image.new("L", (8, 8), 100 * case).save(tmp_path / f"case{case}/scan.png")
    lines = [f"q{n},Is finding {n} seen?,yes,case{n % 3}/scan.png" for n in range(30)]
    table = tmp_path / "scans.csv"
    table.write_text("\n".join(["id,question,answer,image", *lines]))
    server = serve(replies={"finding 4 ": "no"}, reply="yes")

    run = command(eval_datasets=table, concurrency=1, **server.as_model)

    sent = [r["messages"][0]["content"][0]["image_url"]["url"] for r in server.requests()]
    # Neighbours are read on threads, and so may swap where one image gives way to the next.
    assert len(sent) == 30
    assert sum(before != after for before, after in pairwise(sent)) <= 10
    rows = run.rows("scans")
    assert [row["id"] for row in rows] == [f"q{n}" for n in range(30)]
    assert [row["id"] for row in rows if not row["correct"]] == ["q4"]


@pytest.mark.parametrize("holds_weights", [False, True])
def test_an_api_judge_works_while_the_model_generates(serve, tmp_path, monkeypatch, holds_weights):
    monkeypatch.setattr(FunctionModel, "holds_weights", holds_weights)
    judge = serve(reply="VERDICT: CORRECT")
    table = tmp_path / "organs.csv"
    table.write_text("question,answer\nWhich organ is first?,liver\nWhich organ is last?,spleen\n")
    judged_meanwhile = []

    def model(request):
        if "last" in request.text:
            deadline = time.monotonic() + 20
            while not judge.stats()["ok"] and time.monotonic() < deadline:
                time.sleep(0.02)
            judged_meanwhile.append(judge.stats()["ok"])
        return "an organ"

    metrics = medgauge.evaluate(table, model=model, output_path=tmp_path / "out", **judge.as_judge)

    assert judged_meanwhile == [1]
    assert metrics["organs"]["total metrics"]["right"] == 2
