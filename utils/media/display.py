"""From measured values to a picture for a screen."""

import math
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from medgauge.utils.media.limits import checked_size

Array = NDArray[Any]


def value_range(values: Array) -> tuple[float, float]:
    """Lowest and highest value. A flat picture is black, or white if it is above zero."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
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


def picture_of(pixels: Array, size: tuple[int, int]) -> PIL.Image.Image:
    return PIL.Image.fromarray(pixels).resize(size, PIL.Image.Resampling.BICUBIC).convert("RGB")
