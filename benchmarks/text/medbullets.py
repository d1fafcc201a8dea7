from medgauge.benchmarks import DataError, Hub, Row, Sample
from medgauge.benchmarks.text.exam import TABLES, Exam, split_files
from medgauge.utils.io.hashing import digest

HUB_FILES = split_files("train")


class Medbullets(Exam):
    """Questions in the style of USMLE steps 2 and 3. The hub calls the one split `train`."""

    letters: str
    split = lone_table_split = "train"
    size = 308
    citation = "Chen et al. 2024, arXiv:2402.18060"

    def sample(self, row: Row) -> Sample:
        columns = {letter: row.get(f"op{letter.lower()}") for letter in "ABCDE"}
        sample = Sample(
            row["question"],
            options=row.get("options") or columns,
            answer=row["answer_idx"],
            # Some cases occur twice.
            group=digest(row["question"].split())[:12],
        )
        if "".join(sample.options) != self.letters:
            raise DataError(f"the options are {''.join(sample.options)}, not {self.letters}")
        return sample


class MedbulletsOp4(Medbullets):
    """Questions in the style of USMLE steps 2 and 3, with four options."""

    name = "Medbullets_op4"
    letters = "ABCD"
    source = Hub("tuenguyen/Medical-Eval-MedBullets_op4", HUB_FILES[0], also=TABLES)
    layouts = [*HUB_FILES[1:], "**/medbullets_op4.csv", "**/medbullets_op4.json"]


class MedbulletsOp5(Medbullets):
    """Questions in the style of USMLE steps 2 and 3, with five options."""

    name = "Medbullets_op5"
    letters = "ABCDE"
    source = Hub("LangAGI-Lab/medbullets_op5", HUB_FILES[0], also=TABLES)
    layouts = [*HUB_FILES[1:], "**/medbullets_op5.csv", "**/medbullets_op5.json"]
