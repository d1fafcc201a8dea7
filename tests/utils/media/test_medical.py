"""DICOM and NIfTI, on the files that pydicom and nibabel ship and on made-up ones."""

import gzip
import io
import random
from pathlib import Path

import nibabel
import numpy as np
import pydicom
import pytest
from pydicom.pixels import apply_modality_lut, apply_windowing, get_decoder

from medgauge.utils.errors import ImageError
from medgauge.utils.media import BytesImage, FileImage, image_in
from tests.utils.media.test_images import noise, pixels_of, saved

DICOM = Path(pydicom.__file__).parent / "data" / "test_files"
NIFTI = Path(nibabel.__file__).parent / "tests" / "data"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def item(**elements):
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return dataset


def dicom(values, dtype="i2", **elements):
    dataset = item(SOPClassUID="1.2.3", PatientName="PATIENT")
    array = np.array(values, dtype, ndmin=2)
    dataset.set_pixel_data(array, "MONOCHROME2", array.itemsize * 8)
    dataset.update(elements)
    buffer = io.BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return BytesImage(buffer.getvalue())


def table(descriptor, entries):
    dataset = item(LUTDescriptor=descriptor)
    dataset.add_new("LUTData", "OW", np.array(entries, "<u2").tobytes())
    return [dataset]


def window(centre, width):
    return {"WindowCenter": centre, "WindowWidth": width}


@pytest.mark.parametrize(
    ("values", "elements", "greys"),
    [
        ([0, 1000, 2000, 4095], {}, [0, 62, 125, 255]),
        ([0, 100, 500], {"PhotometricInterpretation": "MONOCHROME1"}, [255, 204, 0]),
        ([0, 100, 500], {"PresentationLUTShape": "INVERSE"}, [255, 204, 0]),
        ([0, 432, 532, 900], {"RescaleSlope": 2, "RescaleIntercept": -1024, **window(40, 400)},
         [0, 0, 128, 255]),
        ([0, 100, 500], {"RescaleSlope": -1, "RescaleIntercept": 0}, [255, 204, 0]),
        ([10, 20], window([128, 15], [256, 2]), [10, 20]),
        ([9, 10], window(10, 1), [0, 255]),
        ([0, 1, 5], {"VOILUTFunction": "LINEAR_EXACT", **window(2.5, 5)}, [0, 51, 255]),
        ([-25, 25], {"VOILUTFunction": "SIGMOID", **window(0, 100)}, [69, 186]),
        ([0, 100, 500], {"RescaleSlope": None, **window(None, None)}, [0, 51, 255]),
        ([0, 100, 500], window(0, 0), [0, 51, 255]),
        ([-2000, 0, 100, 500], {"PixelPaddingValue": -2000}, [0, 0, 51, 255]),
        ([0, 10, 410, 999], {"VOILUTSequence": table([512, 10, 8], np.arange(512) // 2)},
         [0, 0, 200, 255]),
        ([0, 1, 2], {"ModalityLUTSequence": table([3, 0, 16], [500, 0, 100])}, [255, 0, 51]),
    ],
)  # fmt: skip
def test_the_chain_for_greys(values, elements, greys):
    assert pixels_of(dicom(values, **elements))[0, :, 0].tolist() == greys


def test_eight_bit_greys_without_a_window_are_untouched():
    assert pixels_of(dicom([50, 60], "u1"))[0, :, 0].tolist() == [50, 60]


def test_an_enhanced_file_has_settings_for_each_frame():
    shared = [item(PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-100)])]
    own = [item(FrameVOILUTSequence=[item(**window(centre, 256))]) for centre in (0, 128, 0)]
    groups = {"SharedFunctionalGroupsSequence": shared, "PerFrameFunctionalGroupsSequence": own}
    assert pixels_of(dicom([[[110, 120]]] * 3, **groups))[0, :, 0].tolist() == [10, 20]


def test_oblong_pixels_become_square():
    assert pixels_of(dicom(np.eye(4), PixelSpacing=[2, 1])).shape == (8, 4, 3)


