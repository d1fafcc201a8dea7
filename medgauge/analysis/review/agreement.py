"""Which rows a person is to mark, and what their verdicts say of the judge."""

import math
from collections.abc import Mapping

from medgauge.metrics.stats.kappa import kappa_of
from medgauge.metrics.stats.prediction_powered import corrected
from medgauge.results.types import Result, Review
from medgauge.utils.io.hashing import digest
from medgauge.utils.types import Record, scored


def judged_rows(result: Result) -> dict[str, Record]:
    """In the order of the draw, so that a larger sample holds the smaller.

    Empty unless the headline is the share of right rows, which is all that verdicts can correct.
    """
    rows = scored(result.records)
    value = next((score["value"] for score in result.metrics["scores"].values()), None)
    if not result.run["judge"] or value is None or not math.isclose(value, _accuracy(rows)):
        return {}
    judged = [row for row in rows if row.get("judge")]
    judged.sort(key=lambda row: digest(["review", row["id"], row["repeat"]]))
    repeated = result.run["items"]["repeats"] > 1
    return {f"{row['id']}#{row['repeat']}" if repeated else row["id"]: row for row in judged}


def _accuracy(rows: list[Record]) -> float:
    verdicts: dict[str, list[bool | None]] = {}
    for row in rows:
        verdicts.setdefault(row["id"], []).append(row["correct"])
    if any(None in each for each in verdicts.values()):
        return math.nan
    return math.fsum(each.count(True) / len(each) for each in verdicts.values()) / len(verdicts)


def review_of(result: Result, rows: Mapping[str, Record], verdicts: Mapping[str, bool]) -> Review:
    marks = [(bool(rows[item]["correct"]), verdict) for item, verdict in verdicts.items()]
    headline = next(iter(result.metrics["scores"].values()))
    return {
        "n": len(marks),
        "judged": len(rows),
        "agreement": sum(judge == person for judge, person in marks) / len(marks),
        "kappa": kappa_of(marks),
        "false_accepts": marks.count((True, False)),
        "false_rejects": marks.count((False, True)),
        "corrected": corrected(
            headline, marks, judged=len(rows), rows=result.metrics["rows_scored"]
        ),
        "is_random": verdicts.keys() == set(list(rows)[: len(marks)]),
    }
