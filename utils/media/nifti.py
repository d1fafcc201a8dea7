"""A slice of a NIfTI volume, turned as radiologists read it."""

import gzip
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import PIL.Image
from nibabel import Nifti1Image, Nifti2Header, Nifti2Image
from nibabel.arrayproxy import ArrayProxy
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from medgauge.utils.errors import ImageError
from medgauge.utils.media.display import (
    Array,
    array_bands,
    levels,
    picture_of,
    square_size,
    value_range,
)
from medgauge.utils.media.formats import GZIP, Source, open_source
from medgauge.utils.media.limits import MAX_VOXELS, checked_index
from medgauge.utils.media.volumes.geometry import runs_backwards, turn_of
from medgauge.utils.media.volumes.layout import Layout, Plane

DAMAGE = (
    *(HeaderDataError, WrapStructError, zlib.error),
    *(OSError, EOFError, ValueError, LookupError, OverflowError),
)


def size(source: Source, index: int | None) -> tuple[int, int]:
    with _opened(source) as volume:
        _slice_number(volume, index)
        return _size(volume)


def load(source: Source, index: int | None) -> PIL.Image.Image:
    with _opened(source) as volume:
        shown_size, upright = _size(volume), _upright(volume, index)
    return picture_of(_pixels(upright, volume.header), upright.shape, shown_size)


def layout(source: Source) -> Layout:
    with _opened(source) as volume:
        step = -1 if runs_backwards(volume.header.get_best_affine()) else 1
        packed = isinstance(volume.dataobj.file_like, gzip.GzipFile)
        return Layout(range(_slice_count(volume))[::step], packed=packed)


def planes(source: Source, indexes: Sequence[int]) -> Iterator[Plane]:
    with _opened(source) as volume:
        header, shown_size = volume.header, _size(volume)
        for index in indexes:
            values = _upright(volume, index)
            own = values if values.dtype == np.uint8 else None
            if values.dtype.names or header["cal_min"] < header["cal_max"]:
                own = np.vstack(list(_pixels(values, header)))
            measured = None if values.dtype.names else _real(values).astype(np.float32)
            yield Plane(shown_size, measured, own)


def _upright(volume: Any, index: int | None) -> Array:
    where = (slice(None), slice(None), _slice_number(volume, index), 0, 0, 0, 0)
    values = np.asarray(volume.dataobj[where[: volume.ndim]])
    return turn_of(volume.header.get_best_affine()).of_values(values)


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    with open_source(source) as file:
        packed = file.read(2) == GZIP
        file.seek(0)
        stream: Any = gzip.GzipFile(fileobj=file) if packed else file
        head = stream.read(Nifti2Header.sizeof_hdr)
        kind: Any = Nifti1Image if head[344:348] == b"n+1\0" else Nifti2Image
        if kind is Nifti2Image and head[4:8] != b"n+2\0":
            raise ImageError("it is compressed, and not a NIfTI volume. Unpack it")
        # nibabel's own loading would also read the extensions, whatever size they claim.
        header = kind.header_class(head[: kind.header_class.sizeof_hdr])
        volume = kind(ArrayProxy(stream, header.copy()), None, header)
        if math.prod(volume.shape[:3]) > MAX_VOXELS:
            raise ImageError(f"its shape is {volume.shape}, and the limit is {MAX_VOXELS:,} voxels")
        if math.prod(volume.shape[:2]) == 1:
            raise ImageError(f"its shape is {volume.shape}, which holds no picture")
        yield volume


def _slice_count(volume: Any) -> int:
    return int(volume.shape[2]) if volume.ndim > 2 else 1


def _slice_number(volume: Any, index: int | None) -> int:
    count = _slice_count(volume)
    return checked_index(count // 2 if index is None else index, count, "slice")


def _size(volume: Any) -> tuple[int, int]:
    across = 0 if turn_of(volume.header.get_best_affine()).transposes else 1
    down = 1 - across
    spacing = volume.header.get_zooms()
    aspect = float(spacing[across]) / float(spacing[down])
    return square_size(volume.shape[across], volume.shape[down], aspect)


def _real(values: Array) -> Array:
    return np.abs(values) if np.iscomplexobj(values) else values


def _pixels(values: Array, header: Any) -> Iterator[Array]:
    def parts() -> Iterator[Array]:
        return map(_real, array_bands(values))

    if values.dtype.names:
        return (np.dstack([band[colour] for colour in "RGB"]) for band in parts())
    black, white = float(header["cal_min"]), float(header["cal_max"])
    window = (black, white) if black < white else value_range(parts())
    return (levels(band, *window) for band in parts())
