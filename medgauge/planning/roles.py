"""What several roles need of a plan: one copy of each checkpoint, and memory for all at once."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from medgauge.benchmarks import Benchmark
from medgauge.config.settings import Settings
from medgauge.models.base import Model
from medgauge.models.local import memory
from medgauge.planning.participants import Participant
from medgauge.utils.errors import SettingsError
from medgauge.utils.types.records import JUDGE

GB = 1e9


def with_judge_named(settings: Settings, kinds: Iterable[type[Benchmark]]) -> Settings:
    """--roles may call the judge what a benchmark's authors call it."""
    for name in {kind.judge_alias for kind in kinds}.intersection(settings.roles):
        if JUDGE in settings.roles or settings.judge_model:
            raise SettingsError(
                f"The {name} is the judge, and both are named. Keep one, and name each other "
                "role's model in --roles."
            )
        roles = {JUDGE if role == name else role: who for role, who in settings.roles.items()}
        settings = settings.model_copy(update={"roles": roles})
    return settings


def sharing_weights(everyone: Mapping[str, Participant]) -> dict[str, Participant]:
    """Roles whose local models give the same replies get one model. Each keeps its sampling."""
    shared: dict[str, Participant] = {}
    for role, who in everyone.items():
        twin = next((other for other in shared.values() if _can_serve(other, who)), None)
        shared[role] = replace(who, model=twin.model) if twin else who
    return shared


def _can_serve(first: Participant, later: Participant) -> bool:
    """A role that is given a place of its own keeps it."""
    if not (first.model.holds_weights and later.model.holds_weights):
        return False
    place = later.settings.model_fields_set & {"device", "data_parallel_size", "scheduler"}
    together = all(getattr(first.settings, name) == getattr(later.settings, name) for name in place)
    return together and first.model.identity == later.model.identity


def check_memory(everyone: Mapping[str, Participant], at_once: Collection[Model]) -> None:
    """One model alone is left to its engine, which can offload it."""
    local = [model for model in at_once if model.holds_weights]
    needs = {model: need for model in local if len(local) > 1 and (need := model.footprint())}
    for devices in dict.fromkeys(need.devices for need in needs.values()):
        there = {m: need.size for m, need in needs.items() if set(need.devices) <= set(devices)}
        free = sum(map(memory.free_bytes, devices))
        if len(there) > 1 and sum(there.values()) > free:
            each = "; ".join(
                f"the {' and '.join(role for role, who in everyone.items() if who.model is model)} "
                f"({model.identity['model']}) {size / GB:.1f} GB"
                for model, size in there.items()
            )
            raise SettingsError(
                f"These local models take turns, so they must fit in memory together: {each}. "
                f"Only {free / GB:.1f} GB is free on {', '.join(devices)}. {_advice(there)}"
            )


def _advice(models: Iterable[Model]) -> str:
    on_vllm = any(model.identity["engine"] == "vllm" for model in models)
    setting = "a lower gpu_memory_utilization" if on_vllm else "dtype bfloat16 or its own device"
    return (
        "Serve one of them elsewhere and give its base_url in --roles, let one checkpoint play "
        f"all the roles, choose a smaller one, or give each {setting}."
    )
