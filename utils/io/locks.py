"""Locks between processes. The system frees them when their holder dies."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

log = logging.getLogger(__name__)


class Busy(Exception):
    """Another process holds the lock."""


@contextmanager
def holding(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Some network disks have no locks, and the work then goes on without one."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path, timeout=-1 if wait else 0))
        except Timeout:
            raise Busy from None
        except (OSError, NotImplementedError) as error:
            log.warning(
                "Warning: a file cannot be locked (%s), so do not run a command twice at once.",
                error,
            )
        yield
