"""Image paths that a data file gives, which must stay inside its folder."""

import os
import re
from functools import lru_cache
from pathlib import Path

from medgauge.utils.errors import DataError
from medgauge.utils.media.references import FileImage, Image

# os.path, because pathlib is several times slower and cannot drop ".." without following links.
# ruff: noqa: PTH112, PTH114, PTH115, PTH117, PTH118, PTH120

_SELECTOR = re.compile(r"(.+)#([0-9]{1,9})")
_DRIVE_OR_URL = re.compile(r"[A-Za-z][A-Za-z0-9]*:/")


def image_in(folder: Path, relative: str) -> Image:
    """The image at `relative`, which need not exist. A final `#3` picks a frame, slice or page."""
    if not isinstance(relative, str) or not relative.strip() or "\0" in relative:
        raise DataError(f"{relative!r:.80} is not an image path")
    root = str(folder.absolute())
    inner = _inner_path(root, relative.strip().replace("\\", "/"))
    if inner is None:
        raise DataError(
            f"the image path {relative!r} reaches outside {folder}. "
            "Keep the images in that folder, and give their paths relative to it"
        )
    index = None
    if (match := _SELECTOR.fullmatch(inner)) and not os.path.lexists(f"{root}/{inner}"):
        inner, index = match[1], int(match[2])
    if not all(_links_stay_inside(root, path) for path in _files_meant(root, inner)):
        raise DataError(
            f"the image path {relative!r} follows a link to outside {folder}. Copy the image in, "
            "or link the whole folder of images directly inside that folder"
        )
    return FileImage(Path(root, inner), index)


def _inner_path(root: str, path: str) -> str | None:
    if _DRIVE_OR_URL.match(path):
        return None
    ways = [path]
    if os.path.isabs(path):
        ways = [os.path.relpath(path, start) for start in (root, os.path.realpath(root))]
    inside = (way for way in map(os.path.normpath, ways) if way.partition("/")[0] != "..")
    return next(inside, None)


def _files_meant(root: str, inner: str) -> list[str]:
    """A folder stands for the files in it, any of which may be a link."""
    if not os.path.isdir(folder := os.path.join(root, inner)):
        return [inner]
    try:
        with os.scandir(folder) as entries:
            links = [entry.name for entry in entries if entry.is_symlink()]
    except OSError as error:
        raise DataError(f"the folder {inner!r} cannot be read: {error.strerror}") from error
    return [f"{inner}/{name}" for name in ["any file", *links]]


def _links_stay_inside(root: str, inner: str) -> bool:
    directory, name = os.path.split(inner)
    homes = _homes(root, directory.partition("/")[0])
    parent = _real(os.path.join(root, directory))
    path = os.path.join(parent, name)
    if not os.path.islink(path):
        return os.path.normpath(path).startswith(homes)
    return _is_hub_blob(root, path) or os.path.realpath(path).startswith(homes)


@lru_cache(maxsize=4096)
def _real(directory: str) -> str:
    return os.path.join(os.path.realpath(directory), "")


def _homes(root: str, top: str) -> tuple[str, ...]:
    """The data folder, and where its subfolder `top` really is: images often lie on another disk.

    A link to a folder above the data folder, such as `/`, would open everything around it.
    """
    home, linked = _real(root), _real(os.path.join(root, top))
    return (home,) if home.startswith(linked) else (home, linked)


def _is_hub_blob(root: str, link: str) -> bool:
    """A Hugging Face cache keeps a file of <repo>/snapshots/ as a link into <repo>/blobs/."""
    repo, snapshots, _ = _real(root).rpartition("/snapshots/")
    if not snapshots:
        return False
    target = os.path.join(os.path.dirname(link), os.readlink(link))
    return _real(os.path.dirname(target)) == f"{repo}/blobs/"
