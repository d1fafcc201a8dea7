import re
from collections.abc import Iterator
from pathlib import Path

from medgauge.benchmarks import DataError, Manual, Row, Sample, image_in
from medgauge.benchmarks.kinds.own_file import OwnFile
from medgauge.benchmarks.milu.slides import Slides
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import Source
from medgauge.utils.media import PdfPage, pdf_texts

REPOSITORY = "https://github.com/manikm-114/MILU"
STEPS = f"Run `git clone {REPOSITORY}`, and give the folder that holds MILU23 as --datasets_path."
LECTURE = re.compile(r"Lecture ([0-9]+)")
IMAGE = re.compile(r"Slide([0-9]+)\.(?:jpe?g|png)", re.IGNORECASE)
TEXT = re.compile(r"Slide([0-9]+)\.txt")


class Milu(Slides):
    """Extracting concepts and their relations from the slides of a medical imaging course."""

    name = "MILU"
    folder_name = "MILU23"
    source: Source = Manual(REPOSITORY, access="public, by hand", steps=STEPS)
    size = 1117
    citation = "Manik et al. 2026, Journal of Medical Imaging, doi:10.1117/1.JMI.13.6.062202"

    def rows(self) -> Iterator[Row]:
        lectures = lecture_folders(self.folder)
        if not lectures:
            raise DataUnavailable(f"{self.folder} holds no folder like 'Lecture 1'. {STEPS}")
        for lecture, folder in lectures.items():
            images = _numbered(folder / "Images", IMAGE)
            slides = images or _numbered(folder / "Texts", TEXT)
            if not slides:
                raise DataError(f"{folder} holds no Images/Slide1.JPG or Texts/Slide1.txt.")
            for slide in slides:
                image = images[slide].name if images else f"Slide{slide}.JPG"
                yield Row({"lecture": lecture, "image": f"Images/{image}"}, folder, slide)

    def sample(self, row: Row) -> Sample:
        return Sample(
            _text(row.file / "Texts" / f"Slide{row.number}.txt"),
            images=[image_in(row.file, row["image"])],
            id=f"{row['lecture']}/{row.number}",
            group=row["lecture"],
            tags={"lecture": row["lecture"]},
        )

    def missing_images_help(self) -> str:
        return f"Each lecture needs its Images folder. {STEPS}"


class Deck(OwnFile, Slides):
    """MILU's tasks on the user's own slides: each page's picture, with the text on it."""

    suffixes = [".pdf"]
    aliases = [Milu.name]  # So that the section MILU of --prompts holds here too.

    def rows(self) -> Iterator[Row]:
        for page, text in enumerate(pdf_texts(self.path), 1):
            yield Row({"text": text}, self.path, page)

    def sample(self, row: Row) -> Sample:
        image = PdfPage(self.path, row.number - 1)
        return Sample(row["text"], images=[image], id=row.number, tags={"lecture": self.name})


def lecture_folders(folder: Path) -> dict[int, Path]:
    """By number, from the folder that holds MILU23, a folder of lectures, or one lecture."""
    if itself := LECTURE.fullmatch(folder.resolve().name):
        return {int(itself[1]): folder}
    found = _numbered(folder / Milu.folder_name, LECTURE) or _numbered(folder, LECTURE)
    return {number: path for number, path in found.items() if path.is_dir()}


def _numbered(folder: Path, pattern: re.Pattern[str]) -> dict[int, Path]:
    found: dict[int, Path] = {}
    for path in sorted(folder.glob("*")):
        match = pattern.fullmatch(path.name)
        if match and (first := found.setdefault(int(match[1]), path)) != path:
            raise DataError(f"{folder} holds both {first.name} and {path.name}. Keep one.")
    return dict(sorted(found.items()))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise DataError(f"there is no {path}. A slide without text needs an empty file") from None
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8") from None
