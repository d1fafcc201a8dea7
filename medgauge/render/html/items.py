"""What the item browser embeds of one benchmark. page.js draws it."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TypedDict

from medgauge.render.html import thumbnails
from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.render.html.thumbnails import Thumbnails
from medgauge.results.types import Result
from medgauge.utils.types.views import Block, Text

FEWEST_ITEMS = 12
"""Embedded however long they are, so that each status is seen."""
TEXT_BYTES = 6_000_000
PICTURE_BYTES = 8_000_000
"""With the text, a whole page stays under the 20 MB that mail servers commonly take."""
LONGEST_TEXT = 6000


class CardReply(TypedDict):
    run: str
    repeat: int
    outcome: str
    item: list[object]
    """Empty unless this run was asked otherwise than the first."""
    blocks: list[object]


class Card(TypedDict):
    id: str
    place: int
    tags: Mapping[str, str]
    flags: Sequence[str]
    images: Sequence[str]
    pictures: list[str | None]
    """For each image, its key among the page's pictures, where it is there."""
    large: bool
    item: list[object]
    replies: list[CardReply]


class ItemList(TypedDict):
    name: str
    items: list[Card]
    total: int
    totals: Mapping[str, int]
    """Of all items, by filter."""
    unpictured: int


def room(results: Sequence[Result]) -> tuple[int, int]:
    """The bytes of text, and of pictures, that each benchmark of a page may take."""
    names = {result.name for result in results}
    pictured = {result.name for result in results if (result.folder / thumbnails.FILE).exists()}
    return TEXT_BYTES // len(names), PICTURE_BYTES // max(len(pictured), 1)


def item_list(
    name: str, results: Mapping[str, Result], room: tuple[int, int], pictures: dict[str, str]
) -> ItemList:
    """Adds to `pictures`, which are those of the whole page."""
    stores = {run: thumbnails.read(result.folder) for run, result in results.items()}
    pictured = {item for store in stores.values() for item in store["items"]}
    text_room, picture_room = room
    cards: list[Card] = []
    items, kinds = fair_order(items_of(results), pictured)
    for item in items:
        if text_room <= 0 and len(cards) >= FEWEST_ITEMS:
            break
        keys, found = _pictures(item, stores)
        new = {key: webp for key, webp in found.items() if key not in pictures}
        if (size := sum(map(len, new.values()))) <= picture_room:
            pictures |= new
            picture_room -= size
        cards.append(_card(item, [key if key in pictures else None for key in keys]))
        text_room -= len(json.dumps(cards[-1]))
    cards.sort(key=lambda card: (not any(card["pictures"]), card["place"]))
    return {
        "name": name,
        "items": cards,
        "total": kinds.total(),
        "totals": Counter(flag for flags in kinds.elements() for flag in flags),
        "unpictured": sum(bool(card["images"]) and not any(card["pictures"]) for card in cards),
    }


def _pictures(
    item: Item, stores: Mapping[str, Thumbnails]
) -> tuple[list[str | None], dict[str, str]]:
    """From the run that kept the most, since it got furthest in a task."""
    store = max((stores[r.run] for r in item.rows), key=lambda s: len(s["items"].get(item.id, ())))
    keys = store["items"].get(item.id, [])
    return keys, {key: store["pictures"][key] for key in keys if key and key in store["pictures"]}


def _card(item: Item, pictures: list[str | None]) -> Card:
    views, first = [row.view() for row in item.rows], item.rows[0]
    asked = views[0].item or ()
    return {
        "id": item.id,
        "place": item.place,
        "tags": first.brief["tags"],
        "flags": item.flags,
        "images": first.rows.whole(first.index).get("images", []),
        "pictures": pictures,
        "large": any(view.large_images for view in views),
        "item": _embedded(asked),
        "replies": [
            {
                "run": row.run,
                "repeat": row.brief["repeat"],
                "outcome": row.outcome,
                "item": _embedded(block for block in view.item or () if block not in asked),
                "blocks": _embedded([*(view.reply or ()), *view.more]),
            }
            for row, view in zip(item.rows, views, strict=True)
        ],
    }


def _embedded(blocks: Iterable[Block]) -> list[object]:
    shown = (block for block in blocks if not isinstance(block, Text) or block.text)
    return [_clipped(asdict(block)) for block in shown]


def _clipped(value: object) -> object:
    """Long texts lose their middle, since a long reply states its answer at the end."""
    if isinstance(value, dict):
        return {key: _clipped(each) for key, each in value.items() if each is not False}
    if isinstance(value, list | tuple):
        return [_clipped(each) for each in value]
    if not isinstance(value, str) or (over := len(value) - LONGEST_TEXT) <= 0:
        return value
    half = LONGEST_TEXT // 2
    return f"{value[:half]}\n[{over:,} characters left out; see results.json]\n{value[-half:]}"
