from medgauge.benchmarks import GitHub, Labels, Options, Row, Sample, image_in

COMMIT = "a03eb3438ca55c28eb4379dd0dd09e3b38c0c414"
CUSTOMARY = ("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Pleural Effusion")
GOLDS = {1.0: 1, 0.0: 0, -1.0: None}


class CheXpert(Labels):
    """Chest X-ray studies, labelled by the vote of five radiologists. `all` has 14 labels."""

    name = "CheXpert"
    source = GitHub("rajpurkarlab/cheXpert-test-set-labels", COMMIT, "groundtruth.csv")
    size = 500
    variants = {"all": 500}
    licence = "not stated for the labels; Stanford AIMI's research use agreement for the images"
    citation = "Irvin et al. 2019, arXiv:1901.07031"
    restricted = True
    labels = (
        *CUSTOMARY,
        *("No Finding", "Enlarged Cardiomediastinum", "Lung Opacity", "Lung Lesion", "Pneumonia"),
        *("Pneumothorax", "Pleural Other", "Fracture", "Support Devices"),
    )
    wordings = {label: label.lower() for label in labels} | {
        "No Finding": "normal appearances",
        "Pleural Other": "other pleural disease",
    }

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.usual_labels = () if self.variant else CUSTOMARY

    def sample(self, row: Row) -> Sample:
        study = row["Study"]
        return Sample(
            "Does this chest X-ray study show {label}?",
            gold={label: GOLDS[float(row[label] or -1)] for label in self.labels},
            images=[image_in(self.folder, f"{study}/view1_frontal.jpg")],
            id=study,
            group=study.split("/")[-2],
        )

    def checked(self, sample: Sample) -> Sample:
        """The views join after the hash, so that a run pairs with one that had no images."""
        super().checked(sample).content_hash()
        for study in (sample.id, sample.id.removeprefix("CheXpert-v1.0/")):
            if views := sorted(view.name for view in (self.folder / study).glob("view*")):
                sample.images = tuple(image_in(self.folder, f"{study}/{view}") for view in views)
        return sample

    def missing_images_help(self) -> str:
        return "Get the test images from Stanford AIMI, and put test/ beside groundtruth.csv."
