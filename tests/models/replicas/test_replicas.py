"""Replicas on a real scheduler and real workers, all on loopback."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import chdir, suppress

import PIL.Image
import psutil
import pytest
from distributed import Client, Security

import medgauge
from medgauge.models.base import Model, ModelSpec
from medgauge.models.catalogue import family_of, open_model
from medgauge.models.replicas import cluster, engine, pool
from medgauge.models.replicas.child_process import is_alive
from medgauge.models.replicas.local_cluster import LocalWorkers
from medgauge.utils.errors import CallFailed, RunStopped, SettingsError, Throttled
from medgauge.utils.media import FileImage
from medgauge.utils.types import (
    Message,
    Reply,
    Request,
    Sampling,
    Tool,
    ToolCall,
    Video,
    Volume,
    tool_result,
    user,
)
from tests.support import EVAL, SMOL_LM, flags, read, write_questions

SLOW_MODEL = """
import os, pathlib, time
def generate(request):
    (pathlib.Path(__file__).parent / f"{os.getpid()}.pid").touch()
    time.sleep(600)
"""
# Every Python process of a run imports this. It notes, and stops, any step off loopback.
SOCKET_WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        with open(os.environ["SOCKET_LOG"], "a") as log:
            print(arguments[1][0], file=log)
        if arguments[1][0] not in ("127.0.0.1", "::1"):
            raise RuntimeError(f"{event} {arguments[1]}")
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """The working folder of the shared cluster's workers."""
    return tmp_path_factory.mktemp("workers")


@pytest.fixture(scope="module")
def scheduler(elsewhere):
    """A cluster of two workers that outlives each run, as someone else's does."""
    with chdir(elsewhere):
        workers = LocalWorkers(2, Security())
    yield asyncio.run(workers.address())
    workers.kill()


@pytest.fixture
def table(tmp_path):
    return write_questions(tmp_path / "quiz.csv", 12)


def scripted(folder, act=lambda number: None):
    """A model that leaves the id of its process in `folder`, and answers by the item's number."""

    def model(request):
        (folder / f"{os.getpid()}.pid").touch()
        number = int(request.text.partition("Item ")[2].split()[0])
        act(number)
        return "ABC"[number % 3]

    return model


def rows_of(table, output, **settings):
    medgauge.evaluate(table, output_path=output, **settings)
    return read(output / "quiz" / "results.json")


def engines(folder):
    return [int(file.stem) for file in folder.glob("*.pid")]


def alive(pids):
    return [p.pid for p in psutil.process_iter() if p.pid in pids and is_alive(p)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def on_cluster(scheduler, generate, identity=dict):
    """Replicas of an engine whose `identity` is worked out by the process that makes it."""

    class Engine(Model):
        concurrency = 4
        capabilities = ("images", "volumes", "video")

        def __init__(self, spec):
            self.identity = identity()

        async def generate(self, request):
            return await generate(request)

    return engine.Replicas(Engine, ModelSpec(None, None), engine.Placement(2, scheduler, print))


def ask_all(model, *parts):
    """The replies or errors, in the order of their arrival."""
    arrived = []

    async def ask(part):
        try:
            arrived.append(await model.generate(Request((user(part),), Sampling(8))))
        except Exception as error:  # noqa: BLE001 - the tests look at it
            arrived.append(error)

    async def run():
        await asyncio.gather(*map(ask, parts))
        await model.close()

    asyncio.run(run())
    return arrived


def test_a_killed_worker_changes_no_result_and_nothing_is_left(table, tmp_path, capsys):
    driver, killed = os.getpid(), tmp_path / "killed"

    def kill_a_worker_once(number):
        if os.getpid() != driver and number == 5 and not killed.exists():
            killed.touch()
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)

    one = {"model": scripted(tmp_path, kill_a_worker_once), "model_path": "scripted"}
    before = psutil.Process().children(recursive=True)
    rows = rows_of(table, tmp_path / "two", **one, data_parallel_size=2)
    assert "was lost" in capsys.readouterr().err
    assert len(engines(tmp_path)) >= 2
    assert alive(engines(tmp_path)) == []
    assert psutil.Process().children(recursive=True) == before
    assert rows == rows_of(table, tmp_path / "one", **one)


