"""Where a benchmark's files come from."""

import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from pathlib import Path
from typing import Self
from urllib.parse import quote

from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io.files import write_bytes
from medgauge.utils.io.hashing import digest
from medgauge.utils.io.hub import HubError, data_snapshot, pinned_snapshot

TIMEOUT_SECONDS = 30.0
GITHUB_FILES = "https://raw.githubusercontent.com"
ZENODO = "https://zenodo.org/records"


class Source(ABC):
    files: Sequence[str]
    """Glob patterns of the files that hold the rows, relative to the benchmark's folder."""
    origin: str
    access: str
    advice: str = ""
    """How to get the files, for a user whose folder lacks them."""

    def with_files(self, *files: str) -> Self:
        """The same origin, for another split."""
        other = copy(self)
        other.files = files
        return other

    @abstractmethod
    def fetch(self, home: Path) -> tuple[Path, str | None]:
        """The folder with the files, and its revision. `home` is the loader file's folder."""


class Hub(Source):
    """A Hugging Face data set. `also` names further files to download, such as images.

    A `revision` must exist. A `pin` is a commit that gives way, with a warning, if it is not there.
    """

    access = "public"

    def __init__(
        self,
        repo: str,
        *files: str,
        also: Sequence[str] = (),
        revision: str | None = None,
        pin: str | None = None,
    ) -> None:
        self.origin = repo
        self.files = files
        self.advice = (
            f"The files are at https://huggingface.co/datasets/{repo} (--datasets_path hf)."
        )
        self.also = also
        self.revision = revision or pin
        self._pin = None if revision else pin

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        patterns = [*self.files, *self.also]
        try:
            if self._pin:
                folder = pinned_snapshot(self.origin, patterns, self._pin)
            else:
                folder = data_snapshot(self.origin, patterns, self.revision)
        except HubError as error:
            raise DataUnavailable(str(error)) from error
        return folder, folder.name


class GitHub(Source):
    """Files of a repository at one commit. `also` names further files to download."""

    access = "public"

    def __init__(self, repo: str, commit: str, *paths: str, also: Sequence[str] = ()) -> None:
        self.origin = f"github.com/{repo}"
        self.repo, self.revision, self.also = repo, commit, also
        self.files = [glob.escape(path) for path in paths]
        self.advice = (
            f"The files are at https://github.com/{repo}/tree/{commit} (--datasets_path hf)."
        )

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        folder = cache_folder() / "github" / self.repo / self.revision
        paths = [*(pattern.replace("[[]", "[") for pattern in self.files), *self.also]
        for place, path in enumerate(missing := [p for p in paths if not (folder / p).exists()]):
            try:
                _fetched(f"{GITHUB_FILES}/{self.repo}/{self.revision}/{quote(path)}", folder / path)
            except DataUnavailable as error:
                if others := ", ".join(missing[place + 1 :]):
                    raise DataUnavailable(f"{error} So too in {folder}: {others}.") from error
                raise
        return folder, self.revision


class Zenodo(Source):
    """Files of one record, which never change."""

    access = "public"

    def __init__(self, record: int, *files: str) -> None:
        self.origin = f"Zenodo record {record}"
        self.record, self.files = str(record), files
        self.advice = f"The files are at {ZENODO}/{record} (--datasets_path hf)."

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        folder = cache_folder() / "zenodo" / self.record
        for file in self.files:
            if not (folder / file).exists():
                _fetched(f"{ZENODO}/{self.record}/files/{quote(file)}?download=1", folder / file)
        return folder, self.record


class Manual(Source):
    """Data that we cannot download. `steps` tells the user how to get it."""

    def __init__(self, origin: str, *files: str, access: str, steps: str) -> None:
        self.origin = origin
        self.files = files
        self.access = access
        self.advice = steps

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        raise DataUnavailable(self.advice)


class Local(Source):
    """Files that lie beside the loader's own file."""

    origin = "beside the loader"
    access = "local"

    def __init__(self, *files: str) -> None:
        self.files = files

    def fetch(self, home: Path) -> tuple[Path, str | None]:
        return home, None


def cache_folder() -> Path:
    if chosen := os.environ.get("MEDGAUGE_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "medgauge"


def unpacked(archive: Path) -> Path:
    """The archive's contents, unpacked once into the cache: its own folder may be read-only."""
    from medgauge.utils.io.archives import unpack

    stat = archive.stat()
    version = digest([str(archive.resolve()), stat.st_size, stat.st_mtime_ns])[:16]
    target = cache_folder() / "unpacked" / f"{archive.name}-{version}"
    unpack(archive, target)
    return target


def downloaded(url: str) -> Path:
    """The file at `url`, fetched once into the cache. The URL must always give the same bytes."""
    target = cache_folder() / "downloads" / digest(url)[:16] / url.rpartition("/")[2]
    return target if target.exists() else _fetched(url, target)


def _fetched(url: str, target: Path) -> Path:
    import httpx2

    try:
        _download(url, target)
    except (OSError, httpx2.HTTPError) as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise DataUnavailable(
            f"Could not download {url} ({cause}). Check the network, or save it as {target}."
        ) from error
    return target


def _download(url: str, target: Path) -> None:
    import httpx2
    from huggingface_hub import constants

    # Made first, so that a user without a network can save the file there.
    target.parent.mkdir(parents=True, exist_ok=True)
    if constants.HF_HUB_OFFLINE:
        raise httpx2.HTTPError("HF_HUB_OFFLINE is set")
    with httpx2.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        # A network's login page comes with status 200, and would stay in the cache for ever.
        if response.headers.get("content-type", "").startswith("text/html"):
            raise httpx2.HTTPError("a web page came in place of the file")
        write_bytes(target, response.iter_bytes())
