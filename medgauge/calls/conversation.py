"""A model as a benchmark sees it: the call store first, and the engine only at a miss."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from medgauge.calls.retries import Gate
from medgauge.calls.store import CallStore, call_key
from medgauge.utils.errors import CallFailed, ImageError, RunStopped
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Message, Reply, Request, Sampling

UNREADABLE_RETRIES = 2
"""A judge that ignores the format three times will go on doing so, and each try is paid for."""


def item_seed(seed: int, sample_id: str, repeat: int) -> int:
    """One seed for all items would give their first tokens the same luck."""
    return int(digest([seed, sample_id, repeat])[:7], 16)


@dataclass
class Caller:
    """The model or the judge, for a whole run."""

    role: str
    gate: Gate
    store: CallStore
    system_prompt: str | None = None
    replay_only: bool = False
    calls_made: int = 0
    failures: dict[str, str] = field(default_factory=dict)
    """Why calls failed earlier in this run, for a later replay to report."""
    turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def conversation(self, sample_id: str, repeat: int, sampling: Sampling) -> "Conversation":
        seed = item_seed(sampling.seed, sample_id, repeat)
        return Conversation(self, sample_id, repeat, replace(sampling, seed=seed))


@dataclass
class Conversation:
    """The calls of one item and repeat."""

    caller: Caller
    sample_id: str
    repeat: int
    sampling: Sampling
    requests: list[Request] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    missed: bool = False
    """Whether a replay found no reply to one of the calls."""
    untried: bool = False
    """Whether nobody is known to have made that call."""

    async def ask(
        self,
        *messages: Message,
        choices: Mapping[str, str] | None = None,
        check: Callable[[Reply], bool] | None = None,
    ) -> Reply:
        caller = self.caller
        request = Request(
            _with_system(messages, caller.system_prompt), self.sampling, choices or {}
        )
        self.requests.append(request)
        try:
            key = await self._key(request)
            if not (reply := self._saved(key, check)):
                # Repeats with one answer ask the judge the same thing, which is paid for once.
                async with caller.turns.setdefault(key, asyncio.Lock()):
                    reply = self._saved(key, check) or await self._call(key, request, check)
        except ImageError as error:
            raise CallFailed(str(error)) from error
        except RunStopped as error:
            caller.gate.stop.set(str(error))
            raise CallFailed(f"the run stopped: {error}") from error
        self.replies.append(reply)
        return reply

    def _saved(self, key: str, check: Callable[[Reply], bool] | None) -> Reply | None:
        reply = self.caller.store.find(key)
        return reply if reply and (check is None or check(reply)) else None

    async def _key(self, request: Request) -> str:
        arguments = (self.caller.gate.model.identity, self.sample_id, self.repeat, request)
        if request.images:
            return await asyncio.to_thread(call_key, *arguments)
        return call_key(*arguments)

    async def _call(
        self, key: str, request: Request, check: Callable[[Reply], bool] | None
    ) -> Reply:
        caller = self.caller
        if caller.replay_only:
            self.missed = True
            why = caller.failures.get(key) or caller.store.failures.get(key)
            self.untried |= why is None
            raise CallFailed(why or "no reply is saved yet")
        repeats_itself = caller.gate.model.holds_weights and not request.sampling.temperature
        retries = 0 if repeats_itself else min(UNREADABLE_RETRIES, caller.gate.max_retries)
        about = {"role": caller.role, "id": self.sample_id, "repeat": self.repeat}
        for attempt in range(retries + 1):
            sampling = replace(request.sampling, seed=request.sampling.seed + attempt)
            try:
                reply = await caller.gate.generate(replace(request, sampling=sampling))
            except CallFailed as error:
                caller.failures[key] = str(error)
                raise
            caller.calls_made += 1
            usable = check is None or check(reply)
            first = caller.store.save(key, reply, about, usable=usable)
            if usable:
                return first if check is None or check(first) else reply
            if reply.finish == "rejected":
                break
        cause = {"stop": "was not in the form asked for", "length": "hit the token limit"}
        problem = f"the {caller.role}'s reply {cause.get(reply.finish, 'was a refusal')}"
        caller.failures[key] = problem
        raise CallFailed(problem, reply.text)


def _with_system(messages: tuple[Message, ...], prompt: str | None) -> tuple[Message, ...]:
    """Chat templates take one system turn, so the user's joins a benchmark's own."""
    if not prompt:
        return messages
    if messages[0].role == "system":
        return (Message("system", (f"{prompt}\n\n{messages[0].text}",)), *messages[1:])
    return (Message("system", (prompt,)), *messages)
