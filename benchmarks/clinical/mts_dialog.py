from medgauge.benchmarks import GitHub, Options, Row, Sample
from medgauge.benchmarks.clinical.note_section import NoteSection

COMMIT = "3ff0801933608d6f570468c13125125fb5cabdea"
FILES = {
    "test1": "Main-Dataset/MTS-Dialog-TestSet-1-MEDIQA-Chat-2023.csv",
    "test2": "Main-Dataset/MTS-Dialog-TestSet-2-MEDIQA-Sum-2023.csv",
    "validation": "Main-Dataset/MTS-Dialog-ValidationSet.csv",
}


class MtsDialog(NoteSection):
    """Naming and writing the one section of a note that a short dialogue supports."""

    name = "MTS-Dialog"
    source = GitHub("abachaa/MTS-Dialog", COMMIT, FILES["test1"], FILES["test2"])
    size = 400
    variants = {"test1": 200, "test2": 200, "validation": 100}
    licence = "CC BY 4.0"
    citation = "Ben Abacha et al. 2023, EACL, 2291-2302"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = self.source.with_files(FILES[self.variant])

    def sample(self, row: Row) -> Sample:
        # The ids start again in each file.
        part = next((v for v, path in FILES.items() if path.endswith(row.file.name)), "other")
        return Sample(
            row["dialogue"],
            answer=f"Section: {row['section_header']}\n{row['section_text']}",
            gold={"header": row["section_header"], "text": row["section_text"]},
            id=f"{part}/{row['ID']}",
            tags={"section_header": row["section_header"]},
        )
