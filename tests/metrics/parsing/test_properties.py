import time
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.metrics.answers import (
    normalise,
    read_choice,
    read_short,
    read_yes_no,
    token_overlap,
    visible,
    yes_or_no,
)

OPTIONS = {"A": "Gout", "B": "Septic arthritis", "C": "Lupus", "D": "", "E": "Gout"}
PIECES = [
    *[" ", "\n", ".", ", ", "(", "{", "}", "*", "_", "-", "1.", "1,000", "\u0301\u0316", "\ufdfa"],
    *["A", "a ", "A, ", "B) Lupus\n", "Gout", "yes, ", "no ", "if ", "Wait, ", "\nQ:", "\n- x"],
    *[r"\boxed{", r"\boxed{A}", r"\text{", "<think>", "</think>", "<answer>", '"answer":['],
    *["Answer: ", "The answer is ", "answer to ", "most likely is ", "Gout is correct. "],
    *["\nA. x", "\nC. Lupus: x", "(so)", "would be ", "Why not ", "However, ", "analysis"],
    *["答案", "选A", "正确", "最", "是", "不", "。"],
    *[
        "Respuesta: ",
        "la C es ",
        "no es ",
        "Nein, ",
        "ist:\nB. ",
        "정답은 ",
        "아닙니다",
        "Bです",
        "لا ",
    ],
    *[
        "उत्तर ",
        "ג'",
        "? (A) ",
        "(B) ",
        "°F)",
        "<|end|>",
        "<|channel|>final",
        "\nPregunta: ",
        "Sí, ",
    ],
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)


@seeded
@given(replies, st.booleans(), st.booleans())
def test_any_reply_gives_an_allowed_reading(reply, several, cut_off):
    letters = read_choice(reply, OPTIONS, several=several, cut_off=cut_off).value
    if letters is not None:
        assert list(letters) == sorted(set(letters) & OPTIONS.keys())
        assert len(letters) == 1 or (several and letters)
    assert read_yes_no(reply, question=reply, cut_off=cut_off).value in ("yes", "no", None)
    assert read_short(reply, cut_off=cut_off).value != ""
    assert yes_or_no(reply, reply) in ("yes", "no", None)


@seeded
@given(replies, st.sampled_from("ABCDE"))
def test_thinking_never_changes_the_answer(thought, letter):
    assert read_choice(f"<think>{thought}</think>{letter}", OPTIONS).value == letter


@seeded
@given(st.lists(replies, min_size=2, max_size=26), st.data())
def test_a_stated_letter_is_read_whatever_the_options_say(wordings, data):
    options = {chr(ord("A") + place): text for place, text in enumerate(wordings)}
    letter = data.draw(st.sampled_from(sorted(options)))
    for form in ["{}.", "({})", "Answer: {}", r"\boxed{{{}}}", "答案：{}"]:
        assert read_choice(form.format(letter), options).value == letter


@seeded
@given(replies, replies)
def test_overlap_is_symmetric(one, other):
    precision, recall, f1 = token_overlap(one, other)
    assert token_overlap(other, one) == (recall, precision, f1)
    assert token_overlap(one, one)[2] == bool(normalise(one))


def seconds(read, reply):
    start = time.process_time()
    read(reply)
    return time.process_time() - start


@pytest.mark.slow
@settings(seeded, max_examples=4)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_a_long_reply_is_read_in_linear_time(unit):
    choices = [partial(read_choice, options=OPTIONS, several=many) for many in (False, True)]
    for read in (*choices, read_yes_no, read_short, normalise):
        short, long, enormous = (
            seconds(read, unit * (size // len(unit))) for size in (3_000, 60_000, 1_000_000)
        )
        # Twenty times the text would take 400 times as long in quadratic time.
        assert long < 60 * short + 0.2
        assert enormous < 3


def test_an_answer_at_either_end_of_a_megabyte_is_read():
    filler = "and so on " * 100_000
    assert read_choice(f"Answer: C\n{filler}", OPTIONS).value == "C"
    assert read_choice(f"{filler}\nAnswer: C", OPTIONS).value == "C"
    assert visible(f"<think>{filler}</think>{filler}") == filler.strip()
