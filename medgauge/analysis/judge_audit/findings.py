"""From a judge's verdicts on known cases to its error rates, its pass or fail, and kappa."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, cast

from medgauge.analysis.judge_audit.cases import ANNOTATED, MARKED, Subject
from medgauge.analysis.judge_audit.types import (
    Agreement,
    CaseRow,
    ErrorRate,
    ErrorRates,
    Findings,
    Probe,
)
from medgauge.benchmarks.kinds.judged.cases import Case
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.kappa import CELLS, KAPPA
from medgauge.utils.types import Record

THRESHOLD = 0.1
"""Not 0, since another item's answer can be a synonym of the gold."""

PEOPLE = {MARKED: "verdicts", ANNOTATED: "annotators"}

Other = Literal["expected", "second_accepted"]
"""The verdict that the judge's is held against."""


def case_row(case: Case, record: Record, second: Record | None = None) -> CaseRow:
    sample = case.sample
    row: CaseRow = {
        "id": sample.id,
        "group": sample.group,
        "probe": case.probe,
        "question": sample.question,
        "template": case.template,
        "gold": case.claim or sample.answer,
        "answer": case.answer,
        "expected": case.expected,
        "accepted": record["correct"],
        "judge": record["judge"],
    }
    if "error" in record:
        row["error"] = record["error"]
    if second:
        row["second_accepted"], row["second_judge"] = second["correct"], second["judge"]
        if "error" in second:
            row["second_error"] = second["error"]
    return row


def findings(rows: Sequence[CaseRow], subject: Subject) -> Findings:
    items, probed = len(subject.dataset.samples), [r for r in rows if r["probe"] not in PEOPLE]
    probes = {n: _probe([r for r in rows if r["probe"] == n], items) for n in subject.probes}
    failed = [name for name, probe in probes.items() if probe["passed"] is False]
    errors = Counter(e for row in rows for e in (row.get("error"), row.get("second_error")) if e)
    unjudged = sum(probe["unjudged"] for probe in probes.values())
    passed = False if failed else None if unjudged else True
    return {
        "passed": passed,
        "threshold": THRESHOLD,
        "items": items,
        "complete": not errors,
        **_error_rates(probed),
        "probes": probes,
        "agreement": _agreements(rows),
        "warnings": [
            f"Incomplete: {errors.total()} verdicts are missing. Most common cause: {cause}"
            for cause, _ in errors.most_common(1)
        ],
        "sentence": _sentence(passed, probes, failed),
    }


def _agreements(rows: Sequence[CaseRow]) -> dict[str, Agreement]:
    """Each template asks another question, and kappa over their mixture would look too good."""
    templates = dict.fromkeys(row["template"] for row in rows)
    found: dict[str, Agreement] = {}
    for template in templates:
        own = [row for row in rows if row["template"] == template]
        suffix = f"_{template}" * (len(templates) > 1)
        if "second_accepted" in rows[0]:
            found[f"second_judge{suffix}"] = _agreement(own, "second_accepted")
        for probe, who in PEOPLE.items():
            if marked := [row for row in own if row["probe"] == probe]:
                found[who + suffix] = {**_agreement(marked, "expected"), **_error_rates(marked)}
    return found


def _probe(rows: Sequence[CaseRow], items: int) -> Probe:
    rate = _errors(rows)
    return {
        "counts": "false_rejects" if rows and rows[0]["expected"] else "false_accepts",
        **rate,
        "skipped": items - len(rows),
        "unjudged": len(rows) - rate["n"],
        "passed": None if rate["value"] is None else rate["value"] <= THRESHOLD,
    }


def _error_rates(rows: Sequence[CaseRow]) -> ErrorRates:
    return {
        "false_accepts": _errors([row for row in rows if not row["expected"]]),
        "false_rejects": _errors([row for row in rows if row["expected"]]),
    }


def _errors(rows: Sequence[CaseRow]) -> ErrorRate:
    records = _paired(rows, "expected")
    wrong = sum(record["scores"]["differ"] for record in records)
    return {**Mean("differ").estimate(records).as_score(), "errors": int(wrong)}


def _agreement(rows: Sequence[CaseRow], other: Other) -> Agreement:
    records = _paired(rows, other)
    return {
        "kappa": KAPPA.estimate(records).as_score(),
        "disagreement": Mean("differ").estimate(records).as_score(),
        "counts": {cell: sum(cell in record["scores"] for record in records) for cell in CELLS},
    }


def _paired(rows: Sequence[CaseRow], other: Other) -> list[Record]:
    """The cases with both verdicts, with what a metric needs. An item's cases share a cluster."""
    records = []
    for place, row in enumerate(rows):
        verdicts = row["accepted"], row[other]
        if None not in verdicts:
            cell = {name: 1.0 for name, pair in CELLS.items() if pair == verdicts}
            scores = {"differ": float(verdicts[0] != verdicts[1]), **cell}
            group = row["group"] or row["id"]
            records.append({"id": str(place), "repeat": 0, "group": group, "scores": scores})
    return cast(list[Record], records)


def _sentence(passed: bool | None, probes: Mapping[str, Probe], failed: Sequence[str]) -> str:
    limit = f"the threshold of {THRESHOLD:.0%} errors"
    if failed:
        return f"FAIL: the judge is above {limit} on {', '.join(failed)}."
    if passed is None:
        return "UNDECIDED: some probes got no verdict."
    text = f"PASS: the judge is within {limit} on every probe."
    unsure = [name for name, probe in probes.items() if (probe["high"] or 0) > THRESHOLD]
    if unsure:
        text += f" The items cannot rule out a higher rate on {', '.join(unsure)}."
    return text
