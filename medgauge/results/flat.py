"""items.parquet: a flat row for each run, benchmark, item and repeat."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from medgauge.results.types import Result
from medgauge.utils.io.files import write_bytes
from medgauge.utils.types import Record

TEXTS = ("id", "group", "status", "answer", "prediction", "content_hash")
ROWS_AT_ONCE = 5000


def write_items(file: Path, results: Sequence[tuple[str, Result]]) -> None:
    """`results` holds each with the name of its run."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [row for _, result in results for row in result.records]
    scores = sorted({key for row in rows for key in row["scores"]})
    tags = sorted({key for row in rows for key in row["tags"]})
    schema = pa.schema(
        [
            *((name, pa.string()) for name in ("run", "benchmark", *TEXTS, "response")),
            *((name, pa.int64()) for name in ("repeat", "prompt_tokens", "completion_tokens")),
            ("correct", pa.bool_()),
            ("confidence", pa.float64()),
            *((f"score_{key}", pa.float64()) for key in scores),
            *((f"tag_{key}", pa.string()) for key in tags),
        ]
    )
    content = pa.BufferOutputStream()
    with pq.ParquetWriter(content, schema) as writer:
        for run, result in results:
            records, responses = iter(result.records), result.rows.responses()
            while batch := list(islice(records, ROWS_AT_ONCE)):
                columns: dict[str, Sequence[object]] = {
                    "run": [run] * len(batch),
                    "benchmark": [result.name] * len(batch),
                    "response": list(map(_text, islice(responses, len(batch)))),
                }
                writer.write_table(pa.table(columns | _columns(batch, scores, tags), schema))
    write_bytes(file, [content.getvalue()])


def _columns(
    rows: Sequence[Record], scores: Sequence[str], tags: Sequence[str]
) -> dict[str, Sequence[object]]:
    return {
        **{name: [_text(row.get(name)) for row in rows] for name in TEXTS},
        **{name: [row.get(name) for row in rows] for name in ("repeat", "correct", "confidence")},
        "prompt_tokens": [row["tokens"]["prompt"] for row in rows],
        "completion_tokens": [row["tokens"]["completion"] for row in rows],
        **{f"score_{key}": [row["scores"].get(key) for row in rows] for key in scores},
        **{f"tag_{key}": [_text(row["tags"].get(key)) for row in rows] for key in tags},
    }


def _text(value: object) -> bytes | None:
    # A reply can hold half a surrogate pair, which Parquet cannot.
    return None if value is None else str(value).encode(errors="backslashreplace")
