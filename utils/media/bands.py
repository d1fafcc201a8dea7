"""Keeping the memory for a huge picture close to that of the picture itself."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import PIL.Image

BAND_PIXELS = 2**20
HUGE_PIXELS = 25_000_000

_ONE_AT_A_TIME = threading.RLock()


def room_for(size: tuple[int, int]) -> AbstractContextManager[object]:
    """To hold while a picture of this size is in memory. Huge ones take turns."""
    return _ONE_AT_A_TIME if size[0] * size[1] > HUGE_PIXELS else nullcontext()


def row_ranges(width: int, height: int) -> Iterator[slice]:
    step = max(1, BAND_PIXELS // max(1, width))
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def bands(picture: PIL.Image.Image) -> Iterator[PIL.Image.Image]:
    """Copies of about a megapixel each, from the top down."""
    for rows in row_ranges(*picture.size):
        yield picture.crop((0, rows.start, picture.width, rows.stop))


def stacked(parts: Iterable[PIL.Image.Image], size: tuple[int, int]) -> PIL.Image.Image:
    """The picture of which these are the bands."""
    import PIL.Image

    whole, top = None, 0
    for part in parts:
        if part.size == size:
            return part
        whole = whole or PIL.Image.new(part.mode, size)
        whole.paste(part, (0, top))
        top += part.height
    return whole or PIL.Image.new("L", size)
