"""What the shareable files may hold of restricted data.

Each function builds its answer from the parts that it names. So a key, a message or a table that
is added later stays out until someone allows it here, or marks it as shareable.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import cast

from medgauge.results.comparison import Section, Sections, run_summary
from medgauge.results.types import Metrics, Result, RunInfo, StressEffect
from medgauge.utils.types import JsonValue
from medgauge.utils.types.shareable import Shareable, shareable_texts
from medgauge.utils.types.views import Table, TableRow

LEFT_OUT = "[left out]"
OF_METRICS = (
    *("scores", "definitions", "counts", "rows", "rows_scored", "complete", "partial"),
    *("headline_caveat", "repeats", "usage", "images_cut", "judge", "jury", "review", "published"),
)
OF_STRESS = (
    *("name", "how", "against", "score", "plain", "stressed", "difference", "low", "high", "p"),
    *("n", "flipped", "chance", "same_letter", "caveat", "lead_kept", "image_blind", "sentence"),
)
OF_RUN = (
    *("format", "name", "finished", "seconds", "items", "sampling", "users_prompts"),
    *("packages", "imported_from", "volumes"),
)
OF_DATA = ("revision", "split", "rows", "sha256")
OF_BENCHMARK = ("name", "version", "licence", "citation", "variant", "reasoning", "max_images")
OF_KIND = ("templates", "writes", "built_in_prompts", "asks_to_reason")
OF_MODEL = (
    *("engine", "model", "endpoint", "headers", "withheld", "source", "revision", "dtype"),
    *("adapter", "processor", "max_pixels", "sampling", "plain_text"),
)


def shareable(result: Result) -> Result:
    """For the report, the tables and the methods. It has no rows."""
    metrics, run = _metrics(result), _run(result.run)
    return Result(result.name, metrics, run, result.folder, tables=_tables(result.tables))


def for_sharing(results: Mapping[str, Result]) -> dict[str, Result]:
    return {name: shareable(r) if r.is_restricted else r for name, r in results.items()}


def messages_of(metrics: Metrics) -> dict[str, list[str]]:
    """For run.json, since JSON does not keep which text is `Shareable`."""
    return {
        "notes": shareable_texts(metrics["notes"]),
        "warnings": shareable_texts(metrics["warnings"]),
    }


def sections_for_sharing(sections: Sections, runs: Mapping[str, Mapping[str, Result]]) -> Sections:
    shared = dict(sections)
    for name, section in sections.items():
        results = {run: held[name] for run, held in runs.items() if name in held}
        if any(result.is_restricted for result in results.values()):
            shared[name] = shareable_section(section, results)
    return shared


def shareable_section(section: Section, results: Mapping[str, Result]) -> Section:
    """`results` are those that were compared, by run."""
    built = cast(Section, _only(section, ("pairs", "items", "best", "not_worse")))
    built["runs"] = {run: run_summary(shareable(results[run])) for run in section["runs"]}
    warnings = section.get("warnings", ())
    built["warnings"] = _messages(warnings, shareable_texts(warnings), "warning")
    for note in ("note", "own_note"):
        if isinstance(text := section.get(note), Shareable):
            built[note] = text.text
    for tables in ("tables", "figures"):
        if tables in section:
            built[tables] = _tables(section[tables])
    if "breakdowns" in section:
        tags = [set(result.run["kind"].get("shareable_tags", ())) for result in results.values()]
        built["breakdowns"] = _only(section["breakdowns"], set.intersection(*tags))
    return built


def _metrics(result: Result) -> Metrics:
    metrics, marked = result.metrics, result.run.get("shareable_messages", {})
    built = _only(metrics, OF_METRICS) | {
        "breakdowns": _only(metrics["breakdowns"], result.run["kind"].get("shareable_tags", ())),
        "gaps": _only(metrics.get("gaps", {}), result.run["kind"].get("shareable_tags", ())),
        "departures": {
            f"the engine's note {number} applies {LEFT_OUT}": rows
            for number, rows in enumerate(metrics["departures"].values(), 1)
        },
        "notes": _messages(metrics["notes"], marked.get("notes", ()), "note"),
        "warnings": _messages(metrics["warnings"], marked.get("warnings", ()), "warning"),
    }
    if "baselines" in metrics:
        built["baselines"] = {
            name: {"value": baseline["value"], "note": ""}
            for name, baseline in metrics["baselines"].items()
        }
    if "stress" in metrics:
        stress = _only(metrics["stress"], OF_STRESS) | {"flipped_ids": []}
        built["stress"] = cast(StressEffect, stress)
    return cast(Metrics, built)


def _run(run: RunInfo) -> RunInfo:
    kind, settings, source = run["kind"], run["settings"], run["data"]["source"]
    phrases = [*kind.get("shareable_methods", ())]
    phrases += [f"further settings {LEFT_OUT}"] * (len(phrases) < len(kind["methods"]))
    built = _only(run, OF_RUN) | {
        "data": _only(run["data"], OF_DATA) | {"source": source if source == "demo" else LEFT_OUT},
        "benchmark": _only(run["benchmark"], OF_BENCHMARK) | {"restricted": True},
        "kind": _only(kind, OF_KIND) | {"methods": phrases},
        "model": _model(run["model"]),
        "judge": run["judge"] and _model(run["judge"]),
        "roles": {role: _model(identity) for role, identity in run["roles"].items()},
        "system_prompt": run["system_prompt"] and LEFT_OUT,
        "settings": _only(settings, ("prompts", "suite", "model_name", "adapter")),
    }
    if "fewshot" in run:
        built["fewshot"] = _only(run["fewshot"], ("count", "sha256")) | {"ids": []}
    return cast(RunInfo, built)


def _model(identity: Mapping[str, JsonValue]) -> dict[str, object]:
    built = _only(identity, OF_MODEL)
    if isinstance(body := identity.get("extra_body"), Mapping):
        # Like a system prompt, a request's own text may hold cases or answers.
        built["extra_body"] = {k: v if _is_number(v) else LEFT_OUT for k, v in body.items()}
    return built


def _messages(messages: Sequence[str], kept: Sequence[str], what: str) -> list[str]:
    others = len(messages) - len(kept)
    which = f"{others} {what}s that" if others > 1 else f"A {what} that"
    return [*kept, *[f"{which} may quote the restricted data {LEFT_OUT}."] * (others > 0)]


def _tables(tables: Sequence[Table]) -> list[Table]:
    return [
        replace(table, rows=[TableRow(row.label, row.cells, row.shades) for row in table.rows])
        for table in tables
        if table.shareable
    ]


def _is_number(value: object) -> bool:
    return value is None or isinstance(value, int | float)


def _only(values: Mapping[str, object], keys: Collection[str]) -> dict[str, object]:
    return {key: value for key, value in values.items() if key in keys}
