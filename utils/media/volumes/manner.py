"""How a model family takes volumes and video."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from medgauge.utils.media.references import Image

FEWEST_FRAMES, MOST_FRAMES = 4, 768
"""Of a video part, as Qwen's own tools have it."""


@dataclass(frozen=True)
class Manner:
    """The record `volumes` of families.yaml."""

    slices: int = 16
    """How many it gets as numbered images, unless --slices says."""
    spacing: Literal["middles", "ends", "last"] = "middles"
    """Of equal parts, the middle of each; from the first slice to the last; the last of each."""
    label_after: str = ""
    """What follows each image, with {} for its number. By default a label goes before it."""
    side: int | None = None
    """Of the square to which each slice is resized."""
    windows: str = ""
    """For CT, joined by commas, unless --windows says."""
    fps: float | None = None
    """The frames a second that it gets in a video part. Without, it takes no such part."""

    def frames_in(self, seconds: float) -> int:
        """An even number, since a video part is read in pairs of frames."""
        wanted = min(max(seconds * (self.fps or 0), FEWEST_FRAMES), MOST_FRAMES)
        return int(wanted) // 2 * 2

    def chosen(self, count: int, total: int) -> list[int]:
        """The places of `count` evenly spaced slices. None is repeated."""
        if count >= total:
            return list(range(total))
        if count == 1 or self.spacing == "middles":
            return [(2 * n + 1) * total // (2 * count) for n in range(count)]
        if self.spacing == "ends":
            return [round(n * (total - 1) / (count - 1)) for n in range(count)]
        return [round(n * (total - 1) / count) for n in range(1, count + 1)]


@dataclass(frozen=True)
class Frames:
    """The pictures for which one image of a sample stands."""

    pictures: tuple[Image, ...]
    seconds: Sequence[float] = ()
    """Of each frame of a video, from its start."""
    manner: Manner = Manner()
