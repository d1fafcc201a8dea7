"""Parquet, and the Arrow files that `datasets` saves."""

from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from medgauge.utils.errors import DataError
from medgauge.utils.tables.files import format_of, opened
from medgauge.utils.types.rows import Row

BATCH_ROWS = 64
"""Few, since a row may hold images."""


def arrow_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa

    with opened(path) as file:
        try:
            rows = (cells for batch in _batches(path, file) for cells in _cells(path, batch))
            for number, cells in enumerate(rows, 1):
                yield Row(cells, path, number)
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise DataError(
                f"{path.name} is damaged, or is no {format_of(path)} file ({error}). "
                "Download or save it again."
            ) from error


def _batches(path: Path, file: BufferedIOBase) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if format_of(path) == ".parquet":
        parquet = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        yield from parquet.iter_batches(BATCH_ROWS, use_threads=False)
    else:
        yield from pa.ipc.open_stream(file)


def _cells(path: Path, batch: Any) -> Iterator[dict[str, Any]]:
    names = batch.schema.names
    if len(set(names)) < len(names):
        raise DataError(f"{path.name} has a column more than once: {', '.join(names)}.")
    for start in range(0, batch.num_rows, BATCH_ROWS):
        yield from batch.slice(start, BATCH_ROWS).to_pylist()
