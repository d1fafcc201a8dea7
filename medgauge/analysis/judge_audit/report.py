"""From a judge's verdicts on known cases to its error rates, its pass or fail, and kappa."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from medgauge.analysis.judge_audit.cases import MARKED, PROBES, Case
from medgauge.cli import terminal
from medgauge.metrics.scores import Mean
from medgauge.metrics.stats.kappa import CELLS, KAPPA
from medgauge.utils.types import Json, Record

THRESHOLD = 0.1
"""Not 0, since another item's answer can be a synonym of the gold."""


def case_rows(cases: Sequence[Case], *by_judge: Sequence[Record]) -> list[Json]:
    """`accepted` is None where the judge gave no verdict."""
    rows = []
    for case, *records in zip(cases, *by_judge, strict=True):
        sample = case.sample
        row: Json = {
            "id": sample.id,
            "group": sample.group,
            "probe": case.probe,
            "question": sample.question,
            "gold": sample.answer,
            "answer": case.answer,
            "expected": case.expected,
        }
        for prefix, record in zip(("", "second_"), records, strict=False):
            row |= {f"{prefix}accepted": record["correct"], f"{prefix}judge": record["judge"]}
            if "error" in record:
                row[f"{prefix}error"] = record["error"]
        rows.append(row)
    return rows


def audit_report(rows: Sequence[Json], items: int) -> Json:
    probed = [row for row in rows if row["probe"] != MARKED]
    marked = [row for row in rows if row["probe"] == MARKED]
    probes = {name: _probe(name, [r for r in rows if r["probe"] == name], items) for name in PROBES}
    failed = [name for name, probe in probes.items() if probe["passed"] is False]
    errors = Counter(row[key] for row in rows for key in ("error", "second_error") if key in row)
    agreement = {}
    if "second_accepted" in rows[0]:
        agreement["second_judge"] = _agreement(rows, "second_accepted")
    if marked:
        agreement["verdicts"] = _agreement(marked, "expected") | _error_rates(marked)
    unjudged = sum(probe["unjudged"] for probe in probes.values())
    report: Json = {
        "passed": False if failed else None if unjudged else True,
        "threshold": THRESHOLD,
        "items": items,
        "complete": not errors,
        **_error_rates(probed),
        "probes": probes,
        "agreement": agreement,
        "warnings": [
            f"Incomplete: {errors.total()} verdicts are missing. Most common cause: {cause}"
            for cause, _ in errors.most_common(1)
        ],
    }
    return report | {"sentence": _sentence(report, failed)}


def _probe(name: str, rows: Sequence[Json], items: int) -> Json:
    rate = _errors(rows)
    return {
        "counts": "false_rejects" if name == "gold" else "false_accepts",
        **rate,
        "skipped": items - len(rows),
        "unjudged": len(rows) - rate["n"],
        "passed": None if rate["value"] is None else rate["value"] <= THRESHOLD,
    }


def _error_rates(rows: Sequence[Json]) -> Json:
    return {
        "false_accepts": _errors([row for row in rows if not row["expected"]]),
        "false_rejects": _errors([row for row in rows if row["expected"]]),
    }


def _errors(rows: Sequence[Json]) -> Json:
    records = _paired(rows, "expected")
    wrong = sum(record["scores"]["differ"] for record in records)
    return asdict(Mean("differ").estimate(records)) | {"errors": wrong}


def _agreement(rows: Sequence[Json], other: str) -> Json:
    records = _paired(rows, other)
    cells = Counter(record["verdicts"] for record in records)
    return {
        "kappa": asdict(KAPPA.estimate(records)),
        "disagreement": asdict(Mean("differ").estimate(records)),
        "counts": {name: cells[cell] for name, cell in CELLS.items()},
    }


def _paired(rows: Sequence[Json], other: str) -> list[Record]:
    """The cases with both verdicts, as records in which an item's cases share a cluster."""
    return [
        {
            "id": str(place),
            "repeat": 0,
            "group": row["group"] or row["id"],
            "verdicts": (row["accepted"], row[other]),
            "scores": {"differ": int(row["accepted"] != row[other])},
        }
        for place, row in enumerate(rows)
        if row["accepted"] is not None and row[other] is not None
    ]


def _sentence(report: Json, failed: Sequence[str]) -> str:
    limit = f"the threshold of {THRESHOLD:.0%} errors"
    if failed:
        return f"FAIL: the judge is above {limit} on {', '.join(failed)}."
    if report["passed"] is None:
        return "UNDECIDED: some probes got no verdict."
    text = f"PASS: the judge is within {limit} on every probe."
    unsure = [name for name, probe in report["probes"].items() if (probe["high"] or 0) > THRESHOLD]
    if unsure:
        text += f" The items cannot rule out a higher rate on {', '.join(unsure)}."
    return text


def show_audit(name: str, report: Json) -> None:
    results = {True: "pass", False: "FAIL", None: "-"}
    terminal.show(f"{name}: audit of the judge {report['judge']['model']}", "bold")
    terminal.show_table(
        ["Probe", "Counts", "Errors", "Rate (95% interval)", "Skipped", "No verdict", "Result"],
        (
            [
                *(probe, p["counts"].replace("_", " "), f"{p['errors']} of {p['n']}", _figure(p)),
                *(str(p["skipped"]), str(p["unjudged"]), results[p["passed"]]),
            ]
            for probe, p in report["probes"].items()
        ),
    )
    terminal.show(f"{name}: over all probes, {_rates(report)}.")
    for other, part in report["agreement"].items():
        who = "your verdicts" if other == "verdicts" else report["second_judge"]["model"]
        rates = f"; {_rates(part)}" if other == "verdicts" else ""
        kappa = part["kappa"]
        terminal.show(f"{name}: kappa with {who} {_figure(kappa)}, on {kappa['n']} answers{rates}.")
    for warning in report["warnings"]:
        terminal.show(f"{name}: {warning}", "yellow")
    terminal.show(f"{name}: {report['sentence']}", "green" if report["passed"] else "bold red")


def _rates(part: Json) -> str:
    accepts, rejects = _figure(part["false_accepts"]), _figure(part["false_rejects"])
    return f"false accepts {accepts} and false rejects {rejects}"


def _figure(estimate: Json) -> str:
    if estimate["value"] is None:
        return "undefined"
    return f"{estimate['value']:.3f} ({estimate['low']:.3f} to {estimate['high']:.3f})"
