"""Degraded images. Each keeps its original's size, so that points and boxes still fit."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

from medgauge.utils.io.hashing import digest
from medgauge.utils.media import Altered, Image

if TYPE_CHECKING:
    import PIL.Image


class Degraded(Altered):
    kind: str
    strength: float

    def __init__(self, original: Image, seed: int) -> None:
        self.original = original
        self.seed = seed
        self.name = f"{original.name}+{self.kind}"

    @abstractmethod
    def degrade(self, picture: PIL.Image.Image) -> PIL.Image.Image: ...

    def digest(self) -> str:
        return digest([self.original.digest(), self.kind, self.strength, self.seed])

    def size(self) -> tuple[int, int]:
        return self.original.size()

    def load(self) -> PIL.Image.Image:
        return self.degrade(self.original.load())


class Blurred(Degraded):
    kind = "blur"
    strength = 0.01

    def degrade(self, picture: PIL.Image.Image) -> PIL.Image.Image:
        from PIL.ImageFilter import GaussianBlur

        return picture.filter(GaussianBlur(max(1.0, self.strength * max(picture.size))))


class Noisy(Degraded):
    kind = "noise"
    strength = 0.15

    def degrade(self, picture: PIL.Image.Image) -> PIL.Image.Image:
        import numpy as np
        import PIL.Image

        # Only RandomState promises the same numbers in every NumPy release.
        random = np.random.RandomState(int(self.digest()[:8], 16))
        # One value a pixel, so that a grey scan stays grey.
        noise = random.normal(0, 255 * self.strength, (picture.height, picture.width, 1))
        pixels = np.asarray(picture) + noise.round().astype(np.int16)
        return PIL.Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


class LowResolution(Degraded):
    kind = "low_resolution"
    strength = 8

    def degrade(self, picture: PIL.Image.Image) -> PIL.Image.Image:
        from PIL.Image import Resampling

        return picture.reduce(int(self.strength)).resize(picture.size, Resampling.BILINEAR)
