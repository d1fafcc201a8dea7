"""--batch_api against a stand-in for the provider."""

import json
import multiprocessing
import os
import re
import signal
from collections import Counter

import pytest

import medgauge
from medgauge.models.api import batches
from tests.support import ROOT, Run, write_questions
from tests.support.batch_stand_in import DROP
from tests.support.scripted_server import calling, completion, refusal, tool_call

pytestmark = pytest.mark.slow

USAGE = {"prompt_tokens": 40, "completion_tokens": 4}
KEY = "sk-a-made-up-key-0123456789"


def number(body):
    return int(re.search(r"Item (\d+)", json.dumps(body["messages"]))[1])


def by_item(call):
    """Right on two items of three, so that a reply given to the wrong item changes the score."""
    item = number(call.body)
    if call.body["model"] == "marker":
        return completion(f"VERDICT: {'IN' * (item % 2)}CORRECT", usage=USAGE)
    if "Name" in json.dumps(call.body):
        return completion(f"a guess, number {item}", usage=USAGE)
    return completion("ABCD"[(item + (item % 3 == 0)) % 4], usage=USAGE)


def failing(faults):
    """Each of these items gets its answers in turn from jobs, and then a reply."""
    left = {item: list(answers) for item, answers in faults.items()}

    def answer(call):
        due = left.get(number(call.body)) if call.path == "batch" else None
        return due.pop(0) if due else by_item(call)

    return answer


def items(server):
    return [sorted(number(line["body"]) for line in job) for job in server.jobs]


def outcomes(run, name="quiz"):
    return [(row["id"], row["status"], row["response"], row["scores"]) for row in run.rows(name)]


def is_clean(server, run):
    left = [path for path in (run.output / "calls/batches").rglob("*") if path.is_file()]
    return (server.files, left) == ({}, [])


@pytest.fixture
def ask(command, tmp_path):
    table = write_questions(tmp_path / "quiz.csv", 6)

    def run(server, **settings):
        usual = {"eval_datasets": table, "batch_api": True, **server.as_model}
        return command(**usual | settings)

    return run


@pytest.fixture
def open_table(tmp_path):
    lines = [f"q{n},Item {n}: Name the finding.,nodule" for n in range(6)]
    (path := tmp_path / "open.csv").write_text("\n".join(["id,question,answer", *lines]))
    return path


def test_a_job_gives_the_rows_of_a_direct_run_at_half_the_price(provider, ask, tmp_path):
    server = provider(by_item)
    server.statuses = ["validating", "in_progress", "finalizing", "completed"]
    prices = {"input_price": 2, "output_price": 10}
    run = ask(server, api_key=KEY, **prices)
    assert (run.code, len(server.direct), items(server)) == (0, 1, [[1, 2, 3, 4, 5]])
    assert is_clean(server, run)
    assert {each["authorization"] for each in server.headers} == {f"Bearer {KEY}"}
    for shown in ("is in progress", "Batch jobs, round 1: 5/5", "This run made 6 model calls"):
        assert shown in run.text

    direct = ask(server, batch_api=False, output_path=tmp_path / "direct", **prices)
    assert outcomes(run) == outcomes(direct)
    assert run.score("quiz") == pytest.approx(4 / 6)
    assert all(line["body"] in server.direct for line in server.submitted)
    cost = (40 * 2 + 4 * 10) / 1e6
    assert direct.metrics("quiz")["usage"]["cost"] == pytest.approx(6 * cost)
    assert run.metrics("quiz")["usage"]["cost"] == pytest.approx(cost + 5 * cost / 2)

    asked = server.seen.total()
    assert ask(server, batch_api=False).code == ask(server, output_path=direct.output).code == 0
    assert server.seen.total() == asked
    assert not (run.output / "earlier").exists()


def test_the_stand_in_answers_as_the_openai_package_expects(provider):
    import openai

    server = provider()
    with openai.OpenAI(
        base_url=server.url, api_key="k", _strict_response_validation=True
    ) as client:
        line = batches.request_line("one", {"model": "m", "messages": []})
        file = client.files.create(file=("in.jsonl", line), purpose="batch")
        made = client.batches.create(
            input_file_id=file.id, endpoint=batches.ROUTE, completion_window="24h"
        )
        ended = client.batches.retrieve(made.id)
        name, answer = batches.answer_line(client.files.content(ended.output_file_id).content)
        assert (name, answer.status, [b.id for b in client.batches.list()]) == (
            "one",
            200,
            [made.id],
        )
        assert client.files.delete(file.id).deleted


