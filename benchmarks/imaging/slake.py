from collections.abc import Iterable

from medgauge.benchmarks import Hub, Row, Sample, ShortAnswer, image_in
from medgauge.benchmarks.imaging.published import folder_or_archive

TAGS = ("q_lang", "answer_type", "modality", "content_type")


class Slake(ShortAnswer):
    """Questions about radiology images, in English and Chinese. Most papers report `en`."""

    name = "SLAKE"
    source = Hub("BoKelvin/SLAKE", "test.json", also=["imgs.zip"])
    layouts = ["Slake1.0/test.json"]
    example_files = ["train.json", "Slake1.0/train.json"]
    size = 2094
    variants = {"en": 1061, "zh": 1033}
    licence = "CC BY 4.0"
    citation = "Liu et al. 2021, arXiv:2102.09542"

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        self._images = folder_or_archive(files[0].parent, "imgs", "imgs.zip")
        return self.read(files)

    def sample(self, row: Row) -> Sample | None:
        if self.variant not in ("", row["q_lang"]):
            return None
        return Sample(
            row["question"],
            answer=row["answer"],
            images=[image_in(self._images, row["img_name"])],
            id=row["qid"],
            group=row["img_name"],
            tags={tag: row.get(tag) for tag in TAGS},
            form=row["answer_type"].strip().lower(),
            language=row["q_lang"],
        )

    def missing_images_help(self) -> str:
        return f"Put imgs.zip or imgs/ beside test.json. {self.source.advice}"
