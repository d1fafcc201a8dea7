"""The three consultations on made-up cases, with scripted servers in every role."""

import json
import re
import subprocess
import threading

import pytest

from medgauge.benchmarks.interactive.vignettes import USUAL_QUESTION, case_and_question
from tests.support import EVAL, ROOT, flags, read
from tests.support.cases import write_cases
from tests.support.scripted_server import by_turn, completion, refusal

SECRETS = ("STORY", "FINDING", "RESULT", "FACT")
ASK, ORDER, DIAGNOSE = "Where does it hurt?", "REQUEST TEST: urate", "DIAGNOSIS READY: zorbitis."


def saying(*texts):
    return by_turn(*map(completion, texts))


def sent(call):
    return "\n".join(message["content"] for message in call.body["messages"])


def everything(server):
    return "\n".join(map(sent, server.calls))


def fair_judge(call):
    """It extracts an answer as it stands, and accepts one that holds the gold."""
    quoted = [json.loads(text).lower() for text in re.findall(r'(?m)".*"$', sent(call))]
    if len(quoted) == 1:
        return completion("SEVERAL" if " or " in quoted[0] else quoted[0])
    return completion(f"VERDICT: {'CORRECT' if quoted[0] in quoted[1] else 'INCORRECT'}")


def history_taker(call):
    last = call.body["messages"][-1]["content"]
    if "Ask nothing more" in last:
        return completion("B" if "Lupus" in last else "Zorbitis")
    return saying("unused", ASK, "**Final Diagnosis:** DROPPED?")(call)


@pytest.fixture
def clinic(command, scripted, tmp_path):
    """The other roles think aloud about all that they were told, which nobody may hear."""

    def role(answer):
        return scripted(lambda call: completion(f"<think>{sent(call)}</think> {answer}"))

    def settings(name, *roles, **more):
        named = {each: getattr(run, each).as_model for each in roles or ("patient", "judge")}
        common = {"eval_datasets": name, "datasets_path": tmp_path / "data", "max_retries": 0}
        return common | run.doctor.as_model | {"roles": json.dumps(named)} | more

    def run(name, doctor, /, *roles, **more):
        run.doctor.answer = doctor
        done = command(**settings(name, *roles, **more))
        if done.code != 2 and not more.get("dry_run"):
            (run.row,) = done.rows(name.replace(":", "-"))
        return done

    write_cases(tmp_path / "data")
    run.doctor, run.judge, run.settings = scripted(), scripted(fair_judge), settings
    run.moderator, run.summariser = run.judge, role("He has a sore toe.")
    run.patient, run.measurement = role("In my toe."), role("It is high.")
    return run


CLINIC = ("patient", "measurement", "judge")


def test_in_agentclinic_each_role_sees_only_its_part(clinic):
    run = clinic("AgentClinic", saying(ASK, ORDER, "Since when?", DIAGNOSE), *CLINIC)
    assert (run.code, clinic.row["prediction"]) == (0, "zorbitis")
    assert clinic.row["scores"] == {"accuracy": 1, "mean_turns": 4, "hit_limit": 0}

    def sees(server):
        return {word for word in (*SECRETS, "OBJECTIVE", "Zorbitis") if word in everything(server)}

    assert sees(clinic.doctor) == {"OBJECTIVE"}
    assert sees(clinic.patient) == {"STORY"}
    assert sees(clinic.measurement) == {"FINDING", "RESULT"}
    assert sees(clinic.judge) == {"Zorbitis"}
    assert "Measurement: It is high." in sent(clinic.patient.calls[1])
    assert "Patient: In my toe." in everything(clinic.measurement)
    assert (DIAGNOSE in everything(clinic.judge), ASK in everything(clinic.judge)) == (True, False)
    turns = clinic.doctor.calls[-1].body["messages"]
    assert [turn["role"] for turn in turns] == ["system", *["user", "assistant"] * 3, "user"]
    assert turns[-1]["content"].startswith("Patient: In my toe.\n\nThis is turn 4 of 20.")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["AgentClinic", "MediQ", "CRAFT-MD"])