def test_benchmarks_share_a_job_and_the_judge_takes_a_second_round(provider, ask, open_table):
    server = provider(by_item)
    both = f"{open_table.with_name('quiz.csv')},{open_table}"
    run = ask(server, eval_datasets=both, **server.as_judge)
    jobs = [(job[0]["body"]["model"], len(job)) for job in server.jobs]
    assert (run.code, jobs, len(server.direct)) == (0, [("served", 11), ("marker", 5)], 2)
    assert run.score("open") == 0.5
    assert is_clean(server, run)


def test_a_dialogue_takes_a_round_for_each_turn(provider, ask, tmp_path):
    def play(call):
        turns = sum(turn["role"] == "assistant" for turn in call.body["messages"])
        if call.body["model"] == "marker":
            return completion("It hurts.")
        said = [completion("Where?"), calling(tool_call("order_test", {"name": "hb"}))]
        return [*said, completion("DIAGNOSIS: gout")][turns]

    server = provider(play)
    settings = {"eval_datasets": ROOT / "docs/examples/workup.py", **server.as_judge}
    run = ask(server, **settings)
    assert re.findall(r"Batch jobs, round (\d)", run.text) == ["1", "2", "3", "4"]
    assert len(server.submitted) + len(server.direct) == 12
    direct = ask(server, batch_api=False, output_path=tmp_path / "direct", **settings)
    transcripts = ([row["transcript"] for row in each.rows("Workup")] for each in (run, direct))
    assert (run.code, next(transcripts)) == (0, next(transcripts))


def test_an_unreadable_verdict_is_asked_for_three_times_and_no_more(provider, ask, open_table):
    def answer(call):
        mumbles = call.body["model"] == "marker" and number(call.body) == 3
        return completion("Hmm.") if mumbles else by_item(call)

    server = provider(answer)
    run = ask(server, eval_datasets=open_table, **server.as_judge)
    bodies = [*server.direct, *(line["body"] for line in server.submitted)]
    assert sum(body["model"] == "marker" and number(body) == 3 for body in bodies) == 3
    row = run.rows("open")[3]
    assert (run.code, row["status"], row["judge"]) == (3, "judge_failed", "Hmm.")


def test_a_reply_that_thinking_cut_off_is_asked_for_in_the_next_job(provider, ask):
    def answer(call):
        cut = number(call.body) == 2 and call.body["max_tokens"] == 512
        usage = {"prompt_tokens": 40, "completion_tokens": 512}
        return completion("", "length", usage) if cut else by_item(call)

    server = provider(answer)
    run = ask(server)
    assert items(server) == [[1, 2, 3, 4, 5], [2]]
    assert run.rows("quiz")[2]["tokens"]["batch_completion"] == 516


def test_transient_lines_go_into_the_next_job_and_permanent_ones_are_reported(provider, ask):
    faults = {
        1: [refusal(500, "oops"), refusal(429, "slow down")],
        2: [refusal(400, f"no good, said {KEY}")],
        3: [refusal(400, "flagged by the content filter")],
        4: [(200, {"choices": []})],
    }
    server = provider(failing(faults))
    run = ask(server, api_key=KEY)
    assert items(server) == [[1, 2, 3, 4, 5], [1, 4], [1]]
    statuses = [row["status"] for row in run.rows("quiz")]
    assert (run.code, statuses) == (3, ["ok", "ok", "failed", "rejected", "ok", "ok"])
    assert "HTTP 400: no good" in run.text
    assert KEY not in run.text
    assert is_clean(server, run)
    assert ask(server, api_key=KEY).code == 0
    assert [number(body) for body in server.direct] == [0, 2]


def test_a_line_that_keeps_failing_is_given_up(provider, ask):
    server = provider(failing({1: [refusal(500, "oops")] * 9}))
    run = ask(server, max_retries=1)
    assert (run.code, len(server.jobs)) == (3, 2)
    assert run.rows("quiz")[1]["error"] == "HTTP 500: oops, after 2 batch jobs"


def test_an_expired_job_keeps_its_replies(provider, ask):
    server = provider(by_item)
    server.ending = lambda job, lines: ("expired", 2) if job == 0 else None
    run = ask(server)
    assert (run.code, items(server)) == (0, [[1, 2, 3, 4, 5], [3, 4, 5]])
    assert is_clean(server, run)


def test_a_cancelled_job_is_not_submitted_again_unasked(provider, ask):
    server = provider(by_item)
    server.statuses = ["cancelling", "cancelled"]
    server.ending = lambda job, lines: ("cancelled", 2) if job == 0 else None
    run = ask(server)
    assert (run.code, len(server.jobs), run.metrics("quiz")["rows_scored"]) == (3, 1, 3)
    assert "was cancelled" in run.text
    assert (ask(server).code, items(server)[1:]) == (0, [[4, 5]])


