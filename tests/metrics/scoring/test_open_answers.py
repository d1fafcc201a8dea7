import json
import time
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgauge.metrics.answers import read_short
from medgauge.metrics.scoring import probes
from medgauge.metrics.scoring.open_answers.match import LONGEST_ANSWER, match_answer
from medgauge.metrics.scoring.open_answers.recall import token_recall


def cases(sign):
    above = {}
    for line in Path(__file__).with_name("open_cases.txt").read_text("utf-8").splitlines():
        above[line[:1]] = line[2:]
        if line.startswith(sign):
            reply, _, rule = line[2:].replace("\\n", "\n").partition(" # ")
            yield pytest.param(above["?"], above["="], reply, rule, id=f"{above['=']}|{reply}")


def match(reply, gold, question=""):
    return match_answer(read_short(reply).value or "", gold, question)


@pytest.mark.parametrize(("question", "gold", "reply", "rule"), list(cases("+")))
def test_right(question, gold, reply, rule):
    assert match(reply, gold, question).right


@pytest.mark.parametrize(("question", "gold", "reply", "rule"), list(cases("-")))
def test_not_right(question, gold, reply, rule):
    found = match(reply, gold, question)
    assert not found.right
    assert rule in ("", found.rule)


def test_there_are_as_many_wrong_cases_as_right_ones():
    assert len(list(cases("-"))) >= len(list(cases("+")))


@pytest.mark.parametrize(
    ("reply", "gold"),
    [("heart attack", "myocardial infarction"), ("bacterial pneumonia", "pneumonia")],
)
def test_an_unknown_synonym_or_detail_is_undecided(reply, gold):
    assert match(reply, gold).rule == "undecided"


@pytest.mark.parametrize(
    ("answer", "gold", "recall"),
    [
        ("The left kidney.", "left lung", 1 / 2),
        ("It is not in the left lung", "the left lung", 1),
        ("left, left, left", "left lung", 3 / 4),
        ("An x ray", "X-ray", 1),
        ("Two, of 2.5 cm.", "2 2.5", 1),
        ("lungs", "lung", 0),
        ("左肺", "右肺", 1 / 2),
        ("दाल", "दिल", 0),
        ("", "lung", 0),
    ],
)
def test_token_recall(answer, gold, recall):
    assert token_recall(answer, gold) == pytest.approx(recall)


PIECES = [
    *[" ", "\n", ". ", ", ", "(", ")", "/", "?", "-", "\n- ", "1. ", " (IVC)", "(see ", "\ufdfa"],
    *["left ", "right ", "lung ", "liver ", "CT ", "image ", "of ", "is ", "a ", "than ", "to "],
    *["and ", "or ", "not ", "both ", "which ", "it ", "above ", "rather than ", "larger ", "yes "],
    *["0", "1", "2.5", "9" * 40, "٣", "²", "mg", " per ", "mg/", "day ", "%", "twenty ", "doce "],
    *[
        "两",
        "十",
        "个",
        "毫米",
        "肝脏",
        "比",
        "不",
        "。",
        "\u0301",
        "ि",
        "です",
        "입니다",
        "el ",
        "é ",
    ],
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@pytest.mark.slow
@seeded
@given(texts, texts, texts)
def test_no_text_makes_it_fail(answer, gold, question):
    for said in (answer, f"{answer} {gold}", f"{gold} {answer}", question + gold):
        assert match_answer(said, gold, question).rule
        assert 0 <= token_recall(said, gold) <= 1
    assert match_answer(gold, gold, question).right


def test_half_a_surrogate_pair_is_no_fault():
    assert match_answer("The liver \ud83d", "liver", "Which \udc00?").right


@pytest.mark.slow
@settings(seeded, max_examples=10)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_no_length_is_slow(unit):
    """The longest answer that the rules read, and a megabyte, of which they read only the ends."""
    for size in (LONGEST_ANSWER, 1_000_000):
        answer = unit * (size // len(unit))
        start = time.process_time()
        match_answer(answer, f"{unit} liver 2", answer)
        token_recall(answer, unit)
        assert time.process_time() - start < 1


@pytest.fixture
def real_rows(real_data):
    lines = (real_data / "replies" / "hard.jsonl").read_text("utf-8").splitlines()
    return [row for row in map(json.loads, lines) if row["kind"] == "open"]


def test_real_right_answers_are_accepted(real_rows):
    missed = [
        r["id"] for r in real_rows if not match(r["response"], r["gold"], r["question"]).right
    ]
    assert len(real_rows) == 53
    assert len(missed) <= 0.3 * len(real_rows), missed


def test_real_answers_fit_no_gold_of_the_opposite_meaning(real_rows):
    """Every real row is right, so wrong ones are made by changing its gold."""
    wrong = [
        (row, gold)
        for row in real_rows
        for gold in (probes.sides_swapped(row["gold"]), probes.negated(row["gold"], "en"))
        if gold
    ]
    accepted = [r["id"] for r, gold in wrong if match(r["response"], gold, r["question"]).right]
    assert len(wrong) >= len(real_rows)
    assert accepted == []


def test_no_real_diagnosis_is_taken_for_another_that_shares_a_word(real_data):
    (file,) = (real_data / "VQA-Med-2019").glob("*_w_Ref_Answers.txt")
    rows = [line.split("|") for line in file.read_text("utf-8").splitlines()]
    asked = {gold: question for _, kind, question, gold in rows if kind == "abnormality"}
    pairs = [(a, b) for a, b in permutations(asked, 2) if set(a.split()) & set(b.split())]
    accepted = [(a, b) for a, b in pairs if match(f"The image shows {a}.", b, asked[b]).right]
    assert len(pairs) > 100
    assert accepted == []
