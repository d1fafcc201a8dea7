"""Writes the reference pages that follow from the code: `python -m scripts.write_reference`.

A page's text is kept down to its MARK, and all that stands below is written afresh. The kinds'
options are also listed for --help.
"""

import argparse
import importlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from medgauge import benchmarks
from medgauge.benchmarks import Benchmark, GitHub, Hub, Manual, Options
from medgauge.benchmarks.kinds.judged.ratings import RATINGS
from medgauge.benchmarks.kinds.prompts import FIELD
from medgauge.benchmarks.kinds.questions.confidence import ABSTENTION
from medgauge.benchmarks.kinds.questions.kind import ACCURACY_NORM
from medgauge.cli import evaluate
from medgauge.cli.commands import COMMANDS
from medgauge.cli.flags import KINDS_OPTIONS, flags_of
from medgauge.config.options import built_in_options, own_options
from medgauge.metrics.scores import Metric
from medgauge.metrics.scoring.report_clinical import CLINICAL
from medgauge.metrics.stats.calibration import CALIBRATION
from medgauge.metrics.stats.votes import ALL_CORRECT, MAJORITY
from medgauge.models.families import Family, families
from medgauge.planning.discovery import FOLDER, catalogue
from medgauge.utils.io.downloads import Source

DOCS = Path(__file__).resolve().parents[1] / "docs"
COMMAND = "python -m scripts.write_reference"
MARK = f"<!-- `{COMMAND}` writes the rest of this page from the code. -->"

Loader = type[Benchmark]


# Markdown


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)


def _cell(text: str) -> str:
    """A bar would end the cell, and outside code an angle bracket would open a tag."""
    parts = " ".join(text.split()).replace("|", r"\|").split("`")
    parts[::2] = [part.replace("<", r"\<") for part in parts[::2]]
    return "`".join(parts)


