import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

from medgauge.benchmarks import DataError, Manual, Row, image_in
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.radiology.report import RadiologyReport
from medgauge.utils.io.downloads import Source, downloaded, unpacked
from medgauge.utils.media import Image

OPEN_I = "https://openi.nlm.nih.gov/imgs/collections"
GITHUB = "https://raw.githubusercontent.com"
IMAGES, REPORTS = "NLMCXR_png.tgz", "NLMCXR_reports.tgz"
REXRANK = "ReXRank_IUXray_test.json"
REXRANK_FOLDER = f"{GITHUB}/rajpurkarlab/ReXrank/8152f99919e4b1b2241bf6d485c51f17e59e8559/data"


class OpenI(Source):
    """A file of studies, and Open-i's images."""

    origin = "openi.nlm.nih.gov"
    access = "public"

    def __init__(self, studies_url: str, images_url: str = f"{OPEN_I}/{IMAGES}") -> None:
        self.urls = (studies_url, images_url)
        self.files = [studies_url.rpartition("/")[2]]
        self.advice = (
            f"--datasets_path hf downloads {studies_url} and {images_url}. "
            "Or save both in <folder>/IU_XRAY/, and pass --datasets_path <folder>."
        )

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        studies, images = map(downloaded, self.urls)
        # A link, so that the variants share one archive and one unpacked copy.
        with suppress(FileExistsError):
            studies.with_name(IMAGES).symlink_to(Path("..", images.parent.name, images.name))
        return studies.parent, None


SOURCES = {
    "": OpenI(f"{GITHUB}/alibaba-damo-academy/MedEvalKit/9b12e3b/datas/IU_XRAY/test.json"),
    "rexrank": OpenI(f"{REXRANK_FOLDER}/iu_xray/{REXRANK}"),
    "rexrank_findings": OpenI(f"{REXRANK_FOLDER}/iu_xray/{REXRANK}"),
    "r2gen": Manual(
        "R2Gen",
        access="public",
        steps="Download the IU X-Ray archive that https://github.com/zhjohnchan/R2Gen links to, "
        "put its annotation.json and images/ in <folder>/IU_XRAY/, and pass "
        "--datasets_path <folder>.",
    ),
    "all": OpenI(f"{OPEN_I}/{REPORTS}"),
}


class IuXray(RadiologyReport):
    """Reports of chest X-rays from Indiana University.

    The plain name gives MedEvalKit's 296 studies, which are the validation split of R2Gen and
    ReXrank. Most papers report their 590 test studies: `rexrank`, or `r2gen` for the findings.
    """

    name = "IU_XRAY"
    source = SOURCES[""]
    files = {
        "": ["test.json", "ReXRank_IUXray_valid.json"],
        "rexrank": [REXRANK],
        "rexrank_findings": [REXRANK],
        "r2gen": ["annotation.json"],
        "all": ["ecgen-radiology/*.xml", REPORTS],
    }
    image_folders = ["images", "NLMCXR_png", ""]
    split = "validation"
    size = 296
    variants = {"rexrank": 590, "rexrank_findings": 590, "r2gen": 590, "all": None}
    licence = "CC BY-NC-ND 4.0"
    citation = "Demner-Fushman et al. 2016, JAMIA 23(2):304-310"

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.source = SOURCES[self.variant]

    def authors_rows(self, files: Sequence[Path]) -> Iterator[Row]:
        if files[0].name == REPORTS:
            files = sorted(unpacked(files[0]).rglob("*.xml"))
        for file in files:
            try:
                report = ElementTree.parse(file)
            except ElementTree.ParseError as error:
                raise DataError(f"{file} is not valid XML ({error}). Get it again.") from error
            sections = {
                name: report.findtext(f".//AbstractText[@Label='{name.upper()}']")
                for name in ("findings", "impression")
            }
            if images := [f"{image.attrib['id']}.png" for image in report.iter("parentImage")]:
                yield Row({"id": f"open_i_{file.stem}", "image": images, **sections}, file, 1)

    def images(self, paths: Sequence[str]) -> list[Image]:
        """R2Gen renames two views `<study>/0.png` and `1.png`. Open-i's own files serve too."""
        images = super().images(paths)
        if any(image.exists() for image in images):
            return images
        folder, names = self._open_i_files
        if study := posixpath.dirname(paths[0]):
            paths = [name for name in names if name.startswith(f"{study}-")] or paths
        return [image_in(folder, path) for path in paths] if paths[0] in names else images

    @cached_property
    def _open_i_files(self) -> tuple[Path, list[str]]:
        """The folder with Open-i's images, and their names."""
        folders = [self.folder / name for name in self.image_folders]
        if (self.folder / IMAGES).exists():
            folders.insert(0, unpacked(self.folder / IMAGES))
        for folder in folders:
            if names := sorted(file.name for file in folder.glob("CXR*.png")):
                return folder, names
        return self.folder, []
