"""The file of --prompts: templates by name, for all benchmarks or under one benchmark's name."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.prompts import FIELD
from medgauge.config.suites import Suite
from medgauge.config.yaml_files import read_yaml
from medgauge.utils.errors import SettingsError, list_problems
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.types import Json

log = logging.getLogger(__name__)

LONE_FIELD = re.compile(rf"(?<!\w){FIELD.pattern}")
r"""Not the argument of a command such as \boxed{answer}."""


def replace_prompts(
    benchmarks: Sequence[Benchmark],
    family: Mapping[str, str],
    suite: Suite,
    path: Path | None,
    known: Iterable[Benchmark],
) -> None:
    """A benchmark's own section wins over the general ones, those over the suite's and family's."""
    content = {name: part or {} for name, part in read_yaml(path).items()} if path else {}
    general = {name: text for name, text in content.items() if not isinstance(text, dict)}
    sections = {fold(name): part for name, part in content.items() if isinstance(part, dict)}
    problems = _unknown_names(content, benchmarks, known) if content else []
    for benchmark in benchmarks:
        own: dict[str, str] = {}
        for name in (benchmark.name, *benchmark.aliases):
            own |= sections.get(fold(name), {})
        problems += [
            _no_template(name, benchmark.prompts) for name in own.keys() - benchmark.prompts
        ]
        for name, text in {**family, **suite.prompts_of(benchmark.name), **general, **own}.items():
            if name in benchmark.prompts:
                problems += _field_problems(benchmark, name, text)
                benchmark.prompts[name] = text
        benchmark.users_prompts = {*general, *own}
    if problems:
        raise SettingsError(list_problems(str(path or "--suite"), list(dict.fromkeys(problems))))


def _unknown_names(
    content: Json, benchmarks: Sequence[Benchmark], known: Iterable[Benchmark]
) -> list[str]:
    """One file may serve many runs, so a name need only be known, not in use."""
    everyone = [*benchmarks, *known]
    names = [name for benchmark in everyone for name in (benchmark.name, *benchmark.aliases)]
    templates = {name: text for benchmark in everyone for name, text in benchmark.prompts.items()}
    problems = []
    for name, value in content.items():
        if isinstance(value, dict) and fold(name) not in map(fold, names):
            problems.append(f"there is no benchmark {name}.{did_you_mean(name, names)}")
        elif not isinstance(value, dict) and name not in templates:
            problems.append(_no_template(name, templates))
    return problems


def _no_template(name: str, templates: Mapping[str, str]) -> str:
    return f"there is no prompt {name}.{did_you_mean(name, templates)} Use {', '.join(templates)}."


def _field_problems(benchmark: Benchmark, name: str, text: object) -> list[str]:
    """A prompt that has lost its question would still get replies, and a score."""
    if not isinstance(text, str):
        return [f"the prompt {name} must be text"]
    needed = set(FIELD.findall(benchmark.prompts[name])) - set(benchmark.optional_fields)
    lacking = sorted(needed - set(FIELD.findall(text)))
    known = {*FIELD.findall(benchmark.prompts[name]), *benchmark.optional_fields}
    for field in sorted(set(LONE_FIELD.findall(text)) - known):
        log.warning(
            "Warning: the prompt %s has no field {%s}, so it is sent as it is.", name, field
        )
    return [f"the prompt {name} must hold {{{field}}}" for field in lacking]
