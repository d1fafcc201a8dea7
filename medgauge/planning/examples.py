"""--num_fewshot: which worked examples go before a benchmark's items."""

import glob
import logging
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from medgauge.benchmarks import Benchmark, Local, OwnTable
from medgauge.benchmarks.tables.table_file import TableFile
from medgauge.config.settings import Settings
from medgauge.planning.loading import Dataset, sound_samples
from medgauge.planning.selection import keep, seeded_order
from medgauge.utils.errors import DataError, DataUnavailable, ImageError, SettingsError
from medgauge.utils.types.samples import Sample

log = logging.getLogger(__name__)

OR_A_TABLE = "Give a table of examples with --fewshot_from."


def with_examples(whole: Dataset, settings: Settings) -> Dataset:
    """They are chosen for the whole data set, so that --limit, --ids and shards change none."""
    count, benchmark = settings.num_fewshot, whole.benchmark
    if not count:
        return whole
    if not benchmark.worked_example(whole.samples[0]):
        raise SettingsError(f"{whole.name} takes no worked examples. Leave out --num_fewshot.")
    if settings.fewshot_from:
        origin, pools = str(settings.fewshot_from), {"": _table(benchmark, settings.fewshot_from)}
    else:
        origin, pools = "its training set", _training_rows(whole, settings)
    groups = {sample.group for sample in whole.samples} - {""}
    examples = {}
    for part, pool in pools.items():
        apart = [sample for sample in pool if sample.group not in groups]
        if len(apart) < count:
            related = len(pool) - len(apart)
            raise SettingsError(
                f"{whole.name}: {origin} has {len(apart):,} examples{f' for {part}' * bool(part)}"
                f"{f', and {related:,} more that share a group with an item' * bool(related)}. "
                f"Lower --num_fewshot from {count}, or give other rows with --fewshot_from."
            )
        examples[part] = chosen = apart[:count]
        if passed := pool.index(chosen[-1]) + 1 - count:
            log.info(
                "%s: %d examples share an item's group, and are passed over.", whole.name, passed
            )
        _check(benchmark, chosen, origin)
    return _without_the_examples(replace(whole, examples=examples))


def _table(benchmark: Benchmark, file: Path) -> list[Sample]:
    """In the benchmark's own format if its loader reads that, else as a user's own table."""
    file = file.expanduser()
    if not file.is_file():
        raise SettingsError(f"--fewshot_from: there is no file {file}.")
    if not isinstance(benchmark, TableFile) and (samples := _as_its_own_rows(benchmark, file)):
        return samples
    kind = type(benchmark) if isinstance(benchmark, TableFile) else OwnTable
    wanted = kind.options_type()
    shared = {name: value for name, value in benchmark.options if name in wanted.model_fields}
    table = kind(file, wanted.model_validate(shared | {"variant": "", "sheet": None}))
    try:
        return sound_samples(table)
    except DataError as error:
        raise DataError(f"--fewshot_from: {error}") from error


def _as_its_own_rows(benchmark: Benchmark, file: Path) -> list[Sample]:
    loader = copy(benchmark)
    # As a Local source, a single faulty row shows that this is not the loader's format.
    loader.source, loader.layouts = Local(glob.escape(file.name)), ()
    loader.folder, loader.reads_examples = file.parent, True
    try:
        return sound_samples(loader)
    except DataError:
        return []


def _training_rows(whole: Dataset, settings: Settings) -> dict[str, list[Sample]]:
    loader = copy(whole.benchmark)
    if not loader.example_files or loader.is_demo:
        raise SettingsError(f"{whole.name} has no training rows to draw from. {OR_A_TABLE}")
    loader.source = loader.source.with_files(loader.example_files[0])
    loader.layouts = loader.example_files
    loader.reads_examples = True
    try:
        rows = sound_samples(loader, settings.datasets_path or "hf")
    except DataUnavailable as error:
        raise DataUnavailable(f"{whole.name}, for --num_fewshot: {error} {OR_A_TABLE}") from error
    items = set(map(_content, whole.samples))
    rows = [row for row in rows if _content(row) not in items]
    if not (tag := loader.example_tag):
        return {"": seeded_order(rows, settings.seed)}
    parts = dict.fromkeys(sample.tags[tag] for sample in whole.samples)
    return {part: [row for row in rows if row.tags.get(tag) == part] for part in parts}


def _check(benchmark: Benchmark, examples: Sequence[Sample], origin: str) -> None:
    try:
        benchmark.check_items(examples)
        for example in examples:
            for image in example.images:
                image.size()
    except (SettingsError, ImageError) as error:
        raise SettingsError(f"An example in {origin} cannot be shown: {error}") from error


def _without_the_examples(dataset: Dataset) -> Dataset:
    """An item that is shown with its answer tests nothing."""
    shown = {_content(example) for held in dataset.examples.values() for example in held}
    fresh = {sample.id for sample in dataset.samples if _content(sample) not in shown}
    if not fresh:
        raise SettingsError(f"Every item of {dataset.name} is an example. {OR_A_TABLE}")
    return keep(dataset, fresh, "leaving out the worked examples kept")


def _content(sample: Sample) -> Hashable:
    images = tuple(image.name for image in sample.images)
    return sample.question, tuple(sorted(sample.options.values())), images, repr(sample.data)
