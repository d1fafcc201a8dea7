"""What the item browser embeds of one benchmark. page.js draws it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from medgauge.render.html import thumbnails
from medgauge.render.html.choosing import Item, fair_order, items_of
from medgauge.render.html.rows import criteria, is_slide, outcome, steps
from medgauge.results.folders import Result
from medgauge.utils.types import Json, Record

FEWEST_ITEMS = 12
"""Embedded however long they are, so that each status is seen."""
TEXT_BYTES = 6_000_000
PICTURE_BYTES = 8_000_000
"""With the text, a whole page stays under the 20 MB that mail servers commonly take."""
LONGEST_TEXT = 6000


def room(results: Sequence[Result]) -> tuple[int, int]:
    """The bytes of text, and of pictures, that each benchmark of a page may take."""
    names = {result.name for result in results}
    pictured = {r.name for r in results if (thumbnails.folder_of(r) / thumbnails.FILE).exists()}
    return TEXT_BYTES // len(names), PICTURE_BYTES // max(len(pictured), 1)


def shelf(results: Mapping[str, Result], room: tuple[int, int], pictures: dict[str, str]) -> Json:
    """Adds to `pictures`, which are those of the whole page."""
    stores = {run: thumbnails.read(thumbnails.folder_of(r)) for run, r in results.items()}
    pictured = {name for store in stores.values() for name in store["items"]}
    text_room, picture_room = room
    cards: list[Json] = []
    items, kinds = fair_order(items_of(results), pictured)
    for item in items:
        if text_room <= 0 and len(cards) >= FEWEST_ITEMS:
            break
        keys, found = _pictures(item, stores)
        new = {key: webp for key, webp in found.items() if key not in pictures}
        if (size := sum(map(len, new.values()))) <= picture_room:
            pictures |= new
            picture_room -= size
        cards.append(_card(item) | {"pictures": [k if k in pictures else None for k in keys]})
        text_room -= len(json.dumps(cards[-1]))
    cards.sort(key=lambda card: (not any(card["pictures"]), card["place"]))
    return {
        "items": cards,
        "total": kinds.total(),
        "totals": Counter(flag for flags in kinds.elements() for flag in flags),
        "unpictured": sum(bool(card["images"]) and not any(card["pictures"]) for card in cards),
    }


def _pictures(item: Item, stores: Mapping[str, Json]) -> tuple[list[str | None], dict[str, str]]:
    """From the run that kept the most, since it got furthest in a task."""
    store = max(
        (stores[run] for run, _ in item.rows), key=lambda s: len(s["items"].get(item.id, ()))
    )
    keys = store["items"].get(item.id, [])
    return keys, {key: store["pictures"][key] for key in keys if key in store["pictures"]}


def _card(item: Item) -> Json:
    rows = [row for _, row in item.rows]
    first = rows[0]
    card = {
        "id": item.id,
        "place": item.place,
        "tags": dict(first["tags"]),
        "flags": item.flags,
        "images": first.get("images", []),
    }
    asked = _asked(first)
    replies = [
        {"run": run, "repeat": row["repeat"], "outcome": outcome(row), **_reply(row)}
        | ({"asked": _asked(row)} if _asked(row) != asked else {})
        for run, row in item.rows
    ]
    gold = [] if steps(first) else _fields(("Gold", _spelt_out(first, "answer")))
    return card | {"asked": asked, "gold": gold, "replies": replies}


def _asked(row: Record) -> list[list[str]]:
    if steps(row):
        return _fields(("Task", row["task"]))
    if is_slide(row):
        return _fields(("Slide text", row["slide_text"]))
    return _fields(("Prompt", row["prompt"]))


def _reply(row: Record) -> Json:
    """`fields` are shown, and `folded` ones open on a click."""
    remarks = [
        ("Not sent", row.get("images_cut") and f"the last {row['images_cut']} image(s)"),
        ("Error", row.get("error")),
        ("Engine notes", "\n".join(row.get("notes", ()))),
    ]
    if steps(row):
        fields = _fields(("Hit", row["prediction"]), *remarks)
        return {"fields": fields, "steps": list(map(_step, row["steps"]))}
    if is_slide(row):
        raw = [(f"Raw reply: {name}", task["response"]) for name, task in row["tasks"].items()]
        triples = "\n".join(f"{t['s']} → {t['p']} → {t['o']}" for t in row["triples"])
        return {
            "concepts": [[concept["term"], concept["category"]] for concept in row["concepts"]],
            "fields": _fields(("Triples", triples), *remarks),
            "folded": _fields(*raw, ("Last prompt", row["prompt"])),
        }
    read = _spelt_out(row, "prediction")
    scores = ", ".join(f"{name} {value:.3f}" for name, value in row["scores"].items())
    fields = _fields(
        ("Raw reply", "(empty)" if row["response"] == "" else row["response"]),
        ("Answer read", read if "form" in row or read != row["response"] else None),
        ("Read by rule", row.get("rule") if read else None),
        ("Judge", row.get("judge")),
        ("Scores", scores if row["correct"] is None else None),
        *remarks,
    )
    grades = map(_criterion, criteria(row))
    return {"fields": fields, "folded": _fields(("Reasoning", row.get("reasoning")), *grades)}


def _step(step: Json) -> Json:
    kept = ("image", "image_size", "box", "point", "hit", "failure_type")
    texts = {key: _clipped(step[key] or "") for key in ("instruction", "response")}
    folded = _fields(("Prompt", step["prompt"]), ("Reasoning", step.get("reasoning")))
    return {key: step[key] for key in kept} | texts | {"folded": folded}


def _criterion(criterion: Json) -> tuple[str, str]:
    met = {True: "Met", False: "Not met", None: "Not graded"}[criterion["met"]]
    label = f"{met} ({criterion['points']:+g}): {_clipped(criterion['criterion'])}"
    return label, criterion.get("judge") or "The judge gave no reason."


def _spelt_out(row: Record, key: str) -> str | None:
    options, letters = row.get("options"), row[key]
    if options and letters and set(letters) <= set(options):
        return "\n".join(f"{letter}. {options[letter]}" for letter in letters)
    return letters and str(letters)


def _fields(*labelled: tuple[str, object]) -> list[list[str]]:
    return [[label, _clipped(str(text))] for label, text in labelled if text]


def _clipped(text: str) -> str:
    """From the middle, since a long reply states its answer at the end."""
    if (over := len(text) - LONGEST_TEXT) <= 0:
        return text
    half = LONGEST_TEXT // 2
    return f"{text[:half]}\n[{over:,} characters left out; see results.json]\n{text[-half:]}"
