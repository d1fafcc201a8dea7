"""What a row holds, which decides how it is shown. A user's loader may use our keys otherwise."""

from medgauge.utils.types import Json, Record

FIXED_LABELS = ("choice", "yesno")


def outcome(row: Record) -> str:
    """The status, or right or wrong where an answer was read and has a verdict."""
    if row["status"] != "ok" or row["correct"] is None:
        return str(row["status"])
    return "right" if row["correct"] else "wrong"


def steps(row: Record) -> list[Json]:
    return _entries(row, "steps", "failure_type")


def criteria(row: Record) -> list[Json]:
    return _entries(row, "criteria", "met")


def is_slide(row: Record) -> bool:
    return all(key in row for key in ("slide_text", "concepts", "triples", "tasks"))


def _entries(row: Record, key: str, telling: str) -> list[Json]:
    held = row[key] if isinstance(row.get(key), list) else []
    return [entry for entry in held if isinstance(entry, dict) and telling in entry]
