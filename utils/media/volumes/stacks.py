"""The chosen slices of a volume or a video, as one image.

A kind counts, places and sends it as it does any image. Only on its way to a model does it unfold.
"""

from __future__ import annotations

import pickle
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, cast

from medgauge.utils.io.hashing import digest
from medgauge.utils.io.spool import Spool
from medgauge.utils.media.bands import room_for
from medgauge.utils.media.references import FileImage, Image, StoredImage
from medgauge.utils.media.volumes.layout import Layout, Plane, Units, VolumeReader
from medgauge.utils.media.volumes.manner import Frames, Manner
from medgauge.utils.media.volumes.windows import Window

if TYPE_CHECKING:
    import PIL.Image

RENDERING = 1
"""Part of every digest. Raise it when the pictures change, so that old replies are not reused."""
AIR = -500
"""No MRI has values below this, and almost every CT has."""


class Stack(Image):
    """It holds no pixels. Where one picture must do, as in the report, it is its middle slice."""

    def __init__(
        self,
        file: StoredImage,
        layout: Layout,
        places: Sequence[int],
        manner: Manner,
        windows: Sequence[Window] = (),
    ) -> None:
        self.name, self.file, self.manner, self.windows = file.name, file, manner, tuple(windows)
        self._indexes = array("q", (layout.indexes[place] for place in places))
        self._files = [layout.files[place] for place in places if layout.files]
        self._seconds = array("d", (layout.seconds[place] for place in places if layout.seconds))
        self._turn, self._packed = layout.turn, layout.packed

    def __len__(self) -> int:
        return len(self._indexes)

    def exists(self) -> bool:
        return self.file.exists()

    def digest(self) -> str:
        return self._digest

    def size(self) -> tuple[int, int]:
        return self._size

    def load(self) -> PIL.Image.Image:
        return self.picture(len(self) // 2)

    def unfolded(self) -> Frames | None:
        pictures = tuple(_Slice(self, number) for number in range(len(self)))
        return Frames(pictures, self._seconds, self.manner) if len(self) > 1 else None

    def picture(self, number: int) -> PIL.Image.Image:
        from medgauge.utils.media.volumes.greys import picture_of_plane

        with room_for(self.size()):
            if self.file.format() == "video":
                with self.file.opened() as (reader, source):
                    return reader.load(source, self._indexes[number])
            picture = picture_of_plane(self._plane(number), self.windows, lambda: self._range)
            return self._turn.of_picture(picture)

    @cached_property
    def _digest(self) -> str:
        holders = map(self._holder, range(len(self) if self._files else 1))
        sources = [holder.source_digest() for holder in holders]
        turn = [self._turn.flips, self._turn.transposes]
        return digest([sources, list(self._indexes), turn, self.windows, RENDERING])

    @cached_property
    def _size(self) -> tuple[int, int]:
        with self._holder(0).opened() as (reader, source):
            return self._turn.of_size(reader.size(source, self._indexes[0]))

    @cached_property
    def _range(self) -> tuple[float, float]:
        """Of all its slices, so that a tissue has one grey throughout."""
        from medgauge.utils.media.display import value_range

        planes = map(self._plane, range(len(self)))
        return value_range(plane.values for plane in planes if plane.values is not None)

    def _holder(self, number: int) -> StoredImage:
        if isinstance(self.file, FileImage) and self._files:
            return FileImage(self.file.path / self._files[number])
        return self.file

    def _plane(self, number: int) -> Plane:
        index = self._indexes[number]
        if self._packed:
            spool, places = _unpacked(self.file, tuple(sorted(self._indexes)), self._digest)
            return cast(Plane, pickle.loads(spool.get(places[index])))
        with _planes(self._holder(number), [index]) as planes:
            return next(planes)


class _Slice(Image):
    __slots__ = ("_number", "_stack")

    def __init__(self, stack: Stack, number: int) -> None:
        self.name, self._stack, self._number = stack.name, stack, number

    def digest(self) -> str:
        return digest([self._stack.digest(), self._number])

    def exists(self) -> bool:
        return self._stack.exists()

    def size(self) -> tuple[int, int]:
        return self._stack.size()

    def load(self) -> PIL.Image.Image:
        return self._stack.picture(self._number)


def units_of(file: StoredImage, layout: Layout) -> Units:
    """NIfTI and .npy do not name their modality, so the first and the middle slice must tell."""
    from medgauge.utils.media.display import value_range

    if layout.units:
        return layout.units
    with _planes(file, [0, len(layout.indexes) // 2]) as planes:
        read = list(planes)
    low, high = value_range(plane.values for plane in read if plane.values is not None)
    has_eight_bits = read[0].own is not None and 0 <= low <= high <= 255
    if has_eight_bits or -1 <= low <= high <= 1:
        return "other"
    return "hounsfield" if low < AIR else "unknown"


@contextmanager
def _planes(file: StoredImage, indexes: Sequence[int]) -> Iterator[Iterator[Plane]]:
    with file.opened() as (reader, source):
        yield cast(VolumeReader, reader).planes(source, indexes)


@lru_cache(maxsize=32)  # As many as the threads that encode images.
def _unpacked(
    file: StoredImage, indexes: tuple[int, ...], _version: str
) -> tuple[Spool, dict[int, int]]:
    """In one pass and onto the disk. Slice by slice, the file would be unpacked once for each."""
    spool = Spool()
    with _planes(file, indexes) as planes:
        places = [spool.put(pickle.dumps(plane)) for plane in planes]
    return spool, dict(zip(indexes, places, strict=True))
