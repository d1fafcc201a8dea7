"""From measured values to a picture for a screen."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from medgauge.utils.media.bands import row_ranges, stacked
from medgauge.utils.media.limits import checked_size

Array = NDArray[Any]


def array_bands(values: Array) -> Iterator[Array]:
    return (values[rows] for rows in row_ranges(values.shape[1], values.shape[0]))


def value_range(parts: Iterable[Array]) -> tuple[float, float]:
    """Lowest and highest value of all. A flat picture is black, or white if it is above zero."""
    finite = (part[np.isfinite(part)] for part in parts)
    ends = [float(end) for part in finite if part.size for end in (part.min(), part.max())]
    low, high = min(ends, default=0.0), max(ends, default=0.0)
    if low < high:
        return low, high
    return (0.0, high) if high > 0 else (0.0, 1.0)


def levels(values: Array, black: float, white: float) -> Array:
    """Values as 0 to 255, in a straight line from `black` to `white`. NaN is black."""
    scaled = (values.astype(np.float64) - black) * (255 / (white - black))
    np.nan_to_num(scaled, copy=False)
    return np.rint(scaled.clip(0, 255, out=scaled)).astype(np.uint8)


def square_size(width: int, height: int, aspect: float) -> tuple[int, int]:
    """The size on a screen of pixels that are `aspect` times as wide as high. Nothing shrinks."""
    checked_size(width, height)
    if not 0 < aspect < math.inf or math.isclose(aspect, 1, rel_tol=0.01):
        return width, height
    return checked_size(round(width * max(aspect, 1)), round(height * max(1 / aspect, 1)))


def picture_of(
    parts: Iterable[Array], shape: Sequence[int], size: tuple[int, int]
) -> PIL.Image.Image:
    """From the 8-bit bands of an array of this `shape`."""
    picture = stacked(map(PIL.Image.fromarray, parts), (shape[1], shape[0]))
    return in_rgb(picture, size)


def in_rgb(picture: PIL.Image.Image, size: tuple[int, int]) -> PIL.Image.Image:
    """Pillow would copy a picture that needs no change."""
    if picture.size != size:
        picture = picture.resize(size, PIL.Image.Resampling.BICUBIC)
    return picture if picture.mode == "RGB" else picture.convert("RGB")
