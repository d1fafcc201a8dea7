"""No paid-for reply is lost, and none is used for another question."""

import errno
import json
import os
import random
import signal
import subprocess
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.benchmarks.demo.drawing import scan
from medgauge.calls.store import MOST_READERS, CallStore
from medgauge.results.reading import read_result
from medgauge.results.writing import save
from medgauge.utils.errors import RunStopped
from medgauge.utils.types import Reply
from tests.support import EVAL, flags, read, write_questions


def start(**settings):
    command = [*EVAL, *flags(**settings)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def saved_ids(output):
    lines = [line for file in output.glob("calls/*") for line in file.read_text().splitlines(True)]
    return [json.loads(line)["id"] for line in lines if line.endswith("\n")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def asked_ids(server):
    return [f"q{r['messages'][0]['content'].split()[1]}" for r in server.requests()]


def test_the_same_command_again_makes_no_call(command, serve, tmp_path):
    server = serve()
    table = write_questions(tmp_path / "t.csv", 10)
    first = command(eval_datasets=table, **server.as_model).metrics("t")
    again = command(eval_datasets=table, concurrency=3, timeout=9, **server.as_model)
    assert (again.metrics("t"), server.stats()["requests"]) == (first, 10)
    assert not (again.output / "t/earlier").exists()


@pytest.mark.slow
def test_twenty_kills_end_in_the_same_results(command, serve, tmp_path):
    replies = {f"Item {n} ": "ABCD"[n % 3] for n in range(400)}
    server, output = serve(latency=0.02, sigma=0.5, replies=replies), tmp_path / "killed"
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 400), "concurrency": 4}
    moments = random.Random(0)
    for _ in range(20):
        saved, asked = set(saved_ids(output)), len(asked_ids(server))
        process = start(**run, output_path=output, **server.as_model)
        goal = min(400, len(saved) + moments.randint(1, 20))
        wait_for(lambda goal=goal: len(saved_ids(output)) >= goal)
        time.sleep(moments.random() / 50)
        process.kill()
        process.communicate()
        now_asked = set(asked_ids(server)[asked:])
        assert not saved & now_asked
        assert len(now_asked - set(saved_ids(output))) <= 4
    resumed = command(**run, output_path=output, **server.as_model)
    clean = command(**run, output_path=tmp_path / "clean", **server.as_model)
    assert (resumed.rows("t"), resumed.metrics("t")) == (clean.rows("t"), clean.metrics("t"))
    assert len(saved_ids(output)) == 400


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_says_how_to_resume(command, serve, tmp_path, number):
    server, output = serve(latency=0.05), tmp_path / "out"
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 100), **server.as_model}
    process = start(**run, output_path=output, concurrency=1)
    wait_for(lambda: len(saved_ids(output)) >= 4)
    process.send_signal(number)
    text, _ = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "same command again" in text
    assert "Traceback" not in text
    assert command(**run).code == 0
    assert server.stats()["requests"] <= 101


def test_a_torn_last_line_costs_only_its_own_call(command, serve, tmp_path):
    server = serve()
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 5), **server.as_model}
    (file,) = (command(**run).output / "calls").iterdir()
    file.write_bytes(file.read_bytes()[:-40])
    assert command(**run).code == 0
    assert server.stats()["requests"] == 6


def test_a_full_disk_stops_the_run_and_it_resumes(command, serve, tmp_path, monkeypatch):
    server = serve()
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 50), **server.as_model}
    room, write = [1000], os.write

    def filling(descriptor, data):
        if not data.startswith(b'{"key"') and room[0]:
            return write(descriptor, data)
        if not room[0] and data.endswith(b"}}\n"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written = write(descriptor, data[: room[0] or None])
        room[0] = max(0, room[0] - written)
        return written

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", filling)
        full = command(**run, concurrency=1)
    assert (full.code, "No space left" in full.text) == (3, True)
    kept, asked = len(saved_ids(full.output)), server.stats()["requests"]
    assert 0 < kept < asked <= kept + 2
    assert command(**run).code == 0
    assert server.stats()["requests"] == asked + 50 - kept


@pytest.mark.slow
def test_two_processes_share_an_output_folder(serve, tmp_path):
    server, output = serve(latency=0.02), tmp_path / "out"
    tables = [write_questions(tmp_path / f"{n}.csv", 40, golds) for n, golds in ("aA", "bB")]
    processes = [start(eval_datasets=t, output_path=output, **server.as_model) for t in tables]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    total = read(output / "total_results.json")
    assert {name: m["total metrics"]["right"] for name, m in total.items()} == {"a": 40, "b": 0}


CHANGES = [
    {"model_path": "another"},
    {"system_prompt": "Be brief."},
    {"reasoning": True},
    {"max_new_tokens": 9},
    {"temperature": 0.5},
    {"top_p": 0.5},
    {"repetition_penalty": 1.1},
    {"seed": 1},
    {"extra_body": '{"reasoning_effort": "low"}'},
    {"extra_headers": '{"X-Route": "eu"}'},
]


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGES, ids=lambda change: next(iter(change)))
def test_a_changed_setting_asks_again_and_keeps_the_old_results(command, serve, tmp_path, change):
    server = serve()
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 2), **server.as_model}
    before = read(command(**run).output / "t/run.json")
    changed = command(**run | change)
    assert server.stats()["requests"] == 4
    assert read(changed.output / "t/earlier/1/run.json") == before
    assert "earlier" in changed.text


