"""The `audit` command: tests a judge on a benchmark's own items. docs/trust.md is its manual."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import SecretStr

from medgauge.analysis.judge_audit.cases import Case, marked_cases, probe_cases
from medgauge.analysis.judge_audit.report import audit_report, case_rows, show_audit
from medgauge.benchmarks.kinds.base import Benchmark, Options
from medgauge.benchmarks.kinds.questions import Questions
from medgauge.calls.conversation import Caller
from medgauge.calls.retries import Gate, Stop
from medgauge.calls.store import CallStore
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.config.prompt_file import replace_prompts
from medgauge.config.settings import Settings, read_settings
from medgauge.models.base import Model
from medgauge.models.families import Family, family_named
from medgauge.planning import participants
from medgauge.planning.discovery import catalogue, choose
from medgauge.planning.loading import Dataset, load
from medgauge.planning.plan import check_privacy, check_selection, output_folder
from medgauge.planning.selection import select
from medgauge.results import folders
from medgauge.running.judge_audit import judge_cases
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.io.files import write_json
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.types import Json, Record, Sampling

SECOND_KEY = "MEDGAUGE_SECOND_JUDGE_API_KEY"
OWN_FLAGS = {
    "verdicts": "A table of your own verdicts, with the columns id, response and verdict.",
    "second_judge_model": "A judge to measure agreement with. Default place: the first judge's.",
    "second_judge_model_type": "Where the second judge runs.",
    "second_judge_base_url": "Its own endpoint, which gets its own key and no other.",
    "second_judge_api_key": f"Its own key, or {SECOND_KEY}.",
}

Verdicts = dict[str, list[Record]]
"""One judge's record of each case, by benchmark."""


@dataclass(frozen=True)
class Subject:
    """One benchmark's part of the audit."""

    dataset: Dataset
    benchmark: Questions
    cases: Sequence[Case]
    warnings: Sequence[str]


def main(arguments: Sequence[str]) -> int:
    parser = Parser("audit", "Tests a judge on a benchmark's own items. No tested model runs.")
    for flag, text in OWN_FLAGS.items():
        parser.add_argument(f"--{flag}", metavar="X", help=text)
    parser.add_settings()
    given = parser.values(arguments)
    own = {flag: value for flag in OWN_FLAGS if (value := given.pop(flag, None))}
    settings = read_settings(given | {"use_llm_judge": True})
    if settings.stress or settings.num_chunks > 1:
        raise SettingsError("An audit takes neither --stress nor --num_chunks. Leave them out.")
    turn_off_telemetry()
    participants.choose_gpus(settings)
    # The tested model's family decides whose key --api_key is, and may bring a judge prompt.
    family = family_named(settings.model_name) if settings.model_name else None
    judges = _judges(settings, family, own)
    subjects = _subjects(settings, family, own.get("verdicts"))
    for subject in subjects:
        check_privacy(settings, subject.dataset, *judges)
    output = output_folder(
        settings, family.name if family else Path(judges[0].identity["model"]).name
    )
    if not settings.dry_run:
        folders.check_writable(output)
    verdicts, calls = run_to_end(_ask(judges, subjects, settings, output))
    if settings.dry_run:
        _show_cost(verdicts)
        return 0
    complete = [_finish(subject, judges, verdicts, settings, output) for subject in subjects]
    terminal.show(f"This audit made {calls} judge calls. Results are in {output / folders.AUDIT}")
    if not all(complete):
        raise RunStopped("The audit is incomplete. Its verdicts are saved: run it again to resume.")
    return 0


def _judges(settings: Settings, family: Family | None, own: Mapping[str, str]) -> list[Model]:
    first = participants.judge_model(settings, family)
    second = {k.removeprefix("second_"): v for k, v in own.items() if k.startswith("second_")}
    if not second:
        return [first]
    if "judge_model" not in second:
        raise SettingsError("A second judge needs --second_judge_model.")
    changes: Json = dict(second)
    if second.keys() & {"judge_model_type", "judge_base_url"}:
        # It runs elsewhere, so nothing of the first judge's endpoint may reach it.
        place = {"eval_datasets": settings.eval_datasets, "judge_model_type": "openai", **second}
        try:
            changes["judge_model_type"] = read_settings(place).judge_model_type
        except SettingsError as error:
            raise SettingsError(str(error).replace("--judge_", "--second_judge_")) from error
        unset = dict.fromkeys(["base_url", "api_key", "judge_base_url", "judge_api_key"])
        changes = unset | {"extra_body": {}, "extra_headers": {}} | changes
    if key := second.get("judge_api_key") or os.environ.get(SECOND_KEY):
        changes["judge_api_key"] = SecretStr(key)
    other = participants.judge_model(settings.model_copy(update=changes), family)
    if other.identity == first.identity:
        raise SettingsError("The second judge is the first one. Name another --second_judge_model.")
    return [first, other]


