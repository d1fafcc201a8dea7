import pytest

from medgauge.benchmarks.text.medhallu import MedHallu
from medgauge.benchmarks.text.sct_bench import SctBench
from medgauge.metrics.parsing.scale import read_scale

LISTED = "\n".join(f"{point}: {words[0]}" for point, words in SctBench.scale.items())
RATINGS = {
    "+1": [
        *["1", "+1", " 1.\n", "**+1**", "(+1)", "＋１", '"1"', "Rating: 1", "**Rating:** +1"],
        *[r"\boxed{+1}", r"$\boxed{1}$", "<answer>1</answer>", '{"rating": 1, "why": "2 signs"}'],
        *["+1: somewhat more likely or appropriate", "+1 (slightly more likely)", "1 - it fits."],
        *["Somewhat more likely.", "I would rate this as +1.", "The answer is +1, not +2."],
        *["+1\n\nA rating of +2 would need more.", "<think>Rating: -2</think>+1", "Score: +1"],
        *["1. Fever fits.\n2. So does pain.\n\n+1", "Wells score: 2, so my rating is +1."],
        *["Rating: 0\nWait, the rash matters.\nFinal rating: +1", "## Rating\n\n+1\n\nIt fits."],
        *[f"{LISTED}\n\nAnswer: +1", "Rating: +1 Explanation: it fits.", "+1 The rash fits."],
        *["Rating: +1 (More likely)\n\nExplanation: 2 of 3 signs", "+1\n\n1. Fever.\n2. Pain."],
    ],
    "-1": ["-1", "−1", "–1", "Rating: -1.", r"\boxed{\text{-1}}", "- Rating: -1"],
    "0": ["0", "+0", "No change.", "Answer: 0 (no change)"],
    None: [
        *["", "3", "1.5", "10", "1-2", "1 or 2", "+1/+2", "-1 to -2", "-1, -2", "1%", "- 1"],
        *[LISTED, "1. Fever fits.\n2. So does pain.", "2 days of fever say little.", "1?"],
        *["-1 (much more likely)", r"\boxed{1} or \boxed{2}", r"\boxed{5}", "<think>Rating: 1"],
        *["I cannot say whether the answer is +1.", "The Apgar score is 2.", "Rating: 2/5"],
        *["It is not much more likely.", "1. The patient has a fever, which", "Rating: 1 or 2"],
        *["Rating: +1\nOn reflection, rating: 0 or +1"],
    ],
}
VERDICTS = {
    "0": ["0", "Factual", "Not hallucinated.", "The answer is not hallucinated.", "0 (factual)"],
    "1": ["1", "Hallucinated (1)", "It is not factual, since 10 died.", "This is a hallucination."],
    "2": ["2", "Not sure", "I'm not sure."],
    None: [
        "None of it",
        "factual or hallucinated",
        "0 (hallucinated)",
        "In 1 trial it was not.",
        "The answer is factual, but its dose is made up.",
    ],
}


def cases(table):
    return [(reply, point) for point, replies in table.items() for reply in replies]


@pytest.mark.parametrize(("reply", "point"), cases(RATINGS))
def test_a_rating(reply, point):
    assert read_scale(reply, SctBench.scale).value == point


@pytest.mark.parametrize(("reply", "point"), cases(VERDICTS))
def test_a_verdict_in_digits_or_words(reply, point):
    assert read_scale(reply, {**MedHallu.scale, **MedHallu.unsure}).value == point


@pytest.mark.parametrize(
    ("reply", "point"), [("Rating: 1", None), ("1. The fever", None), ("Rating: 1\nThe", "+1")]
)
def test_a_reply_that_is_cut_off_must_have_finished_its_rating(reply, point):
    assert read_scale(reply, SctBench.scale, cut_off=True).value == point
