"""A caller for a run in rounds, which meets each of its calls again in every round."""

from collections import Counter
from dataclasses import dataclass, field

from medgauge.calls.batch.queue import Deferred, Queue
from medgauge.calls.budget import HeldBack
from medgauge.calls.caller import Caller
from medgauge.utils.errors import CallFailed, RunStopped
from medgauge.utils.types import Check, Reply, Request


@dataclass(frozen=True)
class BatchCaller(Caller):
    queue: Queue | None = None
    """None for a model that is asked directly."""
    given_up: dict[str, tuple[str, str | None]] = field(default_factory=dict)
    """Why each call failed, and its last reply, so that no later round pays for it again."""
    unsaved: dict[str, Reply] = field(default_factory=dict)
    """Replies whose key the store gives to an older one, which no longer passes the check."""
    tries: Counter[str] = field(default_factory=Counter)
    held_back: set[str] = field(default_factory=set)
    """The calls of this round for which --max_cost had no room."""

    async def _call(self, key: str, request: Request, repeat: int, check: Check | None) -> Reply:
        if key in self.given_up:
            raise CallFailed(*self.given_up[key])
        if key in self.unsaved:
            return self.unsaved[key]
        try:
            reply = await super()._call(key, request, repeat, check)
        except Deferred:
            raise
        except HeldBack:
            self.held_back.add(key)
            raise Deferred from None
        except CallFailed as error:
            self.given_up[key] = (str(error), error.last_reply)
            raise
        del self.tries[key]
        if check and not self.saved(key, check):
            self.unsaved[key] = reply
        return reply

    def _tries_made(self, key: str) -> int:
        return self.tries[key]

    async def _generate(self, key: str, request: Request) -> Reply:
        if self.queue is None:
            reply = await super()._generate(key, request)
        else:
            try:
                reply = await self.queue.reply(key, request)
            except OSError as error:
                raise unwritable(error) from error
        self.tries[key] += 1
        return reply


def unwritable(error: OSError) -> RunStopped:
    return RunStopped(
        f"Batch jobs cannot be kept in the output path ({error.strerror}). Free some space, or "
        "check the folder's permissions.",
        rerun_may_help=True,
    )
