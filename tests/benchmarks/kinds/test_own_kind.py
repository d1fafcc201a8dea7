"""A kind in one file outside the package, docs/examples/workup.py, through the whole program."""

import json
import re
import shutil

import pytest

import medgauge
from medgauge.benchmarks import Reply, ToolCall
from tests.support import ROOT, read, write_questions
from tests.support.scripted_server import calling, completion, refusal, tool_call

WORKUP = ROOT / "docs/examples/workup.py"
BY_SIGN = {"toe": ("urate", "gout"), "thirsty": ("glucose", "diabetes"), "pale": ("hb", "anemia")}


def patient(call):
    story = call.body["messages"][0]["content"]
    return completion(f"It is about: {next(sign for sign in BY_SIGN if sign in story)}")


def doctor(skilled=True, fails_at=None):
    """Asks, orders the test that fits the answer, and diagnoses from an abnormal result."""

    def answer(call):
        turns = call.body["messages"]
        if len(turns) == 2:
            return completion("What brings you here?")
        sign = turns[3]["content"].rpartition(" ")[2]
        test, disease = BY_SIGN[sign]
        if not call.tool_results:
            return calling(tool_call("order_test", {"name": test if skilled else "urate"}))
        if sign == fails_at:
            return refusal(500, "the server is down")
        return completion(f"DIAGNOSIS: {'a cold' if call.tool_results == ['normal'] else disease}")

    return answer


@pytest.fixture
def clinic(command, scripted, tmp_path):
    """Runs the kind with a doctor and a patient at endpoints of their own."""
    patients = scripted(patient)

    def run(server, name="out", **settings):
        roles = {"patient": patients.as_model | {"temperature": 0.3, "api_key": "sk-patient"}}
        defaults = {"eval_datasets": WORKUP, "roles": json.dumps(roles), "max_retries": 0}
        return command(**defaults | server.as_model | settings, output_path=tmp_path / name)

    run.patients = patients
    return run


def test_it_runs_with_its_option_role_and_tool(clinic, scripted):
    doctors = scripted(doctor())
    run = clinic(doctors, turn_limit=3, api_key="sk-doctor", system_prompt="Be kind.")
    assert (run.code, run.score("Workup", "miss_rate"), run.score("Workup", "tests")) == (0, 0, 1)
    assert "miss_rate (lower is better)" in run.text
    assert "9 model calls and 3 patient calls" in run.text
    row = run.rows("Workup")[2]
    assert (row["gold"], row["prediction"]) == (["anaemia", "anemia"], "anemia")
    assert [(call["role"], call["continues"]) for call in row["transcript"]] == [
        *(("model", False), ("patient", False), ("model", True), ("model", True))
    ]
    assert row["transcript"][3]["messages"] == [{"role": "tool", "content": "low"}]

    asked = clinic.patients.calls[0]
    assert (asked.body["temperature"], asked.headers["authorization"]) == (0.3, "Bearer sk-patient")
    assert "tools" not in asked.body
    assert b"Be kind" not in asked.content
    assert not any(b"red and hot" in call.content for call in doctors.calls)
    saved = read(run.output / "Workup/run.json")
    assert (saved["benchmark"]["turn_limit"], saved["settings"]["turn_limit"]) == (3, 3)
    assert saved["roles"]["patient"]["sampling"]["temperature"] == 0.3
    assert not any(b"sk-" in file.read_bytes() for file in run.output.rglob("*.json*"))
    methods = (run.output / "methods.md").read_text()
    assert "turn_limit 3; the patient played by served at temperature 0.3" in methods

    assert clinic(doctors, turn_limit=2).metrics("Workup")["counts"]["unparsed"] == 3


def test_it_resumes_at_the_turn_that_failed(clinic, scripted):
    doctors = scripted(doctor(fails_at="pale"))
    first = clinic(doctors)
    assert (first.code, first.metrics("Workup")["rows_scored"]) == (3, 2)
    assert "It is about: pale" in (first.output / "report.html").read_text()
    assert "at most 4 model calls" in clinic(doctors, dry_run=True).text
    doctors.answer = doctor()
    second = clinic(doctors)
    assert (second.code, second.score("Workup", "miss_rate")) == (0, 0)
    assert (len(doctors.calls), len(clinic.patients.calls)) == (9 + 1, 3)


@pytest.fixture
def compared(clinic, scripted, command, tmp_path):
    """With the kind's file gone, as on a colleague's machine."""
    copy = shutil.copy(WORKUP, tmp_path)
    others = ",".join(str(write_questions(tmp_path / f"{name}.csv", 4)) for name in ("x", "y"))
    for name, server in (("good", scripted(doctor())), ("poor", scripted(doctor(skilled=False)))):
        clinic(server, name, eval_datasets=copy, turn_limit=4 if name == "good" else 5)
        server.answer = lambda call: completion("A")
        command(eval_datasets=others, output_path=tmp_path / name, **server.as_model)
    (tmp_path / "workup.py").unlink()
    return command("compare", tmp_path / "good", tmp_path / "poor", output_path=tmp_path / "both")


