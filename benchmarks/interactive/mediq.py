from medgauge.benchmarks import Consultation, GitHub, Options, Row, Sample

REPO, COMMIT = "stellalisy/mediQ", "faa2ce62fef0423e35af4c31d7537aad973173eb"


class MediQ(Consultation):
    """Exam questions of which the doctor gets one sentence, and must ask for the rest."""

    name = "MediQ"
    source = GitHub(REPO, COMMIT, "data/all_dev_good.jsonl")
    size = 1272
    variants = {"craft_md": 140, "first_sentence": 1272, "whole_case": 1272}
    controls = {"first_sentence": "opening", "whole_case": "whole_case"}
    licence = "CC BY 4.0"
    citation = "Li et al. 2024, MediQ, NeurIPS"
    ending = "choice"
    remembers = False
    max_turns = 30
    max_new_tokens = 512
    role_max_new_tokens = {"patient": 50}

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant == "craft_md":
            self.source = self.source.with_files("data/all_craft_md.jsonl")

    def sample(self, row: Row) -> Sample:
        sentences = row["context"]
        return Sample(
            row["question"],
            options=row["options"],
            answer=row["answer_idx"],
            id=row["id"],
            data={"doctor": "".join(sentences[:1]), "patient": "\n".join(sentences)},
        )
