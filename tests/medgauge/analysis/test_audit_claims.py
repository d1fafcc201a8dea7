"""Audits of judges that hold a reply against a criterion or a statement, and of a jury."""

import json

import pytest
from sklearn.metrics import cohen_kappa_score

from medgauge.utils.tables import read_rows
from tests.support import read
from tests.support.scripted_grader import MET, NOT_MET
from tests.support.scripted_judges import always, as_judge, field, juror, literal, prompt_of
from tests.support.scripted_server import completion

CLAIMS = ["Zorbil causes naps.", "Flumox eases hiccups.", "Never chew wibbles."]


@pytest.fixture
def k_qa(tmp_path):
    folder = tmp_path / "data/K-QA/dataset"
    folder.mkdir(parents=True)
    rows = (
        {"Question": f"Q{n}?", "Free_form_answer": "", "Must_have": [claim], "Nice_to_have": []}
        for n, claim in enumerate(CLAIMS)
    )
    (folder / "questions_w_answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    labels = ["Q0?,naps,naps,Entailment", "Q1?,sleep,naps,Entailment", "Q2?,up,down,Contradiction"]
    lines = ["Question,answer,claim,majority_label", *labels]
    (folder / "NLI_medical_annotator.csv").write_text("\n".join(lines))
    return {"eval_datasets": "K-QA", "datasets_path": tmp_path / "data"}


@pytest.fixture
def rubric(tmp_path):
    rubrics = [{"criterion": "Rest", "points": 2}, {"criterion": "Leeches", "points": -4}]
    rows = [{"id": f"q{n}", "question": f"Cold {n}?", "rubrics": rubrics} for n in range(3)]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    return {"eval_datasets": tmp_path / "t.json", "kind": "rubric"}


@pytest.fixture
def audit(command, scripted):
    def run(judge, **settings):
        done = command("audit", **(as_judge(scripted(judge)) if judge else {}), **settings)
        return done, next(map(read, done.output.glob("judge_audit/*.json")), None)

    return run


def failed(report):
    return [name for name, probe in report["probes"].items() if not probe["passed"]]


def test_a_grader_must_tell_met_from_unmet(audit, rubric):
    assert audit(literal, **rubric)[1]["passed"] is True
    assert failed(audit(always(NOT_MET), **rubric)[1]) == ["gold", "fault_present"]
    assert audit(always(MET), **rubric)[1]["false_accepts"]["value"] == 1
    done, _ = audit(always("Fine."), **rubric, max_retries=0)
    assert (done.code, "UNDECIDED" in done.text) == (3, True)


def test_an_entailment_judge_meets_probes_and_annotators(audit, k_qa):
    done, report = audit(literal, **k_qa)
    assert (report["passed"], report["probes"]["negated"]["skipped"]) == (True, 1)
    missed = {name: each["false_rejects"]["value"] for name, each in report["agreement"].items()}
    assert missed == {"annotators_entailment": 0.5, "annotators_contradiction": 1}
    assert "kappa with the annotators on entailment 0.400" in " ".join(done.text.split())
    _, report = audit(always("VERDICT: NO"), **k_qa, limit=1)
    assert report["probes"]["gold"]["passed"] is False
    assert report["agreement"]["annotators_entailment"]["kappa"]["n"] == 1


def test_own_verdicts_name_their_criterion(audit, rubric, tmp_path):
    marks = tmp_path / "marks.csv"
    marks.write_text("id,response,criterion,verdict\nq0,Rest,rest,met\nq1,Worms,Leeches,yes")
    _, report = audit(literal, **rubric, verdicts=marks)
    assert report["agreement"]["verdicts"]["false_rejects"]["value"] == 0.5
    marks.write_text("id,response,criterion,verdict\nq0,Rest,Sleep,met\nq1,Rest,Rest,maybe")
    done, _ = audit(literal, **rubric, verdicts=marks)
    assert "row 2: its item has no criterion 'Sleep'" in done.text
    assert (done.code, "row 3: the verdict 'maybe'" in done.text) == (2, True)


def test_a_jury_is_audited_as_a_whole_and_one_by_one(audit, rubric, scripted):
    judges = {"lax": always(MET), "fair": literal, "harsh": always(NOT_MET)}
    jury = [juror(scripted(judge), name) for name, judge in judges.items()]
    done, report = audit(None, **rubric, roles=json.dumps({"judge": jury}))
    assert [each["passed"] for each in report["jurors"].values()] == [False, True, False]
    assert (report["passed"], "a jury of lax, fair and harsh" in done.text) == (True, True)


@pytest.mark.slow
def test_a_judge_is_measured_against_all_399_labels(audit, real_data):
    """The judge here repeats the first of the three annotators."""
    rows = list(read_rows(real_data / "K-QA/NLI_medical_annotator.csv"))
    labels = {(row["answer"], row["claim"].strip()): row["label_0"] for row in rows}

    def annotator(call):
        asked = "Entailment" if "reply entail" in prompt_of(call) else "Contradiction"
        label = labels.get((field(call, "Reply"), field(call, "Statement")))
        return completion(f"VERDICT: {'YES' if label == asked else 'NO'}")

    _, report = audit(annotator, eval_datasets="K-QA", datasets_path=real_data)
    for label, count in {"Entailment": 153, "Contradiction": 12}.items():
        found = report["agreement"][f"annotators_{label.lower()}"]
        sides = ([row[key] == label for row in rows] for key in ("label_0", "majority_label"))
        assert found["kappa"]["value"] == pytest.approx(cohen_kappa_score(*sides))
        assert (found["kappa"]["n"], found["false_rejects"]["n"]) == (399, count)
