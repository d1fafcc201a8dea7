"""One model's batched calls: those to submit, those under way, and those with an answer."""

import asyncio
import logging
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from medgauge.calls.batch.journal import Job, Journal
from medgauge.calls.batch.provider import Provider
from medgauge.calls.budget import Budget, HeldBack, bound_of
from medgauge.calls.caller import NotSaved
from medgauge.calls.cost import from_a_batch, in_a_batch
from medgauge.calls.retries import Limiter
from medgauge.calls.store import CallStore
from medgauge.models.api import batches
from medgauge.models.api.batches import QUEUE_FULL, Batch, Line, QueueFull
from medgauge.models.api.engine import OpenAIModel
from medgauge.models.api.errors import error_in
from medgauge.models.api.protocol import read_usage
from medgauge.utils.errors import CallFailed, RequestRefused, RunStopped, TransientError
from medgauge.utils.types import Reply, Request
from medgauge.utils.types.records import Tokens

log = logging.getLogger(__name__)


class Deferred(NotSaved):
    """The item goes on in a later round."""

    def __init__(self) -> None:
        super().__init__("the call waits for a batch job")


@dataclass
class _Draft:
    job: Job
    content: IO[bytes]


class Queue:
    def __init__(
        self, model: OpenAIModel, limiter: Limiter, calls: Path, budget: Budget | None
    ) -> None:
        self.model, self.limiter, self.budget = model, limiter, budget
        self.journal = Journal(calls, model)
        self.provider = Provider(model.batch_routes, self.journal, limiter)
        self.jobs: list[Job] = []
        self.awaited: dict[str, Job] = {}
        """The jobs that this round's items need, by name."""
        self.taken = 0
        """How many answers have been used."""
        self.turned_away = 0
        """The lines of this round for which the provider's queue had no room."""
        self._job_of: dict[str, Job] = {}
        self._drafts: list[_Draft] = []
        self._room: int | None = None
        """The most lines in a round, once the provider's queue has been full."""
        self._faults: Counter[str] = Counter()
        self._settled: set[tuple[str, ...]] = set()
        self._settling = asyncio.Lock()
        self._checked = False
        self._statuses: dict[str, str] = {}

    async def take_over(self) -> None:
        """The jobs of earlier commands."""
        for job in list(self.journal.read()):
            if not (job.batch or job.ended):
                await self.provider.recover(job)
            elif job.ended:
                await self.provider.tidy(job)
            self.jobs.append(job)
            self._job_of |= dict.fromkeys(job.lines, job)
            if not job.ended:
                log.info("Found the batch job %s again, with %d calls.", job.batch, len(job.lines))
                self._hold(job, {"prompt": job.most_prompt, "completion": job.most_completion})
        await self.poll()

    async def reply(self, key: str, request: Request) -> Reply:
        """Raises Deferred, unless a job has the answer or the call cannot go in one."""
        if job := self._job_of.get(key):
            if not job.ended:
                self.limiter.stop.check()
                self.awaited[job.name] = job
                raise Deferred
            with suppress(TransientError):
                return await self._take(job, key, request)
        self.limiter.stop.check()
        if reply := await self._settle(request):
            return reply
        await self._add(key, request)
        raise Deferred

    async def _take(self, job: Job, key: str, request: Request) -> Reply:
        """TransientError puts the call into the next job."""
        del self._job_of[key]
        sent, line = job.lines.pop(key), self.journal.answer(job, key)
        self.taken += 1
        try:
            if line is None:
                raise TransientError(f"its batch job is {job.ended}, and has no answer for it")
            reply = self.model.batch_reply(request, sent, line)
        except TransientError as fault:
            self._faults[key] += 1
            if self._faults[key] > self.limiter.max_retries:
                self.limiter.stop.note_transient_failure()
                raise CallFailed(f"{fault}, after {self._faults[key]} batch jobs") from None
            raise
        return from_a_batch(reply) if reply else await self.limiter.generate(request)

    async def _settle(self, request: Request) -> Reply | None:
        """One direct call shows which fields the endpoint takes, which a job tells only at its end.

        A deployment that takes only jobs refuses that call.
        """
        kind = tuple(sorted(request.needs.difference([] if self.budget else ["images"])))
        async with self._settling:
            self.limiter.stop.check()
            if not self._checked:
                try:
                    await self.provider.retried(self.provider.routes.check)
                except RunStopped as error:
                    raise self.limiter.stop.by(error) from None
                self._checked = True
            if kind in self._settled:
                return None
            try:
                reply = await self.limiter.generate(request)
            except RequestRefused:
                reply = None
            self._settled.add(kind)
            return reply

    async def _add(self, key: str, request: Request) -> None:
        bound = await bound_of(self.model, request)
        if self.budget:
            bound = self.budget.corrected((self.model, bool(request.images)), bound)
        self._require_room(bound)
        body, sent = await self.model.batch_request(request)
        line = batches.request_line(key, body)
        if len(line) > batches.MOST_BYTES:
            raise CallFailed("the request is too large for a batch job. Lower --max_pixels")
        self._require_room(bound)  # Other calls have come while its images were encoded.
        draft = self._draft_for(line)
        draft.content.write(line)
        job = self._job_of[key] = self.awaited[draft.job.name] = draft.job
        job.lines[key] = sent
        job.most_prompt += bound["prompt"]
        job.most_completion += bound["completion"]
        self._hold(job, bound)

    def _require_room(self, bound: Tokens) -> None:
        if self._room and sum(len(draft.job.lines) for draft in self._drafts) >= self._room:
            raise Deferred
        if self.budget and not self.budget.fits(self._price(bound)):
            raise HeldBack

    def _draft_for(self, line: bytes) -> _Draft:
        for last in self._drafts[-1:]:
            has_room = last.content.tell() + len(line) <= batches.MOST_BYTES
            if has_room and len(last.job.lines) < batches.MOST_LINES:
                return last
        self.journal.folder.mkdir(parents=True, exist_ok=True)
        # It has no name, so that a kill leaves no copy of the requests behind.
        content = tempfile.TemporaryFile(dir=self.journal.folder)  # noqa: SIM115
        self._drafts.append(_Draft(Job(), content))
        return self._drafts[-1]

    def forget_used(self, store: CallStore) -> None:
        """Call it once the store is safe on disk."""
        for job in [job for job in self.jobs if job.ended]:
            for key in [key for key in job.lines if store.find(key)]:
                del job.lines[key]
                self._job_of.pop(key, None)
            self.provider.note(job)
            if not job.lines:
                self.jobs.remove(job)

    async def submit(self) -> None:
        self.turned_away = 0
        while self._drafts:
            job, content = self._drafts[0].job, self._drafts[0].content
            lines = len(job.lines)
            try:
                await self.provider.submit(job, content)
            except QueueFull:
                self._drop(job)
                self.turned_away += lines
            else:
                self.jobs.append(job)
                name = self.model.identity["model"]
                log.info("Submitted %d calls of %s as the batch job %s.", lines, name, job.batch)
            self._drafts.pop(0).content.close()

    async def poll(self) -> dict[str, int]:
        """How many lines each job that was still open has done."""
        done = {}
        for job in [job for job in self.jobs if not job.ended]:
            lines = len(job.lines)
            batch = await self.provider.poll(job)
            done[job.name] = lines if job.ended else batch.lines_done
            if self._statuses.get(job.name) != batch.status:
                self._statuses[job.name] = batch.status
                log.info("The batch job %s is %s.", job.batch, batch.status.replace("_", " "))
            if job.ended:
                await self.provider.tidy(job)
                self._end(job, batch, lines)
        return done

    def _end(self, job: Job, batch: Batch, lines: int) -> None:
        if self.budget:
            self.budget.release(job.name, self._billed(job, self.budget))
        if not job.lines:
            self._drop(job)
        if batch.status == "failed" and QUEUE_FULL in batch.reasons:
            self.turned_away += lines
        elif batch.status == "failed":
            why = self.model.endpoint.secrets.scrubbed(batch.reasons or "it gives no reason")
            self.limiter.stop.set(
                f"The batch job {job.batch} failed ({why}). Mend that, or leave out --batch_api."
            )
        elif batch.status == "cancelled":
            # Whoever cancelled it does not want its calls submitted again unasked.
            reason = f"The batch job {job.batch} was cancelled. Its finished replies are kept."
            self.limiter.stop.set(reason, rerun_may_help=True)

    def make_room(self) -> None:
        """After a round, so that the next one fits the provider's queue."""
        if not self.turned_away:
            return
        accepted = sum(len(job.lines) for job in self.awaited.values())
        self._room = accepted or self.turned_away // 2
        if not self._room:
            raise RunStopped(
                f"The batch queue of {self.model.identity['model']} has no room for one call "
                f"({QUEUE_FULL}). Wait for your other jobs to end, or raise the quota.",
                rerun_may_help=True,
            )
        log.info("The provider's queue is full, so a round now takes %d calls.", self._room)

    def _drop(self, job: Job) -> None:
        self._job_of = {key: held for key, held in self._job_of.items() if held is not job}
        if self.budget:
            self.budget.release(job.name, 0.0)

    def _hold(self, job: Job, bound: Tokens) -> None:
        if self.budget:
            self.budget.hold(job.name, self._price(bound))

    def _price(self, tokens: Tokens) -> float:
        return self.budget.prices[self.model].of(in_a_batch(tokens)) if self.budget else 0.0

    def _billed(self, job: Job, budget: Budget) -> float:
        """A reply that tells no tokens counts as its share of the most that the job can cost."""
        most = self._price({"prompt": job.most_prompt, "completion": job.most_completion})
        share = most / max(len(job.lines), 1)
        replies = (read_usage(a.body) for _, _, a in self.journal.answers(job) if _is_reply(a))
        return sum(budget.cost(self.model, from_a_batch(reply), share) for reply in replies)

    def close(self) -> None:
        while self._drafts:
            with suppress(OSError):  # On a full disk, which the run has already reported.
                self._drafts.pop().content.close()


def _is_reply(line: Line) -> bool:
    return line.status == 200 and not error_in(line.body)
