"""Reading a point, placing it on the image, and judging it against a box."""

import math
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.metrics.parsing.points import read_point
from medgauge.metrics.scoring import hits
from medgauge.metrics.scoring.coordinates import as_fractions, qwen_size, sent_size

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
PIECES = [
    *["(", ")", "[", "]]", ",", " ", "\n", ".", "-", "%", "1", "0.5", "9" * 400, "1e-9", "٣"],
    *["(1,2)", "(1,", "x=", "x=1 ", "y2: 3,", '"x1":', "<box>", "</", "<point>", "<points "],
    *["<think>", "</think>", r"\boxed{", "Answer: ", "Action: (1, ", "but ", ". ", "\\", "1 2\n"],
    *[" to ", "top left ", "bottom right: ", "drag ", "bbox: ", "x:1-2 ", "<1>", "left=1,", "to"],
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


def read(reply, **options):
    point = read_point(reply, **options)
    return point and (point.x, point.y)


@pytest.mark.parametrize(
    "reply",
    [
        "(333,81)",
        "( 333.0 , 81 )",
        "[[333,81]]",
        "333, 81",
        "333 81.",
        "（333，81）",
        "(333px, 81px)",
        "The button is at **(333, 81)**.",
        "x=333, y=81",
        "X: 333\nY: 81",
        "x = 333 and y = 81.",
        '{"y": 81, "x": 333}',
        '```json\n[{"point_2d": [\n  333,\n  81\n], "label": "Open"}]\n```',
        "pyautogui.click(x=333, y=81)",
        "click(start_box='(333,81)')",
        "click(start_box='<|box_start|>(333,81)<|box_end|>')",
        "click(point='<point>333 81</point>')",
        "drag(start_box='(333,81)', end_box='(400,90)')",
        '<point x="333" y="81" alt="Open">Open</point>',
        '<points x1="333" y1="81" x2="500" y2="500">Open</points>',
        "[(333, 81), (400, 90), (500, 99)]",
        "(333, 81), (10, 90)",
        "(333, 81) or (5, 5)",
        "[[320,70,346,92]]",
        "(320,70),(346,92)",
        "[[320, 70], [346, 92]]",
        "<|object_ref_start|>Open<|object_ref_end|><|box_start|>(320,70),(346,92)<|box_end|>",
        '{"x1": 320, "y1": 70, "x2": 346, "y2": 92}',
        "Status: [[0,2,998,905]]\nAction: open\nGrounded Operation: CLICK(box=[[320,70,346,92]])",
        "Thought: not (5, 5).\nAction: click(start_box='(333,81)')",
        "<think>(5, 5)?</think>(333, 81)",
        "Near (5, 5)?</think>\n(333, 81)",
        r"The menu is at (5, 5), so $\boxed{\left(333,\ 81\right)}$",
        r"Not (5, 5). \boxed{333, 81}",
        "Not (5, 5). <answer>333, 81</answer>",
        "Answer: (5, 5). No. Final answer: (333, 81)",
        "(333, 81). Action: click it.",
    ],
)
def test_forms(reply):
    assert read(reply) == (333, 81)


@pytest.mark.parametrize(
    "reply",
    [
        "(320, 70) to (346, 92)",
        "The button spans from (320, 70) to (346, 92).",
        "(320,70)-(346,92)",
        "[320, 70] – [346, 92]",
        "(320, 70) -> (346, 92)",
        "(320, 70); (346, 92)",
        "(320, 70; 346, 92)",
        "320,70 to 346,92",
        "Click between (320, 70) and (346, 92).",
        "Its corners are (346, 92) and (320, 70).",
        "Top-left: (320, 70), bottom-right: (346, 92)",
        "- **Top-left corner:** (320, 70)\n- **Bottom-right corner:** (346, 92)",
        "The upper left corner is at (320, 70) and the lower right corner is at (346, 92).",
        "(320, 70) (top left) and (346, 92) (bottom right)",
        "top right (346, 70), bottom left (320, 92)",
        "top left: 320, 70; bottom right: 346, 92",
        '{"top_left": [320, 70], "bottom_right": [346, 92]}',
        '{"topLeft": {"x": 320, "y": 70}, "bottomRight": {"x": 346, "y": 92}}',
        '{"left": 320, "top": 70, "right": 346, "bottom": 92}',
        '{"ymin": 70, "xmin": 320, "ymax": 92, "xmax": 346}',
        "x0=320 y0=70 x1=346 y1=92",
        "minX: 320, maxX: 346, minY: 70, maxY: 92",
        "(x1=320, y1=70), (x2=346, y2=92)",
        "(x=320, y=70) to (x=346, y=92)",
        "x: 320-346, y: 70-92",
        "bbox: 320, 70, 346, 92",
        "<box><320><70><346><92></box>",
        "<box><point>320 70</point><point>346 92</point></box>",
        "<|box_start|>320 70 346 92<|box_end|>",
        "drag(start_box='(320,70),(346,92)', end_box='(500,500),(520,520)')",
        "左上角（320，70），右下角（346，92）",
        "从(320,70)到(346,92)",
        "von (320, 70) bis (346, 92)",
    ],
)
def test_two_corners_are_their_centre(reply):
    assert read(reply) == (333, 81)


@pytest.mark.parametrize(
    "reply",
    [
        "Drag from (333, 81) to (400, 90).",
        "drag((333, 81), (400, 90))",
        "swipe(x1=333, y1=81, x2=400, y2=90)",
        "Move the slider from (333, 81) to (400, 90)",
        "Click (333, 81) and (400, 90).",
        "Click (333, 81), then (400, 90).",
        "Click (333, 81) to open the menu at (400, 90).",
        "(333, 81) to (400, 90) to (500, 99)",
        "(333, 81). (400, 90) is the other one.",
        "1. (333, 81)\n2. (400, 90)",
        "It is at the top left, at (333, 81), and not at the bottom right (900, 900).",
        "The search box is at (333, 81) and the list at (400, 90).",
        '[{"x": 333, "y": 81}, {"x": 400, "y": 90}]',
        '[{"point": [333, 81]}, {"point": [400, 90]}]',
        "<point>333 81</point><point>400 90</point>",
        "x=333, y=81, width=1920, height=1080",
        "(333, 81), within the bounding box [300, 60, 400, 90]",
    ],
)
def test_two_points_that_are_no_box(reply):
    assert read(reply) == (333, 81)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "left=320, top=70",
        "(x, y)",
        "I cannot see the button.",
        "(1.2.3,4)",
        "(1,2.3.4)",
        "(1, 2, 3)",
        "(1, 2, 3, 4, 5)",
        "x=5",
        "index=3, entry=4",
        "Click 2, 3 times",
        "The image is 1920 x 1080.",
        "(nan, inf)",
        f"({'9' * 400}, 1)",
        "<think>(333, 81)",
        "<think>(333, 81)</think>I do not know.",
    ],
)
def test_no_point(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "finished"),
    [
        ("(333, 81)", True),
        ("(333, 81)\nThis button opens the", True),
        ("The button is at (333, 81). It opens the", True),
        ("pyautogui.click(x=333, y=81)\npyauto", True),
        ("Maybe the menu. No, the icon.\nAction: click(start_box='(333,81)')\nAnd", True),
        ("<think>Maybe (5, 5).</think>(333, 81) is", True),
        ("(333, 8", False),
        ("333, 8", False),
        ("x=333, y=8", False),
        ("x=0.3, y=0.", False),
        ('{"x1": 320, "y1": 70, "x2": 3', False),
        ('{"x1": 320, "y1": 70, "x', False),
        ("(320,70),(34", False),
        ("(320,70),", False),
        ("(320,70) to (34", False),
        ("Top left (320,70), bottom right", False),
        ("(x1=320, y1=70), (x2=34", False),
        ("(320,70) to (346,92) is the", True),
        ("Perhaps it is at (333, 81), but", False),
        ("Perhaps the answer is (333, 81), but", False),
        ("First the toolbar. One icon is at (333, 81) and", False),
        ("Status: a list [[0,2,998,905]]\nAction: cli", False),
    ],
)
def test_a_cut_off_reply_needs_a_finished_point(reply, finished):
    assert read(reply, cut_off=True) == ((333, 81) if finished else None)


