"""The same benchmarks on their real rows, and on replies that their authors published."""

import csv
from collections import Counter

import pytest

from medgauge.utils.types.golds import accepted, credits_of
from tests.support.exams import lines, samples


def golds(items):
    counts = Counter(gold for item in items for gold in accepted(item.answer, item.gold))
    return [counts[gold] for gold in sorted(counts)]


def test_mmlu_pro(sit, real_data):
    stored = lines(*(real_data / "MMLU-Pro/outputs").glob("*.jsonl"))
    run = sit("MMLU-Pro", {row["question_id"]: row["generated_text"] for row in stored}, real_data)
    theirs = {str(row["question_id"]) for row in stored if row["pred"] == row["answer"]}
    ours = {row["id"] for row in run.rows if row["correct"]}
    assert (len(ours), theirs ^ ours) == (408, {"6317", "6360", "6361", "6562"})
    assert (run.column("answer").count("A"), len(set(run.column("group")))) == (102, 683)
    assert (len(run.by("src", "accuracy")), run.metrics["partial"]) == (8, False)


def test_bioasq(sit, real_data):
    stored = lines(real_data / "BioASQ/outputs/gpt-4-32k_cot.jsonl")
    run = sit("BioASQ", {row["id"]: row["reply"] for row in stored}, real_data)
    assert (run.right, run.metrics["counts"]["unparsed"]) == (518, 5)
    assert sit("BioASQ", "yes", real_data).right == 395


def test_afrimed_qa(sit, real_data):
    items = samples("AfriMed-QA", real_data)
    with (real_data / "AfriMed-QA/outputs/gpt-4o_mcq_3910.csv").open(encoding="utf-8") as file:
        stored = {row["sample_id"]: row for row in csv.DictReader(file)}
    run = sit("AfriMed-QA", {item.id: stored[item.id]["outputs"] for item in items}, real_data)
    assert (run.right, golds(items)) == (469, [135, 131, 141, 119, 74])
    assert run.column("prediction") == [stored[item]["preds"] for item in run.column("id")]


def test_igakuqa(sit, real_data):
    stored = lines(*(real_data / "IgakuQA/baseline_results").glob("*/*.jsonl"))
    replies = {row["problem_id"]: row["prediction"] for row in stored}
    run = sit("IgakuQA", replies, real_data)
    assert (len(run.rows), run.by("needs_image", "accuracy", "n")["yes"]) == (2000, 529)
    assert run.right == 1534 + 11 + 4
    # Without the replies that the authors' rule cannot read, their points come out exactly.
    points = Counter()
    for row in run.rows:
        is_bare = all(len(part) == 1 for part in replies[row["id"]].split(","))
        points[row["tags"]["section"]] += row["scores"]["points"] * is_bare
    assert [points[f"{year} required"] for year in range(2018, 2023)] == [161, 170, 168, 173, 164]
    assert [points[f"{year} general"] for year in range(2018, 2023)] == [221, 215, 219, 225, 228]
    assert sit("IgakuQA", "a", real_data).right == 321


def test_head_qa(real_data):
    items = samples("HEAD-QA", real_data)
    assert golds(items) == [664, 711, 745, 622]
    assert sum(item.tags["needs_image"] == "yes" for item in items) == 67
    assert len({item.tags["category"] for item in items}) == 6


@pytest.mark.parametrize(
    ("reply", "right", "hamming"), [("c", 85, 0.2393), ("a,b,c,d,e", 7, 0.3849)]
)
def test_frenchmedmcqa(sit, real_data, reply, right, hamming):
    run = sit("FrenchMedMCQA", reply, real_data)
    assert (run.right, round(run.values["hamming"], 4), len(run.rows)) == (right, hamming, 622)


def test_medhallu(sit, real_data):
    run = sit("MedHallu", "1", real_data)
    assert (run.values["accuracy"], round(run.values["f1"], 3)) == (0.5, 0.667)
    assert run.by("difficulty", "accuracy", "n") == {"easy": 228, "medium": 250, "hard": 322}
    assert len(set(run.column("group"))) == 400


def test_sct_bench(sit, real_data):
    items = samples("SCT-Bench", real_data)
    means = [
        round(sum(credits_of(item.gold)[point] for item in items) / 174, 4)
        for point in items[0].options
    ]
    assert means == [0.2767, 0.3031, 0.2358, 0.4232, 0.3964]
    assert len({item.group for item in items}) == 75
    assert round(sit("SCT-Bench", "1", real_data).values["partial_credit"], 4) == 0.4232
