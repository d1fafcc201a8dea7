"""Telling apart weights of any format, without reading them."""

from pathlib import Path

from medgauge.utils.io.hashing import digest


def fingerprint(path: Path) -> str:
    """Of the sizes and times of a file, or of all the files under a folder."""
    files = [file for file in (path, *path.rglob("*")) if file.is_file()]
    stats = {str(file.relative_to(path)): file.stat() for file in files}
    return digest({name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()})
