"""Which models are paid for, which are asked in batch jobs, and when neither can be honoured."""

from collections.abc import Iterable, Mapping

from medgauge.calls.cost import Prices
from medgauge.config.settings import Settings
from medgauge.models.api.engine import OpenAIModel
from medgauge.planning.loading import Dataset
from medgauge.planning.participants import Participant
from medgauge.utils.errors import SettingsError
from medgauge.utils.types.records import JUDGE, MODEL

Everyone = Mapping[str, Participant]


def prices_of(who: Participant) -> Prices | None:
    own = who.settings
    if own.input_price is None or own.output_price is None:
        return None
    cached = own.input_price if own.cached_input_price is None else own.cached_input_price
    return Prices(own.input_price, own.output_price, cached)


def batched_roles(settings: Settings, everyone: Everyone) -> dict[str, OpenAIModel]:
    """--batch_api covers each role at an API, unless that role's own settings say otherwise."""

    def wanted(who: Participant) -> bool:
        says = "batch_api" in who.settings.model_fields_set
        return (who.settings if says else settings).batch_api

    return {
        role: who.model
        for role, who in everyone.items()
        if isinstance(who.model, OpenAIModel) and wanted(who)
    }


def batched_models(settings: Settings, everyone: Everyone) -> list[OpenAIModel]:
    return list(dict.fromkeys(batched_roles(settings, everyone).values()))


def check_spending(settings: Settings, casts: Iterable[tuple[Dataset, Everyone]]) -> None:
    """`casts` are the benchmarks, each with the models that take part in it."""
    everyone: dict[str, Participant] = {}
    for dataset, roles in casts:
        everyone |= roles
        _check_batched(settings, dataset, batched_roles(settings, roles))
    wanted = settings.batch_api or any(who.settings.batch_api for who in everyone.values())
    if everyone and wanted and not batched_roles(settings, everyone):
        raise SettingsError("No model here is at an API, so leave out --batch_api.")
    if everyone and settings.max_cost is not None:
        _check_prices(settings, everyone)


def _check_batched(settings: Settings, dataset: Dataset, models: Mapping[str, OpenAIModel]) -> None:
    if models and (settings.restricted or dataset.benchmark.restricted):
        raise SettingsError(
            f"{dataset.name} is restricted, and a batch job is stored at the provider, which may "
            "process it in any region. Leave out --batch_api."
        )
    if models and settings.num_chunks > 1:
        raise SettingsError("One process submits all the batch jobs, so leave out --num_chunks.")
    if MODEL in models and "loglikelihoods" in dataset.benchmark.model_needs:
        raise SettingsError("A batch job gives no log-likelihoods. Leave out --batch_api.")
    for role, model in models.items():
        if not model.takes_batches:
            raise SettingsError(
                f"The {role}, {model.identity['model']}, takes no batch jobs, which need OpenAI's "
                "Batch API and its chat route. Leave out --batch_api, or set batch_api only for "
                "the roles in --roles whose provider takes them."
            )


def _check_prices(settings: Settings, everyone: Everyone) -> None:
    for role, who in everyone.items():
        if isinstance(who.model, OpenAIModel) and not prices_of(who):
            flags = "--input_price and --output_price"
            if role != MODEL:
                entry = role if role in settings.roles else JUDGE
                flags = "--judge_input_price and --judge_output_price"
                if entry in settings.roles:
                    flags = f"input_price and output_price under {entry} in --roles"
            raise SettingsError(
                f"--max_cost needs the prices of the {role}. Give {flags}, as 0 if it is free."
            )
    if not any(map(prices_of, everyone.values())):
        raise SettingsError("--max_cost needs prices. Give --input_price and --output_price.")
