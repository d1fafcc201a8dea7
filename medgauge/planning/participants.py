"""From the settings to the tested model, the judge and the other roles."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from medgauge.config.settings import ModelSettings, Settings
from medgauge.models.base import EngineOptions, Model, ModelFunction, ModelSpec
from medgauge.models.catalogue import check_options, engine_of, family_of, open_model
from medgauge.models.custom.file import FileModel, family_for, find_file
from medgauge.models.families import Family
from medgauge.utils.errors import SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.types.records import JUDGE

log = logging.getLogger(__name__)

DEFAULT_JUDGE = "gpt-4.1-2025-04-14"
VLLM_OPTIONS = ("tensor_parallel_size", "gpu_memory_utilization", "max_model_len", "engine_args")


@dataclass(frozen=True)
class Participant:
    """The model that plays a role, and how it is asked."""

    model: Model
    settings: ModelSettings


def choose_gpus(settings: Settings) -> None:
    """CUDA offers no other way than its variable, which it reads once."""
    wanted = ",".join(settings.cuda_visible_devices)
    if not wanted or wanted == os.environ.get("CUDA_VISIBLE_DEVICES"):
        return
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        raise SettingsError("CUDA has started, so cuda_visible_devices comes too late. Use device.")
    os.environ["CUDA_VISIBLE_DEVICES"] = wanted


def tested_model(settings: Settings, function: ModelFunction | None) -> tuple[Participant, Family]:
    is_api = settings.model_name or _judge_shares_endpoint(settings)
    if settings.scheduler and settings.cuda_visible_devices:
        raise SettingsError("With --scheduler, set CUDA_VISIBLE_DEVICES where each worker starts.")
    spec = replace(_spec(settings, settings.model_name, settings.model_path), function=function)
    model, family = _open(spec, settings, partial(_meant_for_the_judge, settings))
    if settings.base_url and not is_api:
        raise SettingsError("Nothing would use --base_url. For an API, add --model_name OpenAI.")
    return Participant(model, settings), family


def role_model(role: str, settings: ModelSettings) -> Participant:
    """Nothing of the tested model's settings reaches it, and its own endpoint gets no usual key."""
    spec = replace(
        _spec(settings, settings.model_name, settings.model_path),
        ambient_key=not settings.base_url,
        key_flag=f"api_key under {role} in --roles",
    )
    try:
        if settings.base_url and not settings.model_name:
            raise SettingsError("Nothing would use base_url. For an API, add model_name OpenAI.")
        model, _ = _open(spec, settings, lambda family: ())
    except SettingsError as error:
        raise SettingsError(f"--roles, {role}: {error}") from error
    return Participant(model, settings)


def _open(
    spec: ModelSpec, settings: ModelSettings, not_its_own: Callable[[Family], Iterable[str]]
) -> tuple[Model, Family]:
    file = find_file(spec.name) if spec.name and not spec.function else None
    family = family_for(file) if file else family_of(spec)
    names = {option.name for option in fields(EngineOptions)}.difference(not_its_own(family))
    if family.provider or file or spec.function:
        # Here --max_pixels describes someone else's resizing, which only a benchmark may need.
        names.remove("max_pixels")
    make = partial(_file_model, file=file) if file else partial(open_model, family=family)
    return _placed(make, replace(spec, options=_options(settings, names)), family, settings), family


def _file_model(spec: ModelSpec, file: Path) -> Model:
    check_options(spec.options, family_for(file).engines[0], ())
    return FileModel(spec, file)


