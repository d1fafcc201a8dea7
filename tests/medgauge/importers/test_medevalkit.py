"""`import` of MedEvalKit's folders. The made-up rows have the columns that its code saves."""

import json
import sys

import pytest

import medgauge
from medgauge.benchmarks.imaging.vqa_rad import VqaRad
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.text.medqa_usmle import MedQA
from medgauge.importers.medevalkit import OUT_OF_REACH, WITHOUT_IMAGES
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import load
from tests.support import read

OPTIONS = {"A": "gout", "B": "lupus", "C": "asthma", "D": "measles"}
NAME = "MedQA_USMLE"


def save(folder, rows, file="results.json"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(json.dumps(rows))
    return folder


def asked(question, options, answer, response, labels=("Question:", "Options:"), **more):
    """A row of the sets that keep nothing of the source but the prompt."""
    choices = [f"{letter}. {text}" for letter, text in options.items()]
    prompt = "\n".join(["", f"{labels[0]} {question}", f"{labels[1]} ", *choices, "Just a letter."])
    return {"prompt": prompt, "answer": answer, "choices": choices, "response": response, **more}


def numbered(numbers, response="B"):
    return [asked(f"Case {n}?", OPTIONS, "B", response) for n in numbers]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def source(tmp_path):
    return tmp_path / "old" / "some-model"


@pytest.fixture
def imported(command, source, tmp_path):
    return lambda folder=source: command("import", folder, output_path=tmp_path / "new")


def test_changed_verdicts_are_listed_and_counted(source, imported):
    replies = [("B", "B", True), ("B", "**B**", False), ("B", "(B)", False), ("A", "", True)]
    rows = [asked(f"Q{n}?", OPTIONS, g, r, correct=c) for n, (g, r, c) in enumerate(replies)]
    save(source / NAME, rows)
    save(source / NAME, {"total metrics": {"acc": 0.25}}, "metrics.json")
    before = contents(source)
    done = imported()
    assert (done.code, done.score(NAME), done.metrics(NAME)["partial"]) == (0, 0.75, True)
    changed = read(done.output / NAME / "changed.json")
    assert [(c["question"], c["response"], c["answer"], c["old"], c["new"]) for c in changed] == [
        ("Q1?", "**B**", "B", False, True),
        ("Q2?", "(B)", "B", False, True),
        ("Q3?", "", "A", True, False),
    ]
    assert (changed[2]["id"], changed[2]["rule"]) == (done.rows(NAME)[3]["id"], "empty")
    assert "MedEvalKit 0.5000, medgauge 0.7500. 2 went from wrong to right, and 1 from" in done.text
    assert "metrics.json says 0.2500" in done.text
    assert contents(source) == before


def as_saved(name, row, sample):
    """What MedEvalKit makes of a row of the hub's copy."""
    if name in (NAME, "MedQA_MCMLE"):
        labels = ("Question:", "Options:") if name == NAME else ("问题：", "选项：")
        saved = asked(row["question"], row["options"], sample.answer, sample.answer, labels)
        return saved if name == NAME else saved | {"choices": list(row["options"].values())}
    dropped = {"label", "answer_letter", "gt_answer", "options" if "label" in row else ""}
    saved = {key: value for key, value in row.get("data", row).items() if key not in dropped}
    if "findings" in saved:
        saved["image"] = [image.name for image in sample.images]
    if name == "CMMLU":
        saved |= {"task": sample.tags["subject"], "question": saved.pop("Question")}
    if "image_path" in saved:
        saved["image_path"] = f"/data/{name}/{saved['image_path']}"
    choices = [f"{letter}.{text}" for letter, text in sample.options.items()]
    return {"choices": choices, **saved, "answer": sample.answer, "response": sample.answer}


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *(NAME, "MedQA_MCMLE", "MedMCQA", "PubMedQA", "Medbullets_op4", "Medbullets_op5"),
        *("MedXpertQA-Text", "SuperGPQA", "MMLU-medical", "CMB", "CMExam", "OmniMedVQA"),
        *("CMMLU", "IU_XRAY", "MIMIC_CXR", "CheXpert_Plus"),
    ],
)
def test_items_are_named_as_in_a_fresh_run(name, source, imported, tmp_path):
    benchmark = catalogue().named(name)(Options())
    fresh = load(benchmark, "demo", tmp_path).samples
    pairs = [(row, benchmark.sample(row)) for row in benchmark.rows()]
    save(source / name, [as_saved(name, row, sample) for row, sample in pairs if sample])
    done = imported()
    assert done.code == 0, done.text
    found = [(row["id"], row["content_hash"]) for row in done.rows(name)]
    assert found == [(sample.id, sample.content_hash()[:16]) for sample in fresh]
    assert next(iter(done.metrics(name)["scores"].values()))["value"] == 1


