"""A user's own function as a model."""

import asyncio
import inspect
import traceback
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, get_args

from medgauge.models.base import Model, ModelSpec
from medgauge.models.custom.replies import as_reply
from medgauge.models.families import Family
from medgauge.models.local.plain_text import plain_text_mark
from medgauge.models.local.replies import cut_at_stop
from medgauge.utils.errors import CallFailed, MedgaugeError
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Capability, Reply, Request


class FunctionModel(Model):
    """The function takes a Request and returns text or a Reply. It may be async."""

    honours = ("chat_template",)
    capabilities = get_args(Capability)
    _threads: ThreadPoolExecutor | None = None

    def __init__(self, spec: ModelSpec, family: Family) -> None:
        if spec.function is None:
            raise ValueError("this engine needs a function")
        self.function = spec.function
        self.concurrency = spec.concurrency or 1
        self.plain_text = spec.options.chat_template is False
        # A function can change in ways that its source does not show, such as the weights that
        # it closes over. So its replies are reused only under a name that the user vouches for.
        self.identity = {
            "engine": "function",
            "model": spec.path or f"unnamed-{uuid.uuid4().hex}",
            "source": _source_hash(spec.function),
            **plain_text_mark(self),
        }

    async def generate(self, request: Request) -> Reply:
        # The loop's own pool is small, and would cap --concurrency.
        self._threads = self._threads or ThreadPoolExecutor(self.concurrency)
        loop = asyncio.get_running_loop()
        result = await loop.run_in_executor(self._threads, self._call, request)
        if inspect.isawaitable(result):
            with _failing_alone():
                result = await result
        return cut_at_stop(as_reply(result, request), request.stop)

    def _call(self, request: Request) -> Any:
        # In the thread, since a future cannot carry a StopIteration and would never finish.
        with _failing_alone():
            return self.function(request)

    async def close(self) -> None:
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
            self._threads = None


@contextmanager
def _failing_alone() -> Iterator[None]:
    """The user's code often wraps a service, so its error is one item's fault."""
    try:
        yield
    except MedgaugeError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise CallFailed(f"{place.filename}, line {place.lineno} raised {error!r}") from error


def _source_hash(function: Callable[..., Any]) -> str | None:
    with suppress(OSError, TypeError):  # Built-ins and interactive input have no source.
        return digest(inspect.getsource(function))
    return None
