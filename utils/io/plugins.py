"""The files that installed packages offer through entry points."""

import importlib.util
import logging
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

log = logging.getLogger(__name__)


class Plugin(NamedTuple):
    name: str
    module: str
    file: Path


def plugins(group: str) -> list[Plugin]:
    """Each names a module, which is not imported here. A broken one fails nobody else."""
    found = []
    for entry in entry_points(group=group):
        try:
            spec = importlib.util.find_spec(entry.module)
        except Exception as error:  # noqa: BLE001 - its package's own code has run
            log.warning("Warning: the plug-in %s cannot be imported: %r", entry.name, error)
            continue
        if spec and spec.origin:
            found.append(Plugin(entry.name, entry.module, Path(spec.origin)))
        else:
            log.warning(
                "Warning: the plug-in %s names %s, which is no module.", entry.name, entry.module
            )
    return found
