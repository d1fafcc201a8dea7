"""From flags, variables and a config file to checked settings."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from medgauge.config.in_memory import NamedTable, entries_of
from medgauge.config.problems import problem, refusal
from medgauge.config.settings import Settings, setting_name
from medgauge.config.suites import suite_named
from medgauge.config.yaml_files import read_yaml
from medgauge.utils.errors import SettingsError
from medgauge.utils.types import Json
from medgauge.utils.types.records import JUDGE, MODEL, jurors

KEY_VARIABLES = {"api_key": "MEDGAUGE_API_KEY", "judge_api_key": "MEDGAUGE_JUDGE_API_KEY"}
JUDGE_FLAGS = (
    *("judge_model", "judge_model_type", "judge_base_url", "judge_max_new_tokens"),
    *("judge_input_price", "judge_output_price"),
)


def read_settings(given: Mapping[str, object]) -> Settings:
    """Flags win, then the key variables (eval.sh's key flags), `config` and `suite`."""
    keys = {name: os.environ.get(variable) for name, variable in KEY_VARIABLES.items()}
    values = tidy(keys) | tidy(given)
    values = config_of(values) | values
    values.pop("config", None)
    if values.pop("models", None) and "model_path" not in tidy(given):
        raise SettingsError("`models` names a study. In Python, run it with medgauge.study().")
    if suite := values.get("suite"):
        values = suite_named(str(suite)).settings | values
    if "roles" in values:
        values["roles"] = _roles(values["roles"], values.get("judge_api_key"))
    if entries := entries_of(values.get("eval_datasets")):
        values["eval_datasets"] = entries
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        problems = [problem(detail) for detail in error.errors()]
    else:
        problems = _conflicts(settings)
    if problems:
        raise refusal(problems)
    if not entries:
        return settings
    # Validation has made plain text of the tables' names.
    names = zip(entries, settings.eval_datasets, strict=True)
    kept = tuple(entry if isinstance(entry, NamedTable) else name for entry, name in names)
    return settings.model_copy(update={"eval_datasets": kept})


def config_of(given: Mapping[str, object]) -> dict[str, object]:
    return tidy(read_yaml(Path(str(given["config"])))) if "config" in given else {}


def tidy(values: Mapping[str, object]) -> dict[str, object]:
    """MedEvalKit's scripts pass "" and "None" for a setting that is not set."""
    trimmed = {setting_name(k): v.strip() if isinstance(v, str) else v for k, v in values.items()}
    unset = {
        key for key, v in trimmed.items() if v is None or (isinstance(v, str) and v in ("", "None"))
    }
    return {key: value for key, value in trimmed.items() if key not in unset}


def _roles(given: object, judge_key: object) -> dict[str, object]:
    try:
        roles = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        roles = None
    models = list(_seated(roles)) if isinstance(roles, Mapping) else None
    if models is None or not all(isinstance(model, Mapping) for _, model in models):
        raise SettingsError(
            "--roles should give each role the settings of one model, as in "
            '\'{"patient": {"model_path": "HuggingFaceTB/SmolLM2-135M-Instruct"}}\'. '
            "Only judge may have a list of them, which is a jury."
        )
    tidied: dict[str, object] = {}
    for role, model in models:
        if role in tidied:
            raise SettingsError(f"--roles names {role} twice. Keep one.")
        key = judge_key if role == JUDGE else os.environ.get(key_variable(role))
        tidied[role] = tidy({"api_key": key}) | tidy(model)
    return tidied


def _seated(roles: Mapping[str, Any]) -> Iterator[tuple[str, Json]]:
    """Each role with its model. Every juror is a role of its own."""
    for name, model in roles.items():
        role = str(name).strip()
        role = role.lower() if role.lower() in (JUDGE, MODEL) else role
        if role == JUDGE and isinstance(model, list | tuple) and model:
            yield role, model[0]
            yield from ((f"{JUDGE}_{seat}", juror) for seat, juror in enumerate(model[1:], 2))
        else:
            yield role, model


def key_variable(role: str) -> str:
    return f"MEDGAUGE_{role.upper()}_API_KEY"


def _asking_conflicts(settings: Settings) -> Iterator[str]:
    if settings.fewshot_from and "num_fewshot" not in settings.model_fields_set:
        yield "--fewshot_from needs --num_fewshot, which says how many of its rows to show."
    if settings.confidence == "votes" and settings.test_times < 2:
        yield "--confidence votes needs repeats. Add --test_times 5 and a --temperature."
    if settings.scoring != "generate" and settings.test_times > 1:
        yield "A log-likelihood is the same each time, so leave out --test_times."
    needs_a_model = {
        "--stress": settings.stress,
        "--test_times": settings.test_times > 1,
        f"--scoring {settings.scoring}": settings.scoring != "generate",
        "--confidence logprobs": settings.confidence == "logprobs",
    }
    for flag, given in needs_a_model.items():
        if given and settings.responses:
            yield f"--responses holds one written reply for each item, so leave out {flag}."


def _conflicts(settings: Settings) -> list[str]:
    problems = list(_asking_conflicts(settings))
    if settings.chunk_idx >= settings.num_chunks:
        problems.append(f"--chunk_idx counts from 0 to {settings.num_chunks - 1} (--num_chunks).")
    if settings.margin and (settings.num_chunks > 1 or settings.stress):
        problems.append("--margin goes with neither shards nor --stress. Use --limit.")
    if any(
        (model.input_price is None) != (model.output_price is None)
        for model in (settings, *settings.roles.values())
    ):
        problems.append("Give both --input_price and --output_price, or neither.")
    if (settings.judge_input_price is None) != (settings.judge_output_price is None):
        problems.append("Give both --judge_input_price and --judge_output_price, or neither.")
    if any(
        model.cached_input_price is not None and model.input_price is None
        for model in (settings, *settings.roles.values())
    ):
        problems.append("--cached_input_price needs --input_price and --output_price.")
    if settings.judge_model_type == "local" and settings.judge_base_url:
        problems.append("A local judge has no --judge_base_url. For a server, use the type openai.")
    if MODEL in settings.roles:
        problems.append("--roles is for the other models. Name the tested one with --model_path.")
    if jurors(settings.roles) and JUDGE not in settings.roles:
        problems.append("--roles has a juror and no judge. Give the jury as a list under judge.")
    if JUDGE in settings.roles and (both := settings.model_fields_set.intersection(JUDGE_FLAGS)):
        problems.append(f"--roles describes the judge, so leave out --{min(both)}.")
    return problems + [
        f"--roles: {role} needs a model_path or a model_name."
        for role, model in settings.roles.items()
        if not (model.model_path or model.model_name)
    ]
