"""Labels, decided in words or scored. docs/benchmarks/labels.md is its manual."""

import logging
import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from medgauge.benchmarks.kinds.base import Benchmark, Comparison
from medgauge.benchmarks.kinds.labels import tables
from medgauge.benchmarks.kinds.labels.asking import (
    AllFindings,
    Asking,
    EachFinding,
    OneClass,
    label_prompts,
    present,
)
from medgauge.benchmarks.kinds.labels.classifier import in_lines, replies_of
from medgauge.benchmarks.kinds.labels.options import LabelOptions
from medgauge.benchmarks.kinds.labels.scores import (
    ClassAccuracy,
    class_metrics,
    finding_metrics,
    label_notes,
    scores_by_label,
    uneven_parts,
)
from medgauge.benchmarks.kinds.labels.tables import TAG
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.transcripts import dialogue
from medgauge.metrics.labels import GOLD, SCORES, LabelTable, LastTable, by_label, has_scores
from medgauge.metrics.parsing.labels import bare
from medgauge.metrics.scores import Metric
from medgauge.metrics.stats.gaps import SubgroupGap, gaps_of
from medgauge.metrics.stats.summary import Summary, extended
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.io.downloads import Local
from medgauge.utils.media import FileImage
from medgauge.utils.names import did_you_mean
from medgauge.utils.types import Chat, JsonValue, Outcome, Record, Replies, Reply, scored
from medgauge.utils.types.records import Call
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable
from medgauge.utils.types.views import Table, Text, View

log = logging.getLogger(__name__)


