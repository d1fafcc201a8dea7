"""DICOM, through the standard's chain for greys: modality values, then window, then polarity."""

import io
import shlex
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import PIL.Image
from pydicom import Dataset, FileDataset, dcmread, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.filereader import read_dataset, read_preamble
from pydicom.multival import MultiValue
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from medgauge.utils.errors import ImageError
from medgauge.utils.media.display import (
    Array,
    array_bands,
    levels,
    picture_of,
    square_size,
    value_range,
)
from medgauge.utils.media.formats import Source, open_source
from medgauge.utils.media.limits import MAX_INFLATED_BYTES, checked_index

# pydicom parses an element when it is first used, and reports a missing one as AttributeError.
DAMAGE = (
    *(InvalidDicomError, BytesLengthException, AttributeError, LookupError, TypeError, ValueError),
    *(RuntimeError, OSError, EOFError, StopIteration, OverflowError, struct.error, zlib.error),
)

_BEST_DEFLATION = 1032
_GDCM_PROGRAM = """
import io, sys, numpy, pydicom.pixels
dataset = pydicom.dcmread(io.BytesIO(sys.stdin.buffer.read()), force=True)
pixels = pydicom.pixels.pixel_array(dataset, index=int(sys.argv[1]), decoding_plugin="gdcm")
buffer = io.BytesIO()
numpy.save(buffer, pixels)
sys.stdout.buffer.write(buffer.getvalue())
"""


def size(source: Source, index: int | None) -> tuple[int, int]:
    with open_source(source) as file:
        header = _read(file, pixels=False)
    _decoder(header)
    return _size(header, _frame(header, index))


def load(source: Source, index: int | None) -> PIL.Image.Image:
    with open_source(source) as file:
        header = _read(file, pixels=False)
        frame = _frame(header, index)
        shown_size = _size(header, frame)
        stored = _stored_values(file, header, frame)
    if header.PhotometricInterpretation == "PALETTE COLOR":
        parts = _palette(stored, header)
    elif stored.ndim == 3:
        parts = (levels(band, 0, 2**header.BitsStored - 1) for band in array_bands(stored))
    else:
        parts = _greys(stored, header, frame)
    return picture_of(parts, stored.shape, shown_size)


def _check_inflated_size(file: BinaryIO) -> None:
    """pydicom inflates a deflated file whole, even to read its header."""
    if file.seek(0, io.SEEK_END) * _BEST_DEFLATION < MAX_INFLATED_BYTES:
        return
    file.seek(0)
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater, total = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (piece := file.read(2**14)):
        total += len(inflater.decompress(piece))
        if total > MAX_INFLATED_BYTES:
            raise ImageError(
                f"it inflates to more than the limit of {MAX_INFLATED_BYTES // 10**6} MB."
                " Save it uncompressed"
            )


def _read(file: BinaryIO, *, pixels: bool) -> FileDataset:
    if not pixels:  # The header is always read first.
        _check_inflated_size(file)
    file.seek(0)
    dataset = dcmread(file, stop_before_pixels=not pixels, force=True)
    if "Rows" not in dataset or "PhotometricInterpretation" not in dataset:
        raise ImageError("it is a DICOM file without a picture, such as a report or an index")
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def _stored_values(file: BinaryIO, header: FileDataset, frame: int) -> Array:
    plugin = _decoder(header)
    if plugin == "gdcm":
        return _through_gdcm(file, frame)
    # Given a file, pydicom reads the one frame alone, but only in the usual layout.
    usual = header.preamble and not header.file_meta.TransferSyntaxUID.is_deflated
    data = file if usual and _frame_count(header) > 1 else _read(file, pixels=True)
    return pixel_array(data, index=frame, decoding_plugin=plugin)


def _through_gdcm(file: BinaryIO, frame: int) -> Array:
    """In a process of its own, because GDCM crashes on some damaged files."""
    file.seek(0)
    command = [sys.executable, "-P", "-c", _GDCM_PROGRAM, str(frame)]
    child = subprocess.run(command, input=file.read(), capture_output=True, check=False)
    if child.returncode:
        raise ValueError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return np.asarray(np.load(io.BytesIO(child.stdout)))


def _decoder(header: Dataset) -> str:
    """One plugin for each compression, so that the pixels do not depend on what is installed."""
    syntax = header.file_meta.TransferSyntaxUID
    decoder = get_decoder(syntax)
    if not decoder.is_encapsulated or syntax == uid.RLELossless:
        return ""
    if syntax in uid.JPEGLSTransferSyntaxes:
        plugin, packages = "pyjpegls", ["pyjpegls"]
    elif syntax in uid.JPEG2000TransferSyntaxes:
        plugin, packages = "pylibjpeg", ["pylibjpeg", "pylibjpeg-openjpeg"]
    elif syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1):
        plugin, packages = "gdcm", ["python-gdcm"]
    elif header.BitsStored > 8:
        plugin, packages = "pylibjpeg", ["pylibjpeg", "pylibjpeg-libjpeg"]
    else:
        plugin, packages = "pillow", ["pillow"]
    if plugin not in decoder.available_plugins:
        command = shlex.join([sys.executable, "-m", "pip", "install", *packages])
        raise ImageError(f"{syntax.name} needs a decoder. Install it with: {command}")
    return plugin