def test_a_job_that_fails_its_validation_stops_the_run(provider, ask):
    server = provider(by_item)
    server.ending = lambda job, lines: ("failed", "model_not_found")
    run = ask(server)
    assert (run.code, len(server.batches)) == (3, 1)
    assert "model_not_found" in run.text
    assert is_clean(server, run)


@pytest.mark.parametrize("at_once", [False, True])
def test_jobs_shrink_until_the_providers_queue_takes_them(provider, ask, at_once):
    server = provider(by_item)
    if at_once:
        server.before["create", 1] = lambda: refusal(400, "full", code="token_limit_exceeded")
    server.ending = lambda job, lines: len(lines) > 2 and ("failed", "token_limit_exceeded")
    run = ask(server)
    assert (run.code, items(server)) == (0, [[1, 2], [3, 4], [5]])
    assert is_clean(server, run)


def test_a_queue_without_any_room_stops_the_run(provider, ask):
    server = provider(by_item)
    server.ending = lambda job, lines: ("failed", "token_limit_exceeded")
    run = ask(server)
    assert (run.code, len(server.batches)) == (3, 3)
    assert "no room for one call" in run.text


def test_a_file_holds_no_more_than_its_limits(provider, ask, monkeypatch, tmp_path):
    server = provider(by_item)
    monkeypatch.setattr(batches, "MOST_LINES", 3)
    assert (ask(server).code, items(server)) == (0, [[1, 2, 3], [4, 5]])
    line = len(server.uploads[0]) // 3
    monkeypatch.setattr(batches, "MOST_BYTES", 2 * line)
    assert ask(server, output_path=tmp_path / "two").code == 0
    assert items(server)[2:] == [[1, 2], [3, 4], [5]]
    monkeypatch.setattr(batches, "MOST_BYTES", line - 1)
    assert "too large for a batch job" in ask(server, output_path=tmp_path / "none").text


def test_images_go_in_their_lines(provider, ask):
    server = provider(lambda call: completion("yes"))
    assert ask(server, eval_datasets="VQA_RAD", datasets_path="demo").code == 0
    assert server.uploads[0].count(b"data:image/") == len(server.submitted) == 5


@pytest.mark.parametrize("takes_direct_calls", [True, False])
def test_a_refused_field_is_dropped_and_noted(provider, ask, takes_direct_calls):
    def answer(call):
        if call.path == "direct" and not takes_direct_calls:
            return refusal(400, "This deployment takes only batch jobs.")
        if "temperature" in call.body:
            return refusal(400, "Unsupported value", param="temperature")
        return by_item(call)

    server = provider(answer)
    run = ask(server)
    assert (run.code, list(map(len, server.jobs))) == (0, [5] if takes_direct_calls else [6, 6])
    assert "In 6 of 6 rows: the endpoint refused temperature" in run.text


def test_a_line_that_overflows_the_context_is_asked_as_in_a_direct_run(provider, ask):
    def answer(call):
        if number(call.body) == 2 and "max_tokens" in call.body:
            return refusal(400, "max_tokens is too large for the context length")
        return by_item(call)

    run = ask(provider(answer))
    assert (run.code, run.rows("quiz")[2]["correct"]) == (0, True)


@pytest.mark.parametrize(
    ("when", "route", "answer"),
    [
        *(("after", route, DROP) for route in ("upload", "create", "download", "delete")),
        ("after", "create", refusal(502, "bad gateway")),
        ("after", "upload", (200, {"id": "file-1", "status": "pending"})),
        ("before", "create", refusal(429, "too many batches this hour")),
        ("before", "create", refusal(500, "oops")),
        ("before", "poll", (200, b"<html>")),
    ],
)
def test_a_fault_on_the_way_neither_loses_nor_doubles_a_job(provider, ask, when, route, answer):
    server = provider(by_item)
    getattr(server, when)[route, 1] = lambda: answer
    run = ask(server)
    assert (run.code, items(server)) == (0, [[1, 2, 3, 4, 5]])
    assert is_clean(server, run)


def test_a_job_outlives_an_outage_and_a_direct_run_is_warned_of_it(provider, ask):
    server = provider(by_item)
    server.before["poll"] = lambda: refusal(503, "down")
    assert "Run the same command again" in ask(server, max_retries=1).text
    assert "5 calls of served are in batch jobs" in ask(server, batch_api=False, dry_run=True).text
    server.before["poll"] = lambda: refusal(404, "no such batch")
    assert "Use the key and project that submitted" in ask(server).text
    server.before = {"delete": lambda: refusal(403, "not allowed")}
    run = ask(server)
    assert (run.code, len(server.jobs), len(server.files)) == (0, 1, 2)
    assert "is still at the provider" in run.text
    server.before = {}
    assert is_clean(server, ask(server))


