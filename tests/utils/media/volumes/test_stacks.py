"""Which slices a volume gives, in what order, and how they look."""

import gzip
import pickle
import shutil

import nibabel
import numpy as np
import pydicom
import pytest
from scipy.spatial.transform import Rotation

from medgauge.utils.errors import DataError, ImageError
from medgauge.utils.media import BytesImage, FileImage, image_in, nifti
from medgauge.utils.media.volumes.clips import Clip
from medgauge.utils.media.volumes.manner import Manner
from medgauge.utils.media.volumes.viewing import Viewing
from medgauge.utils.media.volumes.windows import windows_named
from tests.support import scans
from tests.support.scans import AXIAL, as_nifti, number_of, phantom, steps, write_series
from tests.utils.media.test_video import film, number_on

CORONAL, SAGITTAL = (1, 0, 0, 0, 0, -1), (0, 1, 0, 0, 0, -1)


def tilted(cosines, *degrees):
    return Rotation.from_euler("xyz", degrees, degrees=True).apply(np.reshape(cosines, (2, 3)))


def view(image, slices=100, windows=None, manner=None):
    image = image if hasattr(image, "digest") else FileImage(image)
    return Viewing(manner or Manner(), slices, windows and windows_named(windows)).of(image, 1000)


def pictures(*arguments, **options):
    return view(*arguments, **options).image.unfolded().pictures


def pixels(*arguments, **options):
    shown = pictures(*arguments, **options)
    assert all(picture.load().size == picture.size() for picture in shown)
    return np.stack([np.asarray(picture.load()) for picture in shown])


def windowed(values, low, high):
    return np.rint(((values - low) * (255 / (high - low))).clip(0, 255))


@pytest.mark.slow
@pytest.mark.parametrize("spacing", [2.5, -2.5])
@pytest.mark.parametrize(
    "cosines",
    [
        *(AXIAL, CORONAL, SAGITTAL),
        *((-1, 0, 0, 0, -1, 0), (-1, 0, 0, 0, 1, 0), (0, 1, 0, 1, 0, 0), (0, 0, 1, 0, -1, 0)),
        *(tilted(AXIAL, 25, -15, 30).ravel(), tilted(SAGITTAL, -20, 30, 160).ravel()),
    ],
)
def test_a_shuffled_series_gives_the_slices_of_its_nifti(tmp_path, cosines, spacing):
    volume, geometry = phantom(6), {"cosines": cosines, "spacing": spacing}
    expected = pixels(write_series(tmp_path / "ct", volume, **geometry), 4)
    enhanced = scans.write_enhanced(tmp_path / "ct.dcm", volume, **geometry)
    assert np.array_equal(pixels(enhanced, 4), expected)
    stored = as_nifti(volume, **geometry)
    # Converters flip and swap the axes, and say so in the affine.
    for n, turn in enumerate([[[0, 1], [1, 1], [2, 1]], [[1, -1], [0, 1], [2, -1]]]):
        nibabel.save(stored.as_reoriented(turn), file := tmp_path / f"ct.nii{'.gz' * n}")
        assert np.array_equal(pixels(file, 4), expected)


@pytest.mark.parametrize("cosines", [AXIAL, CORONAL, SAGITTAL])
def test_a_series_in_the_usual_orientation_is_shown_as_stored_along_its_normal(tmp_path, cosines):
    volume = phantom()
    shown = pixels(write_series(tmp_path / "ct", volume, cosines))[..., 0]
    assert np.array_equal(shown, windowed(volume, volume.min(), volume.max()))


def test_a_prone_patient_is_turned_and_oblong_pixels_are_stretched(tmp_path):
    volume = phantom(3)
    prone = write_series(tmp_path / "prone", volume[:, ::-1, ::-1], (-1, 0, 0, 0, -1, 0))
    assert np.array_equal(pixels(prone), pixels(write_series(tmp_path / "supine", volume)))
    geometry = {"cosines": (0, 1, 0, 1, 0, 0), "pixel": (2, 1)}
    nibabel.save(as_nifti(volume, **geometry), tmp_path / "ct.nii")
    ours, theirs = (
        pixels(write_series(tmp_path / "ct", volume, **geometry)),
        pixels(tmp_path / "ct.nii"),
    )
    assert ours.shape == (3, 14, 20, 3)
    assert np.array_equal(ours, theirs)