class Labels(Benchmark):
    """Findings, each of which is present or not. With `exclusive`, one class of several.

    For findings, a sample's `gold` has 1, 0 or None under each label, and `{label}` in its question
    takes each in turn. For a class, its `answer` is the label.
    """

    options: LabelOptions
    labels: Sequence[str] = ()
    """A loader that learns them from its data sets them in `rows`."""
    usual_labels: Sequence[str] = ()
    """Those that are scored without --labels, where that is not all."""
    wordings: Mapping[str, str] = {}
    """What a model is told, for the labels whose names would not do."""
    exclusive: bool = False
    brief_rows = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._asking: Asking | None = None
        if not self.options.writes:
            self.model_needs = [*self.model_needs, "loglikelihoods"]
        if not isinstance(self.source, Local):  # The names of a user's own labels are their data.
            self.shareable_tags = [*self.shareable_tags, TAG]

    def chosen_labels(self) -> Sequence[str]:
        names, asked = {bare(label): label for label in self.labels}, self.options.labels
        if len(names) < len(self.labels):
            twin = next(label for label in self.labels if names[bare(label)] != label)
            raise SettingsError(
                f"{self.name}: the labels {twin!r} and {names[bare(twin)]!r} differ only in case "
                "or punctuation. Join them, or rename one."
            )
        if asked and self.exclusive:
            raise SettingsError(f"{self.name} has one class for each item, so leave out --labels.")
        for name in asked:
            if bare(name) not in names:
                hint = did_you_mean(name, self.labels) or f" It has {', '.join(self.labels)}."
                raise SettingsError(f"{self.name} has no label {name}.{hint}")
        chosen = [label for key, label in names.items() if key in map(bare, asked)]
        return chosen or self.usual_labels or self.labels

    @property
    def asking(self) -> Asking:
        """A copy of the kind, as --reasoning makes, has other prompts and so makes its own."""
        if self._asking is None or self._asking.options is not self.options:
            at_once = self.options.labels_at_once or self.options.one_request
            way = OneClass if self.exclusive else AllFindings if at_once else EachFinding
            known = {k: self.wordings.get(k) or k.replace("_", " ") for k in self.labels}
            wordings = {label: known[label] for label in self.chosen_labels()}
            self._asking = way(wordings, known, self.options, self.prompt, self.turn)
        return self._asking

    def checked(self, sample: Sample) -> Sample:
        labels = self.asking.wordings
        if TAG in sample.tags:
            sample.tags = {f"{k}_column" if k == TAG else k: v for k, v in sample.tags.items()}
        if self.exclusive:
            if sample.answer not in labels:
                raise DataError(f"the class {sample.answer!r} is none of {', '.join(labels):.200}")
            sample.gold = None
            sample.settle("choice", sample.answer)
            return sample
        gold = sample.gold if isinstance(sample.gold, Mapping) else {}
        for label in labels:
            if gold.get(label, "") not in (0, 1, None):
                raise DataError(f"the gold needs 1, 0 or None for {label}")
        sample.gold = {k: None if gold[k] is None else int(gold[k]) for k in labels}
        form = "multi" if isinstance(self.asking, AllFindings) else "choice"
        sample.settle(form, present(sample.gold, "left out"))
        return sample

    def check_items(self, samples: Sequence[Sample]) -> None:
        asking = self.asking
        if not isinstance(asking, OneClass):
            return
        if not self.options.one_request and all(map(str.isdigit, asking.wordings.values())):
            log.warning("Warning: the classes of %s are numbers. Give a model names.", self.name)
        if "threshold" in self.options.model_fields_set:
            raise SettingsError(f"{self.name} takes the likeliest class, so leave out --threshold.")
        if self.options.scoring == "loglikelihood" and not asking.has_letters:
            raise SettingsError(
                f"The {len(self.labels)} classes of {self.name} cannot be lettered. Use --scoring "
                "loglikelihood_text."
            )

    def default_prompts(self) -> dict[str, str]:
        return label_prompts(self.options)

    async def solve(self, sample: Sample, model: Chat) -> Replies:
        return await self.asking.solve(sample, model)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        return self.asking.score(sample, replies)

    def most_calls(self, sample: Sample) -> tuple[int, int]:
        if isinstance(self.asking, EachFinding):
            return sum(gold is not None for gold in sample.gold.values()), 0
        return 1, 0

    def ideal_replies(self, sample: Sample) -> Sequence[str]:
        return self.asking.ideal_replies(sample)

    def replies_in_columns(
        self, rows: Mapping[str, Row], headers: Sequence[str]
    ) -> Mapping[str, Reply]:
        asking = self.asking
        return replies_of(
            rows, headers, asking.wordings, asking.known, self.options, exclusive=self.exclusive
        )

    def other_ids(self, sample: Sample) -> Sequence[str]:
        """A classifier knows an item by its image."""
        if not sample.images or not isinstance(image := sample.images[0], FileImage):
            return ()
        return [os.path.relpath(image.path, self.folder), str(image.path), image.name]

    def metrics(self) -> Mapping[str, Metric]:
        ranked = not self.options.writes
        if self.exclusive:
            return {"accuracy": ClassAccuracy(len(self.labels)), **class_metrics(ranked=ranked)}
        return finding_metrics(ranked=ranked)

    def metrics_for(self, records: Sequence[Record]) -> Mapping[str, Metric]:
        """Only the replies tell whether a model gives scores."""
        usual = super().metrics_for(records)
        if not has_scores(records):
            return usual
        own = self.saved_metrics(records)
        return {**usual, **own} if self.exclusive else {**own, **usual, **own}

    @classmethod
    def saved_metrics(cls, records: Sequence[Record]) -> Mapping[str, Metric]:
        of_findings = any(GOLD in record for record in records[:1])
        return (finding_metrics if of_findings else class_metrics)(ranked=has_scores(records))

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary, usable, last = super().reduce(records), scored(records), LastTable()
        labels, table = list(self.asking.wordings), last.of(usable)
        by_name = scores_by_label(usable, labels, last)
        summary["breakdowns"] = {TAG: by_name, **summary["breakdowns"]}
        cases = tables.cases(table, labels)
        summary["notes"] += label_notes(table, cases, by_name) if usable else ()
        if len(labels) < len(self.usual_labels or self.labels):
            said = f"--labels took {len(labels)} of {len(self.labels)} labels"
            summary["warnings"].append(Shareable(f"{said}, so the means are not the usual ones."))
        return extended(summary, {"labels": cases})

    def subgroup_gaps(self, summary: Summary, records: Sequence[Record]) -> dict[str, SubgroupGap]:
        """A mean over fewer findings would show a gap where the model treats all alike."""
        if self.exclusive:
            return super().subgroup_gaps(summary, records)
        uneven = uneven_parts(LabelTable(records))
        return gaps_of(summary, records, also=("sensitivity", "specificity"), left_out=uneven)

    def report_tables(self, records: Sequence[Record]) -> Sequence[Table]:
        table = LabelTable(records)
        found = [tables.counts_table(table), *tables.roc_tables(table)]
        if self.exclusive:
            found[1:1] = tables.confusion_tables(records, self.labels)
        return [replace(each, shareable=TAG in self.shareable_tags) for each in found]

    def report_view(self, record: Record, transcript: Sequence[Call]) -> View | None:
        scores, read = by_label(record, SCORES), Text("Answer read", record["prediction"])
        if scores and not self.options.one_request:
            return View(reply=[Text("Scores", in_lines(scores)), read])
        return View(reply=[dialogue(transcript), read]) if len(transcript) > 1 else None

    def stress_answer(self, record: Record) -> Hashable:
        return record["prediction"]

    def methods_phrases(self) -> Sequence[str]:
        ours, options = tuple(f"{name} " for name in LabelOptions.model_fields), self.options
        others = [phrase for phrase in super().methods_phrases() if not phrase.startswith(ours)]
        what = "classes" if self.exclusive else "findings"
        said = {
            f"{len(self.asking.wordings)} {what}, with equal weights in the means": True,
            "a yes/no question for each finding": isinstance(self.asking, EachFinding),
            "all findings asked for at once": options.labels_at_once and not self.exclusive,
            "scores from the log-likelihoods of the allowed answers": not options.writes,
            f"any score above {options.threshold:g} taken as a positive call": not self.exclusive,
        }
        return [*others, *(Shareable(phrase) for phrase, applies in said.items() if applies)]

    def comparison_settings(self) -> Mapping[str, JsonValue]:
        """Runs with other labels have other golds, and `compare` says so."""
        return {k: v for k, v in super().comparison_settings().items() if k != "labels"}

    @classmethod
    def compare_runs(cls, name: str, runs: Mapping[str, Sequence[Record]]) -> Comparison | None:
        return tables.compared(name, runs)