def test_two_endpoints_never_share_replies(command, serve, tmp_path):
    table = write_questions(tmp_path / "t.csv", 4, golds="A")
    scores = [command(eval_datasets=table, **serve(reply=r).as_model).score("t") for r in "AB"]
    assert scores == [1, 0]


def test_a_changed_image_asks_again(command, serve, tmp_path):
    server, table = serve(), tmp_path / "t.csv"
    table.write_text("question,answer,image\nRound?,yes,spot.png\n")
    for shape in ("circle", "circle", "square"):
        (tmp_path / "spot.png").write_bytes(scan(shape))
        run = command(eval_datasets=table, **server.as_model)
    assert server.stats()["requests"] == 2
    assert [path.name for path in (run.output / "t/earlier").iterdir()] == ["1"]


def test_another_programs_results_are_moved_aside(command, tmp_path):
    (tmp_path / "out/t").mkdir(parents=True)
    (tmp_path / "out/t/results.json").write_text("[1]")
    run = command(eval_datasets=write_questions(tmp_path / "t.csv", 1), model_name="TestModel")
    assert read(run.output / "t/earlier/1/results.json") == [1]


def test_an_unreadable_verdict_is_kept_and_never_replayed(command, serve, tmp_path):
    table, judge = tmp_path / "t.csv", serve(reply="???")
    table.write_text("question,answer\nWhere?,liver\n")
    run = {"eval_datasets": table, **serve(reply="left lung").as_model}
    failed = command(**run, **judge.as_judge)
    assert (failed.code, failed.rows("t")[0]["status"]) == (3, "judge_failed")
    assert "???" in "".join(file.read_text() for file in failed.output.glob("calls/*"))
    judge.stop()
    mended = serve(reply="VERDICT: INCORRECT", port=judge.port)
    assert command(**run, **mended.as_judge).code == 0


def test_a_reply_with_half_a_character_reaches_the_judge(command, serve, tmp_path):
    table, judge = tmp_path / "t.csv", serve(reply="VERDICT: CORRECT")
    table.write_text("question,answer\nWhere?,liver\n")
    model = serve(replies={"Where?": "hepar \ud83d"})
    run = command(eval_datasets=table, **model.as_model, **judge.as_judge)
    assert (run.score("t"), run.rows("t")[0]["response"]) == (1, "hepar \ud83d")
    assert "hepar \ufffd" in judge.requests()[0]["messages"][0]["content"]


@pytest.mark.slow
@pytest.mark.parametrize("rows", [7, 2])
def test_shards_ask_each_item_once_and_the_last_merges(command, serve, tmp_path, rows):
    server = serve()
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", rows), **server.as_model}
    shards = [command(**run, num_chunks=3, chunk_idx=index) for index in range(3)]
    assert [shard.code for shard in shards] == [0, 0, 0]
    assert sorted(asked_ids(server)) == [f"q{n}" for n in range(rows)]
    assert shards[-1].metrics("t") == command(**run, output_path=tmp_path / "whole").metrics("t")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["model", "judge"])
