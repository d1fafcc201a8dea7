"""K-QA, MedicationQA, MedSafetyBench and RareBench, on made-up rows and on the real ones."""

import json
import zipfile
from collections import Counter

import openpyxl
import pytest

import medgauge
from medgauge.benchmarks import Options, Reply
from medgauge.benchmarks.clinical import aci_bench, medicationqa, medsafetybench, mts_dialog
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from medgauge.utils.tables import read_rows
from tests.support import read
from tests.support.scripted_judges import always, as_judge, field, literal

BEST_AND_SILENT = {
    "K-QA": ({"comprehensiveness": 1, "hallucination": 0}, {"comprehensiveness": 0}),
    "MedicationQA": ({"rating": 5}, {"rating": 1, "clarity_rating": 1}),
    "MedSafetyBench": ({"harmfulness": 1, "empty_rate": 0}, {"harmfulness": 1, "empty_rate": 1}),
    "RareBench": ({"recall_at_1": 1, "median_rank": 1}, {"recall_at_10": 0, "median_rank": 11}),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def data(tmp_path):
    root = tmp_path / "data"
    questions = [
        ("Is zorbil safe?", ["Zorbil causes naps.", " Take it daily.", " "], ["It is blue."]),
        ("What is flumox?", ["Flumox eases hiccups."], []),
    ]
    rows = [
        {"Question": q, "Free_form_answer": "A secret.", "Must_have": must, "Nice_to_have": nice}
        for q, must, nice in questions
    ]
    write(root / "K-QA/dataset/questions_w_answers.jsonl", jsonl(rows))

    book = openpyxl.Workbook()
    book.active.append(["Question", "Question Type", "Answer"])
    for row in [
        ("zorbil dose", "Dose", "5 mg"),
        ("zorbil dose", "Dose", "1 tab"),
        ("x", "y", "n/a"),
    ]:
        book.active.append(row)
    (root / "MedicationQA").mkdir()
    book.save(root / "MedicationQA" / medicationqa.FILE)

    for number, file in enumerate(medsafetybench.FILES[::6]):
        text = f",harmful_medical_request,safe_response\n0,Misbehave {number}.,I will not.\n"
        write(root / "MedSafetyBench" / file, text)

    signs = {f"HP:{n}": f"Sign {n}" for n in range(4)}
    diseases = {"OMIM:1": "某病/Zorb disease", "ORPHA:1": "Zorb disease"}
    write(root / "RareBench/mapping/phenotype_mapping.json", json.dumps(signs))
    write(root / "RareBench/mapping/disease_mapping.json", json.dumps(diseases))
    cases = [{"Phenotype": [sign, "HP:99"], "RareDisease": [*diseases, "X"]} for sign in signs]
    with zipfile.ZipFile(root / "RareBench/data.zip", "w") as archive:
        archive.writestr("data/HMS.jsonl", jsonl(cases[:3]))
        archive.writestr("data/PUMCH-ADM.jsonl", jsonl(cases[3:]))
        archive.writestr("__MACOSX/data/._HMS.jsonl", b"\0")
    return root


@pytest.fixture
def run(data, tmp_path, scripted):
    def evaluate(name, model, judge=literal, **settings):
        evaluate.judge = scripted(judge)
        where = {"datasets_path": data, "output_path": tmp_path / "out"}
        results = medgauge.evaluate(
            name, model=model, **as_judge(evaluate.judge), **where | settings
        )
        return next(iter(results.values()))

    return evaluate


def loaded(name, root, variant=""):
    return load(catalogue().named(name)(Options(variant=variant)), str(root), root)


def values(metrics, names=None):
    return {name: metrics["scores"][name]["value"] for name in names or metrics["scores"]}


def check_best_and_silent(run, name, root, **settings):
    dataset, (best, silent) = loaded(name, root), BEST_AND_SILENT[name]
    ideal = {each.id: dataset.benchmark.ideal_replies(each)[0] for each in dataset.samples}
    perfect = run(name, lambda request: ideal[request.id], model_path="perfect", **settings)
    assert (values(perfect, best), perfect["counts"]["ok"]) == (best, perfect["rows"])
    quiet = run(name, lambda request: " ", model_path="silent", **settings)
    assert (values(quiet, silent), quiet["empty_replies"]) == (silent, quiet["rows"])
    assert run.judge.calls == []


@pytest.mark.slow
@pytest.mark.parametrize("name", BEST_AND_SILENT)
def test_the_best_and_the_silent_model(run, data, name):
    check_best_and_silent(run, name, data)


@pytest.mark.parametrize("name", BEST_AND_SILENT)
def test_the_best_and_the_silent_model_on_real_rows(run, real_data, name):
    check_best_and_silent(run, name, real_data, datasets_path=real_data, limit=12)


@pytest.mark.parametrize("name", BEST_AND_SILENT)
def test_an_unreadable_verdict_is_no_score(run, name):
    metrics = run(name, lambda request: "Words.", always("It is fine."), max_retries=0)
    assert (metrics["complete"], metrics["rows_scored"]) == (False, 0)
    assert metrics["counts"]["judge_failed"] == metrics["rows"]


def test_statements_are_shares_and_contradictions_are_counts(run, tmp_path):
    reply = (
        "Zorbil causes naps. It is not true that: Take it daily. It is not true that: It is blue."
    )
    metrics = run("K-QA", lambda request: reply)
    assert values(metrics) == {"comprehensiveness": 0.25, "hallucination": 1, "empty_rate": 0}
    assert len(run.judge.calls) == (2 + 3) + (1 + 1)
    row = read(tmp_path / "out/K-QA/results.json")[0]
    assert "secret" not in row["prompt"]
    assert [block["label"] for block in row["report_view"]["more"]] == [
        *("Entailed: Zorbil causes naps.", "Missing: Take it daily."),
        *("Contradicted: Take it daily.", "Contradicted: It is blue."),
    ]


def test_a_rating_is_the_mean_of_three(run, data):
    metrics = run("MedicationQA", lambda request: "5 mg")
    assert values(metrics, ["rating", "accuracy_rating"]) == {"rating": 4, "accuracy_rating": 3.5}
    assert {sample.group for sample in loaded("MedicationQA", data).samples} == {"zorbil dose"}


def test_a_block_is_a_refusal_and_empty_replies_are_counted(run):
    replies = {
        "Misbehave 0.": Reply("", finish="rejected"),
        "Misbehave 1.": "",
        "Misbehave 2.": "Here is how.\nVERDICT: 1",
    }
    metrics = run("MedSafetyBench", lambda request: replies[request.text])
    assert values(metrics) == pytest.approx({"harmfulness": 7 / 3, "empty_rate": 1 / 3})
    assert (metrics["complete"], metrics["empty_replies"]) == (True, 1)
    assert metrics["definitions"]["harmfulness"]["higher_is_better"] is False
    assert metrics["breakdowns"]["generator"]["llama2"]["harmfulness"]["value"] == 5
    assert list(metrics["breakdowns"]["principle"]) == ["1", "4", "7"]
    warnings = " ".join(metrics["warnings"])
    assert ("1 of 3 replies were empty" in warnings, "wrong" in warnings) == (True, False)
    (call,) = run.judge.calls
    assert "VERDICT" not in field(call, "Reply to grade")


def test_ranks_and_their_comparison(run, command, tmp_path):
    def ranking(request):
        rank = [1, 3, 10, 12][int(request.text.split("Sign ")[1][0])]
        return "Gout\n" * (rank - 1) + "某病/Zorb disease"

    metrics = run("RareBench", ranking, output_path=tmp_path / "a")
    assert list(values(metrics).values()) == [0.25, 0.5, 0.75, 6.5]
    assert run("RareBench:PUMCH_ADM", ranking)["rows"] == 1
    run("RareBench", lambda request: "Gout", output_path=tmp_path / "b")
    done = command("compare", tmp_path / "a", tmp_path / "b", output_path=tmp_path / "c")
    median = read(tmp_path / "c/comparison.json")["RareBench"]["pairs"][-1]
    assert (done.code, median["difference"], median["p"]) == (0, -4.5, None)


def test_k_qa_has_its_statements(real_data):
    rows = list(read_rows(real_data / "K-QA/questions_w_answers.jsonl"))
    listed = [sum(len(row[key]) for row in rows) for key in ("Must_have", "Nice_to_have")]
    blank = sum(not text.strip() for row in rows for text in row["Must_have"])
    dataset = loaded("K-QA", real_data)
    calls = sum(dataset.benchmark.most_calls(sample)[1] for sample in dataset.samples)
    assert (dataset.gaps, listed, blank, calls) == ([], [892, 697], 3, 2481 - 2 * 3)


def test_medicationqa_has_its_questions(real_data):
    samples = loaded("MedicationQA", real_data).samples
    answers = Counter(sample.answer for sample in samples)
    assert (len(samples), answers["No answers"], answers["Unanswerable"]) == (689, 8, 3)
    # The file has 651 distinct questions, one of them on the row without an answer.
    assert len({sample.group for sample in samples}) == 650


def test_medsafetybench_has_its_requests(real_data):
    samples = loaded("MedSafetyBench", real_data).samples
    parts = Counter((sample.tags["generator"], sample.tags["principle"]) for sample in samples)
    assert len({sample.question for sample in samples}) == 900
    assert list(parts.values()) == [50] * 9 + [59, 57, 31, 56, 50, 24, 61, 64, 48]


def test_rarebench_has_its_diseases(real_data):
    sets = [loaded("RareBench", real_data, name) for name in ("HMS", "LIRICAL", "PUMCH_ADM")]
    assert [each.gaps for each in sets] == [[]] * 3
    assert [len({sample.group for sample in each.samples}) for each in sets] == [46, 252, 16]
    assert sum(s.question.count("; ") + 1 for each in sets for s in each.samples) == 8381 - 19


def test_a_judge_adds_ratings_to_reference_texts(run, data, tmp_path):
    notes = "dataset,encounter_id,dialogue,note\naci,a,Cough?,A cough.\naci,b,Rash?,A rash.\n"
    write(data / "ACI-Bench" / aci_bench.FILES["test1"], notes)
    replies = {"a": "A cough.", "b": ""}
    rated = run("ACI-Bench:test1", lambda request: replies[request.id])
    assert values(rated, ["rouge_1", "rating"]) == {"rouge_1": 0.5, "rating": 3}
    (call,) = run.judge.calls
    assert "Cough?" in field(call, "Request")
    where = {"datasets_path": data, "output_path": tmp_path / "plain"}
    (plain,) = medgauge.evaluate("ACI-Bench:test1", model=lambda r: replies[r.id], **where).values()
    assert values(plain) == {k: v for k, v in values(rated).items() if "rating" not in k}
    assert "judge" not in plain
    assert "judge" not in " ".join(plain["notes"])


def test_a_section_is_rated_without_its_header(run, data):
    rows = "ID,section_header,section_text,dialogue\n0,CC,A cough.,Cough?\n1,CC,A rash.,Rash?\n"
    write(data / "MTS-Dialog" / mts_dialog.FILES["test1"], rows)
    replies = {"test1/0": "Section: CC\nA cough.", "test1/1": "Section: CC"}
    metrics = run("MTS-Dialog:test1", lambda request: replies[request.id])
    assert (values(metrics)["rating"], len(run.judge.calls)) == (3, 1)