def test_rows_without_images_are_scored_and_said_not_to_pair(source, imported):
    choices = [f" {letter}:{text} " for letter, text in OPTIONS.items()]
    frames = {"question_id": "v1", "question": "Which?", "organ": "knee", "video_id": "v"}
    board = {"id": "MM-1", "question": "Which?\nAnswer Choices: (A) gout", "medical_task": "t"}
    lettered = {"choices": choices, "answer": "B", "response": "lupus"}
    rows = {
        "PMC_VQA": asked("Which?", OPTIONS, "B", "lupus") | lettered,
        "MedFrameQA": frames | lettered,
        "MedXpertQA-MM": board | {"body_system": "s", "question_type": "q"} | lettered,
        "PATH_VQA": {"question": "Is it benign?", "answer": "no", "response": "No, it is not."},
        "SLAKE": {"question": "图中包含肺吗?", "answer": "包含", "response": "是"}
        | {"lang": "zh", "answer_type": "CLOSED"},
    }
    for name, row in rows.items():
        save(source / name, [row])
    figure = {"question_type": "multiple-choice", "index2ans": OPTIONS, "judge": "Wrong"}
    mmmu = [
        {"id": "validation_Pharmacy_1", "answer": "B", "response": "B. lupus", **figure},
        {"id": "validation_Pharmacy_2", "answer": "2", "response": "2.0", "question_type": "open"},
    ]
    mmmu = [row | {"parsed_pred": "A"} for row in mmmu]
    save(source / "MMMU-Medical-val" / "Pharmacy", mmmu, "parsed_output.json")
    done = imported()
    for name in [*rows, "MMMU-Medical-val"]:
        assert done.score(name) == 1, name
        assert any("not with a fresh run" in line for line in done.metrics(name)["warnings"])
    assert done.metrics("MMMU-Medical-val")["Pharmacy"]["right"] == 2
    assert done.metrics("MMMU-Medical-val")["medevalkit"]["now_right"] == 1
    assert {*WITHOUT_IMAGES, *OUT_OF_REACH} <= {loader.name for loader in catalogue().loaders}


@pytest.mark.parametrize(("judged", "changed"), [(True, ["Yes, a nodule."]), (False, None)])
def test_a_judges_verdicts_are_not_called_changed(judged, changed, source, imported):
    inexact = {"question": "Where?", "answer": "liver", "metrics": {"em": False}, "correct": judged}
    closed = {"question": "Any mass?", "answer": "yes", "correct": False}
    rows = [closed | {"response": "Yes, a nodule."}]
    save(
        source / "VQA_RAD",
        rows + [inexact | {"response": r} for r in ("Liver.", "the largest gland")],
    )
    done = imported()
    listed = [c["response"] for c in read(done.output / "VQA_RAD" / "changed.json")]
    assert listed == (changed or ["Yes, a nodule.", "Liver."])
    assert done.score("VQA_RAD") == 2 / 3
    assert ("verdicts kept, the accuracy is 1.0000" in done.text) == judged


def test_healthbench_keeps_its_grades_and_parts_its_variants(source, imported):
    def row(kind, *met):
        return {
            "prompt_id": "p",
            "prompt": [{"role": "user", "content": "My knee hurts."}],
            "rubrics": [{"criterion": f"Says {n}", "points": n, "tags": []} for n in (7, 5, -6)],
            "example_tags": [],
            "dataset_type": kind,
            "response": "Rest it.",
            "grading_response_list": [{"criteria_met": value} for value in met],
        }

    save(
        source / "HealthBench", [row("normal", True, False, True), row("hard", False, True, False)]
    )
    done = imported()
    assert done.score("HealthBench", "score") == pytest.approx(1 / 12)
    assert done.score("HealthBench-hard", "score") == pytest.approx(5 / 12)
    assert "MedEvalKit's grader" in done.text
    assert "own wording" not in done.text
    save(source / "HealthBench", [row("normal")])
    assert "lacks the grader's verdicts" in imported().text


ALL, EVEN, ODD = range(8), range(0, 8, 2), range(1, 8, 2)
CHUNKS = {
    "whole": ({0: numbered(EVEN), 1: numbered(ODD)}, 8, "saved no verdicts"),
    "one missing": ({1: numbered(ODD)}, 4, "Partial: the files hold 4 items"),
    "stale": ({0: numbered(EVEN), 1: numbered(ODD), 2: numbered([2, 6], "A")}, 8, "results_2.json"),
    "each has all": ({0: numbered(ALL), 1: numbered(ALL)}, 8, ""),
    "overlap": ({0: numbered(range(5)), 1: numbered(range(3, 8))}, 8, "2 rows repeat"),
    "beside a merged run": ({None: numbered(ALL), 0: numbered(EVEN, "A")}, 8, "results_0.json"),
    "merged with stale": ({None: numbered(ALL) + numbered(ODD, "A"), 0: numbered(ALL)}, 8, "other"),
    "two runs": ({0: numbered(EVEN), 1: numbered([1, 5], "A"), 2: numbered([2, 6], "A")}, 0, "one"),
}