def test_the_digest_follows_the_pixels_and_not_the_names(tmp_path):
    folder = write_series(tmp_path / "ct", phantom())
    first = view(folder, 4).image
    digests = [picture.digest() for picture in first.unfolded().pictures]
    for n, file in enumerate(sorted(folder.iterdir(), reverse=True)):
        file.rename(folder / f"{n}.dcm")
    assert [picture.digest() for picture in pictures(folder, 4)] == digests
    others = [view(folder, 5), view(folder, 4, ["lung"]), view(folder, 4, ["bone"])]
    others.append(view(write_series(tmp_path / "other", phantom(seed=1)), 4))
    assert len({*digests, first.digest(), *(other.image.digest() for other in others)}) == 9
    copy = pickle.loads(pickle.dumps(others[0].image))
    assert copy.load() == others[0].image.load()


@pytest.mark.parametrize(
    ("spacing", "count", "places"),
    [
        ("middles", 4, [2, 7, 12, 17]),
        ("ends", 4, [0, 6, 13, 19]),
        ("last", 4, [5, 10, 14, 19]),
        ("ends", 1, [10]),
        ("last", 30, list(range(20))),
    ],
)
def test_slices_are_evenly_spaced(spacing, count, places):
    assert Manner(spacing=spacing).chosen(count, 20) == places


def test_no_slice_is_chosen_twice():
    for spacing in ("middles", "ends", "last"):
        for total in range(1, 60):
            for count in range(1, total + 1):
                places = Manner(spacing=spacing).chosen(count, total)
                assert (len(places), places) == (count, sorted(set(places) & set(range(total))))


def test_a_folder_is_a_picture_too_and_a_number_picks_its_slice(tmp_path):
    write_series(tmp_path / "ct", steps())
    assert [number_of(image_in(tmp_path, path)) for path in ("ct", "ct/", "ct#3")] == [6, 6, 3]
    assert image_in(tmp_path, "ct#3").digest() != image_in(tmp_path, "ct#4").digest()
    assert view(image_in(tmp_path, "ct#3")).image.unfolded() is None
    assert image_in(tmp_path, "ct").encoded()[0] == "image/png"


def test_windows_are_the_colour_channels(tmp_path):
    volume = phantom(3)
    folder = write_series(tmp_path / "ct", volume, WindowCenter=0, WindowWidth=10)
    lung, brain = windowed(volume, -1350, 150), windowed(volume, 0, 80)
    for names, channels in [
        (["Lung"], [lung] * 3),
        (["-600:1500", "brain"], [lung, brain, brain]),
        (["brain", "lung", "0:2048"], [brain, lung, windowed(volume, -1024, 1024)]),
    ]:
        assert np.array_equal(pixels(folder, windows=names), np.stack(channels, -1))
    own = [np.asarray(image_in(tmp_path, f"ct#{n}").load()) for n in range(3)]
    assert np.array_equal(pixels(folder), own)


def test_a_window_leaves_a_single_files_slice_and_orientation_alone(tmp_path):
    volume = phantom(4)
    nibabel.save(as_nifti(volume, spacing=-1), tmp_path / "ct.nii")
    scans.write_dicom(tmp_path / "one.dcm", volume[3], ImageOrientationPatient=[-1, 0, 0, 0, -1, 0])
    for path, number in [("ct.nii", 2), ("ct.nii#0", 0), ("one.dcm", 3)]:
        shown = view(image_in(tmp_path, path), None, ["bone"]).image
        assert shown.unfolded() is None
        assert np.array_equal(
            np.asarray(shown.load())[..., 0], windowed(volume[number], -500, 1300)
        )