def test_an_endpoint_without_jobs_is_paid_nothing(provider, ask):
    server = provider(by_item)
    server.before["list_batches"] = lambda: refusal(404, "no such route")
    run = ask(server)
    assert (run.code, server.direct) == (2, [])
    assert "take no batch jobs" in run.text


def test_one_role_alone_can_be_batched(provider, ask, open_table):
    server = provider(by_item)
    judge = server.as_model | {"model_path": "marker", "batch_api": True}
    run = ask(server, eval_datasets=open_table, batch_api=False, roles=json.dumps({"judge": judge}))
    assert (run.code, [line["body"]["model"] for line in server.submitted]) == (0, ["marker"] * 5)


def test_a_margin_takes_a_job_for_each_stage(provider, ask, tmp_path):
    server = provider(by_item)
    run = ask(server, eval_datasets=write_questions(tmp_path / "long.csv", 400), margin=0.2)
    assert (run.code, run.metrics("long")["rows"], len(server.submitted)) == (0, 100, 99)


def test_prompts_that_change_in_every_round_are_not_paid_for_without_end(provider, ask, tmp_path):
    source = (ROOT / "docs/examples/workup.py").read_text()
    changing = source.replace('user("Hello, doctor.")', 'user(str(__import__("uuid").uuid4()))')
    (tmp_path / "changing.py").write_text(changing)
    server = provider(lambda call: completion("DIAGNOSIS: gout"))
    run = ask(server, eval_datasets=tmp_path / "changing.py", **server.as_judge)
    assert (run.code, len(server.jobs)) == (3, 1)
    assert "prompts are the same in each run" in run.text


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"restricted": True, "send_restricted_data": True}, "is restricted"),
        ({"num_chunks": 2}, "leave out --num_chunks"),
        ({"scoring": "loglikelihood"}, "no log-likelihoods"),
        ({"chat_template": False}, "takes no batch jobs"),
        ({"model_name": "TestModel", "base_url": None}, "No model here is at an API"),
    ],
)
def test_what_no_job_can_do_is_refused(provider, ask, settings, said):
    server = provider()
    run = ask(server, **settings)
    assert (run.code, server.seen) == (2, Counter())
    assert said in run.text


KILLS = [
    ("before", "upload", 1),
    ("after", "upload", 1),
    ("before", "create", 1),
    ("after", "create", 1),
    ("after", "poll", 1),
    ("after", "download", 1),
    ("after", "download", 2),
    ("before", "delete", 1),
    ("after", "delete", 3),
    ("after", "create", 2),
    ("after", "create", 3),
    ("after", "delete", 6),
]


def evaluate_in_a_child(settings):
    from medgauge.running import batch_rounds

    batch_rounds.FIRST_POLL = 0.001
    medgauge.evaluate(**settings)


@pytest.mark.skipif(os.name != "posix", reason="it forks, and sends SIGKILL")
@pytest.mark.parametrize(("when", "route", "nth"), KILLS)
def test_a_killed_command_submits_no_call_twice(provider, open_table, tmp_path, when, route, nth):
    server = provider(failing({4: [refusal(500, "oops")]}))
    server.statuses = ["in_progress", "completed"]
    settings = {"eval_datasets": open_table, **server.as_model, **server.as_judge}
    batched = settings | {"batch_api": True, "output_path": tmp_path / "out"}
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__, "medgauge.running.evaluation", "openai", "aiohttp"])
    child = forks.Process(target=evaluate_in_a_child, args=[batched])
    getattr(server, when)[route, nth] = lambda: os.kill(child.pid, signal.SIGKILL) or DROP
    child.start()
    child.join(60)
    assert child.exitcode == -signal.SIGKILL

    medgauge.evaluate(**batched)
    bodies = [*server.direct, *(line["body"] for line in server.submitted)]
    asked = Counter((body["model"], number(body)) for body in bodies)
    once = {(model, item): 1 for model in ("served", "marker") for item in range(6)}
    assert asked == once | {("served", 4): 2}  # Its first line failed.
    run, direct = Run(0, "", tmp_path / "out"), Run(0, "", tmp_path / "direct")
    assert is_clean(server, run)
    medgauge.evaluate(**settings, output_path=direct.output)
    assert outcomes(run, "open") == outcomes(direct, "open")
    assert run.score("open") == 0.5
