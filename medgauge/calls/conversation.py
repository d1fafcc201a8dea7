"""The calls of one item and repeat, in every role. This is what a benchmark holds as a Chat."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from medgauge.calls.asking import Asking, Turns
from medgauge.calls.caller import Caller, NotSaved
from medgauge.calls.images import within_pixels
from medgauge.calls.look_ups import look_up
from medgauge.calls.volumes import unfolded, with_folded_sizes
from medgauge.models.local.plain_text import as_plain_text
from medgauge.utils.errors import CallFailed, ImageError, RunStopped, SettingsError
from medgauge.utils.io.hashing import digest
from medgauge.utils.names import did_you_mean
from medgauge.utils.types import Check, Message, Reply, Request, Role, Sampling, Tool, system
from medgauge.utils.types.records import MODEL, Call, is_juror


def item_seed(seed: int, sample_id: str, repeat: int) -> int:
    """One seed for all items would give their first tokens the same luck."""
    return int(digest([seed, sample_id, repeat])[:7], 16)


def _seed(draws: Sequence[int], request: Request) -> int:
    seed = request.sampling.seed
    for draw in draws:
        seed = item_seed(seed, request.id, draw)
    return seed


@dataclass(slots=True)
class Exchange:
    role: str
    request: Request | None
    """None for a reply that another program asked for."""
    reply: Reply | None = None


@dataclass
class Conversation:
    callers: Mapping[str, Caller]
    sampling: Mapping[str, Sampling]
    """Of each role that takes part."""
    sample_id: str
    repeat: int
    former_ids: Sequence[str] = ()
    """Under which an earlier release saved the item's replies."""
    opening: Sequence[Message] = ()
    """Goes before each request to the tested model."""
    unanswered: bool = False
    """Whether the item's replies are known to be cut off before an answer."""
    could_write_on: bool = False
    """Whether a reply would then be asked for again, with a larger limit."""
    exchanges: list[Exchange] = field(default_factory=list)
    """In the order in which they were asked."""
    missed: set[str] = field(default_factory=set)
    """The roles for which a replay found no reply."""
    untried: bool = False
    """Whether nobody is known to have made such a call."""
    _asked: Counter[str] = field(default_factory=Counter)

    def role(self, name: str) -> "RoleChat":
        if name not in self.sampling:
            raise SettingsError(
                f"It asks for the role {name}.{did_you_mean(name, self.sampling)} List a role in "
                "the kind's `model_roles`, and count the judge's calls in `most_calls`."
            )
        return RoleChat(self, name)

    def replies(self, role: str) -> list[Reply]:
        return [each.reply for each in self.exchanges if each.reply and each.role == role]

    def requests(self, role: str) -> list[Request]:
        return [each.request for each in self.exchanges if each.request and each.role == role]

    async def send(
        self,
        role: str,
        request: Request,
        check: Check | None,
        *,
        fresh: bool,
        formerly: Sequence[Message] = (),
    ) -> Reply:
        self.exchanges.append(exchange := Exchange(role, request))
        with self.noting_failures(role):
            exchange.reply = await self._reply(role, request, check, fresh, tuple(formerly))
        return exchange.reply

    @contextmanager
    def noting_failures(self, role: str) -> Iterator[None]:
        try:
            yield
        except NotSaved as error:
            self.missed.add(role)
            self.untried |= error.untried
            raise
        except ImageError as error:
            raise CallFailed(str(error)) from error
        except RunStopped as error:
            raise self.callers[role].limiter.stop.by(error) from error

    async def _reply(
        self, role: str, whole: Request, check: Check | None, fresh: bool, formerly: Turns
    ) -> Reply:
        caller, request = self.callers[role], whole
        if caller.limiter.model.answers_by_id:
            return await caller.limiter.model.generate(request)
        if caller.max_pixels and whole.images:
            request = await asyncio.to_thread(within_pixels, whole, caller.max_pixels)
        # Repeats that give the same answer share one verdict.
        repeat = 0 if is_juror(role) else self.repeat
        asking = Asking(
            caller, request, repeat, partial(_seed, [repeat]), check, self.former_ids, formerly
        )
        key = await asking.key()
        earlier, self._asked[key] = self._asked[key], self._asked[key] + 1
        if earlier and fresh:
            asking = replace(asking, seed_of=partial(_seed, [repeat, earlier]))
        # A patient who said more because the model was cut off would make it another dialogue.
        reply = await asking.finished_reply(unanswered=self.unanswered and role == MODEL)
        if reply.finish == "length" and role == MODEL and not self.unanswered:
            limit = request.sampling.max_new_tokens
            self.could_write_on |= bool(asking.next_limit(reply, limit, unanswered=True))
        if request is not whole and request.images != whole.images:
            note = f"images were shrunk to at most {caller.max_pixels} pixels"
            sizes = [image.size() for image in request.images]
            return replace(
                reply, image_sizes=reply.image_sizes or sizes, notes=[*reply.notes, note]
            )
        return reply

    def transcript(self) -> list[Call]:
        """A dialogue sends all its turns again at every call, and here each stands once."""
        calls: list[Call] = []
        so_far: dict[str, list[tuple[Role, str]]] = {}
        for each in self.exchanges:
            if each.request is None:
                continue
            turns = [(message.role, message.written) for message in each.request.messages]
            known = so_far.get(each.role, [])
            start = len(known) if _goes_on(turns, known) else 0
            response = each.reply.message.written if each.reply else None
            so_far[each.role] = [*turns, ("assistant", response or "")]
            calls.append(
                {
                    "role": each.role,
                    "continues": start > 0,
                    "messages": [{"role": role, "content": text} for role, text in turns[start:]],
                    "response": response,
                }
            )
        return calls


