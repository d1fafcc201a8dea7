"""Published sets in VLMEvalKit's tables, whose cells hold the images."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import ascii_uppercase

from medgauge.benchmarks import Hub, MultipleChoice, Options, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import with_distinct
from medgauge.benchmarks.tables.columns import Columns, Wanted
from medgauge.benchmarks.tables.layouts import share_images
from medgauge.benchmarks.tables.pictures import images_in
from medgauge.utils.tables import read_rows


class VlmEvalKitTable(MultipleChoice):
    brief_rows = True
    gold_column = "answer"
    breakdowns: Sequence[str] = ()
    """Headers in lower case. A table that lacks one has no such breakdown."""

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        wanted = Wanted({"answer": self.gold_column}, None, golds=["answer"])
        for file in files:
            if rows := list(read_rows(file)):
                share_images(rows, Columns(file.name, rows, wanted))
            waiting = deque(rows)
            del rows  # Each sample takes over its row's memory.
            yield from with_distinct("index", (waiting.popleft() for _ in range(len(waiting))))

    def sample(self, row: Row) -> Sample:
        cells = {header.lower(): cell for header, cell in row.items()}
        # An empty cell is a missing image. The question is never asked without one.
        images = images_in(row["image"], self.folder) or [
            image_in(self.folder, f"images/{row.file.stem}/{row['index']}.jpg")
        ]
        return Sample(
            "\n".join([cells.get("hint", ""), row["question"]]),
            options={letter: row[letter] for letter in ascii_uppercase if letter in row},
            answer=row[self.gold_column],
            images=images,
            id=row["index"],
            group=images[0].name,
            tags={name.replace(" ", "_"): cells.get(name) for name in self.breakdowns},
        )

    def missing_images_help(self) -> str:
        return f"The column `image` of the published tables holds them. {self.source.advice}"


class GmaiMmBench(VlmEvalKitTable):
    """The validation split of a broad medical VQA set. It has not been tried on real rows."""

    name = "GMAI-MMBench"
    source = Hub("VLMEval/GMAI-MMBench", "GMAI-MMBench_VAL.tsv")
    split = "validation"
    size = 4550
    citation = "Chen et al. 2024, arXiv:2408.03361"
    breakdowns = ["clinical vqa task", "department", "perceptual granularity"]


class PathMmu(VlmEvalKitTable):
    """Pathology questions, from VLMEvalKit's copy. It has not been tried on real rows."""

    name = "PathMMU"
    source = Hub("Pfei111/PathMMU", "PathMMU_TEST.tsv")
    variants = {"validation": None}
    citation = "Sun et al. 2024, arXiv:2401.16355"
    breakdowns = ["category"]

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = self.source.with_files("PathMMU_VAL.tsv")
