import logging
from collections.abc import Sequence

from medgauge.benchmarks import Case, Entailment, GitHub, Row, Sample, statements

log = logging.getLogger(__name__)

COMMIT = "ef403d012e199fcfa0d8c02b38a96ff95164f4d0"
QUESTIONS, LABELS = "questions_w_answers.jsonl", "NLI_medical_annotator.csv"


class KQa(Entailment):
    """Patients' questions, each with the statements that physicians expect in an answer."""

    name = "K-QA"
    source = GitHub("Itaymanes/K-QA", COMMIT, f"dataset/{QUESTIONS}", also=[f"dataset/{LABELS}"])
    layouts = [QUESTIONS]
    size = 201
    licence = "MIT"
    citation = "Manes et al. 2024, arXiv:2401.14493"

    def sample(self, row: Row) -> Sample:
        data = statements(row["Must_have"], row["Nice_to_have"])
        return Sample(row["Question"], answer=row["Free_form_answer"], data=data)

    def annotated(self) -> Sequence[tuple[Case, str]]:
        files = [file for name in (f"dataset/{LABELS}", LABELS) for file in self.folder.glob(name)]
        if not files:
            log.warning(
                "Warning: %s lacks %s, so no annotator's label is used.", self.folder, LABELS
            )
        return [
            (
                Case(Sample(row["Question"]), "", row["answer"], claim=row["claim"].strip()),
                row["majority_label"],
            )
            for row in self.read(files[:1])
        ]
