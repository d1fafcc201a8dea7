"""From a slice's measured values to its picture."""

from collections.abc import Callable, Sequence

import numpy as np
import PIL.Image

from medgauge.utils.media.display import in_rgb, levels
from medgauge.utils.media.volumes.layout import Plane
from medgauge.utils.media.volumes.windows import Window


def picture_of_plane(
    plane: Plane, windows: Sequence[Window], whole_range: Callable[[], tuple[float, float]]
) -> PIL.Image.Image:
    """Several windows are red, green and blue, and the last fills the channels that are left."""
    if plane.values is None or (plane.own is not None and not windows):
        pixels = np.asarray(plane.own)
    else:
        ranges = [window.ends for window in windows] or [whole_range()]
        greys = [levels(plane.values, *ends) for ends in ranges]
        pixels = np.dstack([*greys, greys[-1]][:3]) if len(greys) > 1 else greys[0]
    return in_rgb(PIL.Image.fromarray(255 - pixels if plane.inverted else pixels), plane.size)
