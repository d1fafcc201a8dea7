"""NumPy's .npy files. They hold no geometry, so slices are shown as they are stored."""

import io
import tokenize
from collections.abc import Iterator, Sequence

import numpy as np
import PIL.Image

from medgauge.utils.errors import ImageError
from medgauge.utils.media.display import Array, array_bands, levels, picture_of, value_range
from medgauge.utils.media.formats import Source
from medgauge.utils.media.limits import checked_index, checked_size
from medgauge.utils.media.volumes.layout import Layout, Plane

DAMAGE = (ValueError, EOFError, OverflowError, TypeError, SyntaxError, tokenize.TokenError)


def size(source: Source, index: int | None) -> tuple[int, int]:
    height, width = _slice(_slices(source), index).shape[:2]
    return checked_size(width, height)


def load(source: Source, index: int | None) -> PIL.Image.Image:
    values = _slice(_slices(source), index)
    window = (0, 255) if values.dtype == np.uint8 else value_range(array_bands(values))
    greys = (levels(band, *window) for band in array_bands(values))
    return picture_of(greys, values.shape, (values.shape[1], values.shape[0]))


def layout(source: Source) -> Layout:
    return Layout(range(len(_slices(source))))


def planes(source: Source, indexes: Sequence[int]) -> Iterator[Plane]:
    slices = _slices(source)
    for index in indexes:
        values = np.array(_slice(slices, index))
        shown_size = values.shape[1], values.shape[0]
        if values.ndim == 3:
            yield Plane(shown_size, None, np.asarray(load(source, index)))
        else:
            own = values if values.dtype == np.uint8 else None
            yield Plane(shown_size, values.astype(np.float32), own)


def _slice(slices: Array, index: int | None) -> Array:
    count = len(slices)
    return np.asarray(slices[checked_index(count // 2 if index is None else index, count, "slice")])


def _slices(source: Source) -> Array:
    """As (slice, row, column), or with colours last. A file is mapped, and not read."""
    stored = (
        np.load(io.BytesIO(source), allow_pickle=False)
        if isinstance(source, bytes)
        else np.load(source, mmap_mode="r", allow_pickle=False)
    )
    values: Array = stored.squeeze()
    in_colour = values.ndim > 2 and values.shape[-1] == 3
    axes = values.ndim - in_colour
    if axes not in (2, 3) or values.dtype.kind not in "buif":
        raise ImageError(
            f"it is an array of {stored.dtype} with the shape {stored.shape}. Save a picture as "
            "(rows, columns), or a volume as (slices, rows, columns), of plain numbers"
        )
    if axes == 2:
        return values[None]
    # As nibabel gives a volume.
    slices_last = not in_colour and values.shape[0] == values.shape[1] != values.shape[2]
    return np.moveaxis(values, 2, 0) if slices_last else values