def _frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _frame(header: Dataset, index: int | None) -> int:
    count = _frame_count(header)
    return checked_index(count // 2 if index is None else index, count, "frame")


def _module(header: Dataset, frame: int, name: str) -> Dataset:
    """Enhanced files hold a frame's settings in a group of its own, or in one for all frames."""
    own = header.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    groups = [*own, *header.get("SharedFunctionalGroupsSequence", [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), header)


def _numbers(module: Dataset, name: str) -> list[float]:
    value = module.get(name)
    values: Any = value if isinstance(value, MultiValue | list) else [value]
    return [float(number) for number in values if number not in (None, "")]


def _size(header: Dataset, frame: int) -> tuple[int, int]:
    module = _module(header, frame, "PixelMeasuresSequence")
    names = ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio")
    pairs = (_numbers(module, name) for name in names)
    high, wide = next((pair for pair in pairs if len(pair) == 2 and all(pair)), (1, 1))
    return square_size(header.Columns, header.Rows, wide / high)


def _palette(stored: Array, header: Dataset) -> Iterator[Array]:
    def parts() -> Iterator[Array]:
        return (apply_color_lut(band, header)[..., :3] for band in array_bands(stored))

    # Some writers keep 8-bit entries in 16-bit words.
    white = 65535 if any(colours.max() > 255 for colours in parts()) else 255
    return (levels(colours, 0, white) for colours in parts())


def _greys(stored: Array, header: Dataset, frame: int) -> Iterator[Array]:
    modality = _module(header, frame, "PixelValueTransformationSequence")
    voi = _module(header, frame, "FrameVOILUTSequence")
    centres, widths = _numbers(voi, "WindowCenter"), _numbers(voi, "WindowWidth")

    def parts() -> Iterator[tuple[Array, Array]]:
        return ((band, _modality_values(band, modality)) for band in array_bands(stored))

    if voi.get("VOILUTSequence") and voi.VOILUTSequence[0].get("LUTData"):
        table = voi.VOILUTSequence[0]
        greys = (levels(_look_up(v, table), 0, 2 ** table.LUTDescriptor[2] - 1) for _, v in parts())
    elif centres and widths and widths[0] > 0:
        greys = (_window(v, centres[0], widths[0], voi.get("VOILUTFunction")) for _, v in parts())
    elif header.get("BitsStored") == 8 and all(
        np.array_equal(v, band.view(np.uint8)) for band, v in parts()
    ):
        greys = (levels(v, 0, 255) for _, v in parts())
    else:
        black, white = value_range(v[~_padding(band, header)] for band, v in parts())
        greys = (levels(v, black, white) for _, v in parts())
    inverse = header.get("PresentationLUTShape") == "INVERSE"
    if inverse or header.PhotometricInterpretation == "MONOCHROME1":
        return (255 - band for band in greys)
    return greys


def _modality_values(stored: Array, module: Dataset) -> Array:
    values = stored.astype(np.float64)
    if module.get("ModalityLUTSequence"):
        return _look_up(values, module.ModalityLUTSequence[0])
    slope, intercept = module.get("RescaleSlope") or 1, module.get("RescaleIntercept") or 0
    return values * float(slope) + float(intercept)


def _look_up(values: Array, table: Dataset) -> Array:
    """pydicom's apply_voi wraps around in an 8-bit table of more than 256 entries."""
    count, first, _ = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        word = "<u2" if table.original_encoding[1] else ">u2"
        entries = np.frombuffer(entries, "u1" if len(entries) == count else word)
    places = np.rint(values - first).astype(np.int64)
    return np.asarray(np.take(entries, places, mode="clip"))


def _window(values: Array, centre: float, width: float, function: str | None) -> Array:
    """PS3.3 C.11.2.1.2 and C.11.2.1.3. pydicom's own leaves out the step to screen levels."""
    if function == "SIGMOID":
        return levels(np.tanh(2 * (values - centre) / width), -1, 1)
    if function == "LINEAR_EXACT" or width < 1:
        return levels(values, centre - width / 2, centre + width / 2)
    if width == 1:
        return levels(values > centre - 0.5, 0, 1)
    return levels(values, centre - width / 2, centre + width / 2 - 1)


def _padding(stored: Array, header: Dataset) -> Array:
    """The filler around a scan, whose value would swallow the contrast."""
    ends = _numbers(header, "PixelPaddingValue") + _numbers(header, "PixelPaddingRangeLimit")
    if not ends:
        return np.zeros(stored.shape, bool)
    # Writers often give a negative value as unsigned.
    typed = np.array(ends, np.int64).astype(stored.dtype)
    return np.asarray((stored >= typed.min()) & (stored <= typed.max()))
