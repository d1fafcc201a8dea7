"""What a reader tells of a file that may hold several slices or frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    import PIL.Image

    from medgauge.utils.media.display import Array
    from medgauge.utils.media.formats import Source

Units = Literal["hounsfield", "unknown", "other"]


@dataclass(frozen=True, slots=True)
class Turn:
    """From a slice as it is stored to the slice as radiologists read it."""

    flips: tuple[int, ...] = ()
    transposes: bool = False

    def of_values(self, values: Array) -> Array:
        rows, columns = (slice(None, None, -1 if axis in self.flips else 1) for axis in (0, 1))
        return values[rows, columns].T if self.transposes else values[rows, columns]

    def of_picture(self, picture: PIL.Image.Image) -> PIL.Image.Image:
        from PIL.Image import Transpose

        for axis in self.flips:
            picture = picture.transpose(
                (Transpose.FLIP_TOP_BOTTOM, Transpose.FLIP_LEFT_RIGHT)[axis]
            )
        return picture.transpose(Transpose.TRANSPOSE) if self.transposes else picture

    def of_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.transposes else size


@dataclass(frozen=True, slots=True)
class Layout:
    """Each sequence has an entry for every slice, in the order of display, or none."""

    indexes: Sequence[int]
    """Of each slice within its file."""
    files: Sequence[str] = ()
    """Of a folder."""
    seconds: Sequence[float] = ()
    """Of a video."""
    turn: Turn = Turn()
    """What is still to be done to the reader's planes."""
    units: Units | None = None
    """None where only the values can tell."""
    has_gaps: bool = False
    packed: bool = False
    """Whether reading one slice means unpacking all that are stored before it."""


@dataclass(frozen=True, slots=True)
class Plane:
    """One slice, before it has been given its greys."""

    size: tuple[int, int]
    """On a screen."""
    values: Array | None
    """As measured, with NaN for padding. A slice in colour has none."""
    own: Array | None = None
    """Its 8-bit pixels, where the file settles them."""
    inverted: bool = False


class VolumeReader(Protocol):
    def layout(self, source: Source) -> Layout: ...

    def planes(self, source: Source, indexes: Sequence[int]) -> Iterator[Plane]:
        """One at a time, in the order of `indexes`."""
        ...
