from collections.abc import Iterable

from medgauge.benchmarks import Hub, MultipleChoice, Row, Sample
from medgauge.benchmarks.imaging.published import numbered_images, with_distinct


class MedFrameQa(MultipleChoice):
    """Questions that span two to five frames of a medical teaching video."""

    name = "MedFrameQA"
    # The file names on the hub are unconfirmed, so any Parquet file of the test split will do.
    source = Hub("SuhaoYu1020/MedFrameQA", "data/test-*.parquet", also=["*test*.parquet"])
    layouts = ["**/test*.parquet", "**/test/*.parquet"]
    size = 2851
    licence = "see its page on the hub"
    citation = "Yu et al. 2025, arXiv:2505.16964"

    def rows(self) -> Iterable[Row]:
        return with_distinct("question_id", super().rows())

    def sample(self, row: Row) -> Sample:
        frames = numbered_images(row)
        tags = {tag: row.get(tag) for tag in ("system", "organ", "modality")}
        return Sample(
            row["question"],
            options=row["options"],
            answer=row["correct_answer"],
            images=frames.values(),
            id=row["question_id"],
            group=row.get("video_id"),
            tags=tags | {"frames": len(frames)},
        )
