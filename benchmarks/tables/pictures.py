"""The pictures of a row, and their places in its text."""

import binascii
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from medgauge.benchmarks.tables.cells import text_of, unpacked
from medgauge.utils.errors import DataError
from medgauge.utils.io.spool import Spool
from medgauge.utils.media import FileImage, Image, as_image, image_in
from medgauge.utils.media.formats import dicom_files
from medgauge.utils.tables.marked import Pictured

IMAGE_FILE = re.compile(
    r"\.(?:png|jpe?g|tiff?|bmp|gif|webp|dcm|nii|nii\.gz|npy|mp4|avi|mov|mkv|webm)\s*$",
    re.IGNORECASE,
)
# How JPEG, PNG, GIF, WebP, TIFF and BMP files start in base64. A path may have no full stop either.
ENCODED = re.compile(
    r"\s*(?:data:[\w/+.-]*;base64,|(?=(?:/9j/|iVBORw0K|R0lGOD|UklGR|SUkq|TU0A|Qk)[A-Za-z0-9+/]{50})"
    r"|(?=[A-Za-z0-9+/]{1000}))"
)
QUOTED = re.compile(r"'([^']*)'")
# The placeholders of LLaVA, Llama, DeepSeek-VL, MiniGPT, Gemma, Pixtral and Qwen.
PLACEHOLDER = re.compile(
    r"(?:<img>|<\|vision_start\|>)?"
    r"(?:<\|?(?:image|video|image_pad|image_placeholder|imagehere|start_of_image)\|?>|\[IMG\])"
    r"(?:</img>|<\|vision_end\|>)?\n?",
    re.IGNORECASE,
)
NUMBERED = re.compile(r"<\|?(?:image|img)[_-]?(\d{1,3})\|?>", re.IGNORECASE)


def is_picture(cell: object) -> bool:
    if isinstance(cell, list):
        cell = cell[0] if cell else None
    if isinstance(cell, Pictured):
        return True
    if isinstance(cell, str):
        start = cell[:1100].lstrip("['\"")
        return bool(IMAGE_FILE.search(cell[-20:].rstrip("]'\"")) or ENCODED.match(start))
    return isinstance(cell, bytes | Image) or (isinstance(cell, dict) and "bytes" in cell)


def names_a_series(cell: object, folder: Path) -> bool:
    """A folder's name has no suffix to tell it by."""
    try:
        image = image_in(folder, cell) if type(cell) is str else None
        return isinstance(image, FileImage) and any(dicom_files(image.path))
    except (DataError, OSError):
        return False


def spooled(cell: Any, spool: Spool) -> Any:
    """All rows are in memory while the table is surveyed, and a Parquet file's may hold images."""
    if isinstance(cell, list):
        return [spooled(item, spool) for item in cell]
    if isinstance(cell, dict) and "bytes" in cell:
        return cell | {"bytes": spooled(cell["bytes"], spool)}
    if isinstance(cell, bytes) and cell:
        cell = as_image(cell)
        cell.move_to(spool)
    return cell


def images_in(cell: object, folder: Path) -> list[Image]:
    """Paths joined by `;` or in a list, or the pictures themselves."""
    if isinstance(cell, Pictured):
        return [*images_in(cell.cell, folder), *pasted_over(cell)]
    images = []
    for item in _items(cell):
        if isinstance(item, dict) and item.keys() & {"bytes", "path"}:
            item = item.get("bytes") or item.get("path")
        if isinstance(item, bytes | Image):
            images.append(as_image(item))
        elif start := ENCODED.match(text := text_of(item, "image")):
            images.append(_decoded(text[start.end() :]))
        else:
            images += [image_in(folder, path) for path in map(str.strip, text.split(";")) if path]
    return images


def pasted_over(cell: object) -> list[Image]:
    pictures = cell.pictures if isinstance(cell, Pictured) else ()
    if problem := next((picture.problem for picture in pictures if picture.problem), None):
        raise DataError(f"a pasted picture {problem}")
    return [as_image(picture.data) for picture in pictures]


def _items(cell: object) -> list[object]:
    value = unpacked(cell)
    if isinstance(value, str) and value.startswith("['"):  # Too long to be read as Python.
        return list(QUOTED.findall(value))
    return value if isinstance(value, list) else [value]


def _decoded(text: str) -> Image:
    packed = "".join(text.split()).rstrip("=")
    try:
        return as_image(binascii.a2b_base64(packed + "=" * (-len(packed) % 4), strict_mode=True))
    except ValueError as error:
        raise DataError(
            "the image is no whole base64 text. Excel cuts a cell at 32,767 characters, so use "
            "the file as it was published"
        ) from error


def with_places(texts: Sequence[str], images: int, *, declined: bool) -> list[str]:
    """The texts of one prompt, with every placeholder as `<image N>`, which prompts obey.

    declined: the user has said that the table has no images.
    """
    if declined:
        return [PLACEHOLDER.sub("", text).strip() for text in texts]
    numbers = count(1)
    placed = [PLACEHOLDER.sub(lambda _: f"<image {next(numbers)}>", text) for text in texts]
    if (marked := next(numbers) - 1) > images:
        raise DataError(
            f"the text marks the place of {marked} image(s), and the row has {images}. Name their "
            "column with --columns image=HEADER, or ask without any with --columns image="
        )
    shift = any(int(number) == 0 for text in texts for number in NUMBERED.findall(text))

    def renamed(mark: re.Match[str]) -> str:
        number = int(mark[1]) + shift
        return f"<image {number}>" if number <= images else mark[0]

    return [NUMBERED.sub(renamed, text) for text in placed]
