"""The one loop: solve each sample, score it, and make its record.

Resuming, re-scoring, merging shards and a dry run are this same loop over the call store.
"""

import asyncio
import time
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.calls.conversation import Caller, Conversation
from medgauge.results.rows import ShelvedRecord
from medgauge.utils.errors import CallFailed
from medgauge.utils.io.spool import Shelf
from medgauge.utils.media import Image
from medgauge.utils.types import Json, Outcome, Record, Reply, Sampling
from medgauge.utils.types.samples import Sample

LONGEST_TURN = 0.002
"""Seconds for which one worker may keep the event loop."""


@dataclass(frozen=True)
class Job:
    """One benchmark's work."""

    benchmark: Benchmark
    samples: Sequence[Sample]
    repeats: int
    sampling: Sampling
    judge_sampling: Sampling

    def __len__(self) -> int:
        return len(self.samples) * self.repeats


@dataclass(frozen=True)
class Attempt:
    """One sample and repeat, when the loop has done with it."""

    sample: Sample
    model: Conversation
    judge: Conversation | None
    record: Record


async def run(
    job: Job, model: Caller, judge: Caller | None, watch: Callable[[Attempt], None]
) -> list[Record]:
    """The records, in the order of the samples whatever the order of the replies."""
    records: list[Record] = [{}] * len(job)
    shelf = Shelf()
    waiting = ((place, repeat) for place in _by_image(job.samples) for repeat in range(job.repeats))

    async def work() -> None:
        rested = time.monotonic()
        for place, repeat in waiting:
            attempt = await _attempt(job, job.samples[place].in_memory(), repeat, model, judge)
            records[place * job.repeats + repeat] = ShelvedRecord(attempt.record, shelf)
            watch(attempt)
            # A replay never waits, and would otherwise keep an interrupt from being seen.
            if time.monotonic() - rested > LONGEST_TURN:
                await asyncio.sleep(0)
                rested = time.monotonic()

    # Twice what the engines take, so that items waiting to retry leave no engine idle.
    in_flight = 2 * sum(caller.gate.model.concurrency for caller in (model, judge) if caller)
    workers = [asyncio.create_task(work()) for _ in range(min(in_flight, len(job)))]
    try:
        await asyncio.gather(*workers)
    except Exception:
        # A bug ends the benchmark, but the calls that are out are paid for: let them be saved.
        waiting.close()
        await asyncio.gather(*workers, return_exceptions=True)
        raise
    return records


def _by_image(samples: Sequence[Sample]) -> Sequence[int]:
    """The samples' places, with those that open with one image together for a prefix cache."""
    first_seen: dict[Image, int] = {}

    def turn(place: int) -> int:
        images = samples[place].images
        return first_seen.setdefault(images[0], place) if images else place

    return array("L", sorted(range(len(samples)), key=turn))


async def _attempt(
    job: Job, sample: Sample, repeat: int, model: Caller, judge: Caller | None
) -> Attempt:
    chat = model.conversation(sample.id, repeat, job.sampling)
    # Repeats that give the same answer share one verdict.
    judge_chat = judge.conversation(sample.id, 0, job.judge_sampling) if judge else None
    outcome = await _outcome(job.benchmark, sample, chat, judge_chat)
    record = _record(sample, chat, outcome)
    if judge_chat and judge_chat.replies:
        record["judge_tokens"] = _tokens(judge_chat.replies)
    if cut := job.benchmark.images_cut(sample):
        record["images_cut"] = cut
    return Attempt(sample, chat, judge_chat, record)


async def _outcome(
    benchmark: Benchmark, sample: Sample, model: Conversation, judge: Conversation | None
) -> Outcome:
    try:
        replies = await benchmark.solve(sample, model)
    except CallFailed as error:
        return Outcome("failed", details={"error": str(error)})
    try:
        return await benchmark.score(sample, replies, judge)
    except CallFailed as error:
        return Outcome("judge_failed", details={"error": str(error), "judge": error.last_reply})


def _record(sample: Sample, chat: Conversation, outcome: Outcome) -> Record:
    last = chat.replies[-1] if chat.replies else None
    record: Json = {
        "id": sample.id,
        "repeat": chat.repeat,
        "group": sample.group,
        "tags": sample.tags,
        "status": outcome.status,
        "answer": sample.answer,
        "prediction": outcome.prediction,
        "correct": outcome.correct,
        "scores": dict(outcome.scores),
        "response": last.text if last else None,
        "finish": last.finish if last else None,
        "prompt": chat.requests[-1].text if chat.requests else None,
        "content_hash": sample.content_hash()[:16],
        "tokens": _tokens(chat.replies),
    }
    optional = {
        "options": sample.options,
        "images": [image.name for image in sample.images],
        "reasoning": last.reasoning if last else "",
        "notes": list(dict.fromkeys(note for reply in chat.replies for note in reply.notes)),
    }
    return record | {key: value for key, value in optional.items() if value} | dict(outcome.details)


def _tokens(replies: Sequence[Reply]) -> Json:
    return {
        "prompt": sum(reply.prompt_tokens for reply in replies),
        "completion": sum(reply.completion_tokens for reply in replies),
    }
