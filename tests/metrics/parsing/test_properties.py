import json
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


@settings(seeded, max_examples=10)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_no_megabyte_is_slow(unit):
    reply = unit * (1_000_000 // len(unit.encode()))
    choices = [partial(read_choice, options=OPTIONS, several=many) for many in (False, True)]
    for read in (*choices, read_yes_no, read_short, normalise):
        start = time.process_time()
        read(reply)
        assert time.process_time() - start < 1


def test_an_answer_at_either_end_of_a_megabyte_is_read():
    filler = "and so on " * 100_000
    assert read_choice(f"Answer: C\n{filler}", OPTIONS).value == "C"
    assert read_choice(f"{filler}\nAnswer: C", OPTIONS).value == "C"
    assert visible(f"<think>{filler}</think>{filler}") == filler.strip()


def read_row(row):
    if row["kind"] != "yesno":
        return read_choice(row["response"], row["options"], several=row["kind"] == "multi").value
    if "pubmedqa" in row["source"].lower():
        options = {"A": "yes", "B": "no", "C": "maybe"}
        return options.get(read_choice(row["response"], options).value)
    return read_yes_no(row["response"], question=row["question"]).value


@pytest.fixture
def labelled(real_data):
    with (real_data / "replies" / "replies.jsonl").open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if not row.get("implied")]


def test_agrees_with_the_labels_of_real_replies(labelled):
    differing = {row["id"]: read for row in labelled if (read := read_row(row)) != row["stated"]}
    misread = [name for name, read in differing.items() if read is not None]
    assert len(labelled) == 390
    assert len(differing) <= 0.02 * len(labelled), differing
    assert len(misread) <= 0.005 * len(labelled), misread
