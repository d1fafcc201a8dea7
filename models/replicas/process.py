"""One replica: a process that holds an engine, and answers the calls that come down its pipe.

It is apart from the Dask worker so that ending it frees its memory for certain, a crash costs the
cluster no worker, and vLLM may start children. The messages are pickles that only the driver and
this process open. First come a function that makes the model, and its Description in return. Then
come (number, request) pairs, each answered by (number, reply or error).
"""

import asyncio
import os
import pickle
import signal
import traceback
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from threading import Thread

import cloudpickle

from medgauge.models.base import Identity, Model
from medgauge.models.replicas.child_process import pipe_to_parent
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.types import Reply


@dataclass(frozen=True)
class Description:
    """An engine as it is on the machine that runs it."""

    identity: Identity
    concurrency: int


def _listen(pipe: Connection, loop: asyncio.AbstractEventLoop, inbox: asyncio.Queue[bytes]) -> None:
    """On a thread, so that the parent's end is seen while the engine is busy."""
    with suppress(EOFError, OSError):
        while True:
            loop.call_soon_threadsafe(inbox.put_nowait, pipe.recv_bytes())
    _end_with_children()


def _end_with_children() -> None:
    os.killpg(0, signal.SIGKILL)


async def _serve(pipe: Connection) -> None:
    inbox: asyncio.Queue[bytes] = asyncio.Queue()
    Thread(target=_listen, args=[pipe, asyncio.get_running_loop(), inbox], daemon=True).start()
    try:
        model: Model = pickle.loads(await inbox.get())()
    except Exception as error:  # noqa: BLE001 - the driver shows it
        pipe.send_bytes(pickle.dumps(f"{type(error).__name__}: {error}"))
        return
    pipe.send_bytes(pickle.dumps(Description(model.identity, model.concurrency)))
    async with asyncio.TaskGroup() as calls:
        while True:
            calls.create_task(_answer(model, await inbox.get(), pipe))


async def _answer(model: Model, message: bytes, pipe: Connection) -> None:
    number, request = pickle.loads(message)
    result: Reply | Exception
    try:
        result = await model.generate(request)
    except Exception as error:  # noqa: BLE001 - the caller raises it
        result = _portable(error)
    pipe.send_bytes(cloudpickle.dumps((number, result)))


def _portable(error: Exception) -> Exception:
    """A pickle drops the traceback, and some errors do not survive one at all."""
    where = "".join(traceback.format_tb(error.__traceback__))
    try:
        copy: Exception = pickle.loads(cloudpickle.dumps(error))
    except Exception:  # noqa: BLE001 - an error's own code can raise anything
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In the replica:\n{where}")
    return copy


if __name__ == "__main__":
    # Under its real name, so that the driver can open what it pickles.
    from medgauge.models.replicas import process

    turn_off_telemetry()
    try:
        asyncio.new_event_loop().run_until_complete(process._serve(pipe_to_parent()))
    except Exception:  # noqa: BLE001 - shown, since the next step would cut it off
        traceback.print_exc()
    finally:
        _end_with_children()