@pytest.mark.parametrize("case", CHUNKS)
def test_chunks_make_one_run_or_none(case, source, imported, monkeypatch):
    monkeypatch.setattr(MedQA, "size", 8)
    files, count, message = CHUNKS[case]
    for n, rows in files.items():
        save(source / NAME, rows, "results.json" if n is None else f"results_{n}.json")
    done = imported(source / NAME)
    assert message in done.text
    if count:
        assert done.metrics(NAME)["total metrics"] == {"total": count, "right": count, "acc": 1}
        assert done.metrics(NAME)["partial"] == (count < 8)
    else:
        assert (done.code, done.output.exists()) == (2, False)
        assert "more than one run" in done.text


def test_equal_rows_about_lost_images_are_different_items(source, imported, monkeypatch):
    monkeypatch.setattr(VqaRad, "size", 4)
    row = {"question": "Any mass?", "answer": "yes", "response": "yes"}
    for n in range(3):
        save(source / "VQA_RAD", [row, row], f"results_{n}.json")
    assert imported().metrics("VQA_RAD")["rows"] == 4
    save(source / "VQA_RAD", [row] * 3, "results_0.json")
    assert "more than one run" in imported().text


def test_what_cannot_be_imported_is_named_and_the_rest_goes_on(source, imported):
    save(source / NAME, [*numbered(range(3)), *numbered([3], None)])
    save(source / "MMMU-Medical-test", {"test_Pharmacy_1": "A"})
    save(source / "Homemade", numbered([0]))
    save(source / "SuperGPQA", [{"response": "A"}])
    save(source / "CMB", [])
    (save(source / "PubMedQA", []) / "results.json").write_text('[{"answer": ')
    done = imported()
    assert (done.code, list(read(done.output / "total_results.json"))) == (2, [NAME])
    for message in (
        "1 row(s) cannot be scored (first: results.json, row 4): its response is not a text",
        "MMMU-Medical-test was not imported: MedEvalKit saves neither",
        "Homemade was not imported: no benchmark has that name",
        "there is no column 'answer'",
        "CMB was not imported: its files hold no row",
        "PubMedQA was not imported: results.json, line 1: not valid JSON",
    ):
        assert message in done.text


def test_a_missing_scorer_is_named_with_all_that_must_be_installed(source, imported, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap.cider.cider", None)
    row = {"filename": "a.png", "case_id": "1", "caption": "A mass.", "response": "A cyst."}
    save(source / "NOVA-Captions", [row])
    run = imported()
    assert (run.code, "pycocoevalcap nltk wn==0.0.23" in run.text) == (2, True)


def test_the_source_is_never_written_to(source, command, tmp_path):
    save(source / "MedQA", numbered(range(2)))
    save(source, {}, "total_results.json")
    (tmp_path / "link").symlink_to(source)
    before = contents(source)
    for folder in (source, source / "MedQA"):
        for output in (source, source / "MedQA" / "new", tmp_path / "link"):
            done = command("import", folder, output_path=output)
            assert (done.code, "into or over" in done.text) == (2, True)
    assert contents(source) == before


@pytest.mark.parametrize(("name", "size"), [("Medbullets_op4", 308), (NAME, 1273)])
def test_a_real_import_pairs_with_a_fresh_run(name, size, real_data, source, imported, command):
    if name == NAME:
        lines = (real_data / NAME / "phrases_no_exclude_test.jsonl").read_bytes().splitlines()
        rows = map(json.loads, lines)
        save(
            source / NAME, [asked(r["question"], r["options"], r["answer_idx"], "A") for r in rows]
        )
        done = imported()
    else:
        done = imported(real_data / name / "medevalkit_run")
        assert done.metrics(name)["total metrics"]["right"] == 148
        assert read(done.output / name / "changed.json") == []
    assert not done.metrics(name)["partial"]
    fresh, both = done.output.with_name("fresh"), done.output.with_name("both")
    medgauge.evaluate(
        name, model_name="TestModel", datasets_path=str(real_data), output_path=str(fresh)
    )
    assert command("compare", done.output, fresh, output_path=both).code == 0
    assert read(both / "comparison.json")[name]["pairs"][0]["n"] == size


def test_a_real_folder_takes_its_parents_name(real_data, imported):
    folder = real_data / "PubMedQA" / "medevalkit_run"
    done = imported(folder)
    saved = [row["correct"] for row in read(folder / "results.json")]
    assert [row["correct"] for row in done.rows("PubMedQA")] == saved
    assert done.metrics("PubMedQA")["partial"]
