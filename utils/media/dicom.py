"""DICOM, through the standard's chain for greys: modality values, then window, then polarity."""

import io
import shlex
import struct
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import numpy as np
import PIL.Image
from pydicom import Dataset, FileDataset, dcmread, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.filereader import read_dataset, read_preamble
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
from medgauge.utils.media.volumes.headers import frame_count, group_of, layout_of, numbers
from medgauge.utils.media.volumes.layout import Layout, Plane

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
    parts = _colours(stored, header) or _greys(stored, header, frame)
    return picture_of(parts, stored.shape, shown_size)


def planes(source: Source, indexes: Sequence[int]) -> Iterator[Plane]:
    with open_source(source) as file:
        header = _read(file, pixels=False)
        for frame in (_frame(header, index) for index in indexes):
            shown_size, stored = _size(header, frame), _stored_values(file, header, frame)
            if colours := _colours(stored, header):
                yield Plane(shown_size, None, np.vstack(list(colours)))
                continue
            values = np.vstack([_unpadded(*part, header) for part in _parts(stored, header, frame)])
            greys = _own_greys(stored, header, frame)
            own = np.vstack(list(greys)) if greys else None
            yield Plane(shown_size, values.astype(np.float32), own, _is_inverted(header))


def layout(source: Source) -> Layout:
    with open_source(source) as file:
        return layout_of(_read(file, pixels=False))


def picture_header(source: Source) -> Dataset | None:
    """None for an index or a report."""
    with open_source(source) as file:
        header = _parsed(file, pixels=False)
    if _has_picture(header):
        return header
    kind = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
    if not kind or "Image Storage" in uid.UID(kind).name:
        raise ImageError("it is cut short, or is no DICOM file. Copy or download it again")
    return None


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


def _parsed(file: BinaryIO, *, pixels: bool) -> FileDataset:
    if not pixels:  # The header is always read first.
        _check_inflated_size(file)
    file.seek(0)
    return dcmread(file, stop_before_pixels=not pixels, force=True)


def _has_picture(header: Dataset) -> bool:
    return "Rows" in header and "PhotometricInterpretation" in header


def _read(file: BinaryIO, *, pixels: bool) -> FileDataset:
    dataset = _parsed(file, pixels=pixels)
    if not _has_picture(dataset):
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
    data = file if usual and frame_count(header) > 1 else _read(file, pixels=True)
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


def _frame(header: Dataset, index: int | None) -> int:
    count = frame_count(header)
    return checked_index(count // 2 if index is None else index, count, "frame")


def _size(header: Dataset, frame: int) -> tuple[int, int]:
    module = group_of(header, frame, "PixelMeasuresSequence")
    names = ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio")
    pairs = (numbers(module, name) for name in names)
    high, wide = next((pair for pair in pairs if len(pair) == 2 and all(pair)), (1, 1))
    return square_size(header.Columns, header.Rows, wide / high)


def _colours(stored: Array, header: Dataset) -> Iterator[Array] | None:
    if header.PhotometricInterpretation == "PALETTE COLOR":
        return _palette(stored, header)
    if stored.ndim == 3:
        return (levels(band, 0, 2**header.BitsStored - 1) for band in array_bands(stored))
    return None


def _palette(stored: Array, header: Dataset) -> Iterator[Array]:
    def parts() -> Iterator[Array]:
        return (apply_color_lut(band, header)[..., :3] for band in array_bands(stored))

    # Some writers keep 8-bit entries in 16-bit words.
    white = 65535 if any(colours.max() > 255 for colours in parts()) else 255
    return (levels(colours, 0, white) for colours in parts())


def _greys(stored: Array, header: Dataset, frame: int) -> Iterator[Array]:
    greys = _own_greys(stored, header, frame)
    if greys is None:
        ends = value_range(_unpadded(*part, header) for part in _parts(stored, header, frame))
        greys = (levels(values, *ends) for _, values in _parts(stored, header, frame))
    return (255 - band for band in greys) if _is_inverted(header) else greys


def _own_greys(stored: Array, header: Dataset, frame: int) -> Iterator[Array] | None:
    """None where the file leaves the contrast open."""
    voi = group_of(header, frame, "FrameVOILUTSequence")
    centres, widths = numbers(voi, "WindowCenter"), numbers(voi, "WindowWidth")
    values = (v for _, v in _parts(stored, header, frame))
    if voi.get("VOILUTSequence") and voi.VOILUTSequence[0].get("LUTData"):
        table = voi.VOILUTSequence[0]
        return (levels(_look_up(v, table), 0, 2 ** table.LUTDescriptor[2] - 1) for v in values)
    if centres and widths and widths[0] > 0:
        return (_window(v, centres[0], widths[0], voi.get("VOILUTFunction")) for v in values)
    if header.get("BitsStored") == 8 and all(
        np.array_equal(v, band.view(np.uint8)) for band, v in _parts(stored, header, frame)
    ):
        return (levels(v, 0, 255) for v in values)
    return None


def _parts(stored: Array, header: Dataset, frame: int) -> Iterator[tuple[Array, Array]]:
    """Band by band, the stored values and the measured ones."""
    modality = group_of(header, frame, "PixelValueTransformationSequence")
    return ((band, _modality_values(band, modality)) for band in array_bands(stored))


def _is_inverted(header: Dataset) -> bool:
    inverse = header.get("PresentationLUTShape") == "INVERSE"
    return bool(inverse or header.PhotometricInterpretation == "MONOCHROME1")


def _unpadded(stored: Array, values: Array, header: Dataset) -> Array:
    return np.where(_padding(stored, header), np.nan, values)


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
    ends = numbers(header, "PixelPaddingValue") + numbers(header, "PixelPaddingRangeLimit")
    if not ends:
        return np.zeros(stored.shape, bool)
    # Writers often give a negative value as unsigned.
    typed = np.array(ends, np.int64).astype(stored.dtype)
    return np.asarray((stored >= typed.min()) & (stored <= typed.max()))
