"""The one loop: solve each sample, score it, and make its record.

Resuming, re-scoring, merging shards and a dry run are this same loop over the call store.
"""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from medgauge.benchmarks import Benchmark
from medgauge.benchmarks.kinds.transcripts import usual_view
from medgauge.calls.caller import Caller
from medgauge.calls.claims import Share, claimed
from medgauge.calls.conversation import Conversation
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.planning.sampling import sizes_its_images
from medgauge.results.rows import Rows
from medgauge.running.jury import judged
from medgauge.running.records import make_record
from medgauge.utils.errors import CallFailed
from medgauge.utils.media import Image
from medgauge.utils.types import Message, Outcome, Record, Sampling
from medgauge.utils.types.records import JUDGE, MODEL
from medgauge.utils.types.samples import Sample

LONGEST_TURN = 0.002
"""Seconds for which one worker may keep the event loop."""


@dataclass(frozen=True)
class Job:
    """One benchmark's work."""

    benchmark: Benchmark
    samples: Sequence[Sample]
    repeats: int
    sampling: Mapping[str, Sampling]
    """Of each role that takes part."""
    converse: Callable[[Mapping[str, Caller], Mapping[str, Sampling], str, int], Conversation] = (
        Conversation
    )
    opening: Callable[[Sample], Sequence[Message]] = lambda sample: ()
    share: Share | None = None
    """What to claim, so that no other process pays for the same calls meanwhile."""

    @classmethod
    def of(cls, plan: Plan, dataset: Dataset, samples: Sequence[Sample] | None = None) -> "Job":
        """`samples` are this process's share of the work. Without them, it is the whole."""
        settings = plan.settings
        job = cls(
            dataset.benchmark,
            dataset.samples,
            settings.test_times,
            plan.sampling(dataset),
            opening=dataset.opening,
        )
        if samples is None:
            return job
        share = Share(dataset.name, settings.chunk_idx, settings.num_chunks)
        return replace(job, samples=samples, share=share)

    def __len__(self) -> int:
        return len(self.samples) * self.repeats


@dataclass(frozen=True)
class Attempt:
    """One sample and repeat, when the loop has done with it."""

    sample: Sample
    conversation: Conversation
    record: Record


async def run(job: Job, callers: Mapping[str, Caller], watch: Callable[[Attempt], None]) -> Rows:
    """The rows, in the order of the samples whatever the order of the replies."""
    share = None if all(caller.replay_only for caller in callers.values()) else job.share
    if sizes_its_images(job.benchmark):
        callers = {**callers, MODEL: replace(callers[MODEL], max_pixels=None)}
    async with claimed(share, callers[MODEL].store) if share else nullcontext():
        return await _run(job, callers, watch)


async def _run(job: Job, callers: Mapping[str, Caller], watch: Callable[[Attempt], None]) -> Rows:
    rows = Rows(brief=not job.benchmark.reads_whole_rows())
    failed = callers[MODEL].store.failed_items
    new_work_first = sorted(_by_image(job.samples), key=lambda sample: sample.id in failed)
    waiting = ((sample, repeat) for sample in new_work_first for repeat in range(job.repeats))

    async def work() -> None:
        rested = time.monotonic()
        for sample, repeat in waiting:
            attempt = await _attempt(job, callers, sample, repeat)
            rows.add(attempt.record)
            watch(attempt)
            # A replay never waits, and would otherwise keep an interrupt from being seen.
            if time.monotonic() - rested > LONGEST_TURN:
                await asyncio.sleep(0)
                rested = time.monotonic()

    # Twice what the engines take, so that items waiting to retry leave no engine idle.
    in_flight = 2 * sum(caller.limiter.model.concurrency for caller in callers.values())
    workers = [asyncio.create_task(work()) for _ in range(min(in_flight, len(job)))]
    try:
        await asyncio.gather(*workers)
    except Exception:
        # A bug ends the benchmark, but the calls that are out are paid for: let them be saved.
        waiting.close()
        await asyncio.gather(*workers, return_exceptions=True)
        raise
    rows.sort_by_item(sample.id for sample in job.samples)
    return rows


def _by_image(samples: Sequence[Sample]) -> list[Sample]:
    """With those that open with one image together, for an engine's prefix cache."""
    first_seen: dict[Image, int] = {}

    def turn(place: int) -> int:
        images = samples[place].images
        return first_seen.setdefault(images[0], place) if images else place

    return [samples[place] for place in sorted(range(len(samples)), key=turn)]


async def _attempt(job: Job, callers: Mapping[str, Caller], sample: Sample, repeat: int) -> Attempt:
    """Only the benchmark can tell that a reply was cut off too early, and so needs more room."""
    for unanswered in (False, True):
        conversation = job.converse(callers, job.sampling, sample.id, repeat)
        conversation.former_ids, conversation.unanswered = sample.former_ids, unanswered
        conversation.opening = job.opening(sample)
        record = await _record(job.benchmark, sample, conversation)
        cut_short = record["status"] == "truncated" and conversation.could_write_on
        # A local judge speaks only once the model is freed, when it is too late to ask again.
        if not cut_short or conversation.requests(JUDGE):
            break
    return Attempt(sample, conversation, record)


async def _record(benchmark: Benchmark, sample: Sample, conversation: Conversation) -> Record:
    replies = None
    try:
        replies = await benchmark.solve(sample, conversation.role(MODEL))
        outcome = await judged(benchmark, sample, replies, conversation)
    except CallFailed as error:
        if replies is None:
            outcome = Outcome("failed", details={"error": str(error)})
        else:
            why = {"error": str(error), "judge": error.last_reply}
            outcome = Outcome("judge_failed", details=why)
        # The kind's own view would look for details that this row lacks.
        return make_record(benchmark, sample, conversation, outcome, lambda _, t: usual_view(t))
    return make_record(benchmark, sample, conversation, outcome, benchmark.report_view)
