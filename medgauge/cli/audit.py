"""The `audit` command: tests a judge on a benchmark's own items."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import SecretStr

from medgauge.analysis.judge_audit.subjects import subjects_of
from medgauge.analysis.judge_audit.types import Agreement, Audit, Findings
from medgauge.cli import terminal
from medgauge.cli.commands import MEND_FIRST, RESUME
from medgauge.cli.flags import Parser
from medgauge.cli.progress import ProgressBar
from medgauge.config.reading import read_settings
from medgauge.config.settings import Settings
from medgauge.metrics.scores import Score
from medgauge.models.families import Family, family_named
from medgauge.planning import participants
from medgauge.planning.datasets import choices_of, make_benchmarks
from medgauge.planning.discovery import catalogue
from medgauge.planning.folders import folders_named, short_name
from medgauge.planning.participants import Participant
from medgauge.planning.privacy import check_privacy, restrict
from medgauge.results.layout import AUDIT
from medgauge.results.writing import check_writable
from medgauge.running.evaluation import restrict_folder
from medgauge.running.judge_audit import SECOND, ask_judges, save_audit
from medgauge.running.jury import jury_name
from medgauge.utils.blocking import run_to_end
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.io.hub import turn_off_telemetry
from medgauge.utils.types.records import JUDGE

SECOND_KEY = "MEDGAUGE_SECOND_JUDGE_API_KEY"
OWN_FLAGS = {
    "verdicts": (
        "FILE",
        "A table of your own verdicts, with the columns id, response and verdict, and for a "
        "rubric or for entailment also criterion or statement.",
    ),
    "second_judge_model": (
        "TEXT",
        "A second judge, to measure agreement with. It runs where the first does, unless its type "
        "or endpoint is given.",
    ),
    "second_judge_model_type": ("TEXT", "Where the second judge runs, as for --judge_model_type."),
    "second_judge_base_url": ("TEXT", "Its own endpoint, which gets its own key and no other."),
    "second_judge_api_key": ("KEY", f"Its own key, or {SECOND_KEY}."),
}


def parser() -> Parser:
    made = Parser("audit", "Tests a judge on a benchmark's own items. No tested model runs.")
    for flag, (value, text) in OWN_FLAGS.items():
        made.add_argument(f"--{flag}", metavar=value, help=text)
    made.add_settings()
    return made


def main(arguments: Sequence[str]) -> int:
    given = parser().values(arguments)
    own = {flag: str(value) for flag in OWN_FLAGS if (value := given.pop(flag, None))}
    settings = read_settings(given | {"use_llm_judge": True})
    known = catalogue()
    choices = choices_of(settings, known)
    if settings.stress or settings.num_chunks > 1:
        raise SettingsError("An audit takes neither --stress nor --num_chunks. Leave them out.")
    if settings.max_cost is not None or any(
        each.batch_api for each in (settings, *settings.roles.values())
    ):
        raise SettingsError("An audit takes neither --batch_api nor --max_cost. Use --limit.")
    turn_off_telemetry()
    participants.choose_gpus(settings)

    # The tested model's family decides whose key --api_key is, and may bring a judge prompt.
    family = family_named(settings.model_name) if settings.model_name else None
    judges = _judges(settings, family, own)
    benchmarks = make_benchmarks(choices, settings, family, known)
    subjects = subjects_of(benchmarks, settings, own.get("verdicts"))
    judge_name = Path(str(judges[JUDGE].model.identity["model"])).name
    # No tested model is opened, so whatever any model of its name has restricted stays so.
    short = short_name(settings, family.name if family else judge_name)
    output, *others = folders_named(settings.output_path, short)
    audited = (subject.dataset.benchmark for subject in subjects)
    restriction = restrict(audited, [output, *others], flag=settings.restricted)
    for subject in subjects:
        check_privacy(settings, subject.dataset, *(judge.model for judge in judges.values()))
    if not settings.dry_run:
        check_writable(output)
        restrict_folder(output, restriction)

    asking = ask_judges(judges, subjects, settings, output, ProgressBar)
    verdicts, calls, rerun_may_help = run_to_end(asking)
    if settings.dry_run:
        for name in verdicts[JUDGE]:
            due = sum(row["correct"] is None for each in verdicts.values() for row in each[name])
            terminal.show(f"{name}: the data is in order. Still to pay for: {due} judge calls.")
        return 0
    audits = [save_audit(subject, judges, verdicts, settings, output) for subject in subjects]
    for audit in audits:
        _show(audit)
    terminal.show(f"This audit made {calls} judge calls. Results are in {output / AUDIT}")
    if not all(audit["complete"] for audit in audits):
        raise RunStopped(f"The audit is incomplete. {RESUME if rerun_may_help else MEND_FIRST}")
    return 0


def _judges(
    settings: Settings, family: Family | None, own: Mapping[str, str]
) -> dict[str, Participant]:
    jury = participants.jury(settings, family)
    second = {k.removeprefix("second_"): v for k, v in own.items() if k.startswith("second_")}
    if not second:
        return jury
    if "judge_model" not in second:
        raise SettingsError("A second judge needs --second_judge_model.")
    changes: dict[str, object] = {**second, "roles": {}}
    elsewhere = second.keys() & {"judge_model_type", "judge_base_url"}
    if "judge" in settings.roles and not elsewhere:
        raise SettingsError(
            "Say where the second judge runs, with --second_judge_base_url or its type."
        )
    if elsewhere:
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
    if other.model.identity == jury[JUDGE].model.identity:
        raise SettingsError("The second judge is the first one. Name another --second_judge_model.")
    return jury | {SECOND: other}


def _show(report: Audit) -> None:
    name = report["benchmark"]
    results = {True: "pass", False: "FAIL", None: "-"}
    jurors = report.get("jurors", {}).values()
    models = [str(each["judge"]["model"]) for each in jurors]
    who = jury_name(models) if jurors else f"the judge {report['judge']['model']}"
    terminal.show(f"{name}: audit of {who}", "bold")
    terminal.show_table(
        ["Probe", "Counts", "Errors", "Rate (95% interval)", "Skipped", "No verdict", "Result"],
        (
            [
                *(probe, p["counts"].replace("_", " "), f"{p['errors']} of {p['n']}", _figure(p)),
                *(str(p["skipped"]), str(p["unjudged"]), results[p["passed"]]),
            ]
            for probe, p in report["probes"].items()
        ),
    )
    terminal.show(f"{name}: over all probes, {_rates(report)}.")
    second = str(report.get("second_judge", {}).get("model"))
    others = {SECOND: second, "verdicts": "your verdicts", "annotators": "the annotators"}
    for key, agreement in report["agreement"].items():
        other = next(other for other in others if key.startswith(other))
        about = key.removeprefix(other).replace("_", " on ", 1)
        rates = "" if other == SECOND else f"; {_rates(agreement)}"
        terminal.show(f"{name}: {_kappa(others[other] + about, agreement['kappa'])}{rates}.")
    for model, juror in zip(models, jurors, strict=True):
        terminal.show(f"{name}: {model} alone has {_rates(juror)}. {juror['sentence']}")
    for warning in report["warnings"]:
        terminal.show(f"{name}: {warning}", "yellow")
    terminal.show(f"{name}: {report['sentence']}", "green" if report["passed"] else "bold red")


def _kappa(other: str, kappa: Score) -> str:
    return f"kappa with {other} {_figure(kappa)}, on {kappa['n']} answers"


def _rates(part: Findings | Agreement) -> str:
    accepts, rejects = _figure(part["false_accepts"]), _figure(part["false_rejects"])
    return f"false accepts {accepts} and false rejects {rejects}"


def _figure(estimate: Score) -> str:
    if estimate["value"] is None:
        return "undefined"
    return f"{estimate['value']:.3f} ({estimate['low']:.3f} to {estimate['high']:.3f})"