def test_a_familys_windows_need_proof_of_a_ct(tmp_path):
    np.save(tmp_path / "ct.npy", phantom())
    np.save(tmp_path / "mri.npy", phantom() + 1000)
    np.save(tmp_path / "scaled.npy", (phantom() + 1000) / 2000)
    np.save(tmp_path / "bytes.npy", steps())
    write_series(tmp_path / "ct", phantom())
    write_series(tmp_path / "mri", phantom(), Modality="MR", SOPClassUID=pydicom.uid.MRImageStorage)
    family = Manner(windows="lung")
    for ours, windowed_ones in [(None, {"ct", "ct.npy"}), (["bone"], {"ct", "ct.npy", "mri.npy"})]:
        found = {f.name for f in tmp_path.iterdir() if view(f, 3, ours, family).windows}
        assert found == windowed_ones


@pytest.mark.parametrize(
    "stored",
    [
        steps(),
        steps()[None],
        steps()[..., None],
        steps().transpose(1, 2, 0),
        np.asfortranarray(steps()),
        np.stack([steps()] * 3, -1),
    ],
)
def test_an_array_gives_its_slices_in_order(tmp_path, stored):
    np.save(file := tmp_path / "ct.npy", stored)
    for image in (FileImage(file), BytesImage(file.read_bytes())):
        assert list(map(number_of, pictures(image, 3))) == [2, 6, 10]
        assert number_of(image) == 6


@pytest.mark.parametrize(
    "stored", [np.zeros(5), np.zeros((2, 4, 5, 6)), np.full((4, 4), "a"), np.full((4, 4), None)]
)
def test_an_array_that_is_no_picture_is_refused(tmp_path, stored):
    np.save(tmp_path / "odd.npy", stored)
    with pytest.raises(ImageError, match=r"odd\.npy cannot be read"):
        FileImage(tmp_path / "odd.npy").size()


def test_a_packed_volume_is_unpacked_once_even_from_its_end(tmp_path, monkeypatch):
    nibabel.save(as_nifti(phantom(40), spacing=-1), tmp_path / "ct.nii.gz")
    shown = pictures(tmp_path / "ct.nii.gz", 20)
    shown[0].size()
    opened, real = [], gzip.GzipFile
    monkeypatch.setattr(nifti.gzip, "GzipFile", lambda **how: opened.append(1) or real(**how))
    assert (len({picture.load().tobytes() for picture in shown}), len(opened)) == (20, 1)


def test_a_folder_that_mixes_series_is_refused_with_their_names(tmp_path):
    write_series(tmp_path / "study", phantom(3), SeriesDescription="Lung 1mm", SeriesNumber=2)
    write_series(tmp_path / "study", phantom(2), seed=2, SeriesInstanceUID="1.2.4")
    names = r'mixes 2 series: number 2 "Lung 1mm" 1\.2\.3 \(3 file.*1\.2\.4 \(2 file'
    with pytest.raises(ImageError, match=f"the folder .*study.*{names}"):
        image_in(tmp_path, "study").size()
    with pytest.raises(ImageError, match="Name the folder of one series: study"):
        image_in(tmp_path, ".").size()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda ct: shutil.copy(ct / "IM1_0", ct / "copy"), "IM1_0 and copy lie at one position"),
        (lambda ct: write_series(ct, phantom(1), CORONAL, seed=2), "differ in orientation"),
        (lambda ct: write_series(ct, phantom(1, 4), seed=2), "differ in size"),
        (lambda ct: scans.write_dicom(ct / "loop", phantom()), "loop has several frames"),
        (lambda ct: (ct / "lost.dcm").touch(), r"its file lost\.dcm cannot be read"),
        (lambda ct: (ct / "cut").write_bytes((ct / "IM1_0").read_bytes()[:400]), "its file cut"),
    ],
)
def test_a_folder_that_is_not_one_volume_is_refused(tmp_path, spoil, message):
    folder = write_series(tmp_path / "ct", phantom(3))
    assert FileImage(folder).size() == (14, 10)
    spoil(folder)
    with pytest.raises(ImageError, match=message):
        FileImage(folder).size()


