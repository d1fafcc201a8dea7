"""Command-line flags, made from the settings and from the options of the kinds."""

import argparse
import json
import re
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, NoReturn, Union, get_args, get_origin

from pydantic import SecretStr, TypeAdapter
from pydantic.fields import FieldInfo

from medgauge.config.settings import GROUPS, OTHER_SPELLINGS, Privacy
from medgauge.utils.errors import SettingsError
from medgauge.utils.names import did_you_mean

VALUES: Mapping[object, str] = {
    bool: "True|False",
    int: "N",
    float: "NUMBER",
    tuple: "A,B,...",
    dict: "JSON",
    Path: "FILE",
    SecretStr: "KEY",
}
KINDS_OPTIONS = Path(__file__).with_name("kinds_options.json")
"""Written by scripts/write_reference.py. To import every kind would slow --help by half."""


class Flag(NamedTuple):
    name: str
    value: str
    help: str


def flags_of(fields: Mapping[str, FieldInfo]) -> list[Flag]:
    return [Flag(name, f.title or _value(f.annotation), _help(f)) for name, f in fields.items()]


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str) -> None:
        super().__init__(
            f"medgauge {command}".strip(),
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self._takes_options = False
        # As from Python 3.14, so that a value such as -600:1500 is not taken for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def add_settings(self) -> None:
        """Values stay text here, so that flags and the YAML file pass the same checks."""
        self._takes_options = True
        self.add_argument(
            "--config", metavar="FILE", help="A YAML file of settings. A flag wins over the file."
        )
        for group in GROUPS:
            self._add_group(group.__doc__ or "", flags_of(group.model_fields))

    def add_restricted_flag(self) -> None:
        """For the commands that write a report and take no other setting."""
        self.add_argument(
            "--report_restricted",
            nargs="?",
            const=True,
            default=False,
            type=TypeAdapter(bool).validate_python,
            metavar=VALUES[bool],
            help=_help(Privacy.model_fields["report_restricted"]),
        )

    def add_kinds_options(self) -> None:
        """Only help needs them, since the chosen benchmarks say which options a run takes."""
        listed = json.loads(KINDS_OPTIONS.read_bytes())
        self._add_group("Options of some benchmarks", (Flag(**flag) for flag in listed))

    def format_help(self) -> str:
        if self._takes_options:
            self.add_kinds_options()
        return super().format_help()

    def _add_group(self, title: str, flags: Iterable[Flag]) -> None:
        group = self.add_argument_group(title)
        for flag in flags:
            others = (other for other, ours in OTHER_SPELLINGS.items() if ours == flag.name)
            is_switch = flag.value == VALUES[bool]
            group.add_argument(
                *(f"--{name}" for name in (flag.name, *others)),
                dest=flag.name,
                help=flag.help,
                metavar=flag.value,
                nargs="?" if is_switch else None,
                const="True" if is_switch else None,
            )

    def values(self, arguments: Sequence[str]) -> dict[str, object]:
        """The flags that were given. A hyphen in a flag's name stands for an underscore."""
        given, unknown = self.parse_known_args([_underscored(word) for word in arguments])
        values = {name: value for name, value in vars(given).items() if value is not None}
        return values | dict(self._further(unknown))

    def _further(self, words: list[str]) -> Iterator[tuple[str, str]]:
        """Flags that may be options of a kind, which only the chosen benchmarks can tell."""
        while words:
            flag, equals, value = words.pop(0).partition("=")
            if not flag.startswith("-"):
                # The word is not shown, since it may be a key that lost its flag.
                self.error("a word follows no flag. Join lists with commas and no spaces")
            if not (self._takes_options and flag.startswith("--")):
                hint = did_you_mean(flag, self._option_string_actions)
                raise SettingsError(f"There is no flag {flag}.{hint} --help lists them.")
            if not equals:
                value = words.pop(0) if words and not words[0].startswith("--") else "True"
            yield flag[2:], value

    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{self.prog}: {message}. See {self.prog} --help.")


def _help(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split())
    if field.default not in (None, (), {}, "") and not field.is_required():
        text += f" Default: {field.default}."
    return text.replace("%", "%%")


def _value(annotation: object) -> str:
    """What stands for a flag's value in the help."""
    origin = get_origin(annotation)
    if origin in (Union, types.UnionType, Annotated):
        return _value(get_args(annotation)[0])
    if origin is Literal:
        return "|".join(map(str, get_args(annotation)))
    return VALUES.get(origin or annotation, "TEXT")


def _underscored(word: str) -> str:
    if not word.startswith("--"):
        return word
    name, equals, value = word[2:].partition("=")
    return f"--{name.replace('-', '_')}{equals}{value}"
