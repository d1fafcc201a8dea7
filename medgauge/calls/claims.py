"""Keeps two processes on one output path from paying for the same calls."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from medgauge.calls.store import CallStore
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.locks import Busy, holding

log = logging.getLogger(__name__)

LOCKS = ".locks"
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Share:
    """The items of a benchmark that one process asks about."""

    name: str
    shard: int = 0
    shards: int = 1


@asynccontextmanager
async def claimed(share: Share, store: CallStore) -> AsyncIterator[None]:
    """Waits for any process that works on some of these items, and takes in what it saved."""
    folder, waited = store.folder.with_name(LOCKS), False
    while not (claim := _claim(share, folder)):
        if not waited:
            log.info("%s: another process is running it in %s. Waiting.", share.name, folder.parent)
        waited = True
        await asyncio.sleep(POLL_SECONDS * random.uniform(0.5, 1.5))
    with claim:
        store.refresh()
        yield


def _claim(share: Share, folder: Path) -> ExitStack | None:
    """The shards of one split share no item. Those of two different splits may."""
    name = digest(share.name)[:12]
    split = f"{name}-{share.shards}-"
    try:
        with ExitStack() as stack:
            stack.enter_context(holding(folder / f"{split}{share.shard}", wait=False))
            for other in folder.glob(f"{name}-*"):
                if not other.name.startswith(split):
                    with holding(other, wait=False):
                        pass
            return stack.pop_all()
    except Busy:
        return None
