import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from medgauge.benchmarks import DataError, Hub, Row, Sample, ShortAnswer, image_in
from medgauge.utils.media import as_image

PIN = "1685832883334b5bb5beaf4e4b333fdeecaa4ad9"
AUTHORS_FILE = "qas/test/test_qa.pkl"


class PathVqa(ShortAnswer):
    """Questions about pathology images. Closed means that the gold is yes or no."""

    name = "PATH_VQA"
    source = Hub("flaviagiammarino/path-vqa", "data/test-*.parquet", pin=PIN)
    layouts = [AUTHORS_FILE, f"pvqa/{AUTHORS_FILE}"]
    example_files = ["data/validation-*.parquet"]
    size = 6719
    licence = "MIT; the images and captions stay their owners'"
    citation = "He et al. 2020, arXiv:2003.10286"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        return _authors_rows(files[0]) if files[0].suffix == ".pkl" else super().read(files)

    def sample(self, row: Row) -> Sample:
        if row.file.suffix == ".pkl":
            image = image_in(row.file.parents[2] / "images" / "test", f"{row['image']}.jpg")
        else:
            image = as_image(row["image"])
        return Sample(row["question"], answer=row["answer"], images=[image], group=image.name)

    def missing_images_help(self) -> str:
        return f"The authors' images/test/ belongs beside qas/. {self.source.advice}"


class _PlainData(pickle.Unpickler):
    """A pickle can run code only by naming something to import."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def _authors_rows(path: Path) -> Iterator[Row]:
    """Without the repeated rows, which the hub's copy drops too."""
    try:
        with path.open("rb") as file:
            entries = _PlainData(file).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise DataError(f"{path} is no plain list of rows ({error}). Use the hub's.") from error
    rows = (Row(cells, path, number) for number, cells in enumerate(entries, 1))
    yield from {(row["image"], row["question"], row["answer"]): row for row in rows}.values()
