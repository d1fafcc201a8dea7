import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from medgauge.benchmarks import Manual, Row
from medgauge.benchmarks.radiology.report import RadiologyReport
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.tables import read_rows, read_text

SPLIT = "mimic-cxr-2.0.0-split.csv*"
VIEWS = "mimic-cxr-2.0.0-metadata.csv*"
REPORTS = "mimic-cxr-reports"
REXRANK = "ReXRank_MIMICCXR_test.json"
STEPS = f"""MIMIC-CXR needs PhysioNet credentials:
  1. Get an account credentialed at https://physionet.org/settings/credentialing/.
  2. Pass the CITI course "Data or Specimens Only Research", and upload its report at
     https://physionet.org/settings/training/.
  3. Sign the data use agreements of https://physionet.org/content/mimic-cxr-jpg/ (images) and
     https://physionet.org/content/mimic-cxr/ (reports).
  4. Put the images' files/ folder in <folder>/MIMIC_CXR/, and pass --datasets_path <folder>.
  5. Beside it, put data/mimic-cxr/{REXRANK} from
     https://github.com/rajpurkarlab/ReXrank. MIMIC_CXR:official takes PhysioNet's
     mimic-cxr-2.0.0-split.csv.gz, mimic-cxr-2.0.0-metadata.csv.gz and {REPORTS}.zip
     instead, and MIMIC_CXR:r2gen takes R2Gen's annotation.json."""

# Other words in capitals, such as "LUNGS:", are headings inside a section.
HEADING = re.compile(
    r"^[ \t]*(FINDINGS?|IMPRESSIONS?|CONCLUSIONS?|RECOMMENDATION|NOTIFICATION|ADDENDUM|COMPARISON"
    r"|INDICATION|(?:CLINICAL )?HISTORY|TECHNIQUE|EXAM|REASON|COMMENT|WET READ)[A-Z ()/]*:"
    r"|^[ \t]*FINAL (?:REPORT|ADDENDUM)[ \t]*$",
    re.M,
)
SECTIONS = {"FINDING": "findings", "IMPRESSION": "impression", "CONCLUSION": "impression"}


class MimicCxr(RadiologyReport):
    """Reports of chest X-rays from Beth Israel Deaconess Medical Center.

    The plain name stands for ReXrank's test studies, which MedEvalKit's authors say they follow.
    `official` is every study of the authors' test split that has findings or an impression.
    """

    name = "MIMIC_CXR"
    source = Manual("PhysioNet", REXRANK, access="credentials", steps=STEPS)
    files = {
        "": ["test.json", REXRANK, SPLIT],
        "rexrank": [REXRANK],
        "rexrank_findings": [REXRANK],
        "r2gen": ["annotation.json"],
        "official": [SPLIT],
    }
    image_folders = ["images", "", "files"]
    patient_pattern = r"p\d{8}"
    size = 2347
    variants = {"rexrank": 2347, "rexrank_findings": None, "r2gen": 3858, "official": None}
    restricted = True
    licence = "PhysioNet Credentialed Health Data License 1.5.0"
    citation = (
        "Johnson et al. 2019, Scientific Data 6:317 and arXiv:1901.07042, "
        "from PhysioNet, Goldberger et al. 2000, Circulation 101(23):e215-e220"
    )

    def authors_rows(self, files: Sequence[Path]) -> Iterator[Row]:
        studies: dict[str, list[Row]] = {}
        for row in read_rows(files[0]):
            if row["split"] == "test":
                subject = f"p{row['subject_id']}"
                study = f"files/{subject[:3]}/{subject}/s{row['study_id']}"
                studies.setdefault(study, []).append(row)
        frontal = self._frontal_images()
        reports = self._reports_folder(next(iter(studies), ""))
        for study, views in studies.items():
            views.sort(key=lambda row: row["dicom_id"] not in frontal)
            cells = {
                "id": study.rpartition("/")[2],
                "image": [f"{study}/{view['dicom_id']}.jpg" for view in views],
                **_sections(read_text(reports / f"{study}.txt")),
            }
            yield Row(cells, files[0], views[0].number)

    def _frontal_images(self) -> set[str]:
        rows = (row for file in self.folder.glob(VIEWS) for row in read_rows(file))
        return {row["dicom_id"] for row in rows if row["ViewPosition"] in ("PA", "AP")}

    def _reports_folder(self, study: str) -> Path:
        for folder in (self.folder, self.folder / REPORTS):
            if (folder / f"{study}.txt").exists():
                return folder
        if not (self.folder / f"{REPORTS}.zip").exists():
            raise DataUnavailable(f"{self.folder} does not hold {REPORTS}.zip. {STEPS}")
        return unpacked(self.folder / f"{REPORTS}.zip")


def _sections(report: str) -> dict[str, str]:
    """Of two sections with one name the last counts, since an addendum stands above its report."""
    sections = dict.fromkeys(SECTIONS.values(), "")
    parts = HEADING.split(report)
    for heading, text in zip(parts[1::2], parts[2::2], strict=True):
        if (name := SECTIONS.get((heading or "").removesuffix("S"))) and text.strip():
            sections[name] = text
    return sections
