"""One model's jobs at its provider, from upload to deletion.

Each step is written in the journal before the next one starts, and a step whose outcome is unknown
is looked up rather than repeated. So a kill at any point neither loses a job nor doubles it.
"""

import asyncio
import logging
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from itertools import chain, count
from typing import IO, TypeVar

from medgauge.calls.batch.journal import Job, Journal
from medgauge.calls.retries import Limiter, wait_after
from medgauge.models.api.batches import Batch, BatchRoutes, NotFound, QueueFull
from medgauge.utils.errors import RunStopped, Throttled, TransientError

log = logging.getLogger(__name__)

APPEARS_WITHIN = 10.0
"""Seconds for which a job that the provider has accepted may be missing from its list."""
FILE_POLL = 1.0

T = TypeVar("T")


class Provider:
    def __init__(self, routes: BatchRoutes, journal: Journal, limiter: Limiter) -> None:
        self.routes, self.journal, self.limiter = routes, journal, limiter

    async def retried(self, ask: Callable[[], Awaitable[T]]) -> T:
        attempts = count()
        while True:
            try:
                return await ask()
            except TransientError as fault:
                if (attempt := next(attempts)) == self.limiter.max_retries:
                    raise RunStopped(
                        f"The Batch API at {self.routes.connection.endpoint.shown} failed "
                        f"({fault}, after {attempt + 1} tries). Jobs that it has accepted go on.",
                        rerun_may_help=True,
                    ) from None
                await asyncio.sleep(wait_after(fault, attempt))

    async def submit(self, job: Job, content: IO[bytes]) -> None:
        """After an error, the job stays in the journal for `recover`."""
        self.journal.write(job)
        await self._upload(job, content)
        unsure = False

        async def create() -> Batch:
            nonlocal unsure
            if unsure and (made := await self._made(job)):
                return made
            job.asked_at = time.time()
            self.journal.write(job)
            try:
                return await self.routes.create(job.files[0], job.name)
            except TransientError as fault:
                unsure = not isinstance(fault, Throttled)
                raise

        try:
            job.batch = (await self.retried(create)).id
        except (QueueFull, RunStopped) as error:
            if not unsure and (isinstance(error, QueueFull) or not error.rerun_may_help):
                await self._abandon(job)
            raise
        self.journal.write(job)

    async def _upload(self, job: Job, content: IO[bytes]) -> None:
        tries = count()

        async def upload() -> str:
            if next(tries):  # Only the answer may have been lost.
                for stray in await self.routes.files_named(job.upload_name):
                    await self.routes.delete(stray)
            file = await self.routes.upload(job.upload_name, content)
            while not file.is_ready:
                await asyncio.sleep(FILE_POLL)
                file = await self.routes.file(file.id)
            return file.id

        job.files = [await self.retried(upload)]

    async def recover(self, job: Job) -> None:
        """Of a job without an id. One that was never created is given up, and its lines with it."""
        if job.files and (made := await self.retried(lambda: self._made(job))):
            job.batch = made.id
            self.journal.write(job)
            return
        if not job.files:
            job.files = await self.retried(lambda: self.routes.files_named(job.upload_name))
        await self._abandon(job)

    async def _made(self, job: Job) -> Batch | None:
        await asyncio.sleep(min(job.asked_at - time.time(), 0) + APPEARS_WITHIN)
        return await self.routes.made_from(job.files[0])

    async def _abandon(self, job: Job) -> None:
        job.lines, job.ended = {}, "not created"
        await self.tidy(job)

    async def poll(self, job: Job) -> Batch:
        """If the job has ended, its answers are then on disk."""
        try:
            batch = await self.retried(lambda: self.routes.batch(str(job.batch)))
            if batch.has_ended:
                await self._download(job, batch)
        except NotFound as error:
            raise RunStopped(
                f"{error} Use the key and project that submitted the job {job.batch}. If the job "
                f"is gone, delete {self.journal.path(job)}, and its calls will be paid for again."
            ) from None
        return batch

    async def _download(self, job: Job, batch: Batch) -> None:
        with ExitStack() as stack:

            async def fetched(file: str) -> IO[bytes]:
                copy = stack.enter_context(tempfile.TemporaryFile(dir=self.journal.folder))
                await self.retried(lambda: self.routes.download(file, copy))
                return copy

            # Of two lines for one call the later counts, so the replies go last.
            copies = [await fetched(file) for file in reversed(batch.result_files)]
            lines = chain.from_iterable(map(self.routes.without_keys, copies))
            self.journal.save_answers(job, lines)
        job.files += batch.result_files
        job.ended = batch.status
        if batch.status == "failed" and not batch.result_files:
            job.lines = {}
        self.journal.write(job)

    async def tidy(self, job: Job) -> None:
        """Of a job that has ended. A file that cannot be deleted stays noted for the next run."""
        for file in list(job.files):
            try:
                await self.retried(partial(self.routes.delete, file))
                job.files.remove(file)
            except RunStopped as error:
                log.warning("Warning: the file %s is still at the provider. %s", file, error)
        self.note(job)

    def note(self, job: Job) -> None:
        if job.lines or job.files:
            self.journal.write(job)
        else:
            self.journal.remove(job)
