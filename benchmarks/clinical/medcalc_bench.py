from medgauge.benchmarks import GitHub, Number, Options, Row, Sample, Shareable

VERIFIED = ("nikhilk7153/MedCalc-Bench-Verified", "0eb59609f413e08a0980aec0103b7e63c275bca8")
FIRST = ("ncbi-nlp/MedCalc-Bench", "353ded7c61a32366fe0f4e4efccdf05ad15444e5")
# By the calculator, since the column `Output Type` differs between versions.
ROUNDED = {4, 15, 16, 17, 18, 20, 21, 25, 27, 28, 29, 32, 33, 36, 43, 45, 48, 51}


class MedCalcBench(Number):
    """Clinical scores, doses and dates, calculated from a patient's note."""

    name = "MedCalc-Bench"
    source = GitHub(*VERIFIED, "datasets/test_data.csv")
    layouts = ["test_data.csv"]
    size = 1100
    variants = {"v1": 1047}
    date_order = "mdy"
    # These questions state their own format.
    templates = {**Number.templates, "date": "{question}", "weeks": "{question}"}
    licence = "CC BY-SA 4.0"
    citation = "Khandekar et al. 2024, arXiv:2406.12036"
    _edition = "a version of MedCalc-Bench later than 1.0"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.source = GitHub(*FIRST, "dataset/test_data.csv")

    def sample(self, row: Row) -> Sample:
        calculator = int(row["Calculator ID"])
        limits = {"low": row["Lower Limit"], "high": row["Upper Limit"]}
        if row["Category"] == "lab":  # Later versions say "lab test", and have other golds.
            self._edition = "version 1.0 of MedCalc-Bench"
        return Sample(
            f"{row['Patient Note'].strip()}\n\n{row['Question']}",
            answer=row["Ground Truth Answer"],
            gold={"rounded": True} if calculator in ROUNDED else limits,
            id=row["Row Number"],
            group=calculator,
            tags={"category": row["Category"]},
        )

    def methods_phrases(self) -> list[str]:
        return [Shareable(self._edition)]
