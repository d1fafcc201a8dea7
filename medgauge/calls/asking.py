"""From one request to its reply: the keys that it may be saved under, and its token limit."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from medgauge.calls import cut_off
from medgauge.calls.caller import Caller
from medgauge.calls.key import call_key
from medgauge.utils.types import Check, Message, Reply, Request

Turns = tuple[Message, ...]


@dataclass(slots=True)
class Asking:
    caller: Caller
    request: Request
    repeat: int
    seed_of: Callable[[Request], int]
    check: Check | None = None
    former_ids: Sequence[str] = ()
    former_turns: Turns = ()
    _keyed: tuple[str, Request] | None = field(default=None, init=False)

    async def key(self) -> str:
        self._keyed = await self._seeded_and_keyed(self.request)
        return self._keyed[0]

    async def finished_reply(self, *, unanswered: bool) -> Reply:
        """Each limit is a call of its own, so a reply that an earlier run finished is found."""
        first = limit = self.request.sampling.max_new_tokens
        reply = await self._reply(self.request, unanswered)
        while larger := self.next_limit(reply, limit, unanswered=unanswered):
            sampling = replace(self.request.sampling, max_new_tokens=larger)
            longer = await self._reply(replace(self.request, sampling=sampling), unanswered)
            reply, limit = _with_tokens_of(reply, longer), larger
        if limit == first:
            return reply
        note = f"the reply was cut off at {first} tokens, and asked for again with up to {limit}"
        return replace(reply, notes=[*reply.notes, note])

    def next_limit(self, reply: Reply, limit: int, *, unanswered: bool) -> int | None:
        if reply.finish != "length" or not self.caller.may_raise_limit:
            return None
        if self.check and self.check(reply):
            return None
        local = self.caller.limiter.model.holds_weights
        unanswered |= self.check is not None
        return cut_off.next_limit(reply, limit, local=local, unanswered=unanswered)

    async def _reply(self, request: Request, unanswered: bool) -> Reply:
        def usable(reply: Reply) -> bool:
            limit = request.sampling.max_new_tokens
            passes = self.check is None or self.check(reply)
            return passes or bool(self.next_limit(reply, limit, unanswered=unanswered))

        known = self._keyed if request is self.request else None
        key, seeded = known or await self._seeded_and_keyed(request)
        if (self.former_ids or self.former_turns) and not self.caller.saved(key, usable):
            for former in self._former(request):
                former_key, _ = await self._seeded_and_keyed(former)
                if reply := self.caller.saved(former_key, usable):
                    return reply
        return await self.caller.reply(key, seeded, self.repeat, self.check and usable)

    def _former(self, request: Request) -> Iterator[Request]:
        for item in (request.id, *self.former_ids):
            for turns in filter(None, (request.messages, self.former_turns)):
                if (item, turns) != (request.id, request.messages):
                    yield replace(request, id=item, messages=turns)

    async def _seeded_and_keyed(self, request: Request) -> tuple[str, Request]:
        request = replace(request, sampling=replace(request.sampling, seed=self.seed_of(request)))
        arguments = (self.caller.limiter.model.identity, self.repeat, request)
        if any(not isinstance(part, str) for turn in request.messages for part in turn.parts):
            return await asyncio.to_thread(call_key, *arguments), request  # It reads the images.
        return call_key(*arguments), request


def _with_tokens_of(cut: Reply, longer: Reply) -> Reply:
    """Both were paid for."""
    return replace(
        longer,
        prompt_tokens=cut.prompt_tokens + longer.prompt_tokens,
        completion_tokens=cut.completion_tokens + longer.completion_tokens,
        token_details=dict(Counter(cut.token_details) + Counter(longer.token_details)),
    )
