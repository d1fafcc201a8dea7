"""Files as other tools want them: chat turns, VLMEvalKit's tables and nested JSON."""

import base64
import json

import pytest

from medgauge.utils.errors import DataError
from tests.benchmarks.tables import ORGANS, choice, messages_of, picture, samples_of, widths

ASK = "Which bone?"


def encoded(width, form="PNG"):
    return base64.b64encode(picture(width, form)).decode()


def chat(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": x} for n, x in enumerate(texts)]


def with_part(part):
    return {"messages": chat([part, {"type": "text", "text": ASK}], [{"text": "femur"}])}


def said(table):
    [sample] = samples_of(table)
    turns = [(x.role, x.written.partition("\nReply")[0]) for x in messages_of(table, sample)]
    return turns, widths(sample.images), sample.answer


@pytest.fixture(autouse=True)
def _pictures(tmp_path):
    for width in (3, 4):
        (tmp_path / f"{width}.png").write_bytes(picture(width))


LLAVA = [{"from": "human", "value": f"<image>\n{ASK}"}, {"from": "gpt", "value": "femur"}]
URI = f"data:image/png;base64,{encoded(3)}"
SPELLINGS = [
    {"image": "3.png", "conversations": LLAVA},
    {"image": "3.png", "any header": json.dumps(LLAVA)},
    {"images": ["3.png"], "messages": chat(f"<image>{ASK}", "femur")},
    {"image": "3.png", "prompt": chat(ASK), "answer": "femur"},
    {"image": "3.png", "input": chat(ASK), "ideal": "femur"},
    {"image": "3.png", "conversation": [{"human": ASK, "assistant": "femur"}]},
    {"image": "3.png", "turns": [["User", ASK], ["AI", "femur"]]},
    {"images": ["3.png"], **with_part({"type": "image", "text": None})},
    {"messages": chat(f"Picture 1: <img>3.png</img>\n{ASK}", "femur")},
    with_part({"type": "image", "image": "3.png"}),
    with_part({"type": "image_url", "image_url": {"url": URI}}),
    with_part({"type": "image", "source": {"type": "base64", "data": encoded(3)}}),
    with_part({"type": "input_image", "image_url": URI})["messages"],
    {
        "contents": [
            {"role": "user", "parts": [{"inlineData": {"data": encoded(3)}}, {"text": ASK}]},
            {"role": "model", "parts": [{"text": "femur"}]},
        ]
    },
    {"image": "3.png", "question": f"<|image_1|>{ASK}", "answer": "femur"},
    {"image": "3.png", "question": f"<Img><ImageHere></Img>{ASK}", "answer": "femur"},
]


@pytest.mark.parametrize("row", SPELLINGS)
def test_every_spelling_gives_one_prompt(table, row):
    assert said(table([row])) == ([("user", f"<image>\n{ASK}")], [3], "femur")


def test_earlier_turns_are_sent_with_their_images_and_the_last_reply_is_not(table):
    turns = chat("<image>\nWhat is it?", "A film.", "And <image>?", "A scan")
    row = {"system": "Be brief.", "messages": turns, "images": ["3.png", "4.png"]}
    expected = [
        ("system", "Be brief."),
        ("user", "Image 1: <image>\n\nWhat is it?"),
        ("assistant", "A film."),
        ("user", "And Image 2: <image>\n\n?"),
    ]
    assert said(table(row)) == (expected, [3, 4], "A scan")


def test_a_chat_may_hold_options(load):
    [sample] = load([chat("Which?\nA. Liver\nB. Pancreas\nC. Spleen", "The answer is B.")])
    assert (sample.options, sample.answer) == (ORGANS, "B")


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        (chat(ASK), "gold answer is blank"),
        (chat(ASK, "x")[1:], "must end with a turn of the user"),
        ([*chat(ASK), {"role": "tool", "content": "7"}], "speaker 'tool'"),
        (chat([{"type": "input_audio"}], "x"), "no text or image"),
        (chat(f"<image>{ASK}", "x"), "1 image.*has 0.*--columns image="),
    ],
)
def test_a_chat_that_cannot_be_asked_stops_the_run(load, turns, message):
    with pytest.raises(DataError, match=message):
        load([{"messages": chat(ASK, "femur")}, {"messages": turns}])


def test_a_placeholder_marks_the_pictures_place(table):
    row = {"question": "Broken?\n<image>", "answer": "no", "image": "3.png"}
    assert said(table([row]))[0] == [("user", "Broken?\n<image>\n")]
    assert said(table([row], image=""))[:2] == ([("user", "Broken?")], [])


def test_vlmevalkits_table(load, caplog):
    long = encoded(5) + "A" * 120_000
    cells = [encoded(3, "JPEG"), "0", str([encoded(4), long.replace("=", "A")])]
    lines = [f"{n}\tWhich?\tA film.\tx\ty\tB\t{cell}\t{n}.jpg" for n, cell in enumerate(cells)]
    samples = load("\n".join(["index\tquestion\thint\tA\tB\tanswer\timage\timage_path", *lines]))
    assert [widths(sample.images) for sample in samples] == [[3], [3], [4, 5]]
    assert (samples[0].question, caplog.text) == ("A film.\nWhich?", "")


def test_vlmevalkits_table_of_paths(load, tmp_path):
    (tmp_path / "images/quiz").mkdir(parents=True)
    (tmp_path / "images/quiz/own.png").write_bytes(picture(7))
    [sample] = load("index,question,answer,image_path\n0,Where?,lung,own.png\n")
    assert widths(sample.images) == [7]


def test_an_empty_answer_column_gives_way_and_an_empty_image_column_is_named(load, caplog):
    [sample] = load("index,image,question,A,B,answer,correct_option\n1,,Which?,x,y,,B\n")
    assert sample.answer == "B"
    assert "the column of images is empty" in caplog.text


def test_base64_that_was_cut_is_not_printed(load):
    with pytest.raises(DataError, match="no whole base64") as refusal:
        load([choice("A", image="/9j/" + "A" * 4001)])
    assert len(str(refusal.value)) < 200


@pytest.mark.parametrize(
    "nest",
    [
        lambda rows: {"v": 1, "exams": {"x": {"data": rows[:1]}, "y": {"data": rows[1:]}}},
        lambda rows: {"set": {"q1": rows[0], "q2": rows[1]}},
        lambda rows: {"q1": rows[0], "q2": rows[1]},
        lambda rows: [{"id": 1, "items": rows}],
    ],
)
def test_questions_inside_nested_json(load, nest):
    samples = load(nest([choice("A"), choice("C")]))
    assert [(x.id, x.options, x.answer) for x in samples] == [("", ORGANS, "A"), ("", ORGANS, "C")]


def test_nested_questions_take_their_cases_text(load, caplog):
    cases = [{"case": "A man of 50 has chest pain.", "questions": [choice("A")]}]
    load(cases)
    assert "does not get the column 'case'" in caplog.text
    assert load(cases, "{case} {question}")[0].question == "A man of 50 has chest pain. Which?"
