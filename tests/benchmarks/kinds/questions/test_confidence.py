"""--confidence, --abstain and votes, with scripted replies."""

import math

import pytest

from medgauge.benchmarks import Reply, TokenLogprob
from tests.support import read
from tests.support.asking import Exam


@pytest.fixture
def exam(tmp_path):
    return Exam(tmp_path)


def saying(*replies):
    return lambda request: replies[int(request.id[1:])]


def token(text, **chances):
    top = {f" {name}": math.log(chance) for name, chance in chances.items()}
    return TokenLogprob(text, top.get(text, -0.1), top)


def test_a_stated_confidence_is_read_and_one_that_is_missing_is_counted(exam):
    replies = "A\nConfidence: 90%", "B (confidence 0.6)", "**A**\n**Confidence:** 70", "D"
    run = exam.run(saying(*replies), confidence="stated")
    assert "Confidence:" in exam.asked("q0").text
    assert [row.get("confidence") for row in run.rows("quiz")] == [0.9, 0.6, 0.7, None]
    assert run.score("quiz") == 0.75
    assert run.score("quiz", "brier") == pytest.approx((0.01 + 0.16 + 0.49) / 3)
    assert run.score("quiz", "ece") == pytest.approx((0.1 + 0.4 + 0.7) / 3)
    assert run.score("quiz", "confidence_auroc") == 0.5
    assert "1 of 4 answers have no confidence" in " ".join(run.metrics("quiz")["warnings"])


def test_the_probability_is_taken_at_the_answer_and_not_at_the_article(exam):
    words = [token(word) for word in (" rash", " fits", ".", " The", " answer", " is")]
    tokens = [token(" A", A=0.99), *words, token(" A", A=0.3, B=0.1, so=0.6)]
    reply = Reply("".join(each.token for each in tokens), logprobs=tokens)
    run = exam.run(lambda request: reply, confidence="logprobs")
    assert exam.asked("q0").top_logprobs == 20
    assert run.rows("quiz")[0]["confidence"] == pytest.approx(0.75)


def test_votes(exam):
    votes = {"q0": "AAAA", "q1": "CBBC", "q2": "C??D", "q3": "ADDD"}
    waiting = {item: iter(given) for item, given in votes.items()}
    settings = {"test_times": 4, "temperature": 1, "concurrency": 1, "confidence": "votes"}
    run = exam.run(lambda request: next(waiting[request.id]), **settings)
    rows = run.rows("quiz")
    assert "".join(row["response"] for row in rows) == "".join(votes.values())
    assert run.score("quiz", "majority_accuracy") == 0.75
    assert run.score("quiz", "all_correct") == 0.25
    assert [row.get("confidence") for row in rows[8:14]] == [0.25, None, None, 0.25, 0.25, 0.75]
    assert run.metrics("quiz")["scores"]["majority_accuracy"]["n"] == 4


def test_an_abstention_is_wrong_in_accuracy_and_left_out_of_selective_accuracy(exam):
    replies = "A", "I don't know.", "I am not sure, but the answer is C.", "Blah"
    run = exam.run(saying(*replies), abstain=True)
    assert [row["status"] for row in run.rows("quiz")] == ["ok", "abstained", "ok", "unparsed"]
    assert (run.score("quiz"), run.score("quiz", "coverage")) == (0.5, 0.75)
    assert run.score("quiz", "selective_accuracy") == pytest.approx(2 / 3)
    assert exam.run(saying(*replies), "plain").rows("quiz")[1]["status"] == "unparsed"


def test_a_model_that_always_abstains_has_no_selective_accuracy(exam):
    run = exam.run(lambda request: "I do not know.", abstain=True, confidence="stated")
    assert (run.score("quiz"), run.score("quiz", "coverage")) == (0, 0)
    assert run.metrics("quiz")["scores"].get("selective_accuracy", {}).get("value") is None


def test_the_report_draws_both_curves(exam, browser):
    replies = [f"A\nConfidence: {percent}%" for percent in (95, 55, 55, 25)]
    run = exam.run(saying(*replies), confidence="stated")
    reliability, coverage, *_ = read(run.output / "quiz/report_tables.json")
    assert reliability["chart"]["points"] == [[0.25, 0], [0.55, 0], [0.95, 1]]
    assert coverage["chart"]["points"] == [[0.25, 1], [0.75, 1 / 3], [1, 0.25]]
    page = browser.new_page()
    page.goto((run.output / "report.html").as_uri())
    charts = page.locator("svg.chart")
    assert [chart.locator("circle").count() for chart in charts.all()] == [3, 3]
