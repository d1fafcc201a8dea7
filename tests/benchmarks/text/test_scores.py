"""The text benchmarks through the whole loop. Each of MedEvalKit's scoring bugs has a test."""

from itertools import cycle

import pytest

import medgauge
from medgauge.benchmarks.demo.exam import CHINESE, ENGLISH
from tests.benchmarks.text.test_formats import (
    CMB_CONVERTED,
    CMMLU_CONVERTED,
    FIVE,
    FORMATS,
    LETTERED,
    put,
)
from tests.support import read


@pytest.fixture
def run(tmp_path):
    """Gives the metrics and rows of a model that always says `reply`, or that is `reply`."""

    def evaluate(entry, reply, files=None, **settings):
        if files:
            put(tmp_path / "data" / entry.partition(":")[0], files)
        settings.setdefault("datasets_path", tmp_path / "data" if files else "demo")
        model = reply if callable(reply) else lambda request: reply
        results = medgauge.evaluate(entry, model=model, output_path=tmp_path / "out", **settings)
        ((name, metrics),) = results.items()
        return metrics, read(tmp_path / "out" / name / "results.json")

    return evaluate


def accuracy(metrics):
    return metrics["scores"]["accuracy"]["value"]


@pytest.mark.parametrize("reply", ["", "I am sorry, but I cannot give medical advice."])
def test_a_reply_without_an_answer_is_not_given_the_nearest_option(run, reply):
    metrics, _ = run("MedQA_USMLE", reply)
    assert (accuracy(metrics), metrics["counts"]["unparsed"]) == (0, len(ENGLISH))


@pytest.mark.parametrize("shape", ["({})", "**{}**", "答案：{}", "{}\nThis fits the case best."])
def test_a_right_letter_is_right_however_it_is_dressed(run, shape):
    def model(request):
        return shape.format(next(q.letter for q in ENGLISH if q.text in request.text))

    assert accuracy(run("MedQA_USMLE", model)[0]) == 1


def test_mcmle_shows_the_letters_that_it_asks_for(run):
    _, rows = run("MedQA_MCMLE", "A")
    assert rows[0]["prompt"].startswith(
        f"{CHINESE[0].text}\nA. 胰腺\nB. 肝脏\nC. 脾脏\nD. 肾脏\n请"
    )


@pytest.mark.parametrize("entry", ["MedXpertQA-Text", "MedXpertQA-Multimodal"])
def test_medxpertqa_shows_the_options_once(run, entry):
    metrics, rows = run(entry, "A")
    assert {row["prompt"].count(text) for row in rows for text in row["options"].values()} == {1}
    assert set(metrics["question type metrics"]) == {"Reasoning", "Understanding"}
    assert set(metrics["task type metrics"]) == {"Diagnosis", "Basic Science"}


@pytest.mark.parametrize(("reply", "right"), [("AC", 1), ("答案：C、A", 1), ("A", 0), ("ACD", 0)])
def test_cmexam_allows_several_letters_and_matches_the_whole_set(run, reply, right):
    _, rows = run("CMExam", reply)
    assert all("一个或多个" in row["prompt"] for row in rows)
    assert [row["correct"] for row in rows if row["answer"] == "AC"] == [right]


@pytest.mark.parametrize("entry", ["MMLU-medical", "MMLU-all"])
def test_mmlu_runs_and_shows_one_option_a_line(run, entry):
    metrics, rows = run(entry, "A")
    assert "\nA. Pancreas\nB. Liver\nC. Spleen\nD. Kidney\n" in rows[0]["prompt"]
    assert metrics["total metrics"]["right"] == 2


@pytest.mark.parametrize(
    ("entry", "files"),
    [
        pytest.param("CMB", FORMATS["CMB"][0], id="CMB-hub"),
        pytest.param("CMB", {"test.jsonl": CMB_CONVERTED}, id="CMB-converted"),
        pytest.param("CMMLU", FORMATS["CMMLU"][0], id="CMMLU-hub"),
        pytest.param("CMMLU", {"train.jsonl": CMMLU_CONVERTED}, id="CMMLU-converted"),
    ],
)
def test_cmb_and_cmmlu_fit_the_hub_copy_and_the_private_conversion(run, entry, files):
    assert run(entry, "C", files)[0]["total metrics"] == {"total": 1, "right": 1, "acc": 1}


def test_supergpqa_field_and_difficulty_are_not_swapped(run):
    metrics, _ = run("SuperGPQA", "A")
    assert metrics["field"]["Clinical Medicine"] == {"total": 4, "right": 2, "acc": 0.5}
    assert metrics["difficulty"]["easy"] == {"total": 5, "right": 2, "acc": 0.4}


def test_mmlu_medical_says_which_subjects_it_ran(run):
    assert run("MMLU-medical:six", "A")[0]["notes"][0].endswith("anatomy, clinical_knowledge.")


def test_mcmle_with_five_options_gets_a_warning(run):
    for options, warned in ((LETTERED["options"], False), (FIVE, True)):
        metrics, _ = run("MedQA_MCMLE", "C", {"test.jsonl": [LETTERED | {"options": options}]})
        assert any("five options" in warning for warning in metrics["warnings"]) == warned


def test_pubmedqa_reads_words_and_gives_macro_scores(run):
    metrics, rows = run("PubMedQA", "Yes.")
    values = {name: score["value"] for name, score in metrics["scores"].items()}
    expected = {"accuracy": 1 / 3, "precision": 1 / 9, "recall": 1 / 3, "f1": 1 / 6}
    assert values == pytest.approx(expected)
    assert not any("conclusion" in row["prompt"] for row in rows)


def test_cmb_official_score_averages_classes_and_then_types(run):
    golds = {("甲", "a"): "AAAB", ("甲", "b"): "B", ("乙", "a"): "AA"}
    items = [(*exam, gold) for exam, letters in golds.items() for gold in letters]
    rows = [
        CMB_CONVERTED[0] | {"id": n, "exam_type": kind, "exam_class": part, "answer": gold}
        for n, (kind, part, gold) in enumerate(items)
    ]
    metrics, _ = run("CMB:all", "A", {"test.json": rows})
    assert accuracy(metrics) == pytest.approx(5 / 7)
    assert metrics["breakdowns"]["exam_type"]["甲"]["official_accuracy"]["value"] == 0.375
    assert metrics["scores"]["official_accuracy"]["value"] == (0.375 + 1) / 2


def test_a_real_medevalkit_run_of_bare_letters_keeps_its_score(run, real_data):
    saved = real_data / "Medbullets_op4/medevalkit_run/Medbullets_op4"
    replies = {}
    for row in read(saved / "results.json"):
        key = (row["question"].strip(), *(text.strip() for text in row["options"].values()))
        replies.setdefault(key, []).append(row["response"])
    replies = {key: cycle(said) for key, said in replies.items()}

    def model(request):
        return next(replies[request.text.rpartition("\nA. ")[0], *request.choices.values()])

    metrics, _ = run("Medbullets_op4", model, datasets_path=real_data)
    assert metrics["total metrics"] == read(saved / "metrics.json")["total metrics"]
