from medgauge.benchmarks import Hub, Manual, Row, Sample, ShortAnswer, image_in
from medgauge.benchmarks.kinds.options import Options
from medgauge.utils.io.downloads import Source
from medgauge.utils.media import as_image

PIN = "bcf91e7654fb9d51c8ab6a5b82cacf3fafd2fae9"
OFFICIAL_FILE = "VQA_RAD Dataset Public.json"
IMAGES = "VQA_RAD Image Folder"
STEPS = (
    f"Download '{OFFICIAL_FILE}' and '{IMAGES}' from https://osf.io/89kps, put both in "
    "<folder>/VQA_RAD/, and pass --datasets_path <folder>."
)


class VqaRad(ShortAnswer):
    """Clinicians' questions about radiology images.

    Closed means that the gold is yes or no, as in MedEvalKit. The variant `official` follows the
    authors' `answer_type`, under which either/or questions are closed too.
    """

    name = "VQA_RAD"
    source: Source = Hub("flaviagiammarino/vqa-rad", "data/test-*.parquet", pin=PIN)
    layouts = [OFFICIAL_FILE]
    example_files = ["data/train-*.parquet", OFFICIAL_FILE]
    size = 451
    variants = {"official": 451}
    licence = "CC0 1.0"
    citation = "Lau et al. 2018, Scientific Data 5:180251"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant == "official":
            steps = f"Only the authors' files tell the answer types. {STEPS}"
            self.source = Manual("osf.io/89kps", OFFICIAL_FILE, access="public", steps=steps)
            self.layouts = []

    def missing_images_help(self) -> str:
        return STEPS

    def sample(self, row: Row) -> Sample | None:
        if "phrase_type" not in row:
            image = as_image(row["image"])
            return Sample(row["question"], answer=row["answer"], images=[image], group=image.name)
        if row["phrase_type"].startswith("test_") == self.reads_examples:
            return None
        return Sample(
            row["question"],
            answer=row["answer"],
            images=[image_in(self.folder / IMAGES, row["image_name"])],
            id=row["qid"],
            group=row["image_name"],
            tags={"image_organ": row["image_organ"], "question_type": row["question_type"]},
            form=row["answer_type"].strip().lower() if self.variant == "official" else "",
        )
