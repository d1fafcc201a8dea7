"""One role's model for a whole run: the call store first, and the engine only at a miss."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from medgauge.calls.retries import Limiter
from medgauge.calls.store import CallStore
from medgauge.utils.errors import CallFailed, SettingsError
from medgauge.utils.types import Check, Reply, Request

UNREADABLE_RETRIES = 2
"""A judge that ignores the format three times will go on doing so, and each try is paid for."""


class NotSaved(CallFailed):
    """A replay found no reply."""

    def __init__(self, why: str | None) -> None:
        super().__init__(why or "no reply is saved yet")
        self.untried = why is None
        """Whether nobody is known to have made the call."""


@dataclass(frozen=True)
class Caller:
    role: str
    limiter: Limiter
    store: CallStore
    system_prompt: str | None = None
    replay_only: bool = False
    calls_made: Counter[str] = field(default_factory=Counter)
    """By role, so that a run's callers can share one count."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why calls failed earlier in this run, for a later replay to report."""
    turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def replaying(self) -> "Caller":
        return replace(self, replay_only=True)

    async def reply(self, key: str, request: Request, repeat: int, check: Check | None) -> Reply:
        if reply := self._saved(key, check):
            return reply
        if self.replay_only:
            raise NotSaved(self.failures.get(key) or self.store.failures.get(key))
        # Repeats with one answer ask the judge the same thing, which is paid for once.
        async with self.turns.setdefault(key, asyncio.Lock()):
            try:
                return self._saved(key, check) or await self._call(key, request, repeat, check)
            except CallFailed as error:
                self.failures[key] = str(error)
                raise

    def _saved(self, key: str, check: Check | None) -> Reply | None:
        reply = self.store.find(key)
        return reply if reply and (check is None or check(reply)) else None

    async def _call(self, key: str, request: Request, repeat: int, check: Check | None) -> Reply:
        model = self.limiter.model
        if lacking := request.needs.difference(model.capabilities):
            raise SettingsError(
                f"It needs {', '.join(sorted(lacking))} of the {self.role}, which "
                f"{model.identity['model']} does not offer. Choose another model, and state the "
                "need in the kind's `model_needs` or `model_roles`, so that it is checked first."
            )
        repeats_itself = model.holds_weights and not request.sampling.temperature
        retries = 0 if repeats_itself else min(UNREADABLE_RETRIES, self.limiter.max_retries)
        for attempt in range(retries + 1):
            sampling = replace(request.sampling, seed=request.sampling.seed + attempt)
            reply = await self.limiter.generate(replace(request, sampling=sampling))
            self.calls_made[self.role] += 1
            usable = check is None or check(reply)
            about = {"role": self.role, "id": request.id}
            first = self.store.save(key, reply, {**about, "repeat": repeat}, usable=usable)
            if usable:
                return first if check is None or check(first) else reply
            if reply.finish == "rejected":
                break
        cause = {"stop": "was not in the form asked for", "length": "hit the token limit"}
        problem = f"the {self.role}'s reply {cause.get(reply.finish, 'was a refusal')}"
        raise CallFailed(problem, reply.text)