def _subjects(settings: Settings, family: Family | None, verdicts: str | None) -> list[Subject]:
    known = catalogue()
    benchmarks = [
        choice.make(Options(variant=choice.variant, columns=settings.columns))
        for entry in settings.eval_datasets
        for choice in choose(entry, known)
    ]
    replace_prompts(benchmarks, family.prompts if family else {}, settings.prompts, known)
    found = {benchmark: _subject(benchmark, settings, verdicts) for benchmark in benchmarks}
    subjects = [subject for subject in found.values() if subject]
    skipped = ", ".join(benchmark.name for benchmark, subject in found.items() if not subject)
    why = f"{skipped}: no item has a free-text gold answer that a judge marks against."
    if not subjects:
        raise SettingsError(f"There is nothing to audit in {why} Choose one such as VQA_RAD.")
    check_selection([subject.dataset for subject in subjects], settings)
    if skipped:
        terminal.say(f"Skipped {why}")
    return [subject for subject in subjects if subject.cases]


def _subject(benchmark: Benchmark, settings: Settings, verdicts: str | None) -> Subject | None:
    if verdicts and len(settings.eval_datasets) > 1:
        raise SettingsError("--verdicts belongs to one benchmark. Name only that one.")
    if not isinstance(benchmark, Questions):
        return None
    with tempfile.TemporaryDirectory(prefix="medgauge-") as scratch:
        whole = load(benchmark, settings.datasets_path or "hf", Path(scratch))
    # A judge sees no image, so an audit runs without the files.
    pool = [replace(s, images=()) for s in whole.samples if s.form in benchmark.judged_forms]
    if not pool:
        return None
    dataset = select(replace(whole, samples=pool), settings)
    cases = probe_cases(dataset.samples, pool, settings.seed)
    warnings = [f"Partial: {gap}." for gap in dataset.gaps]
    if verdicts:
        marked, unused = marked_cases(Path(verdicts).expanduser(), whole.samples, pool)
        cases += marked
        if unused:
            warnings.append(f"{unused} rows of --verdicts are unmarked or not free text: left out.")
    return Subject(dataset, benchmark, cases, warnings)


async def _ask(
    judges: Sequence[Model], subjects: Sequence[Subject], settings: Settings, output: Path
) -> tuple[list[Verdicts], int]:
    """One judge after the other, so that two local ones never share the memory."""
    store = CallStore(output / folders.CALLS)
    verdicts: list[Verdicts] = []
    calls = 0
    for judge in judges:
        stop = Stop(lambda reason: terminal.error(f"Stopping: {reason}"))
        gate = Gate(judge, settings.max_retries, stop)
        caller = Caller("judge", gate, store, replay_only=settings.dry_run)
        verdicts.append({})
        try:
            for subject in subjects:
                name, benchmark = subject.dataset.name, subject.benchmark
                limit, temperature = settings.judge_max_new_tokens, benchmark.judge_temperature
                sampling = Sampling(limit, temperature, seed=settings.seed)
                records = await judge_cases(name, benchmark, subject.cases, caller, sampling)
                verdicts[-1][name] = records
        finally:
            store.close()
            await judge.close()
        calls += caller.calls_made
    return verdicts, calls


def _show_cost(verdicts: Sequence[Verdicts]) -> None:
    for name in verdicts[0]:
        due = sum(record["correct"] is None for each in verdicts for record in each[name])
        terminal.show(f"{name}: the data is in order. Still to pay for: {due} judge calls.")


def _finish(
    subject: Subject,
    judges: Sequence[Model],
    verdicts: Sequence[Verdicts],
    settings: Settings,
    output: Path,
) -> bool:
    """Shows and saves one benchmark's audit, and says whether it is complete."""
    dataset = subject.dataset
    rows = case_rows(subject.cases, *(each[dataset.name] for each in verdicts))
    report = audit_report(rows, len(dataset.samples))
    report["warnings"] += subject.warnings
    report |= {
        "format": folders.FORMAT,
        "benchmark": dataset.name,
        "restricted": settings.restricted or subject.benchmark.restricted,
        "partial": bool(dataset.gaps),
        "data": dataset.provenance,
        "seed": settings.seed,
        "prompt": subject.benchmark.prompts["judge"],
        **dict(zip(("judge", "second_judge"), (j.identity for j in judges), strict=False)),
        "cases": rows,
    }
    show_audit(dataset.name, report)
    path = output / folders.AUDIT / f"{dataset.name}.json"
    # A mistyped key or address must not wipe out a good audit.
    if not path.exists() or any(row["accepted"] is not None for row in rows):
        write_json(path, report)
    return bool(report["complete"])
