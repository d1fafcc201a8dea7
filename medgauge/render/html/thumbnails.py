"""Small pictures of some items, made while the samples exist and kept in the result folder."""

import base64
import io
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypedDict

from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.results.types import Result
from medgauge.utils.errors import ImageError
from medgauge.utils.media import Image
from medgauge.utils.types.samples import Sample
from medgauge.utils.types.views import Picture

FILE = "thumbnails.json"
SIDE = 384
LEGIBLE_SIDE = 1024
"""For images whose text must be read."""
MOST_PICTURES = 250
MOST_PIXELS = 400_000_000
"""Of the originals. Decoding takes the time, and a limit in seconds would not be repeatable."""
MOST_IN_AN_ITEM = 12
THREADS = 4


class Thumbnails(TypedDict):
    items: dict[str, list[str | None]]
    """Each id's keys, image by image."""
    pictures: dict[str, str]
    """The WebP of each key whose image could be read."""


def make(result: Result, samples: Sequence[Sample]) -> Thumbnails:
    earlier = read(result.folder)
    chosen, _ = fair_order(items_of({"": result}))
    ids = {item.id for item in chosen}
    by_id = {sample.id: sample for sample in samples if sample.id in ids}
    items: dict[str, list[str | None]] = {}
    wanted: dict[str, tuple[Image, int]] = {}
    pixels = 0
    for item in chosen:
        if len(wanted) >= MOST_PICTURES or pixels >= MOST_PIXELS:
            break
        images, side = _shown(item, by_id[item.id])
        for image in images:
            try:
                key, (width, height) = f"{image.digest()[:16]}-{side}", image.size()
            except ImageError:
                items.setdefault(item.id, []).append(None)
                continue
            items.setdefault(item.id, []).append(key)
            pixels += width * height * (key not in wanted)
            wanted[key] = image, side
    with ThreadPoolExecutor(THREADS) as pool:
        made = pool.map(lambda key: earlier["pictures"].get(key) or _webp(*wanted[key]), wanted)
        pictures = {key: webp for key, webp in zip(wanted, made, strict=True) if webp}
    return {"items": items, "pictures": pictures}


def read(folder: Path) -> Thumbnails:
    """Empty where there are none, or the file is damaged: a report does without them."""
    try:
        saved = json.loads((folder / FILE).read_bytes())
        return {"items": dict(saved["items"]), "pictures": dict(saved["pictures"])}
    except (OSError, ValueError, LookupError, TypeError):
        return {"items": {}, "pictures": {}}


def _shown(item: Item, sample: Sample) -> tuple[Sequence[Image], int]:
    views = [row.view() for row in item.rows]
    blocks = (b for view in views for b in (*(view.item or ()), *(view.reply or ()), *view.more))
    count = max((b.image + 1 for b in blocks if isinstance(b, Picture)), default=MOST_IN_AN_ITEM)
    return sample.images[:count], LEGIBLE_SIDE if any(v.large_images for v in views) else SIDE


def _webp(image: Image, side: int) -> str | None:
    try:
        picture = image.load()
    except ImageError:
        return None
    picture.thumbnail((side, side))
    file = io.BytesIO()
    picture.save(file, "WEBP", quality=70, method=2)
    return base64.b64encode(file.getvalue()).decode()
