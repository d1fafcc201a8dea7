"""Open answers through the real loop, with and without a judge."""

import asyncio
import json

import pytest

import medgauge
from medgauge.benchmarks import Sample, ShortAnswer
from medgauge.benchmarks.kinds.options import Options
from medgauge.utils.types import Reply
from tests.support import read


@pytest.fixture
def scored(tmp_path):
    """Takes pairs of a gold and a reply, and returns the metrics and the rows."""

    def run(pairs, **settings):
        said = {f"[{number}]": reply for number, (_, reply) in enumerate(pairs)}
        table = tmp_path / "ward.jsonl"
        rows = [{"question": f"[{n}] Which?", "answer": gold} for n, (gold, _) in enumerate(pairs)]
        table.write_text("\n".join(map(json.dumps, rows)))

        def model(request):
            return next(reply for mark, reply in said.items() if mark in request.text)

        results = medgauge.evaluate(table, model=model, output_path=tmp_path / "out", **settings)
        return results["ward"], read(tmp_path / "out" / "ward" / "results.json")

    return run


def test_only_the_wording_may_differ(scored):
    right = [
        ("5", "5.0"),
        ("2.5 cm", "2.50 cm"),
        ("12", "Twelve."),
        ("46", "The answer is 46, all told."),
        ("left lung", "left lung<|im_end|>\n<|im_start|>user\nAnd the heart?"),
        ("left lung", "<|channel|>final<|message|>left lung<|return|>"),
    ]
    wrong = [("दिल", "दाल"), ("পেট", "পাট"), ("left lung", "The right lung."), ("5", "5 or 6")]
    _, rows = scored(right + wrong)
    assert [row["correct"] for row in rows] == [True] * len(right) + [False] * len(wrong)
    assert [row["scores"]["open_exact"] for row in rows] == [0, 0, 0, 0, 1, 1, 0, 0, 0, 0]


def test_the_three_open_scores_keep_their_own_rules(scored):
    replies = ["Left lung.", "It is the left lung.", "Not the left lung", "The right lung"]
    metrics, rows = scored([("left lung", reply) for reply in replies])
    found = [metrics["scores"][f"open_{name}"]["value"] for name in ("exact", "accuracy", "recall")]
    assert found == [1 / 4, 2 / 4, 3.5 / 4]
    assert [row.get("match") for row in rows] == [None, "same_words", "negated", "opposite"]


@pytest.mark.parametrize(("undecided", "warned"), [(1, False), (2, True)])
def test_a_judge_is_asked_for_when_over_a_tenth_are_undecided(scored, tmp_path, undecided, warned):
    pairs = [("myocardial infarction", "heart attack")] * undecided
    metrics, _ = scored(pairs + [("left", "right")] * (10 - undecided))
    assert metrics["undecided"] == undecided
    assert any("a judge is needed" in warning for warning in metrics["warnings"]) == warned
    assert "exact match and rules" in (tmp_path / "out" / "methods.md").read_text("utf-8")


@pytest.mark.parametrize("verdict", ["CORRECT", "INCORRECT"])
def test_no_rule_overrules_a_judge(scored, serve, verdict):
    judge = serve(reply=f"VERDICT: {verdict}")
    replies = ["Left lung.", "It is the left lung.", "The right lung", "The lingula"]
    metrics, rows = scored([("left lung", reply) for reply in replies], **judge.as_judge)
    assert [row["correct"] for row in rows] == [True] + [verdict == "CORRECT"] * 3
    assert len(judge.requests()) == 3
    assert metrics["scores"]["open_exact"]["value"] == 1 / 4
    assert "undecided" not in metrics


def test_nothing_is_added_to_a_loaders_own_rule():
    class Genes(ShortAnswer):
        def sample(self, row):
            return Sample(row["question"], answer=row["answer"], form="open")

        def matches(self, sample, prediction):
            return prediction == sample.answer

    genes = Genes(Options())
    sample = genes.sample({"question": "Which gene?", "answer": "Brca1"})
    assert not asyncio.run(genes.score(sample, [Reply("BRCA1")], None)).correct
