from collections.abc import Iterable, Sequence

from medgauge.benchmarks import Labels, Manual, Options, Row, Sample, image_in
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.tables import read_text

STEPS = (
    "From https://nihcc.app.box.com/v/ChestXray-NIHCC, put Data_Entry_2017_v2020.csv, "
    "test_list.txt and the unpacked images/ in a folder ChestX-ray14, and give its parent as "
    "--datasets_path. The variant radiologists needs Google's table of labels there too."
)
READ_BY_RADIOLOGISTS = ("Fracture", "Pneumothorax", "Airspace opacity", "Nodule or mass")


class ChestXray14(Labels):
    """NIH's chest X-rays, with labels mined from reports. `radiologists` has four read anew."""

    name = "ChestX-ray14"
    source = Manual(
        "NIH Clinical Center", "Data_Entry_2017_v2020.csv", access="public", steps=STEPS
    )
    layouts = ["Data_Entry_2017.csv"]
    size = 25596
    variants = {"radiologists": 1962}
    licence = "no restrictions stated; NIH asks to be cited"
    citation = "Wang et al. 2017, arXiv:1705.02315"
    labels: Sequence[str] = (
        *("Atelectasis", "Cardiomegaly", "Effusion", "Infiltration", "Mass", "Nodule", "Pneumonia"),
        *("Pneumothorax", "Consolidation", "Edema", "Emphysema", "Fibrosis", "Pleural_Thickening"),
        "Hernia",
    )

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if self.variant:
            self.labels, self.layouts = READ_BY_RADIOLOGISTS, ["*test_labels.csv"]
            self.source = self.source.with_files("google2019_nih-chest-xray-labels.csv")
        self.wordings = {label: label.lower().replace("_", " ") for label in self.labels}

    def rows(self) -> Iterable[Row]:
        rows, listed = self.read(self.data_files()), self.folder / "test_list.txt"
        # Kaggle's copy spreads the images over twelve folders.
        spread = self.folder.glob("images_*/images/*.png")
        self._places = {file.name: str(file.relative_to(self.folder)) for file in spread}
        if self.variant:
            return (row for row in rows if row["Set Id"] == "test")
        if not listed.is_file():
            raise DataUnavailable(f"{self.folder} does not hold test_list.txt. {STEPS}")
        test = set(read_text(listed).split())
        return (row for row in rows if row["Image Index"] in test)

    def sample(self, row: Row) -> Sample:
        name, found = row["Image Index"], row["Finding Labels"].split("|")
        if self.variant:
            found = [label for label in self.labels if {"YES": True, "NO": False}[row[label]]]
        return Sample(
            "Does this chest X-ray show {label}?",
            gold={label: int(label in found) for label in self.labels},
            images=[image_in(self.folder, self._places.get(name, f"images/{name}"))],
            id=name,
            group=row["Patient ID"],
            tags={
                "sex": row.get("Patient Sex") or row["Patient Gender"],
                "age": row["Patient Age"],
                "view": row["View Position"],
            },
        )

    def missing_images_help(self) -> str:
        return STEPS
