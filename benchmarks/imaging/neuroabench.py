import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from medgauge.benchmarks import DataError, Manual, MultipleChoice, Row, Sample, image_in
from medgauge.metrics.classification import confusion, macro_scores
from medgauge.metrics.scores import Baseline, Metric
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.media import Image
from medgauge.utils.tables import read_json
from medgauge.utils.types import Record, scored

REPOSITORY = "https://github.com/tomato996/ICIA_NeuroABench"
QUESTIONS = "NeuroABench.json"
VIDEO_LIST = "VideoAnnoated.json"  # The authors' spelling.
FRAMES = "benchmark_0.3"
VIDEOS = "videos"
LETTERS = tuple("ABCDE")
FRAME_FILE = re.compile(r"frame_([0-9]{1,9})\.\w+")
LETTERED = re.compile(r"\s*([A-E]):(.+)", re.S)

GET_QUESTIONS = (
    f"Get {QUESTIONS} and {VIDEO_LIST} from {REPOSITORY}, put them in DIR/NeuroABench/, "
    "and pass --datasets_path DIR."
)
GET_IMAGES = f"""\
The images are not public. Put either of these in {{folder}}:
  - the authors' frames, as {FRAMES}/<video>/<anatomy>/frame_N.jpg (ask at {REPOSITORY});
  - the source videos, as {VIDEOS}/<video>.mp4, named as in {VIDEO_LIST}. They need the \
permission of the Neurosurgical Atlas."""

TRAINEES: Baseline = {
    "value": 0.465,
    "note": "the paper's mean of four trainees, from 28% to 56%, on a small unreleased subset "
    "and not on these items",
}


class NeuroABench(MultipleChoice):
    """Naming the anatomy in frames of neurosurgical videos."""

    name = "NeuroABench"
    source = Manual(
        REPOSITORY,
        QUESTIONS,
        access="images not public",
        steps=f"{GET_QUESTIONS}\n{GET_IMAGES.format(folder='DIR/NeuroABench/')}",
    )
    size = 1079
    citation = "Song et al. 2025, arXiv:2512.06921"

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        if not (self.folder / VIDEO_LIST).is_file():
            raise DataUnavailable(f"{self.folder} does not hold {VIDEO_LIST}. {GET_QUESTIONS}")
        self._videos = {name.removesuffix(".mp4") for name in read_json(self.folder / VIDEO_LIST)}
        self._from_videos: set[str] = set()
        return self.read(files)

    def sample(self, row: Row) -> Sample:
        path = row["Image"].rpartition(f"{FRAMES}/")[2]
        video, anatomy, file = self._parts(path)
        options = dict(map(_lettered, row["Choice"].split("\t")))
        letter, text = _lettered(row["Answer"])
        if options.get(letter) != text:
            raise DataError(f"the answer {row['Answer']!r} is not one of the choices")
        return Sample(
            row["Question"],
            options=options,
            answer=letter,
            images=[self._frame([path, f"{video}/{anatomy}/{file}"], video)],
            group=video,
            tags={
                "anatomy": anatomy,
                "video": video,
                "none_of_the_above": "yes" if letter == "E" else "no",
            },
        )

    def _parts(self, path: str) -> tuple[str, str, str]:
        """Another video's folder may come first, and an anatomy's name may hold a slash."""
        *folders, file = path.split("/")
        places = [place for place, name in enumerate(folders[:-1]) if name in self._videos]
        if not places:
            raise DataError(f"the image {path!r} names no video of {VIDEO_LIST}")
        return folders[places[-1]], "/".join(folders[places[-1] + 1 :]), file

    def _frame(self, paths: Sequence[str], video: str) -> Image:
        """The authors' own file where it is there, else that frame of the video."""
        named = FRAME_FILE.fullmatch(PurePosixPath(paths[0]).name)
        if not named:
            raise DataError(f"the image {paths[0]!r} is not named like frame_0123.jpg")
        number = int(named[1])
        stills = [f"{top}/{path}" for top in (FRAMES, ".") for path in paths]
        in_videos = [f"{top}/{video}.mp4#{number}" for top in (VIDEOS, ".")]
        places = (p for p in [*stills, *in_videos] if image_in(self.folder, p).exists())
        place = next(places, stills[0])
        image = image_in(self.folder, place)
        # An item's id hashes this name, so the id is the same wherever the frame comes from.
        image.name = f"{video}.mp4#{number}"
        if place in in_videos:
            self._from_videos.add(image.name)
        return image

    def missing_images_help(self) -> str:
        return GET_IMAGES.format(folder=self.folder)

    def metrics(self) -> Mapping[str, Metric]:
        accuracy = Accuracy({} if self.is_demo else {"trainees": TRAINEES})
        return {"accuracy": accuracy, **macro_scores(LETTERS)}

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        # A part seldom has all five letters as gold, and each absent one would add a 0 to a macro.
        summary["breakdowns"] = {
            tag: {value: {"accuracy": scores["accuracy"]} for value, scores in parts.items()}
            for tag, parts in summary["breakdowns"].items()
        }
        if taken := sum(not self._from_videos.isdisjoint(r.get("images", ())) for r in records):
            summary["notes"].append(
                f"{taken} of {len(records)} rows show a frame taken from its video, counting from "
                "0. Whether these match the authors' own frames is untested."
            )
        return extended(summary, {"confusion": confusion(scored(records), LETTERS)})


def _lettered(entry: str) -> tuple[str, str]:
    if not (match := LETTERED.fullmatch(entry)):
        raise DataError(f"{entry[:60]!r} is not a letter from A to E, a colon and a text")
    return match[1], match[2].strip()
