"""The median of the items' scores."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median

from medgauge.metrics.scores import Estimate, Mean, Metric
from medgauge.metrics.stats.intervals import Range
from medgauge.utils.types import Record


class Median(Metric):
    """For a score with few distinct values, such as a rank. An item's repeats are averaged."""

    is_smooth = False

    def __init__(
        self, key: str, bounds: Range, *, higher_is_better: bool, description: str = ""
    ) -> None:
        self.key, self.bounds = key, bounds
        self.higher_is_better, self.description = higher_is_better, description

    def uses(self, record: Record) -> bool:
        return self.key in record["scores"]

    def value(self, records: Sequence[Record]) -> float | None:
        values = [value for _, value in self._items(records)]
        return median(values) if values else None

    def estimate(self, records: Sequence[Record]) -> Estimate:
        """Woodruff's interval: the values at or below which half of the items may lie."""
        items, value = self._items(records), self.value(records)
        if value is None:
            return Estimate(None, None, None, 0)
        shares = {
            limit: Mean("within").estimate(
                [{**row, "scores": {"within": float(own <= limit)}} for row, own in items]
            )
            for limit in {*self.bounds, *(own for _, own in items)}
        }
        low = min(limit for limit, share in shares.items() if (share.high or 0) >= 0.5)
        sure = (limit for limit, share in shares.items() if (share.low or 0) > 0.5)
        high = min(sure, default=self.bounds[1])
        return Estimate(value, min(low, value), max(high, value), len(items))

    def _items(self, records: Sequence[Record]) -> list[tuple[Record, float]]:
        repeats: dict[str, list[Record]] = defaultdict(list)
        for record in self._ordered(records):
            repeats[record["id"]].append(record)
        return [(rs[0], fmean(r["scores"][self.key] for r in rs)) for rs in repeats.values()]
