"""How a run tells of its progress. What shows it lies outside the loop."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import Protocol

from medgauge.calls.retries import Limiter
from medgauge.utils.types import Record


class Progress(Protocol):
    def __call__(
        self, name: str, total: int, limiters: Collection[Limiter], *, scoring: bool
    ) -> AbstractContextManager[Callable[[Record | None], None]]:
        """What the context gives is called with each finished row, or None for other work."""
        ...
