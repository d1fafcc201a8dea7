"""References, and the formats that Pillow reads."""

import io
import pickle
import struct
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import pytest
from PIL import ImageCms, ImageOps, PngImagePlugin

from medgauge.utils.errors import DataError, ImageError
from medgauge.utils.media import BytesImage, FileImage, as_image, formats

TWELVE_BIT = [0, 1000, 2000, 4095]
RISING = [0, 62, 125, 255]


def saved(picture, format="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def noise(width=48, height=32):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    return PIL.Image.fromarray(pixels)


def exif(orientation=1):
    block = PIL.Image.Exif()
    block[0x0112], block[0x010E] = orientation, "PATIENT"
    return block


def pixels_of(image):
    """Also holds every image to the promise that size, load and encoded agree."""
    picture = image.load()
    assert (picture.mode, picture.size, picture.info) == ("RGB", image.size(), {})
    mime, data = image.encoded()
    sent = PIL.Image.open(io.BytesIO(data))
    assert sent.get_format_mimetype() == mime
    assert sent.convert("RGB").tobytes() == picture.tobytes()
    assert b"PATIENT" not in data
    return np.asarray(picture)


def deep_png(row, colour_type, size=None):
    """Pillow cannot write 16-bit colour."""
    header = struct.pack(">IIBBBBB", *(size or (len(row), 1)), 16, colour_type, 0, 0, 0)
    body = zlib.compress(b"\0" + np.array(row, ">u2").tobytes())
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (b"IHDR" + header, b"IDAT" + body, b"IEND")
    )


def deep_tiff(row, *, packed=False, planar=1):
    body = np.array(row, "<u2").tobytes()
    body = zlib.compress(body) if packed else body
    tags = {256: len(row), 257: 1, 258: 16, 259: 8 if packed else 1, 262: 2, 273: 8, 277: 3}
    tags |= {279: len(body), 284: planar}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return struct.pack("<4sI", b"II*\0", 8 + len(body)) + body + b"\x09\0" + entries + bytes(4)


def test_importing_loads_no_heavy_package():
    code = "import sys, medgauge.utils.media; sys.exit(bool({'PIL', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("format", "dtype", "shift"),
    [("PNG", "u2", 0), ("TIFF", "u2", 0), ("TIFF", ">u2", 0), ("TIFF", "i4", -1024),
     ("TIFF", "f4", 0.5), ("JPEG2000", "u2", 0)],
)  # fmt: skip
def test_deep_greys_rise_from_dark_to_bright(format, dtype, shift):
    picture = PIL.Image.fromarray((np.array([TWELVE_BIT]) + shift).astype(dtype))
    assert pixels_of(BytesImage(saved(picture, format)))[0, :, 0].tolist() == RISING
    assert pixels_of(as_image(picture))[0, :, 0].tolist() == RISING


@pytest.mark.parametrize(
    "data",
    [
        deep_png([[value] * 3 for value in TWELVE_BIT], 2),
        deep_png([[value, 65535] for value in TWELVE_BIT], 4),
        deep_png([[value] * 3 + [65535] for value in TWELVE_BIT], 6),
        deep_tiff([[value] * 3 for value in TWELVE_BIT]),
        deep_tiff([[value] * 3 for value in TWELVE_BIT], packed=True),
    ],
    ids=["rgb", "grey and alpha", "rgba", "tiff", "packed tiff"],
)
def test_deep_greys_in_a_colour_file_rise_too(data):
    assert pixels_of(BytesImage(data))[0, :, 0].tolist() == RISING


def test_deep_colour_keeps_its_hue():
    assert pixels_of(BytesImage(deep_png([[4095, 2000, 1000]], 2))).tolist() == [[[255, 125, 62]]]


def test_white_is_zero_is_honoured_in_a_deep_tiff():
    data = saved(PIL.Image.fromarray(np.array([TWELVE_BIT], "u2")), "TIFF", tiffinfo={262: 0})
    assert (255 - pixels_of(BytesImage(data)))[0, :, 0].tolist() == RISING


