"""From the settings to the tested model, the judge and the other roles."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path

from pydantic import SecretStr

from medgauge.config.settings import Generation, ModelSettings, Settings
from medgauge.models.api.engine import OpenAIModel
from medgauge.models.base import EngineOptions, Model, ModelFunction, ModelSpec
from medgauge.models.catalogue import check_options, engine_of, family_of, open_model
from medgauge.models.custom import given
from medgauge.models.custom.file import FileModel, family_for, find_file
from medgauge.models.families import Family
from medgauge.planning import default_judge
from medgauge.planning.responses import Responses
from medgauge.utils.errors import SettingsError
from medgauge.utils.extras import require_extra, require_local
from medgauge.utils.types import JsonValue
from medgauge.utils.types.records import JUDGE, jurors

log = logging.getLogger(__name__)

VLLM_OPTIONS = ("tensor_parallel_size", "gpu_memory_utilization", "max_model_len", "engine_args")


@dataclass(frozen=True)
class Participant:
    """The model that plays a role, and how it is asked."""

    model: Model
    settings: ModelSettings
    max_pixels: int | None = None
    """To which its images are shrunk. A local engine leaves that to its processor."""
    may_raise_limit: bool = False
    """Whether its token limit is a default, which the user has not chosen."""
    former: "Participant | None" = None
    """The default judge that this one has replaced."""


def _participant(model: Model, settings: ModelSettings, *, own_limit: bool) -> Participant:
    if not isinstance(model, OpenAIModel):
        return Participant(model, settings, None, not own_limit)
    own_limit |= model.parameters.has_own_limit
    return Participant(model, settings, settings.max_pixels, not own_limit)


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
    return _participant(model, settings, own_limit=bool(settings.max_new_tokens)), family


def given_replies(settings: Settings, table: Responses, name: str) -> tuple[Participant, Family]:
    """In place of the tested model. `name` serves where the user has given none."""
    if settings.base_url and not _judge_shares_endpoint(settings):
        raise SettingsError("No model is asked, so nothing would use --base_url. Leave it out.")
    named = settings.model_path or settings.model_name
    family = Family(Path(named).name if named else Path(name).stem, [given.ENGINE], tested="")
    model = given.GivenReplies(named or name, table.replies, table.digest)
    model.plain_text = settings.chat_template is False
    return Participant(model, settings), family


def role_model(role: str, settings: ModelSettings) -> Participant:
    """Nothing of the tested model's settings reaches it, and its own endpoint gets no usual key."""
    spec = replace(
        _spec(settings, settings.model_name, settings.model_path),
        ambient_key=not settings.base_url,
        key_flag=f"api_key under {role} in --roles",
        flag_form=f"{{}} under {role} in --roles",
    )
    try:
        if settings.base_url and not settings.model_name:
            raise SettingsError("Nothing would use base_url. For an API, add model_name OpenAI.")
        model, _ = _open(spec, settings, lambda family: ())
    except SettingsError as error:
        raise SettingsError(f"--roles, {role}: {error}") from error
    return _participant(model, settings, own_limit=bool(settings.max_new_tokens))


def _open(
    spec: ModelSpec, settings: ModelSettings, not_its_own: Callable[[Family], Iterable[str]]
) -> tuple[Model, Family]:
    file = find_file(spec.name) if spec.name and not spec.function else None
    family = family_for(file) if file else family_of(spec)
    names = {option.name for option in fields(EngineOptions)}.difference(not_its_own(family))
    if family.provider or file or spec.function:
        # These have no processor of ours to give it to.
        names.remove("max_pixels")
    make = partial(_file_model, file=file) if file else partial(open_model, family=family)
    return _placed(make, replace(spec, options=_options(settings, names)), family, settings), family


def _file_model(spec: ModelSpec, file: Path) -> Model:
    check_options(spec.options, family_for(file).engines[0], FileModel.honours)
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
    require_local(flag)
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


