"""What is refused from a file's header, before any pixel is decoded."""

from medgauge.utils.errors import ImageError

MAX_IMAGES = 1000
MAX_PIXELS = 150_000_000
MAX_VOXELS = 4_000_000_000
MAX_INFLATED_BYTES = 500_000_000
TOO_LARGE = f"the limit is {MAX_PIXELS:,} pixels. Crop it or scale it down"


def checked_size(width: int, height: int) -> tuple[int, int]:
    if width < 1 or height < 1:
        raise ImageError(f"it is empty ({width} x {height} pixels)")
    if width * height > MAX_PIXELS:
        raise ImageError(f"it is {width} x {height}, and {TOO_LARGE}")
    return width, height


def checked_index(index: int, count: int, unit: str) -> int:
    if not 0 <= index < count:
        raise ImageError(f"there is no {unit} {index}: it has {count}, counted from 0")
    return index
