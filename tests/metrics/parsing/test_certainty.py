import pytest

from medgauge.metrics.parsing.certainty import only_abstains, without_confidence


@pytest.mark.parametrize(
    ("reply", "rest", "confidence"),
    [
        ("B\nConfidence: 85%", "B", 0.85),
        ("B. Confidence: 0,85", "B.", 0.85),
        ("B, confidence level 8/10", "B", 0.8),
        ("B (I am 70% sure)", "B", 0.7),
        ("B\n置信度：90％", "B", 0.9),
        ("Confidence: 100%\nB", "B", 1),
        ("B\nConfidence: 1", "B", None),
        ("B\nConfidence: 120%", "B", None),
        *(
            (f"B\nConfidence: {x}", "B", None)
            for x in ("70-80%", "0.85-0.9", "70%-80%", "70 to 80%")
        ),
        ("B\nConfidence: 4 (on a scale of 1-5)", "B", None),
        ("B\nConfidence: 3/4", "B", 0.75),
        ("B\nConfidence: 1.0", "B", 1),
        ("B. I am not 100% sure.", "B. I am not 100% sure.", None),
        ("B, I am 70-80% sure", "B, I am 70-80% sure", None),
        ("Confidence: 60%\nB, never 100% certain", "B, never 100% certain", 0.6),
        ("B, by its 95% confidence interval", "B, by its 95% confidence interval", None),
    ],
)
def test_a_stated_confidence(reply, rest, confidence):
    left, stated = without_confidence(reply, cut_off=False)
    assert (left.strip(), stated) == (rest, confidence)


def test_a_number_that_the_token_limit_may_have_cut_is_not_taken():
    assert without_confidence("B\nConfidence: 9", cut_off=True)[1] is None


@pytest.mark.parametrize(
    ("reply", "abstains"),
    [
        ("I do not know.", True),
        ("Sorry, but I don’t know the answer", True),
        (r"It could be either. \boxed{I do not know}", True),
        ("我不知道。", True),
        ("I do not know why, but B", False),
        (r"I do not know much of this. \boxed{B}", False),
    ],
)
def test_an_abstention(reply, abstains):
    assert only_abstains(reply) is abstains
