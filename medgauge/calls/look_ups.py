"""Answers from outside the models, such as a record server's, saved in the store like replies."""

from collections.abc import Awaitable, Callable
from itertools import count

from medgauge.calls.caller import Caller, NotSaved
from medgauge.calls.retries import wait_after
from medgauge.utils.errors import CallFailed, RunStopped, TransientError, Unreachable
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Reply

LOOK_UP = "look_up"
UNREACHABLE_RETRIES = 2
"""A wrong address should end the run in seconds."""


async def look_up(caller: Caller, item: str, name: str, fetch: Callable[[], Awaitable[str]]) -> str:
    """It has the retries of the caller's model. No model shapes it, so none is in its key."""
    key = digest([LOOK_UP, item, name])
    if saved := caller.saved(key, None):
        return saved.text
    if caller.replay_only:
        raise NotSaved(caller.failures.get(key) or caller.store.failures.get(key))
    try:
        text = await _retried(caller, fetch)
    except CallFailed as error:
        caller.failures[key] = str(error)
        raise
    return caller.store.save(key, Reply(text), {"role": LOOK_UP, "id": item}).text


async def _retried(caller: Caller, fetch: Callable[[], Awaitable[str]]) -> str:
    stop, retries, attempts = caller.limiter.stop, caller.limiter.max_retries, count()
    while True:
        attempt = next(attempts)
        stop.check()
        try:
            return await fetch()
        except TransientError as fault:
            if isinstance(fault, Unreachable) and attempt >= min(retries, UNREACHABLE_RETRIES):
                raise RunStopped(str(fault), rerun_may_help=True) from None
            if attempt >= retries:
                stop.note_transient_failure()
                raise CallFailed(f"{fault}, after {attempt + 1} tries") from None
            await stop.sleep(wait_after(fault, attempt))
