"""Which folder {} in --output_path stands for. No two models get the same one."""

import glob
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from pathlib import Path, PurePath
from urllib.parse import urlsplit

from medgauge.calls.store import holds_a_reply
from medgauge.config.settings import Settings
from medgauge.models.base import Identity
from medgauge.results.identity import ModelKey, key_of
from medgauge.results.layout import CALLS, LOCK, OWNER
from medgauge.results.reading import read_summaries, read_summary
from medgauge.results.restriction import result_folders
from medgauge.results.types import Result
from medgauge.results.writing import check_writable, writing_in
from medgauge.utils.errors import SettingsError
from medgauge.utils.io.files import write_text
from medgauge.utils.io.hashing import digest

log = logging.getLogger(__name__)

UNFIT_FOR_A_NAME = re.compile(r"[^\w.+-]+")


def short_name(settings: Settings, other_name: str) -> str:
    # A colon, as in llama3:8b, cannot stand in a folder's name on Windows.
    return (Path(settings.model_path or "").name or other_name).replace(":", "-")


def folders_named(pattern: str, name: str) -> list[Path]:
    """The folder of this short name, then those that other models of that name were given."""
    others = _matching(pattern, f"{glob.escape(name)}[@+]*") if "{}" in pattern else []
    return [_filled(pattern, name), *others]


@dataclass(frozen=True)
class Folders:
    """The output paths that one model may have."""

    pattern: str
    name: str
    """Its short name. Release 0.1.0 gave that folder to every model of the name."""
    key: ModelKey
    identity: Identity | None = None

    def choose(self) -> Path:
        """The one that is the model's already, else the first that is nobody's."""
        if "{}" not in self.pattern:
            return self._plain
        if own := next(filter(self._is_its_own, self._all), None):
            return own
        # A disk may take names that differ only in case for one, now or after a copy.
        alike = [(str(folder).casefold(), folder) for folder in _matching(self.pattern, "*")]
        *shorter, unique = self._choices
        for choice in shorter:
            twins = [choice, *(f for name, f in alike if name == str(choice).casefold())]
            if not any(_claim_on(twin) or _last_scored(twin) for twin in twins):
                return choice
        return unique

    def replies(self, output: Path) -> list[Path]:
        """The other call stores that may hold its replies. Their keys keep the models apart."""
        return [folder / CALLS for folder in self._all if folder != output]

    def former(self, output: Path) -> list[Path]:
        """The other output paths in which it has had a result."""
        return [
            folder
            for folder in self._all
            if folder != output and any(map(self._made, _every_result(folder)))
        ]

    @contextmanager
    def claimed(self) -> Iterator[Path]:
        """Before the first call, since another model may start before this one has a result."""
        if "{}" not in self.pattern:
            check_writable(self._plain)
            self._warn_of_others(self._plain)
            yield self._plain
            return
        output, is_new = self._claim()
        if is_new and output != self._choices[0] and output != self._plain:
            log.info("%s is another model's, so this one gets %s", self._choices[0], output)
        earlier = set((output / CALLS).glob("*.jsonl"))
        try:
            yield output
        finally:
            # A mistyped address must not keep the name from the model that was meant.
            with suppress(OSError):
                added = set((output / CALLS).glob("*.jsonl")) - earlier
                if is_new and not any(map(holds_a_reply, added)):
                    (output / OWNER).unlink()

    def _claim(self) -> tuple[Path, bool]:
        from filelock import FileLock

        while True:
            output = self.choose()
            check_writable(output)
            with writing_in(output), FileLock(output / LOCK):
                if self.choose() == output:
                    if is_new := not _claim_on(output):
                        write_text(output / OWNER, self._hash)
                    return output, is_new

    def _warn_of_others(self, output: Path) -> None:
        results = [r for r in read_summaries(output).values() if r.metrics["rows_scored"]]
        if others := [result.name for result in results if not self._made(result)]:
            log.warning(
                "Warning: in %s, the results of %s are another model's. To give each model a "
                "folder, put {} in --output_path.",
                output,
                ", ".join(others),
            )

    def _is_its_own(self, output: Path) -> bool:
        claim = _claim_on(output)
        if claim == self._hash:
            return True
        last = _last_scored(output)
        if last and claim:  # A project that was moved still names its model as before.
            return last.run["model"] == self.identity
        return last is not None and self._made(last)

    def _made(self, result: Result) -> bool:
        return result.run["model"] == self.identity or key_of(result.run) == self.key

    @property
    def _hash(self) -> str:
        return digest(astuple(self.key))

    @property
    def _plain(self) -> Path:
        return _filled(self.pattern, self.name)

    @property
    def _choices(self) -> list[Path]:
        key = self.key
        name = f"{self.name}+{PurePath(key.adapter).name}" if key.adapter else self.name
        place = PurePath(key.adapter or key.model).parent.name or PurePath(key.source).parent.name
        hint = urlsplit(key.endpoint).netloc.rpartition("@")[2] or place
        hints = filter(None, [UNFIT_FOR_A_NAME.sub("-", hint).strip("-."), self._hash[:8]])
        return [_filled(self.pattern, each) for each in (name, *(f"{name}@{h}" for h in hints))]

    @property
    def _all(self) -> list[Path]:
        return list(dict.fromkeys([*self._choices, self._plain]))


def _filled(pattern: str, name: str) -> Path:
    return Path(pattern.replace("{}", name)).expanduser()


def _matching(pattern: str, wildcard: str) -> list[Path]:
    escaped = glob.escape(str(Path(pattern).expanduser())).replace("{}", wildcard)
    return sorted(map(Path, glob.glob(escaped)))  # noqa: PTH207 - the pattern may be absolute


def _claim_on(output: Path) -> str:
    try:
        return (output / OWNER).read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def _last_scored(output: Path) -> Result | None:
    results = (
        result for result in read_summaries(output).values() if result.metrics["rows_scored"]
    )
    return max(results, key=lambda result: result.run["finished"], default=None)


def _every_result(output: Path) -> Iterator[Result]:
    for folder in result_folders(output):
        with suppress(OSError, SettingsError):
            yield read_summary(folder)