def test_other_files_are_passed_over_and_a_missing_slice_is_noticed(tmp_path):
    folder = write_series(tmp_path / "ct", steps())
    (folder / "LOCKFILE").touch()
    (folder / "notes.txt").write_text("Exported on Monday")
    report = scans.item(SOPClassUID=pydicom.uid.BasicTextSRStorage, SOPInstanceUID="1.5")
    report.save_as(folder / "report.dcm", implicit_vr=True, enforce_file_format=True)
    assert (view(folder).total, view(folder).has_gaps) == (12, False)
    next(f for f in folder.glob("IM*") if number_of(FileImage(f)) == 5).unlink()
    assert (view(folder).total, view(folder).has_gaps) == (11, True)


@pytest.mark.parametrize("position", [None, [0, 0, 0]])
def test_without_distinct_positions_the_instance_numbers_decide(tmp_path, position):
    placed = {"ImagePositionPatient": position, "ImageOrientationPatient": list(AXIAL)}
    for name, n in zip("abc", [2, 0, 1], strict=True):
        scans.write_dicom(tmp_path / name, steps()[n], InstanceNumber=n, **placed)
    assert list(map(number_of, pictures(tmp_path))) == [0, 1, 2]
    scans.write_dicom(tmp_path / "d", steps()[3], **placed)
    with pytest.raises(ImageError, match="nor InstanceNumber tells the order"):
        view(tmp_path)


def test_a_series_may_be_a_linked_folder_but_hold_no_link_to_outside(tmp_path):
    elsewhere = write_series(tmp_path / "elsewhere", steps())
    (data := tmp_path / "data").mkdir()
    (data / "linked").symlink_to(elsewhere)
    assert number_of(image_in(data, "linked")) == 6
    (data / "ct").mkdir()
    (data / "ct/slice").symlink_to(elsewhere / "IM1_0")
    (data / "deep").mkdir()
    (data / "deep/linked").symlink_to(elsewhere)
    for path in ("ct", "ct#0", "deep/linked"):
        with pytest.raises(DataError, match="follows a link to outside"):
            image_in(data, path)


@pytest.mark.parametrize("name", ["plain.mp4", "h264.avi"])
def test_a_video_gives_frames_with_their_times(tmp_path, name):
    frames = view(film(tmp_path / name), 3).image.unfolded()
    assert [number_on(picture.load()) for picture in frames.pictures] == [10, 30, 50]
    assert frames.seconds == pytest.approx([n * 1.001 / 30 for n in (10, 30, 50)])


def test_a_cine_loop_is_a_video(tmp_path):
    loop = scans.write_dicom(tmp_path / "echo.dcm", steps(), FrameTime=40)
    assert view(loop, 3).image.unfolded().seconds == pytest.approx([0.08, 0.24, 0.4])


def test_a_clip_is_its_stretch_of_the_video(tmp_path):
    file = film(tmp_path / "whole.mp4")
    frames = view(Clip(file, 1, 1.5), 100).image.unfolded()
    assert [number_on(picture.load()) for picture in frames.pictures] == list(range(30, 45))
    assert (frames.seconds[0], number_on(Clip(file, 1, 1.5).load())) == (0, 37)
    assert len({Clip(file, 0, 1), Clip(file, 1, 2), FileImage(file)}) == 3
    with pytest.raises(ImageError, match="no frame from 5 to 9 s"):
        Clip(file, 5, 9).size()


@pytest.mark.parametrize(("seconds", "count"), [(0.5, 4), (7.6, 14), (152, 304), (480, 768)])
def test_a_video_part_has_an_even_count_at_the_familys_rate(seconds, count):
    assert Manner(fps=2).frames_in(seconds) == count
