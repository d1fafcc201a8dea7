"""Layouts in which a part of the question, or its gold, is easily lost."""

from collections import Counter

import pytest

from medgauge.utils.errors import DataError
from tests.benchmarks.tables import choice, picture

FOUR = ["w", "x", "y", "z"]


@pytest.mark.parametrize(
    "marks", [[0, 0, 1, 0], "0,0,1,0", "[0 0 1 0]", [False, False, True, False], [0.0, 0, 1.0, 0]]
)
def test_a_mark_for_each_option(load, marks):
    samples = load([choice(marks, FOUR), choice([1, 0, 0, 1], FOUR[::-1])])
    assert [sample.answer for sample in samples] == ["C", "AD"]


@pytest.mark.parametrize("marks", ["0,0,0,0", "0,0,1", "0,2,2", "0,0,0,0,1"])
def test_marks_that_do_not_fit_the_options_stop_the_run(load, marks):
    with pytest.raises(DataError, match="neither the letter nor the text"):
        load([choice(marks, FOUR)])


@pytest.mark.parametrize("header", ["Option C (if any)", "C (optional)", "option_c_text", "C*"])
def test_an_option_under_a_header_with_a_remark(load, header):
    text = f"question,A,B,{header},answer\nWhich?,x,y,z,B\n"
    with pytest.raises(DataError, match="options seem to be in"):
        load(text)
    assert load(text, C=header)[0].options["C"] == "z"


@pytest.mark.parametrize(
    "wrong",
    [
        {f"Incorrect Answer {n}": text for n, text in enumerate("xyz", 1)},
        {f"Wrong Answer {n}": text for n, text in enumerate("xyz", 1)},
        {"incorrect_answers": list("xyz")},
    ],
)
def test_wrong_answers_become_options_in_an_order_that_tells_nothing(load, wrong):
    rows = [{"Question": f"Which is {n}?", "Correct Answer": "w", **wrong} for n in range(100)]
    samples = load(rows)
    assert all(sorted(x.options.values()) == FOUR and x.options[x.answer] == "w" for x in samples)
    assert min(Counter(x.answer for x in samples)[letter] for letter in "ABCD") > 12
    assert [x.options for x in load(rows[::-1])] == [x.options for x in samples[::-1]]
    assert not load(rows, options="")[0].options


@pytest.mark.parametrize(("wrong", "said"), [("x; y", "no list"), (["w", "x"], "also among")])
def test_wrong_answers_that_cannot_be_options_stop_the_run(load, wrong, said):
    with pytest.raises(DataError, match=said):
        load([{"question": "Which?", "answer": "w", "distractors": wrong}])


def test_a_short_text_above_the_header_is_mentioned(load, caplog):
    load("A man of 50 fell.\nquestion,answer\nWhich bone?,radius\n")
    assert "row 1 stands above the header" in caplog.text


def test_options_that_are_pictures_stop_the_run(load):
    rows = [choice("A", ["p.png", "q.png"])]
    with pytest.raises(DataError, match="option A is a picture"):
        load(rows)
    assert load(rows, image="")[0].options["A"] == "p.png"
    assert load([choice("A", [".dcm", "As .png"])])[0].answer == "A"


def test_an_image_in_only_the_first_row_of_a_case_is_mentioned(load, caplog, tmp_path):
    (tmp_path / "p.png").write_bytes(picture(3))
    load("question,image,answer\nWhich bone?,p.png,radius\nWhich side?,,left\n")
    assert "'image' is blank in 1 of 2 rows" in caplog.text


@pytest.mark.parametrize(("case", "is_mentioned"), [(8, True), (9, False)])
def test_one_row_with_no_image_is_mentioned_if_its_case_has_one(
    load, caplog, tmp_path, case, is_mentioned
):
    (tmp_path / "p.png").write_bytes(picture(3))
    rows = "".join(f"{n},Which is {n}?,p.png,radius\n" for n in range(9))
    load(f"group,question,image,answer\n{rows}{case},Which side?,,left\n")
    assert ("'image' is blank in 1 of 10 rows" in caplog.text) == is_mentioned
