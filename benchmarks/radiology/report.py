"""Writing the report of a chest X-ray study, scored against the radiologist's."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.written.base import cut_short, warn_of_cut_replies
from medgauge.benchmarks.radiology.report_files import study_rows
from medgauge.metrics.answers import visible
from medgauge.metrics.parsing.report_text import has_label, report_body, words
from medgauge.metrics.scores import Metric
from medgauge.metrics.scoring.report_clinical import (
    CLINICAL,
    check_clinical,
    clinical_names,
    clinical_scores,
)
from medgauge.metrics.scoring.report_overlap import (
    check_overlap,
    cider,
    overlap,
    overlap_metrics,
    overlap_note,
)
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.errors import DataError, DataUnavailable
from medgauge.utils.media import Image, image_in
from medgauge.utils.types import Chat, JsonValue, Outcome, Record, Replies, Reply, status_of
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.values import Names

_TASK = "Write the radiology report for this chest X-ray study."
_BOTH = (
    'Give two sections and nothing else: "Findings:" with what the images show, '
    'then "Impression:" with your conclusion.'
)
_FINDINGS = 'Give one section and nothing else: "Findings:" with what the images show.'
_THINK = "Before the report, think the case through between <think> and </think>."
PROMPTS = {
    "report": f"{_TASK} {_BOTH}",
    "report_reasoning": f"{_TASK} {_BOTH} {_THINK}",
    "findings": f"{_TASK} {_FINDINGS}",
    "findings_reasoning": f"{_TASK} {_FINDINGS} {_THINK}",
}


class ReportOptions(Options):
    clinical_metrics: Names = ()
    """Model-based scores to add for radiology reports: radgraph, chexbert, ratescore, radcliq or
    green. They need the clinical extra. Default: none."""


class RadiologyReport(Benchmark):
    """A loader names each variant's files, and reads its authors' own format."""

    options: ReportOptions
    max_new_tokens = 1024
    shareable_tags = ["reference"]
    files: Mapping[str, Sequence[str]]
    """By variant, the glob patterns of the files with its rows. The first that is there is read."""
    findings_variants: Sequence[str] = ("rexrank_findings", "r2gen")
    """The variants that ask for, and score, the findings alone."""
    image_folders: Sequence[str] = ("images", "")
    patient_pattern: str = ""
    """What names the patient in an image's path."""

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.findings_only = self.variant in self.findings_variants
        self.clinical = clinical_names(self.options.clinical_metrics)
        self.scores_with_a_model = bool(self.clinical)
        self._file_read = ""

    # Load

    def rows(self) -> Iterable[Row]:
        files = self.data_files()
        self._file_read = files[0].name if len(files) == 1 else files[0].parent.name
        return self.read(files)

    def check_items(self, samples: Sequence[Sample]) -> None:
        check_overlap()
        for name in self.clinical:
            check_clinical(name)

    def data_files(self) -> list[Path]:
        if files := self._files_of(self.variant):
            return files
        others = [f"{self.name}:{v}".rstrip(":") for v in self.files if self._files_of(v)]
        offer = f" Its files serve {', '.join(others)}." if others else ""
        wanted = " or ".join(self.files[self.variant])
        raise DataUnavailable(f"{self.folder} does not hold {wanted}.{offer} {self.source.advice}")

    def _files_of(self, variant: str) -> list[Path]:
        found = (sorted(self.folder.glob(pattern)) for pattern in self.files[variant])
        return next(filter(None, found), [])

    def read(self, files: Sequence[Path]) -> Iterator[Row]:
        return study_rows(files[0]) if files[0].suffix == ".json" else self.authors_rows(files)

    def authors_rows(self, files: Sequence[Path]) -> Iterator[Row]:
        """A row for each study, with `id`, `image`, `findings` and `impression`."""
        return super().read(files)

    def sample(self, row: Row) -> Sample | None:
        names = ["findings"] if self.findings_only else ["findings", "impression"]
        sections = {name: text for name in names if (text := _section(row, name))}
        if not sections:
            return None
        paths = [row["image"]] if isinstance(row["image"], str) else row["image"]
        if not paths:
            raise DataError("the study names no image")
        images = self.images(paths)
        patient = re.search(self.patient_pattern, paths[0])
        return Sample(
            "",
            answer="\n".join(f"{name.title()}: {text}" for name, text in sections.items()),
            images=images,
            id=row.get("id"),
            group=patient and patient[0],
            tags={} if self.findings_only else {"reference": " and ".join(sections)},
        )

    def images(self, paths: Sequence[str]) -> list[Image]:
        return [self._image(path) for path in paths]

    def _image(self, path: str) -> Image:
        """Lists name JPEG files for releases that hold PNG ones."""
        places = (
            image_in(self.folder / folder, name)
            for name in dict.fromkeys([path, re.sub(r"\.jpg$", ".png", path)])
            for folder in self.image_folders
        )
        usual = image_in(self.folder / self.image_folders[0], path)
        return next((image for image in places if image.exists()), usual)

    def missing_images_help(self) -> str:
        return self.source.advice

    # Solve and score

    def default_prompts(self) -> dict[str, str]:
        return dict(PROMPTS)

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        template = "findings" if self.findings_only else "report"
        text = self.prompt(f"{template}_reasoning" if self.options.reasoning else template)
        return [await model.ask(self.turn(text, sample.images))]

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        reply = replies[-1]
        report = report_body(_written(reply), findings_only=self.findings_only)
        report = report if words(report) else ""
        return Outcome(
            status_of(reply, answered=bool(report)),
            prediction=report or None,
            scores=overlap(report, report_body(sample.answer)),
            details=cut_short(reply, answered=bool(report)),
        )

    # Reduce

    def score_together(self, records: Sequence[Record]) -> None:
        # Repeat by repeat, or each reference would count several times in CIDEr's weights.
        repeats = defaultdict(list)
        for record in records:
            repeats[record["repeat"]].append(record)
        for rows in repeats.values():
            reports, references = _texts(rows)
            # Among equal references every weight is 0, and so would a perfect report be.
            if len(set(references)) > 1:
                for row, value in zip(rows, cider(reports, references), strict=True):
                    row["scores"] = {**row["scores"], "cider": value}
        for name in self.clinical if records else ():
            for row, scores in zip(records, clinical_scores(name, *_texts(records)), strict=True):
                row["scores"] = {**row["scores"], **scores}

    def metrics(self) -> Mapping[str, Metric]:
        metrics = overlap_metrics()
        for name in self.clinical:
            metrics.update(CLINICAL[name].metrics)
        return metrics

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary = super().reduce(records)
        sections = "findings" if self.findings_only else "findings and impression"
        origin = f", for the studies of {self._file_read}." if self._file_read else "."
        notes = [overlap_note(), *(f"{CLINICAL[name].note} (radeval)." for name in self.clinical)]
        summary["notes"].append(Shareable(f"The reference is the {sections}", origin))
        summary["notes"] += map(Shareable, notes)
        if summary["rows_scored"] and summary["scores"]["cider"]["value"] is None:
            summary["warnings"].append(Shareable("CIDEr needs at least two different references."))
        cut = warn_of_cut_replies(summary, records, "reports")
        return extended(summary, {"reports_cut_short": cut})

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """Further scores change none of the others."""
        return {
            name: v
            for name, v in super().comparison_settings().items()
            if name != "clinical_metrics"
        }


def _section(row: Row, name: str) -> str:
    """Empty for a section without a word. Files that pandas wrote hold NaN for one."""
    cell = row[name]
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if not isinstance(cell, str):
        raise DataError(f"its {name} must be a text, not {cell!r:.60}")
    return " ".join(cell.split()) if words(report_body(cell)) else ""


def _written(reply: Reply) -> str:
    """What the model wrote as its report.

    A chat template may open the think block, so a cut reply without any mark can be all thought.
    It counts only once a section label or the end of the thinking shows that the report began.
    """
    if reply.finish == "rejected":
        return ""
    text = visible(reply.text)
    begun = has_label(text) or reply.reasoning or text != reply.text.strip()
    return text if begun or reply.finish != "length" else ""


def _texts(records: Sequence[Record]) -> tuple[list[str], list[str]]:
    reports = [record["prediction"] or "" for record in records]
    return reports, [report_body(record["answer"]) for record in records]
