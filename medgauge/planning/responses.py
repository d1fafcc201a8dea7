"""--responses: a table of replies that were made elsewhere, held against the items."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from medgauge.benchmarks.tables.cells import is_blank, key_of, text_of
from medgauge.benchmarks.tables.pictures import is_picture
from medgauge.planning.loading import Dataset, keeping_warnings
from medgauge.utils.errors import DataError, SettingsError, list_problems
from medgauge.utils.io.hashing import digest, file_digest
from medgauge.utils.tables import read_rows
from medgauge.utils.types import Reply
from medgauge.utils.types.rows import Row, headers_in

SHOWN_IDS = 5


@dataclass
class Responses:
    """A table without a `response` is read by each benchmark's kind, once its items are known."""

    digest: str = ""
    replies: dict[str, Reply] = field(default_factory=dict)
    unread: dict[str, Row] = field(default_factory=dict)
    headers: Sequence[str] = ()
    """Of the rows in `unread`, without the id's."""
    images: dict[str, str] = field(default_factory=dict)
    """By id, where a further column names each row's image."""

    @property
    def ids(self) -> dict[str, object]:
        return {**self.replies, **self.unread}

    def take(self, dataset: Dataset) -> None:
        """Give each of its items that the table answers a reply under the item's own id."""
        unknown = self.ids.keys() - {sample.id for sample in dataset.samples}
        if unknown or self.images:
            owners = _owners(dataset)
            self._check_images(owners, unknown)
            self._rename(owners, unknown)
        if not self.unread:
            return
        own = {s.id: self.unread.pop(s.id) for s in dataset.samples if s.id in self.unread}
        # With no row of its own, a row of another still shows whether the columns would do.
        rows = own or dict([next(iter(self.unread.items()))])
        with keeping_warnings(dataset.warnings):
            replies = dataset.benchmark.replies_in_columns(rows, self.headers)
        if replies is None:
            first = next(iter(rows.values()))
            raise _other_columns(first.file, list(first))
        self.replies.update(replies if own else {})

    def _check_images(self, owners: Mapping[str, set[str]], unknown: set[str]) -> None:
        """Two tables that each count their rows have the same ids for other images."""
        for item, image in self.images.items():
            if item not in unknown and item not in owners.get(_as_path(image), {item}):
                raise DataError(
                    f"--responses gives the id {item!r} to {image!r:.80}, which is another item's "
                    "image. Delete its column of ids, and put the images first."
                )

    def _rename(self, owners: Mapping[str, set[str]], unknown: set[str]) -> None:
        for name in sorted(name for name in unknown if _as_path(name) in owners):
            item, *others = owners[_as_path(name)]
            if others:
                raise DataError(f"--responses has {name!r}, which several items share. Use ids.")
            if item in self.replies or item in self.unread:
                raise DataError(f"--responses has the item {item} again, as {name!r}.")
            if name in self.replies:
                self.replies[item] = self.replies.pop(name)
            else:
                self.unread[item] = self.unread.pop(name)


def _owners(dataset: Dataset) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for sample in dataset.samples:
        for name in dataset.benchmark.other_ids(sample):
            owners[_as_path(name)].add(sample.id)
    return dict(owners)


def _as_path(name: str) -> str:
    """A sheet's cell may join several views, and come from Windows."""
    return name.partition(";")[0].strip().replace("\\", "/").removeprefix("./").rstrip("/")


def read_responses(file: Path) -> Responses:
    """An empty cell is an empty reply."""
    file = file.expanduser()
    if not file.is_file():
        raise SettingsError(f"--responses: there is no file {file}.")
    rows = [r for r in read_rows(file, is_header=_is_header) if not all(map(is_blank, r.values()))]
    if not rows:
        raise DataError(f"{file.name} has no rows. It needs the columns id and response.")
    headers = headers_in(rows)
    headers = [header for header in headers if not _is_an_index(header, rows)] or headers
    id_column, column = _columns(file, headers)
    by_id: dict[str, Row] = {}
    texts: dict[str, str] = {}
    problems = []
    for row in rows:
        try:
            item, cell = _id(row.get(id_column)), row[column] if column else ""
            texts[item] = cell if type(cell) is str else text_of(cell, "the response")
            if by_id.setdefault(item, row) is not row:
                raise DataError(f"the id {item!r} is also that of row {by_id[item].number}")
        except DataError as error:
            problems.append(f"row {row.number}: {error}")
    if problems:
        raise DataError(list_problems(file.name, problems))
    others = [header for header in headers if header not in (id_column, column)]
    pictured = next((header for header in others if is_picture(rows[0].get(header))), None)
    images = {item: str(row.get(pictured)) for item, row in by_id.items()} if pictured else {}
    if column:
        replies = {item: Reply(text) for item, text in texts.items()}
        return Responses(digest(sorted(texts.items())), replies, images=images)
    return Responses(file_digest(file), unread=by_id, headers=others, images=images)


def _is_an_index(header: str, rows: Sequence[Row]) -> bool:
    """A data frame's row numbers would pass for ids, and give the replies to other items."""
    is_unnamed = re.fullmatch(r"|Unnamed: \d+", header)
    return bool(is_unnamed) and all(str(row.get(header)).isdigit() for row in rows)


def _is_header(cells: Sequence[str]) -> bool:
    return "response" in map(key_of, cells)


def _columns(file: Path, headers: Sequence[str]) -> tuple[str, str | None]:
    named = {key: [h for h in headers if key_of(h) == key] for key in ("id", "response")}
    ids = named["id"] or [header for header in headers[:1] if header not in named["response"]]
    if len(ids) != 1 or len(named["response"]) > 1 or len(headers) == 1:
        raise _other_columns(file, headers)
    return ids[0], next(iter(named["response"]), None)


def _other_columns(file: Path, headers: Sequence[str]) -> DataError:
    return DataError(
        f"{file.name} needs one column id and one column response. Its columns are "
        f"{', '.join(headers)[:300]}."
    )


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
