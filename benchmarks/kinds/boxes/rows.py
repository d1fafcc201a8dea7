"""What the rows of a box benchmark hold, and what is made of them: pictures and warnings."""

from collections.abc import Sequence
from functools import partial

from medgauge.benchmarks.kinds.boxes.frames import Frame, Size, fractions, in_pixels
from medgauge.metrics.scoring.boxes import HIT, Box, has_area, iou
from medgauge.metrics.scoring.spaces import FEWEST_POINTS, Place, advice, likelier_space
from medgauge.utils.types import CoordinateSpace, Record
from medgauge.utils.types.views import Mark, Picture, Text, Tone, View

DISORDERED_SHARE = 0.25


class BoxRecord(Record):
    boxes: list[Box]
    """Those that count, in the gold's pixels."""
    stated_box: Box | None
    """The first, in the model's own numbers."""
    space: CoordinateSpace | None
    frame: Frame | None
    """None where the image's size is not known."""
    target: int | None
    """The place of the image that holds the gold. None if it may be any."""
    image_sizes: list[Size]


def golds_of(record: BoxRecord) -> list[Box]:
    gold = record["gold"]
    return gold if isinstance(gold, list) else []


def box_view(record: BoxRecord) -> View:
    overlap = record["scores"].get("mean_iou")
    verdict = "no gold box" if overlap is None else f"IoU {overlap:.2f}"
    gist = str(record["correct"])
    if not (frame := record["frame"]):
        return View(more=[Text("Overlap", verdict)], gist=gist)
    golds = golds_of(record)
    marks = [Mark(_inside(gold, frame["size"])) for gold in golds]
    for box in record["boxes"]:
        if has_area(at := _inside(box, frame["size"])):
            marks.append(Mark(at, _tone(any(iou(box, gold) >= HIT for gold in golds))))
    hidden = len(golds) + len(record["boxes"]) - len(marks)
    texts = [Text("Not drawn", f"{hidden} off the image, or without area" if hidden else None)]
    sizes, target = record["image_sizes"] or [frame["size"]], record["target"]
    legend = "The gold is yellow." if golds else ""
    if target is None and len(sizes) > 1:
        legend += " The data does not say which image holds it."
    pictures = []
    for place, size in enumerate(sizes):
        title = f"Image {place + 1}. " if len(sizes) > 1 else ""
        if target in (None, place):
            tone = _tone(bool(record["correct"]))
            pictures.append(Picture(place, size, title + legend, marks, verdict, tone, texts))
        else:
            pictures.append(Picture(place, size, title))
    return View(more=pictures, gist=gist)


def _tone(hit: bool) -> Tone:
    return "right" if hit else "wrong"


def _inside(box: Box, size: Size) -> list[float]:
    return [round(min(max(part, 0), 1), 4) for part in fractions(box, size)]


def reading_warnings(records: Sequence[BoxRecord], declared: CoordinateSpace) -> list[str]:
    """Signs that the model writes its boxes otherwise than they were read."""
    read = [record for record in records if record["space"] == declared]
    # The golds tell roughly how large the images are, which is enough for a warning.
    golds = [gold for record in records for gold in golds_of(record)]
    reach = [round(max((gold[side] for gold in golds), default=1)) or 1 for side in (2, 3)]
    guess: Frame = {"size": reach, "file": reach, "resized": reach}
    places = [_place(record, record["frame"] or guess) for record in read if golds_of(record)]
    warnings = []
    if found := likelier_space(places, declared):
        warnings.append(advice("boxes", declared, *found))
    disordered = sum(not has_area(record["boxes"][0]) for record in read)
    if disordered >= max(FEWEST_POINTS, DISORDERED_SHARE * len(read)):
        warnings.append(
            f"In {disordered} of {len(read)} replies the first box has no area, and so scores 0. "
            "The model may write a width and a height in place of the second corner."
        )
    return warnings


def _place(record: BoxRecord, frame: Frame) -> Place:
    stated = record["stated_box"] or ()
    left, top, right, bottom = fractions(record["boxes"][0], frame["size"])
    centre = (left + right) / 2, (top + bottom) / 2
    hits = partial(_hits, stated, frame, golds_of(record))
    return Place(stated, centre, frame["file"], frame["resized"], hits)


def _hits(stated: Box, frame: Frame, golds: Sequence[Box], space: CoordinateSpace) -> bool:
    box = in_pixels(stated, space, frame)
    return any(iou(box, gold) >= HIT for gold in golds)
