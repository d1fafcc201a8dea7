from medgauge.benchmarks import GitHub, Options, ReferenceText, Row, Sample

COMMIT = "b909b2bb9cf1d19de08df15cddde7bd0179665e4"
FILES = {
    "test1": "data/challenge_data/clinicalnlp_taskB_test1.csv",
    "test2": "data/challenge_data/clinicalnlp_taskC_test2.csv",
    "test3": "data/challenge_data/clef_taskC_test3.csv",
}
PROMPT = """Below is the transcript of a visit to a doctor.

{question}

Write the clinical note of this visit, under the headings HISTORY OF PRESENT ILLNESS, \
PHYSICAL EXAM, RESULTS, and ASSESSMENT AND PLAN. Reply with only the note."""


class AciBench(ReferenceText):
    """Writing the whole clinical note of a visit from its transcript."""

    name = "ACI-Bench"
    source = GitHub("wyim/aci-bench", COMMIT, *FILES.values())
    size = 120
    variants = dict.fromkeys(FILES, 40)
    templates = {"visit_note": PROMPT}
    max_new_tokens = 2048
    licence = "CC BY 4.0"
    citation = "Yim et al. 2023, Scientific Data 10:586"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = self.source.with_files(FILES[self.variant])

    def sample(self, row: Row) -> Sample:
        tags = {"dataset": row["dataset"]}
        return Sample(row["dialogue"], answer=row["note"], id=row["encounter_id"], tags=tags)
