from medgauge.benchmarks import GitHub, Options, Row, Sample
from medgauge.benchmarks.clinical.error_correction import SOUND, ErrorCorrection
from medgauge.utils.io.hashing import digest

COMMIT = "70268d24e3ce0cd6d0e099ff7bfd4966f2bbcc28"
FILE = "MEDEC-MS/MEDEC-MS-{}Set-with-GroundTruth-and-ErrorType.csv"


class Medec(ErrorCorrection):
    """Finding and correcting the one medical error that a clinical text may hold."""

    name = "MEDEC"
    source = GitHub("abachaa/MEDEC", COMMIT, FILE.format("Test"))
    size = 597
    variants = {"validation": 574}
    licence = "CC BY 4.0"
    citation = "Ben Abacha et al. 2025, arXiv:2412.19260"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = self.source.with_files(FILE.format("Validation"))

    def sample(self, row: Row) -> Sample:
        sentence, correction = int(row["Error Sentence ID"]), row["Corrected Sentence"]
        is_sound = not int(row["Error Flag"])
        return Sample(
            row["Sentences"],
            answer=SOUND if is_sound else f"{sentence}: {' '.join(correction.split())}",
            gold={"sentence": sentence, "correction": None if is_sound else correction},
            id=row["Text ID"],
            # The sound and the faulty version of a case open alike.
            group=digest(row["Text"][:100])[:12],
            tags={"error_type": "none" if is_sound else row["Error Type"]},
        )