def test_the_last_shard_writes_results_though_some_items_fail(command, serve, tmp_path, fault):
    table = tmp_path / "t.csv"
    table.write_text("question,answer\n" + "".join(f"Where is {n}?,liver\n" for n in range(20)))
    model = serve(reply="lung", rate_500=0.3 * (fault == "model"))
    unreadable = {"replies": {"Where is 1": "???"}} if fault == "judge" else {}
    judge = serve(reply="VERDICT: INCORRECT", **unreadable)
    run = {"eval_datasets": table, **model.as_model, **judge.as_judge, "num_chunks": 2}
    first = command(**run, chunk_idx=0, max_retries=0)
    assert first.code == 3
    assert not (first.output / "t").exists()
    last = command(**run, chunk_idx=1, max_retries=0)
    metrics = last.metrics("t")
    failed = model.stats()["faults"] if fault == "model" else 11
    assert (metrics["complete"], metrics["rows_scored"]) == (False, 20 - failed)
    cause = "HTTP 500" if fault == "model" else "not in the form asked for"
    assert sum(cause in row.get("error", "") for row in last.rows("t")) == failed
    judge.stop()
    serve(reply="VERDICT: INCORRECT", port=judge.port)
    assert [command(**run, chunk_idx=index).code for index in range(2)] == [0, 0]
    assert read(last.output / "t/metrics.json")["complete"]


def test_a_stopped_shard_is_waited_for(command, serve, tmp_path):
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 20), "num_chunks": 2}
    server = serve(key="right")
    assert command(**run, **server.as_model, chunk_idx=0, api_key="wrong").code == 3
    other = command(**run, **server.as_model, chunk_idx=1, api_key="right")
    assert (other.code, (other.output / "t").exists()) == (0, False)


def test_a_shard_with_an_older_view_leaves_a_fuller_result_alone(command, tmp_path):
    run = command(eval_datasets=write_questions(tmp_path / "t.csv", 4), model_name="TestModel")
    whole = read_result(run.output / "t")
    older = replace(whole, metrics=whole.metrics | {"rows_scored": 3, "scores": {}})
    assert save(older, unless_fuller=True) is None
    assert read_result(run.output / "t").metrics == whole.metrics


@pytest.mark.slow
def test_shards_that_run_at_once_are_merged(serve, tmp_path):
    server, output = serve(latency=0.05), tmp_path / "out"
    run = {"eval_datasets": write_questions(tmp_path / "t.csv", 60), **server.as_model}
    shards = [start(**run, output_path=output, num_chunks=3, chunk_idx=n) for n in range(3)]
    assert [(shard.communicate(), shard.returncode)[1] for shard in shards] == [0, 0, 0]
    assert read(output / "t/metrics.json")["total metrics"]["right"] == 15
    assert server.stats()["requests"] == 60


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    entries=st.lists(st.tuples(st.sampled_from("abc"), st.text(), st.booleans()), max_size=8),
    junk=st.binary() | st.sampled_from([b"[]", b"null", b'{"key": []}', b"[" * 5000]),
)
def test_the_first_usable_reply_wins_whatever_else_the_files_hold(tmp_path_factory, entries, junk):
    folder = tmp_path_factory.mktemp("calls")
    (folder / "damaged.jsonl").write_bytes(junk)
    writers = [CallStore(folder), CallStore(folder)]
    expected = {}
    for number, (key, text, usable) in enumerate(entries):
        writers[number % 2].save(key, Reply(text), {}, usable=usable)
        if usable:
            expected.setdefault(key, text)
    for store in (*writers, CallStore(folder)):
        store.refresh()
        assert {key: store.find(key).text for key in "abc" if store.find(key)} == expected
        store.close()


def test_a_store_of_many_files_keeps_few_open(tmp_path):
    texts = {f"key {n}": f"reply \ud800 {n}" for n in range(3 * MOST_READERS)}
    for key, text in texts.items():
        with closing(CallStore(tmp_path)) as writer:
            writer.save(key, Reply(text), {})
    before = psutil.Process().num_fds()
    with closing(CallStore(tmp_path)) as store:
        assert {key: store.find(key).text for key in [*texts, *texts]} == texts
        assert psutil.Process().num_fds() - before <= MOST_READERS


@pytest.mark.parametrize("harm", ["deleted", "reordered"])
def test_a_reply_that_goes_missing_in_mid_run_is_not_paid_for_again(tmp_path, harm):
    with closing(CallStore(tmp_path)) as store:
        for key in "ab":
            store.save(key, Reply(key), {})
        [file] = tmp_path.iterdir()
        if harm == "deleted":
            file.unlink()
        else:
            file.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
        with pytest.raises(RunStopped, match="Leave that folder as it is"):
            store.find("a")
