from medgauge.benchmarks import Hub, MultipleChoice, Row, Sample

PIN = "4430d4458112c7d4497fdcf94d7cc223313d6acf"


class SuperGPQA(MultipleChoice):
    """The Medicine discipline of a graduate-level exam, with four to ten options."""

    name = "SuperGPQA"
    source = Hub("m-a-p/SuperGPQA", "SuperGPQA-all.jsonl", pin=PIN)
    layouts = ["data/SuperGPQA-all.jsonl"]
    split = "train"
    size = 2755
    licence = "ODC-BY"
    citation = "M-A-P Team 2025, arXiv:2502.14739"
    medevalkit_keys = {"field": "field", "difficulty": "difficulty"}

    def sample(self, row: Row) -> Sample | None:
        if row["discipline"] != "Medicine":
            return None
        return Sample(
            row["question"],
            options=row["options"],
            answer=row["answer_letter"],
            id=row["uuid"],
            tags={"field": row["field"], "difficulty": row["difficulty"]},
        )
