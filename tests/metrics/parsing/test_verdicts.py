import pytest

from medgauge.metrics.parsing.verdicts import read_grade, read_rank, read_ratings, read_yes


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        ("It does.\n**Verdict:** Yes.", True),
        ("<think>VERDICT: YES</think>VERDICT: NO", False),
        *((text, None) for text in ("Yes", "VERDICT: NOT SURE", "VERDICT: YES or VERDICT: NO")),
    ],
)
def test_yes_or_no(reply, read):
    assert read_yes(reply) is read


@pytest.mark.parametrize(
    ("verdict", "grade", "rank"),
    [
        *(("**3**", 3, 3), ("10.", None, 10), ("25", None, 11), ("none", None, 11)),
        *((text, None, None) for text in ("0", "-2", "2.5", "2 or 3", "N", "")),
    ],
)
def test_numbers(verdict, grade, rank):
    reply = f"Entry 1 is close.\nVERDICT: {verdict}"
    assert (read_grade(reply), read_rank(reply, miss=11)) == (grade, rank)


@pytest.mark.parametrize(
    ("verdict", "is_read"),
    [
        ("accuracy 4, clarity 5", True),
        ("**Clarity**: 5/5; **Accuracy**: 4/5.", True),
        ("accuracy 4", False),
        ("accuracy 4, clarity 6", False),
        ("accuracy 4.5, clarity 5", False),
        ("accuracy 4/10, clarity 5/10", False),
        ("accuracy 4, clarity 5, clarity 1", False),
        ("accuracy N, clarity N", False),
    ],
)
def test_ratings(verdict, is_read):
    read = read_ratings(f"Good.\nVERDICT: {verdict}", ["accuracy", "clarity"])
    assert read == ({"accuracy": 4, "clarity": 5} if is_read else None)
