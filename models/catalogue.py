"""From the names that a user gave to a model."""

import pkgutil
from collections.abc import Collection
from dataclasses import fields

from medgauge.models.base import EngineOptions, Model, ModelSpec
from medgauge.models.families import Family, family_behind_api, family_named, family_of_type
from medgauge.models.local.checkpoints import find_checkpoint
from medgauge.utils.errors import SettingsError
from medgauge.utils.extras import require_local

# By import path, so that an API run never imports torch.
ENGINES = {
    "constant": "medgauge.models.custom.constant:ConstantModel",
    "function": "medgauge.models.custom.function:FunctionModel",
    "open_clip": "medgauge.models.clip.engine:ClipModel",
    "openai": "medgauge.models.api.engine:OpenAIModel",
    "transformers": "medgauge.models.hf.engine:TransformersModel",
    "vllm": "medgauge.models.vllm.engine:VllmModel",
}


def family_of(spec: ModelSpec) -> Family:
    if spec.name:
        family = family_named(spec.name)
        return family_behind_api(family, spec.path or "") if family.provider else family
    if spec.function:
        return Family("function", ["function"], tested="")
    checkpoint = find_checkpoint(spec.path or "")
    return family_of_type(checkpoint.model_type, checkpoint.path)


def engine_of(spec: ModelSpec, family: Family) -> str:
    if spec.function:
        return "function"
    # MedEvalKit's scripts pass --use_vllm for every model, even where no checkpoint runs.
    no_checkpoint = "constant" in family.engines or (family.provider and not family.served)
    if not spec.use_vllm or no_checkpoint:
        return family.engines[0]
    if "vllm" not in family.engines:
        raise SettingsError(f"vLLM cannot run {family.name}. Leave out --use_vllm.")
    return "vllm"


def open_model(spec: ModelSpec, family: Family) -> Model:
    engine = engine_of(spec, family)
    if family.served and engine == "openai" and not spec.base_url:
        raise SettingsError(family.how_to_serve)
    if engine not in ("constant", "function") and not spec.path:
        example = f", such as {family.checkpoint}" if family.checkpoint else ""
        raise SettingsError(f"{family.name} needs --model_path{example}.")
    if engine in ("open_clip", "transformers", "vllm"):
        require_local("A local model")
    kind = pkgutil.resolve_name(ENGINES[engine])
    check_options(spec.options, engine, kind.honours)
    model: Model = kind(spec, family)
    return model


def check_options(options: EngineOptions, engine: str, honours: Collection[str]) -> None:
    # An engine that has no plain text takes turns, which is all that `True` asks for.
    defaults = EngineOptions(chat_template=options.chat_template or None)
    for name in (option.name for option in fields(EngineOptions)):
        if getattr(options, name) != getattr(defaults, name) and name not in honours:
            raise SettingsError(f"The {engine} engine cannot honour --{name}. Leave it out.")
