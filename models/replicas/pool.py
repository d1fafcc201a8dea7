"""Shares calls among the replicas, and mends what the loss of one breaks."""

import asyncio
import itertools
import pickle
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from medgauge.models.base import Identity
from medgauge.models.replicas.cluster import LOOK_SECONDS, Cluster, ReplicaLost
from medgauge.models.replicas.process import Description
from medgauge.utils.errors import CallFailed, RunStopped
from medgauge.utils.types import Reply, Request

LOSSES_IN_COMPANY = 2
"""One loss is bad luck. After two, a call runs alone, so that a third is its own doing."""
HOPELESS_CRASHES = 5


@dataclass(frozen=True)
class Layout:
    """What each replica must be, and where it may run."""

    recipe: bytes
    description: Description
    environments: Sequence[Mapping[str, str]]
    """One for each replica."""
    usable: Callable[[str], bool]
    """Whether the worker at this address may see the data."""


@dataclass
class _Call:
    number: int
    message: bytes
    answer: asyncio.Future[Reply]
    losses: int = 0
    lost_at: set[int] = field(default_factory=set)
    """The places of the replicas that died with it."""

    @property
    def suspect(self) -> bool:
        return self.losses >= LOSSES_IN_COMPANY


@dataclass(eq=False)
class _Replica:
    worker: str
    task: asyncio.Task[None] = field(init=False)
    started: bool = False
    held: dict[int, _Call] = field(default_factory=dict)
    unsent: asyncio.Queue[bytes] = field(default_factory=asyncio.Queue)


def require_same(worker: str, theirs: Identity, ours: Identity, whose: str) -> None:
    for key in sorted(theirs.keys() | ours.keys()):
        if theirs.get(key) != ours.get(key):
            raise RunStopped(
                f"The model on the worker {worker} differs from {whose}: its {key} is "
                f"{theirs.get(key)}, not {ours.get(key)}. Give all the same files (copy with "
                "`rsync -a`) and the same kind of device."
            )


class Pool:
    def __init__(self, layout: Layout, say: Callable[[str], None]) -> None:
        self.layout, self.say = layout, say
        self._numbers = itertools.count()
        self._waiting: deque[_Call] = deque()
        self._replicas: dict[int, _Replica] = {}
        self._crashes_in_a_row = 0
        self._failure: Exception | None = None

    async def generate(self, request: Request) -> Reply:
        if self._failure:
            raise self._failure
        number, answer = next(self._numbers), asyncio.get_running_loop().create_future()
        self._waiting.append(_Call(number, pickle.dumps((number, request)), answer))
        self._hand_out()
        reply: Reply = await answer
        return reply

    def fail(self, error: Exception) -> None:
        """Every call, now and later."""
        self._failure = self._failure or error
        held = [call for replica in self._replicas.values() for call in replica.held.values()]
        for call in (*self._waiting, *held):
            _settle(call, self._failure)

    async def keep_running(self, cluster: Cluster) -> None:
        """Replaces lost replicas, and takes on workers that come late. Ends only by an error."""
        try:
            while not self._failure:
                workers = await cluster.workers()
                self._clear_lost(workers)
                if not self._replicas:
                    workers = await cluster.some_workers(self.layout.usable)
                self._fill(cluster, list(filter(self.layout.usable, workers)))
                self._hand_out()
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            tasks = [replica.task for replica in self._replicas.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _fill(self, cluster: Cluster, workers: Sequence[str]) -> None:
        taken = {replica.worker for replica in self._replicas.values()}
        free = [worker for worker in workers if worker not in taken]
        for place, environment in enumerate(self.layout.environments):
            if free and place not in self._replicas:
                replica = self._replicas[place] = _Replica(free.pop(0))
                replica.task = asyncio.create_task(self._drive(cluster, replica, environment))

    def _clear_lost(self, workers: Sequence[str]) -> None:
        for place, replica in list(self._replicas.items()):
            if replica.worker in workers and not replica.task.done():
                continue
            replica.task.cancel()
            del self._replicas[place]
            calls = len(replica.held)
            self.say(f"The replica on {replica.worker} was lost, with {calls} call(s) in hand.")
            self._crashes_in_a_row += not replica.started and replica.worker in workers
            for call in replica.held.values():
                call.lost_at.add(place)
                if replica.started and call.suspect:
                    self._crashes_in_a_row += 1
                    _settle(call, CallFailed("this request ended each replica that it went to"))
                else:
                    call.losses += replica.started
                    self._waiting.appendleft(call)
        if self._crashes_in_a_row >= HOPELESS_CRASHES:
            raise RunStopped(
                "The replicas keep dying, with no reply between. Check their memory and their logs."
            )

    def _hand_out(self) -> None:
        """To the replica that holds least. One that is starting counts, or the first takes all."""
        open_ones = {
            place: replica
            for place, replica in self._replicas.items()
            if not (replica.task.done() or any(call.suspect for call in replica.held.values()))
        }
        while self._waiting:
            call = self._waiting[0]
            # A faulty worker's replica is always the emptiest, and would get the same calls back.
            places = (self._replicas.keys() - call.lost_at) or self._replicas.keys()
            choices = [item for item in open_ones.items() if item[0] in places]
            if not choices:
                return
            place, replica = min(choices, key=lambda item: (len(item[1].held), not item[1].started))
            if len(replica.held) >= (1 if call.suspect else self.layout.description.concurrency):
                return
            self._waiting.popleft()
            if not call.answer.done():
                replica.held[call.number] = call
                replica.unsent.put_nowait(call.message)
                if call.suspect:
                    del open_ones[place]

    async def _drive(
        self, cluster: Cluster, replica: _Replica, environment: Mapping[str, str]
    ) -> None:
        try:
            found = await cluster.start(replica.worker, self.layout.recipe, environment)
            wanted = self.layout.description.identity
            require_same(replica.worker, found.identity, wanted, "this run's")
            replica.started = True
            async with asyncio.TaskGroup() as both:
                both.create_task(self._send(cluster, replica))
                both.create_task(self._receive(cluster, replica))
        except* ReplicaLost:
            pass  # `_clear_lost` finds the task done.
        except* Exception as errors:  # noqa: BLE001 - each caller raises it
            self.fail(errors.exceptions[0])

    async def _send(self, cluster: Cluster, replica: _Replica) -> None:
        """All that is due goes in one message, since each costs the driver milliseconds."""
        while True:
            messages = [await replica.unsent.get()]
            messages += [replica.unsent.get_nowait() for _ in range(replica.unsent.qsize())]
            await cluster.send(replica.worker, messages)

    async def _receive(self, cluster: Cluster, replica: _Replica) -> None:
        while True:
            for number, result in await cluster.receive(replica.worker):
                self._crashes_in_a_row = 0
                _settle(replica.held.pop(number), result)
            self._hand_out()


def _settle(call: _Call, result: Reply | Exception) -> None:
    if call.answer.done():
        return
    if isinstance(result, Exception):
        call.answer.set_exception(result)
    else:
        call.answer.set_result(result)
