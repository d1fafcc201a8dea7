"""References to images. They are cheap to make, keep and pickle, since they hold no pixels."""

from __future__ import annotations

import hashlib
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

from medgauge.utils.errors import DataError
from medgauge.utils.io.hashing import digest, file_digest
from medgauge.utils.io.spool import Spool
from medgauge.utils.media.bands import room_for
from medgauge.utils.media.formats import (
    RENDERING,
    Format,
    Reader,
    Source,
    format_of,
    naming,
    open_source,
    reading,
)
from medgauge.utils.media.volumes.layout import Layout, VolumeReader
from medgauge.utils.media.volumes.manner import Frames

if TYPE_CHECKING:
    import PIL.Image

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm"}
)


class Image(ABC):
    """Every method but `exists` raises ImageError, naming the file, if it cannot be read."""

    __slots__ = ("name",)

    name: str
    """For messages and content ids, the same on every machine. Never sent to a model."""

    @abstractmethod
    def digest(self) -> str:
        """SHA-256 of all that decides the picture."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def load(self) -> PIL.Image.Image:
        """In RGB, as a viewer would show it. Safe to call from several threads."""

    def size(self) -> tuple[int, int]:
        """Width and height of what `load` returns."""
        return self.load().size

    def encoded(self) -> tuple[str, bytes]:
        """MIME type and bytes for an API: the pixels of `load`, and no metadata."""
        from medgauge.utils.media.encoding import as_png

        return "image/png", as_png(self.load())

    def move_to(self, spool: Spool) -> None:  # noqa: B027
        """Move out of memory whatever bytes the reference holds."""

    def unfolded(self) -> Frames | None:
        """What the model gets in its place, if it stands for a volume or a video."""
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class Altered(Image):
    """A view of another image. The view of a volume is the same view of each of its slices."""

    __slots__ = ("original",)

    original: Image

    def exists(self) -> bool:
        return self.original.exists()

    def over(self, original: Image) -> Self:
        other = copy(self)
        other.original = original
        return other

    def unfolded(self) -> Frames | None:
        frames = self.original.unfolded()
        return frames and replace(frames, pictures=tuple(map(self.over, frames.pictures)))


class StoredImage(Image):
    """One picture of a file, on disk or in memory."""

    __slots__ = ("_digest", "_file", "_folder", "_found_format", "_size", "index")

    def __init__(self, folder: str | None, file: str, index: int | None) -> None:
        self.name = file if index is None else f"{file}#{index}"
        self.index = index
        self._folder, self._file = folder, file
        self._found_format: Format | None = None
        self._digest: bytes | None = None
        self._size: tuple[int, int] | None = None

    @property
    @abstractmethod
    def _source(self) -> Source: ...

    @property
    @abstractmethod
    def _label(self) -> str:
        """What a message calls it."""

    @abstractmethod
    def _source_digest(self) -> str: ...

    def _format(self) -> Format:
        self._found_format = self._found_format or format_of(self._source)
        return self._found_format

    def format(self) -> Format:
        with naming(self._label):
            return self._format()

    def source_digest(self) -> str:
        with naming(self._label):
            return self._source_digest()

    @contextmanager
    def opened(self) -> Iterator[tuple[Reader, Source]]:
        found = self.format()
        with naming(self._label), reading(found) as reader:
            yield reader, self._source

    def layout(self) -> Layout:
        """Of the whole file, which is neither an ordinary picture nor a PDF."""
        with self.opened() as (reader, source):
            return cast(VolumeReader, reader).layout(source)

    def digest(self) -> str:
        if self._digest is None:
            with naming(self._label):
                rendering = RENDERING[self._format()]
                self._digest = bytes.fromhex(digest([self._source_digest(), self.index, rendering]))
        return self._digest.hex()

    def size(self) -> tuple[int, int]:
        if self._size is None:
            with self.opened() as (reader, source):
                self._size = _shared_size(*reader.size(source, self.index))
        return self._size

    def load(self) -> PIL.Image.Image:
        with room_for(self.size()), self.opened() as (reader, source):
            picture = reader.load(source, self.index)
        picture.info.clear()
        return picture

    def encoded(self) -> tuple[str, bytes]:
        from medgauge.utils.media.encoding import as_png, bare_jpeg

        with room_for(self.size()):
            picture = self.load()
            if self.format() == "series":
                return "image/png", as_png(picture)
            with naming(self._label), open_source(self._source) as file:
                jpeg = bare_jpeg(file, picture)
                return ("image/jpeg", jpeg) if jpeg else ("image/png", as_png(picture))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StoredImage):
            return NotImplemented
        return (self._folder, self._file, self.index) == (other._folder, other._file, other.index)

    def __hash__(self) -> int:
        return hash((self._folder, self._file, self.index))


class FileImage(StoredImage):
    """A file, or a folder of DICOM slices. `index` picks a frame, slice or page, counted from 0."""

    __slots__ = ()

    def __init__(self, path: Path, index: int | None = None) -> None:
        # A Path takes several times the memory of a name and a folder that many images share.
        path = Path(path)
        super().__init__(sys.intern(str(path.parent)), path.name, index)

    @property
    def path(self) -> Path:
        return _path(self._folder, self._file)

    @property
    def _source(self) -> Path:
        return self.path

    @property
    def _label(self) -> str:
        return f"the {'folder' if self._found_format == 'series' else 'file'} {self.path}"

    def _source_digest(self) -> str:
        if self._format() != "series":
            return file_digest(self.path)
        from medgauge.utils.media.volumes import series

        file, frame, _ = series.picked(self.path, self.index)
        return digest([file_digest(file), frame])

    def _format(self) -> Format:
        return "video" if self.path.suffix.lower() in VIDEO_SUFFIXES else super()._format()

    def exists(self) -> bool:
        # Path.is_file raises for a name that is too long.
        return os.path.isfile(self.path) or os.path.isdir(self.path)  # noqa: PTH112, PTH113


@lru_cache(maxsize=1024)
def _shared_size(width: int, height: int) -> tuple[int, int]:
    return width, height


@lru_cache(maxsize=256)
def _path(folder: str, name: str) -> Path:
    return Path(folder, name)


class VideoFrame(FileImage):
    __slots__ = ()

    def _format(self) -> Format:
        return "video"


class PdfPage(FileImage):
    __slots__ = ()

    def _format(self) -> Format:
        return "pdf"


class BytesImage(StoredImage):
    __slots__ = ("_held",)

    def __init__(self, data: bytes) -> None:
        self._held: bytes | tuple[Spool, int] = data
        super().__init__(None, hashlib.sha256(data).hexdigest(), None)

    @property
    def data(self) -> bytes:
        held = self._held
        return held if isinstance(held, bytes) else held[0].get(held[1])

    @property
    def _source(self) -> bytes:
        return self.data

    def move_to(self, spool: Spool) -> None:
        if isinstance(self._held, bytes):
            self._held = spool, spool.put(self._held)

    def __reduce__(self) -> tuple[object, ...]:
        return BytesImage, (self.data,), (None, {"name": self.name})

    @property
    def _label(self) -> str:
        return f"the embedded image {self.name[:12]}"

    def _source_digest(self) -> str:
        return self._file

    def exists(self) -> bool:
        return True


def pdf_texts(path: Path) -> list[str]:
    """The text of each page."""
    from medgauge.utils.media import pdf

    with naming(f"the file {path}"), reading("pdf"):
        return pdf.texts(path)


ImageLike: TypeAlias = "Image | Path | bytes | Mapping[str, Any] | PIL.Image.Image"


def as_image(value: ImageLike) -> Image:
    if isinstance(value, Image):
        return value
    if isinstance(value, Path):
        return FileImage(value)
    if isinstance(value, bytes):
        return BytesImage(value)
    if isinstance(value, Mapping) and "bytes" in value:
        if isinstance(value["bytes"], bytes):
            return BytesImage(value["bytes"])
        # The path is a data file's word, and there is no folder here to confine it to.
        raise DataError(
            f"the image {value.get('path')!r} has no bytes. Pass image_in(folder, path) for it"
        )
    return _from_pillow(value)


def _from_pillow(value: object) -> Image:
    import PIL.Image

    from medgauge.utils.media import raster
    from medgauge.utils.media.encoding import as_png

    if not isinstance(value, PIL.Image.Image):
        raise DataError(
            f"{value!r:.80} is not an image. Pass image_in(folder, path) for a path from a data "
            "file, or else a pathlib.Path, the file's bytes or a PIL image"
        )
    with naming("the PIL image"), reading("raster"):
        return BytesImage(as_png(raster.shown(value)))
