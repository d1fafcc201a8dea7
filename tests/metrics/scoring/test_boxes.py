"""Overlap and average precision, against counted pixels and values worked out by hand."""

import numpy as np
import pytest
from sklearn.metrics import jaccard_score

from medgauge.metrics.scoring.boxes import detection_scores, iou, matched, overlap_scores

A, B, FAR = [0, 0, 10, 10], [20, 20, 30, 30], [90, 90, 99, 99]


def test_iou_is_the_jaccard_index_of_the_pixels():
    random = np.random.default_rng(0)
    for _ in range(100):
        masks, boxes = np.zeros((2, 20, 20), bool), []
        for mask in masks:
            (x1, x2), (y1, y2) = (sorted(random.choice(21, 2, replace=False)) for _ in "xy")
            mask[y1:y2, x1:x2] = True
            boxes.append([x1, y1, x2, y2])
        assert iou(*boxes) == pytest.approx(jaccard_score(*masks.reshape(2, -1)))


def test_corners_out_of_order_overlap_nothing():
    assert iou([10, 10, 0, 0], A) == iou([5, 0, 5, 10], A) == 0


def test_an_overlap_on_a_threshold_reaches_it():
    scores = overlap_scores([[0.1, 0, 0.1 + 0.7 * 0.7, 3]], [[0.1, 0, 0.8, 3]])
    assert scores == {"mean_iou": 0.7, "iou_30": 1, "iou_50": 1, "iou_70": 1}


def test_each_gold_gets_one_try_and_a_box_of_its_own():
    assert matched([FAR, A], [A]) == [0]
    assert matched([B, A], [A, B]) == [1, 1]
    assert matched([A, A], [A, [0, 0, 10, 20]]) == [1, 0.5]
    assert matched([B], [A, B]) == [0, 1]
    assert matched([], [A, B]) == [0, 0]


@pytest.mark.parametrize(
    ("boxes", "precision", "true"),
    [
        ([A, B], 1, 2),
        ([A], 6 / 11, 1),
        ([A, A], 6 / 11, 1),
        ([A, FAR, B], (6 + 5 * 2 / 3) / 11, 2),
        ([FAR, A, B], 2 / 3, 2),
        ([], 0, 0),
    ],
)
def test_average_precision_follows_the_order(boxes, precision, true):
    scores = detection_scores(boxes, [A, B])
    assert scores["map_50"] == pytest.approx(precision)
    assert (scores["true_positives"], scores["false_positives"]) == (true, len(boxes) - true)


def test_the_range_of_thresholds_and_an_image_without_a_gold():
    assert detection_scores([[0, 0, 10, 7]], [A])["map_50_95"] == 0.5
    assert detection_scores([A], []) == {"true_positives": 0, "false_positives": 1}
    assert overlap_scores([A], []) == {}
