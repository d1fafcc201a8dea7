from medgauge.benchmarks import Hub, ReferenceText, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import folder_or_archive

PIN = "80ffeef4eb8d34d27cb5c2815305f1d8aee8a83c"
PROMPT = "Write the caption that this image would have in a medical journal. Give nothing else."


class RocoV2(ReferenceText):
    """Captions of radiology images from open-access articles."""

    name = "ROCOv2"
    source = Hub("eltorio/ROCOv2-radiology", "data/test-*.parquet", pin=PIN)
    layouts = ["test_captions.csv"]
    size = 9927
    templates = {"caption": PROMPT}
    max_new_tokens = 256
    licence = "CC BY-NC-SA 4.0; each image is CC BY or CC BY-NC"
    citation = "Rückert et al. 2024, arXiv:2405.10004"

    def missing_images_help(self) -> str:
        return "Put the images of https://zenodo.org/records/10821435 in ROCOv2/test/."

    def sample(self, row: Row) -> Sample:
        if "image_id" in row:
            return Sample("", answer=row["caption"], images=[row["image"]], id=row["image_id"])
        folder = folder_or_archive(self.folder, "test", "test_images.zip")
        image = image_in(folder, f"{row['ID']}.jpg")
        return Sample("", answer=row["Caption"], images=[image], id=row["ID"])