def test_replies_of_one_process_are_reused_and_no_cluster_starts(command, table, monkeypatch):
    monkeypatch.delattr(engine, "LocalWorkers")
    command(eval_datasets=table, model_name="TestModel")
    again = command(eval_datasets=table, model_name="TestModel", data_parallel_size=3)
    assert (again.code, "made 0 model calls" in " ".join(again.text.split())) == (0, True)
    assert not (again.output / "quiz" / "earlier").exists()


def test_a_request_that_kills_every_replica_fails_alone(scheduler, table, tmp_path):
    model = scripted(tmp_path, lambda number: os._exit(1) if number == 4 else time.sleep(0.05))
    settings = {"scheduler": scheduler, "data_parallel_size": 2, "concurrency": 3}
    rows = rows_of(table, tmp_path / "out", model=model, **settings)
    assert [row["id"] for row in rows if row["status"] != "ok"] == ["q4"]
    assert "ended each replica" in next(row["error"] for row in rows if row["id"] == "q4")
    assert alive(engines(tmp_path)) == []


def test_a_worker_whose_replicas_always_die_costs_no_call(scheduler, tmp_path):
    faulty = tmp_path / "faulty"

    async def generate(request):
        with suppress(FileExistsError):
            faulty.symlink_to(str(os.getppid()))
        if faulty.readlink().name == str(os.getppid()):
            os._exit(1)
        await asyncio.sleep(0.2)
        return Reply(request.text)

    assert set(ask_all(on_cluster(scheduler, generate), *"abcdefgh")) == set(map(Reply, "abcdefgh"))


def test_replicas_that_only_die_stop_the_run(scheduler, monkeypatch):
    monkeypatch.setattr(pool, "HOPELESS_CRASHES", 1)
    monkeypatch.setattr(pool, "LOSSES_IN_COMPANY", 0)
    errors = ask_all(on_cluster(scheduler, lambda request: os._exit(1)), *"abcdef")
    assert isinstance(errors[-1], RunStopped)
    assert "keep dying" in str(errors[-1])


def test_calls_share_a_replica_and_a_slow_one_holds_up_no_other(scheduler, tmp_path):
    async def generate(request):
        (tmp_path / request.text).touch()
        while request.text == "slow" and not (tmp_path / "19").exists():
            await asyncio.sleep(0.05)
        await asyncio.sleep(1 if request.text == "slow" else 0.2)
        return Reply(request.text, prompt_tokens=os.getpid())

    replies = ask_all(on_cluster(scheduler, generate), "slow", *map(str, range(20)))
    *earlier, last = replies
    assert last.text == "slow"
    assert last.prompt_tokens in {reply.prompt_tokens for reply in earlier}
    assert len({reply.prompt_tokens for reply in replies}) == 2


def test_errors_keep_their_class(scheduler):
    async def generate(request):
        raise {
            "busy": Throttled("busy", 7),
            "bad": CallFailed("bad", "last words"),
            "bug": KeyError("bug"),
            "odd": ValueError(threading.Lock()),
        }[request.text]

    arrived = ask_all(on_cluster(scheduler, generate), "busy", "bad", "bug", "odd")
    errors = {type(error): error for error in arrived}
    assert errors[Throttled].retry_after == 7
    assert errors[CallFailed].last_reply == "last words"
    assert "in generate" in errors[KeyError].__notes__[0]
    assert str(errors[RuntimeError]).startswith("ValueError")


@pytest.mark.parametrize(
    ("held", "taken_out"),
    [
        (lambda image: image, lambda part: part),
        (lambda image: Volume((image, image)), lambda part: part.slices[1]),
        (lambda image: Video((image,), 2.5), lambda part: part.fps == 2.5 and part.frames[0]),
    ],
    ids=["alone", "in a volume", "in a video"],
)
def test_an_image_travels_as_pixels_alone(scheduler, tmp_path, held, taken_out):
    file = tmp_path / "patient-4711.jpg"
    PIL.Image.effect_noise((16, 16), 50).save(file, comment="patient-4711")
    assert b"patient-4711" in file.read_bytes()

    async def generate(request):
        return Reply(pickle.dumps(request).hex())

    (reply,) = ask_all(on_cluster(scheduler, generate), held(FileImage(file)))
    arrived = bytes.fromhex(reply.text)
    (part,) = pickle.loads(arrived).messages[0].parts
    assert taken_out(part).load().tobytes() == FileImage(file).load().tobytes()
    assert b"patient-4711" not in arrived


