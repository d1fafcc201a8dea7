"""Whether --reasoning changed what a benchmark asks, which its kind may not have provided for."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace

from medgauge.benchmarks import Benchmark
from medgauge.calls.caller import Caller
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.results.types import Result
from medgauge.running import loop
from medgauge.running.callers import replaying
from medgauge.utils.types import Message
from medgauge.utils.types.records import MODEL
from medgauge.utils.types.shareable import Shareable

UNCHANGED = "--reasoning changes none of these prompts, so the model was not asked to reason."


async def note_reasoning(
    plan: Plan, dataset: Dataset, callers: Mapping[str, Caller], result: Result
) -> None:
    """Replays an item of each form with and without it, and makes no call."""
    samples = list({(s.form, s.language): s for s in dataset.samples}.values())
    job = replace(loop.Job.of(plan, dataset, samples), repeats=1)
    plain = replace(job, benchmark=_without_reasoning(dataset.benchmark))
    asked = await _requests(job, callers) != await _requests(plain, callers)
    result.run["kind"]["asks_to_reason"] = asked
    if not asked:
        result.metrics["warnings"].append(Shareable(UNCHANGED))


def _without_reasoning(benchmark: Benchmark) -> Benchmark:
    own, plain = benchmark.default_prompts(), copy.copy(benchmark)
    replaced = {name: text for name, text in benchmark.prompts.items() if text != own.get(name)}
    plain.options = benchmark.options.model_copy(update={"reasoning": False})
    plain.prompts, plain.prompts_used = plain.default_prompts() | replaced, set()
    return plain


async def _requests(
    job: loop.Job, callers: Mapping[str, Caller]
) -> dict[str, list[Sequence[Message]]]:
    found: dict[str, list[Sequence[Message]]] = {}

    def watch(attempt: loop.Attempt) -> None:
        found[attempt.sample.id] = [each.messages for each in attempt.conversation.requests(MODEL)]

    await loop.run(job, replaying(callers), watch)
    return found
