"""One made-up CT in each of the formats that can hold it."""

import json
import random

import nibabel
import numpy as np
import pydicom

AXIAL = (1, 0, 0, 0, 1, 0)
INTERCEPT = -1024


def phantom(slices=12, rows=10, columns=14, seed=0):
    """In Hounsfield units, as (slice, row, column). No flip or turn leaves it the same."""
    return np.random.default_rng(seed).integers(-1000, 1000, (slices, rows, columns), np.int16)


def steps(slices=12, side=8):
    """Slice n has the grey 10 n + 10 throughout."""
    return np.repeat(np.arange(1, slices + 1, dtype=np.uint8) * 10, side**2).reshape(-1, side, side)


def number_of(image):
    return image.load().getpixel((0, 0))[0] // 10 - 1


def item(**elements):
    dataset = pydicom.Dataset()
    dataset.update(elements)
    return dataset


def write_dicom(file, values, **elements):
    """An element that is None is left out."""
    dataset = item(SOPClassUID=pydicom.uid.CTImageStorage, Modality="CT", SeriesInstanceUID="1.2.3")
    if values.dtype != np.uint8:
        values = (values - INTERCEPT).astype(np.uint16)
        dataset.update({"RescaleSlope": 1, "RescaleIntercept": INTERCEPT})
    dataset.set_pixel_data(values, "MONOCHROME2", values.itemsize * 8)
    dataset.update({name: value for name, value in elements.items() if value is not None})
    dataset.save_as(file, enforce_file_format=True)
    return file


def _rounded(numbers):
    return [round(float(number), 6) for number in numbers]


def _step(cosines, spacing):
    return np.cross(cosines[:3], cosines[3:]) * spacing


def write_series(folder, volume, cosines=AXIAL, spacing=2.5, pixel=(1, 1), seed=1, **elements):
    """Neither the files' names nor their instance numbers follow the positions."""
    folder.mkdir(parents=True, exist_ok=True)
    names = random.Random(seed).sample(range(len(volume)), len(volume))
    for n, (name, values) in enumerate(zip(names, volume, strict=True)):
        usual = {
            "ImageOrientationPatient": _rounded(cosines),
            "ImagePositionPatient": _rounded(n * _step(cosines, spacing) + 7),
            "PixelSpacing": list(pixel),
            "InstanceNumber": name + 1,
        }
        write_dicom(folder / f"IM{seed}_{name}", values, **(usual | elements))
    return folder


def write_enhanced(file, volume, cosines=AXIAL, spacing=2.5, pixel=(1, 1)):
    """One file, whose frames are stored in a shuffled order."""
    order = random.Random(2).sample(range(len(volume)), len(volume))
    places = [item(ImagePositionPatient=_rounded(n * _step(cosines, spacing))) for n in order]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=_rounded(cosines))],
        PixelMeasuresSequence=[item(PixelSpacing=list(pixel))],
    )
    return write_dicom(
        file,
        volume[order],
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[item(PlanePositionSequence=[p]) for p in places],
    )


def as_nifti(volume, cosines=AXIAL, spacing=2.5, pixel=(1, 1)):
    """DICOM counts towards the left and the back, and NIfTI towards the right and the front."""
    axes = [np.multiply(cosines[:3], pixel[1]), np.multiply(cosines[3:], pixel[0])]
    affine = np.eye(4)
    affine[:3, :3] = np.diag([-1, -1, 1]) @ np.column_stack([*axes, _step(cosines, spacing)])
    return nibabel.Nifti1Image(volume.T, affine)


def write_table(folder, *images, name="scans", **more):
    """Its ids are q0, q1 and so on."""
    rows = [
        {"id": f"q{n}", "question": "Is there a mass?", "answer": "no", "image": image, **more}
        for n, image in enumerate(images)
    ]
    (file := folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file
