"""One role's model for a whole run: the call store first, and the engine only at a miss."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from medgauge.calls.budget import Budget
from medgauge.calls.retries import Limiter, NotSent
from medgauge.calls.store import CallStore
from medgauge.utils.errors import CallFailed, SettingsError
from medgauge.utils.types import Check, Reply, Request
from medgauge.utils.types.records import JUDGE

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
    max_pixels: int | None = None
    """To which larger images are shrunk."""
    may_raise_limit: bool = False
    """Whether the token limit is a default, which the user has not chosen."""
    replay_only: bool = False
    budget: Budget | None = None
    calls_made: Counter[str] = field(default_factory=Counter)
    """By role, so that a run's callers can share one count."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why calls failed earlier in this run, for a later replay to report."""
    turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def replaying(self) -> "Caller":
        return replace(self, replay_only=True)

    async def reply(self, key: str, request: Request, repeat: int, check: Check | None) -> Reply:
        if reply := self.saved(key, check):
            self.limiter.known_to_work = True
            return reply
        if self.replay_only:
            raise NotSaved(self.failures.get(key) or self.store.failures.get(key))
        # Repeats with one answer ask the judge the same thing, which is paid for once.
        async with self.turns.setdefault(key, asyncio.Lock()):
            try:
                return self.saved(key, check) or await self._call(key, request, repeat, check)
            except CallFailed as error:
                self.failures[key] = str(error)
                raise

    def saved(self, key: str, check: Check | None) -> Reply | None:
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
        for attempt in range(min(self._tries_made(key), retries), retries + 1):
            sampling = replace(request.sampling, seed=request.sampling.seed + attempt)
            reply = await self._generate(key, replace(request, sampling=sampling))
            self.calls_made[self.role] += 1
            usable = check is None or check(reply)
            about = {"role": self.role, "id": request.id}
            first = self.store.save(key, reply, {**about, "repeat": repeat}, usable=usable)
            if usable:
                return first if check is None or check(first) else reply
            if reply.finish != "stop":
                break
        if reply.finish == "stop" and not repeats_itself:
            self.limiter.stop.note_transient_failure()
        raise CallFailed(f"the {self.role}'s reply {self._flaw(reply)}", reply.text)

    def _tries_made(self, key: str) -> int:
        """In the earlier rounds of a batch run."""
        return 0

    async def _generate(self, key: str, request: Request) -> Reply:
        failed_before = request.id in self.store.failed_items
        try:
            return await self.limiter.generate(request, failed_before=failed_before)
        except CallFailed as error:
            if not (failed_before or isinstance(error, NotSent)):
                self.store.save_failed_item(request.id, key)
            raise

    def _flaw(self, reply: Reply) -> str:
        if reply.finish == "stop":
            return "was not in the form asked for"
        if reply.finish == "length":
            flag = "--judge_max_new_tokens, or " * (self.role == JUDGE)
            return f"hit the token limit. Raise {flag}its max_new_tokens in --roles"
        reason = "".join(f" ({note})" for note in reply.notes[-1:])
        return f"was a refusal{reason}. Choose another {self.role} for such items"
