"""What every benchmark is: load, solve, score, reduce."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, runtime_checkable

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.prompts import fill, place_images
from medgauge.benchmarks.kinds.transcripts import usual_view
from medgauge.metrics.answers import normalise
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.gaps import SubgroupGap, gaps_of
from medgauge.metrics.stats.summary import Summary, summarise
from medgauge.metrics.stats.votes import ALL_CORRECT, has_repeated_verdicts
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.downloads import Local, Source
from medgauge.utils.media import Image
from medgauge.utils.tables import read_rows
from medgauge.utils.types import (
    Capability,
    Chat,
    JsonValue,
    Message,
    Outcome,
    Record,
    Replies,
    Reply,
    user,
)
from medgauge.utils.types.records import Call
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Table, View

_READERS_OF_ROWS = frozenset(["metrics", "metrics_for", "reduce", "exports", "report_tables"])


@dataclass(frozen=True)
class Comparison:
    """A kind's own part of `compare`."""

    tables: Sequence[Table]
    """For the terminal and the paper's files."""
    figures: Sequence[Table] = ()
    """For the report, where it is to show other tables than those."""
    values: Mapping[str, object] = field(default_factory=dict)
    """Further keys for the benchmark's part of comparison.json."""
    files: Mapping[str, object] = field(default_factory=dict)
    """Further JSON files, by name."""
    note: str = ""
    warnings: Sequence[str] = ()
    paired: bool = True
    """Whether the scores are also tested item by item, as any benchmark's are."""


@runtime_checkable
class MarksAnswers(Protocol):
    """A kind whose judge holds a text against the gold, by the template `judge`.

    `audit` can test such a judge.
    """

    def is_judged(self, sample: Sample) -> bool: ...

    async def judged(self, sample: Sample, prediction: str, judge: Chat) -> tuple[bool, str]: ...


