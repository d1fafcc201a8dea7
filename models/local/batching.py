"""Turns waiting calls into batches for an engine that works on a thread of its own."""

import asyncio
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from medgauge.models.base import Model
from medgauge.models.local.videos import tokens_a_pair
from medgauge.utils.types import Reply, Request

# Rough sizes, good enough for sorting requests and for keeping a batch within its budget.
CHARACTERS_A_TOKEN = 4
TOKENS_AN_IMAGE = 1000
NO_LIMIT = 2**31
LULL_SECONDS = 0.02
"""Calls come in bursts. A batch that is not full waits until none has come for so long."""
_LOADING = threading.Lock()
"""transformers changes torch's global state while it loads, so two roles must not load at once."""


class Call:
    """A request, and the way to answer it from the engine's thread."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.future: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self.answered = False
        self.size = len(request.text) // CHARACTERS_A_TOKEN + TOKENS_AN_IMAGE * len(request.images)
        self.size += sum(tokens_a_pair(video) * len(video.frames) // 2 for video in request.videos)

    def answer(self, result: Reply | Exception) -> None:
        if not self.answered:
            self.answered = True
            with suppress(RuntimeError):  # The loop is closed after an interrupt.
                self.future.get_loop().call_soon_threadsafe(self._resolve, result)

    def _resolve(self, result: Reply | Exception) -> None:
        if self.future.done():
            return
        if isinstance(result, Exception):
            self.future.set_exception(result)
        else:
            self.future.set_result(result)


@contextmanager
def failing_together(calls: Sequence[Call]) -> Iterator[None]:
    """An error on an engine's thread would otherwise leave its callers waiting for ever."""
    try:
        yield
    except Exception as error:  # noqa: BLE001 - each caller raises it
        for call in calls:
            call.answer(error)


class BatchedModel(Model):
    holds_weights = True
    max_rows: int
    token_budget: int
    """For a batch's prompts, with their padding."""
    pads = True
    """If not, calls keep their order, in which those about one image come together."""
    padding_budget = NO_LIMIT
    cache_budget = NO_LIMIT
    """For its prompts and the longest replies that they may get."""
    context = NO_LIMIT

    def __init__(self) -> None:
        self.closing = threading.Event()
        self._waiting: list[Call] = []
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def run_batch(self, calls: Sequence[Call]) -> None:
        """Answer every call, each as soon as it is finished. Return early once `closing` is set."""

    @abstractmethod
    def unload(self) -> None: ...

    def serve(self) -> None:
        """Answer calls until `closing` is set."""
        while batch := self._next_batch():
            with failing_together(batch):
                self.run_batch(batch)

    async def generate(self, request: Request) -> Reply:
        self.require_capabilities(request)
        call = Call(request)
        with self._changed:
            self._waiting.append(call)
            self._changed.notify()
        if self._thread is None:
            self.closing.clear()
            self._thread = threading.Thread(target=self._work, name="engine", daemon=True)
            self._thread.start()
        return await call.future

    async def close(self) -> None:
        with self._changed:
            self.closing.set()
            self._changed.notify()
        # Polling, unlike a join on another thread, can be given up when the user interrupts.
        while self._thread is not None and self._thread.is_alive():
            await asyncio.sleep(0.05)
        self._thread = None

    def _work(self) -> None:
        try:
            with _LOADING:
                self.load()
            self.serve()
        except Exception as error:  # noqa: BLE001 - each caller raises it
            while batch := self._next_batch():
                for call in batch:
                    call.answer(error)
        self.unload()

    def _next_batch(self) -> list[Call]:
        """The oldest call, so that none starves, and those nearest to it in size."""
        with self._changed:
            if not self._gather():
                return []
            oldest = self._waiting[0]
            batch: list[Call] = []
            nearest = sorted(self._waiting, key=lambda call: abs(call.size - oldest.size))
            for call in nearest if self.pads else self._waiting:
                if batch and not self._fits([*batch, call]):
                    break
                batch.append(call)
            taken = set(batch)
            self._waiting = [call for call in self._waiting if call not in taken]
            return batch

    def _gather(self) -> bool:
        """Waits for calls, and is false once the model is closing."""
        still_coming = True
        while not self.closing.is_set():
            self._waiting = [call for call in self._waiting if not call.future.cancelled()]
            full = len(self._waiting) >= min(self.max_rows, self.concurrency)
            if full or (self._waiting and not still_coming):
                return True
            still_coming = self._changed.wait(LULL_SECONDS if self._waiting else None)
        return False

    def _fits(self, batch: Sequence[Call]) -> bool:
        longest = max(call.size for call in batch)
        writing = [call.request for call in batch if not call.request.continuations]
        reply = max((request.sampling.max_new_tokens for request in writing), default=0)
        padding = sum(longest - call.size for call in batch)
        return (
            len(batch) <= self.max_rows
            and len(batch) * longest <= self.token_budget
            and (not self.pads or padding <= self.padding_budget)
            and len(batch) * min(longest + reply, self.context) <= self.cache_budget
        )
