"""The driver's connection to a Dask scheduler, and through it to the replicas."""

import asyncio
import pickle
import socket
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from medgauge.models.api.endpoints import is_loopback
from medgauge.models.replicas.process import Description
from medgauge.models.replicas.worker import (
    receive_from_replica,
    send_to_replica,
    start_replica,
    stop_replica,
)
from medgauge.utils.errors import RunStopped

CONNECT_SECONDS = 20.0
NO_WORKER_SECONDS = 30.0
"""Long enough for Dask to replace a worker that died."""
STOP_SECONDS = 15.0
LOOK_SECONDS = 0.25


class ReplicaLost(Exception):
    """Its process, its worker or the way to it is gone."""


def host_elsewhere(address: str) -> str | None:
    host = urlsplit(address).hostname or address
    return None if is_loopback(host) else host


@asynccontextmanager
async def connect(address: str, security: Any = None) -> AsyncIterator["Cluster"]:
    """Leaving it ends every replica that was started through it. Default: Dask's own security."""
    from distributed import Client

    client: Any = Client(
        address, security=security, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS
    )
    cluster = Cluster(client, address)
    try:
        await client
    except (OSError, ImportError) as error:
        raise RunStopped(
            f"No Dask scheduler answers at {address} ({error}). Check --scheduler."
        ) from error
    try:
        yield cluster
    finally:
        try:
            await cluster.stop_replicas()
        finally:
            await client.close()


class Cluster:
    """Calls go to a named worker, and not through Dask's task queue.

    That queue would run as many at once as a worker has threads, which on someone else's cluster
    has nothing to do with a batch, and would blame a crash on every call that a worker held.
    """

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self._used: set[str] = set()

    async def workers(self) -> list[str]:
        if self.client.status == "running":
            with suppress(OSError):
                return sorted(await self.client.nthreads())
        raise RunStopped(f"The Dask scheduler at {self.address} is lost. Start it again.")

    async def some_workers(self, usable: Callable[[str], bool] = bool) -> list[str]:
        deadline = time.monotonic() + NO_WORKER_SECONDS
        while not (workers := list(filter(usable, await self.workers()))):
            if time.monotonic() > deadline:
                raise RunStopped(
                    f"The Dask cluster at {self.address} has had no worker for "
                    f"{NO_WORKER_SECONDS:g} s. Start some, or wait until its jobs run."
                )
            await asyncio.sleep(LOOK_SECONDS)
        return workers

    async def other_machine(self) -> str | None:
        """A worker's host, if any is not this machine."""
        workers = await self.some_workers()
        if host := next(filter(None, map(host_elsewhere, workers)), None):
            return host
        # Behind an SSH tunnel, a whole cluster has loopback addresses.
        names = [await self._run(socket.gethostname, worker) for worker in workers]
        return next((name for name in names if name != socket.gethostname()), None)

    async def start(
        self, worker: str, recipe: bytes, environment: Mapping[str, str]
    ) -> Description:
        """Makes the engine, which loads no weights until its first call."""
        self._used.add(worker)
        await self._run(start_replica, worker, self.client.id, environment)
        await self.send(worker, [recipe])
        while not (said := await self.receive(worker)):
            pass
        if not isinstance(said[0], Description):
            raise RunStopped(f"The worker {worker} cannot make the model. {said[0]}")
        return said[0]

    async def send(self, worker: str, messages: Sequence[bytes]) -> None:
        await self._run(send_to_replica, worker, self.client.id, messages)

    async def receive(self, worker: str) -> list[Any]:
        messages = await self._run(receive_from_replica, worker, self.client.id)
        if messages is None:
            raise ReplicaLost("its process died")
        return [pickle.loads(message) for message in messages]

    async def stop_replicas(self) -> None:
        """A worker that misses this stops its replica when it sees that the client has left."""
        with suppress(RunStopped, OSError):
            async with asyncio.timeout(STOP_SECONDS):
                workers = list(self._used.intersection(await self.workers()))
                await self.client.run(
                    stop_replica, self.client.id, workers=workers, on_error="ignore"
                )

    async def _run(self, function: Callable[..., Any], worker: str, *arguments: Any) -> Any:
        try:
            return (await self.client.run(function, *arguments, workers=[worker]))[worker]
        except ImportError as error:
            raise RunStopped(
                f"The worker {worker} needs medgauge, in the driver's version ({error})."
            ) from error
        except (OSError, KeyError) as error:
            raise ReplicaLost("its worker is gone") from error
