"""From --eval_datasets to the checked data sets of a run."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from medgauge.benchmarks import Benchmark, Local
from medgauge.benchmarks.tables.given_rows import InMemory
from medgauge.config.in_memory import NamedTable
from medgauge.config.options import check_option_names, options_for
from medgauge.config.prompt_file import replace_prompts
from medgauge.config.settings import Settings
from medgauge.config.suites import suite_named
from medgauge.models.families import Family
from medgauge.planning import responses
from medgauge.planning.bands import check_bands, put_in_bands
from medgauge.planning.discovery import Catalogue, Choice, choice_of_rows, choose
from medgauge.planning.examples import with_examples
from medgauge.planning.loading import Dataset, demo_writer, load
from medgauge.planning.selection import select
from medgauge.planning.stress import stressed
from medgauge.results.layout import RESERVED_NAMES
from medgauge.utils.errors import DataError, DataUnavailable, SettingsError

log = logging.getLogger(__name__)


def choices_of(settings: Settings, known: Catalogue) -> list[Choice]:
    given = settings.model_extra
    choices: list[Choice] = []
    for entry in settings.eval_datasets:
        if isinstance(entry, NamedTable):
            choices.append(choice_of_rows(InMemory(entry, entry.table), given))
        else:
            choices += choose(entry, known, given)
    check_option_names(settings, [choice.kind for choice in choices], known.kinds)
    if not choices:
        raise SettingsError("Name a benchmark with --eval_datasets. `list` shows them.")
    return choices


def make_benchmarks(
    choices: Sequence[Choice],
    settings: Settings,
    family: Family | None,
    known: Catalogue,
    *,
    plain_text: bool = False,
    one_request: bool = False,
) -> list[Benchmark]:
    """With their options and prompts, some of which follow from the tested model's family."""
    limits = [n for n in (settings.max_image_num, family and family.max_images) if n]
    defaults = {
        "max_images": min(limits, default=None),
        "plain_text": plain_text,
        "one_request": one_request,
        **(family.option_defaults if family else {}),
    }
    benchmarks = [
        choice.make(options_for(choice.kind, settings, {**defaults, "variant": choice.variant}))
        for choice in choices
    ]
    suite, prompts = suite_named(settings.suite), family.prompts if family else {}
    replace_prompts(benchmarks, prompts, suite, settings.prompts, known.instances())
    return benchmarks


def load_all(
    benchmarks: Sequence[Benchmark],
    settings: Settings,
    scratch: Path,
    *,
    demo_instead: bool,
    given: responses.Responses | None = None,
) -> tuple[list[Dataset], list[str]]:
    """The data sets, and for each whose data cannot be had, the steps to get it.

    With `demo_instead`, such a benchmark gives way to its demo set. `given` is the table of
    --responses.
    """
    datasets: list[Dataset] = []
    unavailable: list[str] = []
    faulty: list[str] = []
    owners: Counter[str] = Counter()

    def from_source(benchmark: Benchmark, datasets_path: str) -> list[Dataset]:
        """The plain data set, then its stress tests."""
        whole = load(benchmark, datasets_path, scratch)
        put_in_bands(whole, settings.bands or {})
        if given:
            responses.require_one_turn(whole)
            given.take(whole)
            owners.update(sample.id for sample in whole.samples)
        plain = select(with_examples(whole, settings), settings, given.ids if given else None)
        benchmark.check_items(plain.samples)
        return [plain, *stressed(plain, whole, settings)]

    for benchmark in benchmarks:
        try:
            datasets += _or_its_demo(from_source, benchmark, settings, demo_instead=demo_instead)
        except DataError as error:
            # A user's own files that are not where they say are a mistake to mend first.
            elsewhere = isinstance(error, DataUnavailable) and not isinstance(
                benchmark.source, Local
            )
            (unavailable if elsewhere else faulty).append(str(error))
    chosen = [dataset for dataset in datasets if dataset.samples]
    if faulty or (unavailable and not chosen):
        raise DataError("\n".join([*faulty, *unavailable]))
    if not unavailable:  # Else an id may be of the data that is not here.
        check_ids(datasets, settings)
        check_bands(datasets, settings.bands or {})
    if given:
        if not unavailable:
            responses.check_known(given.ids, owners)
        responses.check_complete(given.ids, chosen)
    check_names(datasets)
    return chosen, unavailable


def _or_its_demo(
    from_source: Callable[[Benchmark, str], list[Dataset]],
    benchmark: Benchmark,
    settings: Settings,
    *,
    demo_instead: bool,
) -> list[Dataset]:
    try:
        return from_source(benchmark, settings.datasets_path or "hf")
    except DataUnavailable as error:
        if not demo_instead or demo_writer(type(benchmark)) is None:
            raise
        log.info("%s runs on its made-up demo set. For the real data:\n  %s", benchmark.name, error)
        return from_source(benchmark, "demo")


def check_ids(datasets: Sequence[Dataset], settings: Settings) -> None:
    found = set(settings.ids).intersection(s.id for dataset in datasets for s in dataset.samples)
    if unknown := [name for name in settings.ids if name not in found]:
        raise SettingsError(f"No item has the id {', '.join(unknown)}. results.json shows the ids.")


def check_names(datasets: Sequence[Dataset]) -> None:
    names = [dataset.name.casefold() for dataset in datasets]
    for dataset in datasets:
        if names.count(dataset.name.casefold()) > 1:
            raise SettingsError(
                f"Two benchmarks would be saved as {dataset.name}. Drop or rename one."
            )
        if dataset.name.casefold() in RESERVED_NAMES:
            raise SettingsError(
                f"{dataset.name} cannot name a result folder. Rename the benchmark."
            )
