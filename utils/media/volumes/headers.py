"""What a DICOM header says of its frames: their settings, places and times."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from pydicom import Dataset, uid
from pydicom.multival import MultiValue

from medgauge.utils.media.volumes.geometry import all_parallel, arranged
from medgauge.utils.media.volumes.layout import Layout, Units

_CT = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)


class Place(NamedTuple):
    cosines: Sequence[float]
    position: Sequence[float]


def frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def group_of(header: Dataset, frame: int, name: str) -> Dataset:
    """Enhanced files hold a frame's settings in a group of its own, or in one for all frames."""
    own = header.get("PerFrameFunctionalGroupsSequence", [])[frame : frame + 1]
    groups = [*own, *header.get("SharedFunctionalGroupsSequence", [])]
    return next((group.get(name)[0] for group in groups if group.get(name)), header)


def numbers(module: Dataset, name: str) -> list[float]:
    value = module.get(name)
    values: Any = value if isinstance(value, MultiValue | list) else [value]
    return [float(number) for number in values if number not in (None, "")]


def place_of(header: Dataset, frame: int) -> Place | None:
    turned = group_of(header, frame, "PlaneOrientationSequence")
    placed = group_of(header, frame, "PlanePositionSequence")
    position = numbers(placed, "ImagePositionPatient")
    cosines = numbers(turned, "ImageOrientationPatient")
    # Some anonymisers write zeros.
    is_sound = len(cosines) == 6 and np.linalg.norm(np.cross(cosines[:3], cosines[3:])) > 0.5
    return Place(cosines, position) if is_sound and len(position) == 3 else None


def layout_of(header: Dataset) -> Layout:
    """Frames go by position if each has its own, and otherwise as they are stored."""
    count, units = frame_count(header), _units(header)
    has_places = count > 1 and "PerFrameFunctionalGroupsSequence" in header
    places = [place for n in range(count if has_places else 0) if (place := place_of(header, n))]
    if len(places) == count and all_parallel([place.cosines for place in places]):
        found = arranged(places[0].cosines, [place.position for place in places])
        if not found.repeats.any():
            return Layout(found.order, turn=found.turn, units=units, has_gaps=found.has_gaps)
    return Layout(range(count), seconds=_seconds(header, count), units=units)


def _seconds(header: Dataset, count: int) -> list[float]:
    """Of each frame of a cine loop."""
    steps = numbers(header, "FrameTimeVector")[1:]
    if len(steps) != count - 1:
        rates = numbers(header, "CineRate")
        usual = numbers(header, "FrameTime") or [1000 / rate for rate in rates if rate]
        steps = usual[:1] * (count - 1)
    is_timed = steps and min(steps) > 0
    return [time / 1000 for time in accumulate(steps, initial=0.0)] if is_timed else []


def _units(header: Dataset) -> Units:
    modality = header.get("Modality")
    if not str(header.PhotometricInterpretation).startswith("MONOCHROME"):
        return "other"
    if modality == "CT" or header.get("SOPClassUID") in _CT:
        return "hounsfield" if (header.get("BitsStored") or 0) > 8 else "unknown"
    return "unknown" if modality in (None, "", "OT") else "other"
