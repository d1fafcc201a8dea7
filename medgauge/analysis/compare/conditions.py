"""What, other than the model, differs between two results of one benchmark."""

from collections.abc import Mapping

from medgauge.analysis.compare.sides import Pairing
from medgauge.models.base import Identity
from medgauge.results.types import Result, made_elsewhere, volumes_phrase
from medgauge.utils.types.shareable import Shareable


def unequal_conditions(pairing: Pairing) -> list[str]:
    a, b = pairing.a.result, pairing.b.result
    found: list[str] = [*map(Shareable, [*_data(pairing), *_volumes(a, b), *_prompts(pairing)])]
    found += [*_judges(a, b), *_roles(a, b)]
    cut = any(side.metrics["images_cut"] for side in (a, b))
    first, second = (
        {
            "version": side.run["benchmark"]["version"],
            "max_images": side.run["benchmark"]["max_images"] if cut else None,
            **side.run["kind"]["comparison_settings"],
        }
        for side in (a, b)
    )
    if changes := _changes(first, second):
        found.append(Shareable("The benchmark's settings differ", f": {changes}."))
    if changes := _changes(a.run["sampling"], b.run["sampling"]):
        found.append(Shareable(f"The sampling settings differ: {changes}."))
    return found


def _data(pairing: Pairing) -> list[str]:
    a, b = pairing.a.result, pairing.b.result
    first, second = a.run["data"], b.run["data"]
    if first["sha256"] != second["sha256"]:
        sides = (
            f"{data['rows']:,} rows with hash {data['sha256'][:8]}" for data in (first, second)
        )
        return [f"The data differ: {' against '.join(sides)}."]
    if a.run["items"]["sha256"] == b.run["items"]["sha256"]:
        return []
    items = [{(row["id"], row["content_hash"]) for row in side.records} for side in (a, b)]
    if items[0] == items[1] and a.run.get("volumes") == b.run.get("volumes"):
        return ["The data differ: the questions are the same, but the image files are not."]
    return []


def _volumes(a: Result, b: Result) -> list[str]:
    first, second = a.run.get("volumes"), b.run.get("volumes")
    if first == second or made_elsewhere(a.run) or made_elsewhere(b.run):
        return []
    sides = [volumes_phrase(first), volumes_phrase(second)]
    how = "other slices were chosen" if sides[0] == sides[1] else "; against ".join(sides)
    return [f"The models saw different pictures: {how}."]


def _prompts(pairing: Pairing) -> list[str]:
    a, b, paired = pairing.a.result, pairing.b.result, pairing.items
    if imported := sum(made_elsewhere(side.run) for side in (a, b)):
        return ["The prompts may differ: an imported run does not record its own."] * (
            imported == 1
        )
    first, second = (
        {name: side.run["prompts"][name] for name in side.run["kind"]["templates"]}
        for side in (a, b)
    )
    changed = [name for name in first if name in second and first[name] != second[name]]
    if a.run.get("fewshot") != b.run.get("fewshot"):
        changed.append("the worked examples")
    if a.run["system_prompt"] != b.run["system_prompt"]:
        changed.append("the system prompt")
    one_turn = a.run["kind"]["one_turn"] and b.run["kind"]["one_turn"]
    if one_turn and (ours := pairing.a.prompts) != (theirs := pairing.b.prompts):
        reworded = sum(ours[item] != theirs[item] for item in paired)
        changed += [f"the wording of {reworded:,} of {len(paired):,} items"] * bool(reworded)
    return [f"The prompts differ: {', '.join(changed)}."] if changed else []


def _judges(a: Result, b: Result) -> list[str]:
    how = _other_model(a.run["judge"] or {}, b.run["judge"] or {}, "exact match")
    return [Shareable("The judges differ", f": {how}.")] if how is not None else []


def _roles(a: Result, b: Result) -> list[str]:
    first, second = a.run["roles"], b.run["roles"]
    return [
        Shareable(f"The models in the role {role} differ", f": {how}.")
        for role in {**first, **second}
        if (how := _other_model(first.get(role, {}), second.get(role, {}), "none")) is not None
    ]


def _other_model(first: Identity, second: Identity, absent: str) -> str | None:
    if first == second:
        return None
    names = [str(side.get("model", absent)) for side in (first, second)]
    return " against ".join(names) if names[0] != names[1] else _changes(first, second)


def _changes(first: Mapping[str, object], second: Mapping[str, object]) -> str:
    shared = [key for key in first if key in second and first[key] != second[key]]
    return ", ".join(f"{key} {first[key]} against {second[key]}" for key in shared)
