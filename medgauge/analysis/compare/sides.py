"""A result as one side of many pairs. What all its pairs need is worked out once."""

from collections.abc import Collection, Mapping
from functools import cached_property

from medgauge.metrics.scores import Jackknife, Metric
from medgauge.metrics.stats.paired import Difference, difference, difference_of
from medgauge.results.types import Result
from medgauge.utils.types import Record, scored


class Side:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.rows = scored(result.records)
        self.contents = {row["id"]: row["content_hash"] for row in self.rows}
        self.right = {row["id"] for row in self.rows if row["correct"]}
        self.items = len({row["id"] for row in result.records})
        self._samples: dict[Metric, tuple[dict[str, str], Jackknife]] = {}

    @cached_property
    def prompts(self) -> Mapping[str, str | None]:
        return {row["id"]: row["prompt"] for row in self.result.records}

    def sample(self, metric: Metric) -> tuple[dict[str, str], Jackknife]:
        """The group of each item that the metric uses, and the metric on them."""
        if metric not in self._samples:
            groups = {row["id"]: row["group"] for row in filter(metric.uses, self.rows)}
            self._samples[metric] = groups, metric.jackknife(self.rows)
        return self._samples[metric]

    def rows_of(self, items: Collection[str]) -> list[Record]:
        return [row for row in self.rows if row["id"] in items]


class Pairing:
    """Two sides, on the items that both scored."""

    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        self.is_whole = a.contents == b.contents
        self.changed: list[str] = []
        """The ids that name different items."""
        self.items = a.contents.keys()
        if not self.is_whole:
            shared = {i: c == b.contents[i] for i, c in a.contents.items() if i in b.contents}
            self.changed = [item for item, same in shared.items() if not same]
            self.items = {item: "" for item, same in shared.items() if same}.keys()

    def difference(self, metric: Metric) -> Difference:
        if self.is_whole:
            (groups_a, first), (groups_b, second) = self.a.sample(metric), self.b.sample(metric)
            if groups_a == groups_b:
                return difference_of(metric, first, second)
        return difference(metric, self.a.rows_of(self.items), self.b.rows_of(self.items))