@pytest.mark.parametrize("name", ["MR_small", "693_J2KI", "examples_overlay"])
def test_real_windows_agree_with_pydicom(name):
    dataset = pydicom.dcmread(DICOM / f"{name}.dcm")
    black, white = apply_windowing(np.array([-1e9, 1e9]), dataset)
    windowed = apply_windowing(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    shown = pixels_of(FileImage(DICOM / f"{name}.dcm"))[..., 0]
    assert np.abs(shown - (windowed - black) / (white - black) * 255).max() < 0.51


@pytest.mark.parametrize(
    "variant", ["RLE", "bigendian", "implicit", "jp2klossless", "jpeg_ls_lossless", "padded"]
)
def test_every_lossless_encoding_gives_the_same_picture(variant):
    plain = pixels_of(FileImage(DICOM / "MR_small.dcm"))
    assert np.array_equal(pixels_of(FileImage(DICOM / f"MR_small_{variant}.dcm")), plain)


@pytest.mark.parametrize(
    "name",
    ["rgb_rle", "rgb_rle_16bit", "rgb_rle_32bit", "rgb_dcmtk_+eb+cr", "rgb_dcmtk_+eb+cy+np",
     "rgb_jpeg_dcmtk", "rgb_jpeg_gdcm", "rgb_jls_lossy_line", "ybr_full_422_uncompressed"],
)  # fmt: skip
def test_colour_bars(name):
    bars = np.asarray(FileImage(DICOM / f"SC_{name}.dcm").load())[[5, 25, 45], 50]
    assert np.abs(bars - 255 * np.eye(3)).max() < 8


def test_a_palette_is_applied():
    dataset = pydicom.dcmread(DICOM / "examples_palette.dcm")
    blues = np.frombuffer(dataset.BluePaletteColorLookupTableData, "<u2")[dataset.pixel_array]
    shown = pixels_of(FileImage(DICOM / "examples_palette.dcm"))
    assert np.abs(shown[..., 2] - blues / 257).max() < 0.51


@pytest.mark.parametrize("name", ["CT_small", "image_dfl", "liver_1frame", "rtdose", "SC_rgb_jpeg"])
def test_other_real_files(name):
    assert pixels_of(FileImage(DICOM / f"{name}.dcm")).max() > 200


def test_frames_of_a_cine():
    name = "examples_ybr_color.dcm"
    frames = pydicom.pixels.pixel_array(DICOM / name, decoding_plugin="pillow")
    assert np.array_equal(pixels_of(image_in(DICOM, f"{name}#3")), frames[3])
    assert np.array_equal(pixels_of(image_in(DICOM, name)), frames[15])
    with pytest.raises(ImageError, match="no frame 30: it has 30"):
        image_in(DICOM, f"{name}#30").size()


def test_a_file_without_suffix_preamble_or_meta_header(tmp_path):
    dataset = pydicom.Dataset(pydicom.dcmread(DICOM / "MR_small_implicit.dcm"))
    dataset.save_as(tmp_path / "IM0001", implicit_vr=True)
    assert b"DICM" not in (tmp_path / "IM0001").read_bytes()
    plain = pixels_of(FileImage(DICOM / "MR_small.dcm"))
    assert np.array_equal(pixels_of(FileImage(tmp_path / "IM0001")), plain)


def test_a_missing_decoder_gives_its_install_command():
    image = FileImage(DICOM / "JPGExtended.dcm")
    if "pylibjpeg" in get_decoder(pydicom.uid.JPEGExtended12Bit).available_plugins:
        assert pixels_of(image).max() == 255
        return
    with pytest.raises(ImageError, match="pip install pylibjpeg pylibjpeg-libjpeg"):
        image.size()


def test_a_file_on_which_gdcm_crashes_fails_alone():
    data = bytearray((DICOM / "SC_rgb_jpeg_gdcm.dcm").read_bytes())
    data[data.index(b"\xff\xc3") + 4] = 99  # The precision of a sample.
    with pytest.raises(ImageError, match="damaged"):
        BytesImage(bytes(data)).load()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (FileImage(DICOM / "rtplan.dcm"), "without a picture"),
        (FileImage(DICOM / "MR_truncated.dcm"), "damaged"),
        (FileImage(NIFTI / "row_major.dconn.nii"), "no picture"),
        (FileImage(NIFTI / "anatomical.nii", 25), "no slice 25: it has 25"),
        (dicom([0], Rows=60_000, Columns=60_000), "150,000,000 pixels"),
        (BytesImage(gzip.compress(b"text")), "not a NIfTI volume"),
    ],
)
def test_refusals(image, message):
    with pytest.raises(ImageError, match=message):
        image.load()