def _goes_on(turns: Sequence[tuple[Role, str]], known: Sequence[tuple[Role, str]]) -> bool:
    """`known` ends with a reply, which may be sent back without its thinking."""
    last = len(known) - 1
    if not 0 <= last < len(turns) or turns[:last] != known[:last]:
        return False
    return turns[last][0] == "assistant" and turns[last][1] in known[last][1]


@dataclass(frozen=True)
class RoleChat:
    conversation: Conversation
    name: str

    def role(self, name: str) -> "RoleChat":
        return self.conversation.role(name)

    async def ask(
        self,
        *messages: Message,
        choices: Mapping[str, str] | None = None,
        check: Check | None = None,
        tools: Sequence[Tool] = (),
        top_logprobs: int = 0,
        fresh: bool = True,
        formerly: Sequence[Message] = (),
        stop: Sequence[str] = (),
    ) -> Reply:
        request = self._request(
            messages, choices=choices, tools=tools, top_logprobs=top_logprobs, stop=stop
        )
        if formerly:
            formerly = self._request(tuple(formerly)).messages
        item = self.conversation
        reply = await item.send(self.name, request, check, fresh=fresh, formerly=formerly)
        able = item.callers[self.name].limiter.model.capabilities
        opening = item.opening if self.name == MODEL else ()
        return with_folded_sizes(reply, (*opening, *messages), able)

    async def loglikelihoods(
        self, *messages: Message, continuations: Sequence[str]
    ) -> Sequence[float]:
        request = self._request(messages, continuations=continuations)
        reply = await self.conversation.send(self.name, request, None, fresh=False)
        return reply.loglikelihoods

    async def look_up(self, name: str, fetch: Callable[[], Awaitable[str]]) -> str:
        item = self.conversation
        with item.noting_failures(self.name):
            return await look_up(item.callers[self.name], item.sample_id, name, fetch)

    def _request(
        self,
        messages: tuple[Message, ...],
        *,
        choices: Mapping[str, str] | None = None,
        tools: Sequence[Tool] = (),
        continuations: Sequence[str] = (),
        top_logprobs: int = 0,
        stop: Sequence[str] = (),
    ) -> Request:
        item = self.conversation
        caller = item.callers[self.name]
        if item.opening and self.name == MODEL:
            messages = _one_system_turn((*item.opening, *messages))
        able = caller.limiter.model.capabilities
        messages = tuple([unfolded(message, able) for message in messages])
        request = Request(
            _with_system(messages, caller.system_prompt),
            item.sampling[self.name],
            choices or {},
            tuple(tools),
            tuple(continuations),
            top_logprobs,
            item.sample_id,
            tuple(stop),
        )
        return as_plain_text(request) if caller.limiter.model.plain_text else request


def _one_system_turn(messages: Turns) -> Turns:
    """An item and each of its examples may bring one, and chat templates take only the first."""
    texts = dict.fromkeys(message.text for message in messages if message.role == "system")
    others = tuple(message for message in messages if message.role != "system")
    return (system("\n\n".join(texts)), *others) if texts else others


def _with_system(messages: tuple[Message, ...], prompt: str | None) -> tuple[Message, ...]:
    """Chat templates take one system turn, so the user's joins a benchmark's own."""
    if not prompt:
        return messages
    if messages[0].role == "system":
        return (system(f"{prompt}\n\n{messages[0].text}"), *messages[1:])
    return (system(prompt), *messages)