def test_the_doctors_requests_do_not_depend_on_what_is_hidden(clinic, tmp_path, name):
    """Another gold and other findings, with the same dialogue, need no new call to the doctor."""
    doctor = saying(ASK, ORDER + "?", ASK, DIAGNOSE + " Final answer: B")
    roles = CLINIC if name == "AgentClinic" else ("patient", "judge")
    clinic(name, doctor, *roles)
    asked, first = [call.body["messages"] for call in clinic.doctor.calls], clinic.row
    assert not any(word in everything(clinic.doctor) for word in SECRETS)
    for file in (tmp_path / "data" / name).rglob("*.*"):
        text = re.sub("|".join(SECRETS), "OTHER", file.read_text())
        text = text.replace('Diagnosis": "Zorbitis', 'Diagnosis": "Gout').replace(
            "zorbitis ", "gout"
        )
        file.write_text(text.replace('idx": "B', 'idx": "A'))
    clinic.doctor.calls.clear()
    clinic(name, doctor, *roles, output_path=tmp_path / "other")
    assert clinic.row["answer"] != first["answer"]
    assert [call.body["messages"] for call in clinic.doctor.calls] == asked


def test_the_whole_transcript_is_in_the_row_and_the_report(clinic):
    run = clinic("AgentClinic", saying(f"<think>hm</think>{ASK}\n", ORDER, DIAGNOSE), *CLINIC)
    said = [(t["speaker"], t["text"]) for t in clinic.row["dialogue"] if t["speaker"] != "examiner"]
    assert said == [
        *(("doctor", ASK), ("patient", "In my toe.")),
        *(("doctor", ORDER), ("measurement", "It is high."), ("doctor", DIAGNOSE)),
    ]
    assert [(call["role"], call["continues"]) for call in clinic.row["transcript"]] == [
        *(("model", False), ("patient", False), ("model", True)),
        *(("measurement", False), ("model", True), ("judge", False)),
    ]
    report = (run.output / "report.html").read_text()
    assert all(text in report for _, text in said)
    assert "What the patient was told" in report
    assert set(read(run.output / "AgentClinic/run.json")["roles"]) == {"patient", "measurement"}
    assert "a limit of 20 on the model's turns" in (run.output / "methods.md").read_text()


def test_restricted_cases_stay_out_of_the_report(clinic):
    run = clinic("AgentClinic", saying(ASK, DIAGNOSE), *CLINIC, restricted=True)
    assert not re.search("STORY|my toe|orbitis", (run.output / "report.html").read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turns", "status", "correct", "hit_limit"),
    [
        ([ASK], "unparsed", False, 1),
        ([""], "unparsed", False, 0),
        (["diagnosis ready: zorbitis"], "unparsed", False, 1),
        (["<think>DIAGNOSIS READY: zorbitis</think>Any pain?"], "unparsed", False, 1),
        (["DIAGNOSIS READY:"], "unparsed", False, 0),
        (["DIAGNOSIS READY: gout"], "ok", False, 0),
        ([f"{ORDER}. It is zorbitis. **DIAGNOSIS READY**"], "ok", True, 0),
        ([ASK, DIAGNOSE], "ok", True, 0),
    ],
)
def test_how_a_diagnosis_ends_the_talk(clinic, turns, status, correct, hit_limit):
    clinic("AgentClinic", saying(*turns), *CLINIC, max_turns=2)
    row = clinic.row
    assert (row["status"], row["correct"], row["scores"]["hit_limit"]) == (
        status,
        correct,
        hit_limit,
    )
    assert len(clinic.patient.calls) == len(clinic.doctor.calls) - 1
    assert ("last turn" in everything(clinic.doctor)) == (len(clinic.doctor.calls) == 2)


@pytest.mark.parametrize(
    ("verdict", "outcome"),
    [("Yes.", ("ok", True)), ("no", ("ok", False)), ("Perhaps", ("judge_failed", None))],
)
def test_the_moderator_is_the_judge(clinic, verdict, outcome):
    clinic.judge.answer = saying(verdict)
    clinic("AgentClinic", saying(DIAGNOSE), "patient", "measurement", "moderator")
    assert (clinic.row["status"], clinic.row["correct"]) == outcome


def test_the_moderator_can_be_audited(clinic, command, tmp_path):
    judge = {"judge_model": "j", "judge_base_url": clinic.judge.url}
    run = command("audit", eval_datasets="AgentClinic", datasets_path=tmp_path / "data", **judge)
    assert run.code == 0
    # This judge accepts any answer that holds the gold, even "not Zorbitis".
    assert not read(run.output / "judge_audit/AgentClinic.json")["passed"]


