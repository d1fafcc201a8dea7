from medgauge.benchmarks import Consultation, GitHub, Row, Sample
from medgauge.benchmarks.interactive.vignettes import case_and_question, letter_of, tidied

REPO, COMMIT = "rajpurkarlab/craft-md", "3bb2737d4fae5d64694d38456f878c2c5d35576a"


class CraftMD(Consultation):
    """A doctor takes a history, and then answers the case's question with and without options."""

    name = "CRAFT-MD"
    source = GitHub(REPO, COMMIT, "data/usmle_and_derm_dataset.csv")
    size = 2004
    controls = {"vignette": "whole_case", "single_turn": "opening", "summarized": "summary"}
    variants = dict.fromkeys(controls, size)
    licence = "MIT"
    citation = "Johri et al. 2025, doi:10.1038/s41591-024-03328-5"
    ending = "questions"
    max_turns = 60
    max_new_tokens = 512

    def sample(self, row: Row) -> Sample:
        case, question = case_and_question(row["case_vignette"])
        options = [tidied(row[f"choice_{number}"]) for number in range(1, 5)]
        return Sample(
            question,
            options=options,
            answer=letter_of(row["answer"], options),
            id=row["case_id"],
            tags={tag: row[tag] for tag in ("category", "dataset")},
            data={"doctor": f"The case's specialty: {row['category']}.", "patient": case},
        )
