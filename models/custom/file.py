"""A user's own model as a file: dropped into models/, or named by its path."""

import re
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Any

from medgauge import models
from medgauge.models.base import ModelSpec
from medgauge.models.custom.function import FunctionModel
from medgauge.models.families import Family, families
from medgauge.models.local.fingerprints import fingerprint
from medgauge.models.local.plain_text import plain_text_mark
from medgauge.utils.errors import RunStopped, SettingsError
from medgauge.utils.extras import LOCAL, can_be_added, require_local
from medgauge.utils.io.hashing import digest, file_digest
from medgauge.utils.io.plugins import plugins
from medgauge.utils.io.python_files import explain, import_file
from medgauge.utils.names import fold
from medgauge.utils.types import Request

FOLDER = Path(models.__file__).parent
OUR_MODULES = ("base", "catalogue", "families")
DEFINES_GENERATE = re.compile(rb"^(async )?def generate\(", re.MULTILINE)


def dropped_in() -> list[Path]:
    """Told by their text, since importing one can take long, or fail."""
    own = [file for file in _users_files() if DEFINES_GENERATE.search(file.read_bytes())]
    return [*own, *_installed()]


def _installed() -> dict[Path, str]:
    return {plugin.file: plugin.name for plugin in plugins("medgauge.models")}


def _users_files() -> list[Path]:
    return [file for file in sorted(FOLDER.glob("[!_.]*.py")) if file.stem not in OUR_MODULES]


def family_for(file: Path) -> Family:
    return Family(_installed().get(file, file.stem), ["own file"], tested="-")


def find_file(name: str) -> Path | None:
    """The file that --model_name stands for, unless it stands for a family."""
    if name.endswith(".py"):
        if not (file := Path(name).expanduser()).is_file():
            raise SettingsError(f"There is no file {file}.")
        return file
    known = {fold(alias) for family in families() for alias in (family.name, *family.aliases)}
    installed = _installed()
    files = [*_users_files(), *installed] if fold(name) not in known else dropped_in()
    matches = [file for file in files if fold(installed.get(file, file.stem)) == fold(name)]
    if len(matches) + (fold(name) in known) > 1:
        raise SettingsError(f"{matches[0]} has the name of another model. Rename the file.")
    return matches[0] if matches else None


class FileModel(FunctionModel):
    """The file has `generate(request)`, or `load(model_path)` and `generate(request, loaded)`."""

    def __init__(self, spec: ModelSpec, file: Path) -> None:
        if can_be_added(LOCAL):  # It may import PyTorch only once it is called.
            require_local(str(file))
        source = file_digest(file)
        self.file, self.path = file, spec.path
        self.module = _imported(file)
        self.holds_weights = hasattr(self.module, "load")
        if spec.path and not self.holds_weights:
            raise SettingsError(f"{file} has no load(model_path), so leave out --model_path.")
        self.function = self._with_loaded if self.holds_weights else self.module.generate
        self.concurrency = spec.concurrency or 1
        self.plain_text = spec.options.chat_template is False
        self.identity = {
            "engine": "file",
            "model": spec.path or file.stem,
            "source": source,
            "revision": fingerprint(Path(spec.path).expanduser()) if spec.path else None,
            **plain_text_mark(self),
        }
        self._loading = Lock()
        self._loaded: list[Any] = []
        self._failure: RunStopped | None = None

    def _with_loaded(self, request: Request) -> Any:
        with self._loading:
            if not (self._loaded or self._failure):
                try:
                    self._loaded = [self.module.load(self.path)]
                except (Exception, SystemExit) as error:  # noqa: BLE001 - each caller raises it
                    self._failure = RunStopped(f"The model {explain(error, self.file)}")
        if self._failure:
            raise self._failure
        return self.module.generate(request, *self._loaded)

    async def close(self) -> None:
        await super().close()
        self._loaded = []


def _imported(file: Path) -> ModuleType:
    try:
        module = import_file(file, f"medgauge_model_{digest(str(file.resolve()))[:12]}")
    except (Exception, SystemExit) as error:
        raise SettingsError(f"The model {explain(error, file)}") from error
    if not callable(getattr(module, "generate", None)):
        raise SettingsError(f"The model {file} must define a function generate(request).")
    return module
