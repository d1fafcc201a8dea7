"""Reading a slide's concepts or triples from a reply, as MILU's authors do and corrected."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from medgauge.benchmarks.milu.vocabulary import keeps_concept, keeps_triple
from medgauge.metrics.parsing.json_objects import last_object, objects
from medgauge.utils.types import Json

Key = tuple[str, ...]
"""What two models must both give to agree: a term, or a subject, predicate and object."""

DASHES = {"\u2013": "-", "\u2014": "-"}
QUOTES = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}
ECHO = re.compile(r"(?:system|user) ?\n.*?\nassistant\n", re.DOTALL)


@dataclass(frozen=True)
class Task:
    name: str
    fields: tuple[str, ...]
    key_fields: tuple[str, ...]
    keeps: Callable[..., bool]
    """Takes the slide's text and then the fields."""

    def is_item(self, value: object) -> bool:
        return isinstance(value, dict) and all(isinstance(value.get(f), str) for f in self.fields)

    def lists_items(self, found: Json) -> bool:
        return isinstance(found.get(self.name), list)


CONCEPTS = Task("concepts", ("term", "category"), ("term",), keeps_concept)
TRIPLES = Task("triples", ("s", "p", "o"), ("s", "p", "o"), keeps_triple)
TASKS = (CONCEPTS, TRIPLES)


@dataclass(frozen=True)
class Reading:
    """Of a reply that covers its slide."""

    items: dict[Key, dict[str, str]]
    """The first item under each key, in the model's own spelling."""
    dropped: int = 0


def read_corrected(task: Task, reply: str, text: str) -> Reading | None:
    """Every finished item, filtered. None for a reply with neither an item nor a list."""
    echo = ECHO.match(reply)
    found = list(objects(reply[echo.end() :] if echo else reply, task.is_item))
    items = [each for each in found if task.is_item(each)]
    if not items and not any(map(task.lists_items, found)):
        return None
    return _filtered(task, items, text, _normalised)


def read_as_paper(task: Task, reply: str, text: str) -> Reading | None:
    """The last object alone. Unless it holds the task's list, it escapes the filter."""
    # Only the authors' Qwen scripts straighten quotes, and only they echo a system turn.
    found = last_object(
        _replaced(reply, DASHES | QUOTES if reply.startswith("system\n") else DASHES)
    )
    if found is None:
        return None
    if task.lists_items(found):
        return _filtered(task, filter(task.is_item, found[task.name]), text, _lowered)
    if not all(isinstance(found.get(field), str) for field in task.key_fields):
        return Reading({})
    key = tuple(_lowered(found[field]) for field in task.key_fields)
    return Reading({key: {field: found[field] for field in task.key_fields}} if any(key) else {})


def _filtered(
    task: Task, items: Iterable[Json], text: str, normalise: Callable[[str], str]
) -> Reading:
    text = normalise(text)
    kept: dict[Key, dict[str, str]] = {}
    dropped = 0
    for item in items:
        values = {field: normalise(item[field]) for field in task.fields}
        if task.keeps(text, *values.values()):
            key = tuple(values[field] for field in task.key_fields)
            kept.setdefault(key, {field: item[field] for field in task.fields})
        else:
            dropped += 1
    return Reading(kept, dropped)


def _lowered(text: str) -> str:
    return text.strip().lower()


def _normalised(text: str) -> str:
    return " ".join(_replaced(text, DASHES | QUOTES).lower().split())


def _replaced(text: str, marks: dict[str, str]) -> str:
    """str.translate is many times slower on text that is not ASCII."""
    for mark, plain in marks.items():
        text = text.replace(mark, plain)
    return text
