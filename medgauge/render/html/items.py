"""What the page embeds of one benchmark's items. cards.js draws them."""

import base64
import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

from medgauge.render.html import thumbnails
from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.render.html.rows import RowOfRun, view_of
from medgauge.render.html.thumbnails import Thumbnails
from medgauge.results.layout import PICTURES, ROWS
from medgauge.results.types import Result
from medgauge.utils.types.views import Block, Text

FEWEST_ITEMS = 12
"""Embedded however long they are, so that each status is seen."""
TEXT_BYTES = 6_000_000
"""When packed. As base64 they take a third more."""
PICTURE_BYTES = 11_000_000
"""With the text, a whole page stays under the 20 MB that mail servers commonly take."""
PACKED_FROM = 200_000
"""A shorter list stays plain JSON, which any tool can search."""
LONGEST_TEXT = 6000


class CardReply(TypedDict):
    run: str
    stage: str
    """In a stress test, whether it is the answer before or after."""
    repeat: int
    outcome: str
    item: list[object]
    """Empty unless it was asked otherwise than the card shows."""
    blocks: list[object]


class Card(TypedDict):
    id: str
    place: int
    tags: Mapping[str, str]
    flags: Sequence[str]
    images: Sequence[str]
    pictures: list[str | None]
    """For each image, its key among the page's pictures, where it is there."""
    originals: list[str | None]
    """For each image, the address of a larger copy beside the page."""
    large: bool
    item: list[object]
    replies: list[CardReply]


class ItemList(TypedDict):
    name: str
    items: list[Card] | str
    """A text is their JSON, gzipped and in base64."""
    total: int
    totals: Mapping[str, int]
    """Of all items, by filter."""


@dataclass
class Room:
    """What a page has left. A benchmark gets its share of that, by the size of its files."""

    folder: Path
    """Of the page."""
    results: Sequence[Result]
    pictures: dict[str, str] = field(default_factory=dict)
    """Those of the whole page."""
    text_bytes: int = 0
    done: set[str] = field(default_factory=set)

    def for_text(self, name: str) -> int:
        return self._share(name, ROWS, TEXT_BYTES - self.text_bytes, packed_to=0.25)

    def for_pictures(self, name: str) -> int:
        left = PICTURE_BYTES - sum(map(len, self.pictures.values()))
        return self._share(name, thumbnails.FILE, left, packed_to=1)

    def _share(self, name: str, file: str, left: int, *, packed_to: float) -> int:
        """Those still to come keep what they need, up to an equal part."""
        needs: Counter[str] = Counter()
        for result in self.results:
            if result.name not in {*self.done, name} and (result.folder / file).exists():
                needs[result.name] += int((result.folder / file).stat().st_size * packed_to)
        for count, need in enumerate(sorted(needs.values())):
            left -= min(need, left // (len(needs) - count + 1))
        return left


def item_list(
    name: str, results: Mapping[str, Result], plain: Mapping[str, Result], room: Room
) -> ItemList:
    """`plain` holds each run's result without the stress, where this is a stress test."""
    stores = {run: thumbnails.read(result.folder) for run, result in results.items()}
    pictured = {item for store in stores.values() for item in store["items"]}
    items, kinds = fair_order(items_of(results), pictured, runs=len(results))
    before = {item.id: item.rows for item in items_of(plain)} if plain else {}
    beside = {run: _address(result, room.folder) for run, result in results.items()}
    picture_room = room.for_pictures(name)

    def cards() -> Iterator[Card]:
        nonlocal picture_room
        for item in items:
            run, keys, store = _pictures(item, stores)
            held = {key: store["pictures"][key] for key in keys if key and key in store["pictures"]}
            new = {key: webp for key, webp in held.items() if key not in room.pictures}
            if (size := sum(map(len, new.values()))) <= picture_room:
                room.pictures |= new
                picture_room -= size
            card = _card(item, before.get(item.id, []))
            card["pictures"] = [key if key in room.pictures else None for key in keys]
            larger = (store["originals"].get(key or "") for key in keys)
            card["originals"] = [file and f"{beside[run]}/{quote(file)}" for file in larger]
            yield card

    embedded, size = _packed(cards(), room.for_text(name))
    room.text_bytes += size
    room.done.add(name)
    totals = Counter(flag for flags in kinds.elements() for flag in flags)
    return {"name": name, "items": embedded, "total": kinds.total(), "totals": totals}


def _packed(cards: Iterable[Card], most_bytes: int) -> tuple[list[Card] | str, int]:
    """As many of the first as fit, and the bytes that they take."""
    packer, packed = zlib.compressobj(4, wbits=31), bytearray()
    plain: list[Card] = []
    length = 0
    for count, card in enumerate(cards):
        text = ("," if count else "[") + json.dumps(card, separators=(",", ":"))
        packed += packer.compress(text.encode())
        length += len(text)
        plain += [card] * (length < PACKED_FROM)
        if len(packed) >= most_bytes and count + 1 >= FEWEST_ITEMS:
            break
    if length < PACKED_FROM:
        return plain, length
    packed += packer.compress(b"]") + packer.flush()
    return base64.b64encode(packed).decode(), len(packed)


def _address(result: Result, page: Path) -> str:
    folder = os.path.relpath(result.folder.resolve().parent / PICTURES, page.resolve())
    return quote(Path(folder).as_posix())


def _pictures(
    item: Item, stores: Mapping[str, Thumbnails]
) -> tuple[str, list[str | None], Thumbnails]:
    """From the run that kept the most, since it got furthest in a task."""
    run = max(
        (row.run for row in item.rows), key=lambda r: len(stores[r]["items"].get(item.id, ()))
    )
    return run, stores[run]["items"].get(item.id, []), stores[run]


def _card(item: Item, before: Sequence[RowOfRun]) -> Card:
    first = item.rows[0]
    staged = [(row, "before") for row in before] + [(r, "after" * bool(before)) for r in item.rows]
    rows = [row.whole() for row, _ in staged]
    views = list(map(view_of, rows))
    asked = views[len(before)].item or ()
    return {
        "id": item.id,
        "place": item.place,
        "tags": first.brief["tags"],
        "flags": item.flags,
        "images": rows[len(before)].get("images", []),
        "pictures": [],
        "originals": [],
        "large": any(view.large_images for view in views),
        "item": _embedded(asked),
        "replies": [
            {
                "run": row.run,
                "stage": stage,
                "repeat": row.brief["repeat"],
                "outcome": row.outcome,
                "item": _embedded(block for block in view.item or () if block not in asked),
                "blocks": _embedded([*(view.reply or ()), *view.more]),
            }
            for (row, stage), view in zip(staged, views, strict=True)
        ],
    }


def _embedded(blocks: Iterable[Block]) -> list[object]:
    return [_clipped(block) for block in blocks if not isinstance(block, Text) or block.text]


def _clipped(value: object) -> object:
    """As JSON. Long texts lose their middle, since a long reply states its answer at the end."""
    if isinstance(value, str):
        if (over := len(value) - LONGEST_TEXT) <= 0:
            return value
        half = LONGEST_TEXT // 2
        return f"{value[:half]}\n[{over:,} characters left out; see results.json]\n{value[-half:]}"
    if isinstance(value, list | tuple):
        return [_clipped(each) for each in value]
    if is_dataclass(value):
        return {key: _clipped(each) for key, each in vars(value).items() if each is not False}
    return value