class Benchmark(ABC):
    """docs/reference/python-api.md describes each attribute and method."""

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
    shareable_tags: Collection[str] = ()
    """The tags whose values tell nothing of restricted data, so their breakdowns can be shared."""
    example_files: Sequence[str] = ()
    """Glob patterns of its training rows, tried in order. Only the first is downloaded."""
    example_tag: str = ""
    """A tag each of whose values has examples of its own, which are the first in the files."""
    version: int = 1
    """Raised whenever the same replies can get another score."""
    options: Options
    """A kind declares options of its own by giving this another annotation."""
    model_needs: Collection[Capability] = ()
    """What the tested model must be able to do. Images go without saying."""
    model_roles: Mapping[str, Collection[Capability]] | Collection[str] = ()
    """The further models that `Chat.role` gives, with what each must be able to do, if anything."""
    role_max_new_tokens: Mapping[str, int] = {}
    """The default token limit of such a role, whichever model plays it."""
    judge_alias: str = ""
    """What its authors call the judge. --roles takes that name too."""
    hosts: Collection[str] = ()
    """Of any servers that `Chat.look_up` asks, so that restricted data stays on this machine."""
    whole_volumes: bool = False
    """Whether a volume or video file gives the family's count of slices, not its middle one."""
    max_new_tokens: int = 512
    needs_judge: bool = False
    judge_only_adds: bool = False
    """Whether a judge gives further scores and changes none, so that nothing stands in for it."""
    judge_temperature: float = 0.0
    silence_is_safe: bool = False
    """Whether a reply that is empty or blocked counts as a refusal, where others are wrong."""
    scores_with_a_model: bool = False
    """Whether `score_together` needs the memory that the tested model holds."""
    optional_fields: Sequence[str] = ()
    """The {fields} that a replaced prompt may leave out."""
    medevalkit_keys: Mapping[str, str] = {}
    """Breakdowns that MedEvalKit's metrics.json has, as {its key: our tag}."""

    brief_rows: bool = False
    """Whether summing up changes no row and reads no BULKY key, so that rows can wait on disk."""

    folder: Path
    """Where the files are. It is set before `rows` is called."""
    is_demo: bool = False
    reads_examples: bool = False
    """Whether this copy of the loader reads `example_files`."""

    def __init__(self, options: Options) -> None:
        wanted = self.options_type()
        self.options = options if isinstance(options, wanted) else wanted(**dict(options))
        self.variant = options.variant
        self.prompts = self.default_prompts()
        self.users_prompts: set[str] = set()
        self.prompts_used: set[str] = set()

    @classmethod
    def options_type(cls) -> type[Options]:
        for base in cls.__mro__:
            declared = inspect.get_annotations(base).get("options")
            if isinstance(declared, str):  # Under `from __future__ import annotations`.
                declared = {**vars(sys.modules[base.__module__]), **vars(base)}.get(declared)
            if inspect.isclass(declared) and issubclass(declared, Options):
                return declared
        return Options

    def reads_whole_rows(self) -> bool:
        """`brief_rows` cannot vouch for a method that a subclass has written since."""
        cls = type(self)
        if cls.score_together is not Benchmark.score_together:  # It writes to the rows.
            return True
        for base in cls.__mro__:
            if "brief_rows" in vars(base):
                return not cls.brief_rows
            if _READERS_OF_ROWS & vars(base).keys():
                break
        return True

    @property
    def home(self) -> Path:
        """The folder of the loader's own file."""
        return Path(inspect.getfile(type(self))).parent

    @property
    def official_size(self) -> int | None:
        return self.variants[self.variant] if self.variant else self.size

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

    def check_items(self, samples: Sequence[Sample]) -> None:  # noqa: B027
        """Raises SettingsError if the options do not fit these items."""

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

    def opening(self, sample: Sample) -> Sequence[Message]:
        """Turns that go before each of the item's requests, and before any worked examples."""
        return ()

    def worked_example(self, sample: Sample) -> Sequence[Message]:
        """The turns in which the sample is asked and answered. Without any, no --num_fewshot."""
        return ()

    @abstractmethod
    async def solve(self, sample: Sample, model: Chat) -> Replies:
        """Ask the model. This must depend on nothing but the sample and the replies."""

    @abstractmethod
    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        """A CallFailed from the judge makes the item `judge_failed`."""

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        """The most model calls and judge calls that the sample can need, for --dry_run."""
        return 1, 0

    def most_role_calls(self, sample: Sample) -> Mapping[str, int]:
        """The same for each of `model_roles`. Default: as many as the model gets."""
        return dict.fromkeys(self.model_roles, self.most_calls(sample)[0])

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        """What a perfect model says, call by call. The test of every benchmark plays it."""
        return [sample.answer]

    def replies_in_columns(
        self, rows: Mapping[str, Row], headers: Sequence[str]
    ) -> Mapping[str, Reply] | None:
        """By id, from rows of --responses that have no `response`. None if the kind needs one."""
        return None

    def other_ids(self, sample: Sample) -> Sequence[str]:
        """Further names by which --responses may know the item."""
        return ()

    # Reduce

    def score_together(self, records: Sequence[Record]) -> None:  # noqa: B027
        """Give the scored records new `scores`, with whatever needs all of them at once."""

    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """The scores by name, the headline first."""

    def reduce(self, records: Sequence[Record]) -> Summary:
        """The content of metrics.json. Its `notes` and `warnings` are shown with the scores."""
        return summarise(records, self.metrics_for(records), self.medevalkit_keys)

    def metrics_for(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        """All the scores that these rows get, the headline first."""
        metrics = {**self.metrics()}
        return metrics | {
            n: m for n, m in self.further_metrics(records).items() if n not in metrics
        }

    def further_metrics(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        """Scores that follow from how the items were asked."""
        return ALL_CORRECT if has_repeated_verdicts(records) else {}

    def subgroup_gaps(self, summary: Summary, records: Sequence[Record]) -> dict[str, SubgroupGap]:
        """How far the best and the worst part of each breakdown lie apart."""
        return gaps_of(summary, records)

    def exports(self, records: Sequence[Record]) -> Mapping[str, object]:
        """Further JSON files for the result folder, by relative path."""
        return {}

    def judge_notes(self, records: Sequence[Record], scorer: str) -> list[str]:
        """What to say of the judge's part. `scorer` names it, or what stood in for it."""
        return [Shareable(f"Free-text answers are scored by {scorer}.")]

    # Show

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        """How the report shows a row. None is the prompt, the gold and the reply."""
        return usual_view(transcript)

    def report_tables(self, records: Sequence[Record]) -> Sequence[Table]:
        """Tables for the benchmark's section of the report, from the scored records."""
        return ()

    def methods_phrases(self) -> Sequence[str]:
        """Phrases for the methods paragraph. Default: each option of the kind's own."""
        return [
            (Shareable if isinstance(value, int | float) else str)(f"{name} {value}")
            for name, value in self.comparison_settings().items()
        ]

    # Compare

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """What two runs must share for a fair comparison. `compare` warns where they differ."""
        return self.options.model_dump(mode="json", exclude=set(Options.model_fields))

    @classmethod
    def compare_runs(cls, name: str, runs: Mapping[str, Sequence[Record]]) -> Comparison | None:
        """From each run's saved rows. None leaves only the paired tests of the scores."""
        return None

    @classmethod
    def saved_metrics(cls, records: Sequence[Record]) -> Mapping[str, Metric]:
        """For a kind with `compare_runs`: those metrics that saved rows are enough to rebuild."""
        return {}

    # Stress tests

    def rotate_options(self, sample: Sample) -> Sample | None:
        """The sample with its options under other letters, where it has any that can move."""
        return None

    def stress_answer(self, record: Record) -> Hashable:
        """What the model answered, in a form that stays the same under a stress test."""
        if record["prediction"] is None:
            return record["response"] if record["status"] == "ok" else None
        return normalise(record["prediction"])
