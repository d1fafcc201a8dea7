"""Our verdicts beside those that MedEvalKit saved."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from medgauge.importers.medevalkit.rows import Item
from medgauge.metrics.stats.summary import extended
from medgauge.results.types import Metrics, Result
from medgauge.utils.types import Record

CHANGED = "changed.json"


def reviewed(result: Result, items: Mapping[str, Item], reported: Any) -> Result:
    """`reported` is the `total metrics` of MedEvalKit's metrics.json."""
    for record in result.records:
        item = items[record["id"]]
        prompt = item.row.get("prompt")
        record["prompt"] = prompt if isinstance(prompt, str) else item.sample.question
    ours = [record for record in result.records if record["correct"] is not None]
    pairs = [(r, items[r["id"]]) for r in ours if items[r["id"]].verdict is not None]
    if not pairs:
        if ours:
            result.metrics["notes"].append("MedEvalKit saved no verdicts to compare ours with.")
        return result
    # Only a benchmark that can use a judge has this key.
    had_judge = "judge" in result.metrics and any(_overruled(*pair) for pair in pairs)
    judged = {record["id"] for record, item in pairs if had_judge and _goes_to_judge(record, item)}
    changed = [
        _change(record, item)
        for record, item in pairs
        if record["correct"] != item.verdict and record["id"] not in judged
    ]
    gained = sum(bool(change["new"]) for change in changed)
    theirs = sum(bool(item.verdict) for _, item in pairs)
    figures: dict[str, float] = {
        "rows": len(pairs),
        "accuracy": theirs / len(pairs),
        "now_right": gained,
        "now_wrong": len(changed) - gained,
        "judged": len(judged),
    }
    accuracy = sum(bool(record["correct"]) for record, _ in pairs) / len(pairs)
    result.metrics["notes"] += _notes(figures, accuracy, reported)
    metrics = cast(Metrics, extended(result.metrics, {"medevalkit": figures}))
    return replace(result, metrics=metrics, exports={**result.exports, CHANGED: changed})


def _overruled(record: Record, item: Item) -> bool:
    """MedEvalKit does not record its judge. It shows where a verdict is not the exact match's."""
    if record.get("form") != "open":
        return False
    saved = item.row.get("metrics")
    equal = item.reply.strip().lower() == item.sample.answer.lower()
    return item.verdict != bool(saved.get("em", equal) if isinstance(saved, dict) else equal)


def _goes_to_judge(record: Record, item: Item) -> bool:
    """Open answers do, and so does every row of the one set that has an `answer_type`, SLAKE."""
    return record.get("form") == "open" or "answer_type" in item.row


def _change(record: Record, item: Item) -> dict[str, object]:
    return {
        "id": record["id"],
        "question": item.sample.question,
        "options": item.sample.options,
        "response": record["response"],
        "answer": record["answer"],
        "prediction": record["prediction"],
        "old": item.verdict,
        "new": record["correct"],
        "rule": record["rule"],
    }


def _notes(figures: Mapping[str, float], accuracy: float, reported: Any) -> list[str]:
    rows, theirs = figures["rows"], figures["accuracy"]
    notes = [
        f"Accuracy on {rows:,} rows: MedEvalKit {theirs:.4f}, medgauge {accuracy:.4f}. "
        f"{figures['now_right']:,} went from wrong to right, and {figures['now_wrong']:,} from "
        f"right to wrong ({CHANGED})."
    ]
    printed = reported.get("acc") if isinstance(reported, dict) else None
    if isinstance(printed, int | float) and f"{printed:.4f}" != f"{theirs:.4f}":
        notes.append(f"MedEvalKit's metrics.json says {printed:.4f}, which these rows do not give.")
    if figures["judged"]:
        kept = theirs + (figures["now_right"] - figures["now_wrong"]) / rows
        notes.append(
            f"MedEvalKit's judge decided {figures['judged']:,} rows. An import calls no judge, so "
            "our figure is stricter there, and they do not count as changed. With that judge's "
            f"verdicts kept, the accuracy is {kept:.4f}."
        )
    return notes
