"""Finding benchmarks: the files under benchmarks/, and the files of a user, named by path."""

import importlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeGuard

from pydantic import ValidationError

from medgauge import benchmarks
from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.own_file import ANY_FOLDER, OwnFile
from medgauge.benchmarks.tables.given_rows import HUB_PREFIX, GivenRows, OnTheHub, SavedToDisk
from medgauge.benchmarks.tables.table import OwnTable
from medgauge.benchmarks.tables.table_file import TableFile
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.plugins import plugins
from medgauge.utils.io.python_files import explain, import_file, neighbours_importable
from medgauge.utils.names import did_you_mean, fold
from medgauge.utils.tables import TABLE_SUFFIXES

FOLDER = Path(benchmarks.__file__).parent
OWN_FOLDERS = ("demo", "kinds", "tables")
"""A file here is imported only if it seems to hold a loader, since the demo sets import much."""
NAMED_CLASS = re.compile(
    rb"^(?: {2}| {4}|\t)name\b[^=\n]*=\s*[\"'][^\"'\n]+[\"']\s*(?:#.*)?$", re.MULTILINE
)
BARE_IMPORT = re.compile(r"^\s*(?:from|import) benchmarks\b", re.MULTILINE)


@dataclass(frozen=True)
class Choice:
    """One entry of --eval_datasets."""

    kind: type[Benchmark]
    make: Callable[[Options], Benchmark]
    variant: str = ""


@dataclass
class Catalogue:
    loaders: list[type[Benchmark]] = field(default_factory=list)
    readers: list[type[OwnFile]] = field(default_factory=list)
    broken: dict[Path, str] = field(default_factory=dict)
    """Files that failed to import, each with where and why."""

    @contextmanager
    def noting(self, file: Path) -> Iterator[None]:
        """A broken file fails only whoever asks for it."""
        try:
            yield
        except SettingsError as error:
            self.broken[file] = str(error)

    @property
    def kinds(self) -> list[type[Benchmark]]:
        return [*self.loaders, *self.readers, *_tables()]

    def instances(self) -> Iterator[Benchmark]:
        """With default options, of the loaders that have a default for each."""
        for loader in self.loaders:
            with suppress(ValidationError):
                yield loader(Options())

    def reader(self, suffix: str, given: Mapping[str, object]) -> type[OwnFile] | None:
        """What makes a benchmark of a user's file with this suffix, under these options."""
        if suffix in TABLE_SUFFIXES:
            return _table_meant(given)
        matches = [reader for reader in self.readers if suffix in reader.suffixes]
        if len(matches) > 1:
            files = " and ".join(inspect.getfile(reader) for reader in matches)
            raise SettingsError(f"{files} both claim {suffix} files. Keep it in one `suffixes`.")
        return matches[0] if matches else None

    def has(self, name: str) -> bool:
        return any(fold(name) in map(fold, (cls.name, *cls.aliases)) for cls in self.loaders)

    def named(self, name: str) -> type[Benchmark]:
        known = [(alias, cls) for cls in self.loaders for alias in (cls.name, *cls.aliases)]
        matches = list(dict.fromkeys(cls for alias, cls in known if fold(alias) == fold(name)))
        if len(matches) > 1:
            files = " and ".join(inspect.getfile(cls) for cls in matches)
            raise SettingsError(f"{files} both define {name}. Give one of them another `name`.")
        if matches:
            return matches[0]
        for file, problem in self.broken.items():
            declared = re.findall(
                r"\bname\b.*?=\s*[\"'](.+?)[\"']", file.read_text(errors="replace")
            )
            if fold(name) in map(fold, [file.stem, *declared]):
                raise SettingsError(problem)
        hint = did_you_mean(name, [alias for alias, _ in known])
        broken = "".join(f"\n{problem}" for problem in self.broken.values())
        raise SettingsError(f"There is no benchmark {name}.{hint} `list` shows them all.{broken}")


def _tables() -> list[type[TableFile]]:
    exported = filter(inspect.isclass, vars(benchmarks).values())
    return [cls for cls in exported if issubclass(cls, TableFile) and cls.kinds]


def _table_meant(given: Mapping[str, object]) -> type[TableFile]:
    if meant := next((table for table in _tables() if table.is_meant(given)), None):
        return meant
    if kind := given.get("kind"):
        kinds = sorted(name for table in _tables() for name in table.kinds)
        hint = did_you_mean(str(kind), kinds)
        raise SettingsError(f"There is no --kind {kind}.{hint} Use {', '.join(kinds)}.")
    return OwnTable