@pytest.mark.parametrize(
    ("reply", "declared", "space"),
    [
        ("(0.33,0.08)", "pixels", "pixels"),
        ("(33%, 8%)", "pixels", "percent"),
        ("<box>(320,70),(346,92)</box>", "unit", "thousand"),
        ("<box>(0.32,0.07),(0.34,0.09)</box>", "unit", "unit"),
        ("<box>(320,70),(346,92)</box>", "pixels", "pixels"),
        ("(320,70)", "unit", "unit"),
    ],
)
def test_only_notation_overrides_the_declared_space(reply, declared, space):
    assert read_point(reply).space(declared) == space


def test_a_point_off_the_image_is_not_clamped():
    assert as_fractions(read("(-100, 1500)"), "pixels", (1000, 1000), ()) == (-0.1, 1.5)


@pytest.mark.parametrize(
    ("size", "standard", "high"),
    [
        ((1092, 1092), (1092, 1092), (1092, 1092)),
        ((1920, 1080), (1456, 819), (1920, 1080)),
        ((3840, 2160), (1456, 819), (2576, 1449)),
        ((1075, 1520), (924, 1307), (1075, 1520)),
        ((9000, 2), (1568, 1), (2576, 1)),
    ],
)
def test_claude_sizes(size, standard, high):
    """All but the last are Anthropic's own examples."""
    assert (sent_size("claude_1568", size), sent_size("claude_2576", size)) == (standard, high)


