from medgauge.benchmarks import Hub, MultipleChoice, Row, Sample
from medgauge.benchmarks.text.exam import group_of, split_files

TEST = split_files("test")


class MmluPro(MultipleChoice):
    """The health category of a harder MMLU, with three to ten options."""

    name = "MMLU-Pro"
    aliases = ["MMLU-Pro-health"]
    source = Hub("TIGER-Lab/MMLU-Pro", TEST[0], also=TEST)
    layouts = TEST[1:]
    example_files = split_files("validation")
    size = 818
    licence = "MIT"
    citation = "Wang et al. 2024, arXiv:2406.01574"

    def sample(self, row: Row) -> Sample | None:
        if row["category"] != "health":
            return None
        rationale = (row.get("cot_content") or "").removeprefix("A:").strip()
        return Sample(
            row["question"],
            options=["" if text == "N/A" else text for text in row["options"]],
            answer=row["answer"],
            id=row["question_id"],
            group=group_of(row["question"]),
            tags={"src": row["src"]},
            data={"rationale": rationale} if self.reads_examples else None,
        )
