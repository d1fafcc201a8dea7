"""A Dask cluster on loopback, in a process of its own."""

import asyncio
import logging
import os
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Thread

from medgauge.models.replicas.child_process import Child, pipe_to_parent
from medgauge.utils.errors import RunStopped

HOST = "127.0.0.1"


class LocalWorkers(Child):
    """Dask starts a new worker for each that dies, and ends them all when this process ends."""

    def __init__(self, count: int) -> None:
        super().__init__(__name__, {}, "-W", "ignore")
        self.pipe.send(count)

    async def address(self) -> str:
        """Of the scheduler, once every worker is up."""
        while not self.pipe.poll():
            await asyncio.sleep(0.05)
        try:
            return str(self.pipe.recv())
        except (EOFError, OSError):
            raise RunStopped("Dask could not start. Its log above gives the cause.") from None


async def _serve(pipe: Connection) -> None:
    count = pipe.recv()
    Thread(target=_end_with_parent, args=[pipe], daemon=True).start()

    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    cluster = await LocalCluster(
        n_workers=count,
        threads_per_worker=max(1, CPU_COUNT // count),
        # With no host, or with threads for workers, Dask points a socket at a public address.
        host=HOST,
        protocol="tcp",
        processes=True,
        dashboard_address=None,
        # Its health pages are served even with no dashboard, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": f"{HOST}:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        asynchronous=True,
    )
    pipe.send(cluster.scheduler_address)
    await asyncio.Event().wait()


def _end_with_parent(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        pipe.recv()
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_serve(pipe_to_parent()))
