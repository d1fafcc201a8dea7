from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from medgauge.benchmarks import GitHub, Metric, Outcome, Row, Sample, ShortAnswer, any_of, image_in
from medgauge.benchmarks.imaging.published import folder_or_archive, spellings
from medgauge.metrics.scoring.credit import BLEU, sentence_bleu
from medgauge.utils.tables import read_text

COMMIT, TOP = "e673406ebc64cf499397e8abc0b63771b2db4bb9", "VQAMed2019Test/"
FILE, IMAGES = "VQAMed2019_Test_Questions_w_Ref_Answers.txt", "VQAMed2019_Test_Images"
COLUMNS = ("image", "category", "question", "answer")


class VqaMed2019(ShortAnswer):
    """ImageCLEF's questions on the modality, plane, organ and abnormality of radiology images."""

    name = "VQA-Med-2019"
    source = GitHub("abachaa/VQA-Med-2019", COMMIT, TOP + FILE, also=[f"{TOP}{IMAGES}.zip"])
    layouts = [FILE]
    exact_only = True
    size = 500
    licence = "CC BY 4.0"
    citation = "Ben Abacha et al. 2019, CLEF Working Notes"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        self._images = folder_or_archive(files[0].parent, IMAGES, f"{IMAGES}.zip")
        for number, line in enumerate(read_text(files[0]).strip().splitlines(), 1):
            yield Row(dict(zip(COLUMNS, line.split("|", 3), strict=False)), files[0], number)

    def sample(self, row: Row) -> Sample:
        gold, tags = any_of(spellings(row["answer"].split("#"))), {"category": row["category"]}
        image = image_in(self._images, f"{row['image']}.jpg")
        return Sample(row["question"], gold=gold, images=[image], id=row["image"], tags=tags)

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {"bleu": sentence_bleu(outcome.prediction, sample)}

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), "bleu": BLEU}

    def missing_images_help(self) -> str:
        return f"Put {IMAGES}.zip or its folder beside {FILE}. {self.source.advice}"
