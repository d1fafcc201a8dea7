"""Reading a config file or a prompt file."""

from pathlib import Path
from typing import Any

import yaml

from medgauge.config.settings import setting_name
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.tables import read_text
from medgauge.utils.types import Json

PASSED_ON = ("extra_body", "engine_args")
"""What goes on to an endpoint or an engine needs its numbers and booleans."""


def read_yaml(path: Path) -> Json:
    """Values stay text, so that the id 007 and the model `no` are what was typed."""
    try:
        text = read_text(path)
        as_text, root = yaml.load(text, yaml.BaseLoader), yaml.compose(text, yaml.SafeLoader)
    except (DataError, OSError) as error:
        raise SettingsError(str(error)) from error
    except yaml.YAMLError as error:
        # The library's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or "unreadable character"
        raise SettingsError(f"{path}{place} is not valid YAML: {cause}.") from None
    if root is None or not isinstance(as_text, dict):
        raise SettingsError(f"{path} must hold lines of the form `name: value`.")
    return _settings(path, root, as_text)


def _settings(path: Path, node: yaml.Node, as_text: Json) -> Json:
    names = [setting_name(key.value) for key, _ in node.value]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise SettingsError(f"{path} sets {twice} twice. Keep one.")
    values = dict(as_text)
    for name, (key, value) in zip(names, node.value, strict=True):
        if name in PASSED_ON or value.tag.endswith(":null"):
            values[key.value] = _as_json(value)
        elif name == "roles" and isinstance(value, yaml.MappingNode):
            for role, model in value.value:
                if isinstance(model, yaml.MappingNode):
                    roles = values[key.value]
                    roles[role.value] = _settings(path, model, roles[role.value])
    return values


def _as_json(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {str(key.value): _as_json(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_as_json(item) for item in node.value]
    typed = node.tag.endswith((":null", ":bool", ":int", ":float"))
    return yaml.safe_load(node.value) if typed else node.value
