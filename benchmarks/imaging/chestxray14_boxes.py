from collections.abc import Iterable

from medgauge.benchmarks import Boxes, Manual, Row, Sample, image_in

FINDINGS = {"Infiltrate": "Infiltration"}
"""As the rest of the data set spells them."""


class ChestXray14Boxes(Boxes):
    """Outlining a named finding on a chest X-ray."""

    name = "ChestX-ray14-Boxes"
    folder_name = "ChestX-ray14"
    source = Manual(
        "NIH Clinical Center",
        "BBox_List_2017.csv",
        access="public",
        steps="Download BBox_List_2017.csv and the images from NIH's Box folder ChestXray-NIHCC. "
        "Put it and images/ in a folder ChestX-ray14, and give its parent as --datasets_path.",
    )
    size = 984
    licence = "no restrictions stated; NIH asks to be cited"
    citation = "Wang et al. 2017, arXiv:1705.02315"

    def rows(self) -> Iterable[Row]:
        self._images = [self.folder / "images", *sorted(self.folder.glob("images_*/images"))]
        return super().rows()

    def sample(self, row: Row) -> Sample:
        # The header's commas cut its name for the four numbers apart.
        name, label, *numbers = list(row.values())[:6]
        x, y, width, height = map(float, numbers)
        finding = FINDINGS.get(label, label)
        folder = next((each for each in self._images if (each / name).exists()), self._images[0])
        return Sample(
            f"Locate the {finding.lower()} in this chest X-ray.",
            gold=[x, y, x + width, y + height],
            images=[image_in(folder, name)],
            id=f"{name}/{label}",
            group=name.partition("_")[0],
            tags={"finding": finding},
            data={"size": [1024, 1024]},
        )

    def missing_images_help(self) -> str:
        return self.source.advice
