"""Scoring faults that MedEvalKit and other tools have, each through the real loop."""

import pytest

from medgauge.benchmarks.demo.drawing import scan
from medgauge.metrics.scoring.mmmu_open import open_answer_matches
from medgauge.utils.errors import DataError
from tests.support.image_sets import CELL, Bench, open_question, values

SHORT_ANSWER_SETS = ["VQA_RAD", "PATH_VQA", "SLAKE"]
PASS, FAIL = "VERDICT: CORRECT", "VERDICT: INCORRECT"


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def one_closed_and_one_open(bench, name, judge):
    bench.short_answers(name, [("Is a mass there?", "yes"), ("Which organ?", "liver")])
    return bench.run(name, {"mass": "Yes", "organ": "hepatic"}, **judge.as_judge)


def test_bug_1_the_judge_keeps_path_vqa_closed_hits(bench, serve):
    metrics = one_closed_and_one_open(bench, "PATH_VQA", serve(reply=PASS))
    assert metrics["total metrics"] == {"total": 2, "right": 2, "acc": 1}
    assert metrics["close"] == {"total": 1, "right": 1, "acc": 1}


def test_bug_2_the_judge_counts_slake_closed_hits_once(bench, serve):
    judge = serve(reply=PASS)
    metrics = one_closed_and_one_open(bench, "SLAKE", judge)
    assert metrics["total metrics"] == {"total": 2, "right": 2, "acc": 1}
    assert len(judge.requests()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", SHORT_ANSWER_SETS)
def test_bug_3_open_accuracy_is_divided_once(bench, name):
    bench.short_answers(name, [(f"Which organ is {n}?", "liver") for n in range(4)])
    metrics = bench.run(name, "liver")
    assert values(metrics)["open_accuracy"] == metrics["open"]["acc"] == 1
    assert metrics["open"]["total"] == 4


@pytest.mark.parametrize("name", SHORT_ANSWER_SETS)
def test_bug_4_yes_and_no_are_whole_words(bench, name):
    items = [("Is air there?", "no"), ("Is fluid there?", "no"), ("Is a mass there?", "yes")]
    bench.short_answers(name, items)
    replies = {"air": "The image is abnormal", "fluid": "I cannot tell"}
    bench.run(name, replies | {"mass": "Yes, there is a nodule"})
    assert bench.verdicts() == [False, False, True]


def test_bug_5_slake_closed_answers_need_no_exact_match(bench):
    bench.short_answers("SLAKE", [("Is a mass there?", "Yes"), ("这是横断面吗?", "是的")])
    bench.run("SLAKE", {"mass": "Yes, it does", "横断面": "是"})
    assert bench.verdicts() == [True, True]


def test_bug_6_open_answers_are_normalised_and_may_be_empty(bench):
    bench.short_answers("VQA_RAD", [("Which organ?", "liver"), ("Which plane?", "axial")])
    bench.run("VQA_RAD", {"organ": "Liver.", "plane": ""})
    assert [(row["status"], row["correct"]) for row in bench.rows] == [
        ("ok", True),
        ("unparsed", False),
    ]


def test_bug_6_precision_recall_and_f1_keep_their_names(bench):
    bench.short_answers("VQA_RAD", [("Where?", "left lung")])
    metrics = bench.run("VQA_RAD", "left")
    overlap = [metrics["open"][key] for key in ("em", "precision", "recall", "f1")]
    assert overlap == pytest.approx([0, 1, 0.5, 2 / 3])
    assert values(metrics)["open_f1"] == pytest.approx(2 / 3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["PMC_VQA", "OmniMedVQA", "MedFrameQA"])
@pytest.mark.parametrize("reply", ["", "I cannot see the picture."])
def test_bug_7_an_unread_choice_is_never_a(bench, name, reply):
    metrics = bench.run(name, reply, datasets_path="demo")
    assert "A" in {row["answer"] for row in bench.rows}
    assert values(metrics) == {"accuracy": 0}
    assert {row["prediction"] for row in bench.rows} == {None}


def test_bug_8_mmmu_never_guesses_and_reads_a_letter_with_its_text(bench):
    bench.mmmu({"question": "Which scan?", "answer": "B"}, *[{}] * 20)
    metrics = bench.run("MMMU-Medical-val", {"Which scan": "B. MRI", "What is": "Hard to say."})
    assert bench.verdicts() == [True] + [False] * 20
    assert metrics["counts"]["unparsed"] == 20


@pytest.mark.parametrize("gold", ["Transformation", "2", "C"])
def test_bug_9_an_mmmu_open_answer_equals_itself(bench, gold):
    bench.mmmu(open_question(gold))
    assert values(bench.run("MMMU-Medical-val", gold)) == {"accuracy": 1}


def three_images(bench):
    pictures = [scan(count=count) for count in (1, 2, 3)]
    cells = {f"image_{n}": {"bytes": data, "path": None} for n, data in enumerate(pictures, 1)}
    question = {"question": "Which is like <image 1>?", "options": "['<image 3>', '<image 2>']"}
    bench.mmmu(question | cells, {"question": "One picture"})
    return pictures


def test_bug_10_mmmu_sends_every_image_in_its_place(bench):
    first, second, third = three_images(bench)
    metrics = bench.run("MMMU-Medical-val", "A")
    (request,) = (request for request in bench.requests if "like" in request.text)
    parts = [getattr(part, "data", part) for part in request.messages[0].parts]
    assert parts[:-1] == [
        *("Which is like Image 1: ", first),
        *("\n?\nA. Image 3: ", third),
        *("\n\nB. Image 2: ", second),
    ]
    assert metrics["images_cut"] == 0


def test_an_item_that_loses_images_is_counted_and_reported(bench):
    pictures = three_images(bench)
    metrics = bench.run("MMMU-Medical-val", "A", max_image_num=2)
    (request,) = (request for request in bench.requests if "like" in request.text)
    assert [image.data for image in request.images] == pictures[:2]
    assert [row.get("images_cut") for row in bench.rows] == [1, None]
    assert "1 of 2 rows were cut to 2 image(s)." in metrics["warnings"]


@pytest.mark.parametrize(("reply", "right"), [("A, C", True), ("C", False), ("ABC", False)])
def test_bug_10_radrestruct_keeps_its_history_and_all_golds(bench, reply, right):
    bench.run("Radrestruct:by_report", reply, datasets_path="demo")
    row = bench.rows[2]
    assert row["prompt"].count("<image>") == 2
    history = "- Is there a spot? yes\n- On which side of the picture? left\n\nHow does it look?"
    assert f"{history}\nA. bright\n" in row["prompt"]
    assert (row["answer"], row["correct"]) == ("AC", right)


def test_bug_11_each_radrestruct_question_has_its_own_record(bench):
    metrics = bench.run("Radrestruct", "yes", datasets_path="demo")
    assert len({(row["prompt"], *row["images"]) for row in bench.rows}) == len(bench.rows) == 9
    assert [row["answer"] for row in bench.rows] == ["yes", "A", "AC", "A"] * 2 + ["no"]
    assert [row["group"] for row in bench.rows] == ["1"] * 8 + ["2"]
    assert metrics["single_choice"] == {"total": 5, "right": 2, "acc": 0.4}
    assert metrics["multiple_choice"] == {"total": 4, "right": 0, "acc": 0}


def test_bug_12_mmmu_test_is_scored(bench):
    bench.mmmu({}, {"answer": "B"}, open_question("0.063"), split="test")
    metrics = bench.run("MMMU-Medical-test", {"CT": "A", "What": "0.06"})
    assert bench.verdicts() == [True, False, True]
    assert metrics["total"] == metrics["Pharmacy"] == {"total": 3, "right": 2, "acc": 2 / 3}


def test_bug_12_omnimedvqa_scores_the_row_with_modality(bench):
    metrics = bench.run("OmniMedVQA", "B", datasets_path="demo")
    assert metrics["modality type metrics"] == {"X-Ray": {"total": 4, "right": 1, "acc": 0.25}}
    assert metrics["question type metrics"]["Disease Diagnosis"]["acc"] == 0.5


@pytest.mark.parametrize("reply", ["T2 FLAIR", "t2 flair"])
def test_open_answers_both_sides_are_normalised(bench, reply):
    bench.short_answers("SLAKE", [("Which sequence?", "T2 FLAIR")])
    assert values(bench.run("SLAKE", reply))["accuracy"] == 1


def test_punctuation_does_not_match_other_punctuation(bench):
    bench.short_answers("PATH_VQA", [("Which mark?", "?")])
    assert values(bench.run("PATH_VQA", "..."))["accuracy"] == 0


def test_the_judge_an_unreadable_verdict_is_a_failure_of_its_own(bench, serve):
    bench.short_answers("VQA_RAD", [(f"Where is {x}?", "lung") for x in ("one", "two", "three")])
    judge = serve(replies={"is one": PASS, "is two": FAIL, "is three": "Verdikt: fine"})
    metrics = bench.run("VQA_RAD", "chest", max_retries=1, **judge.as_judge)
    assert bench.verdicts() == [True, False, None]
    assert (metrics["counts"]["judge_failed"], metrics["complete"]) == (1, False)
    assert (metrics["open"]["right"], metrics["open"]["total"]) == (1, 2)


def test_saved_records_survive_a_later_step_that_fails(bench, serve):
    bench.short_answers("VQA_RAD", [("Where?", "chest")])
    bench.run("VQA_RAD", "Answer: left lung", max_retries=0, **serve(reply="???").as_judge)
    kept = [bench.rows[0][key] for key in ("status", "response", "prediction", "judge")]
    assert kept == ["judge_failed", "Answer: left lung", "left lung", "???"]


@pytest.mark.parametrize("name", SHORT_ANSWER_SETS)
def test_parts_add_up(bench, serve, name):
    closed = [("Is air there?", "yes"), ("Is gas there?", "yes"), ("Is fat there?", "no")]
    bench.short_answers(name, [*closed, ("Which organ?", "liver"), ("Which bone?", "rib")])
    judge = serve(replies={"organ": PASS, "bone": FAIL})
    metrics = bench.run(name, {"there?": "yes", "Which": "hepatic"}, **judge.as_judge)
    scores = [values(metrics)[f"{part}accuracy"] for part in ("closed_", "open_", "")]
    assert scores == [metrics[key]["acc"] for key in ("close", "open", "total metrics")]
    assert scores == pytest.approx([2 / 3, 1 / 2, 3 / 5])


def test_an_unknown_type_is_named_with_its_row(bench):
    bench.short_answers("SLAKE", [("Where?", "lung"), ("How much?", "5", {"answer_type": "dose"})])
    bench.mmmu({}, {"question_type": "dose"})
    for name in ("SLAKE", "MMMU-Medical-val"):
        with pytest.raises(DataError, match="row 2: the question type 'dose'"):
            bench.run(name)
    assert bench.requests == []
    assert not list(bench.output.rglob("*.json"))


def test_slake_chinese_closed_golds_are_yes_or_no(bench):
    golds = [
        ("这是横断面吗?", "是的", "是", "不是", "否"),
        ("左肺有结节吗?", "有", "没有"),
        ("图中包含胃吗?", "包含", "不包含"),
        ("可以看到积液吗?", "可以", "不可以"),
        ("图中存在肿块吗?", "存在"),
        ("脾脏健康吗?", "健康"),
        ("这个器官正常吗?", "不正常"),
    ]
    items = [(question, gold) for question, *words in golds for gold in words]
    bench.short_answers("SLAKE", [*items, ("左还是右?", "左侧", {"answer_type": "CLOSED"})])
    bench.run("SLAKE:zh", "不包含")
    wanted = ["no" if gold[0] in "不没否" else "yes" for _, gold in items]
    assert [row["answer"] for row in bench.rows] == [*wanted, "左侧"]
    assert bench.verdicts()[6:8] == [False, True]
    assert bench.rows[-1]["form"] == "closed"


def test_no_judge_overrules_mmmu(bench, serve):
    bench.mmmu(open_question("2"))
    judge = serve(reply=PASS)
    assert values(bench.run("MMMU-Medical-val", "3", **judge.as_judge)) == {"accuracy": 0}
    assert judge.stats()["ok"] == 0


def test_mmmu_refuses_images_that_would_slip(bench):
    bench.mmmu({"image_3": CELL})
    with pytest.raises(DataError, match="row 1: an image column is empty"):
        bench.run("MMMU-Medical-val")


MMMU_OPEN = {
    "2070.33": (["2,070.33", "About 2070.334 cases"], ["2070", "-2070.33", "12070.33"]),
    "0.063": (["0.06", ".063", "6.3e-2", "63/1001", "So 126/2000 = 0.063."], ["0.07", "6.3%"]),
    "83": (["83 per 100,000", "83/100,000", "In 2010 it was 83 (95% CI 70-90)."], ["83/2"]),
    "2": (
        ["two", "2.0", "Step 2", "2. Step 3 comes too late."],
        ["T2", "1 or 2", "2 or 3", "2, 3, 4", "2-3", "not 2", "I see 2 peaks, so the sum is 5."],
    ),
    "1": ([], ["1. Count the peaks.\n2. There are 4."]),
    "A": (
        ["a", "(A)", "Compound A reacts first.", "A is the one."],
        ["A ketone", "It is a bond", "A or B", "B, not A", "Not A"],
    ),
    "C": (["Arrow C", "A hydrogen bond is at C."], ["CO2", "C. difficile is at D", "B and C"]),
    "Transformation": (
        ["It shows bacterial transformation."],
        ["Biotransformation", "It is not transformation.", "Transformation or conjugation"],
    ),
    "Anti-parallel": (["antiparallel", "The strands are anti parallel"], ["parallel"]),
    "Yes": (["Yes, it does."], ["No, the eyes differ.", "yes or no"]),
}


@pytest.mark.parametrize("gold", MMMU_OPEN)
def test_mmmu_open_rule(gold):
    right, wrong = MMMU_OPEN[gold]
    assert [said for said in right + wrong if open_answer_matches(said, gold)] == right
