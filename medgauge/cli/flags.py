"""Command-line flags, made from the settings."""

import argparse
from collections.abc import Collection, Sequence
from typing import Any, NoReturn

from medgauge.config.settings import OTHER_SPELLINGS, Settings
from medgauge.utils.errors import SettingsError
from medgauge.utils.names import did_you_mean
from medgauge.utils.types import Json


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str) -> None:
        super().__init__(
            f"medgauge {command}".strip(),
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    def add_settings(self, only: Collection[str] | None = None) -> None:
        """Values stay text here, so that flags and the YAML file pass the same checks."""
        self.add_argument("--config", metavar="FILE", help="A YAML file of settings; flags win.")
        for name, setting in Settings.model_fields.items():
            if only is not None and name not in only:
                continue
            names = [name, *(other for other, ours in OTHER_SPELLINGS.items() if ours == name)]
            text = setting.description or ""
            if setting.default not in (None, (), {}) and setting.default is not False:
                text += f" Default: {setting.default}."
            shape: dict[str, Any] = {"metavar": "X"}
            if setting.annotation is bool:
                shape = {"nargs": "?", "const": "True", "metavar": "True|False"}
            flags = [f"--{each}" for each in names]
            self.add_argument(*flags, dest=name, help=text.replace("%", "%%"), **shape)

    def values(self, arguments: Sequence[str]) -> Json:
        """The flags that were given. A hyphen in a flag's name stands for an underscore."""
        given, unknown = self.parse_known_args([_underscored(word) for word in arguments])
        if unknown and unknown[0].startswith("-"):
            flag = unknown[0].partition("=")[0]
            hint = did_you_mean(flag, self._option_string_actions)
            raise SettingsError(f"There is no flag {flag}.{hint} --help lists them.")
        if unknown:
            # The word is not shown, since it may be a key that lost its flag.
            self.error("a word follows no flag. Join lists with commas and no spaces")
        return {name: value for name, value in vars(given).items() if value is not None}

    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{self.prog}: {message}. See {self.prog} --help.")


def _underscored(word: str) -> str:
    if not word.startswith("--"):
        return word
    name, equals, value = word[2:].partition("=")
    return f"--{name.replace('-', '_')}{equals}{value}"
