"""Questions in pairs: the same words and options with two images, whose answers differ."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import cast

from medgauge.benchmarks.kinds.questions.kind import MultipleChoice
from medgauge.metrics.scores import Baseline, Jackknife, Mean, Metric
from medgauge.metrics.stats.baselines import Accuracy
from medgauge.metrics.stats.summary import Summary, estimates
from medgauge.utils.errors import DataError
from medgauge.utils.types import Chat, Outcome, Record, Replies, scored
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable


class OfPairs(Mean):
    """Both rows of a pair hold its one outcome, which the interval must not count twice."""

    def jackknife(self, records: Sequence[Record]) -> Jackknife:
        found = super().jackknife(records)
        return replace(found, trials=found.trials and found.trials / 2)


class SetAccuracy(OfPairs):
    description = "The share of pairs in which both answers are correct."

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        if not records:
            return {}
        chance = sum(len(record["options"]) ** -2 for record in records) / len(records)
        return {"chance": {"value": chance, "note": "a uniform guess for each image"}}


class PairedChoice(MultipleChoice):
    """Each half is asked alone. Its id is `<pair>/<half>`, and `data` may list its `categories`."""

    def checked(self, sample: Sample) -> Sample:
        if "/" not in sample.id:
            raise DataError(f"the id {sample.id!r} must be <pair>/<half>, such as 7/1")
        sample.group = sample.group or sample.id.rpartition("/")[0]
        return super().checked(sample)

    async def score(self, sample: Sample, replies: Replies, judge: Chat | None) -> Outcome:
        outcome = await super().score(sample, replies, judge)
        categories = sample.data.get("categories", [])
        return replace(outcome, details={**outcome.details, "categories": categories})

    def score_together(self, records: Sequence[Record]) -> None:
        """Both rows get the pair's scores, so that each counts in its own image's categories."""
        pairs: dict[tuple[str, int], list[Record]] = defaultdict(list)
        for record in records:
            pairs[record["id"].rpartition("/")[0], record["repeat"]].append(record)
        for first, second in (pair for pair in pairs.values() if len(pair) == 2):
            scores = {"set_accuracy": float(bool(first["correct"] and second["correct"]))}
            if first["prediction"] and second["prediction"]:
                scores["confusion"] = float(first["prediction"] == second["prediction"])
            first["scores"].update(scores)
            second["scores"].update(scores)

    def metrics(self) -> Mapping[str, Metric]:
        return {
            "set_accuracy": SetAccuracy("set_accuracy"),
            "individual_accuracy": Accuracy(),
            "confusion": OfPairs(
                "confusion",
                higher_is_better=False,
                description="The share of pairs with the same answer twice, where both were read.",
            ),
        }

    def reduce(self, records: Sequence[Record]) -> Summary:
        summary, usable = super().reduce(records), scored(records)
        by_category: dict[str, list[Record]] = defaultdict(list)
        for record in usable:
            for category in cast(Sequence[str], record.get("categories", ())):
                by_category[category].append(record)
        if by_category:
            metrics = {**self.metrics(), **self.further_metrics(records)}
            summary["breakdowns"]["category"] = {
                name: estimates(rows, metrics) for name, rows in sorted(by_category.items())
            }
        if single := sum("set_accuracy" not in record["scores"] for record in usable):
            text = f"{single} of {len(usable)} rows lack the other half of their pair"
            summary["warnings"].append(Shareable(f"{text}, and count only in individual_accuracy."))
        return summary


def joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Each image's cluster, named by its least member. Pairs that share an image are in one."""
    clusters: dict[str, set[str]] = {}
    for pair in pairs:
        members = set(pair).union(*(clusters.get(image, ()) for image in pair))
        clusters |= dict.fromkeys(members, members)
    return {image: min(members) for image, members in clusters.items()}
