"""--max_cost. A call goes out only if the limit holds even when it writes all that it may."""

import asyncio
from collections.abc import Mapping

from medgauge.calls.cost import Prices, longest_prompt, readings, tokens_of
from medgauge.calls.retries import NotSent, Stop
from medgauge.models.base import Model
from medgauge.utils.errors import Unanswered
from medgauge.utils.types import Reply, Request
from medgauge.utils.types.records import Tokens


class HeldBack(NotSent):
    """The call may fit once the batch jobs have ended, and their true cost is known."""

    def __init__(self) -> None:
        super().__init__("--max_cost leaves no room for the call")


class Budget:
    """Of one command, over all its models."""

    def __init__(self, limit: float, prices: Mapping[Model, Prices], stop: Stop) -> None:
        self.limit, self.prices, self.stop = limit, prices, stop
        self.spent = 0.0
        self._flying: list[float] = []
        """The most that each call in flight can cost."""
        self._in_jobs: dict[str, float] = {}
        self._overrun: dict[tuple[Model, bool], float] = {}
        """How far a model's prompts, with images or without, have passed their bound."""
        self._settled = asyncio.Event()

    async def generate(self, model: Model, request: Request) -> Reply:
        kind, bound = (model, bool(request.images)), await bound_of(model, request)
        most = await self._room(kind, bound)
        self._flying.append(most)
        try:
            reply = await model.generate(request)
        except Unanswered:
            self.spent += most
            raise
        else:
            self.spent += self.cost(model, reply, most)
            overrun = reply.prompt_tokens / max(bound["prompt"], 1)
            self._overrun[kind] = max(overrun, self._overrun.get(kind, 1.0))
            return reply
        finally:
            self._flying.remove(most)
            self._settled.set()

    def cost(self, model: Model, reply: Reply, unreported: float) -> float:
        if reply.prompt_tokens or reply.completion_tokens or reply.finish == "rejected":
            return self.prices[model].of(tokens_of([reply]))
        return unreported

    def corrected(self, kind: tuple[Model, bool], bound: Tokens) -> Tokens:
        prompt = round(bound["prompt"] * self._overrun.get(kind, 1.0))
        return {"prompt": prompt, "completion": bound["completion"]}

    def has_measured(self, kind: tuple[Model, bool]) -> bool:
        return kind in self._overrun

    def fits(self, amount: float) -> bool:
        held = sum(self._flying) + sum(self._in_jobs.values())
        return self.spent + held + amount <= self.limit

    def hold(self, job: str, amount: float) -> None:
        self._in_jobs[job] = self._in_jobs.get(job, 0.0) + amount

    def release(self, job: str, spent: float) -> None:
        self._in_jobs.pop(job, None)
        self.spent += spent

    def give_up(self) -> None:
        self.stop.set(
            f"--max_cost {self.limit:g} leaves no room for a further call at its token limit. "
            f"This command has spent {self.spent:.4g}. Running it again may spend as much again. "
            "Raise the limit, or lower --max_new_tokens.",
            rerun_may_help=self.spent > 0,
        )

    async def _room(self, kind: tuple[Model, bool], bound: Tokens) -> float:
        """The first call of a kind goes alone, to show how the provider counts."""
        while True:
            self.stop.check()
            most = self.prices[kind[0]].of(self.corrected(kind, bound))
            if self.fits(most) and (self.has_measured(kind) or not self._flying):
                return most
            if self._flying:
                self._settled.clear()
                await self._settled.wait()
            elif self._in_jobs:
                raise HeldBack
            else:
                self.give_up()


async def bound_of(model: Model, request: Request) -> Tokens:
    if request.images:
        prompt = await asyncio.to_thread(longest_prompt, request)
    else:
        prompt = longest_prompt(request)
    return {"prompt": prompt, "completion": most_written(model, request)}


def most_written(model: Model, request: Request) -> int:
    if request.continuations:
        return readings(request)
    return model.most_tokens(request.sampling.max_new_tokens)
