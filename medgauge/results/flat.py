"""items.parquet: a flat row for each run, benchmark, item and repeat."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from medgauge.results.types import Result
from medgauge.utils.io.files import json_line, write_bytes
from medgauge.utils.types import Record

TEXTS = ("id", "group", "status", "answer", "prediction", "content_hash")
ROWS_AT_ONCE = 5000


def write_items(file: Path, results: Sequence[tuple[str, Result]]) -> None:
    """`results` holds each with the name of its run."""
    import pyarrow as pa
    import pyarrow.json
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
    content, parsing = pa.BufferOutputStream(), pyarrow.json.ParseOptions(schema)
    with pq.ParquetWriter(content, schema) as writer:
        for run, result in results:
            pairs = zip(result.records, result.rows.responses(), strict=True)
            lines = (json_line(_flat(run, result.name, *pair)) for pair in pairs)
            # Given Python's values, Arrow imports pandas where it is installed, which takes 60 MB.
            while batch := b"\n".join(islice(lines, ROWS_AT_ONCE)):
                whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(batch))
                writer.write_table(pyarrow.json.read_json(pa.BufferReader(batch), whole, parsing))
    write_bytes(file, [content.getvalue()])


def _flat(run: str, benchmark: str, row: Record, response: str | None) -> dict[str, object]:
    texts = {"run": run, "benchmark": benchmark, "response": response}
    return {
        **{name: _text(text) for name, text in texts.items()},
        **{name: _text(row.get(name)) for name in TEXTS},
        **{name: row.get(name) for name in ("repeat", "correct", "confidence")},
        "prompt_tokens": row["tokens"]["prompt"],
        "completion_tokens": row["tokens"]["completion"],
        **{f"score_{key}": float(x) for key, x in row["scores"].items() if x is not None},
        **{f"tag_{key}": _text(value) for key, value in row["tags"].items()},
    }


def _text(value: object) -> str | None:
    # A reply can hold half a surrogate pair, which Parquet cannot.
    return None if value is None else str(value).encode(errors="backslashreplace").decode()
