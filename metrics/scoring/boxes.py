"""How well boxes overlap their golds. A box is (left, top, right, bottom), in any one unit."""

import math
from collections.abc import Sequence
from statistics import fmean

from medgauge.metrics.scores import Baseline, Mean, Metric
from medgauge.utils.types import Record

Box = Sequence[float]

THRESHOLDS = {"iou_30": 0.3, "iou_50": 0.5, "iou_70": 0.7}
HIT = THRESHOLDS["iou_50"]
COCO_THRESHOLDS = [percent / 100 for percent in range(50, 100, 5)]
RECALL_STEPS = 10
DIGITS = 10
"""Keeps floating-point error from deciding an overlap that lies exactly on a threshold."""


class MeanIou(Mean):
    description = "The mean intersection over union (IoU) of the model's box and the gold box."

    def baselines(self, records: Sequence[Record]) -> dict[str, Baseline]:
        scores = [record["scores"] for record in records if self.uses(record)]
        if not scores or any("whole_image_iou" not in each for each in scores):
            return {}
        value = fmean(each["whole_image_iou"] for each in scores)
        return {"whole_image": {"value": value, "note": "always giving the whole image as the box"}}


OVERLAP: dict[str, Metric] = {
    "mean_iou": MeanIou("mean_iou"),
    **{
        name: Mean(name, description=f"The share of gold boxes met with an IoU of at least {at}.")
        for name, at in THRESHOLDS.items()
    },
}
DETECTION: dict[str, Metric] = {
    **{
        name: Mean(name, description=f"The mean of each image's 11-point average precision, {at}.")
        for name, at in {
            "map_30": "at an IoU of 0.3",
            "map_50": "at an IoU of 0.5",
            "map_50_95": "over the IoUs from 0.5 to 0.95",
        }.items()
    },
    "true_positives": Mean(
        "true_positives",
        bounds=(0.0, math.inf),
        description="The boxes per image that meet a gold box with an IoU of at least 0.3.",
    ),
    "false_positives": Mean(
        "false_positives",
        bounds=(0.0, math.inf),
        higher_is_better=False,
        description="The boxes per image that are no true positives.",
    ),
}


def has_area(box: Box) -> bool:
    return box[0] < box[2] and box[1] < box[3]


def iou(one: Box, other: Box) -> float:
    """No pixel is added to a side, and a box whose corners are out of order overlaps nothing."""
    shared = [*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:])]
    if not has_area(shared):
        return 0.0
    first, second, both = ((box[2] - box[0]) * (box[3] - box[1]) for box in (one, other, shared))
    return round(both / (first + second - both), DIGITS)


def matched(boxes: Sequence[Box], golds: Sequence[Box]) -> list[float]:
    """Each gold's IoU with a box of its own. Only the first boxes count, one for each gold."""
    table = [[iou(box, gold) for box in boxes[: len(golds)]] for gold in golds]
    if len(golds) == 1 or not (boxes and golds):
        return [max(row, default=0.0) for row in table]
    from scipy.optimize import linear_sum_assignment

    box_of = dict(zip(*linear_sum_assignment(table, maximize=True), strict=True))
    return [row[box_of[gold]] if gold in box_of else 0.0 for gold, row in enumerate(table)]


def overlap_scores(boxes: Sequence[Box], golds: Sequence[Box]) -> dict[str, float]:
    """There are none without a gold box."""
    if not (overlaps := matched(boxes, golds)):
        return {}
    shares = {name: fmean(each >= at for each in overlaps) for name, at in THRESHOLDS.items()}
    return {"mean_iou": fmean(overlaps), **shares}


def detection_scores(boxes: Sequence[Box], golds: Sequence[Box]) -> dict[str, float]:
    """`boxes` are ranked in their order."""
    table = [[iou(box, gold) for gold in golds] for box in boxes]
    true = sum(_found(table, 0.3))
    counts: dict[str, float] = {"true_positives": true, "false_positives": len(boxes) - true}
    if not golds:
        return counts
    precision = {
        at: _average_precision(_found(table, at), len(golds)) for at in (0.3, *COCO_THRESHOLDS)
    }
    return counts | {
        "map_30": precision[0.3],
        "map_50": precision[0.5],
        "map_50_95": fmean(precision[at] for at in COCO_THRESHOLDS),
    }


def _found(table: Sequence[Sequence[float]], threshold: float) -> list[bool]:
    """Whether each box in turn takes a gold: the one it overlaps most, of those still free."""
    taken: set[int] = set()
    found = []
    for overlaps in table:
        free = [(each, gold) for gold, each in enumerate(overlaps) if gold not in taken]
        best, gold = max(free, default=(0.0, 0))
        found.append(best >= threshold)
        if found[-1]:
            taken.add(gold)
    return found


def _average_precision(found: Sequence[bool], golds: int) -> float:
    """PASCAL VOC 2007's: the best precision at a recall of at least 0, 0.1 and so on to 1."""
    ranks = [rank for rank, hit in enumerate(found, 1) if hit]
    curve = [(hits * RECALL_STEPS, hits / rank) for hits, rank in enumerate(ranks, 1)]
    return fmean(
        max((precision for reach, precision in curve if reach >= step * golds), default=0.0)
        for step in range(RECALL_STEPS + 1)
    )
