"""A Dask cluster on loopback, in a process of its own.

Whoever can connect to Dask can run code through it, and every user of a machine can reach loopback.
So it speaks only TLS, with credentials that are made for it and passed on through pipes.
"""

import asyncio
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from medgauge.models.replicas.child_process import Child, pipe_to_parent
from medgauge.utils.errors import RunStopped

HOST = "127.0.0.1"
NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class LocalWorkers(Child):
    """Dask starts a new worker for each that dies, and ends them all when this process ends."""

    def __init__(self, count: int, security: Any = None) -> None:
        super().__init__(__name__, {}, "-W", "ignore")
        from distributed import Security

        self.security = security or Security.temporary()
        # Workers import from their folder, and Dask's own lies in one that all users share.
        self._folder = tempfile.mkdtemp(prefix="medgauge-workers-")
        self.pipe.send((count, self.security, self._folder))

    async def address(self) -> str:
        """Of the scheduler, once every worker is up."""
        while not self.pipe.poll():
            await asyncio.sleep(0.05)
        try:
            return str(self.pipe.recv())
        except (EOFError, OSError):
            raise RunStopped("Dask could not start. Its log above gives the cause.") from None

    def kill(self) -> None:
        super().kill()
        shutil.rmtree(self._folder, ignore_errors=True)


def dask_setup(node: Any) -> None:
    """Dask calls this on each node as it starts. No setting keeps its HTTP server from starting."""
    node.http_server.stop()


async def _serve(pipe: Connection) -> None:
    import dask.config
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    count, security, folder = pipe.recv()
    Thread(target=_end_with_parent, args=[pipe, folder], daemon=True).start()

    dask.config.set({**NO_PAGES, "temporary-directory": folder})
    cluster = await LocalCluster(
        n_workers=count,
        threads_per_worker=max(1, CPU_COUNT // count),
        # With no host, or with threads for workers, Dask points a socket at a public address.
        host=HOST,
        security=security,
        processes=True,
        dashboard_address=None,
        # Until it is stopped, the HTTP server would be on a fixed port.
        scheduler_kwargs={"dashboard_address": f"{HOST}:0", "preload": [__spec__.name]},
        preload=[__spec__.name],
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        asynchronous=True,
    )
    pipe.send(cluster.scheduler_address)
    await asyncio.Event().wait()


def _end_with_parent(pipe: Connection, folder: str) -> None:
    with suppress(EOFError, OSError):
        pipe.recv()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_serve(pipe_to_parent()))
