"""What every benchmark is: load, solve, score, reduce."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from medgauge.benchmarks.kinds.prompts import fill, place_images
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.summary import summarise
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import Local, Source
from medgauge.utils.media import Image
from medgauge.utils.tables import read_rows
from medgauge.utils.types import (
    Chat,
    CoordinateSpace,
    Json,
    Message,
    Outcome,
    Record,
    Replies,
    user,
)
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample


@dataclass(frozen=True)
class Options:
    """The settings that a benchmark may read. It never learns which model it is testing."""

    variant: str = ""
    reasoning: bool = False
    max_images: int | None = None
    judge_unparsed: bool = False
    coordinates: CoordinateSpace = "pixels"
    tolerance: float = 0.0
    max_pixels: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    clinical_metrics: Sequence[str] = ()


class Benchmark(ABC):
    """docs/benchmarks.md describes each attribute and method for those who write a loader."""

    name: str
    aliases: Sequence[str] = ()
    source: Source = Local()
    folder_name: str = ""
    """Its folder under --datasets_path, where that is not `name`."""
    layouts: Sequence[str] = ()
    """Glob patterns of other formats, tried in order when the source's files are not there."""
    split: str = "test"
    size: int | None = None
    variants: Mapping[str, int | None] = {}
    """The size of each subset that `Name:variant` selects."""
    licence: str = "not stated"
    citation: str = ""
    restricted: bool = False
    """Whether the data must stay on this machine."""
    version: int = 1
    """Raised whenever the same replies can get another score."""
    max_new_tokens: int = 512
    needs_judge: bool = False
    judge_temperature: float = 0.0
    scores_with_a_model: bool = False
    """Whether `score_together` needs the memory that the tested model holds."""
    optional_fields: Sequence[str] = ()
    """The {fields} that a replaced prompt may leave out."""
    medevalkit_keys: Mapping[str, str] = {}
    """Breakdowns that MedEvalKit's metrics.json has, as {its key: our tag}."""

    folder: Path
    """Where the files are. It is set before `rows` is called."""
    is_demo: bool = False

    def __init__(self, options: Options) -> None:
        self.options = options
        self.variant = options.variant
        self.prompts = self.default_prompts()
        self.users_prompts: set[str] = set()
        self.prompts_used: set[str] = set()

    @property
    def home(self) -> Path:
        """The folder of the loader's own file."""
        return Path(inspect.getfile(type(self))).parent

    # Load

    def rows(self) -> Iterable[Row]:
        return self.read(self.data_files())

    def data_files(self) -> list[Path]:
        """The source's files, else those of the first other layout that is there."""
        choices = [self.source.files, *([layout] for layout in self.layouts)]
        for patterns in choices:
            if files := [f for pattern in patterns for f in sorted(self.folder.glob(pattern))]:
                return files
        wanted = " or ".join(", ".join(patterns) for patterns in choices if patterns)
        if not wanted:
            raise DataUnavailable("Its loader names no files. Give it a `source`, or `rows()`.")
        raise DataUnavailable(f"{self.folder} does not hold {wanted}. {self.source.advice}".strip())

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        for file in files:
            yield from read_rows(file)

    @abstractmethod
    def sample(self, row: Row) -> Sample | None:
        """The row's item, or None for a row that is not part of the benchmark."""

    def checked(self, sample: Sample) -> Sample:
        """The sample as it will be run. Raises DataError for one that cannot be scored."""
        return sample

    def missing_images_help(self) -> str:
        """What to tell a user who has the rows but not the images."""
        return ""

    # Solve and score

    def default_prompts(self) -> dict[str, str]:
        """The templates by name. --prompts replaces them."""
        return {}

    def prompt(self, template: str, **fields: object) -> str:
        self.prompts_used.add(template)
        return fill(self.prompts[template], fields)

    def turn(self, text: str, images: Sequence[Image]) -> Message:
        """A user turn with as many of the images as the model may get."""
        return user(*place_images(text, images[: self.options.max_images]))

    def images_cut(self, sample: Sample) -> int:
        return len(sample.images) - len(sample.images[: self.options.max_images])

    @abstractmethod
    async def solve(self, sample: Sample, model: Chat) -> Replies:
        """Ask the model. This must depend on nothing but the sample and the replies."""

    @abstractmethod
    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        """A CallFailed from the judge makes the item `judge_failed`."""

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        """The most model calls and judge calls that the sample can need, for --dry_run."""
        return 1, 0

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        """What a perfect model says, call by call. The test of every benchmark plays it."""
        return [sample.answer]

    # Reduce

    def score_together(self, records: Sequence[Record]) -> None:  # noqa: B027
        """Give the scored records new `scores`, with whatever needs all of them at once."""

    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """The scores by name, the headline first."""

    def reduce(self, records: Sequence[Record]) -> Json:
        """The content of metrics.json. Its `notes` and `warnings` are shown with the scores."""
        return summarise(records, self.metrics(), self.medevalkit_keys)

    def exports(self, records: Sequence[Record]) -> Mapping[str, object]:
        """Further JSON files for the result folder, by relative path."""
        return {}
