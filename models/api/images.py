"""The limits that a provider puts on images, and shrinking those that pass them."""

import math
from dataclasses import dataclass

from medgauge.utils.media import Image
from medgauge.utils.media.resized import scaled

MARGIN = 0.95
"""A file does not shrink in exact step with its area."""


@dataclass(frozen=True)
class ImageLimits:
    side: int
    size: int
    """Of the image in base64, in bytes."""


def claude_limits(images: int, *, strict: bool) -> ImageLimits:
    """`strict` gives those of Amazon Bedrock, which a gateway may hide."""
    return ImageLimits(2000 if images > 20 else 8000, (5 if strict else 10) * 10**6)


class Encoder:
    """Encodes the images of one request, and keeps the size at which each went."""

    def __init__(self, limits: ImageLimits | None) -> None:
        self._limits = limits
        self.sizes: list[tuple[int, int]] = []
        self.shrank = False

    def __call__(self, image: Image) -> tuple[str, bytes]:
        if self._limits is None:
            return image.encoded()
        factor = min(1.0, self._limits.side / max(image.size()))
        while True:
            sent = scaled(image, factor)
            mime, data = sent.encoded()
            excess = 4 * math.ceil(len(data) / 3) / self._limits.size
            if excess <= 1:
                self.sizes.append(sent.size())
                self.shrank |= sent is not image
                return mime, data
            factor *= MARGIN / math.sqrt(excess)
