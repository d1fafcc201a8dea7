"""What a model that knows nothing would score on the same items."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import comb, fsum
from statistics import fmean

from medgauge.metrics.scores import Baseline, Mean
from medgauge.utils.types import Record
from medgauge.utils.types.golds import accepted


class Accuracy(Mean):
    """Of questions, each of which has a `form`. `published` are figures to show beside it."""

    description = "The share of items that were answered correctly."

    def __init__(self, published: Mapping[str, Baseline] | None = None) -> None:
        super().__init__("accuracy")
        self.published = published or {}

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        return _guessing(records) | dict(self.published)


class BesideReaders(Accuracy):
    """Each row's scores also hold the share of people who were right, and their majority's mark."""

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        notes = {"readers": "the average reader", "readers_vote": "the option with the most votes"}
        found = super().baselines(records)
        for key, note in notes.items() if records else ():
            found[key] = {"value": fmean(r["scores"][key] for r in records), "note": note}
        return found


def _guessing(records: Sequence[Record]) -> dict[str, Baseline]:
    """Accuracy by chance, and by always giving the most common gold answer."""
    if not records:
        return {}
    answer, count = Counter(sorted(a for r in records for a in _right(r))).most_common(1)[0]
    forms = {record.get("form") for record in records}
    note = "a uniform guess"
    if "multi" in forms:
        note += ", of the best number of letters"
    if forms & {"closed", "open"}:
        note += ", and nothing on free text"
    return {
        "chance": {"value": _lucky_hits(records) / len(records), "note": note},
        "majority": {"value": count / len(records), "note": f"always answering {answer}"},
    }


def _right(record: Record) -> list[str]:
    return accepted(record["answer"], record.get("gold"))


def _lucky_hits(records: Sequence[Record]) -> float:
    """Where several letters may be right, a guesser always gives the number that pays best.

    A guess among all sets of letters would flatter any model: most golds have one letter.
    """
    hits = []
    by_letters: dict[int, list[float]] = defaultdict(list)
    for record in records:
        options, letters = len(record.get("options", ())), len(record["answer"])
        match record.get("form"):
            case "choice" | "scale":
                hits.append(len(_right(record)) / options)
            case "yesno":
                hits.append(0.5)
            case "multi":
                by_letters[letters].append(1 / comb(options, letters))
    return fsum(hits) + max(map(fsum, by_letters.values()), default=0.0)
