"""Importing a user's Python file, and saying where in it something went wrong."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType


def import_file(file: Path, name: str) -> ModuleType:
    """Afresh at every call. Relative imports in the file look in its folder."""
    file = file.resolve()
    for stale in [other for other in sys.modules if other.startswith(f"{name}.")]:
        del sys.modules[stale]
    spec = importlib.util.spec_from_file_location(
        name, file, submodule_search_locations=[str(file.parent)]
    )
    if spec is None:
        raise ImportError(f"{file} is not a Python module")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Cached bytecode can miss an edit that was made within the same second.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


@contextmanager
def neighbours_importable(file: Path) -> Iterator[None]:
    """Lets `import helper` find the helper.py beside `file`.

    Such modules are forgotten afterwards, or a file in another folder would get them for its own.
    """
    folder = file.resolve().parent
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        added = sys.modules.keys() - before
        beside = {name for name in added if _lies_in(folder, name)}
        sys.path.remove(str(folder))
        for name in added:
            if name.partition(".")[0] in beside:
                del sys.modules[name]


def _lies_in(folder: Path, name: str) -> bool:
    module = vars(sys.modules[name]) if "." not in name else {}
    places = (module.get("__file__"), *module.get("__path__", ()))
    return str(folder / f"{name}.py") in places or str(folder / name) in places


def explain(error: BaseException, file: Path) -> str:
    """Where in the file something went wrong, and what."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).resolve() == file.resolve()]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    place = f"{file.resolve()}, line {line}" if line else str(file.resolve())
    return f"{place} raised {type(error).__name__}: {error}"