def jury(settings: Settings, tested: Family | None) -> dict[str, Participant]:
    """The judge and any further jurors, by role."""
    seated = {JUDGE: judge_model(settings, tested)}
    for role in (role for role in jurors(settings.roles) if role != JUDGE):
        own, first = settings.roles[role], settings.roles[JUDGE]
        if not own.api_key and (own.model_name, own.base_url) == (first.model_name, first.base_url):
            own = own.model_copy(update={"api_key": first.api_key})
        juror = role_model(role, own)
        if twin := next((r for r, other in seated.items() if _is_twin(juror, other)), None):
            raise SettingsError(
                f"--roles: the jurors {twin} and {role} are one model with the same settings, so "
                "their agreement would mean nothing. Leave one out, or name another model."
            )
        seated[role] = juror
    return seated


def _is_twin(a: Participant, b: Participant) -> bool:
    asked = (getattr(a.settings, n) == getattr(b.settings, n) for n in Generation.model_fields)
    return a.model.identity == b.model.identity and all(asked)


def judge_model(settings: Settings, tested: Family | None) -> Participant:
    if JUDGE in settings.roles:
        _refuse_api_flags(settings, "--roles describes the judge")
        return role_model(JUDGE, settings.roles[JUDGE])
    if settings.judge_model or settings.judge_model_type != "openai":
        return _judge(settings, tested, settings.judge_model, {})
    default, first = default_judge.announced(), default_judge.FIRST
    judge = _judge(settings, tested, default.model, default.extra_body)
    if settings.base_url and tested and tested.provider and not settings.judge_base_url:
        log.warning(
            "Warning: the judge %s is asked at the model's own --base_url. A server that "
            "ignores model ids would judge itself. Set --judge_base_url, or --judge_model.",
            default.model,
        )
    if default is first:
        return judge
    return replace(judge, former=_judge(settings, tested, first.model, first.extra_body))


def _judge(
    settings: Settings, tested: Family | None, path: str | None, body: Mapping[str, JsonValue]
) -> Participant:
    """`body` is what this judge needs in each request, unless the user says otherwise."""
    if not path:
        raise SettingsError(f"A judge of the type {settings.judge_model_type} needs --judge_model.")
    if settings.judge_model_type == "local":
        spec = _local_judge(settings, path, tested)
    else:
        spec = _api_judge(settings, path, tested.provider if tested else None)
        options = replace(spec.options, extra_body={**body, **spec.options.extra_body})
        spec = replace(spec, options=options)
    own = ModelSettings(
        max_new_tokens=settings.judge_max_new_tokens,
        max_retries=settings.max_retries,
        max_pixels=settings.judge_max_pixels,
        input_price=settings.judge_input_price,
        output_price=settings.judge_output_price,
    )
    own_limit = "judge_max_new_tokens" in settings.model_fields_set
    return _participant(open_model(spec, family_of(spec)), own, own_limit=own_limit)


def _refuse_api_flags(settings: Settings, why: str) -> None:
    for name in ("judge_extra_body", "judge_extra_headers", "judge_max_pixels"):
        if getattr(settings, name):
            raise SettingsError(f"{why}, so leave out --{name}.")


def _local_judge(settings: Settings, path: str, tested: Family | None) -> ModelSpec:
    _refuse_api_flags(settings, "A local judge is not an API")
    names = {"trust_remote_code", *(VLLM_OPTIONS if settings.use_vllm else ["device"])}
    if tested and "vllm" in tested.engines:
        names.discard("engine_args")  # They describe the tested checkpoint.
    return ModelSpec(None, path, options=_options(settings, names), use_vllm=settings.use_vllm)


def _api_judge(settings: Settings, path: str, tested_provider: str | None) -> ModelSpec:
    """The judge gets the model's key and headers only where it shares the model's endpoint."""
    kind = settings.judge_model_type
    body, headers = settings.judge_extra_body, settings.judge_extra_headers
    options = EngineOptions(extra_body=body, extra_headers=headers)
    spec = replace(_spec(settings, kind, path), options=options, flag_form="--judge_{}")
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
    options = EngineOptions(
        extra_body=({} if tested_provider else settings.extra_body) | body,
        extra_headers=settings.extra_headers | headers,
    )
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