def test_replicas_do_all_that_their_engine_does(scheduler):
    call = ToolCall("lab", {"test": "Na"}, "c1")
    turns = (user("a"), Message("assistant", (call,)), tool_result(call, "140"))
    request = Request(turns, Sampling(8), tools=(Tool("lab"),), continuations=("x",), id="q1")

    def function(given):
        return Reply(repr(given), tool_calls=[call], loglikelihoods=[-2.5])

    spec = ModelSpec(None, None, function=function)
    model = engine.Replicas(
        lambda spec: open_model(spec, family_of(spec)), spec, engine.Placement(1, scheduler, print)
    )

    async def run():
        try:
            return await model.generate(request)
        finally:
            await model.close()

    assert request.needs <= set(model.capabilities)
    assert asyncio.run(run()) == Reply(repr(request), tool_calls=(call,), loglikelihoods=(-2.5,))


def test_the_identity_is_the_workers_and_all_must_share_it(scheduler, tmp_path):
    driver, changed = os.getpid(), tmp_path / "changed"

    def identity():
        return {"dtype": "float32" if os.getpid() == driver or changed.exists() else "bfloat16"}

    model = on_cluster(scheduler, None, identity)
    assert model.identity == {"dtype": "bfloat16"}
    changed.touch()
    (error,) = ask_all(model, "a")
    assert isinstance(error, RunStopped)
    assert "its dtype is float32, not bfloat16" in str(error)


def test_a_checkpoint_that_differs_on_a_worker_is_refused(
    command, scheduler, elsewhere, table, tmp_path, monkeypatch
):
    file = tmp_path / "own.py"
    file.write_text("def load(path): pass\ndef generate(request, loaded): return 'A'\n")
    for folder, weights in ((tmp_path, "new"), (elsewhere, "older")):
        (folder / "weights").mkdir()
        (folder / "weights" / "model.bin").write_text(weights)
    monkeypatch.chdir(tmp_path)
    run = command(eval_datasets=table, model_name=file, model_path="weights", scheduler=scheduler)
    assert (run.code, "its revision is" in run.text) == (2, True)


def start_slow_run(table, tmp_path, **settings):
    (tmp_path / "slow.py").write_text(SLOW_MODEL)
    (tmp_path / "sitecustomize.py").write_text(SOCKET_WATCH)
    watched = {**os.environ, "PYTHONPATH": str(tmp_path), "SOCKET_LOG": str(tmp_path / "sockets")}
    settings |= {"eval_datasets": table, "model_name": tmp_path / "slow.py"}
    arguments = flags(**settings, output_path=tmp_path / "out")
    run = subprocess.Popen([*EVAL, *arguments], env=watched, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: engines(tmp_path) or run.poll() is not None)
    assert run.poll() is None, run.communicate()
    return run


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_local_cluster_stays_on_loopback_and_ends_with_the_run(table, tmp_path, how):
    with start_slow_run(table, tmp_path, data_parallel_size=2) as run:
        family = [child.pid for child in psutil.Process(run.pid).children(recursive=True)]
        run.send_signal(how)
        _, printed = run.communicate(timeout=60)
    assert run.returncode == (130 if how == signal.SIGTERM else -how)
    assert "Traceback" not in printed
    assert set(engines(tmp_path)) <= set(family)
    wait_until(lambda: not alive(family), 10)
    assert set((tmp_path / "sockets").read_text().split()) - {"::1"} == {"127.0.0.1"}


def test_a_killed_driver_leaves_no_replica_on_a_shared_cluster(scheduler, table, tmp_path):
    with start_slow_run(table, tmp_path, scheduler=scheduler) as run:
        assert alive(engines(tmp_path))
        run.kill()
    wait_until(lambda: not alive(engines(tmp_path)), 30)


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_losing_the_cluster_stops_the_run(command, table, tmp_path, monkeypatch, lost):
    monkeypatch.setattr(cluster, "NO_WORKER_SECONDS", 1)
    workers = LocalWorkers(1, Security())
    address = asyncio.run(workers.address())

    def lose():
        wait_until(lambda: engines(tmp_path))
        if lost == "scheduler":
            return workers.kill()
        with Client(address, set_as_default=False) as client:
            return client.retire_workers(list(client.nthreads()), close_workers=True)

    (tmp_path / "slow.py").write_text(SLOW_MODEL)
    threading.Thread(target=lose, daemon=True).start()
    try:
        run = command(eval_datasets=table, model_name=tmp_path / "slow.py", scheduler=address)
    finally:
        workers.kill()
    (line,) = [line for line in run.text.splitlines() if line.startswith("Stopping")]
    assert ("is lost" if lost == "scheduler" else "has had no worker") in line
    assert (run.code, "Traceback" in run.text) == (3, False)


