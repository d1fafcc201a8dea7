"""What runs on a Dask worker: it starts a driver's replica, and passes messages to and from it."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from medgauge.models.replicas.child_process import Child

POLL_SECONDS = 5.0
WATCH_SECONDS = 2.0
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")

_replicas: dict[str, tuple[Child, asyncio.Task[None]]] = {}
"""By the id of the driver's client, since several runs may share a cluster."""


async def start_replica(driver: str, environment: Mapping[str, str], dask_worker: Any) -> None:
    await stop_replica(driver)
    # Dask sets these to 1, for tasks that run side by side.
    threads = dict.fromkeys(THREAD_VARIABLES, str(dask_worker.state.nthreads))
    child = Child("medgauge.models.replicas.process", {**threads, **environment}, "-u")
    _replicas[driver] = child, asyncio.create_task(_stop_when_gone(driver, dask_worker))


async def send_to_replica(driver: str, messages: Sequence[bytes]) -> None:
    # Receiving reports that it has died. An error here would put the requests in the worker's log.
    with suppress(KeyError, OSError):
        child, _ = _replicas[driver]
        for message in messages:
            await asyncio.to_thread(child.pipe.send_bytes, message)


async def receive_from_replica(driver: str) -> list[bytes] | None:
    """What the replica has said, as soon as it says anything. None once it has died."""
    child, _ = _replicas[driver]
    return await asyncio.to_thread(_read, child)


async def stop_replica(driver: str) -> None:
    if driver in _replicas:
        child, watch = _replicas.pop(driver)
        killed = asyncio.get_running_loop().run_in_executor(None, child.kill)
        watch.cancel()
        await asyncio.shield(killed)


def _read(child: Child) -> list[bytes] | None:
    messages: list[bytes] = []
    try:
        while child.pipe.poll(0 if messages else POLL_SECONDS):
            messages.append(child.pipe.recv_bytes())
    except (EOFError, OSError):
        return messages or None
    return messages if messages or child.process.poll() is None else None


async def _stop_when_gone(driver: str, worker: Any) -> None:
    """A driver that is killed cannot free its replica. Silence is no sign: it may be scoring."""
    while True:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(OSError):  # A worker that has lost its scheduler ends by itself.
            events = await worker.scheduler.events(topic=driver)
            if any(event.get("action") == "remove-client" for _, event in events):
                return await stop_replica(driver)
