"""From the settings to the model and the judge."""

import os
import sys
from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from medgauge.cli import terminal
from medgauge.config.settings import Settings
from medgauge.models.base import EngineOptions, Model, ModelFunction, ModelSpec
from medgauge.models.catalogue import check_options, engine_of, family_of, open_model
from medgauge.models.custom import file as own_models
from medgauge.models.families import Family
from medgauge.utils.errors import SettingsError
from medgauge.utils.extras import require_extra
from medgauge.utils.types import Json

DEFAULT_JUDGE = "gpt-4.1-2025-04-14"
VLLM_OPTIONS = ("tensor_parallel_size", "gpu_memory_utilization", "max_model_len", "engine_args")


def choose_gpus(settings: Settings) -> None:
    """CUDA offers no other way than its variable, which it reads once."""
    wanted = ",".join(settings.cuda_visible_devices)
    if not wanted or wanted == os.environ.get("CUDA_VISIBLE_DEVICES"):
        return
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        raise SettingsError("CUDA has started, so cuda_visible_devices comes too late. Use device.")
    os.environ["CUDA_VISIBLE_DEVICES"] = wanted


def tested_model(settings: Settings, function: ModelFunction | None) -> tuple[Model, Family]:
    spec = _spec(settings, settings.model_name, settings.model_path, EngineOptions())
    spec = replace(spec, function=function)
    file = own_models.find_file(spec.name) if spec.name and not function else None
    family = own_models.family_for(file) if file else family_of(spec)
    spec = replace(spec, options=_tested_options(settings, family, own=bool(file or function)))
    if file:
        return _placed(partial(_file_model, file=file), spec, family, settings), family
    if settings.base_url and not (settings.model_name or _judge_shares_endpoint(settings)):
        raise SettingsError("Nothing would use --base_url. For an API, add --model_name OpenAI.")
    return _placed(partial(open_model, family=family), spec, family, settings), family


def _file_model(spec: ModelSpec, file: Path) -> Model:
    check_options(spec.options, own_models.family_for(file).engines[0], ())
    return own_models.FileModel(spec, file)


def _placed(
    make: Callable[[ModelSpec], Model], spec: ModelSpec, family: Family, settings: Settings
) -> Model:
    """In this process, or as replicas."""
    if settings.data_parallel_size == 1 and not settings.scheduler:
        return make(spec)
    flag = "--scheduler" if settings.scheduler else "--data_parallel_size"
    if family.provider and engine_of(spec, family) == "openai":
        raise SettingsError(f"{flag} copies a model, and this one is an API. Use --concurrency.")
    if settings.scheduler and settings.cuda_visible_devices:
        raise SettingsError("With --scheduler, set CUDA_VISIBLE_DEVICES where each worker starts.")
    if os.name != "posix":
        raise SettingsError(f"{flag} needs Linux or macOS. Use --num_chunks.")
    require_extra("distributed", "cluster", flag)
    from medgauge.models.replicas.engine import Placement, Replicas

    where = Placement(settings.data_parallel_size, settings.scheduler, terminal.say)
    return Replicas(make, spec, where)


def _tested_options(settings: Settings, family: Family, *, own: bool) -> EngineOptions:
    """All that are given, but those that are meant for something else."""
    names = {option.name for option in fields(EngineOptions)}
    if family.provider or own:
        # Here --max_pixels describes someone else's resizing, which only the point reader needs.
        names.remove("max_pixels")
    if not family.provider and _judge_shares_endpoint(settings):
        names -= {"extra_body", "extra_headers"}
    local_judge = settings.use_llm_judge and settings.judge_model_type == "local"
    if settings.use_vllm and local_judge and "vllm" not in family.engines:
        names -= set(VLLM_OPTIONS)
    return _options(settings, names)


def judge_model(settings: Settings, tested: Family | None) -> Model:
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
    spec = _spec(settings, kind, path, EngineOptions())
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
        terminal.say(
            f"Warning: the judge {path} is asked at the model's own --base_url. A server that "
            "ignores model ids would judge itself. Set --judge_base_url, or --judge_model.",
            "yellow",
        )
    body = {} if tested_provider else settings.extra_body
    options = EngineOptions(extra_body=body, extra_headers=settings.extra_headers)
    return replace(own if own.api_key else spec, options=options)


def _judge_shares_endpoint(settings: Settings) -> bool:
    by_api = settings.use_llm_judge and settings.judge_model_type != "local"
    return by_api and not settings.judge_base_url


def _spec(
    settings: Settings, name: str | None, path: str | None, options: EngineOptions
) -> ModelSpec:
    return ModelSpec(
        name,
        path,
        base_url=settings.base_url,
        api_key=_reveal(settings.api_key),
        concurrency=settings.concurrency,
        timeout=settings.timeout,
        options=options,
        use_vllm=settings.use_vllm,
    )


def _options(settings: Settings, names: set[str]) -> EngineOptions:
    given: Json = {name: getattr(settings, name) for name in names}
    return EngineOptions(**given)


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
