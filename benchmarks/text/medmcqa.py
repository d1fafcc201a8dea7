from medgauge.benchmarks import DataError, Hub, MultipleChoice, Row, Sample

PIN = "91c6572c454088bf71b679ad90aa8dffcd0d5868"
HUB_LETTERS = {0: "A", 1: "B", 2: "C", 3: "D"}
AUTHORS_LETTERS = {1: "A", 2: "B", 3: "C", 4: "D"}


class MedMCQA(MultipleChoice):
    """Questions of India's postgraduate medical entrance exams, with four options.

    The test split's answers are hidden. Rows whose `choice_type` is `multi` have one right option
    too. The variant `single` drops them.
    """

    name = "MedMCQA"
    source = Hub("openlifescienceai/medmcqa", "data/validation-*.parquet", pin=PIN)
    layouts = ["validation-*.parquet", "dev.json", "data/dev.json"]
    example_files = ["data/train-*.parquet", "train-*.parquet", "train.json", "data/train.json"]
    split = "validation"
    size = 4183
    variants = {"single": 2816}
    licence = "MIT"
    citation = "Pal et al. 2022, arXiv:2203.14371"

    def sample(self, row: Row) -> Sample | None:
        if self.variant == "single" and row["choice_type"] != "single":
            return None
        letters = HUB_LETTERS if row.file.suffix == ".parquet" else AUTHORS_LETTERS
        if row["cop"] not in letters:
            raise DataError(f"cop is {row['cop']!r}, and this format has {list(letters)}")
        options = [row[f"op{letter}"] for letter in "abcd"]
        return Sample(
            row["question"],
            options=options,
            answer=letters[row["cop"]],
            id=row["id"],
            tags={"subject_name": row["subject_name"]},
            untrimmed=[row["question"], *options],
        )
