"""--bands, and the quartiles of a breakdown by many numbers."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from medgauge.metrics.stats.bands import Bands, needs_bands, number_in, quartile_cuts
from medgauge.planning.loading import Dataset
from medgauge.utils.errors import SettingsError
from medgauge.utils.names import did_you_mean, fold

Cuts = Mapping[str, Sequence[float]]


def put_in_bands(whole: Dataset, asked: Cuts) -> None:
    """Before any selection, so that --limit and shards change no band."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in whole.samples:
        for tag, value in sample.tags.items():
            counts[tag][value] += 1
    given = {fold(tag): cuts for tag, cuts in asked.items()}
    renamed = {
        tag: _bands(f"{whole.name}: {tag}", values, given.get(fold(tag)))
        for tag, values in counts.items()
        if fold(tag) in given or needs_bands(values)
    }
    for sample in whole.samples if renamed else ():
        sample.tags = {
            tag: renamed.get(tag, {}).get(value, value) for tag, value in sample.tags.items()
        }


def _bands(where: str, values: Counter[str], given: Sequence[float] | None) -> dict[str, str]:
    """Each value's band. A value that is no number, such as `unknown`, stays a part of its own."""
    read = {text: number for text in values if (number := number_in(text)) is not None}
    if 2 * sum(values[text] for text in read) < values.total():
        if given is None:
            return {}
        other = next(text for text, _ in values.most_common() if text not in read)
        raise SettingsError(f"{where} holds values such as {other[:40]!r}. --bands needs numbers.")
    numbers = [number for text, number in read.items() for _ in range(values[text])]
    cuts = given or quartile_cuts(numbers) or sorted(set(numbers))[1:2]
    bands = Bands(cuts, whole=all(number % 1 == 0 for number in read.values()))
    names = bands.names()
    return {text: names[place] for text in values if (place := bands.place_of(text)) is not None}


def check_bands(datasets: Sequence[Dataset], asked: Cuts) -> None:
    if not asked:
        return
    tags = sorted({tag for dataset in datasets for s in dataset.samples for tag in s.tags})
    for name in asked:
        if fold(name) not in map(fold, tags):
            known = f" There are {', '.join(tags)}." * bool(tags)
            raise SettingsError(
                f"--bands names {name}, which is no column or breakdown of these benchmarks."
                f"{did_you_mean(name, tags) or known}"
            )
