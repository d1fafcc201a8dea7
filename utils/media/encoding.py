"""A picture as bytes for an API: every pixel, and nothing else."""

import io
import re
from typing import BinaryIO

import PIL.Image

from medgauge.utils.media.bands import bands

_START, _END = b"\xff\xd8", b"\xff\xd9"
# Inside a scan, FF is followed by 00 or a restart number; anything else begins a segment.
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_SCAN = 0xDA
_TABLES_AND_FRAMES = {0xC0, 0xC1, 0xC2, 0xC4, 0xDB, 0xDD}
_PLAIN_JFIF = b"\xff\xe0\x00\x10JFIF\0\x01\x01\0\0\x01\0\x01\0\0"
_PLAIN_ADOBE = b"\xff\xee\x00\x0eAdobe\0\x64\0\0\0\0"


def as_png(picture: PIL.Image.Image) -> bytes:
    rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
    bare = rgb.getchannel("R") if all(map(_is_grey, bands(rgb))) else rgb.copy()
    bare.info.clear()
    buffer = io.BytesIO()
    bare.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()


def _is_grey(picture: PIL.Image.Image) -> bool:
    red, green, blue = picture.split()
    return red.tobytes() == green.tobytes() == blue.tobytes()


def bare_jpeg(file: BinaryIO, picture: PIL.Image.Image) -> bytes | None:
    """The file without its metadata, if it is a JPEG that then still decodes to `picture`."""
    if file.read(2) != _START:
        return None
    data = _without_metadata(file.read())
    try:
        with PIL.Image.open(io.BytesIO(data), formats=["JPEG"]) as bare:
            comparable = bare.mode in ("RGB", "L") and bare.size == picture.size
            same = comparable and bare.convert("RGB").tobytes() == picture.tobytes()
    except OSError:
        return None
    return data if same else None


def _without_metadata(data: bytes) -> bytes:
    kept, position, in_scan = [_START], 0, False
    while marker := _MARKER.search(data, position):
        start = marker.start()
        if in_scan:
            kept.append(data[position:start])
        if marker[0] == _END:
            break
        position = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        kind, segment = data[start + 1], data[start:position]
        in_scan = kind == _SCAN
        if in_scan or kind in _TABLES_AND_FRAMES:
            kept.append(segment)
        # These two tell a decoder the colour space. JFIF may also hold a thumbnail.
        elif kind == 0xE0 and segment[4:9] == b"JFIF\0":
            kept.append(_PLAIN_JFIF)
        elif kind == 0xEE and segment[4:9] == b"Adobe":
            kept.append(_PLAIN_ADOBE + segment[15:16])
    return b"".join([*kept, _END])
