from collections.abc import Sequence

from medgauge.benchmarks import Hub, Row, Sample
from medgauge.benchmarks.text.exam import TABLES, Exam
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.types import Record


class MedQAMainland(Exam):
    """Questions of mainland China's licensing exam, with four options."""

    name = "MedQA_MCMLE"
    source = Hub("shuyuej/MedQA-MCMLE-Benchmark", "data/train-*.parquet", also=TABLES)
    # The hub calls the test set `train`, but the authors' train.jsonl really is the training set.
    layouts = [
        "MedQA-MCMLE.jsonl",
        "**/Mainland/4_options/test.jsonl",
        "4_options/test.jsonl",
        "test.jsonl",
    ]
    archives = ["data_clean.zip"]
    lone_table_split = "train"
    size = 3426
    licence = "MIT"
    citation = "Jin et al. 2020, arXiv:2009.13081"

    def sample(self, row: Row) -> Sample:
        return Sample(
            row["question"],
            options=row["options"],
            answer=row["answer_idx"],
            tags={"topic": row.get("meta_info")},
            language="zh",
        )

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        if any(len(record["options"]) > 4 for record in records):
            summary["warnings"].append(
                "These questions have five options, so the score does not compare with those on "
                "the usual set, Mainland/4_options/test.jsonl."
            )
        return summary
