"""Reading boxes from replies."""

import pytest

from medgauge.metrics.parsing.boxes import MOST_BOXES, read_boxes

ONE, TWO = [10, 20, 130, 240], [50, 60, 70, 80]


def read(reply, space="pixels", **more):
    boxes = read_boxes(reply, **more)
    return boxes and [box.numbers(space) for box in boxes]


@pytest.mark.parametrize(
    "reply",
    [
        "[10,20,130,240]",
        "10, 20, 130, 240",
        '```json\n[\n\t{"bbox_2d": [10, 20, 130, 240], "label": "T1 (2, 3)"}\n]\n```',
        '[{"label": "left lung", "box_2d": [10, 20, 130, 240]}]',
        '{"bbox": ["10", "20", "130", "240"]}',
        "<|box_start|>(10,20),(130,240)<|box_end|>",
        "the kidney(10,20),(130,240)",
        "<ref>liver</ref><box>[[10, 20, 130, 240]]</box>",
        "<box>10 20 130 240</box>",
        "[[10, 20], [130, 240]]",
        "It spans from (10, 20) to (130, 240).",
        "Top left: (10, 20)\nBottom right: (130, 240)",
        "(x1, y1) = (10, 20), (x2, y2) = (130, 240)",
        "**x1=10, y1=20, x2=130, y2=240**",
        '{"ymin": 20, "xmin": 10, "ymax": 240, "xmax": 130}',
        '{"x": 10, "y": 20, "width": 120, "height": 220}',
        "（10，20），（130，240）",
        "<think>Perhaps [1, 2, 3, 4].</think>[10, 20, 130, 240]",
        '<unused94>thought\n[1, 2, 3, 4]?<unused95>[{"box_2d": [10, 20, 130, 240]}]',
        'Maybe [1, 2, 3, 4]. No.\n```json\n[{"box_2d": [10, 20, 130, 240]}]\n```',
        "At first [1, 2, 3, 4] seemed right.\nFinal Answer: [10, 20, 130, 240]",
        r"\boxed{[1, 2, 3, 4]} is too small, so \boxed{[10, 20, 130, 240]}",
        "Its centre is (70, 130), which gives [10, 20, 130, 240].",
    ],
)
def test_one_box_in_any_notation(reply):
    assert read(reply) == [ONE]


@pytest.mark.parametrize(
    "reply",
    [
        "[[10, 20, 130, 240], [50, 60, 70, 80]]",
        "(10,20),(130,240)(50,60),(70,80)",
        "1. (10,20),(130,240)\n2. (50,60),(70,80)",
        '{"boxes": [[10, 20, 130, 240], [50, 60, 70, 80]]}',
        '[{"bbox_2d": [10, 20, 130, 240]}, {"bbox_2d": [50, 60, 70, 80]}, {"bbox_2d": [9, 9, 1',
        r"\boxed{[10, 20, 130, 240]} and \boxed{[50, 60, 70, 80]}",
        '{"x": 10, "y": 20, "w": 120, "h": 220}\n{"x": 50, "y": 60, "w": 20, "h": 20}',
    ],
)
def test_several_boxes_keep_their_order(reply):
    assert read(reply) == [ONE, TWO]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I cannot see the image.",
        "[x1, y1, x2, y2]",
        "(70, 130)",
        "[10, 20, 130]",
        "[10, 20, 130, 240, 250, 260]",
        "The liver is at (10, 20), while the spleen lies near (130, 240).",
        "[(10, 20), (130, 25), (125, 240), (5, 230)]",
        "<think>[10, 20, 130, 240]",
    ],
)
def test_what_is_no_box_is_not_guessed(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    "reply", ["[]", "```json\n[]\n```", '{"boxes": []}', "None.", "[1, 2, 3, 4]? No. Answer: []"]
)
def test_a_reply_can_say_that_there_is_no_box(reply):
    assert read(reply) == []


def test_named_axes_win_over_the_declared_order():
    (box,) = read_boxes("x1=10, y1=20, x2=130, y2=240")
    assert (box.space("thousand_yx"), box.numbers("thousand_yx")) == ("thousand", ONE)
    assert (box.space("padded_yx"), box.numbers("padded_yx")) == ("padded_yx", [20, 10, 240, 130])
    assert read_boxes("[10%, 20%, 30%, 40%]")[0].space("pixels") == "percent"


def test_a_cut_reply_counts_as_far_as_it_is_an_answer():
    assert read("[10, 20, 130, 240], [50, 6", cut_off=True) == [ONE]
    assert read("bbox: 10, 20, 130, 24", cut_off=True) is None
    assert read("The lung is dark. It may be [10, 20, 130, 240], or", cut_off=True) is None


def test_a_looping_reply_is_bounded():
    assert len(read('{"bbox_2d": [1, 2, 3, 4]}, ' * 2000)) == MOST_BOXES
