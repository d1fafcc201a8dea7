"""What metrics.json and run.json hold. A row of results.json is a `Record`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NotRequired, TypedDict

from medgauge.metrics.scores import Score
from medgauge.metrics.stats.gaps import SubgroupGap
from medgauge.metrics.stats.paired import Gap
from medgauge.metrics.stats.prediction_powered import Corrected
from medgauge.metrics.stats.summary import Scores, Summary
from medgauge.models.base import Identity
from medgauge.models.custom import given
from medgauge.results.rows import Rows
from medgauge.utils.types import JsonValue, Record
from medgauge.utils.types.views import Table

FORMAT = 2


class StressEffect(Gap):
    """The gap is the stressed score minus the plain one."""

    name: str
    how: str
    against: str
    score: str
    plain: Score
    stressed: Score
    flipped: Score
    flipped_ids: list[str]
    chance: float | None
    same_letter: float | None
    caveat: str
    lead_kept: float | None
    image_blind: bool | None
    sentence: str


class Juror(TypedDict):
    model: str
    scores: Scores
    """As they would be with this juror as the only judge."""


class Jury(TypedDict):
    jurors: dict[str, Juror]
    """By role."""
    rows: int
    """Those that went to the jury."""
    unanimous: Score
    alpha: dict[str, Score]
    """Krippendorff's, for each of the rows' scores on which the jurors ever differ."""


class Review(TypedDict):
    """A person's verdicts on `n` of the `judged` rows, against the judge's."""

    n: int
    judged: int
    agreement: float
    kappa: float | None
    false_accepts: int
    false_rejects: int
    corrected: Corrected
    is_random: bool
    """Whether the marked rows are those that were drawn, with none passed over."""


def review_in_words(review: Review) -> str:
    kappa = "undefined" if review["kappa"] is None else f"{review['kappa']:.2f}"
    drawn = "a blind random sample" if review["is_random"] else "no random sample"
    return (
        f"a person marked {review['n']:,} of the {review['judged']:,} judged rows ({drawn}) and "
        f"agreed with the judge on {review['agreement']:.0%} (kappa {kappa}), which by "
        "prediction-powered inference gives {value:.3f} ({low:.3f} to {high:.3f})"
    ).format(**review["corrected"])


class Published(TypedDict):
    """A paper's headline for the same model, on the scale of ours."""

    value: float
    source: str
    differences: str


class Metrics(Summary):
    partial: bool
    headline_caveat: NotRequired[str | None]
    """Such as "40% truncated", where many rows count as wrong without having been answered."""
    usage: dict[str, float]
    """Tokens and costs. Those of a role other than the model have its name in front."""
    images_cut: int
    departures: dict[str, int]
    gaps: NotRequired[dict[str, SubgroupGap]]
    judge: NotRequired[str]
    jury: NotRequired[Jury]
    stress: NotRequired[StressEffect]
    review: NotRequired[Review]
    published: NotRequired[Published]


class DataInfo(TypedDict):
    source: str
    revision: str | None
    split: str
    rows: int
    sha256: str


class BenchmarkInfo(TypedDict):
    """The kind's own options stand beside these keys."""

    name: str
    version: int
    restricted: bool
    licence: str
    citation: str
    variant: str
    reasoning: bool
    max_images: int | None


class ItemsInfo(TypedDict):
    count: int
    repeats: int
    sha256: str


class FewshotInfo(TypedDict):
    count: int
    """For each item."""
    ids: Sequence[str]
    sha256: str


class VolumesInfo(TypedDict):
    """How volumes and videos were shown."""

    slices: int
    """The most that one of them gave."""
    fewest_slices: int
    spacing: str
    windows: Sequence[str]
    """Each as centre:width."""
    video_part: bool
    """Whether videos went as such, and not as numbered images."""


def volumes_phrase(info: VolumesInfo | None) -> str:
    if info is None:
        return "one slice or frame of each volume or video"
    count = " to ".join(map(str, dict.fromkeys([info["fewest_slices"], info["slices"]])))
    spaced = " evenly spaced" * (info["slices"] > 1)
    phrase = f"{count}{spaced} slice(s) or frame(s) of each volume or video"
    windows = f", with CT in the window(s) {' '.join(info['windows'])}" * bool(info["windows"])
    return phrase + ", with videos as a video part" * info["video_part"] + windows


class Setup(TypedDict):
    """All that shaped a result. A run with another set-up moves the result aside."""

    benchmark: BenchmarkInfo
    items: ItemsInfo
    model: Identity
    sampling: Mapping[str, JsonValue]
    judge: Identity | None
    """With its `sampling`, as each of the roles is."""
    roles: Mapping[str, Identity]
    system_prompt: str | None
    prompts: Mapping[str, str]
    fewshot: NotRequired[FewshotInfo]
    volumes: NotRequired[VolumesInfo]


class KindInfo(TypedDict):
    """What the kind told of itself, so that readers of the folder need none of its code."""

    compared_by: str | None
    """The class that has its own `compare_runs`."""
    comparison_settings: Mapping[str, JsonValue]
    methods: Sequence[str]
    templates: Sequence[str]
    """The names of the prompts that were used."""
    one_turn: bool
    """Whether an item's prompt is the same whatever the model replies."""
    writes: NotRequired[bool]
    """False where only log-likelihoods were asked for, so that the sampling had no effect."""
    built_in_prompts: NotRequired[bool]
    asks_to_reason: NotRequired[bool]
    """Whether --reasoning changed what the model was asked."""
    shareable_methods: NotRequired[Sequence[str]]
    shareable_tags: NotRequired[Sequence[str]]


class RunInfo(Setup):
    format: int
    name: str
    fingerprint: str
    """Of the set-up."""
    finished: str
    seconds: float
    data: DataInfo
    kind: KindInfo
    users_prompts: Sequence[str]
    settings: Mapping[str, JsonValue]
    packages: Mapping[str, str]
    imported_from: NotRequired[str]
    shareable_messages: NotRequired[Mapping[str, Sequence[str]]]
    """Under `notes` and `warnings`, the text of those in the metrics that quotes no data."""


def made_elsewhere(run: RunInfo) -> bool:
    """Whether another program asked the model, so that the prompts and sampling are not known."""
    return "imported_from" in run or run["model"]["engine"] == given.ENGINE


@dataclass(frozen=True)
class Result:
    """One benchmark's folder."""

    name: str
    metrics: Metrics
    run: RunInfo
    folder: Path
    rows: Rows = field(default_factory=Rows)
    tables: Sequence[Table] = ()
    """For the benchmark's section of the report."""
    exports: Mapping[str, object] = field(default_factory=dict)

    @property
    def records(self) -> Sequence[Record]:
        return self.rows.records

    @property
    def is_restricted(self) -> bool:
        return self.run["benchmark"]["restricted"]

    @property
    def model_name(self) -> str:
        return str(self.run["model"]["model"])
