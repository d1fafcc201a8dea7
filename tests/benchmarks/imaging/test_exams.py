"""Exams, pairs and VLMEvalKit's tables with images: on made-up rows, and then on the real ones."""

import base64
from collections import Counter

import pytest

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.imaging.vqa_med_2019 import FILE, IMAGES
from medgauge.benchmarks.imaging.worldmedqa_v import PARTS
from medgauge.metrics.stats.intervals import wilson
from medgauge.utils.errors import DataError
from medgauge.utils.tables import read_rows
from tests.support.exams import samples

PICTURE, OTHER = scan(kind="JPEG"), scan("square", kind="JPEG")
ENCODED, OTHER_ENCODED = (base64.b64encode(each).decode() for each in (PICTURE, OTHER))


def tsv(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def world(image):
    header = ["index", "image", "question", *"ABCD", "answer", "correct_option", "split"]
    return tsv(header, *([84, image, f"{x}?", *"wxyz", "", x, "test"] for x in "AC"))


def pair(first, second, *categories):
    row = {"question": f"{first} or {second}?", "option_A": "left", "option_B": "right"}
    for n, image, gold in zip((1, 2), (first, second), "AB", strict=True):
        row |= {f"im_{n}": f"train/ROCO_{image}.jpg", f"im_{n}_local": image, f"cap_{n}": "secret"}
        row |= {f"im_{n}_correct": gold, f"category_{n}": list(categories[:n])}
    return row


KIT = tsv(
    ["index", "question", "hint", *"ABCDE", "answer", "Clinical VQA Task", "image"],
    [1, "Which?", "Look.", *"wxyz", "", "B", "Grading", ENCODED],
    [2, "And now?", "", *"vwxyz", "E", "Grading", 1],
    [3, "In both?", "", *"vwxyz", "A", "Counting", [ENCODED, OTHER_ENCODED]],
)
CASE = {"image_id": 7, "date": "apr-01-2010", "question": "What is it?", "relevant_context": "no"}
CASE |= {f"option_{x}": f"sign {n}" for n, x in enumerate("ABCDE")}
CASE |= {"option_B_votes": "35%", "option_most_voted": "A", "correct_answer": "B"}
LINES = b"""p1|modality|is this a ct?|no
p2|organ|which organ?|skull and contents#spine
p3|abnormality|what is wrong?|"old" (serous) cystic lesion of pancreas
"""
PAIRS = {
    "1": pair(1, 2, "Spinal", "Cardiac"),
    "2": pair(3, 2, "Spinal"),
    "3": pair(4, 5, "Cardiac"),
}
FILES = {
    "WorldMedQA-V": {f"israel_{x}_processed.tsv": world(ENCODED) for x in ("english", "local")},
    "GMAI-MMBench": {"GMAI-MMBench_VAL.tsv": KIT},
    "PathMMU": {"PathMMU_TEST.tsv": KIT},
    "PathMMU:validation": {"PathMMU_VAL.tsv": KIT},
    "NEJM-Image-Challenge": {
        "image_challenge_dataset_20231223.json": [
            CASE,
            CASE | {"image_id": 8, "date": "may-02-2011"},
        ],
        **dict.fromkeys(["images/IC20100401.jpg", "images/8.jpeg"], PICTURE),
    },
    "VQA-Med-2019": {FILE: LINES, f"{IMAGES}.zip": {f"{IMAGES}/p{n}.jpg": PICTURE for n in "123"}},
    "MediConfusion": {
        "data/dataset.json": PAIRS,
        **dict.fromkeys([*(f"images/{n}.jpg" for n in "1234"), "train/ROCO_5.jpg"], PICTURE),
    },
}


@pytest.fixture
def exam(sit):
    return lambda entry, reply, **more: sit(entry, reply, FILES[entry], **more)


@pytest.mark.slow
@pytest.mark.parametrize("entry", FILES)
def test_no_reply_earns_nothing_and_the_golds_earn_all(exam, entry):
    silent = exam(entry, "")
    assert not any(silent.values.values())
    assert all("<image>" in text and "secret" not in text for text in silent.column("prompt"))
    perfect = exam(entry, {row["id"]: row["answer"] for row in silent.rows})
    assert {value for name, value in perfect.values.items() if name != "confusion"} == {1}


def test_worldmedqa_pairs_a_questions_languages(exam):
    run = exam("WorldMedQA-V", "A")
    assert run.column("id")[1:3] == ["israel_english/84-2", "israel_local/84"]
    assert run.column("group") == ["israel/84", "israel/84-2"] * 2
    assert ["יש לכתוב" in text for text in run.column("prompt")] == [False, False, True, True]


def test_a_table_without_its_images_is_scored_only_from_responses(sit):
    files = {"japan_local_processed.tsv": world("")}
    with pytest.raises(DataError, match="none of the 2 images is there"):
        sit("WorldMedQA-V:japan_local", "A", files)
    replies = {"japan_local/84": "A", "japan_local/84-2": "A"}
    assert sit("WorldMedQA-V:japan_local", replies, files).right == 1


def test_vlmevalkits_rows_share_and_list_their_images(exam):
    run = exam("GMAI-MMBench", "B")
    first, second, third = run.column("images")
    assert (first == second, len(third), run.rows[0]["prompt"].count("Look.\nWhich?")) == (1, 2, 1)
    assert run.by("clinical_vqa_task", "accuracy") == {"Counting": 0, "Grading": 0.5}


def test_nejm_shows_the_readers_beside_the_score_and_never_to_the_model(exam):
    run = exam("NEJM-Image-Challenge", "B")
    assert run.rows[0]["tags"] == {"year": "2010", "difficulty": "hard", "relevant_context": "no"}
    assert [run.metrics["baselines"][x]["value"] for x in ("readers", "readers_vote")] == [0.35, 0]
    assert "35" not in run.rows[0]["prompt"]


def test_vqa_med_accepts_each_gold_with_or_without_its_brackets(exam):
    run = exam("VQA-Med-2019", {"p1": "No.", "p2": "Spine", "p3": "old cystic lesion of pancreas"})
    assert (run.right, run.values["bleu"]) == (3, 1)
    run = exam("VQA-Med-2019", {"p1": "it is", "p2": "skull or spine", "p3": "old cystic lesions"})
    bleu = [scores["bleu"] for scores in run.column("scores")]
    assert (run.right, bleu[0], bleu[2]) == (0, 0, pytest.approx(2.718282 ** (1 - 5 / 3)))


def test_mediconfusion_scores_whole_pairs(exam):
    replies = {"1/1": "A", "1/2": "(B)", "2/1": "A", "2/2": "A", "3/1": "A", "3/2": "A guess?"}
    run = exam("MediConfusion", replies)
    assert run.values == {"set_accuracy": 1 / 3, "individual_accuracy": 4 / 6, "confusion": 0.5}
    assert run.by("category", "set_accuracy") == {"Cardiac": 1 / 3, "Spinal": 0.5}
    assert run.column("group") == ["ROCO_1"] * 4 + ["ROCO_4"] * 2


def test_a_pair_is_one_trial_in_its_interval(sit):
    pairs = {str(n): pair(2 * n, 2 * n + 1) for n in range(40)}
    replies = {f"{n}/{half}": "A" for n in pairs for half in "12"}
    replies |= {f"{n}/2": "B" for n in range(20)}
    score = sit("MediConfusion", replies, {"dataset.json": pairs}).metrics["scores"]["set_accuracy"]
    assert score["low"] <= wilson(0.5, 40)[0]


def test_half_a_pair_is_no_pair(exam):
    run = exam("MediConfusion", "A", ids="1/1")
    assert run.values == {"set_accuracy": None, "individual_accuracy": 1, "confusion": None}
    assert any("other half" in warning for warning in run.metrics["warnings"])


def test_gpt_4o_on_worldmedqa_is_within_two_points_of_each_published_score(sit, real_data):
    replies, hits = {}, Counter()
    for part in PARTS:
        (file,) = (real_data / "WorldMedQA-V/outputs").glob(f"GPT4o_{part}_*.xlsx")
        for row in read_rows(file):
            item = f"{part}/{row['index']}"
            replies[item + "-2" * (item in replies)] = row["prediction"]
            hits[part] += int(row["hit"])
    run = sit("WorldMedQA-V", replies, real_data)
    assert list(hits.values()) == [60, 67, 117, 108, 121, 148, 91, 89]
    published = {part: hits[part] / size for part, size in PARTS.items()}
    assert run.by("subset", "accuracy") == pytest.approx(published, abs=0.02)
    assert (len(set(run.column("group"))), run.metrics["partial"]) == (568, False)


def always(sit, name, reply, folder):
    return sit(name, {item.id: reply for item in samples(name, folder)}, folder)


def test_the_real_nejm_cases(sit, real_data):
    run = always(sit, "NEJM-Image-Challenge", "A", real_data)
    assert [run.column("answer").count(x) for x in "ABCDE"] == [199, 194, 172, 194, 188]
    readers, vote = (run.metrics["baselines"][x]["value"] for x in ("readers", "readers_vote"))
    assert (round(readers, 4), round(vote * 947)) == (0.4946, 862)
    assert run.by("relevant_context", "accuracy", "n")["yes"] == 689


def test_the_real_vqa_med_rows(real_data):
    items = samples("VQA-Med-2019", real_data)
    assert list(Counter(item.tags["category"] for item in items).values()) == [125] * 4
    assert Counter(x.answer for x in items if x.form == "yesno") == {"yes": 32, "no": 32}
    assert sum(len(item.gold["credit"]) > 1 for item in items) == 12 + 20
    assert sum(item.images[0].exists() for item in items) == 10


def test_the_real_mediconfusion_pairs(sit, real_data):
    run = always(sit, "MediConfusion", "A", real_data)
    assert run.values == {"set_accuracy": 0, "individual_accuracy": 0.5, "confusion": 1}
    assert (len(run.rows), len(set(run.column("group")))) == (352, 60)
    assert len(run.by("category", "set_accuracy")) == 9
