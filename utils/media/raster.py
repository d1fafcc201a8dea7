"""PNG, JPEG, TIFF and the other formats that Pillow reads."""

import io
import re
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageFile
from PIL.Image import Transpose
from PIL.TiffImagePlugin import TiffImageFile

from medgauge.utils.errors import ImageError
from medgauge.utils.media.bands import bands, stacked
from medgauge.utils.media.display import Array, in_rgb, levels, value_range
from medgauge.utils.media.formats import Source, open_source
from medgauge.utils.media.limits import TOO_LARGE, checked_index, checked_size

DAMAGE = (
    *(OSError, ValueError, SyntaxError, EOFError),
    *(TypeError, LookupError, RuntimeError, struct.error),
)

# Not all of Pillow's: for EPS it would run Ghostscript on a stranger's file.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_SIDEWAYS = {_TURNS[orientation] for orientation in (5, 6, 7, 8)}
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|LA);16([BLN])")
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def size(source: Source, index: int | None) -> tuple[int, int]:
    with _opened(source, index) as picture:
        width, height = picture.size
        return (height, width) if _turn(picture) in _SIDEWAYS else (width, height)


def load(source: Source, index: int | None) -> PIL.Image.Image:
    with _opened(source, index) as picture, closing(picture):
        turn = _turn(picture)
        if _DEEP_COLOUR.fullmatch(_raw_mode(picture)):
            with _opened(source, index) as again, closing(again):
                plain = stacked(map(_on_white, _deep_colour(picture, again)), picture.size)
        else:
            plain = _plain(picture)
    return _upright(plain, turn)


def shown(picture: PIL.Image.Image) -> PIL.Image.Image:
    """A new picture in RGB, the right way up."""
    turn = _turn(picture)
    return _upright(_plain(picture), turn)


def _plain(picture: PIL.Image.Image) -> PIL.Image.Image:
    """A new picture in 8-bit grey or RGB."""
    picture.load()  # A TIFF is turned as it is read.
    if picture.mode.startswith(("I", "F")):
        return stacked(_deep_grey(picture), picture.size)
    if picture.mode == "CMYK" and picture.info.get("icc_profile"):
        return _through_profile(picture) or picture.convert("RGB")
    if picture.has_transparency_data:
        return stacked(map(_on_white, bands(picture)), picture.size)
    return picture.convert("RGB")


@contextmanager
def _opened(source: Source, index: int | None) -> Iterator[ImageFile.ImageFile]:
    try:
        with open_source(source) as file, PIL.Image.open(file, formats=_FORMATS) as picture:
            if index:
                picture.seek(checked_index(index, getattr(picture, "n_frames", 1), "frame"))
            checked_size(*picture.size)
            _refuse_deep_planes(picture)
            yield picture
    except PIL.UnidentifiedImageError as error:
        raise ImageError(
            "it is not an image in a supported format. Save it as PNG, JPEG, TIFF, DICOM or NIfTI"
        ) from error
    except PIL.Image.DecompressionBombError as error:
        raise ImageError(f"it is too large: {TOO_LARGE}") from error


def _tiff_tag(picture: PIL.Image.Image, tag: int) -> object:
    return picture.tag_v2.get(tag) if isinstance(picture, TiffImageFile) else None


def _refuse_deep_planes(picture: PIL.Image.Image) -> None:
    """Pillow reads these as noise, or drops the low bits."""
    planes = _tiff_tag(picture, ExifTags.Base.PlanarConfiguration) == 2
    bits = _tiff_tag(picture, ExifTags.Base.BitsPerSample)
    if planes and len(picture.getbands()) > 1 and isinstance(bits, tuple) and bits[0] > 8:
        raise ImageError("it is a 16-bit TIFF with a plane for each colour. Save it as PNG")


def _turn(picture: PIL.Image.Image) -> Transpose | None:
    if isinstance(picture, TiffImageFile):  # Pillow turns these as it reads them.
        return None
    # The base class reads the header alone, where PNG's own method decodes every pixel.
    # Viewers show a picture whose EXIF block is damaged as it is stored.
    with suppress(SyntaxError, struct.error):
        return _TURNS.get(PIL.Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1))
    return None


def _upright(picture: PIL.Image.Image, turn: Transpose | None) -> PIL.Image.Image:
    turned = picture if turn is None else picture.transpose(turn)
    return in_rgb(turned, turned.size)


def _on_white(picture: PIL.Image.Image) -> PIL.Image.Image:
    if picture.has_transparency_data:
        page = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(page, picture.convert("RGBA"))
    return picture.convert("RGB")


def _through_profile(picture: PIL.Image.Image) -> PIL.Image.Image | None:
    from PIL import ImageCms

    profile, screen = io.BytesIO(picture.info["icc_profile"]), ImageCms.createProfile("sRGB")
    try:
        return ImageCms.profileToProfile(picture, profile, screen, outputMode="RGB")
    except ImageCms.PyCMSError:  # Viewers ignore a profile that they cannot read.
        return None


def _deep_grey(picture: PIL.Image.Image) -> Iterator[PIL.Image.Image]:
    unsigned = picture.mode == "I" and _tiff_tag(picture, ExifTags.Base.SampleFormat) == (1,)
    white_is_zero = _tiff_tag(picture, ExifTags.Base.PhotometricInterpretation) == 0

    def parts() -> Iterator[Array]:
        arrays = map(np.asarray, bands(picture))
        return (values.view(np.uint32) if unsigned else values for values in arrays)

    black, white = value_range(parts())
    for values in parts():
        greys = levels(values, black, white)
        yield PIL.Image.fromarray(255 - greys if white_is_zero else greys)


def _raw_mode(picture: ImageFile.ImageFile) -> str:
    args = picture.tile[0].args if picture.tile else None
    return str(args[0] if isinstance(args, tuple) and args else args)


def _deep_colour(
    picture: ImageFile.ImageFile, again: ImageFile.ImageFile
) -> Iterator[PIL.Image.Image]:
    """Pillow keeps the high byte of 16-bit colour, which leaves 12-bit pixels nearly black."""
    channels = _aim_at_low_bytes(again)

    def parts() -> Iterator[tuple[Array, Array]]:
        for first, second in zip(bands(picture), bands(again), strict=True):
            high, low = np.asarray(first), np.asarray(second)[..., channels]
            yield high[..., :3].astype(np.uint16) * 256 + low, high[..., 3:]

    if all((values == values[..., :1]).all() for values, _ in parts()):
        black, white = value_range(values for values, _ in parts())
    else:
        highest = max(int(values.max()) for values, _ in parts())
        black, white = 0, 2 ** max(8, highest.bit_length()) - 1
    for values, alpha in parts():
        yield PIL.Image.fromarray(np.dstack([levels(values, black, white), alpha]))


def _aim_at_low_bytes(picture: ImageFile.ImageFile) -> slice:
    """Sets the opposite byte order, and gives the channels that will then hold the low bytes.

    Grey with alpha has no such order, but its 4 bytes fit RGBA.
    """
    names, _, order = _raw_mode(picture).partition(";16")
    mode = "RGBA" if names == "LA" else f"{names};16{_OTHER_BYTE[order]}"
    picture.tile = [
        tile._replace(args=(mode, *tile.args[1:]) if isinstance(tile.args, tuple) else mode)
        for tile in picture.tile
    ]
    return slice(1, 2) if names == "LA" else slice(3)
