from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from medgauge.benchmarks import DataError, MultipleChoice, Outcome, Row, Sample, image_in
from medgauge.benchmarks.imaging.published import folder_or_archive
from medgauge.benchmarks.radiology.iu_xray import IMAGES, OpenI
from medgauge.metrics.stats.summary import Summary, extended, tally
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.tables import read_json
from medgauge.utils.types import Chat, Record, Replies, scored

ORIGIN = "github.com/ChantalMP/Rad-ReStruct"
COMMIT = "b293158f0c5c1c5fa27dd615c28005eb54d7b1de"
REPO = f"{COMMIT}.zip"
QUESTIONS = "test_qa_pairs"
MAPPING = "id_to_img_mapping_frontal_reports.json"
FIELDS = ("question", "answers", "history", "info")
FORMS = {"single_choice": "choice", "multi_choice": "multi", "fixed_choice": "choice"}


class RepoAndImages(OpenI):
    """The images are IU X-ray's, and one download serves both benchmarks."""

    origin = ORIGIN

    def __init__(self, *urls: str) -> None:
        super().__init__(*urls)
        self.advice = (
            f"--datasets_path hf downloads {' and '.join(self.urls)}. "
            "Or save both in <folder>/Radrestruct/, and pass --datasets_path <folder>."
        )


class Radrestruct(MultipleChoice):
    """The questions of a structured chest X-ray report, each after the answers that lead to it.

    As in MedEvalKit, a question is asked once for each frontal image of its report. The variant
    `by_report` asks it once, with all of them.
    """

    name = "Radrestruct"
    source = RepoAndImages(f"https://{ORIGIN}/archive/{REPO}")
    size = 18186
    variants = {"by_report": 17641}
    licence = "see its repository; the images are CC BY-NC-ND 4.0"
    citation = (
        "Pellegrini et al. 2023, arXiv:2307.05766, with images from Open-i, "
        "Demner-Fushman et al. 2012, Journal of Computing Science and Engineering 6(2):168-177"
    )
    # A fixed choice may leave nothing to choose.
    fewest_options = 1
    brief_rows = True

    def rows(self) -> Iterator[Row]:
        top = self._top()
        stems_of = read_json(top / MAPPING)
        self._images = self._image_folder(top)
        for file in sorted((top / QUESTIONS).glob("*.json")):
            if not (stems := stems_of.get(file.stem)):
                raise DataError(f"{MAPPING} names no image for {file}. {self.source.advice}")
            entries = [dict(zip(FIELDS, entry, strict=True)) for entry in read_json(file)]
            for shown in [stems] if self.variant else [[stem] for stem in stems]:
                for number, cells in enumerate(entries, 1):
                    yield Row(cells | {"stems": shown}, file, number)

    def _top(self) -> Path:
        """MedEvalKit's folder, or the data folder of the authors' repository."""
        repo = folder_or_archive(self.folder, f"Rad-ReStruct-{COMMIT}", REPO)
        for top in (self.folder, self.folder / "data/radrestruct", repo / "data/radrestruct"):
            if (top / QUESTIONS).is_dir() and (top / MAPPING).is_file():
                return top
        raise DataUnavailable(
            f"{self.folder} does not hold {QUESTIONS}/ and {MAPPING}. {self.source.advice}"
        )

    def _image_folder(self, top: Path) -> Path:
        choices = (top / "imgs", self.folder.parent / "IU_XRAY" / "images")
        if not choices[0].is_dir() and (self.folder / IMAGES).is_file():
            return unpacked(self.folder / IMAGES)
        return next(filter(Path.is_dir, choices), choices[0])

    def sample(self, row: Row) -> Sample:
        info, golds = row["info"], row["answers"]
        kind = info["answer_type"]
        sample = Sample(
            _after_history(row["question"], row["history"]),
            options=info["options"],
            images=[image_in(self._images, f"{stem}.png") for stem in row["stems"]],
            group=row.file.stem,
            tags={"answer_type": kind, "topic": info["path"].partition("_")[0]},
            form="multi" if kind == "fixed_choice" and golds[1:] else FORMS.get(kind, kind),
        )
        letters = {text: letter for letter, text in sample.options.items()}
        if strays := [gold for gold in golds if gold not in letters]:
            raise DataError(f"the gold answer {strays[0]!r} is none of the options")
        if sample.form == "choice" and set(letters) == {"yes", "no"}:
            return replace(sample, form="yesno", options={}, answer=", ".join(golds))
        return replace(sample, answer="".join(letters[gold] for gold in golds))

    def missing_images_help(self) -> str:
        return f"The images of {IMAGES} belong in imgs/, beside {QUESTIONS}/. {self.source.advice}"

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        # The reader compares a reply with the question, of which the history is no part.
        asked = replace(sample, question=sample.question.rpartition("\n")[2])
        return await super().score(asked, replies, judge)

    def reduce(self, records: Sequence[Record]) -> Summary:
        single = [r for r in scored(records) if r["tags"]["answer_type"] == "single_choice"]
        others = [r for r in scored(records) if r["tags"]["answer_type"] != "single_choice"]
        parts = {"single_choice": tally(single), "multiple_choice": tally(others)}
        return extended(super().reduce(records), parts)


def _after_history(question: str, history: Sequence[tuple[str, Sequence[str]]]) -> str:
    if not history:
        return question
    earlier = [f"- {asked} {'; '.join(answers)}" for asked, answers in history]
    return "\n".join(["The report so far:", *earlier, "", question])
