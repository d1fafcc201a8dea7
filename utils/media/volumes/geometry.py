"""One convention for the order and the orientation of slices, whichever format holds them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from nibabel import io_orientation

from medgauge.utils.media.display import Array
from medgauge.utils.media.volumes.layout import Turn

_ONWARDS = {0: 1, 1: -1, 2: 1}
"""Slices run to the patient's right, back and head, as along the normal of the picture on show."""
_DICOM_TO_NIFTI = np.diag([-1.0, -1.0, 1.0])
SAME_PLACE = 0.001
"""In millimetres."""
GAP = 1.5
"""A step of so many times the usual one suggests a missing slice."""


def turn_of(affine: Array) -> Turn:
    """The patient's right, front and head lie to the left or the top, so every axis runs backwards.

    The axis that runs across the screen is left-right, or else front-back.
    """
    (first, first_way), (second, second_way) = io_orientation(affine)[:2]
    flips = tuple(axis for axis, way in enumerate([first_way, second_way]) if way > 0)
    return Turn(flips, transposes=not second < first)


def runs_backwards(affine: Array) -> bool:
    """Whether the third axis runs against the order of display."""
    axis, way = io_orientation(affine)[2]
    return bool(way * _ONWARDS.get(axis, 0) < 0)


class Arrangement(NamedTuple):
    order: list[int]
    turn: Turn
    steps: Array
    """From each slice to the next, in millimetres."""

    @property
    def repeats(self) -> Array:
        return self.steps < SAME_PLACE

    @property
    def has_gaps(self) -> bool:
        return bool(self.steps.size and self.steps.max() > GAP * np.median(self.steps) + SAME_PLACE)


def arranged(cosines: Sequence[float], positions: Sequence[Sequence[float]]) -> Arrangement:
    """From DICOM's ImageOrientationPatient, and each slice's ImagePositionPatient."""
    along_row, along_column = np.reshape(cosines, (2, 3))
    normal = np.cross(along_row, along_column)
    affine = np.eye(4)
    affine[:3, :3] = _DICOM_TO_NIFTI @ np.column_stack([along_column, along_row, normal])
    depths = np.dot(positions, -normal if runs_backwards(affine) else normal)
    order = np.argsort(depths, kind="stable")
    return Arrangement(order.tolist(), turn_of(affine), np.diff(depths[order]))


def all_parallel(orientations: Sequence[Sequence[float]]) -> bool:
    """Scanners round the cosines of one series differently from slice to slice."""
    return bool(np.allclose(orientations, orientations[0], atol=0.01))
