"""A benchmark that is made from one file of the user's own."""

from collections.abc import Sequence
from pathlib import Path

from medgauge.benchmarks.kinds.base import Benchmark
from medgauge.benchmarks.kinds.options import Options

ANY_FOLDER = "/"


class OwnFile(Benchmark):
    """A subclass in benchmarks/ is given each path in --eval_datasets that has one of its suffixes.

    It has no `name` of its own: results are named by the file's stem.
    """

    suffixes: Sequence[str] = ()
    """In lower case, with the dot. ANY_FOLDER stands for a folder."""

    def __init__(self, path: Path, options: Options) -> None:
        super().__init__(options)
        self.path = path
        self.name = path.stem

    @property
    def home(self) -> Path:
        return self.path.parent