def codes(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


# flags.md


def kinds_options() -> str:
    flags = [flag._asdict() for flag in flags_of(built_in_options())]
    return json.dumps(flags, ensure_ascii=False, indent=2) + "\n"


def flags_page() -> Iterator[str]:
    main = evaluate.parser()
    main.add_kinds_options()
    ungrouped, groups = _groups(main)
    yield from ("## medgauge", f"```\n{main.usage}\n```", _flag_table(ungrouped))
    for title, actions in groups.items():
        yield from (f"### {title}", _flag_table(actions))
    for name, command in COMMANDS.items():
        parser = importlib.import_module(f"medgauge.cli.{command.module}").parser()
        own, shared = _groups(parser)
        needed = [" ".join([*a.option_strings[:1], _value(a)]) for a in own if a.required]
        usage = " ".join([parser.prog, *needed, *["[flags]"] * (len(needed) < len(own))])
        yield from (f"## medgauge {name}", f"```\n{usage}\n```", parser.description)
        if own:
            yield _flag_table(own)
        if shared.keys() & groups.keys():
            yield "It also takes the flags of [medgauge](#medgauge)."
        for title in (title for title in shared if title not in groups):
            yield from (f"### {title}", _flag_table(shared[title]))


def _groups(
    parser: argparse.ArgumentParser,
) -> tuple[list[argparse.Action], dict[str, list[argparse.Action]]]:
    """The arguments outside any group, and each group's. argparse has no public way to list them.

    Its own --help and --version are left out, since their wording is Python's.
    """
    positional, optional, *groups = parser._action_groups
    ungrouped = [*positional._group_actions, *optional._group_actions]
    return (
        [action for action in ungrouped if action.dest not in ("help", "version")],
        {str(group.title): list(group._group_actions) for group in groups},
    )


def _flag_table(actions: Iterable[argparse.Action]) -> str:
    return table(["Flag", "Value", "Meaning"], map(_flag_row, actions))


def _flag_row(action: argparse.Action) -> list[str]:
    meaning = (action.help or "").replace("%%", "%")
    if not action.option_strings:
        return [f"`{_value(action)}`", "", meaning]
    return [codes(action.option_strings), codes(_value(action).split("|")), meaning]


def _value(action: argparse.Action) -> str:
    return f"{action.metavar}..." if action.nargs == "+" else str(action.metavar)


# benchmarks.md


def is_built_in(file: Path) -> bool:
    """Ours lie in the packages inside benchmarks/. A file at its top is a user's own."""
    return not file.parent.samefile(FOLDER) and file.with_name("__init__.py").exists()


def built_in_loaders() -> list[Loader]:
    ours = [each for each in catalogue().loaders if is_built_in(Path(inspect.getfile(each)))]
    return sorted(ours, key=lambda loader: loader.name.casefold())


def kind_of(loader: Loader) -> str:
    bases: Sequence[type] = loader.__mro__
    return next(base.__name__ for base in bases if base in vars(benchmarks).values())


def _link(loader: Loader) -> str:
    return f"[{loader.name}](#{loader.name.lower()})"


def benchmarks_page() -> Iterator[str]:
    loaders = built_in_loaders()
    yield "## Overview"
    yield table(
        ["Benchmark", "Items", "Description"],
        ([_link(each), _size(each.size), _description(each)] for each in loaders),
    )
    for loader in loaders:
        yield f"## {loader.name}"
        yield "\n".join(f"- **{name}:** {fact}" for name, fact in _facts(loader).items() if fact)
    yield "## Prompt templates"
    yield _template_table(loaders)


def _description(loader: Loader) -> str:
    return inspect.cleandoc(loader.__doc__ or "").partition("\n\n")[0]


def _size(size: int | None) -> str:
    return "no fixed count" if size is None else f"{size:,}"


def _facts(loader: Loader) -> dict[str, str]:
    plain = loader(Options())
    variants = [loader(Options(variant=name)) for name in loader.variants]
    scores = [f"`{name}`{where}" for name, (_, where) in _scores(loader).items()]
    return {
        "Also called": codes(loader.aliases),
        "Kind": f"`{kind_of(loader)}`{', which needs a judge' * loader.needs_judge}",
        "Items": _size(loader.size),
        "Variants": ", ".join(_variant(each, plain) for each in variants),
        "Source": _origin(plain.source),
        "Access": plain.source.access + "; the data is restricted" * loader.restricted,
        "Licence": loader.licence,
        "Citation": loader.citation,
        "Scores": ", ".join(scores),
        "Options": codes(f"--{name}" for name in own_options(loader)),
        "Token limit": f"{loader.max_new_tokens:,}",
        "Prompt templates": codes(plain.prompts),
        "Protocol": _protocol(loader),
    }


def _scores(loader: Loader) -> dict[str, tuple[Metric, str]]:
    """Each score's metric, with a phrase that names its variants if the bare name lacks it."""
    by_variant = {name: loader(Options(variant=name)).metrics() for name in ("", *loader.variants)}
    scores = {}
    for metrics in by_variant.values():
        for name, metric in metrics.items():
            having = [variant for variant in by_variant if name in by_variant[variant]]
            scores[name] = metric, "" if "" in having else f" (only in {codes(having)})"
    return scores


def _variant(variant: Benchmark, plain: Benchmark) -> str:
    origin = _origin(variant.source)
    elsewhere = f"; from {origin}" * (origin != _origin(plain.source))
    return f"`{variant.variant}` ({_size(variant.official_size)}{elsewhere})"


def _origin(source: Source) -> str:
    if isinstance(source, GitHub):
        page = f"https://{source.origin}/tree/{source.revision}"
        return f"[{source.origin}]({page}) at `{source.revision[:7]}`"
    if isinstance(source, Hub):
        commit = f", at commit `{source.revision}`" * bool(source.revision)
        return f"`{source.origin}` on the Hugging Face hub{commit}"
    return source.origin + ", which you download yourself" * isinstance(source, Manual)


def _protocol(loader: Loader) -> str:
    """The page with a heading for the loader, else the one named for its file, kind or folder."""
    heading = re.compile(rf"^## (?:.* )?{re.escape(loader.name)}(?![\w-])", re.MULTILINE)
    pages = sorted((DOCS / "benchmarks").glob("*.md"))
    names = [page.stem for page in pages if heading.search(page.read_text(encoding="utf-8"))]
    *_, folder, file = loader.__module__.split(".")
    names += [file, loader.__mro__[1].__module__.rpartition(".")[0].rpartition(".")[2], folder]
    name = next((name for name in names if (DOCS / "benchmarks" / f"{name}.md").exists()), None)
    return f"[{name}.md](../benchmarks/{name}.md)" if name else ""


def _template_table(loaders: Sequence[Loader]) -> str:
    """The fields that a replacement must keep, and those that it may use."""
    templates: dict[tuple[str, str], dict[str, None]] = {}
    for loader in loaders:
        for name, text in loader(Options()).prompts.items():
            required = [f for f in FIELD.findall(text) if f not in loader.optional_fields]
            fields = _braced(required), _braced(loader.optional_fields)
            templates.setdefault(fields, {})[name] = None
    return table(
        ["Templates", "Required fields", "Optional fields"],
        ([codes(names), *fields] for fields, names in templates.items()),
    )


def _braced(fields: Iterable[str]) -> str:
    return codes(f"{{{field}}}" for field in dict.fromkeys(fields))


# families.md


def families_page() -> Iterator[str]:
    headers = ["Family", "Also called", "Engines", "Usual checkpoint", "Coordinates", "Limits"]
    headers.append("Volumes and video")
    ordered = sorted(families(), key=lambda family: family.name.casefold())
    yield table([*headers, "Tested with"], map(_family_row, ordered))


def _family_row(family: Family) -> list[str]:
    limits = {
        f"{family.max_images} image{'s' * (family.max_images != 1)}": family.max_images,
        "one turn": family.one_turn,
        "no system turn": not family.system_turn,
        "images first": family.images_first,
    }
    return [
        f"`{family.name}`",
        codes(family.aliases),
        ", ".join(family.engines) + " (upstream server)" * family.served,
        family.checkpoint or "",
        family.coordinates
        + ", with its own prompt" * ("grounding" in family.prompts)
        + (f"; {family.box_coordinates} for boxes" if family.box_coordinates else ""),
        ", ".join(limit for limit, holds in limits.items() if holds),
        _volumes(family),
        family.tested,
    ]


def _volumes(family: Family) -> str:
    manner = family.volumes
    count = min(manner.slices, family.max_images or manner.slices)
    facts = {
        f"{count} slice{'s' * (count != 1)}": count,
        f"video at {manner.fps} frames a second": manner.fps,
        f"CT windows {codes(manner.windows.split(','))}": manner.windows,
    }
    return ", ".join(fact for fact, holds in facts.items() if holds)


# metrics.md


def metrics_page() -> Iterator[str]:
    loaders = built_in_loaders()
    rows: dict[tuple[str, ...], list[str]] = {}
    for loader in loaders:
        for name, (metric, where) in _scores(loader).items():
            rows.setdefault(_metric_row(name, metric), []).append(loader.name + where)
    commonest_first = sorted(rows, key=lambda row: -len(rows[row]))
    headers = ["Score", "Meaning", "Range", "Better"]
    yield "## Scores of the benchmarks"
    yield table([*headers, "Benchmarks"], ([*row, ", ".join(rows[row])] for row in commonest_first))

    yield "## Scores that a way of asking adds"
    ways: dict[str, Mapping[str, Metric]] = {
        "`--scoring loglikelihood_text`": {"accuracy_norm": ACCURACY_NORM},
        "`--test_times`": MAJORITY | ALL_CORRECT,
        "`--confidence`, or log-likelihood scoring": CALIBRATION,
        "`--abstain`": ABSTENTION,
        "A judge, on notes and other reference texts": RATINGS,
    }
    yield table(
        [*headers, "Added by"],
        ([*_metric_row(*score), way] for way, added in ways.items() for score in added.items()),
    )

    reports = [loader.name for loader in loaders if "clinical_metrics" in own_options(loader)]
    yield "## Clinical scores"
    yield f"`--clinical_metrics` adds these to {', '.join(reports)}."
    yield table(
        [*headers, "Added by"],
        (
            [*_metric_row(name, metric), f"`{value}`"]
            for value, clinical in CLINICAL.items()
            for name, metric in clinical.metrics.items()
        ),
    )


def _metric_row(name: str, metric: Metric) -> tuple[str, ...]:
    definition = metric.definition()
    low, high = definition["min"], definition["max"]
    span = f"{'−∞' if low is None else f'{low:g}'} to {'∞' if high is None else f'{high:g}'}"
    better = "higher" if definition["higher_is_better"] else "**lower**"
    return f"`{name}`", definition["description"], span, better


PAGES: dict[str, Callable[[], Iterator[str]]] = {
    "flags.md": flags_page,
    "benchmarks.md": benchmarks_page,
    "families.md": families_page,
    "metrics.md": metrics_page,
}


def renewed(page: Path) -> str:
    introduction, mark, _ = page.read_text(encoding="utf-8").partition(MARK)
    if not mark:
        raise SystemExit(f"{page} has lost the line below which it is written. Put back:\n{MARK}")
    return introduction + "\n\n".join([MARK, *PAGES[page.name]()]) + "\n"


if __name__ == "__main__":
    for problem in catalogue().broken.values():
        print(f"Left out: {problem}", file=sys.stderr)
    KINDS_OPTIONS.write_text(kinds_options(), encoding="utf-8", newline="\n")
    for page in (DOCS / "reference" / name for name in PAGES):
        page.write_text(renewed(page), encoding="utf-8", newline="\n")
