"""Finding JSON objects in a reply that may be fenced, cut off or damaged, in linear time."""

import json
import re
from collections.abc import Callable, Iterator

from medgauge.utils.types import Json

MAX_DEPTH = 8
"""Of objects within objects. Those inside a deeper one are still found."""


def _balanced(depth: int) -> str:
    string = r'"(?>(?:[^"\\]+|\\.)*)"'
    inner = f"|{_balanced(depth - 1)}" if depth > 1 else ""
    return rf'\{{(?>(?:[^{{}}"\\]+|{string}{inner})*)\}}'


# Trying the decoder at every brace would take quadratic time. With the depth bounded, and no
# backslash allowed outside a string, at most 2 * MAX_DEPTH tries pass over any character.
_OBJECT = re.compile(rf'(?=\{{\s*"){_balanced(MAX_DEPTH)}', re.DOTALL)
_BRACE = re.compile(r"[{}]")


def objects(text: str, is_item: Callable[[Json], bool]) -> Iterator[Json]:
    """Each non-empty object from the left, outer before inner. An item is not looked into."""
    position = 0
    while match := _OBJECT.search(text, position):
        found = _decoded(match[0], strict=False)
        if found is not None:
            yield found
        position = match.end() if found is not None and is_item(found) else match.start() + 1


def last_object(text: str) -> Json | None:
    """The span that the last `}` closes, with braces counted even inside strings."""
    end = text.rfind("}") + 1
    depth = 0
    for brace in _BRACE.finditer(text[:end][::-1]):
        depth += 1 if brace[0] == "}" else -1
        if depth == 0:
            return _decoded(text[end - brace.end() : end], strict=True)
    return None


def _decoded(span: str, *, strict: bool) -> Json | None:
    try:
        found: Json = json.loads(span, strict=strict)
    except (ValueError, RecursionError):
        return None
    return found
