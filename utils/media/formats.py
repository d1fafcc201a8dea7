"""Telling formats apart, and handing each to its reader."""

from __future__ import annotations

import importlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, Protocol, cast

from medgauge.utils.errors import ImageError

if TYPE_CHECKING:
    import PIL.Image

Source = Path | bytes
Format = Literal["raster", "dicom", "nifti", "video", "pdf", "npy", "series"]

RENDERING: dict[Format, int] = {
    "raster": 1,
    "dicom": 1,
    "nifti": 1,
    "video": 1,
    "pdf": 1,
    "npy": 1,
    "series": 1,
}
"""Part of every digest. Raise one when its pictures change, so that old replies are not reused."""

GZIP = b"\x1f\x8b"
_HEAD_BYTES = 348
_MODULES = {"npy": "volumes.npy", "series": "volumes.series"}


class Reader(Protocol):
    """A module of this package that reads one format. No index means its default picture."""

    DAMAGE: tuple[type[Exception], ...]
    """What its library raises for a damaged file."""

    def size(self, source: Source, index: int | None) -> tuple[int, int]: ...

    def load(self, source: Source, index: int | None) -> PIL.Image.Image: ...


def open_source(source: Source) -> BinaryIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def format_of(source: Source) -> Format:
    """By content, since DICOM files often have no suffix and others the wrong one."""
    if isinstance(source, Path) and source.is_dir():
        return "series"
    head = _head(source)
    if not head:
        raise ImageError("it is empty. Copy or download it again")
    if head.startswith(b"version https://git-lfs"):
        raise ImageError("it is a Git LFS pointer. Fetch the image itself with: git lfs pull")
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if _is_dicom(head):
        return "dicom"
    if head.startswith(GZIP) or head[344:] == b"n+1\0" or head[4:8] == b"n+2\0":
        return "nifti"
    return "pdf" if head.startswith(b"%PDF-") else "raster"


def dicom_files(folder: Path) -> Iterator[Path]:
    """A .dcm file counts whatever it holds, so that a damaged slice is not passed over."""
    for file in sorted(folder.iterdir()):
        shown = not file.name.startswith(".") and file.is_file()
        if shown and (file.suffix.lower() == ".dcm" or _is_dicom(_head(file))):
            yield file


def _head(source: Source) -> bytes:
    with open_source(source) as file:
        return file.read(_HEAD_BYTES)


def _is_dicom(head: bytes) -> bool:
    # Old DICOM files have no preamble, and begin with a tag of group 2 or 8.
    return head[128:132] == b"DICM" or head.startswith((b"\x02\0", b"\x08\0", b"\0\x08\0"))


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Puts the file's name on whatever goes wrong with it."""
    try:
        yield
    except FileNotFoundError as error:
        raise ImageError(f"{label} does not exist") from error
    except MemoryError as error:
        raise ImageError(f"{label} cannot be read: it needs more memory than there is") from error
    except (ImageError, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ImageError(f"{label} cannot be read: {reason}") from error


@contextmanager
def reading(format: Format) -> Iterator[Reader]:
    reader = cast(Reader, importlib.import_module(f"{__package__}.{_MODULES.get(format, format)}"))
    try:
        yield reader
    except reader.DAMAGE as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise ImageError(f"it is damaged or of an unsupported kind ({reason})") from error
