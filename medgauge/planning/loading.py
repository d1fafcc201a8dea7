"""From a benchmark's files to its checked samples, with every problem reported together."""

import importlib
import importlib.util
import inspect
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from medgauge.benchmarks import demo
from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.results.types import DataInfo
from medgauge.utils.errors import DataError, DataUnavailable, MedgaugeError, list_problems
from medgauge.utils.io.downloads import Local
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.python_files import explain
from medgauge.utils.io.spool import Spool
from medgauge.utils.media import MAX_IMAGES
from medgauge.utils.names import fold
from medgauge.utils.types.rows import Row
from medgauge.utils.types.samples import Sample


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

    @cached_property
    def can_use_judge(self) -> bool:
        return any(self.benchmark.most_calls(sample)[1] for sample in self.samples)


class _Warnings(logging.Handler):
    """Keeps the readers' warnings for the result."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.messages:
            self.messages.append(message)


def load(benchmark: Benchmark, datasets_path: str, scratch: Path) -> Dataset:
    """`scratch` takes the demo files, and must last as long as the samples are used."""
    benchmark.is_demo = is_demo = datasets_path == "demo" and not isinstance(
        benchmark.source, Local
    )
    root = _write_demo(benchmark, scratch) if is_demo else datasets_path
    warnings, log = _Warnings(), logging.getLogger("medgauge")
    log.addHandler(warnings)
    try:
        benchmark.folder, revision = _folder(benchmark, str(root))
        samples = _samples(benchmark)
    except DataUnavailable as error:
        raise DataUnavailable(f"{benchmark.name}: {error}") from error
    finally:
        log.removeHandler(warnings)
    origin = benchmark.source.origin if revision else str(benchmark.folder)
    dataset = dataset_of(benchmark, samples, "demo" if is_demo else origin, revision)
    return replace(dataset, warnings=warnings.messages)


def dataset_of(
    benchmark: Benchmark, samples: list[Sample], source: str, revision: str | None = None
) -> Dataset:
    parts = [benchmark.name, benchmark.variant, "demo" if benchmark.is_demo else ""]
    provenance: DataInfo = {
        "source": source,
        "revision": revision,
        "split": benchmark.variant or benchmark.split,
        "rows": len(samples),
        "sha256": digest([[s.id, s.content_hash(), s.group, s.tags] for s in samples]),
    }
    gaps, size = [], benchmark.official_size
    if benchmark.is_demo:
        gaps.append("these are made-up demo items, so the score says nothing about the model")
    elif size is not None and len(samples) != size:
        gaps.append(f"the files hold {len(samples):,} items, and the official set has {size:,}")
    return Dataset("-".join(filter(None, parts)), benchmark, samples, provenance, gaps)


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


def _samples(benchmark: Benchmark) -> list[Sample]:
    samples: list[Sample] = []
    problems: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    copies: Counter[str] = Counter()
    spool = Spool()
    for where, row in _rows(benchmark):
        try:
            sample = _sample(benchmark, row)
            if sample is None:
                continue
            content = sample.content_hash()[:12]
            for image in sample.images:
                image.move_to(spool)
            if not sample.id:
                copies[content] += 1
                sample.id = content if copies[content] == 1 else f"{content}-{copies[content]}"
            if sample.id in places:
                raise DataError(f"the id {sample.id!r} is also that of {places[sample.id]}")
        except DataUnavailable:
            raise
        except DataError as error:
            problems.setdefault(str(error), []).append(where)
        else:
            places[sample.id] = where
            samples.append(sample)
    if problems:
        lines = [f"{_some(rows)}: {problem}" for problem, rows in problems.items()]
        lines += [
            f"{places[sample.id]}: the image {image.name} is missing"
            for sample in samples
            for image in sample.images
            if not image.exists()
        ]
        raise DataError(list_problems(benchmark.name, lines))
    if not samples:
        raise DataError(f"{benchmark.name}: the files in {benchmark.folder} hold no item of it.")
    return samples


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
