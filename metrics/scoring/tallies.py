"""The parts of MedEvalKit's metrics.json that are no breakdown, for the scripts that read them."""

from collections.abc import Sequence
from statistics import fmean

from medgauge.metrics.answers import normalise, token_overlap
from medgauge.metrics.stats.summary import tally
from medgauge.utils.types import Record, scored
from medgauge.utils.types.golds import accepted


def same_text(prediction: str, gold: str) -> bool:
    """Exact match. Texts of punctuation alone have no normal form, so they count as written."""
    return (normalise(prediction) or prediction) == (normalise(gold) or gold)


def _against_the_best_gold(record: Record) -> tuple[float, float, float, float]:
    said, golds = record["prediction"] or "", accepted(record["answer"], record.get("gold"))
    each = ((same_text(said, gold), *token_overlap(said, gold)) for gold in golds)
    return max(each, key=lambda values: (values[0], values[3]))


def closed_and_open(records: Sequence[Record]) -> dict[str, object]:
    usable = scored(records)
    open_rows = [record for record in usable if record.get("form") == "open"]
    values = list(map(_against_the_best_gold, open_rows))
    means = {
        name: fmean(row[column] for row in values) if values else None
        for column, name in enumerate(("em", "precision", "recall", "f1"))
    }
    return {
        "close": tally([record for record in usable if record.get("form") != "open"]),
        "open": {**tally(open_rows), **means},
    }
