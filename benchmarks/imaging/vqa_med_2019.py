import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from medgauge.benchmarks import (
    GitHub,
    Mean,
    Metric,
    Outcome,
    Row,
    Sample,
    ShortAnswer,
    any_of,
    image_in,
)
from medgauge.benchmarks.imaging.published import folder_or_archive
from medgauge.metrics.scoring.credit import sentence_bleu
from medgauge.utils.tables import read_text
from medgauge.utils.types.golds import accepted

COMMIT = "e673406ebc64cf499397e8abc0b63771b2db4bb9"
FILE, IMAGES = "VQAMed2019_Test_Questions_w_Ref_Answers.txt", "VQAMed2019_Test_Images"
COLUMNS = ("image", "category", "question", "answer")
BLEU = Mean(
    "bleu", description="The mean smoothed sentence BLEU of an answer against its best gold."
)


class VqaMed2019(ShortAnswer):
    """ImageCLEF's questions on the modality, plane, organ and abnormality of radiology images."""

    name = "VQA-Med-2019"
    source = GitHub(
        "abachaa/VQA-Med-2019",
        COMMIT,
        f"VQAMed2019Test/{FILE}",
        also=[f"VQAMed2019Test/{IMAGES}.zip"],
    )
    layouts = [FILE]
    exact_only = True
    size = 500
    licence = "CC BY 4.0"
    citation = "Ben Abacha et al. 2019, CLEF Working Notes"

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        self._images = folder_or_archive(files[0].parent, IMAGES, f"{IMAGES}.zip")
        for number, line in enumerate(read_text(files[0]).splitlines(), 1):
            if line.strip():
                yield Row(dict(zip(COLUMNS, line.split("|", 3), strict=False)), files[0], number)

    def sample(self, row: Row) -> Sample:
        return Sample(
            row["question"],
            gold=any_of(text for gold in row["answer"].split("#") for text in _spellings(gold)),
            images=[image_in(self._images, f"{row['image']}.jpg")],
            id=row["image"],
            tags={"category": row["category"]},
        )

    def further_scores(self, sample: Sample, outcome: Outcome) -> Mapping[str, float]:
        return {"bleu": sentence_bleu(outcome.prediction, accepted(sample.answer, sample.gold))}

    def metrics(self) -> Mapping[str, Metric]:
        return {**super().metrics(), "bleu": BLEU}

    def missing_images_help(self) -> str:
        return f"Put {IMAGES}.zip or its folder beside {FILE}. {self.source.advice}"


def _spellings(gold: str) -> list[str]:
    """With and without each part in round brackets."""
    parts = [(x, "") if x[:1] == "(" else (x,) for x in re.split(r"(\([^()]*\))", gold)]
    return [" ".join("".join(kept).split()) for kept in product(*parts)]
