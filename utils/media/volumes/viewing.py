"""What a model is shown of one image, given the flags and its family's manner."""

from dataclasses import dataclass, replace

from medgauge.utils.media.references import Altered, Image, StoredImage
from medgauge.utils.media.volumes.layout import Layout, Units
from medgauge.utils.media.volumes.manner import Manner
from medgauge.utils.media.volumes.stacks import Stack, units_of
from medgauge.utils.media.volumes.windows import Window, windows_named


@dataclass(frozen=True)
class Viewed:
    image: Image
    total: int = 1
    """The slices or frames that there were to choose from."""
    shown: int = 1
    is_whole: bool = False
    """Whether they were chosen from all over it. If not, it gives one, as a picture does."""
    is_video: bool = False
    windows: tuple[Window, ...] = ()
    units: Units | None = None
    """Of a scan for which windows were wanted."""
    has_gaps: bool = False


def is_a_scan(image: Image) -> bool:
    """Whether slices or windows can be chosen for it, as far as its format tells."""
    if isinstance(image, Altered):
        return is_a_scan(image.original)
    if not isinstance(image, StoredImage) or (found := image.format()) in ("raster", "pdf"):
        return False
    return found != "video" or image.index is None


@dataclass(frozen=True)
class Viewing:
    manner: Manner
    slices: int | None = None
    windows: tuple[Window, ...] | None = None
    """None leaves them to the family."""
    whole: bool = False
    """Whether a single file is shown whole even without `slices`, as a folder is."""

    def of(self, image: Image, most: int) -> Viewed:
        """`most` is how many pictures the model has room for."""
        if isinstance(image, Altered):
            inner = self.of(image.original, most)
            return replace(inner, image=image.over(inner.image))
        if not (isinstance(image, StoredImage) and is_a_scan(image)):
            return Viewed(image)
        layout = image.layout()
        total = len(layout.indexes) if image.index is None else 1
        is_whole = total > 1 and bool(self.slices or self.whole or layout.files)
        windows, units = self._windows(image, layout, is_whole=is_whole)
        viewed = Viewed(image, total, 1, is_whole, bool(layout.seconds), windows, units)
        if is_whole:
            places = self.manner.chosen(min(self._count(layout), most), total)
            stack = Stack(image, layout, places, self.manner, windows)
            return replace(viewed, image=stack, shown=len(places), has_gaps=layout.has_gaps)
        return replace(viewed, image=self._one(image, layout, windows)) if windows else viewed

    def _count(self, layout: Layout) -> int:
        if self.slices or not (layout.seconds and self.manner.fps):
            return self.slices or self.manner.slices
        frames = len(layout.seconds)
        return self.manner.frames_in(round(layout.seconds[-1] * frames / (frames - 1), 3))

    def _windows(
        self, image: StoredImage, layout: Layout, *, is_whole: bool
    ) -> tuple[tuple[Window, ...], Units | None]:
        """The user's word is taken that a scan is a CT, while a family's windows need proof."""
        names = self.manner.windows
        usual = windows_named(names.split(",")) if names and is_whole else ()
        wanted = usual if self.windows is None else self.windows
        if not wanted or image.format() == "video":
            return (), None
        units = units_of(image, layout)
        fits = units == "hounsfield" or (units == "unknown" and bool(self.windows))
        return (wanted if fits else ()), units

    def _one(self, image: StoredImage, layout: Layout, windows: tuple[Window, ...]) -> Stack:
        """The same slice as without windows. Only those of a folder count in display order."""
        count = len(layout.indexes)
        place = count // 2 if image.index is None else image.index
        stored = layout if layout.files else Layout(range(count))
        return Stack(image, stored, [place], self.manner, windows)
