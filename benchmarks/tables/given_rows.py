"""Tables that are no file: in memory, on the hub, or saved by `datasets`."""

import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from medgauge.utils.errors import DataError, DataUnavailable, SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.io.downloads import Local, cache_folder
from medgauge.utils.io.hub import HubError, current_commit, turn_off_telemetry
from medgauge.utils.media import as_image

HUB_PREFIX = "hf:"
USUAL_SPLITS = ("test", "validation")
ROWS_AT_ONCE = 64


class GivenRows(Local):
    """`path` names the benchmark and its rows. Image paths are relative to its folder."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.split = ""

    @abstractmethod
    def records(self) -> Iterator[Mapping[str, Any]]: ...


class InMemory(GivenRows):
    """A `datasets.Dataset`, a data frame, or a list of dicts."""

    def __init__(self, name: str, table: Any) -> None:
        super().__init__(Path(f"{name}.parquet").absolute())
        self.table = table

    def records(self) -> Iterator[Mapping[str, Any]]:
        table = self.table
        if hasattr(table, "features"):
            yield from _records(table)
            return
        # pandas and Polars.
        rows = table.to_dicts() if hasattr(table, "to_dicts") else table
        for row in rows.to_dict("records") if hasattr(rows, "to_dict") else rows:
            if not isinstance(row, Mapping):
                raise DataError(
                    f"{self.path.stem}: each row must be a dict, and one is {row!r:.60}."
                )
            yield {str(header): _plain(cell) for header, cell in row.items()}


class OnTheHub(GivenRows):
    """hf:org/name[:config[:split]]"""

    def __init__(self, entry: str) -> None:
        repo, *rest = entry.removeprefix(HUB_PREFIX).split(":")
        if len(rest) > 2 or repo.count("/") != 1:
            raise SettingsError(f"{entry} should look like hf:org/name, then :config and :split.")
        require_extra("datasets", "datasets", entry)
        name = "-".join(filter(None, [repo.rpartition("/")[2], *rest]))
        # A stranger's rows may name no file of this machine, so the folder is one that is empty.
        super().__init__(cache_folder() / "hub_tables" / f"{name}.parquet")
        self.origin, (self.config, self.split, *_) = repo, [*rest, "", ""]

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        turn_off_telemetry()
        import datasets

        try:
            where = {"name": self.config or None, "revision": current_commit(self.origin)}
            builder = datasets.load_dataset_builder(self.origin, **where)
            splits = list(map(str, builder.config.data_files))
            split = self.split or _usual_split(self.origin, splits)
            if split not in splits:
                raise DataError(f"{self.origin} has no split {split}. Use {', '.join(splits)}.")
            # Only the files of that split, since a training set can be far larger.
            files = {split: list(builder.config.data_files[split])}
            self._rows = datasets.load_dataset(
                self.origin, data_files=files, split=split, verification_mode="no_checks", **where
            )
            self.split = split
        except HubError as error:
            raise DataUnavailable(str(error)) from error
        except ValueError as error:
            raise DataError(f"{self.origin}: {error}") from error
        except (OSError, RuntimeError) as error:
            raise DataUnavailable(
                f"Could not load {self.origin} ({str(error).strip()[:300]}). Check its name, the "
                "network and HF_TOKEN."
            ) from error
        return home, where["revision"] or builder.hash

    def records(self) -> Iterator[Mapping[str, Any]]:
        return _records(self._rows)


class SavedToDisk(GivenRows):
    def __init__(self, folder: Path) -> None:
        require_extra("datasets", "datasets", f"The folder {folder}")
        super().__init__(folder / f"{folder.resolve().name}.parquet")

    @staticmethod
    def is_one(folder: Path) -> bool:
        return any((folder / name).is_file() for name in ("dataset_dict.json", "state.json"))

    def records(self) -> Iterator[Mapping[str, Any]]:
        import datasets

        saved = datasets.load_from_disk(self.path.parent)
        if isinstance(saved, datasets.DatasetDict):
            self.split = _usual_split(str(self.path.parent), list(map(str, saved)))
            saved = saved[self.split]
        return _records(saved)


def _usual_split(name: str, splits: list[str]) -> str:
    if usual := [split for split in USUAL_SPLITS if split in splits] or splits * (len(splits) == 1):
        return usual[0]
    raise DataError(f"{name} has the splits {', '.join(splits)}. Name the one to score.")


def _records(dataset: Any) -> Iterator[Mapping[str, Any]]:
    """With each image as its file's bytes, and each class by its name."""
    import datasets
    from datasets.table import embed_table_storage

    classes = {
        header: feature.names
        for header, feature in dataset.features.items()
        if isinstance(feature, datasets.ClassLabel)
    }
    for batch in dataset.with_format("arrow").iter(ROWS_AT_ONCE):
        for row in embed_table_storage(batch).to_pylist():
            for header, names in classes.items():
                # A test set without its golds has -1.
                row[header] = None if row[header] is None or row[header] < 0 else names[row[header]]
            yield row


def _plain(cell: Any) -> Any:
    if hasattr(cell, "tolist"):  # numpy's arrays and numbers.
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return list(map(_plain, cell))
    pillow = sys.modules.get("PIL.Image")
    return (
        as_image(cell)
        if isinstance(cell, Path) or (pillow and isinstance(cell, pillow.Image))
        else cell
    )
