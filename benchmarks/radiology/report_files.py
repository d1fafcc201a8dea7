"""The JSON files that the report benchmarks share, as rows in MedEvalKit's shape."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medgauge.utils.errors import DataError, DataUnavailable
from medgauge.utils.tables import read_json, read_rows
from medgauge.utils.types.rows import Row

R2GEN_FILE = "annotation.json"


def study_rows(file: Path) -> Iterator[Row]:
    """Rows with `image`, `findings`, `impression` and perhaps `id`."""
    if file.name == R2GEN_FILE:
        return _r2gen(file)
    if file.name.startswith("ReXRank_"):
        return _rexrank(file)
    return read_rows(file)


def _object_in(file: Path) -> dict[str, Any]:
    document = read_json(file)
    if not isinstance(document, dict):
        raise DataError(f"{file.name} must hold a JSON object, as its authors publish it.")
    return document


def _rexrank(file: Path) -> Iterator[Row]:
    for number, (study, cells) in enumerate(_object_in(file).items(), 1):
        row = Row(cells, file, number)
        # The key view goes first, for a model that takes one image.
        images = sorted(row["image_path"], key=lambda path: path != cells.get("key_image_path"))
        sections = {"findings": row["section_findings"], "impression": row["section_impression"]}
        yield Row({"id": study, "image": images, **sections}, file, number)


def _r2gen(file: Path) -> Iterator[Row]:
    studies = _object_in(file).get("test")
    if not studies:
        raise DataUnavailable(f"{file} has no test split. Get the whole file from R2Gen's authors.")
    for number, cells in enumerate(studies, 1):
        row = Row(cells, file, number)
        sections = {"findings": row["report"], "impression": ""}
        yield Row({"id": row["id"], "image": row["image_path"], **sections}, file, number)