def catalogue() -> Catalogue:
    found = Catalogue()
    importlib.invalidate_caches()
    classes: dict[Path, list[type[Benchmark]]] = {}
    for file in sorted(FOLDER.rglob("*.py")):
        parts = file.relative_to(FOLDER).with_suffix("").parts
        hidden = any(part.startswith((".", "_")) for part in parts)
        if hidden or (parts[0] in OWN_FOLDERS and not NAMED_CLASS.search(file.read_bytes())):
            continue
        with found.noting(file):
            classes[file] = _defined(file, ".".join([benchmarks.__name__, *parts]))
    for plugin in plugins("medgauge.benchmarks"):
        with found.noting(plugin.file):
            classes[plugin.file] = _defined(plugin.file, plugin.module, installed=True)
    # Only now does it show which classes without a name are kinds that other files build on.
    for file, own in classes.items():
        with found.noting(file):
            found.loaders += _loaders(file, own)
            found.readers += filter(_is_reader, own)
    return found


def choose(entry: str, known: Catalogue, given: Mapping[str, object] | None = None) -> list[Choice]:
    """A loader file that is named by path gives all the benchmarks that it defines.

    `given` are the kinds' options, which say what a table holds.
    """
    if entry.startswith(HUB_PREFIX):
        return [choice_of_rows(OnTheHub(entry), given)]
    if SavedToDisk.is_one(folder := Path(entry).expanduser()) and not known.has(entry):
        return [choice_of_rows(SavedToDisk(folder), given)]
    name, colon, variant = entry.rpartition(":")
    if not colon or re.search(r"[/\\.]", variant):
        name, variant = entry, ""
    path = Path(name).expanduser()
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    # A benchmark's data often lies in a folder of the benchmark's name.
    is_folder = path.is_dir() and suffix not in TABLE_SUFFIXES and not known.has(name)
    reader = known.reader(ANY_FOLDER if is_folder else suffix, given or {})
    if suffix == ".py" or reader:
        if not (is_folder or path.is_file()):
            raise SettingsError(f"There is no file {path}.")
    elif path.is_file() or "/" in name:
        formats = ", ".join(sorted(TABLE_SUFFIXES))
        claimed = ", ".join(
            sorted(each for cls in known.readers for each in cls.suffixes if each != ANY_FOLDER)
        )
        others = f" Other files that can be read: {claimed}." if claimed else ""
        raise SettingsError(f"{name} is neither a loader (.py) nor a table ({formats}).{others}")
    if reader:
        if variant:
            raise SettingsError(f"{path.name} has no variants, so leave out :{variant}.")
        return [Choice(reader, partial(reader, path))]
    loaders = loaders_in(path) if suffix == ".py" else [known.named(name)]
    return [Choice(loader, loader, _variant(loader, variant)) for loader in loaders]


def choice_of_rows(source: GivenRows, given: Mapping[str, object] | None) -> Choice:
    table = _table_meant(given or {})
    return Choice(table, partial(table.of_rows, source))


def loaders_in(path: Path) -> list[type[Benchmark]]:
    if not path.is_file():
        raise SettingsError(f"There is no file {path}.")
    own = _defined(path, f"medgauge_loader_{digest(str(path.resolve()))[:12]}")
    loaders = _loaders(path, own)
    if not loaders:
        raise SettingsError(f"{path} defines no benchmark: a subclass of a kind, with a `name`.")
    return loaders


def _variant(loader: type[Benchmark], asked: str) -> str:
    for variant in ("", *loader.variants):
        if fold(variant) == fold(asked):
            return variant
    offered = f"It has {', '.join(loader.variants)}." if loader.variants else "It has none."
    hint = did_you_mean(asked, loader.variants)
    raise SettingsError(f"{loader.name} has no variant {asked}.{hint} {offered}")


def _defined(file: Path, module_name: str, *, installed: bool = False) -> list[type[Benchmark]]:
    # In a checkout this import can succeed, and then gives second copies of our classes.
    if BARE_IMPORT.search(file.read_text(errors="replace")):
        raise SettingsError(
            f"The loader {file} imports `benchmarks`. Write `from medgauge.benchmarks import ...`."
        )
    try:
        with neighbours_importable(file):
            if installed or module_name.startswith(benchmarks.__name__):
                module = importlib.import_module(module_name)
            else:
                module = import_file(file, module_name)
    except (Exception, SystemExit) as error:
        raise SettingsError(f"The loader {explain(error, file)}") from error
    classes = [cls for _, cls in inspect.getmembers(module, inspect.isclass)]
    return [c for c in classes if issubclass(c, Benchmark) and c.__module__ == module.__name__]


def _is_reader(cls: type[Benchmark]) -> TypeGuard[type[OwnFile]]:
    return issubclass(cls, OwnFile) and "suffixes" in vars(cls)


def _loaders(file: Path, own: list[type[Benchmark]]) -> list[type[Benchmark]]:
    """Those that have a name. Raises SettingsError for a class that cannot run."""
    loaders = [cls for cls in own if "name" in vars(cls)]
    usable = [*loaders, *filter(_is_reader, own)]
    unused = [cls for cls in own if not cls.__subclasses__() and not inspect.isabstract(cls)]
    if unused and not usable:
        raise SettingsError(f"The loader {file} must give {unused[0].__name__} a `name`.")
    for loader in usable:
        if missing := ", ".join(sorted(loader.__abstractmethods__)):
            raise SettingsError(f"The loader {file} must give {loader.__name__} {missing}().")
    return loaders
