"""--dry_run: the loop over the saved replies alone, counting what is still to pay for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from medgauge.calls.budget import most_written
from medgauge.calls.caller import Caller
from medgauge.calls.cost import BYTES_A_TOKEN, guessed_prompt, in_a_batch
from medgauge.planning.loading import Dataset
from medgauge.planning.plan import Plan
from medgauge.planning.selection import shard
from medgauge.planning.spending import batched_roles, prices_of
from medgauge.running import loop
from medgauge.running.callers import replaying
from medgauge.utils.types import Check, Reply, Request
from medgauge.utils.types.records import JUDGE, MODEL, Tokens, jurors
from medgauge.utils.types.samples import Sample

INSTRUCTION_TOKENS = 250
"""What the prompt of a judge, or of another role, adds to the item."""


@dataclass(frozen=True)
class Estimate:
    """Of one role's calls that are still to pay for."""

    prompt_tokens: int
    completion_tokens: int | None
    """By the replies that are saved. Without any, only the limit is known."""
    most_completion_tokens: int
    cost: float | None = None
    """Without saved replies, that of the prompts alone."""
    most_cost: float | None = None
    """If every reply reaches its token limit."""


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
    estimates: dict[str, Estimate] = field(default_factory=dict)
    """Of each role that has calls to make."""

    def as_json(self) -> dict[str, object]:
        calls = {f"{role}_calls": count for role, count in self.calls.items()}
        told = {"items": self.items, **calls, "first_prompt": self.first_prompt}
        return told | {"estimates": {role: asdict(each) for role, each in self.estimates.items()}}


@dataclass
class _Seen:
    """Sums over some of a role's requests."""

    calls: int = 0
    guessed: int = 0
    limit: int = 0
    prompt: int = 0
    completion: int = 0


@dataclass(frozen=True)
class _Measuring(Caller):
    """It sees each request as it would be sent, with its examples and its images' final size."""

    answered: _Seen = field(default_factory=_Seen)
    """Only those whose reply tells its tokens."""
    missing: _Seen = field(default_factory=_Seen)
    everything: _Seen = field(default_factory=_Seen)

    async def reply(self, key: str, request: Request, repeat: int, check: Check | None) -> Reply:
        saved, guessed = self.saved(key, check), guessed_prompt(request)
        sums = [self.everything]
        if not saved or saved.prompt_tokens:
            sums.append(self.answered if saved else self.missing)
        for seen in sums:
            seen.calls += 1
            seen.guessed += guessed
            seen.limit += most_written(self.limiter.model, request)
            seen.prompt += saved.prompt_tokens if saved else 0
            seen.completion += saved.completion_tokens if saved else 0
        return await super().reply(key, request, repeat, check)

    def tokens(self, calls: int, limit: int, unseen_prompt: float) -> Estimate:
        """Calls that depend on replies to come are taken to be like those that were seen."""
        answered, like = self.answered, self.missing if self.missing.calls else self.everything
        prompt = like.guessed / like.calls if like.calls else unseen_prompt
        most = like.limit / like.calls if like.calls else self.limiter.model.most_tokens(limit)
        if not answered.calls:
            return Estimate(round(calls * prompt), None, round(calls * most))
        prompt *= answered.prompt / answered.guessed
        usual = answered.completion / answered.calls
        return Estimate(*(round(calls * each) for each in (prompt, usual, max(usual, most))))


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

    measuring = {role: _Measuring(**vars(each)) for role, each in replaying(callers).items()}
    await loop.run(job, measuring, watch)
    asked = measuring[MODEL].everything
    item = asked.guessed / asked.calls if asked.calls else _mean_item(samples)
    for role, calls in (+found.calls).items():
        limit = job.sampling[role].max_new_tokens
        tokens = measuring[role].tokens(calls, limit, item + INSTRUCTION_TOKENS)
        found.estimates[role] = _priced(plan, role, tokens)
    return found


def _mean_item(samples: Sequence[Sample]) -> float:
    """For replies that were made elsewhere, so that no request shows an item's length."""
    return sum(len(each.question) for each in samples) / BYTES_A_TOKEN / max(len(samples), 1)


def _priced(plan: Plan, role: str, estimate: Estimate) -> Estimate:
    if not (prices := prices_of(plan.participants[role])):
        return estimate
    batched = role in batched_roles(plan.settings, plan.participants)

    def cost(completion: int) -> float:
        tokens: Tokens = {"prompt": estimate.prompt_tokens, "completion": completion}
        return prices.of(in_a_batch(tokens) if batched else tokens)

    usual, most = cost(estimate.completion_tokens or 0), cost(estimate.most_completion_tokens)
    return replace(estimate, cost=usual, most_cost=most)
