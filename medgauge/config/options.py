"""Giving each kind of benchmark the options that it declares, and no others."""

import inspect
import logging
from collections.abc import Iterable, Mapping

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from medgauge import benchmarks
from medgauge.benchmarks import Benchmark, Options
from medgauge.config.problems import problem, refusal
from medgauge.config.settings import Settings
from medgauge.config.suites import suite_named
from medgauge.utils.errors import SettingsError
from medgauge.utils.names import did_you_mean

log = logging.getLogger(__name__)

WAYS_OF_ASKING = ("scoring", "confidence", "abstain")
"""Settings that a kind must read, since its result would else seem to have been made with them."""


def own_options(kind: type[Benchmark]) -> list[str]:
    """Those that are flags of their own. An option with a setting's name reads that setting."""
    taken = {*Options.model_fields, *Settings.model_fields}
    return [name for name in kind.options_type().model_fields if name not in taken]


def built_in_options() -> dict[str, FieldInfo]:
    exported = [kind for kind in vars(benchmarks).values() if inspect.isclass(kind)]
    kinds = [kind for kind in exported if issubclass(kind, Benchmark)]
    return {n: kind.options_type().model_fields[n] for kind in kinds for n in own_options(kind)}


def check_option_names(
    settings: Settings, chosen: Iterable[type[Benchmark]], others: Iterable[type[Benchmark]]
) -> None:
    """One config file may serve many runs, so another kind's option gets only a warning."""
    read = {name for kind in chosen for name in own_options(kind)}
    known = read | {name for kind in others for name in own_options(kind)}
    given, names = settings.model_extra or {}, [*Settings.model_fields, "config", *sorted(known)]
    if unknown := (
        [
            f"There is no setting --{name}."
            f"{did_you_mean(f'--{name}', (f'--{other}' for other in names))} --help lists them."
            for name in given
            if name not in known
        ]
    ):
        raise refusal(unknown)
    for name in given:
        if name not in read and settings.eval_datasets:
            log.warning("Warning: none of these benchmarks reads --%s, so it has no effect.", name)


def options_for(
    kind: type[Benchmark], settings: Settings, defaults: Mapping[str, object]
) -> Options:
    """`defaults` follow from the entry and the model, and what the user gave wins over them."""
    wanted = kind.options_type()
    given = {name: value for name, value in settings if name in settings.model_fields_set}
    of_the_suite = suite_named(settings.suite).options_of(getattr(kind, "name", ""), given)
    renamed = {name: defaults[key] for name, key in wanted.family_keys.items() if key in defaults}
    values = {**defaults, **renamed, **given, **of_the_suite}
    for name in WAYS_OF_ASKING:
        usual = Settings.model_fields[name].default
        if values.get(name, usual) != usual and name not in wanted.model_fields:
            raise SettingsError(
                f"--{name} is for questions, and {getattr(kind, 'name', kind.__name__)} is another "
                "kind of benchmark. Run it in a command of its own."
            )
    try:
        options = wanted.model_validate({n: values[n] for n in wanted.model_fields if n in values})
    except ValidationError as error:
        raise refusal([problem(detail) for detail in error.errors()]) from None
    options.check(has_judge=settings.has_judge)
    return options
