"""What the report may know of restricted data. Every view is drawn from what is left here."""

import re
from collections.abc import Sequence
from dataclasses import replace

from medgauge.results.comparison import Section
from medgauge.results.types import Result
from medgauge.utils.types.views import Table

LEFT_OUT = "[left out]"
# A message quotes data (a cause, an id, a row) only after a colon. These openings have their own.
OPENING = re.compile(r"(?:Partial: |Incomplete: |The [\w' ]+ differ: )?[^:]*:?")


def is_restricted(result: Result) -> bool:
    return result.run["benchmark"]["restricted"]


def bare_result(result: Result) -> Result:
    metrics = result.metrics.copy()
    metrics["breakdowns"], metrics["departures"] = {}, {}
    metrics["baselines"] = {
        kind: {"value": each["value"], "note": ""}
        for kind, each in metrics.get("baselines", {}).items()
    }
    metrics["notes"] = list(map(_unquoted, metrics["notes"]))
    metrics["warnings"] = list(map(_unquoted, metrics["warnings"]))
    run = result.run | {"system_prompt": result.run["system_prompt"] and LEFT_OUT}
    return Result(result.name, metrics, run, result.folder, tables=_shareable(result.tables))


def bare_section(section: Section) -> Section:
    """Its warnings may begin with the runs' names."""
    split = (warning.partition(": ") for warning in section.get("warnings", ()))
    warnings = [runs + colon + _unquoted(text) for runs, colon, text in split]
    return section | {"warnings": warnings, "figures": _shareable(section.get("figures", ()))}


def _shareable(tables: Sequence[Table]) -> list[Table]:
    return [
        replace(table, rows=[replace(row, note="") for row in table.rows])
        for table in tables
        if table.shareable
    ]


def _unquoted(message: str) -> str:
    opening = next(OPENING.finditer(message))[0]
    return message if opening == message else f"{opening} {LEFT_OUT}"