@pytest.mark.parametrize(
    ("values", "greys"),
    [([np.nan, 0, 1, np.inf], [0, 0, 255, 255]), ([0, 0], [0, 0]), ([7, 7], [255, 255])],
)
def test_flat_and_undefined_values(values, greys):
    picture = PIL.Image.fromarray(np.array([values], "f4"))
    assert pixels_of(as_image(picture))[0, :, 0].tolist() == greys


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF"])
def test_eight_bit_pixels_are_untouched(format):
    dim = noise().point(lambda value: 50 + value // 4)
    assert np.array_equal(pixels_of(BytesImage(saved(dim, format))), dim)


def test_transparency_shows_a_white_page():
    rgba = PIL.Image.fromarray(np.array([[[0, 0, 0, 0], [0, 0, 0, 128], [9, 9, 9, 255]]], "u1"))
    assert pixels_of(BytesImage(saved(rgba)))[0, :, 0].tolist() == [255, 127, 9]
    palette = PIL.Image.frombytes("P", (2, 1), b"\0\1")
    palette.putpalette([0, 0, 0, 200, 10, 10])
    shown = pixels_of(BytesImage(saved(palette, transparency=0)))
    assert shown.tolist() == [[[255, 255, 255], [200, 10, 10]]]


@pytest.mark.parametrize("profile", [b"", b"damaged"])
def test_cmyk(profile):
    data = saved(PIL.Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", icc_profile=profile)
    assert pixels_of(BytesImage(data))[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(format, orientation):
    data = saved(noise(), format, exif=exif(orientation))
    expected = ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data)))
    assert expected.size == ((48, 32) if orientation < 5 else (32, 48))
    assert np.array_equal(pixels_of(BytesImage(data)), expected)
    assert np.array_equal(pixels_of(as_image(PIL.Image.open(io.BytesIO(data)))), expected)


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"keep_rgb": True}, {"restart_marker_blocks": 1}]
)
def test_a_jpeg_is_sent_as_itself_without_its_metadata(options):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    labels = {"exif": exif(), "comment": b"PATIENT\xff\xd9", "xmp": b"PATIENT"}
    data = saved(noise(), "JPEG", icc_profile=profile, **labels, **options) + b"PATIENT"
    pixels_of(BytesImage(data))
    assert BytesImage(data).encoded() == ("image/jpeg", saved(noise(), "JPEG", **options))


def test_png_text_is_not_sent():
    text = PngImagePlugin.PngInfo()
    text.add_text("Name", "PATIENT")
    assert np.array_equal(pixels_of(BytesImage(saved(noise(), pnginfo=text))), noise())


def test_pages_of_a_tiff(tmp_path):
    path = tmp_path / "stack.tif"
    noise().save(path, save_all=True, append_images=[noise(5, 7)])
    assert pixels_of(FileImage(path)).shape == (32, 48, 3)
    assert pixels_of(FileImage(path, 1)).shape == (7, 5, 3)
    with pytest.raises(ImageError, match="no frame 2: it has 2"):
        FileImage(path, 2).size()


def test_the_digest_follows_the_picture_and_not_its_place(tmp_path, monkeypatch):
    path = tmp_path / "a.png"
    path.write_bytes(saved(noise()))
    embedded = BytesImage(path.read_bytes())
    assert FileImage(path).digest() == embedded.digest() != FileImage(path, 1).digest()
    assert (FileImage(path).name, FileImage(path, 1).name) == ("a.png", "a.png#1")
    path.write_bytes(saved(noise(5, 5)))
    assert FileImage(path).digest() != embedded.digest()
    monkeypatch.setitem(formats.RENDERING, "raster", 2)
    assert BytesImage(embedded.data).digest() != embedded.digest()
    assert BytesImage(embedded.data).name == embedded.name


def test_a_reference_keeps_no_pixels(tmp_path):
    noise(200, 200).save(tmp_path / "a.png")
    image = FileImage(tmp_path / "a.png")
    pixels_of(image)
    assert len(pickle.dumps(image)) < 1000
    assert pickle.loads(pickle.dumps(image)) == image


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"<html>Sign in</html>", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (deep_png([0], 0, size=(100_000, 100_000)), "150,000,000 pixels"),
        (deep_png([0], 0, size=(13_000, 13_000)), "150,000,000 pixels"),
        (deep_tiff([[1, 2, 3]], planar=2), "Save it as PNG"),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_quick_check_names_the_file_and_the_cause(tmp_path, data, message):
    (tmp_path / "bad.png").write_bytes(data)
    with pytest.raises(ImageError, match=rf"bad\.png.*{message}"):
        FileImage(tmp_path / "bad.png").size()


@pytest.mark.parametrize("method", ["digest", "size", "load", "encoded"])
def test_a_missing_file(tmp_path, method):
    image = FileImage(tmp_path / "gone.png")
    assert not image.exists()
    with pytest.raises(ImageError, match=r"gone\.png does not exist"):
        getattr(image, method)()


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_half_a_file_is_never_shown(format):
    data = saved(noise(200, 200), format)
    with pytest.raises(ImageError, match="damaged"):
        BytesImage(data[: len(data) // 2]).encoded()


def test_as_image(tmp_path):
    data = saved(noise())
    assert as_image({"bytes": data, "path": "a.png"}) == as_image(data) == BytesImage(data)
    assert as_image(tmp_path / "a.png").path == tmp_path / "a.png"
    for value in ("a.png", None, 3, {"bytes": None, "path": "a.png"}):
        with pytest.raises(DataError, match="image_in"):
            as_image(value)


def test_real_benchmark_jpegs_do_not_grow(real_data):
    paths = sorted(real_data.rglob("*.[jJ][pP][gG]"))[::20]
    assert paths
    for path in paths:
        pixels_of(FileImage(path))
        assert len(FileImage(path).encoded()[1]) <= path.stat().st_size
