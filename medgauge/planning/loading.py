"""From a benchmark's files to its checked samples, with every problem reported together."""

import importlib
import importlib.util
import inspect
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from medgauge.benchmarks import demo
from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.planning.ids import name_by_content
from medgauge.results.types import DataInfo, VolumesInfo
from medgauge.utils.errors import (
    SHOWN_PROBLEMS,
    DataError,
    DataUnavailable,
    MedgaugeError,
    list_problems,
)
from medgauge.utils.io.downloads import Local
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.python_files import explain
from medgauge.utils.io.spool import Spool
from medgauge.utils.media import MAX_IMAGES
from medgauge.utils.names import fold
from medgauge.utils.types import Message
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.shareable import Shareable

log = logging.getLogger(__name__)

Faults = dict[str, list[str]]
"""Each problem, with the rows that have it."""


@dataclass
class Dataset:
    name: str
    """Of its result folder, and its key in total_results.json."""
    benchmark: Benchmark
    samples: list[Sample]
    provenance: DataInfo
    gaps: list[str] = field(default_factory=list)
    """Each reason why the samples are not the whole official set."""
    warnings: list[str] = field(default_factory=list)
    """What the readers had to assume about the files."""
    examples: Mapping[str, Sequence[Sample]] = field(default_factory=dict)
    """The worked examples for each value of the benchmark's `example_tag`, or all under ""."""
    volumes: VolumesInfo | None = None

    def examples_for(self, sample: Sample) -> Sequence[Sample]:
        own = sample.tags.get(self.benchmark.example_tag, "")
        return self.examples.get(own) or self.examples.get("", ())

    def opening(self, sample: Sample) -> Sequence[Message]:
        """The turns before each of the item's requests."""
        turns = list(self.benchmark.opening(sample))
        for example in self.examples_for(sample) if self.examples else ():
            turns += self.benchmark.worked_example(example)
        return turns

    @property
    def is_one_turn(self) -> bool:
        """Whether an item's prompt is the same whatever the model replies."""
        one_call = all(self.benchmark.most_calls(sample)[0] == 1 for sample in self.samples)
        return one_call and not self.benchmark.model_roles

    @cached_property
    def can_use_judge(self) -> bool:
        return any(self.benchmark.most_calls(sample)[1] for sample in self.samples)


