"""A folder of DICOM files, which must be one series. Names count for nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import PIL.Image
from pydicom import Dataset

from medgauge.utils.errors import ImageError
from medgauge.utils.media import dicom
from medgauge.utils.media.formats import dicom_files, naming, reading
from medgauge.utils.media.limits import checked_index
from medgauge.utils.media.volumes.geometry import all_parallel, arranged
from medgauge.utils.media.volumes.headers import Place, layout_of, place_of
from medgauge.utils.media.volumes.layout import Layout, Turn

DAMAGE = dicom.DAMAGE
SHOWN_NAMES = 10


@dataclass(frozen=True)
class _Member:
    file: str
    series: str
    title: str
    number: int | None
    shape: tuple[int, int]
    place: Place | None
    layout: Layout


def size(source: Path, index: int | None) -> tuple[int, int]:
    file, frame, turn = picked(source, index)
    return turn.of_size(dicom.size(file, frame))


def load(source: Path, index: int | None) -> PIL.Image.Image:
    file, frame, turn = picked(source, index)
    return turn.of_picture(dicom.load(file, frame))


def picked(source: Path, index: int | None) -> tuple[Path, int, Turn]:
    """The file and the frame of a slice, by its place in the order of display."""
    found = layout(source)
    count = len(found.files)
    place = checked_index(count // 2 if index is None else index, count, "slice")
    return source / found.files[place], found.indexes[place], found.turn


def layout(source: Path) -> Layout:
    stats = (file.stat() for file in source.iterdir() if file.is_file())
    return _layout(source, hash(frozenset((s.st_ino, s.st_size, s.st_ctime_ns) for s in stats)))


@lru_cache(maxsize=1024)
def _layout(folder: Path, _version: int) -> Layout:
    members = [member for file in dicom_files(folder) if (member := _read(file))]
    if not members:
        raise ImageError(_without_slices(folder))
    _require_one_series(members)
    first = members[0]
    if len(members) == 1:
        return replace(first.layout, files=[first.file] * len(first.layout.indexes))
    _require_one_stack(members)
    order, turn, has_gaps = _ordered(members)
    files = [member.file for member in order]
    return Layout([0] * len(files), files, turn=turn, units=first.layout.units, has_gaps=has_gaps)


def _read(file: Path) -> _Member | None:
    """Exports keep indexes and reports beside the slices."""
    with naming(f"its file {file.name}"), reading("dicom"):
        if (header := dicom.picture_header(file)) is None:
            return None
        number = header.get("InstanceNumber")
        return _Member(
            file.name,
            str(header.get("SeriesInstanceUID") or _title(header)),
            _title(header),
            None if number in (None, "") else int(number),
            (header.Rows, header.Columns),
            place_of(header, 0),
            layout_of(header),
        )


def _title(header: Dataset) -> str:
    number, description = header.get("SeriesNumber"), header.get("SeriesDescription")
    words = [
        f"number {number}" if number not in (None, "") else "",
        description and f'"{description}"',
    ]
    return " ".join(filter(None, [*words, header.get("SeriesInstanceUID")]))


def _without_slices(folder: Path) -> str:
    if inner := sorted(entry.name for entry in folder.iterdir() if entry.is_dir()):
        return f"it holds no DICOM image itself. Name the folder of one series: {_some(inner)}"
    return "it holds no DICOM image. Name other pictures one by one, joined by ;"


def _require_one_series(members: Sequence[_Member]) -> None:
    by_series: dict[str, list[_Member]] = defaultdict(list)
    for member in members:
        by_series[member.series].append(member)
    if len(by_series) > 1:
        names = [
            f"{held[0].title or 'one without a name'} ({len(held)} file(s), such as {held[0].file})"
            for held in by_series.values()
        ]
        raise ImageError(
            f"it mixes {len(names)} series: {_some(names)}. Give each series a folder of its own"
        )


def _require_one_stack(members: Sequence[_Member]) -> None:
    first = members[0]
    for member in members:
        if len(member.layout.indexes) > 1:
            raise ImageError(f"{member.file} has several frames. Name such files one by one")
        if member.shape != first.shape:
            difference = "size"
        elif not _in_one_plane(first.place, member.place):
            difference = "orientation"
        else:
            continue
        raise ImageError(
            f"{first.file} and {member.file} differ in {difference}, as a localiser and a slice "
            "do. Keep only the slices of one volume in the folder"
        )


def _in_one_plane(a: Place | None, b: Place | None) -> bool:
    return all_parallel([a.cosines, b.cosines]) if a and b else a == b


def _ordered(members: Sequence[_Member]) -> tuple[list[_Member], Turn, bool]:
    """By position. Images of one place, or of no known place, go by their instance numbers."""
    turn = Turn()
    if places := [member.place for member in members if member.place]:
        found = arranged(places[0].cosines, [place.position for place in places])
        order, turn = [members[n] for n in found.order], found.turn
        if not found.repeats.any():
            return order, turn, found.has_gaps
        if not found.repeats.all():
            twin = int(found.repeats.argmax())
            raise ImageError(
                f"{order[twin].file} and {order[twin + 1].file} lie at one position, as copies, "
                "phases or echoes do. Keep one image of each position in the folder"
            )
    order = sorted(members, key=lambda member: member.number or 0)
    if any(a.number is None or a.number == b.number for a, b in pairwise(order)):
        raise ImageError(
            "neither ImagePositionPatient nor InstanceNumber tells the order of its images. "
            "Export the series again with them"
        )
    return order, turn, False


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - SHOWN_NAMES} more" * (len(names) > SHOWN_NAMES)
    return "; ".join(names[:SHOWN_NAMES]) + more