def _placed(
    make: Callable[[ModelSpec], Model], spec: ModelSpec, family: Family, settings: ModelSettings
) -> Model:
    """In this process, or as replicas."""
    if settings.data_parallel_size == 1 and not settings.scheduler:
        return make(spec)
    flag = "--scheduler" if settings.scheduler else "--data_parallel_size"
    if family.provider and engine_of(spec, family) == "openai":
        raise SettingsError(f"{flag} copies a model, and this one is an API. Use --concurrency.")
    if os.name != "posix":
        raise SettingsError(f"{flag} needs Linux or macOS. Use --num_chunks.")
    require_extra("distributed", "cluster", flag)
    from medgauge.models.replicas.engine import Placement, Replicas

    where = Placement(settings.data_parallel_size, settings.scheduler, log.info)
    return Replicas(make, spec, where)


def _meant_for_the_judge(settings: Settings, family: Family) -> Iterator[str]:
    """The engine options that the tested model has no use for, and a judge by flags has."""
    if not family.provider and _judge_shares_endpoint(settings):
        yield from ("extra_body", "extra_headers")
    local_judge = settings.use_llm_judge and settings.judge_model_type == "local"
    if settings.use_vllm and local_judge and "vllm" not in family.engines:
        yield from VLLM_OPTIONS


def judge_model(settings: Settings, tested: Family | None) -> Participant:
    if JUDGE in settings.roles:
        return role_model(JUDGE, settings.roles[JUDGE])
    own = ModelSettings(
        max_new_tokens=settings.judge_max_new_tokens, max_retries=settings.max_retries
    )
    return Participant(_judge_by_flags(settings, tested), own)


def _judge_by_flags(settings: Settings, tested: Family | None) -> Model:
    kind = settings.judge_model_type
    path = settings.judge_model or (DEFAULT_JUDGE if kind == "openai" else None)
    if not path:
        raise SettingsError(f"A judge of the type {kind} needs --judge_model.")
    if kind == "local":
        names = {"trust_remote_code", *(VLLM_OPTIONS if settings.use_vllm else ["device"])}
        if tested and "vllm" in tested.engines:
            names.discard("engine_args")  # They describe the tested checkpoint.
        spec = ModelSpec(None, path, options=_options(settings, names), use_vllm=settings.use_vllm)
    else:
        spec = _api_judge(settings, path, tested.provider if tested else None)
    return open_model(spec, family_of(spec))


def _api_judge(settings: Settings, path: str, tested_provider: str | None) -> ModelSpec:
    """The judge gets the model's key and headers only where it shares the model's endpoint."""
    kind = settings.judge_model_type
    spec = _spec(settings, kind, path)
    own = replace(spec, api_key=_reveal(settings.judge_api_key), key_flag="--judge_api_key")
    if settings.judge_base_url:
        return replace(own, base_url=settings.judge_base_url, ambient_key=False)
    if not settings.base_url and tested_provider not in (None, kind):
        return own
    if settings.base_url and tested_provider and own.api_key:
        raise SettingsError(
            "--judge_api_key would go to the model's --base_url. Say where it belongs with "
            "--judge_base_url."
        )
    if settings.base_url and tested_provider and not settings.judge_model:
        log.warning(
            "Warning: the judge %s is asked at the model's own --base_url. A server that "
            "ignores model ids would judge itself. Set --judge_base_url, or --judge_model.",
            path,
        )
    body = {} if tested_provider else settings.extra_body
    options = EngineOptions(extra_body=body, extra_headers=settings.extra_headers)
    return replace(own if own.api_key else spec, options=options)


def _judge_shares_endpoint(settings: Settings) -> bool:
    by_api = settings.use_llm_judge and settings.judge_model_type != "local"
    return by_api and not settings.judge_base_url and JUDGE not in settings.roles


def _spec(settings: ModelSettings, name: str | None, path: str | None) -> ModelSpec:
    return ModelSpec(
        name,
        path,
        base_url=settings.base_url,
        api_key=_reveal(settings.api_key),
        concurrency=settings.concurrency,
        timeout=settings.timeout,
        use_vllm=settings.use_vllm,
    )


def _options(settings: ModelSettings, names: set[str]) -> EngineOptions:
    return EngineOptions(**{name: getattr(settings, name) for name in names})


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
