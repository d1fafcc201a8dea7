"""Reading a config file or a prompt file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import yaml

from medgauge.config.settings import setting_name
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.tables.files import read_limited_text
from medgauge.utils.types import Json

MAX_BYTES = 2**20
MAX_CHARACTERS = 4 * MAX_BYTES
"""With every alias written out. A few nested aliases stand for billions of values."""
MAX_VALUES = 100_000
MAX_DEPTH = 50

PASSED_ON = ("extra_body", "engine_args")
"""What goes on to an endpoint or an engine needs its numbers and booleans."""
MERGE = "tag:yaml.org,2002:merge"
LOST_BACKSLASH = re.compile(r"[\0\a\b\v\f\x1b]|^(?:[A-Za-z]:|\.\.?)[\t\n\r]\S")
r"""What double quotes make of `\boxed{}` and of `C:\temp`."""
CURLY_QUOTED = re.compile(r"[“„‘‚«][^\s“”‘’«»]*[”“’‘»]")
# The library's words for these slips name neither the slip nor the fix.
HINTS = {
    r"^ *\t|:\t": "Use spaces in place of tabs.",
    r'"[^"]*\\': "Put text with a backslash in 'single quotes'.",
    r"^\s*[\w -]+(?:：|:[^\s/]|\s*=)": "Write `name: value`, with a plain colon and a space.",
    r":\s+(?:\{\w[^:]*\}|[^\s{\['\"].*:(?:\s|$))": "Put the value in 'single quotes'.",
}


def read_yaml(path: Path) -> Json:
    """Values stay text, so that the id 007 and the model `no` are what was typed."""
    try:
        text = read_limited_text(path, MAX_BYTES, "1 MiB, the limit of a config or prompt file.")
    except DataError as error:
        raise SettingsError(str(error)) from error
    # A word processor or a web page indents with no-break spaces, which YAML takes for letters.
    text = re.sub(r"(?m)^[ \xa0]+(?:[\w-]+:\xa0)?|^[\w-]+:\xa0", _plain_spaces, text)
    root = _compose(path, text)
    if not isinstance(root, yaml.MappingNode):
        raise SettingsError(f"{path} must hold lines of the form `name: value`.")
    return _Values(path).settings(root, 0)


def _plain_spaces(match: re.Match[str]) -> str:
    return match[0].replace("\xa0", " ")


class _Loader(yaml.SafeLoader):
    """Stops at a limit, since the library reads about 50,000 values in a second."""

    values = depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.values += 1
        self.depth += 1
        if problem := _excess(self.values, 0, self.depth):
            raise OverflowError(problem)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _excess(values: int, characters: int, depth: int) -> str | None:
    if depth > MAX_DEPTH:
        return f"is nested more than {MAX_DEPTH} levels deep, which is the limit."
    if values > MAX_VALUES or characters > MAX_CHARACTERS:
        return (
            f"holds more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters once its "
            "aliases (*name) are written out, which is the limit."
        )
    return None


def _compose(path: Path, text: str) -> yaml.Node | None:
    try:
        documents = [node for node in yaml.compose_all(text, _Loader) if node.value]
    except OverflowError as error:
        raise SettingsError(f"{path} {error}") from None
    except yaml.YAMLError as error:
        # The library's own message quotes the line, which may hold a key.
        marks = [m for at in ("problem_mark", "context_mark") if (m := getattr(error, at, None))]
        lines = text.split("\n")
        hints = (
            (mark, f" {hint}")
            for mark in marks
            for slip, hint in HINTS.items()
            if re.search(slip, "".join(lines[mark.line : mark.line + 1])[:200])
        )
        mark, hint = next(hints, (marks[0] if marks else None, ""))
        place = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or "unreadable character"
        raise SettingsError(f"{path}{place} is not valid YAML: {cause}.{hint}") from None
    if len(documents) > 1:
        raise SettingsError(f"{path} holds several documents. Delete the `---` between them.")
    return documents[0] if documents else None


class _Values:
    """Makes the values of one file's nodes, and counts them against the limits."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = self.characters = 0

    def settings(self, node: yaml.MappingNode, depth: int) -> Json:
        values: Json = {}
        for key, value in self._pairs(node, depth, as_settings=True).values():
            name = setting_name(key)
            if name == "roles" and isinstance(value, yaml.MappingNode):
                values[key] = {
                    role: self.settings(model, depth + 2)
                    if isinstance(model, yaml.MappingNode)
                    else self._value(model, depth + 2, typed=False)
                    for role, model in self._pairs(value, depth + 1).values()
                }
            else:
                typed = name in PASSED_ON or value.tag.endswith(":null")
                values[key] = self._value(value, depth + 1, typed=typed)
        return values

    def _value(self, node: yaml.Node, depth: int, *, typed: bool) -> Any:
        self._count(node, depth)
        if isinstance(node, yaml.MappingNode):
            pairs = self._pairs(node, depth).values()
            return {key: self._value(value, depth + 1, typed=typed) for key, value in pairs}
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, depth + 1, typed=typed) for item in node.value]
        return self._scalar(node, typed=typed)

    def _scalar(self, node: yaml.Node, *, typed: bool) -> Any:
        style = getattr(node, "style", None)
        if style == '"' and not typed and LOST_BACKSLASH.search(node.value):
            self._refuse(node, "double quotes swallow a backslash. Use 'single quotes'.")
        if style is None and CURLY_QUOTED.fullmatch(node.value):
            self._refuse(node, "the value is in curly quotes. Use 'straight' ones, or none.")
        if not (typed and node.tag.endswith((":null", ":bool", ":int", ":float"))):
            return node.value
        try:
            return yaml.SafeLoader("").construct_object(node)
        except (ValueError, LookupError):
            self._refuse(node, "the value is no valid number or boolean. Put it in quotes.")

    def _pairs(
        self, node: yaml.MappingNode, depth: int, *, as_settings: bool = False
    ) -> dict[str, tuple[str, yaml.Node]]:
        """By name, with those that `<<: *alias` merges in."""
        own: dict[str, tuple[str, yaml.Node]] = {}
        merged: dict[str, tuple[str, yaml.Node]] = {}
        for key, value in node.value:
            self._count(key, depth + 1)
            if key.tag == MERGE:
                for source in self._sources(value):
                    merged = self._pairs(source, depth + 1, as_settings=as_settings) | merged
                continue
            if not isinstance(key, yaml.ScalarNode):
                self._refuse(key, "a name must be plain text. Put a value with { in quotes.")
            name = setting_name(key.value) if as_settings else key.value
            if name in own:
                self._refuse(key, f"it sets {name[:60]} twice. Keep one.")
            own[name] = key.value, value
            end = key.end_mark
            if end.buffer and end.buffer[end.index] == "}":  # As in `choice: {question}`.
                self._refuse(key, "a text that starts with { must be in 'single quotes'.")
        return merged | own

    def _sources(self, node: yaml.Node) -> Iterator[yaml.MappingNode]:
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            self._count(source, 0)
            if not isinstance(source, yaml.MappingNode):
                self._refuse(node, "`<<` must be followed by a mapping, as in `<<: *name`.")
            yield source

    def _count(self, node: yaml.Node, depth: int) -> None:
        self.values += 1
        self.characters += len(node.value)
        if problem := _excess(self.values, self.characters, depth):
            raise SettingsError(f"{self.path} {problem}")

    def _refuse(self, node: yaml.Node, problem: str) -> NoReturn:
        raise SettingsError(f"{self.path}, line {node.start_mark.line + 1}: {problem}")
