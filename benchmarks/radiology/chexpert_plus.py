import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import Manual, Row
from medgauge.benchmarks.radiology.report import RadiologyReport
from medgauge.utils.tables import read_rows

TABLE = "df_chexpert_plus_240401.csv"
REXRANK = "ReXRank_CheXpertPlus.json"
STEPS = f"""CheXpert Plus needs an agreement with Stanford AIMI:
  1. Open https://aimi.stanford.edu/datasets/chexpert-plus and follow its download link.
  2. Sign in, and accept the research use agreement.
  3. Download {TABLE} and the PNG images of the `valid` split.
  4. Put the table in <folder>/CheXpert_Plus/, with the images beside it as
     PNG/valid/patient<N>/study<N>/*.png, and pass --datasets_path <folder>.
For the rexrank variants, add data/chexpert_plus/{REXRANK}
from https://github.com/rajpurkarlab/ReXrank."""


class CheXpertPlus(RadiologyReport):
    """Reports of chest X-rays from Stanford: the studies of the validation split."""

    name = "CheXpert_Plus"
    source = Manual("Stanford AIMI", TABLE, access="agreement", steps=STEPS)
    files = {
        "": ["test.json", REXRANK, TABLE],
        "rexrank": [REXRANK],
        "rexrank_findings": [REXRANK],
    }
    image_folders = ["images", "PNG", ""]
    patient_pattern = r"patient\d+"
    split = "validation"
    size = 200
    variants = {"rexrank": 200, "rexrank_findings": None}
    restricted = True
    licence = "Stanford University Dataset Research Use Agreement"
    citation = "Chambon et al. 2024, arXiv:2405.19538"

    def authors_rows(self, files: Sequence[Path]) -> Iterator[Row]:
        studies: dict[str, list[Row]] = {}
        for row in read_rows(files[0]):
            if row["split"] == "valid":
                studies.setdefault(posixpath.dirname(row["path_to_image"]), []).append(row)
        for study, views in studies.items():
            views.sort(key=lambda row: (row["frontal_lateral"] != "Frontal", row["path_to_image"]))
            cells = {
                "id": "_".join(study.split("/")[-2:]),
                "image": [view["path_to_image"] for view in views],
                "findings": views[0]["section_findings"],
                "impression": views[0]["section_impression"],
            }
            yield Row(cells, files[0], views[0].number)
