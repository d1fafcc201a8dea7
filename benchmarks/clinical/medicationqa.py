from medgauge.benchmarks import GitHub, RatedAnswer, Row, Sample

COMMIT = "8756adc5f4bb99f6bcff690a13921337d9f9bb7e"
FILE = "MedInfo2019-QA-Medications.xlsx"


class MedicationQa(RatedAnswer):
    """Consumers' questions about medicines, rated against an answer from a trusted web page."""

    name = "MedicationQA"
    source = GitHub("abachaa/Medication_QA_MedInfo2019", COMMIT, FILE)
    size = 689
    licence = "CC BY 4.0, according to Medmarks"
    citation = "Ben Abacha et al. 2019, MEDINFO"

    def sample(self, row: Row) -> Sample | None:
        if row["Answer"].strip() in ("", "n/a"):
            return None
        question, tags = row["Question"], {"question_type": row["Question Type"]}
        return Sample(question, answer=row["Answer"], group=question, tags=tags)
