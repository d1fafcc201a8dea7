"""--dry_run: the loop over the saved replies alone, counting what is still to pay for."""

from collections import Counter
from dataclasses import replace

from medgauge.calls.conversation import Caller
from medgauge.cli import terminal
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.planning.selection import shard
from medgauge.running import loop
from medgauge.utils.types import Json


async def dry_run(plan: Plan, model: Caller, judge: Caller | None) -> Json:
    model = replace(model, replay_only=True)
    judge = judge and replace(judge, replay_only=True)
    return {d.name: await _count(plan, d, model, judge) for d in plan.datasets}


async def _count(plan: Plan, dataset: Dataset, model: Caller, judge: Caller | None) -> Json:
    samples = shard(dataset.samples, plan.settings.chunk_idx, plan.settings.num_chunks)
    job = replace(plan.job(dataset), samples=samples)
    calls: Counter[str] = Counter()
    first_prompts: list[str] = []

    def watch(attempt: loop.Attempt) -> None:
        most_model, most_judge = dataset.benchmark.most_calls(attempt.sample)
        calls["saved"] += len(attempt.model.replies)
        if attempt.model.missed:
            calls["model"] += most_model - len(attempt.model.replies)
            calls["model_unsure"] += most_model > 1
        if attempt.judge and (attempt.model.missed or attempt.judge.missed):
            calls["judge"] += most_judge - len(attempt.judge.replies)
            calls["judge_unsure"] += attempt.model.missed and most_judge > 0
        if attempt.sample.id == samples[0].id:
            first_prompts.extend(request.text for request in attempt.model.requests[:1])

    await loop.run(job, model, judge, watch)
    may_stop = plan.settings.margin is not None
    model_calls, judge_calls = (
        f"{'at most ' if may_stop or calls[f'{who}_unsure'] else ''}{calls[who]} {who} calls"
        for who in ("model", "judge")
    )
    prompt = first_prompts[0] if first_prompts else ""
    lines = [
        f"{dataset.name}: {len(samples)} items, and the data is in order.",
        *(f"Partial: {gap}." for gap in dataset.gaps),
        f"First prompt:\n\n{prompt}\n",
        f"Still to pay for: {model_calls} and {judge_calls}. {calls['saved']} replies are saved.\n",
    ]
    terminal.show("\n".join(lines))
    return {
        "items": len(samples),
        "model_calls": calls["model"],
        "judge_calls": calls["judge"],
        "first_prompt": prompt,
    }
