"""--suite: the config files that ship with the package."""

import re
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from medgauge import benchmarks
from medgauge.config.yaml_files import read_yaml
from medgauge.utils.errors import SettingsError
from medgauge.utils.names import did_you_mean, fold

FOLDER = Path(benchmarks.__file__).with_name("suites")


class Protocol(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    settings: dict[str, object] = {}
    prompts: dict[str, str] = {}


class Table(BaseModel):
    """A paper's figures, in percent."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    source: str
    differences: str
    """How our protocol differs from the paper's."""
    models: dict[str, dict[str, float]]
    """Under a pattern for the last part of a model's name, each benchmark's headline."""


class Suite(Protocol):
    description: str = ""
    published: Table | None = None
    benchmarks: dict[str, Protocol] = {}
    """By name, what one benchmark has otherwise than the rest."""

    def figure_of(self, model: str, benchmark: str) -> float | None:
        """The whole name must match, so that a fine-tuned model gets none of its base's figures."""
        for pattern, figures in self.published.models.items() if self.published else ():
            if re.fullmatch(pattern, model.rstrip("/").rpartition("/")[2], re.IGNORECASE):
                return figures.get(benchmark)
        return None

    def prompts_of(self, name: str) -> dict[str, str]:
        return self.prompts | self.benchmarks.get(name, Protocol()).prompts

    def options_of(self, name: str, given: dict[str, object]) -> dict[str, object]:
        """A benchmark's own settings, less those that the user has changed."""
        own = self.benchmarks.get(name, Protocol()).settings
        return {
            key: value for key, value in own.items() if given.get(key) == self.settings.get(key)
        }


def suite_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.yaml"))


@cache
def suite_named(name: str | None) -> Suite:
    """No name gives the suite that changes nothing."""
    if not name:
        return Suite()
    names = suite_names()
    for known in names:
        if fold(known) == fold(name):
            return Suite.model_validate(read_yaml(FOLDER / f"{known}.yaml"))
    hint = did_you_mean(name, names)
    raise SettingsError(f"There is no suite {name}.{hint} Use {', '.join(names)}.")
