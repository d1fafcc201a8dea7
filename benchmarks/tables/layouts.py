"""Tables that other tools lay out in their own way, rewritten as plain rows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from medgauge.benchmarks.tables.cells import is_blank, plain_text
from medgauge.benchmarks.tables.columns import Columns
from medgauge.benchmarks.tables.pictures import images_in
from medgauge.utils.errors import DataError
from medgauge.utils.types import Json
from medgauge.utils.types.rows import Row

MAX_DEPTH = 8
LONGEST_INDEX = 64


def unnested(rows: Sequence[Row], is_question: Callable[[Json], bool]) -> Sequence[Row]:
    """The questions that JSON holds inside exams, cases or an object of ids, if the rows are none.

    Each takes the other values of what surrounds it, such as its case's description.
    """
    if not rows or any(map(is_question, rows)):
        return rows
    parts = [list(_questions(row, {}, is_question, 0)) for row in rows]
    if not any(parts):
        return rows
    # A row that holds no question stays, to be named as faulty.
    found = chain.from_iterable(part or [row] for part, row in zip(parts, rows, strict=True))
    return [Row(cells, rows[0].file, number) for number, cells in enumerate(found, 1)]


def _questions(
    value: object, around: Json, is_question: Callable[[Json], bool], depth: int
) -> Iterator[Json]:
    if isinstance(value, dict) and is_question(value):
        yield around | value
    elif isinstance(value, list) and depth < MAX_DEPTH:
        inner = [list(_questions(item, around, is_question, depth + 1)) for item in value]
        for item, found in zip(value, inner, strict=True) if any(inner) else ():
            yield from found or ([around | item] if isinstance(item, dict) else [])
    elif isinstance(value, dict) and depth < MAX_DEPTH:
        parts = {k: list(_questions(v, {}, is_question, depth + 1)) for k, v in value.items()}
        shared = around | {key: value[key] for key, part in parts.items() if not part}
        # An id here is that of all the questions below.
        shared = {("parent_id" if key == "id" else key): cell for key, cell in shared.items()}
        yield from (shared | cells for part in parts.values() for cells in part)


def share_images(rows: Sequence[Row], columns: Columns) -> None:
    """VLMEvalKit gives a picture once, and in its other rows the `index` of the row that has it."""
    if len(columns.image_keys) != 1:
        return
    key = columns.image_keys[0]
    held = {
        plain_text(columns.value(row, "index")): cell
        for row in rows
        if isinstance(cell := columns.value(row, key), str) and len(cell) > LONGEST_INDEX
    }
    for row in rows if held else ():
        cell = columns.value(row, key)
        if not is_blank(cell) and (index := plain_text(cell)) in held:
            row[columns.header(key)] = held[index]


def image_folder(path: Path, rows: Sequence[Row], columns: Columns) -> Path:
    """VLMEvalKit keeps the images of `Name.tsv` in `images/Name`."""
    own = path.parent / "images" / path.name.partition(".")[0]
    cells = (columns.value(row, key) for row in rows for key in columns.image_keys)
    try:
        first = images_in(next((cell for cell in cells if not is_blank(cell)), None), path.parent)
    except DataError:  # `sample` meets it again, and names the row.
        return path.parent
    return own if own.is_dir() and not all(image.exists() for image in first) else path.parent
