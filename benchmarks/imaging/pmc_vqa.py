import re
from collections.abc import Iterable

from medgauge.benchmarks import Hub, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import FlawedChoices, folder_or_archive
from medgauge.benchmarks.kinds.options import Options

REPO = "RadGenome/PMC-VQA"
PIN = "b56ae594f794867893143b337b4118a835794647"
# For each variant: its table, its folder of images, and the archive of that folder.
FILES = {
    "": ("test_2.csv", "figures", "images_2.zip"),
    "clean": ("test_clean.csv", "images", "images.zip"),
    "v1": ("test.csv", "images", "images.zip"),
}


class PmcVqa(FlawedChoices):
    """Questions generated from the captions of PubMed Central figures.

    The bare name is the second release. `v1` is the first, and `clean` its hand-checked part.
    """

    name = "PMC_VQA"
    source = Hub(REPO, "test_2.csv", also=["images_2.zip"], pin=PIN)
    size = 33430
    variants = {"clean": 2000, "v1": None}
    licence = "CC BY-SA"
    citation = "Zhang et al. 2023, arXiv:2305.10415"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        table, self._subfolder, self._archive = FILES[self.variant]
        self.source = Hub(REPO, table, also=[self._archive], pin=PIN)

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        self._images = folder_or_archive(self.folder, self._subfolder, self._archive)
        return self.read(files)

    def sample(self, row: Row) -> Sample | None:
        sample = Sample(
            row["Question"],
            options={x: re.sub(rf"^\s*{x}\s*:", "", row[f"Choice {x}"]) for x in "ABCD"},
            answer=row["Answer_label" if self.variant else "Answer"],
            images=[image_in(self._images, row["Figure_path"])],
            # The figures of one paper often show one patient.
            group=row["Figure_path"].partition("_")[0],
        )
        if sample.answer.upper() not in sample.options:
            self.report(row, "the gold is none of the options, so they are left out")
            return None
        return sample

    def missing_images_help(self) -> str:
        return f"Put {self._archive} or {self._subfolder}/ in {self.folder}. {self.source.advice}"
