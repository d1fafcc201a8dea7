"""Confusion matrices of the questions that have fixed answers."""

from collections.abc import Sequence

from medgauge.metrics.classification import NO_LABEL, confusion
from medgauge.utils.types import Record
from medgauge.utils.types.views import Table, TableRow

TITLES = {
    "choice": "Confusion of choices",
    "yesno": "Confusion of yes and no",
    "scale": "Confusion of ratings",
}
CAPTION = (
    "Scored rows, shaded by their share of each gold answer. "
    f'Under "{NO_LABEL}", no answer was read.'
)


def confusion_tables(records: Sequence[Record]) -> list[Table]:
    by_form = {form: [r for r in records if r.get("form") == form] for form in TITLES}
    return [_table(form, rows) for form, rows in by_form.items() if rows]


def _table(form: str, records: Sequence[Record]) -> Table:
    stated = {label for row in records for label in (row["answer"], row["prediction"]) if label}
    options = records[0].get("options", {})
    # A letter has a meaning of its own only where every item offers the same options.
    meaning = options if all(row.get("options") == options for row in records) else {}
    fixed = {"yesno": ["yes", "no"], "scale": list(options)}
    labels = fixed.get(form) or sorted(stated | set(options))
    rows = []
    for gold, counts in confusion(records, labels).items():
        total = sum(counts.values()) or 1
        cells, shades = [f"{n:,}" for n in counts.values()], [n / total for n in counts.values()]
        rows.append(TableRow(gold, cells, shades, meaning.get(gold, "")))
    headers = ["Gold ↓  Read →", *labels, NO_LABEL]
    return Table(TITLES[form], headers, rows, CAPTION, shareable=True)
