"""Views of an image in another size: shrunk, or padded to a square."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from medgauge.utils.io.hashing import digest
from medgauge.utils.media.references import Altered, Image

if TYPE_CHECKING:
    import PIL.Image


class Resized(Altered):
    __slots__ = ("_size",)

    def __init__(self, original: Image, size: tuple[int, int]) -> None:
        self.original, self._size, self.name = original, size, original.name

    def digest(self) -> str:
        return digest([self.original.digest(), "resized", self._size])

    def size(self) -> tuple[int, int]:
        return self._size

    def load(self) -> PIL.Image.Image:
        import PIL.Image

        return self.original.load().resize(self._size, PIL.Image.Resampling.LANCZOS)


class Padded(Altered):
    """In the middle of a black square."""

    __slots__ = ()

    def __init__(self, original: Image) -> None:
        self.original, self.name = original, original.name

    def digest(self) -> str:
        return digest([self.original.digest(), "padded"])

    def size(self) -> tuple[int, int]:
        side = max(self.original.size())
        return side, side

    def load(self) -> PIL.Image.Image:
        import PIL.Image

        square = PIL.Image.new("RGB", self.size())
        square.paste(self.original.load(), padding(self.original.size()))
        return square


def padding(size: Sequence[int]) -> tuple[int, int]:
    """The pixels that `Padded` adds on the left and at the top."""
    width, height = size
    return (max(size) - width) // 2, (max(size) - height) // 2


def scaled(image: Image, factor: float) -> Image:
    """With each side at most so many times as long. It is never enlarged."""
    if factor >= 1:
        return image
    width, height = image.size()
    return Resized(image, (max(1, int(width * factor)), max(1, int(height * factor))))
