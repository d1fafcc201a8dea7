"""Copies of the items' images, made while the samples exist.

Small ones are kept in the result folder, and go into the page. Larger ones lie beside the page.
"""

import base64
import io
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.render.html.rows import view_of
from medgauge.results.layout import PICTURES
from medgauge.results.types import Result
from medgauge.utils.errors import ImageError
from medgauge.utils.io.files import write_bytes
from medgauge.utils.media import Image
from medgauge.utils.media.bands import room_for
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import Picture

FILE = "thumbnails.json"
SIDES = {False: (768, 384), True: (1024, 640)}
"""By whether the images hold text that must be read: where they are few, and where many."""
FEW_PICTURES = 100
ORIGINAL_SIDE = 2048
MOST_PICTURES = 700
MOST_PIXELS = 1_500_000_000
"""Of the originals. Decoding takes the time, and a limit in seconds would not be repeatable."""
MOST_IN_AN_ITEM = 12
THREADS = 4


class Thumbnails(TypedDict):
    items: dict[str, list[str | None]]
    """Each id's keys, image by image."""
    pictures: dict[str, str]
    """The WebP of each key whose image could be read."""
    originals: dict[str, str]
    """The file beside the page, for each key whose image is larger than its WebP."""


def make(result: Result, samples: Sequence[Sample]) -> Thumbnails:
    items, images, legible = _chosen(result, samples)
    side = SIDES[legible][len(images) > FEW_PICTURES]
    earlier, folder = read(result.folder), result.folder.parent / PICTURES
    originals = {name: f"{name}.jpg" for name, image in images.items() if max(image.size()) > side}

    def copies(name: str) -> str | None:
        larger = folder / originals[name] if name in originals else None
        known = earlier["pictures"].get(f"{name}-{side}")
        is_whole = known and (larger is None or larger.exists())
        return known if is_whole else _webp(images[name], side, larger)

    with ThreadPoolExecutor(THREADS) as pool:
        made = {n: webp for n, webp in zip(images, pool.map(copies, images), strict=True) if webp}
    return {
        "items": {item: [n and f"{n}-{side}" for n in names] for item, names in items.items()},
        "pictures": {f"{name}-{side}": webp for name, webp in made.items()},
        "originals": {f"{name}-{side}": file for name, file in originals.items() if name in made},
    }


def _chosen(
    result: Result, samples: Sequence[Sample]
) -> tuple[dict[str, list[str | None]], dict[str, Image], bool]:
    """Each item's images by name, those images, and whether they hold text that must be read."""
    chosen, _ = fair_order(items_of({"": result}))
    ids = {item.id for item in chosen}
    by_id = {sample.id: sample for sample in samples if sample.id in ids}
    items: dict[str, list[str | None]] = {}
    images: dict[str, Image] = {}
    pixels, legible = 0, False
    for item in chosen:
        if len(images) >= MOST_PICTURES or pixels >= MOST_PIXELS:
            break
        shown, holds_text = _shown(item, by_id[item.id])
        legible |= holds_text
        for image in shown:
            try:
                name, (width, height) = image.digest()[:16], image.size()
            except ImageError:
                items.setdefault(item.id, []).append(None)
                continue
            items.setdefault(item.id, []).append(name)
            pixels += width * height * (name not in images)
            images[name] = image
    return items, images, legible


def read(folder: Path) -> Thumbnails:
    """Empty where there are none, or the file is damaged: a report does without them."""
    try:
        saved = json.loads((folder / FILE).read_bytes())
        return {
            "items": dict(saved["items"]),
            "pictures": dict(saved["pictures"]),
            "originals": dict(saved.get("originals", {})),
        }
    except (OSError, ValueError, LookupError, TypeError):
        return {"items": {}, "pictures": {}, "originals": {}}


def _shown(item: Item, sample: Sample) -> tuple[Sequence[Image], bool]:
    views = [view_of(row.whole()) for row in item.rows]
    blocks = (b for view in views for b in (*(view.item or ()), *(view.reply or ()), *view.more))
    count = max((b.image + 1 for b in blocks if isinstance(b, Picture)), default=MOST_IN_AN_ITEM)
    return sample.images[:count], any(view.large_images for view in views)


def _webp(image: Image, side: int, larger: Path | None) -> str | None:
    try:
        with room_for(image.size()):
            picture = image.load()
            picture.thumbnail((ORIGINAL_SIDE, ORIGINAL_SIDE))
    except ImageError:
        return None
    if larger:
        picture.save(file := io.BytesIO(), "JPEG", quality=90)
        write_bytes(larger, [file.getvalue()])
    picture.thumbnail((side, side))
    picture.save(file := io.BytesIO(), "WEBP", quality=60, method=2)
    return base64.b64encode(file.getvalue()).decode()
