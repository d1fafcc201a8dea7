"""Small pictures of some items, made while the samples exist and kept in the result folder."""

import base64
import io
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.render.html.rows import is_slide, steps
from medgauge.results.folders import Result
from medgauge.utils.errors import ImageError
from medgauge.utils.media import Image
from medgauge.utils.types import Json
from medgauge.utils.types.samples import Sample

FILE = "thumbnails.json"
SIDE = 384
LEGIBLE_SIDE = 1024
"""For screenshots and slides, whose text must be read."""
MOST_PICTURES = 250
MOST_PIXELS = 400_000_000
"""Of the originals. Decoding takes the time, and a limit in seconds would not be repeatable."""
MOST_IN_AN_ITEM = 12
THREADS = 4


def make(result: Result, samples: Sequence[Sample], earlier: Json) -> Json:
    """`items` has each id's keys, image by image. `pictures` has the WebP of each key that read."""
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


def folder_of(result: Result) -> Path:
    return Path(result.run["folder"])


def read(folder: Path) -> Json:
    """Empty where there are none, or the file is damaged: a report does without them."""
    try:
        saved = json.loads((folder / FILE).read_bytes())
        return {part: dict(saved[part]) for part in ("items", "pictures")}
    except (OSError, ValueError, LookupError, TypeError):
        return {"items": {}, "pictures": {}}


def _shown(item: Item, sample: Sample) -> tuple[Sequence[Image], int]:
    rows = [row for _, row in item.rows]
    if reached := max(len(steps(row)) for row in rows):
        return sample.images[:reached], LEGIBLE_SIDE
    return sample.images[:MOST_IN_AN_ITEM], LEGIBLE_SIDE if any(map(is_slide, rows)) else SIDE


def _webp(image: Image, side: int) -> str | None:
    try:
        picture = image.load()
    except ImageError:
        return None
    picture.thumbnail((side, side))
    file = io.BytesIO()
    picture.save(file, "WEBP", quality=70, method=2)
    return base64.b64encode(file.getvalue()).decode()
