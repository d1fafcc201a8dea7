"""Ids for the samples whose source gives them none."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from medgauge.utils.io.hashing import digest
from medgauge.utils.media import FileImage
from medgauge.utils.types.samples import Sample


def name_by_content(samples: Sequence[Sample], folder: Path) -> None:
    """A hash of the content, and a counter for true copies. `folder` is that of the data."""
    alike: dict[str, list[Sample]] = {}
    for sample in samples:
        alike.setdefault(sample.content_hash()[:12], []).append(sample)
    for content, group in alike.items():
        for number, sample in enumerate(group, 1):
            sample.id = _counted(content, number)
        if len(group) > 1:
            _name_by_folder(content, group, folder)


def _name_by_folder(content: str, group: Sequence[Sample], folder: Path) -> None:
    """The content hash has the images' names, which p1/scan.png and p2/scan.png share."""
    homes = [
        [image.path.absolute().parent for image in sample.images if isinstance(image, FileImage)]
        for sample in group
    ]
    if all(home == homes[0] for home in homes):
        return
    # Unpacked archives lie in a cache, whose place differs between machines.
    root = Path(os.path.commonpath([path for home in homes for path in home]))
    if root.is_relative_to(folder.absolute()):
        root = folder.absolute()
    copies: Counter[str] = Counter()
    for sample, home in zip(group, homes, strict=True):
        name = f"{content}-{digest([path.relative_to(root).as_posix() for path in home])[:12]}"
        copies[name] += 1
        # Its id by position, as earlier releases gave it, and that of a time when it was alone.
        sample.former_ids = tuple(dict.fromkeys([sample.id, content]))
        sample.id = _counted(name, copies[name])


def _counted(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"
