"""The exams in four languages, MedHallu and SCT-Bench, on made-up rows."""

import json

import pytest

from medgauge.benchmarks import Reply
from medgauge.utils.errors import SettingsError

TEXTS = ["one", "two", "three", "four", "five"]


def pro(number, **cells):
    row = {"question_id": number, "question": "Which?", "options": TEXTS, "answer": "B"}
    return row | {"cot_content": "", "category": "health", "src": "virology"} | cells


def afrimed(name, gold, **cells):
    options = {f"option{n}": text for n, text in enumerate([" N/A", *TEXTS[1:]], 1)}
    row = {"sample_id": name, "split": "test", "question_type": "mcq", "tier": "expert"}
    asked = {"question": f"{name}?", "answer_options": json.dumps(options)}
    return row | asked | {"correct_answer": gold, "country": "KE"} | cells


def head(number, gold, image=""):
    answers = [{"aid": n, "atext": text} for n, text in enumerate(TEXTS[:4], 1)]
    return {"qid": number, "qtext": f"¿{number}?", "ra": gold, "answers": answers, "image": image}


def igaku(name, gold, points="1", choices=TEXTS):
    row = {"problem_id": name, "problem_text": f"{name}はどれか。", "choices": choices}
    return row | {"answer": gold, "points": points, "text_only": True}


def hallu(number, knowledge):
    row = {"Question": f"Does {number} help?", "Knowledge": knowledge, "Ground Truth": "It does."}
    tags = {"Difficulty Level": "easy", "Category of Hallucination": "Incomplete"}
    return row | tags | {"Hallucinated Answer": "It harms."}


def sct(number, *weights):
    row = {"question_id": number, "sct_stem": "A cough.", "question": f"Idea {number}."}
    votes = dict(zip(["-2", "-1", "0", "1", "2"], weights, strict=True))
    return row | {"additional_info": "A fever.", "source": "made up"} | votes


EXAM = {"category": "biology", "year": "2016", "data": [head("1", "2"), head("2", "4", "a.png")]}
HEAD = {"version": "1.0", "exams": {name: EXAM | {"name": name} for name in ("B", "M")}}
FRENCH = {"question": "Lesquelles ?", "answers": dict(zip("abcde", TEXTS, strict=True))}
YES_NO = {"question": "Does it?", "options": {"A": "yes", "B": "no"}, "answer": "B", "PMID": [1]}
FILES = {
    "MMLU-Pro": {
        "data/test-0.parquet": [pro(1), pro(2, answer="C"), pro(3, category="law")],
        "data/validation-0.parquet": [pro(4, question="How?", cot_content="A: It follows.")],
    },
    "AfriMed-QA": {
        "afri_med_qa_15k_v2.5_phase_2_15275.csv": [
            *(afrimed("x", "option2"), afrimed("y", "option3,option2")),
            *(afrimed("crowd", "option2", tier="crowd"), afrimed("old", "option2", split="train")),
        ]
    },
    "BioASQ": {"benchmark.json": {"medqa": {"0": {}}, "bioasq": {"5c": YES_NO}}},
    "HEAD-QA": {"data/head-qa-es-en-pdfs.zip": {"HEAD/test_HEAD.json": HEAD}},
    "IgakuQA": {
        "data/2018/112-B.jsonl": [igaku("112B30", ["a or d"], "3")],
        "data/2022/116-A.jsonl": [
            *(
                igaku("116A71", ["e"]),
                igaku("116A2", ["d", "e"]),
                igaku("116A3", ["7.20"], "1", []),
            ),
            igaku("116A4", ["a"], "0", ["　", "　", "ｃ"]),
        ],
        "data/2022/116-A_metadata.jsonl": [{"problem_id": "116A71"}],
    },
    "FrenchMedMCQA": {
        "corpus/test.json": [FRENCH | {"id": x, "correct_answers": list(x)} for x in ("c", "bce")]
    },
    "MedHallu": {"pqa_labeled/train-0.parquet": [hallu(n, ["It's so.", "B."]) for n in (1, 2)]},
    "SCT-Bench": {"sct_cleaned_full.csv": [sct(1, 0, 0.4, 0.8, 1, 0.2), sct(2, 0, 5, 5, 1, 0)]},
}


@pytest.fixture
def exam(sit):
    return lambda entry, reply, **more: sit(entry, reply, FILES[entry.partition(":")[0]], **more)


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_no_reply_earns_nothing_and_the_golds_earn_all(exam, name):
    silent = exam(name, "")
    assert not any(silent.values.values())
    assert set(silent.column("status")) == {"unparsed"}
    perfect = exam(name, {row["id"]: row["answer"] for row in silent.rows})
    assert next(iter(perfect.values.values())) == perfect.values["accuracy"] == 1


