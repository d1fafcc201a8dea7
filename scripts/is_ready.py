"""is_ready.py EXTRAS LOCK, either of which may be blank.

Exits with 0 if this Python has medgauge's requirements and the extra's, at the lock's versions.
"""

import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.wanted import wanted


def read_requirements(path: Path) -> list[Requirement]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]


def declared(extra: str) -> list[Requirement]:
    return list(map(Requirement, wanted(extra)))


def applicable(needs: Iterable[Requirement], extra: str = "") -> list[Requirement]:
    return [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]


def all_needed(needs: list[Requirement]) -> set[str]:
    """The names of the wanted packages, and of all that they depend on."""
    seen: set[tuple[str, str]] = set()
    pending = list(needs)
    while pending:
        need = pending.pop()
        name = canonicalize_name(need.name)
        for extra in ("", *need.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                pending += applicable(map(Requirement, metadata.requires(name) or []), extra)
    return {name for name, _ in seen}


def is_ready(extra: str, lock: str) -> bool:
    needs = applicable(declared(extra))
    try:
        if lock:
            # pip updates only what is needed, so another extra's packages must not count.
            needed = all_needed(needs)
            pins = applicable(read_requirements(Path(lock)))
            needs += [pin for pin in pins if canonicalize_name(pin.name) in needed]
        return all(
            need.specifier.contains(metadata.version(need.name), prereleases=True) for need in needs
        )
    except metadata.PackageNotFoundError:
        return False


if __name__ == "__main__":
    sys.exit(0 if is_ready(*sys.argv[1:]) else 1)