@pytest.fixture
def no_connection(monkeypatch):
    def connect(address):
        raise RunStopped(f"would connect to {address}")

    monkeypatch.setattr(engine, "connect", connect)


@pytest.mark.usefixtures("no_connection")
def test_restricted_data_needs_the_flag_for_a_scheduler_elsewhere(command, table):
    settings = {"model_name": "TestModel", "scheduler": "head.invalid:8786", "restricted": True}
    refused = command(eval_datasets=table, **settings)
    assert (refused.code, "head.invalid is not on this machine" in refused.text) == (2, True)
    allowed = command(eval_datasets=table, **settings, send_restricted_data=True)
    assert "would connect to tcp://head.invalid:8786" in allowed.text


def test_restricted_data_needs_the_flag_for_a_worker_elsewhere(
    command, scheduler, table, monkeypatch
):
    cleared = on_cluster(scheduler, None)
    assert cleared.remote_host is None
    assert not cleared._usable("tcp://node.invalid:1")

    async def workers(self):
        return ["tcp://127.0.0.1:1", "tcp://node.invalid:1"]

    monkeypatch.setattr(cluster.Cluster, "workers", workers)
    monkeypatch.delattr(cluster.Cluster, "_run")
    run = command(eval_datasets=table, model_name="TestModel", scheduler=scheduler, restricted=True)
    assert (run.code, "node.invalid is not on this machine" in run.text) == (2, True)


@pytest.mark.usefixtures("no_connection")
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"model_name": "OpenAI", "model_path": "served"}, "Use --concurrency"),
        ({"tensor_parallel_size": 2}, "need 4, and this model can use 0"),
        ({"scheduler": "inproc://anything"}, "should look like"),
        ({"scheduler": "127.0.0.1:1", "cuda_visible_devices": "0"}, "where each worker starts"),
    ],
)
def test_senseless_settings_are_refused(command, table, monkeypatch, settings, words):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    usual = {"eval_datasets": table, "model_name": "TestModel", "data_parallel_size": 2}
    run = command(**usual | settings)
    assert (run.code, words in run.text) == (2, True)


def test_a_missing_extra_gives_its_install_command(command, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = command(eval_datasets=table, model_name="TestModel", data_parallel_size=2)
    assert (run.code, "[cluster]" in run.text) == (2, True)


def test_a_function_that_cannot_be_copied_is_refused(table, tmp_path):
    lock = threading.Lock()
    with pytest.raises(SettingsError, match="cannot be copied"):
        rows_of(table, tmp_path, model=lambda request: str(lock), data_parallel_size=2)


def test_each_replica_gets_gpus_of_its_own():
    shares = engine._share_out(["4", "5", "6", "7"], 2, 2, None)
    assert [share["CUDA_VISIBLE_DEVICES"] for share in shares] == ["4,5", "6,7"]
    with pytest.raises(SettingsError, match="need 3, and this model can use 2"):
        engine._share_out(["0", "1"], 3, 1, None)
    with pytest.raises(SettingsError, match="on one GPU"):
        engine._share_out(["0", "1"], 2, 1, "cuda:0")


@pytest.mark.real_model
def test_a_real_model_gives_the_results_of_one_process(table, tmp_path):
    settings = {"model_path": SMOL_LM, "device": "cpu", "limit": 4, "max_new_tokens": 6}
    rows = rows_of(table, tmp_path / "two", **settings, data_parallel_size=2)
    assert all(row["response"] for row in rows)
    assert rows == rows_of(table, tmp_path / "one", **settings)
    one, two = (read(tmp_path / name / "quiz" / "run.json") for name in ("one", "two"))
    assert one["fingerprint"] == two["fingerprint"]


def test_replicas_of_a_plain_text_model_get_plain_text(scheduler, table, tmp_path):
    def ranks(request):
        assert request.text.endswith("\nAnswer:")
        return Reply("", loglikelihoods=[-1.0 - (each != " B") for each in request.continuations])

    settings = {"scoring": "loglikelihood", "chat_template": False, "scheduler": scheduler}
    medgauge.evaluate(table, model=ranks, output_path=tmp_path / "out", **settings)
    assert {row["prediction"] for row in read(tmp_path / "out/quiz/results.json")} == {"B"}