def test_it_compares_without_its_file_and_stays_out_of_the_average(compared):
    comparison = read(compared.output / "comparison.json")
    headline, tests = comparison["Workup"]["pairs"]
    assert (headline["score"], headline["higher_is_better"]) == ("miss_rate", False)
    assert (headline["difference"], tests["difference"]) == (pytest.approx(-2 / 3), 0)
    assert comparison["macro average"]["benchmarks"] == ["x", "y"]
    warnings = " ".join(comparison["Workup"]["warnings"])
    assert "turn_limit 4 against 5" in warnings
    assert "in no macro average" in warnings
    assert "miss_rate (lower is better)" in (compared.output / "table.md").read_text()


def test_the_report_shows_its_dialogue(compared, browser):
    page = browser.new_page()
    page.goto((compared.output / "report.html").as_uri())
    assert "miss_rate (lower is better)" in page.inner_text("#scores")
    assert "The share of diagnoses missed." in page.text_content("#scores")
    page.fill("#search", "anaemia")
    good, poor = page.locator(".card .dialogue").all()
    assert good.locator("b").all_inner_texts() == [
        *("to model", "to model", "model", "to patient", "patient", "model", "tool", "model")
    ]
    assert good.locator("p").all_inner_texts()[-4:] == [
        *("It is about: pale", '<tool call: order_test({"name": "hb"})>', "low"),
        "DIAGNOSIS: anemia",
    ]
    assert poor.locator("p").last.inner_text() == "DIAGNOSIS: a cold"
    page.close()


def test_from_python_the_judge_plays_a_role_that_is_not_named(scripted, tmp_path):
    def model(request):
        turn = len(request.messages) // 2
        calls = [ToolCall("order_test", {"name": "urate"})] if turn == 2 else []
        return Reply(["Tell me.", "", f"DIAGNOSIS: {request.id}"][turn - 1], tool_calls=calls)

    judge = scripted(patient)
    settings = {"model": model, "model_path": "mine", "output_path": tmp_path, "turn_limit": 3}
    settings |= {"use_llm_judge": True, "judge_model": "j", "judge_base_url": judge.url}
    for _ in ("asked", "replayed"):
        scores = medgauge.evaluate(WORKUP, **settings)["Workup"]["scores"]
        assert (scores["miss_rate"]["value"], scores["tests"]["value"]) == (1, 1)
        assert len(judge.calls) == 3
    assert [row["prediction"] for row in read(tmp_path / "Workup/results.json")] == [
        *("toe", "thirst", "pale")
    ]


def test_a_config_file_gives_the_option_and_the_role(command, scripted, tmp_path, monkeypatch):
    doctors, patients = scripted(doctor()), scripted(patient)
    monkeypatch.setenv("MEDGAUGE_PATIENT_API_KEY", "sk-own")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-usual")
    (tmp_path / "study.yaml").write_text(
        f"Turn limit: 2\nroles:\n  patient:\n    model_name: OpenAI\n    model_path: 007\n"
        f"    base_url: {patients.url}\n    extra_body: {{top_k: 5}}\n"
    )
    run = command(eval_datasets=WORKUP, config=tmp_path / "study.yaml", **doctors.as_model)
    assert run.metrics("Workup")["counts"]["unparsed"] == 3
    asked = patients.calls[0]
    assert (asked.body["model"], asked.body["top_k"]) == ("007", 5)
    assert asked.headers["authorization"] == "Bearer sk-own"


ELSEWHERE = {"model_name": "OpenAI", "model_path": "p", "base_url": "https://example.invalid/v1"}
TEST_MODEL = {"model_name": "TestModel"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"turn_limt": 3}, "no setting --turn_limt. Did you mean --turn_limit"),
        ({"turn_limit": "many"}, "--turn_limit should be a valid integer"),
        ({"roles": "{}"}, "needs a model as the patient"),
        ({"roles": "patient"}, "--roles should give each role"),
        ({"roles": {"patinet": TEST_MODEL}}, "no .* role patinet. Did you mean patient"),
        ({"roles": {"patient": {}}}, "patient needs a model_path"),
        ({"roles": {"patient": TEST_MODEL | {"apikey": "sk-1"}}}, "Did you mean api_key"),
        ({"roles": {"patient": TEST_MODEL | {"dtype": "float16"}}}, "patient: .* cannot honour"),
        ({"roles": {"judge": TEST_MODEL}, "judge_model": "j"}, "leave out --judge_model"),
        ({"roles": {"patient": ELSEWHERE}, "restricted": True}, "example.invalid is not on this"),
        ({"model_name": "NVILA"}, "needs tools of the model"),
    ],
)
def test_what_cannot_work_is_refused_before_any_call(clinic, scripted, settings, message):
    doctors = scripted(doctor())
    given = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in settings.items()}
    run = clinic(doctors, **given)
    assert (run.code, doctors.calls, "sk-1" in run.text) == (2, [], False)
    assert re.search(message, run.text, re.IGNORECASE), run.text


def test_an_option_stays_with_its_kind(clinic, scripted, tmp_path):
    table = write_questions(tmp_path / "t.csv", 2)
    run = clinic(scripted(), eval_datasets=f"{WORKUP},{table}", turn_limit=1, tolerance=3)
    assert (run.code, "none of these benchmarks reads --tolerance" in run.text) == (0, True)
    saved = (run.output / "t/run.json").read_text()
    assert not any(word in saved for word in ("turn_limit", "tolerance", "patient"))