class _Warnings(logging.Handler):
    """Keeps the readers' warnings for the result."""

    def __init__(self, messages: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.messages = messages

    def emit(self, record: logging.LogRecord) -> None:
        message = record.msg if isinstance(record.msg, Shareable) else record.getMessage()
        if message not in self.messages:
            self.messages.append(message)


@contextmanager
def keeping_warnings(messages: list[str]) -> Iterator[None]:
    handler, readers_log = _Warnings(messages), logging.getLogger("medgauge")
    readers_log.addHandler(handler)
    try:
        yield
    finally:
        readers_log.removeHandler(handler)


def load(benchmark: Benchmark, datasets_path: str, scratch: Path) -> Dataset:
    """`scratch` takes the demo files, and must last as long as the samples are used."""
    benchmark.is_demo = is_demo = datasets_path == "demo" and not isinstance(
        benchmark.source, Local
    )
    root = _write_demo(benchmark, scratch) if is_demo else datasets_path
    warnings: list[str] = []
    try:
        with keeping_warnings(warnings):
            benchmark.folder, revision = _folder(benchmark, str(root))
            samples, faults = _samples(benchmark)
    except DataUnavailable as error:
        raise DataUnavailable(f"{benchmark.name}: {error}") from error
    origin = benchmark.source.origin if revision else str(benchmark.folder)
    left_out = sum(map(len, faults.values()))
    dataset = dataset_of(benchmark, samples, "demo" if is_demo else origin, revision, left_out)
    if faults:
        dataset.gaps.append(faulty_rows_gap(benchmark, faults, len(samples) + left_out))
    return replace(dataset, warnings=warnings)


def sound_samples(benchmark: Benchmark, datasets_path: str | None = None) -> list[Sample]:
    """For rows that are not scored, so that a faulty published one can go without a word."""
    if datasets_path:
        benchmark.folder, _ = _folder(benchmark, datasets_path)
    return _samples(benchmark)[0]


def may_leave_out(benchmark: Benchmark, faulty: int, total: int) -> bool:
    """Users can mend their own rows, but not published ones. Many faults mean the wrong files."""
    return not isinstance(benchmark.source, Local) and 2 * faulty < total


def faulty_rows_gap(benchmark: Benchmark, faults: Faults, total: int) -> str:
    """Logs the cause of each. The gap, which the result keeps, names only the rows."""
    places = [place for rows in faults.values() for place in rows]
    log.warning("Faulty rows are left out. %s", list_problems(benchmark.name, _listed(faults)))
    return Shareable(
        f"{len(places):,} of {total:,} rows {'is' if len(places) == 1 else 'are'} faulty and "
        "left out",
        f" ({_some(places, SHOWN_PROBLEMS)})",
    )


def dataset_of(
    benchmark: Benchmark,
    samples: list[Sample],
    source: str,
    revision: str | None = None,
    left_out: int = 0,
) -> Dataset:
    parts = [benchmark.name, benchmark.variant, "demo" if benchmark.is_demo else ""]
    provenance: DataInfo = {
        "source": source,
        "revision": revision,
        "split": benchmark.variant or benchmark.split,
        "rows": len(samples),
        "sha256": digest([[s.id, s.content_hash(), s.group, s.tags] for s in samples]),
    }
    gaps: list[str] = []
    held, size = len(samples) + left_out, benchmark.official_size
    if benchmark.is_demo:
        gaps.append("these are made-up demo items, so the score says nothing about the model")
    elif size is not None and held != size:
        gaps.append(f"the files hold {held:,} items, and the official set has {size:,}")
    name = "-".join(filter(None, parts))
    return Dataset(name, benchmark, samples, provenance, [Shareable(gap) for gap in gaps])


def demo_writer(loader: type[Benchmark]) -> Callable[[Path], None] | None:
    module = f"{demo.__name__}.{loader.__module__.rpartition('.')[2]}"
    return importlib.import_module(module).write if importlib.util.find_spec(module) else None


def _write_demo(benchmark: Benchmark, scratch: Path) -> Path:
    write = demo_writer(type(benchmark))
    if write is None:
        raise DataError(f"{benchmark.name} has no demo set. Set --datasets_path to hf or a folder.")
    root = scratch / type(benchmark).__module__
    if not root.exists():
        root.mkdir()
        write(root)
    return root


def _folder(benchmark: Benchmark, datasets_path: str) -> tuple[Path, str | None]:
    source = benchmark.source
    if datasets_path == "hf" or isinstance(source, Local):
        return source.fetch(benchmark.home)
    root = Path(datasets_path).expanduser()
    if not root.is_dir():
        raise DataError(f"There is no folder {root}. --datasets_path is hf, demo or a folder.")
    names = [benchmark.name, benchmark.folder_name or benchmark.name]
    # The root itself serves only under the right name: two benchmarks can share file names.
    for folder in [*(root / name for name in names), *sorted(root.iterdir()), root.resolve()]:
        if folder.is_dir() and fold(folder.name) in map(fold, names):
            return folder, None
    raise DataUnavailable(f"there is no folder {root / names[1]}. {source.advice}")


def _samples(benchmark: Benchmark) -> tuple[list[Sample], Faults]:
    """The sound samples, and the faults of the published rows that are left out."""
    found, faults = _read(benchmark)
    name_by_content([sample for _, sample in found if not sample.id], benchmark.folder)
    samples: list[Sample] = []
    places: dict[str, str] = {}
    for where, sample in found:
        if sample.id in places:
            problem = f"the id {sample.id!r} is also that of {places[sample.id]}"
            faults.setdefault(problem, []).append(where)
        else:
            places[sample.id] = where
            samples.append(sample)
    faulty = sum(map(len, faults.values()))
    if faults and not may_leave_out(benchmark, faulty, faulty + len(samples)):
        missing = [
            f"{places[sample.id]}: the image {image.name} is missing"
            for sample in samples
            for image in sample.images
            if not image.exists()
        ]
        raise DataError(list_problems(benchmark.name, _listed(faults) + missing))
    if not samples:
        raise DataError(f"{benchmark.name}: the files in {benchmark.folder} hold no item of it.")
    return samples, faults


def _read(benchmark: Benchmark) -> tuple[list[tuple[str, Sample]], Faults]:
    found = []
    faults: Faults = {}
    spool = Spool()
    for where, row in _rows(benchmark):
        try:
            if (sample := _sample(benchmark, row)) is None:
                continue
            sample.content_hash()
            for image in sample.images:
                image.move_to(spool)
        except DataUnavailable:
            raise
        except DataError as error:
            faults.setdefault(str(error), []).append(where)
        else:
            found.append((where, sample))
    return found, faults


def _listed(faults: Faults) -> list[str]:
    return [f"{_some(rows)}: {problem}" for problem, rows in faults.items()]


def _rows(benchmark: Benchmark) -> Iterator[tuple[str, Row]]:
    try:
        for number, row in enumerate(benchmark.rows(), 1):
            yield (row.where if isinstance(row, Row) else f"row {number}"), row
    except MedgaugeError:
        raise
    except Exception as error:
        raise DataError(f"{benchmark.name}: {_blame(benchmark, error)}") from error


def _sample(benchmark: Benchmark, row: Row) -> Sample | None:
    """A loader that trips over a row names that row and its own line, rather than a traceback."""
    try:
        sample = benchmark.sample(row)
        if sample is not None and not isinstance(sample, Sample):
            raise DataError(f"sample() must return a Sample, not a {type(sample).__name__}")
        sample = sample and benchmark.checked(sample)
    except MedgaugeError:
        raise
    except Exception as error:
        raise DataError(_blame(benchmark, error)) from error
    if sample and len(sample.images) > MAX_IMAGES:
        raise DataError(f"it has {len(sample.images)} images, and the limit is {MAX_IMAGES}")
    return sample


def _blame(benchmark: Benchmark, error: Exception) -> str:
    return explain(error, Path(inspect.getfile(type(benchmark))))


def _some(places: list[str], shown: int = 5) -> str:
    more = f" and {len(places) - shown:,} more rows" if len(places) > shown else ""
    return "; ".join(places[:shown]) + more