def nifti(values, affine=None, **fields):
    volume = nibabel.Nifti1Image(values, np.eye(4) if affine is None else affine)
    for name, value in fields.items():
        volume.header[name] = value
    return BytesImage(volume.to_bytes())


@pytest.mark.parametrize(
    ("codes", "shape"),
    [("RAS", (5, 3)), ("LPS", (5, 3)), ("LAI", (5, 3)), ("PRS", (5, 3)),
     ("RSA", (7, 3)), ("ILP", (7, 3)), ("PSR", (7, 5)), ("SAL", (7, 5))],
)  # fmt: skip
def test_right_front_and_head_lie_left_and_top_however_a_volume_is_stored(codes, shape):
    values = np.indices((3, 5, 7)).sum(axis=0).astype("i2")  # Brightest at right, front and head.
    turns = nibabel.orientations.ornt_transform(
        *map(nibabel.orientations.axcodes2ornt, ("RAS", codes))
    )
    volume = nibabel.Nifti1Image(values, np.eye(4)).as_reoriented(turns)
    shown = pixels_of(BytesImage(volume.to_bytes()))[..., 0]
    assert (shown.shape, shown[0, 0], shown[-1, -1]) == (shape, 255, 0)


@pytest.mark.parametrize(("selector", "number"), [("#4", 4), ("", 12)])
def test_the_stated_slice_of_a_real_volume(selector, number):
    values = nibabel.load(NIFTI / "anatomical.nii").get_fdata()[:, ::-1, number].T  # Stored as LAS.
    shown = pixels_of(image_in(NIFTI, f"anatomical.nii{selector}"))[..., 0]
    assert np.abs(shown - (values - values.min()) / np.ptp(values) * 255).max() < 0.51


@pytest.mark.parametrize("name", ["example4d.nii.gz", "example_nifti2.nii.gz", "functional.nii"])
def test_real_series_of_volumes(name):
    assert pixels_of(FileImage(NIFTI / name)).std() > 5


def test_a_volume_s_own_window_spacing_and_colour():
    ramp = np.array([[30], [20], [10]], "f4")
    assert pixels_of(nifti(ramp, cal_min=0, cal_max=255))[0, :, 0].tolist() == [10, 20, 30]
    assert nifti(np.zeros((4, 4, 2), "u1"), np.diag([1, 3, 1, 1])).size() == (4, 12)
    colour = np.full((2, 2, 1), np.array((9, 8, 7), [(band, "u1") for band in "RGB"]))
    assert pixels_of(nifti(colour))[0, 0].tolist() == [9, 8, 7]


def damaged(data, seed):
    chance = random.Random(seed)
    data = bytearray(data if seed % 4 else data[: chance.randrange(1, len(data))])
    for _ in range(3):
        data[chance.randrange(min(len(data), chance.choice([150, 400, 2000])))] = seed * 37 % 256
    return bytes(data)


@pytest.mark.parametrize(
    "data",
    [
        (DICOM / "MR_small.dcm").read_bytes(),
        (DICOM / "SC_rgb_rle_2frame.dcm").read_bytes(),
        (NIFTI / "anatomical.nii").read_bytes(),
        (NIFTI / "standard.nii.gz").read_bytes(),
        *(saved(noise(), format) for format in ("JPEG", "PNG", "TIFF")),
    ],
    ids=["dicom", "rle", "nifti", "packed nifti", "jpeg", "png", "tiff"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_damage_gives_a_picture_or_an_image_error(data):
    refused = 0
    for seed in range(40):
        try:
            pixels_of(BytesImage(damaged(data, seed)))
        except ImageError:
            refused += 1
    assert refused
