"""The `list` command."""

from collections.abc import Sequence

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.cli import terminal
from medgauge.cli.flags import Parser
from medgauge.config.suites import suite_named, suite_names
from medgauge.models.custom.file import dropped_in, family_for
from medgauge.models.families import families
from medgauge.planning.discovery import catalogue


def parser() -> Parser:
    return Parser("list", "Names the benchmarks, the model families and the suites.")


def main(arguments: Sequence[str]) -> int:
    parser().parse_args(arguments)
    known = catalogue()
    loaders = sorted(known.loaders, key=lambda loader: loader.name.casefold())
    headers = ["Benchmark", "Items", "Variants", "Source", "Licence", "Access"]
    terminal.show_table(headers, map(_describe, loaders))
    models = [*families(), *map(family_for, dropped_in())]
    terminal.show_table(
        ["Family", "Also called", "Engines", "Tested with"],
        ([f.name, ", ".join(f.aliases), ", ".join(f.engines), f.tested] for f in models),
    )
    suites = ([name, suite_named(name).description] for name in suite_names())
    terminal.show_table(["Suite", "Runs"], suites)
    for problem in known.broken.values():
        terminal.say(problem, "yellow")
    return 0


def _describe(loader: type[Benchmark]) -> list[str]:
    size = f"{loader.size:,}" if loader.size else "-"
    source = loader.source
    return [
        loader.name,
        size,
        ", ".join(loader.variants),
        source.origin,
        loader.licence,
        source.access,
    ]
