"""A folder of the user's own, with a subfolder of images for each class."""

import logging
from collections.abc import Iterator
from pathlib import Path

from medgauge.benchmarks import (
    DataError,
    LabelOptions,
    Labels,
    Options,
    OwnFile,
    Row,
    Sample,
    image_in,
)
from medgauge.benchmarks.kinds.own_file import ANY_FOLDER
from medgauge.benchmarks.tables.labels import CLASS
from medgauge.benchmarks.tables.pictures import IMAGE_FILE
from medgauge.utils.io.hashing import digest
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

SPLITS = {"train", "training", "val", "valid", "validation", "dev", "test", "testing"}


class FolderOptions(LabelOptions):
    question: str | None = None


class ClassFolders(OwnFile, Labels):
    """The images in a folder inside a class's own, such as a patient's, are one cluster."""

    options: FolderOptions
    suffixes = (ANY_FOLDER,)
    exclusive = True
    brief_rows = True

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(path, options)
        self.name = path.resolve().name

    @property
    def home(self) -> Path:
        return self.path

    def rows(self) -> Iterator[Row]:
        # Class by class, since rglob enters no linked folder.
        found = [*self.path.glob("*"), *(f for d in self.path.glob("*/") for f in d.rglob("*"))]
        files = [file.relative_to(self.path) for file in found if not file.is_dir()]
        files = [f for f in files if not any(part.startswith((".", "__")) for part in f.parts)]
        images = [file for file in files if len(file.parts) > 1 and IMAGE_FILE.search(file.name)]
        self.labels = sorted({file.parts[0] for file in images})
        if splits := [name for name in self.labels if name.lower() in SPLITS]:
            raise DataError(f"{self.path} holds splits. Name one, as in {self.path / splits[-1]}.")
        if len(self.labels) < 2:
            raise DataError(
                f"{self.path} needs a subfolder of images for each class, and at least two. For a "
                "table or a loader in it, name that file."
            )
        if others := sorted(set(files) - set(images)):
            said = f"{len(others):,} file(s) are no images in a class's folder, and are left out"
            log.warning(Shareable(said, f", such as {others[0]}."))
        # One name for all, as in melanoma/images/, is no patient's.
        has_patients = len({file.parts[1:-1][:1] for file in images}) > 1
        # Neither an item's id nor its place may tell its class.
        named = sorted((digest(file.as_posix())[:12], file) for file in images)
        for number, (name, file) in enumerate(named, 1):
            group = file.parts[1] if has_patients and len(file.parts) > 2 else ""
            yield Row({"id": name, "file": file, "group": group}, self.path, number)

    def sample(self, row: Row) -> Sample:
        return Sample(
            self.options.question or CLASS,
            answer=row["file"].parts[0],
            images=[image_in(self.path, row["file"].as_posix())],
            id=row["id"],
            group=row["group"],
        )
