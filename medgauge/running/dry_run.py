"""--dry_run: the loop over the saved replies alone, counting what is still to pay for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from medgauge.calls.caller import Caller
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.planning.selection import shard
from medgauge.running import loop
from medgauge.running.callers import replaying
from medgauge.utils.types.records import JUDGE, MODEL, jurors


@dataclass
class Forecast:
    """Of one benchmark."""

    items: int
    gaps: list[str]
    calls: Counter[str]
    """Still to pay for, by role."""
    at_most: set[str] = field(default_factory=set)
    """The roles whose calls depend on replies that are not there yet."""
    saved: int = 0
    first_prompt: str = ""

    def as_json(self) -> dict[str, int | str]:
        calls = {f"{role}_calls": count for role, count in self.calls.items()}
        return {"items": self.items, **calls, "first_prompt": self.first_prompt}


async def forecast(plan: Plan, dataset: Dataset, callers: Mapping[str, Caller]) -> Forecast:
    benchmark = dataset.benchmark
    samples = shard(dataset.samples, plan.settings.chunk_idx, plan.settings.num_chunks)
    job = loop.Job.of(plan, dataset, samples)
    found = Forecast(len(samples), dataset.gaps, Counter(dict.fromkeys([MODEL, JUDGE], 0)))
    found.calls.update(dict.fromkeys(job.sampling, 0))
    if plan.settings.margin:
        found.at_most.update(found.calls)

    def watch(attempt: loop.Attempt) -> None:
        sample, conversation = attempt.sample, attempt.conversation
        found.saved += len(conversation.replies(MODEL))
        if sample is samples[0] and not found.first_prompt:
            found.first_prompt = next((r.text for r in conversation.requests(MODEL)), "")
        if not conversation.missed:
            return
        jury, (model_calls, judge_calls) = jurors(job.sampling), benchmark.most_calls(sample)
        most = {MODEL: model_calls} | dict.fromkeys(jury, judge_calls)
        most |= benchmark.most_role_calls(sample)
        solved = conversation.missed.issubset(jury)
        for role in conversation.missed if solved else job.sampling:
            due = max(most[role] - len(conversation.replies(role)), 0)
            found.calls[role] += due
            is_sure = solved or (role in conversation.missed and most[role] == 1)
            if due and not is_sure:
                found.at_most.add(role)

    await loop.run(job, replaying(callers), watch)
    return found
