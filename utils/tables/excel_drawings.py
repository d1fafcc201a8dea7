"""What lies over the cells of a sheet: pictures, shapes and comments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.xml.functions import fromstring

from medgauge.utils.tables.marked import Pasted

UNITS_PER_POINT = 12_700
AS_A_FILE = "Save it as it is shown, and paste that file or give its path in a column `image`"


class Heights(NamedTuple):
    """Of a sheet's rows, in points."""

    stated: Mapping[int, float]
    usual: float


class Placed(NamedTuple):
    row: int
    """Of its top left corner, counted from 1. It is 0 for a picture that is tied to no cell."""
    column: int
    """Counted from 0."""
    picture: Pasted


@dataclass
class Drawings:
    pictures: list[Placed] = field(default_factory=list)
    others: set[str] = field(default_factory=set)
    """The sorts of things that no model gets."""


def read_drawings(archive: ZipFile, sheet_part: str, heights: Heights) -> Drawings:
    found = Drawings()
    for link in _links(archive, sheet_part).values():
        if link.Type.endswith("/comments"):
            found.others.add("comments")
        if not link.Type.endswith("/drawing"):
            continue
        links = _links(archive, link.target)
        for anchor in _anchors(fromstring(archive.read(link.target))):
            if any(_has(anchor, tag) for tag in ("sp", "cxnSp", "graphicFrame", "contentPart")):
                found.others.add("text boxes, equations, arrows or charts")
            row = _integer(anchor, "from/{*}row", -1) + 1
            for picture in anchor.iterfind(".//{*}pic"):
                data = _data(archive, picture, links)
                problem = _problem(anchor, picture, heights.stated.get(row, heights.usual))
                pasted = Pasted(data, problem if data else f"is only linked. {AS_A_FILE}")
                found.pictures.append(Placed(row, _integer(anchor, "from/{*}col", 0), pasted))
    return found


def _links(archive: ZipFile, part: str) -> dict[str, Any]:
    path = get_rels_path(part)
    return get_dependents(archive, path).to_dict() if path in archive.NameToInfo else {}


def _anchors(root: Element) -> Iterator[Element]:
    """Newer content comes in two versions, of which the first is the true one."""
    for node in root:
        yield from node.iterfind("{*}Choice/*") if node.tag.endswith("Content") else [node]


def _has(node: Element, tag: str) -> bool:
    return node.find(f".//{{*}}{tag}") is not None


def _integer(anchor: Element, path: str, default: int) -> int:
    return int(anchor.findtext(f"{{*}}{path}") or default)


def _data(archive: ZipFile, picture: Element, links: Mapping[str, Any]) -> bytes:
    for source in picture.iterfind(".//{*}blip"):
        for name, value in source.items():
            if name.endswith("}embed") and value in links:
                return archive.read(links[value].target)
    return b""


def _problem(anchor: Element, picture: Element, row_points: float) -> str:
    """The workbook holds the picture as it was pasted, not as it is shown."""
    said = {
        name: value
        for tag in ("srcRect", "xfrm")
        for node in picture.iterfind(f".//{{*}}{tag}")
        for name, value in node.items()
    }
    if any(value not in ("0", "false") for value in said.values()) or _has(anchor, "grpSp"):
        return f"is cropped, turned, mirrored or grouped with other shapes. {AS_A_FILE}"
    below_top = _integer(anchor, "from/{*}rowOff", 0) / UNITS_PER_POINT
    if (size := anchor.find("{*}ext")) is not None:
        overhangs = below_top + int(size.get("cy", 0)) / UNITS_PER_POINT > row_points
    else:
        overhangs = _integer(anchor, "to/{*}row", 0) > _integer(anchor, "from/{*}row", 0)
    if overhangs and below_top > row_points / 2:
        return "lies between this row and the next. Move it into its question's row"
    return ""
