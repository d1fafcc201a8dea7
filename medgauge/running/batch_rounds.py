"""--batch_api: the loop again and again, each time as far as the saved replies take each item.

A round submits the calls at which the items stopped, and waits for their answers.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from itertools import count

from medgauge.calls.batch.caller import BatchCaller, unwritable
from medgauge.calls.batch.journal import Journal
from medgauge.calls.batch.queue import Queue
from medgauge.calls.caller import Caller
from medgauge.calls.claims import Share, claimed
from medgauge.models.api.engine import OpenAIModel
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.planning.spending import batched_models
from medgauge.results.layout import CALLS
from medgauge.running import loop
from medgauge.running.progress import Progress
from medgauge.utils.errors import RunStopped
from medgauge.utils.types.records import MODEL

log = logging.getLogger(__name__)

FIRST_POLL = 1.0
LONGEST_POLL = 60.0
POLL_GROWTH = 1.5


def warn_of_open_jobs(plan: Plan) -> None:
    """Of those that this command will not take over."""
    batched = () if plan.settings.dry_run else batched_models(plan.settings, plan.participants)
    for model in dict.fromkeys(who.model for who in plan.participants.values()):
        if isinstance(model, OpenAIModel) and model not in batched:
            jobs = Journal(plan.output / CALLS, model).read()
            if lines := sum(len(job.lines) for job in jobs):
                log.warning(
                    "Warning: %d calls of %s are in batch jobs already. A run with --batch_api "
                    "fetches their replies, and one without it pays for them again.%s",
                    lines,
                    model.identity["model"],
                    " The estimate includes them." if plan.settings.dry_run else "",
                )


class Rounds:
    """Without a model whose calls are batched, it does nothing."""

    def __init__(self, plan: Plan, callers: Mapping[str, Caller], progress: Progress) -> None:
        self.plan, self.progress = plan, progress
        first = callers[MODEL]
        self.store, self.stop, self.budget = first.store, first.limiter.stop, first.budget
        limiters = {caller.limiter.model: caller.limiter for caller in callers.values()}
        models = () if plan.settings.dry_run else batched_models(plan.settings, plan.participants)
        queues = {m: Queue(m, limiters[m], self.store.folder, self.budget) for m in models}
        self.queues = list(queues.values())
        self.held_back: set[str] = set()
        self.callers = dict(callers)
        for role, caller in callers.items() if queues else ():
            queue = next((q for q in self.queues if q.limiter is caller.limiter), None)
            self.callers[role] = BatchCaller(**vars(caller), queue=queue, held_back=self.held_back)

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        if not self.queues:
            yield
            return
        async with claimed(Share("--batch_api"), self.store):
            try:
                with self._stopping():
                    for queue in self.queues:
                        await queue.take_over()
                yield
                with self._stopping():
                    self._forget_used()
            finally:
                for queue in self.queues:
                    queue.close()

    async def run(self, datasets: Sequence[Dataset], callers: Mapping[str, Caller]) -> None:
        """Until the loop finds all that these benchmarks ask for, or the run stops."""
        if not self.queues:
            return
        jobs = {d.name: loop.Job.of(self.plan, d, d.samples) for d in datasets}
        answers_are_due = False
        for number in count(1):
            self.held_back.clear()
            for queue in self.queues:
                queue.awaited.clear()
                queue.taken = 0
            jobs = {
                name: await self._waiting(f"{name}, round {number}", job, callers)
                for name, job in jobs.items()
                if job.samples
            }
            with self._stopping():
                self._forget_used()
                if not self._goes_on(answers_are_due):
                    return
                await self._submit_and_wait(number)
                answers_are_due = any(job.lines for q in self.queues for job in q.awaited.values())
            if self.stop.reason:
                return

    async def _waiting(self, name: str, job: loop.Job, callers: Mapping[str, Caller]) -> loop.Job:
        """With only the items that lack a reply."""
        waiting: set[str] = set()
        with self.progress(name, len(job), (), scoring=False) as advance:

            def watch(attempt: loop.Attempt) -> None:
                advance(attempt.record)
                if attempt.conversation.missed:
                    waiting.add(attempt.sample.id)

            try:
                await loop.run(job, callers, watch)
            except Exception:  # noqa: BLE001 - the replay that scores it reports the error
                waiting.clear()
        return replace(job, samples=[sample for sample in job.samples if sample.id in waiting])

    def _goes_on(self, answers_were_due: bool) -> bool:
        awaits = any(queue.awaited for queue in self.queues)
        if awaits and answers_were_due and not any(queue.taken for queue in self.queues):
            raise RunStopped(
                "No item asked again for what the last batch jobs answered, so more rounds would "
                "never end. --batch_api needs a benchmark whose prompts are the same in each run."
            )
        if self.budget and self.held_back and not awaits:
            self.budget.give_up()
        elif self.held_back and not self.stop.reason:
            log.warning(
                "Warning: --max_cost holds %d calls back until the cost of this round is known, "
                "and a round can take 24 hours. A higher limit, or a lower --max_new_tokens, "
                "would take fewer rounds.",
                len(self.held_back),
            )
        return awaits and not self.stop.reason

    async def _submit_and_wait(self, number: int) -> None:
        for queue in self.queues:
            await queue.submit()
        jobs = {name: job for queue in self.queues for name, job in queue.awaited.items()}
        lines = sum(len(job.lines) for job in jobs.values())
        done: dict[str, int] = {}
        shown, pause = 0, FIRST_POLL
        with self.progress(f"Batch jobs, round {number}", lines, (), scoring=False) as advance:
            while True:
                for queue in self.queues:
                    done |= await queue.poll()
                while shown < sum(done.get(name, 0) for name in jobs):
                    advance(None)
                    shown += 1
                if all(job.ended for job in jobs.values()):
                    break
                await asyncio.sleep(pause)
                pause = min(pause * POLL_GROWTH, LONGEST_POLL)
        for queue in self.queues:
            queue.make_room()

    def _forget_used(self) -> None:
        self.store.sync()
        for queue in self.queues:
            queue.forget_used(self.store)

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        try:
            yield
        except RunStopped as error:
            self.stop.by(error)
        except OSError as error:
            self.stop.by(unwritable(error))
