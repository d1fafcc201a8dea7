"""NOVA's three tasks, each of which has an item for each image."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from medgauge.benchmarks import (
    Benchmark,
    Boxes,
    Chat,
    DataError,
    Differential,
    Hub,
    ReferenceText,
    Row,
    Sample,
    image_in,
)
from medgauge.benchmarks.kinds.judged.base import Marks
from medgauge.metrics.scores import Mean, Metric
from medgauge.metrics.scoring.report_overlap import check_overlap, overlap, overlap_metrics
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.media import Image
from medgauge.utils.tables import read_rows
from medgauge.utils.types import Json, Record
from medgauge.utils.types.shareable import Shareable

REPO = "c-i-ber/Nova"
CAPTIONS, BOXES, CASES = "captions.csv", "bboxes_gold.csv", "case_metadata.csv"
IMAGES = 906
NO_DIAGNOSIS = ("", "final diagnosis not found")
EXTENT = ("x", "y", "width", "height")
FIVE_DIAGNOSES = """\
{question}

List the five most likely diagnoses, numbered from 1 to 5 with the likeliest first. Put one \
specific disease on each line, and give no explanation."""
CUTS = {"top_1": 1, "top_5": 5}


class Nova(Benchmark):
    """A row has the columns of captions.csv, and what `joined` gives."""

    source = Hub(REPO, CAPTIONS, also=[BOXES, "images/*"])
    folder_name = "NOVA"
    layouts = ["nova-v1.parquet", "data/nova-v1.parquet"]
    licence = "CC BY-NC-SA 4.0, for evaluation only"
    citation = "Bercea et al. 2025, arXiv:2505.14064"
    size = IMAGES
    without_gold = 0

    @property
    def official_size(self) -> int:
        return IMAGES - self.without_gold

    def rows(self) -> Iterator[Row]:
        files = self.data_files()
        if files[0].suffix == ".parquet":
            return map(_from_parquet, self.read(files))
        return self.joined(self.read(files))

    def joined(self, rows: Iterator[Row]) -> Iterator[Row]:
        return rows

    def table(self, name: str) -> list[Row]:
        if not (self.folder / name).is_file():
            raise DataUnavailable(f"{self.folder} does not hold {name}. {self.source.advice}")
        return list(read_rows(self.folder / name))

    def image(self, row: Row) -> Image:
        return image_in(self.folder, f"images/{row['filename']}")

    def missing_images_help(self) -> str:
        return f"Put the images in images/, beside {CAPTIONS}. {self.source.advice}"


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _from_parquet(row: Row) -> Row:
    # Its boxes include each rater's own.
    boxes = [box for box in row["bboxes"] or () if box["source"] == "gold"]
    name = row["image_path"].rpartition("/")[2]
    known = {"filename": name, "case_id": name.partition("_")[0], "caption": row["caption_text"]}
    return Row({**(row["meta"] or {}), **known, "boxes": boxes}, row.file, row.number)


class NovaBoxes(Nova, Boxes):
    """Outlining every abnormality on a brain MRI slice of a rare disease."""

    name = "NOVA"
    aliases = ["NOVA-Boxes"]
    finds_all = True

    def joined(self, rows: Iterator[Row]) -> Iterator[Row]:
        boxes: dict[str, list[Json]] = defaultdict(list)
        for box in self.table(BOXES):
            boxes[box["filename"]].append(box)
        return (Row({**r, "boxes": boxes[r["filename"]]}, r.file, r.number) for r in rows)

    def sample(self, row: Row) -> Sample:
        extents = [[float(box[key]) for key in EXTENT] for box in row["boxes"]]
        return Sample(
            "Locate every abnormality in this brain MRI slice.",
            gold=sorted([x, y, x + width, y + height] for x, y, width, height in extents),
            images=[self.image(row)],
            id=row["filename"],
            group=row["case_id"],
            data={"size": [480, 480]},
        )


class NovaCaptions(Nova, ReferenceText):
    """Describing a brain MRI slice of a rare disease, as a radiologist's caption does."""

    name = "NOVA-Captions"
    max_new_tokens = 256

    def check_items(self, samples: Sequence[Sample]) -> None:
        check_overlap()

    def sample(self, row: Row) -> Sample | None:
        if not _one_line(row["caption"]):
            self.without_gold += 1
            return None
        return Sample(
            "Write a caption of one or two sentences for this brain MRI slice. Name its plane and "
            "sequence, and describe any abnormality.",
            answer=_one_line(row["caption"]),
            images=[self.image(row)],
            id=row["filename"],
            group=row["case_id"],
        )

    def overlap(self, text: str, sample: Sample) -> dict[str, float]:
        return overlap(text, sample.answer) | super().overlap(text, sample)

    def metrics(self) -> Mapping[str, Metric]:
        further = {n: m for n, m in overlap_metrics().items() if n.startswith(("bleu", "meteor"))}
        return {**super().metrics(), **further}

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        note = "BLEU is corpus BLEU, unsmoothed. The authors' term F1 is not computed."
        summary["notes"].append(Shareable(note))
        return summary


class NovaDiagnosis(Nova, Differential):
    """Diagnosing a rare brain disease from the history and a radiologist's caption."""

    name = "NOVA-Diagnosis"
    source = Hub(REPO, CAPTIONS, also=[CASES])
    templates = {"differential": FIVE_DIAGNOSES}

    def joined(self, rows: Iterator[Row]) -> Iterator[Row]:
        cases = {case["case_id"]: case for case in self.table(CASES)}
        return (Row({**cases.get(r["case_id"], {}), **r}, r.file, r.number) for r in rows)

    def sample(self, row: Row) -> Sample | None:
        if "final_diagnosis" not in row:
            raise DataError(f"{CASES} lacks its case, {row['case_id']}")
        if _one_line(row["final_diagnosis"]).rstrip(".").lower() in NO_DIAGNOSIS:
            self.without_gold += 1
            return None
        history, caption = _one_line(row["clinical_history"]), _one_line(row["caption"])
        return Sample(
            f"History: {history}\nBrain MRI: {caption}",
            answer=row["final_diagnosis"],
            id=row["filename"],
            group=row["case_id"],
        )

    async def marks(self, sample: Sample, reply: str, judge: Chat) -> Marks:
        scores, details = await super().marks(sample, reply, judge)
        return {name: float(scores["rank"] <= cut) for name, cut in CUTS.items()}, details

    def scores_of_silence(self) -> Mapping[str, float]:
        return dict.fromkeys(CUTS, 0.0)

    def metrics(self) -> Mapping[str, Metric]:
        meaning = "The share of images whose diagnosis has a rank of {} or better."
        return {name: Mean(name, description=meaning.format(cut)) for name, cut in CUTS.items()}