def test_mmlu_pro_keeps_health_and_its_examples_show_their_reasoning(exam):
    run = exam("MMLU-Pro", "B", num_fewshot=1, reasoning=True)
    assert (run.column("id"), len(set(run.column("group")))) == (["1", "2"], 1)
    assert "It follows.\n\\boxed{B}" in run.rows[0]["prompt"]


def test_afrimed_takes_any_listed_gold_and_keeps_the_letters(exam):
    run = exam("AfriMed-QA", "B")
    assert (run.column("id"), list(run.rows[0]["options"])) == (["x", "y"], list("BCDE"))
    assert run.values == {"accuracy": 1, "official_accuracy": 0.5}


def test_head_qa_takes_a_point_for_a_wrong_answer_and_none_for_silence(exam):
    run = exam("HEAD-QA", {"B/1": "B", "B/2": "A", "M/1": "A", "M/2": "No lo sé."})
    assert run.by("exam", "exam_points") == {"B": 2, "M": -1}
    assert run.by("needs_image", "accuracy") == {"no": 0.5, "yes": 0}


def test_head_qa_reads_the_hubs_flat_rows_in_either_language(sit):
    flat = [head(1, 2) | {"name": "B", "category": "biology", "image": None}]
    files = {"es/test-0.parquet": flat, "en/test-0.parquet": flat}
    for entry, request in {"HEAD-QA": "Responde solo", "HEAD-QA:en": "Reply with only"}.items():
        (row,) = sit(entry, "B", files).rows
        assert (row["id"], row["correct"], request in row["prompt"]) == ("B/1", True, True)


def test_igakuqa_follows_the_examiners_rulings(exam):
    replies = {"112B30": "d", "116A71": "b", "116A2": "ｅ、ｄ", "116A3": "7.2", "116A4": "a"}
    run = exam("IgakuQA", replies)
    assert run.column("correct") == [True, True, True, False, True]
    assert run.by("section", "points") == {"2018 required": 3, "2022 general": 2}
    assert run.values["points_share"] == 5 / 6
    assert exam("IgakuQA:2018", "a,d").column("status") == ["unparsed"]


def test_frenchmedmcqa_never_says_how_many_are_right(exam):
    run = exam("FrenchMedMCQA", "c, e")
    assert (run.values["exact_match"], len(set(run.column("prompt")))) == (0, 1)
    assert run.values["hamming"] == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_medhallu_drops_the_unsure_from_f1_but_not_the_unread(exam):
    ids = exam("MedHallu", "").column("id")
    run = exam("MedHallu", dict(zip(ids, ["not hallucinated", "1", "0", "not sure"], strict=True)))
    assert run.values == {
        "accuracy": 0.75,
        "precision": 1,
        "recall": 1,
        "f1": 1,
        "unsure_rate": 0.25,
    }
    run = exam("MedHallu", dict(zip(ids, ["1", "1", "1", "Who knows?"], strict=True)))
    assert [run.values[name] for name in ("precision", "recall", "f1")] == [1 / 3, 0.5, 0.4]
    assert "give 2 as the number" in exam("MedHallu", "2", abstain=True).rows[0]["prompt"]


def test_medhallu_shows_one_answer_with_the_knowledge_of_either_format(exam, sit, tmp_path):
    first = exam("MedHallu", "1").rows[0]
    assert "It's so.\nB.\n" in first["prompt"]
    assert "harms" not in first["prompt"]
    assert "It's so" not in exam("MedHallu:no_knowledge", "1").rows[0]["prompt"]
    (tmp_path / "data/MedHallu/pqa_labeled/train-0.parquet").unlink()
    export = {"medhallu_dataset_labeled.csv": [hallu(1, "[\"It's so.\"\n 'B.']")]}
    assert sit("MedHallu", "1", export).rows[0]["id"] == first["id"]


def test_sct_scales_shares_and_votes_alike(exam):
    run = exam("SCT-Bench", "0")
    assert run.values == {"partial_credit": 0.9, "accuracy": 0.5}
    assert run.metrics["baselines"]["majority"] == {"value": 0.9, "note": "always answering 0"}
    assert run.metrics["baselines"]["chance"]["value"] == pytest.approx(0.46)


def test_sct_by_likelihood(exam):
    def model(request):
        return Reply("", loglikelihoods=[-1 - (x != "+1") for x in request.continuations])

    assert exam("SCT-Bench", model, scoring="loglikelihood").values["partial_credit"] == 0.6
    with pytest.raises(SettingsError, match="one token"):
        exam("SCT-Bench", model, confidence="logprobs")


def test_a_judge_can_read_a_rating(exam, serve):
    judge = serve(replies={"D. +1 (somewhat": "STATED: D"}).as_judge
    run = exam("SCT-Bench", "A touch likelier.", judge_unparsed=True, **judge)
    assert (run.column("prediction"), run.values["partial_credit"]) == (["+1", "+1"], 0.6)
