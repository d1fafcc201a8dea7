"""Between the loop and an engine: how many calls go at once, and which are tried again."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from medgauge.models.base import Model
from medgauge.utils.errors import (
    CallFailed,
    RequestRefused,
    RunStopped,
    Throttled,
    TransientError,
    Unreachable,
    Unsupported,
)
from medgauge.utils.types import Reply, Request

FIRST_WAIT = 0.5
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 600.0
PROBE_SECONDS = 5.0
"""A wrong key is refused at once, so a first call that takes longer need not hold up the rest."""
NEVER_REACHED_SECONDS = 1.0
LOST_SECONDS = 8.0
HOPELESS_CALLS = 50
HOPELESS_REFUSALS = 1000
"""From a model that has answered. They cost nothing, and like items often stand together."""


class NotSent(CallFailed):
    """The run had stopped before the call's turn came."""


class Stop:
    """Shared by all the models of a run. Once it is set, no new call goes out."""

    def __init__(self, announce: Callable[[str], None]) -> None:
        self.reason: str | None = None
        self.rerun_may_help = False
        """Whether the same command may get further: past the stop, or else with a failed call."""
        self.unsupported: Unsupported | None = None
        self._announce = announce
        self._event = asyncio.Event()

    def set(self, reason: str, *, rerun_may_help: bool = False) -> None:
        if self.reason is None:
            self.reason, self.rerun_may_help = reason, rerun_may_help
            self._event.set()
            self._announce(reason)

    def by(self, error: RunStopped) -> CallFailed:
        """Stops the run, and gives the failure of the call that met the error."""
        if isinstance(error, Unsupported) and self.reason is None:
            self.unsupported = error
        self.set(str(error), rerun_may_help=error.rerun_may_help)
        return CallFailed(f"the run stopped: {error}")

    def note_transient_failure(self) -> None:
        self.rerun_may_help |= self.reason is None

    def check(self) -> None:
        if self.reason is not None:
            raise NotSent(f"the run stopped: {self.reason}")

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._event.wait(), seconds)


class Limiter:
    def __init__(self, model: Model, max_retries: int, stop: Stop) -> None:
        self.model = model
        self.send: Callable[[Request], Awaitable[Reply]] = model.generate
        """A budget puts itself in between."""
        self.max_retries = max_retries
        self.stop = stop
        self.retries = 0
        self.known_to_work = False
        """Whether the model has given a reply, in this run or an earlier one."""
        # One call goes first, so that a wrong key or address costs one request.
        self._probing = not model.holds_weights
        self._limit = 1.0 if self._probing else float(model.concurrency)
        self._in_flight = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._lowered_at = 0.0
        self._reached = False
        self._unreachable_since: float | None = None
        self._failed_in_a_row = 0
        self._answered = False
        self._unanswered_retries = 0
        self._first_fault: float | None = None

    async def generate(self, request: Request, *, failed_before: bool = False) -> Reply:
        """A request that has `failed_before` says nothing of the server by failing again."""
        attempt = 0
        while True:
            try:
                reply = await self._attempt(request)
            except TransientError as fault:
                if attempt == self.max_retries:
                    self.stop.note_transient_failure()
                    self._note_failure(fault, counts=not failed_before)
                    raise CallFailed(f"{fault}, after {attempt + 1} tries") from None
                self.retries += 1
                if not failed_before:
                    self._note_retry(fault)
                await self.stop.sleep(wait_after(fault, attempt))
                attempt += 1
            except NotSent as error:
                raise (CallFailed(str(error)) if attempt and self.stop.reason else error) from None
            except CallFailed as error:
                if isinstance(error.__cause__, OSError):  # A user's function lost its service.
                    self.stop.note_transient_failure()
                self._note_failure(error, counts=not failed_before)
                raise
            else:
                self._failed_in_a_row = 0
                self._answered = self.known_to_work = True
                return reply

    async def _attempt(self, request: Request) -> Reply:
        await self._enter()
        started = time.monotonic()
        try:
            self.stop.check()
            if self._probing:
                asyncio.get_running_loop().call_later(PROBE_SECONDS, self._open)
            reply = await self.send(request)
        except RunStopped as error:
            raise self.stop.by(error) from None
        except RequestRefused:
            self._note_reached()
            raise
        except Unreachable as fault:
            self._note_unreachable(fault)
            raise
        except TransientError as fault:
            self._note_reached()
            if isinstance(fault, Throttled) and started > self._lowered_at:
                # The calls that were already out when the limit fell say nothing of the new one.
                self._limit = max(1.0, 0.7 * self._limit)
                self._lowered_at = time.monotonic()
            raise
        else:
            self._note_reached()
            self._limit = min(self.model.concurrency, self._limit + min(0.25, 2 / self._limit))
            return reply
        finally:
            self._in_flight -= 1
            self._admit()

    def _note_reached(self) -> None:
        self._reached = True
        self._unreachable_since = None
        self._open()

    def _note_unreachable(self, fault: Unreachable) -> None:
        now = time.monotonic()
        self._unreachable_since = self._unreachable_since or now
        patience = LOST_SECONDS if self._reached else NEVER_REACHED_SECONDS
        if now - self._unreachable_since >= patience or not self.max_retries:
            reason = f"{fault}. Check the base URL, and that the server is running."
            self.stop.set(reason, rerun_may_help=True)

    def _note_retry(self, fault: TransientError) -> None:
        """An outage in mid-run is waited out. A server that has never answered is not."""
        if self._answered or isinstance(fault, Throttled) or fault.retry_after:
            return
        self._first_fault = self._first_fault or time.monotonic()
        self._unanswered_retries += 1
        long_enough = time.monotonic() - self._first_fault > LOST_SECONDS
        if long_enough and self._unanswered_retries >= HOPELESS_CALLS:
            reason = f"No call has been answered yet ({fault}). Check the server."
            self.stop.set(reason, rerun_may_help=True)

    def _note_failure(self, fault: Exception, *, counts: bool) -> None:
        self._failed_in_a_row += counts
        patient = self.known_to_work and isinstance(fault, RequestRefused)
        if self._failed_in_a_row >= (HOPELESS_REFUSALS if patient else HOPELESS_CALLS):
            # The next run starts with the items that this one did not reach.
            may_pass = self.known_to_work or isinstance(fault, TransientError)
            reason = f"{self._failed_in_a_row} calls in a row failed. The last: {fault}"
            self.stop.set(reason, rerun_may_help=may_pass)

    def _open(self) -> None:
        if self._probing:
            self._probing = False
            self._limit = self.model.concurrency
            self._admit()

    async def _enter(self) -> None:
        """A semaphore whose size can change."""
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._in_flight -= 1
                self._admit()
            raise

    def _admit(self) -> None:
        while self._queue and self._in_flight < int(self._limit):
            turn = self._queue.popleft()
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)


def wait_after(fault: TransientError, attempt: int) -> float:
    """Jitter keeps the calls that failed together from coming back together."""
    jitter = random.uniform(1.0, 1.25)
    if fault.retry_after is not None:
        return min(fault.retry_after, LONGEST_RETRY_AFTER) * jitter
    longest = 2.0 if isinstance(fault, Unreachable) else LONGEST_WAIT
    return min(FIRST_WAIT * (1 << min(attempt, 10)), longest) * jitter
