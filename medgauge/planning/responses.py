"""--responses: a table of replies that were made elsewhere, held against the items."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from medgauge.benchmarks.tables.cells import is_blank, key_of, text_of
from medgauge.planning.loading import Dataset
from medgauge.utils.errors import DataError, SettingsError, list_problems
from medgauge.utils.tables import read_rows
from medgauge.utils.types.rows import Row

SHOWN_IDS = 5


def read_responses(file: Path) -> dict[str, str]:
    """Each id's text. An empty cell is an empty reply."""
    file = file.expanduser()
    if not file.is_file():
        raise SettingsError(f"--responses: there is no file {file}.")
    rows = [r for r in read_rows(file, is_header=_is_header) if not all(map(is_blank, r.values()))]
    if not rows:
        raise DataError(f"{file.name} has no rows. It needs the columns id and response.")
    id_column, column = _columns(file, rows)
    texts: dict[str, str] = {}
    places: dict[str, int] = {}
    problems = []
    for row in rows:
        try:
            item, cell = _id(row.get(id_column)), row[column]
            texts[item] = cell if type(cell) is str else text_of(cell, "the response")
            if item in places:
                raise DataError(f"the id {item!r} is also that of row {places[item]}")
            places[item] = row.number
        except DataError as error:
            problems.append(f"row {row.number}: {error}")
    if problems:
        raise DataError(list_problems(file.name, problems))
    return texts


def _is_header(cells: Sequence[str]) -> bool:
    return "response" in map(key_of, cells)


def _columns(file: Path, rows: Sequence[Row]) -> tuple[str, str]:
    headers = list(dict.fromkeys(header for row in rows for header in row))
    named = {key: [h for h in headers if key_of(h) == key] for key in ("id", "response")}
    ids = named["id"] or [header for header in headers[:1] if header not in named["response"]]
    if len(ids) != 1 or len(named["response"]) != 1:
        raise DataError(
            f"{file.name} needs one column id and one column response. Its columns are "
            f"{', '.join(headers)[:300]}."
        )
    return ids[0], named["response"][0]


def _id(cell: object) -> str:
    # pandas makes floats of a column of whole numbers.
    item = text_of(int(cell) if isinstance(cell, float) and cell.is_integer() else cell, "the id")
    if not item:
        raise DataError("the id is blank")
    return item


def require_one_turn(dataset: Dataset) -> None:
    if not dataset.is_one_turn:
        raise SettingsError(
            f"{dataset.name} asks further questions that depend on the replies, so it cannot be "
            "answered elsewhere. Give the model with --model_path or --model_name."
        )


def check_known(answered: Collection[str], owners: Mapping[str, int]) -> None:
    """`owners` counts the benchmarks that have each id, before --limit, so one file serves any."""
    if unknown := [item for item in answered if item not in owners]:
        raise DataError(
            f"--responses has {len(unknown):,} id(s) that no item has: {_some(unknown)}. The items "
            f"have ids such as {_some(list(owners)[:2])}, and `export` writes them all. In a "
            "spreadsheet, format the ids as text."
        )
    if shared := [item for item in answered if owners[item] > 1]:
        raise DataError(
            f"Several of these benchmarks have the id(s) {_some(shared)}. Score each with a "
            "command and a file of its own."
        )


def check_complete(answered: Collection[str], datasets: Sequence[Dataset]) -> None:
    for dataset in datasets:
        if missing := [sample.id for sample in dataset.samples if sample.id not in answered]:
            any_there = len(missing) < len(dataset.samples)
            fix = "--skip_missing scores the others, as a partial result" * any_there
            raise DataError(
                f"--responses lacks {len(missing):,} of the {len(dataset.samples):,} items of "
                f"{dataset.name}: {_some(missing)}. {fix or 'Leave that benchmark out'}."
            )


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - SHOWN_IDS:,} more" if len(ids) > SHOWN_IDS else ""
    return ", ".join(f"{item:.80}" for item in ids[:SHOWN_IDS]) + more
