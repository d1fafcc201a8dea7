"""What the report may know of restricted data. Every view is drawn from what is left here."""

import re
from dataclasses import replace

from medgauge.benchmarks.milu.overlap import MODES
from medgauge.render.html.rows import FIXED_LABELS, steps
from medgauge.results.folders import Result
from medgauge.utils.types import Json, Record

LEFT_OUT = "[left out]"
# A message quotes data (a cause, an id, a row) only after a colon. These openings have their own.
OPENING = re.compile(r"(?:Partial: |Incomplete: |The [\w' ]+ differ: )?[^:]*:?")


def is_restricted(result: Result) -> bool:
    return bool(result.run["benchmark"].get("restricted"))


def bare_result(result: Result) -> Result:
    metrics = result.metrics
    baselines = metrics.get("baselines", {})
    metrics = metrics | {
        "breakdowns": {},
        "departures": {},
        "baselines": {kind: {"value": each["value"]} for kind, each in baselines.items()},
        "notes": list(map(_unquoted, metrics["notes"])),
        "warnings": list(map(_unquoted, metrics["warnings"])),
    }
    run = result.run | {"system_prompt": result.run["system_prompt"] and LEFT_OUT}
    return replace(result, records=list(map(_bare_row, result.records)), metrics=metrics, run=run)


def bare_part(part: Json) -> Json:
    """Of a benchmark's part of comparison.json, whose warnings may begin with the runs' names."""
    split = (warning.partition(": ") for warning in part.get("warnings", ()))
    warnings = [runs + colon + _unquoted(text) for runs, colon, text in split]
    modes = {mode: part[mode] | {"lectures": {}} for mode in MODES if mode in part}
    return part | modes | {"warnings": warnings}


def _unquoted(message: str) -> str:
    opening = next(OPENING.finditer(message))[0]
    return message if opening == message else f"{opening} {LEFT_OUT}"


def _bare_row(row: Record) -> Record:
    labels = ("form", "answer", "prediction") if row.get("form") in FIXED_LABELS else ()
    bare = {key: row[key] for key in ("status", "correct", *labels)}
    return bare | {"steps": [{"failure_type": step["failure_type"]} for step in steps(row)]}
