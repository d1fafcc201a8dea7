"""A stretch of a longer video."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from medgauge.utils.errors import ImageError
from medgauge.utils.io.hashing import digest
from medgauge.utils.media.references import VideoFrame
from medgauge.utils.media.volumes.layout import Layout

if TYPE_CHECKING:
    import PIL.Image

SLACK = 1e-6
"""A frame's time is a product of floats, and may fall just short of a whole second."""


class Clip(VideoFrame):
    """The frames from `start` to just before `end`, in seconds, as if they had been cut out."""

    __slots__ = ("span",)

    def __init__(self, path: Path, start: float, end: float) -> None:
        super().__init__(path)
        self.span = start, end

    def layout(self) -> Layout:
        whole = super().layout()
        first, after = (bisect_left(whole.seconds, time - SLACK) for time in self.span)
        if first >= after:
            raise ImageError(
                f"{self._label} has no frame from {self.span[0]:g} to {self.span[1]:g} s. "
                "Download the whole video again"
            )
        seconds = [time - whole.seconds[first] for time in whole.seconds[first:after]]
        return replace(whole, indexes=whole.indexes[first:after], seconds=seconds)

    def _middle(self) -> VideoFrame:
        indexes = self.layout().indexes
        return VideoFrame(self.path, indexes[len(indexes) // 2])

    def digest(self) -> str:
        return digest([super().digest(), self.span])

    def size(self) -> tuple[int, int]:
        return self._middle().size()

    def load(self) -> PIL.Image.Image:
        return self._middle().load()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Clip) and (self.path, self.span) == (other.path, other.span)

    def __hash__(self) -> int:
        return hash((self.path, self.span))
