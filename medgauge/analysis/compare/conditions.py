"""What, other than the model, differs between two results of one benchmark."""

from collections.abc import Collection

from medgauge.benchmarks.kinds.question_prompts import question_prompts
from medgauge.results.folders import Result
from medgauge.utils.types import Json

OPTIONS = ("version", "max_images", "judge_unparsed", "tolerance")
"""Not the coordinate space or the pixel limit, which belong to the model."""


def unequal_conditions(a: Result, b: Result, paired: Collection[str]) -> list[str]:
    found = [*_data(a, b), *_prompts(a, b, paired), *_judges(a, b)]
    first, second = (
        {option: side.run["benchmark"].get(option) for option in OPTIONS} for side in (a, b)
    )
    if not any(row.get("images_cut") for side in (a, b) for row in side.records):
        del first["max_images"]
    if changes := _changes(first, second):
        found.append(f"The benchmark's settings differ: {changes}.")
    if changes := _changes(a.run["sampling"], b.run["sampling"]):
        found.append(f"The sampling settings differ: {changes}.")
    return found


def _data(a: Result, b: Result) -> list[str]:
    first, second = a.run["data"], b.run["data"]
    if first["sha256"] != second["sha256"]:
        sides = (
            f"{data['rows']:,} rows with hash {data['sha256'][:8]}" for data in (first, second)
        )
        return [f"The data differ: {' against '.join(sides)}."]
    items = [{(row["id"], row["content_hash"]) for row in side.records} for side in (a, b)]
    if items[0] == items[1] and a.run["items"]["sha256"] != b.run["items"]["sha256"]:
        return ["The data differ: the questions are the same, but the image files are not."]
    return []


def _prompts(a: Result, b: Result, paired: Collection[str]) -> list[str]:
    if imported := sum("imported_from" in side.run for side in (a, b)):
        return ["The prompts may differ: an imported run does not record its own."] * (
            imported == 1
        )
    first, second = _templates(a), _templates(b)
    changed = [name for name in first if name in second and first[name] != second[name]]
    if a.run["system_prompt"] != b.run["system_prompt"]:
        changed.append("the system prompt")
    asked = [{r["id"]: r["prompt"] for r in side.records if "form" in r} for side in (a, b)]
    if reworded := sum(asked[0].get(item) != asked[1].get(item) for item in paired):
        changed.append(f"the wording of {reworded:,} of {len(paired):,} items")
    return [f"The prompts differ: {', '.join(changed)}."] if changed else []


def _templates(result: Result) -> dict[str, str]:
    """Those in use. A question's template is left to its rows, which hold it filled in."""
    idle = set(question_prompts(reasoning=False))
    if not result.run["judge"]:
        idle |= {"judge", "judge_reader"}
    if not result.run["benchmark"].get("judge_unparsed"):
        idle.add("judge_reader")
    return {name: text for name, text in result.run["prompts"].items() if name not in idle}


def _judges(a: Result, b: Result) -> list[str]:
    first, second = a.run["judge"] or {}, b.run["judge"] or {}
    if first == second:
        return []
    names = [judge.get("model", "exact match") for judge in (first, second)]
    how = " against ".join(names) if names[0] != names[1] else _changes(first, second)
    return [f"The judges differ: {how}."]


def _changes(first: Json, second: Json) -> str:
    shared = [key for key in first if key in second and first[key] != second[key]]
    return ", ".join(f"{key} {first[key]} against {second[key]}" for key in shared)
