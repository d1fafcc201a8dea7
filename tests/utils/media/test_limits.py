"""Huge pictures take little more memory than their pixels, and larger ones are refused unread."""

import gzip
import io
import json
import struct
import subprocess
import sys
import tarfile
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import av
import nibabel
import numpy as np
import PIL.Image
import pydicom
import pytest

from medgauge.utils.media import BytesImage, bands, raster
from tests.utils.media.test_images import deep_png, exif, noise, saved
from tests.utils.media.test_medical import dicom, nifti

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's account of memory")

# Opens each file with a cap on memory, and prints the error, the seconds and the peak in bytes.
PROGRAM = """
import json, pathlib, re, resource, sys, time
from medgauge.utils.errors import MedgaugeError
from medgauge.utils.io.archives import unpack
from medgauge.utils.media import FileImage, dicom, nifti, pdf, raster, video

def memory(name):
    return 1024 * int(re.search(name + r":\\s+(\\d+)", open("/proc/self/status").read())[1])

resource.setrlimit(resource.RLIMIT_AS, [memory("VmSize") + 10**9] * 2)
outcomes = {}
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    pathlib.Path("/proc/self/clear_refs").write_text("5")
    before, started, error = memory("VmRSS"), time.process_time(), None
    try:
        if path.suffix in (".zip", ".tgz"):
            unpack(path, path.with_suffix(".out"))
        else:
            FileImage(path).encoded()
    except MedgaugeError as caught:
        error = str(caught)
    outcomes[path.name] = error, time.process_time() - started, memory("VmHWM") - before
print(json.dumps(outcomes))
"""


def opened(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    done = subprocess.run([sys.executable, "-c", PROGRAM, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def deflated_zeros(start, megabytes):
    """After a full flush every block is the same, so one is enough to compress."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    head, block = (
        packer.compress(d) + packer.flush(zlib.Z_FULL_FLUSH) for d in (start, bytes(10**6))
    )
    return head + block * megabytes + packer.flush()


def gzipped_zeros(start, megabytes):
    return gzip.compress(start) + gzip.compress(bytes(10**6)) * megabytes


def deflated_dicom():
    dataset = pydicom.dcmread(io.BytesIO(dicom([[1]]).data))
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(file := io.BytesIO())
    data = file.getvalue()
    return data[: 144 + struct.unpack_from("<I", data, 140)[0]] + deflated_zeros(b"", 3000)


def nifti_header(shape, offset=352):
    header = nibabel.Nifti1Header()
    header.set_data_shape(shape)
    header["vox_offset"] = offset
    return header.binaryblock


def wide_video():
    with av.open(file := io.BytesIO(), "w", "avi") as video:
        stream = video.add_stream("rawvideo", 1, width=16, height=16)
        video.mux(stream.encode(av.VideoFrame(16, 16, "yuv420p")))
    small, large = (struct.pack("<II", side, side) for side in (16, 15_000))
    return file.getvalue().replace(small, large)


def tar_header(size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo("file")
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def crowded_zip():
    """Only the records at its end, which is all that should be read."""
    end = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, 45, 45, 0, 0, 6 * 10**6, 6 * 10**6, 0, 0)
    return end + struct.pack("<4sIQI", b"PK\6\7", 0, 0, 1) + b"PK\5\6" + bytes(18)


@pytest.mark.slow
@linux_only
def test_each_limit_refuses_quickly_and_in_little_memory(tmp_path):
    cases = {
        "over.png": (deep_png([1], 0, (13_000, 12_000)), "150,000,000 pixels"),
        "far_over.png": (deep_png([1], 0, (10**6, 10**6)), "150,000,000 pixels"),
        "wide.dcm": (dicom([[1]], Rows=60_000, Columns=60_000).data, "150,000,000 pixels"),
        "stretched.dcm": (dicom([[1]], PixelSpacing=[1, 1e9]).data, "150,000,000 pixels"),
        "deflated.dcm": (deflated_dicom(), "500 MB"),
        "wide.nii": (nifti_header((30_000, 30_000, 1)) + bytes(4), "150,000,000 pixels"),
        "deep.nii": (nifti_header((2000, 2000, 2000)) + bytes(4), "4,000,000,000 voxels"),
        "extended.nii.gz": (
            gzipped_zeros(
                nifti_header((30_000, 30_000), 2**30 + 512) + struct.pack("<3i", 1, 2**30, 0), 1100
            ),
            "150,000,000 pixels",
        ),
        "wide.avi": (wide_video(), "150,000,000 pixels"),
        "large.tgz": (gzipped_zeros(tar_header(600 * 10**9), 1), "500 GB"),
        "named.tgz": (gzipped_zeros(tar_header(2**31, tarfile.GNUTYPE_LONGNAME), 2200), "header"),
        "chained.tgz": (gzip.compress(tar_header(0, tarfile.XHDTYPE) * 5000), "damaged"),
        "crowded.zip": (crowded_zip(), "5,000,000 files"),
    }
    outcomes = opened(tmp_path, {name: data for name, (data, _) in cases.items()})
    for name, (_, words) in cases.items():
        error, seconds, peak = outcomes[name]
        assert words in error, name
        assert (seconds < 5, peak < 100e6) == (True, True), (name, seconds, peak)


@pytest.mark.slow
@linux_only
def test_a_large_picture_takes_a_few_bytes_a_pixel(tmp_path):
    values = np.zeros((4000, 4000), np.uint16)
    files = {
        "deep.tif": saved(PIL.Image.fromarray(values), "TIFF", compression="packbits"),
        "clear.tif": saved(PIL.Image.new("RGBA", values.shape), "TIFF", compression="packbits"),
        "scan.dcm": dicom(values, WindowCenter=1, WindowWidth=9).data,
        "scan.nii": nifti(values).data,
    }
    for name, (error, _, peak) in opened(tmp_path, files).items():
        assert (error, peak / values.size < 11) == (None, True), (name, peak / values.size)


def test_bands_change_no_pixel(monkeypatch):
    values = np.random.default_rng(0).integers(0, 200, (32, 48), np.uint16)
    values *= np.arange(32, dtype=np.uint16)[:, None]  # Each band has a range of its own.
    images = [
        BytesImage(saved(PIL.Image.fromarray(values), exif=exif(6))),
        BytesImage(saved(PIL.Image.fromarray(values), "TIFF", exif=exif(6))),
        BytesImage(saved(noise().convert("P"), transparency=0)),
        dicom(values, PixelPaddingValue=0, PhotometricInterpretation="MONOCHROME1"),
        dicom(values, WindowCenter=900, WindowWidth=500),
        nifti(values),
    ]
    whole = [image.load() for image in images]
    monkeypatch.setattr(bands, "BAND_PIXELS", 250)
    assert [image.load() for image in images] == whole


@pytest.mark.parametrize(("huge", "at_once"), [(100, False), (10**6, True)])
def test_huge_pictures_take_turns(monkeypatch, huge, at_once):
    inside, counts, load = set(), [], raster.load

    def watched(*arguments):
        inside.add(threading.get_ident())
        time.sleep(0.05)
        counts.append(len(inside))
        inside.remove(threading.get_ident())
        return load(*arguments)

    monkeypatch.setattr(raster, "load", watched)
    monkeypatch.setattr(bands, "HUGE_PIXELS", huge)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(BytesImage.encoded, [BytesImage(saved(noise()))] * 3))
    assert (max(counts) > 1) == at_once
