"""The options of every kind that asks for a place in an image."""

from collections.abc import Mapping, Sequence

from medgauge.benchmarks.kinds.options import Options
from medgauge.metrics.scoring import coordinates
from medgauge.utils.media import Image
from medgauge.utils.media.resized import Padded, Resized
from medgauge.utils.types import CoordinateSpace, JsonValue
from medgauge.utils.types.values import Count


class SpaceOptions(Options):
    coordinates: CoordinateSpace = "pixels"
    """The coordinate space of a model's points and boxes. A model's family may set another default.
    The two that end in _yx put y first, padded_yx pads the image to a square, and Claude's two
    shrink it."""
    max_pixels: Count | None = None

    def as_sent(self, image: Image) -> Image:
        width, height = size = image.size()
        if self.coordinates == "padded_yx" and width != height:
            return Padded(image)
        sent = coordinates.sent_size(self.coordinates, size)
        return image if sent == size else Resized(image, sent)

    def resized(self, size: Sequence[int]) -> Sequence[int]:
        """The size at which the model sees an image, where its engine does not say."""
        if self.coordinates in coordinates.CLAUDE_LIMITS:
            return coordinates.sent_size(self.coordinates, size)
        return coordinates.qwen_size(size, self.max_pixels)


def without_the_space(settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """The space describes the model, so two runs that differ in it can still be compared."""
    return {name: v for name, v in settings.items() if name not in SpaceOptions.model_fields}
