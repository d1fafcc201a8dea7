"""What is wrong with a command, in the terms of the command line."""

from pydantic_core import ErrorDetails

from medgauge.config.settings import SECRETS, ModelSettings
from medgauge.utils.errors import SettingsError, list_problems
from medgauge.utils.names import did_you_mean


def refusal(problems: list[str]) -> SettingsError:
    return SettingsError(list_problems("The command", problems).removeprefix("The command: "))


def problem(detail: ErrorDetails) -> str:
    if not detail["loc"]:  # From a check of several options together.
        return detail["msg"].removeprefix("Value error, ")
    name, *within = map(str, detail["loc"])
    if detail["type"] == "extra_forbidden" and name == "roles":
        hint = did_you_mean(within[-1], ModelSettings.model_fields)
        return f"--roles: {within[0]} has no setting {within[-1]}.{hint}"
    message = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if detail["type"].startswith("bool"):
        message = "should be True or False"
    if detail["type"] == "missing":
        return f"--{name} must be given."
    if name == "roles":
        return f"--roles: {'.'.join(within)} {message}."
    return f"--{name} {message}" + ("." if name in SECRETS else f" (it is {detail['input']!r}).")
