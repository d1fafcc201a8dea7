"""Which of a folder's rows make one run.

MedEvalKit never clears a folder, so the chunks of an earlier run can lie beside those of a later
one, and it merges whatever it finds. File times do not survive a copy, so only the rows can tell.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from medgauge.importers.medevalkit.rows import Item
from medgauge.utils.errors import DataError

MERGED = "results.json"
TWINS = 0.05
"""The share of rows that may repeat another because the benchmark itself has them twice."""

Files = Mapping[Path, Sequence[Item]]


def one_run(files: Files, size: int | None, *, named: bool) -> tuple[list[Item], list[str]]:
    """The items, and a warning for whatever was set aside.

    named: whether equal rows are the same item, which they need not be once an image is lost.
    """
    merged = [file for file in files if file.name == MERGED]
    chunks = [file for file in files if file.name != MERGED]
    # A run of n chunks rewrites the first n files, so the stale ones come last.
    firsts = [chunks[:n] for n in range(1, len(chunks))]
    whole = [some for some in firsts if sum(len(files[file]) for file in some) == size]
    for chosen in filter(None, [merged, *whole, chunks]):
        items = _dealt(files, chosen)
        if not _overlap([files[file] for file in chosen], size, named=named):
            return items, _set_aside(files, items)
    items = _dealt(files, chunks or merged)
    copies = defaultdict(list)
    for item in items:
        copies[_key(item)].append(item)
    if not named or any(len({item.reply for item in same}) > 1 for same in copies.values()):
        sizes = ", ".join(f"{file.name} has {len(rows):,} rows" for file, rows in files.items())
        raise DataError(
            f"its rows come from more than one run ({sizes}). Copy the files of one run to a "
            "folder of the same name, and import that."
        )
    once = [same[0] for same in copies.values()]
    repeats = f"{len(items) - len(once):,} rows repeat an item and its reply, and count once."
    return once, [repeats, *_set_aside(files, once)]


def _dealt(files: Files, chosen: Sequence[Path]) -> list[Item]:
    """In the benchmark's order: row i went to chunk i mod n."""
    return [
        item for turn in zip_longest(*(files[file] for file in chosen)) for item in turn if item
    ]


def _overlap(parts: Sequence[Sequence[Item]], size: int | None, *, named: bool) -> bool:
    items = [item for part in parts for item in part]
    too_many = size is not None and len(items) > size
    if not named:
        return too_many or max(map(len, parts)) - min(map(len, parts)) > 1 + TWINS * len(parts[0])
    repeats = len(items) - len({_key(item) for item in items})
    have_ids = all(item.sample.id for item in items)
    return repeats > (0 if too_many or have_ids else TWINS * len(items))


def _set_aside(files: Files, kept: Sequence[Item]) -> list[str]:
    used = {(_key(item), item.reply) for item in kept}
    others = [
        file.name
        for file, items in files.items()
        if any((_key(item), item.reply) not in used for item in items)
    ]
    warning = (
        f"The replies in {', '.join(others)} are of another run, and were not used. To import "
        "them instead, copy them to a folder of the same name."
    )
    return [warning] if others else []


def _key(item: Item) -> tuple[str, str]:
    return item.sample.id, item.sample.content_hash()
