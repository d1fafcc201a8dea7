"""What the loaders of published image sets share: archives, numbered images and flawed rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions.kind import MultipleChoice
from medgauge.metrics.stats.summary import Summary
from medgauge.utils.io.downloads import unpacked
from medgauge.utils.media import Image, image_in
from medgauge.utils.types import Record
from medgauge.utils.types.rows import Row

SHOWN_ROWS = 5


def folder_or_archive(folder: Path, name: str, archive: str) -> Path:
    """The subfolder `name`, else the archive's contents, with or without that top folder."""
    if (folder / name).is_dir() or not (folder / archive).is_file():
        return folder / name
    contents = unpacked(folder / archive)
    return contents / name if (contents / name).is_dir() else contents


def first_image(folder: Path, stems: Iterable[str]) -> Image:
    """Where users fetch and name the images themselves. If none is there, the first is missed."""
    images = [image_in(folder, stem + end) for stem in stems for end in (".jpg", ".jpeg", ".png")]
    return next((image for image in images if image.exists()), images[0])


def spellings(golds: Iterable[str]) -> Iterator[str]:
    """Each gold with and without each of its parts in round brackets."""
    for gold in golds:
        parts = [(x, "") if x[:1] == "(" else (x,) for x in re.split(r"(\([^()]*\))", gold)]
        yield from (" ".join("".join(kept).split()) for kept in product(*parts))


def numbered_images(row: Row) -> dict[int, Any]:
    """The filled cells of image_1, image_2 and so on, in order. `image_url` is none of them."""
    cells = {int(key[6:]): row[key] for key in row if key[:6] == "image_" and key[6:].isdecimal()}
    cells[1] = row["image_1"]
    return {number: cells[number] for number in sorted(cells) if cells[number] is not None}


def with_distinct(column: str, rows: Iterable[Row]) -> Iterator[Row]:
    """An id that comes again gets a counter, since the user cannot mend a published file."""
    copies: Counter[str] = Counter()
    for row in rows:
        name = row[column]
        copies[name] += 1
        if copies[name] > 1:
            row[column] = f"{name}-{copies[name]}"
        yield row


class FlawedChoices(MultipleChoice):
    """A generated set. A few faulty rows must not bar the rest, so the result names them."""

    brief_rows = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._flaws: dict[str, dict[str, None]] = {}

    def report(self, row: Row, flaw: str) -> None:
        self._flaws.setdefault(flaw, {})[row.where] = None

    def reduce(self, records: Sequence[Record]) -> Summary:
        metrics = super().reduce(records)
        for flaw, places in self._flaws.items():
            shown = "; ".join(list(places)[:SHOWN_ROWS]) + "; ..." * (len(places) > SHOWN_ROWS)
            metrics["warnings"].append(f"In {len(places):,} row(s) of the files {flaw}: {shown}")
        return metrics
