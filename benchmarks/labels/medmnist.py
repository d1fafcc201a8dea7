import io
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from medgauge.benchmarks import LabelOptions, Labels, Mean, Metric, Options, Row, Sample, Zenodo
from medgauge.benchmarks.labels.medmnist_sets import SETS
from medgauge.utils.errors import SettingsError

RECORD = 10519652
LABEL_ACCURACY = Mean("label_accuracy", description="The share of right calls, over all labels.")


class MedMnistOptions(LabelOptions):
    medmnist_size: Annotated[Literal[28, 64, 128, 224], BeforeValidator(int)] | None = None
    """The side of MedMNIST's images in pixels. Default: 28, or else the largest size that the
    folder holds."""


class MedMnist(Labels):
    """Twelve sets of small 2D images. Name one as the variant, as in `MedMNIST:breast`."""

    name = "MedMNIST"
    options: MedMnistOptions
    source = Zenodo(RECORD)
    variants = {name: each.size for name, each in SETS.items()}
    licence = "CC BY 4.0; derma CC BY-NC 4.0"
    citation = "Yang et al. 2023, doi:10.1038/s41597-022-01721-8"
    brief_rows = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.exclusive, size = self.variant != "chest", self.options.medmnist_size
        if self.variant:
            self.labels, self.wordings = SETS[self.variant].labels, SETS[self.variant].wordings
            files = {n: f"{self.variant}mnist_{n}.npz" for n in (224, 128, 64)}
            self.source = Zenodo(RECORD, files.get(size or 28, f"{self.variant}mnist.npz"))
            self.layouts = [] if size else list(files.values())

    def rows(self) -> Iterator[Row]:
        import numpy as np

        if not self.variant:
            raise SettingsError(f"Name a set, as in MedMNIST:breast. There are {', '.join(SETS)}.")
        (file,) = self.data_files()
        with np.load(file) as arrays:
            golds = arrays["test_labels"].tolist()
        for number, (gold, image) in enumerate(zip(golds, self._images(file), strict=True)):
            yield Row({"gold": gold, "image": image}, file, number)

    def _images(self, file: Path) -> Iterator[bytes]:
        """One at a time, since the large sizes take gigabytes. BMP costs no time to write."""
        import PIL.Image
        from numpy.lib import format as npy

        with zipfile.ZipFile(file) as archive, archive.open("test_images.npy") as stream:
            npy.read_magic(stream)
            (count, *shape), by_columns, kind = npy.read_array_header_1_0(stream)
            if by_columns or kind != "uint8":
                raise ValueError(f"{file.name} does not hold 8-bit images, row by row")
            self._side, mode = shape[0], "L" if len(shape) == 2 else "RGB"
            for _ in range(count):
                pixels, saved = stream.read(math.prod(shape)), io.BytesIO()
                PIL.Image.frombytes(mode, (shape[1], shape[0]), pixels).save(saved, "BMP")
                yield saved.getvalue()

    def sample(self, row: Row) -> Sample:
        return Sample(
            SETS[self.variant].question,
            answer=self.labels[row["gold"][0]] if self.exclusive else "",
            gold=None if self.exclusive else dict(zip(self.labels, row["gold"], strict=True)),
            images=[row["image"]],
            id=f"{self.variant}/{row.number}",
        )

    def other_ids(self, sample: Sample) -> Sequence[str]:
        return [sample.id.partition("/")[2]]

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), **({} if self.exclusive else {"accuracy": LABEL_ACCURACY})}

    def methods_phrases(self) -> Sequence[str]:
        usual = [p for p in super().methods_phrases() if not p.startswith("medmnist_size")]
        return [*usual, f"images of {self._side} pixels a side"]