def test_qwen_sizes():
    assert qwen_size((1920, 1080)) == (1932, 1092)
    assert qwen_size((1920, 1080), 1_003_520) == (1316, 728)


@pytest.mark.slow
@seeded
@given(st.integers(30, 6000), st.integers(30, 6000), st.integers(50_000, 13_000_000))
def test_qwen_sizes_agree_with_transformers(width, height, most):
    from transformers.models.qwen2_vl.image_processing_pil_qwen2_vl import smart_resize

    assert qwen_size((width, height), most)[::-1] == smart_resize(height, width, max_pixels=most)


@pytest.mark.slow
@seeded
@given(replies, st.booleans())
def test_any_reply_gives_a_finite_point_or_none(reply, cut_off):
    point = read(reply, cut_off=cut_off)
    assert point is None or all(map(math.isfinite, point))
    assert point in (None, read(reply))


@seeded
@given(st.floats(0, 5000), st.floats(0, 5000), st.sampled_from(["({}, {})", "x={}, y={}", "{} {}"]))
def test_a_written_point_is_read_back(x, y, form):
    x, y = round(x, 6), round(y, 6)
    assert read(form.format(x, y)) == (x, y)


@pytest.mark.slow
@settings(seeded, max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_a_model_caught_in_a_loop_is_read_quickly(piece):
    reply = piece * (60_000 // len(piece))
    started = time.process_time()
    read(reply, cut_off=True)
    assert time.process_time() - started < 1


BOX = (0.4, 0.4, 0.5, 0.5)


@pytest.mark.parametrize(
    ("point", "label"),
    [
        (None, "no_prediction"),
        ((0.51, 0.45), "near_miss"),
        ((0.525, 0.375), "near_miss"),
        ((0.526, 0.45), "far_miss"),
        ((0.45, 0.03), "edge_bias"),
        ((0.96, 0.45), "edge_bias"),
        ((1.7, 0.45), "edge_bias"),
        ((0.45, 0.05), "toolbar_confusion"),
        ((0.45, 0.1), "toolbar_confusion"),
        ((0.45, 0.12), "far_miss"),
        ((0.7, 0.7), "far_miss"),
    ],
)
def test_failure_types(point, label):
    assert hits.failure_type(point, BOX) == label


def test_a_small_target_comes_before_a_near_miss():
    assert hits.failure_type((0.411, 0.405), (0.4, 0.4, 0.41, 0.41)) == "small_target"
    assert hits.difficulty((0.4, 0.4, 0.42, 0.42)) == "medium"


def test_edges_count_and_tolerance_is_in_pixels():
    size = (2000, 1000)
    assert hits.is_hit((0.5, 0.5), BOX, size)
    assert not hits.is_hit((1001 / 2000, 0.5), BOX, size)
    assert hits.is_hit((1007 / 2000, 0.507), BOX, size, tolerance=7)
    assert not hits.is_hit((1008 / 2000, 0.5), BOX, size, tolerance=7)
