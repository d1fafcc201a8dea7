"""Reads folders of format 1, which say nothing of their kind, as if they were of today's format.

So this module tells the kinds of that release apart by their keys. The files stay as they are.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import cast

from medgauge.benchmarks.kinds.grounding.kind import reading_of_points
from medgauge.benchmarks.kinds.grounding.views import task_ends, task_view
from medgauge.benchmarks.kinds.questions.confusion import confusion_tables
from medgauge.benchmarks.kinds.questions.prompts import question_prompts
from medgauge.benchmarks.kinds.rubric import grades_view
from medgauge.benchmarks.milu.rows import slide_view
from medgauge.models.api.secrets import public_identity
from medgauge.results.comparison import headline_caveat
from medgauge.results.types import KindInfo, Metrics, RunInfo, Setup
from medgauge.utils.types import Json, Record, scored
from medgauge.utils.types.views import Table

Saved = Json
"""A file as another release wrote it."""
LOWER_IS_BETTER = ("radcliq_v1",)
AS_IT_ASKED = {"scoring": "generate", "confidence": None, "abstain": False, "keep_spaces": False}
"""Options of questions that came later."""
ASKS_TO_REASON = re.compile("Think it through|think the case through")


def upgraded(run: Saved, metrics: Saved) -> tuple[RunInfo, Metrics]:
    definitions = {
        score: {"description": "", "higher_is_better": score not in LOWER_IS_BETTER}
        | dict.fromkeys(["min", "max", "formula"])
        for score in metrics["scores"]
    }
    caveat = headline_caveat(metrics["counts"], metrics["rows_scored"])
    return (
        cast(RunInfo, _public(run) | {"roles": {}, "kind": _kind(run, metrics)}),
        cast(Metrics, metrics | {"definitions": definitions, "headline_caveat": caveat}),
    )


def _public(run: Saved) -> Saved:
    """That release saved an endpoint's path and extra body whole, and either may hold a key."""
    who = {role: run.get(role) for role in ("model", "judge")}
    return run | {role: public_identity(each) for role, each in who.items() if each}


def _kind(run: Saved, metrics: Saved) -> KindInfo:
    options, prompts = run["benchmark"], run["prompts"]
    asks_questions, points = "judge_reader" in prompts, "grounding" in prompts
    can_ask = any(map(ASKS_TO_REASON.search, prompts.values()))
    judge_reads = asks_questions and run["judge"] and options["judge_unparsed"]
    idle = set(question_prompts(reasoning=False))
    idle |= set() if run["judge"] else {"judge"}
    idle |= set() if judge_reads else {"judge_reader"}
    read = ["judge_unparsed"] * asks_questions + ["tolerance"] * points
    methods = reading_of_points(options["coordinates"], options["tolerance"]) if points else []
    return {
        "compared_by": "Slides" if "coverage_triples" in metrics["scores"] else None,
        "comparison_settings": {name: options[name] for name in read}
        | (AS_IT_ASKED if asks_questions else {}),
        "methods": methods + ["unread replies read by the judge"] * bool(judge_reads),
        "templates": [name for name in prompts if name not in idle],
        "one_turn": asks_questions,
        "built_in_prompts": bool(prompts),
        "asks_to_reason": options["reasoning"] and can_ask and not run["users_prompts"],
    }


def with_view(record: Record) -> Record:
    if _lists(record, "steps", "failure_type") and "task" in record:
        record["report_view"] = asdict(task_view(record))
    elif _lists(record, "criteria", "met", "criterion", "points"):
        record["report_view"] = asdict(grades_view(record))
    elif {"slide_text", "concepts", "triples", "tasks"} <= record.keys():
        record["report_view"] = asdict(slide_view(record))
    return record


def tables(records: Sequence[Record]) -> list[Table]:
    usable = scored(records)
    tasks = [record for record in usable if _lists(record, "steps", "failure_type")]
    return [*task_ends(tasks), *confusion_tables(usable)]


def _lists(record: Mapping[str, object], key: str, *telling: str) -> bool:
    """A user's kind may have used the same key for something else."""
    entries = record.get(key)
    if not entries or not isinstance(entries, list):
        return False
    return all(isinstance(entry, dict) and entry.keys() >= {*telling} for entry in entries)


def same_setup(old: Mapping[str, object], new: RunInfo) -> bool:
    """Its fingerprint covers every kind's options, and so is never that of a new run."""
    saved: Mapping[str, object] = new
    old, before = _public(dict(old)), old.get("benchmark")
    if not isinstance(before, dict) or new["roles"] or "fewshot" in new:
        return False
    before = AS_IT_ASKED | before
    options = all(before.get(name) == value for name, value in new["benchmark"].items())
    prompts = {name: new["prompts"].get(name) for name in cast(Saved, old.get("prompts", {}))}
    saved = {**saved, "prompts": prompts | {n: new["prompts"][n] for n in new["kind"]["templates"]}}
    others = Setup.__required_keys__ - {"benchmark", "roles"}
    return options and all(old.get(key) == saved[key] for key in others)