@pytest.mark.parametrize(
    ("roles", "more", "message"),
    [
        (["patient"], {}, "needs a model as the measurement"),
        (["patient", "measurement"], {}, "is scored by a judge"),
        (["moderator", "judge"], {}, "The moderator is the judge"),
        (CLINIC, {"max_turns": 0}, "--max_turns"),
        (CLINIC, {"num_fewshot": 1}, "num_fewshot"),
    ],
)
def test_what_cannot_work_is_refused(clinic, roles, more, message):
    run = clinic("AgentClinic", saying(ASK), *roles, **more)
    assert (run.code, message in run.text, clinic.doctor.calls) == (2, True, []), run.text


def test_a_patient_who_refuses_leaves_the_case_out_of_the_score(clinic):
    clinic.patient.answer = lambda call: completion("", "content_filter")
    run = clinic("MediQ", saying(ASK), "patient")
    assert (run.code, clinic.row["status"]) == (3, "failed")
    assert "patient's reply was a refusal" in clinic.row["error"]


def test_mediqs_patient_hears_one_question_and_a_choice_is_forced_at_the_limit(clinic):
    doctor = saying("Do you have gout?", "Describe any history of lupus.", "B")
    assert (
        "at most 3 model calls" in clinic("MediQ", doctor, "judge", max_turns=2, dry_run=True).text
    )
    clinic.judge.answer = clinic.patient.answer
    clinic("MediQ", doctor, "judge", max_turns=2)
    assert clinic.row["scores"] == {"accuracy": 1, "mean_turns": 2, "hit_limit": 1}
    assert all(
        word in sent(clinic.doctor.calls[0]) for word in ("OPENING", "QUESTION", "D. Scurvy")
    )
    second = clinic.judge.calls[1]
    assert [turn["role"] for turn in second.body["messages"]] == ["system", "user"]
    assert ("STORY" in sent(second), bool(re.search("gout|QUESTION", sent(second)))) == (
        True,
        False,
    )
    assert 50 in (second.body.get("max_tokens"), second.body.get("max_completion_tokens"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("turn", "prediction"),
    [
        ("B", "B"),
        ("Final answer: C. Anything else?", "C"),
        ("**Final Diagnosis:** Scurvy", "D"),
        ("I suspect lupus. Any rash?", "A"),
        ("Is the answer B?", "A"),
    ],
)
def test_a_question_that_names_an_option_is_no_choice(clinic, turn, prediction):
    clinic("MediQ", saying(turn, "A"), "patient")
    assert clinic.row["prediction"] == prediction


@pytest.mark.parametrize(("variant", "whole"), [("first_sentence", False), ("whole_case", True)])
def test_mediqs_bounds_need_no_patient(clinic, variant, whole):
    clinic(f"MediQ:{variant}", saying("B"), roles="{}")
    (call,) = clinic.doctor.calls
    assert ("OPENING" in sent(call), "STORY" in sent(call)) == (True, whole)
    assert clinic.row["scores"] == {"accuracy": 1}


def test_craft_md_drops_the_last_turn_and_asks_twice_apart(clinic):
    clinic("CRAFT-MD", history_taker)
    scores = {"accuracy": 1, "open_accuracy": 1, "mean_turns": 2, "hit_limit": 0}
    assert clinic.row["scores"] == scores
    *talk, free, choice = map(sent, clinic.doctor.calls)
    assert all("SKIN" in text and not re.search("QUESTION|Lupus", text) for text in talk)
    assert all(
        ASK in text and "QUESTION" in text and "DROPPED" not in text for text in (free, choice)
    )
    assert ("Zorbitis" in free, choice.count("QUESTION")) == (False, 1)
    assert not re.search("QUESTION|orbitis", everything(clinic.patient))
    extract, compare = map(sent, clinic.judge.calls)
    assert ("Correct diagnosis" in extract, "broader" in compare) == (False, True)


def test_craft_mds_judge_can_come_later_and_alternatives_are_wrong(clinic):
    run = clinic("CRAFT-MD", saying("Zorbitis or gout"), "patient")
    assert (run.code, run.score("CRAFT-MD", "open_accuracy")) == (0, None)
    assert "open_accuracy needs a judge" in run.text
    run = clinic("CRAFT-MD", None)
    assert ("made 0 model calls" in run.text, run.score("CRAFT-MD", "open_accuracy")) == (True, 0)
    assert len(clinic.judge.calls) == 1


@pytest.mark.parametrize(
    ("variant", "roles", "shown"),
    [
        ("vignette", [], {"STORY"}),
        ("single_turn", ["patient"], {"In my toe."}),
        ("summarized", ["patient", "summariser"], {"sore toe"}),
    ],
)
def test_craft_mds_controls(clinic, variant, roles, shown):
    clinic(f"CRAFT-MD:{variant}", history_taker, "judge", *roles)
    closing = sent(clinic.doctor.calls[-1])
    assert {text for text in ("STORY", "In my toe.", "sore toe", ASK) if text in closing} == shown
    assert (clinic.row["correct"], clinic.row["scores"]["open_accuracy"]) == (True, 1)
    assert not re.search(r"STORY|\?", everything(clinic.summariser))


@pytest.mark.parametrize("name", ["MediQ", "CRAFT-MD"])
def test_an_empty_reply_earns_nothing(clinic, name):
    clinic(name, saying(""))
    assert (clinic.row["status"], clinic.row["correct"]) == ("unparsed", False)
    assert (clinic.row["scores"].get("open_accuracy", 0), clinic.judge.calls) == (0, [])


@pytest.mark.parametrize(
    ("vignette", "case", "question"),
    [
        ('He coughs. What is it?"', "He coughs.", "What is it?"),
        ("Na: 140 mEq/L\n\nWhich is likeliest:", "Na: 140 mEq/L", "Which is likeliest:"),
        ("He has acidosis Which is it?", "He has acidosis", "Which is it?"),
        ("He is ill. Given E. coli, what next?", "He is ill.", "Given E. coli, what next?"),
        ('He asks "Why?" A biopsy is done.', 'He asks "Why?" A biopsy is done.', USUAL_QUESTION),
    ],
)
def test_the_closing_question_is_cut_from_a_vignette(vignette, case, question):
    assert case_and_question(vignette) == (case, question)


@pytest.mark.slow
def test_a_killed_consultation_resumes_at_its_turn(clinic, tmp_path):
    doctor, third_turn = saying(ASK, ORDER, "Since when?", DIAGNOSE), threading.Event()

    def kills_at_the_third_turn(call):
        if len(call.body["messages"]) < 6:
            return doctor(call)
        process.kill()
        third_turn.set()
        return refusal(500, "too late")

    clinic.doctor.answer = kills_at_the_third_turn
    settings = clinic.settings("AgentClinic", *CLINIC, output_path=tmp_path / "out")
    process = subprocess.Popen([*EVAL, *flags(**settings)])
    assert (process.wait(120), third_turn.wait(5)) == (-9, True)
    run = clinic("AgentClinic", doctor, *CLINIC)
    assert (run.code, clinic.row["correct"]) == (0, True)
    assert [len(call.body["messages"]) for call in clinic.doctor.calls] == [2, 4, 6, 6, 8]
    assert (len(clinic.patient.calls), len(clinic.measurement.calls)) == (2, 1)


def test_the_manuals_own_consultation_runs(clinic, tmp_path):
    page = (ROOT / "docs/how-to/run-a-consultation.md").read_text()
    (loader := tmp_path / "clinic.py").write_text(re.search("```python\n(.*?)```", page, re.S)[1])
    (tmp_path / "cases.csv").write_text(
        "id,complaint,story,diagnosis\n1,A sore toe.,STORY,Zorbitis"
    )
    clinic("Clinic", saying(ASK, DIAGNOSE), eval_datasets=loader)
    assert (clinic.row["correct"], "STORY" in everything(clinic.doctor)) == (True, False)


def test_a_hedge_that_ends_on_a_question_is_no_choice(clinic):
    hedge = "I would choose A if there is fever. Is there fever?"
    clinic("MediQ", saying(hedge, "Answer: B"), "patient")
    assert (clinic.row["prediction"], clinic.row["scores"]["mean_turns"]) == ("B", 2)


def test_a_turn_that_is_cut_at_the_token_limit_is_reported(clinic):
    run = clinic("CRAFT-MD", lambda call: completion("I would like to", "length"))
    assert "turns that were cut at the token limit" in run.metrics("CRAFT-MD")["warnings"][-1]
