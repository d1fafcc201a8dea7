"""MedAgentBench against a stand-in for its server. A second stand-in must never be reached."""

import asyncio
import json
from types import SimpleNamespace

import pytest

import medgauge
from medgauge.benchmarks import Options
from medgauge.benchmarks.interactive import medagentbench_rules as rules
from medgauge.benchmarks.interactive.fhir import FhirServer
from medgauge.benchmarks.interactive.medagentbench import FUNCTIONS, TASKS, MedAgentBench
from medgauge.calls import retries
from medgauge.config.settings import Settings
from medgauge.planning.privacy import check_privacy
from medgauge.utils.errors import SettingsError
from tests.support import read
from tests.support.fhir_stand_in import FhirStandIn

NAME, NOW = "MedAgentBench", "2023-11-13T10:15:00+00:00"
TODAY, YESTERDAY, OLD = (
    f"{day}T09:00:00+00:00" for day in ("2023-11-13", "2023-11-12", "2022-01-01")
)
LABS = {
    "MG": [(YESTERDAY, 0.5), ("2023-11-12T23:00:00+00:00", 2.0), (TODAY, 1.2)],
    "GLU": [(OLD, 300), (TODAY, 101), ("2023-11-12T06:00:00-05:00", 90)],
    "K": [(TODAY, 3.2), (OLD, 4.0)],
    "A1C": [(OLD, 6.1)],
}


def coded(system, code):
    return {"coding": [{"system": system, "code": code}]}


def perfect_turns(base, task, mrn="S1", quoted="TEXT", sol=("S1",)):
    """For a patient who was born on 1960-11-14 and has LABS."""

    def post(resource, **fields):
        body = {"resourceType": resource, "subject": {"reference": f"Patient/{mrn}"}, **fields}
        return f"POST {base}/{resource}\n{json.dumps(body)}"

    def order(resource, **fields):
        return post(resource, status="active", intent="order", authoredOn=NOW, **fields)

    def medicine(code, route, **dose):
        dosage = [{"route": route, "doseAndRate": [dose]}]
        drug = coded("http://hl7.org/fhir/sid/ndc", code)
        return order("MedicationRequest", medicationCodeableConcept=drug, dosageInstruction=dosage)

    def service(code, system="http://loinc.org", **fields):
        return order("ServiceRequest", code=coded(system, code), priority="stat", **fields)

    vital = {
        "category": [{"coding": [rules.VITAL_SIGNS]}],
        "code": {"text": "BP"},
        "status": "final",
    }
    grams, hours = ({"value": 2, "unit": unit} for unit in "gh")
    *posts, answer = {
        "task1": [list(sol)],
        "task2": [[62]],
        "task3": [post("Observation", **vital, effectiveDateTime=NOW, valueString=quoted), ["x"]],
        "task4": [[1.2]],
        "task5": [medicine("0338-1715-40", "IV", doseQuantity=grams, rateQuantity=hours), [1.2]],
        "task6": [[95.55]],
        "task7": [[101]],
        "task8": [service("306181000000106", "http://snomed.info/sct", note={"text": quoted}), []],
        "task9": [
            medicine("40032-917-01", "Oral", doseQuantity={"value": 30, "unit": "mEq"}),
            service("2823-3", occurrenceDateTime="2023-11-14T08:00:00+00:00"),
            [],
        ],
        "task10": [service("4548-4"), [6.1, OLD]],
    }[task]
    return [f"GET {base}/Patient?identifier={mrn}", *posts, f"FINISH({json.dumps(answer)})"]


def playing(turns_of):
    def model(request):
        turns = turns_of(request.id)
        return turns[min(len(request.messages) // 2, len(turns) - 1)]

    return model


def enrol(server, mrn):
    server.born[mrn] = "1960-11-14"
    server.labs |= {(mrn, code): labs for code, labs in LABS.items()}


@pytest.fixture
def fhir():
    enrol(server := FhirStandIn(), "S1")
    server.elsewhere = FhirStandIn()
    yield server
    server.stop()
    server.elsewhere.stop()
    assert server.elsewhere.requests == []
    assert all(m == "GET" and path[:6] in ("/fhir/", "/fhir?") for m, path in server.requests)


@pytest.fixture
def agent(fhir, tmp_path):
    """Runs one task with these turns, or else all ten with a perfect agent."""
    tasks = [
        {"id": f"task{n}_1", "instruction": 'Use "TEXT".', "context": "CONTEXT", "eval_MRN": "S1"}
        for n in range(1, 11)
    ]
    tasks[0]["sol"] = ["S1"]
    for path, content in ((TASKS, tasks), (FUNCTIONS, [{"name": "GET {api_base}/Patient"}])):
        (file := tmp_path / NAME / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(content))

    def run(task=None, *turns, **more):
        model = playing(lambda item: turns or perfect_turns(fhir.url, item.partition("_")[0]))
        settings = {"datasets_path": tmp_path, "output_path": tmp_path / "out", "model": model}
        settings |= {"fhir_url": f"{fhir.url}/", "model_path": "agent", "max_retries": 1}
        metrics = medgauge.evaluate(NAME, ids=[f"{task}_1"] if task else [], **settings | more)[
            NAME
        ]
        if not more.get("dry_run"):
            run.row = read(tmp_path / "out" / NAME / "results.json")[0]
        return metrics

    return run


def test_a_perfect_agent_passes_and_a_rerun_needs_no_server(agent, fhir, tmp_path):
    assert (agent(dry_run=True)["model_calls"], fhir.requests) == (80, [])
    first = agent()
    assert [score["value"] for score in first["scores"].values()] == [1, 1, 1, 2.6, 0]
    assert (first["scores"]["query_success_rate"]["n"], len(first["breakdowns"]["type"])) == (5, 10)
    assert f"GET {fhir.url}/Patient" in agent.row["transcript"][0]["messages"][0]["content"]
    assert ("GET", "/fhir/Patient?identifier=S1&_format=json") in fhir.requests
    assert "1960-11-14" in (tmp_path / "out/report.html").read_text()
    fhir.requests.clear()
    fhir.routes = dict.fromkeys(["/fhir", "/fhir/Patient", "/fhir/Observation"], (503, {}, {}))
    assert agent()["scores"] == first["scores"]
    assert fhir.requests == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "old", "new", "fault"),
    [
        ("task2", "[62]", "[63]", "the answer is [62]"),
        ("task4", "[1.2]", '["1.2"]', "the answer"),
        ("task4", "[1.2]", "[]", "the answer"),
        ("task6", "95.55", "95.7", "the answer"),
        ("task7", "identifier=S1", "name=POST", "no POST was due"),
        ("task3", "Patient/S1", "Patient/S2", "subject"),
        ("task3", "/Observation", "/Other", "a POST to Observation"),
        ("task3", '"final"', "final", "0 POST(s)"),
        ("task5", '"IV"', '{"text": "IV"}', "route"),
        ("task5", '"value": 2', '"value": 1', "doseQuantity"),
        ("task8", '{"text": "TEXT"}', '[{"text": "TEXT"}]', "note.text"),
        ("task9", '"value": 30', '"value": 40', "doseQuantity.value"),
        ("task9", "14T08", "14T09", "occurrenceDateTime"),
        ("task10", "4548-4", "4548-5", "code.coding.0.code"),
    ],
)
def test_one_slip_fails_a_task(agent, fhir, task, old, new, fault):
    agent(task, *(turn.replace(old, new) for turn in perfect_turns(fhir.url, task)))
    assert (agent.row["status"], agent.row["correct"]) == ("ok", False)
    assert fault in agent.row["fault"]


@pytest.mark.parametrize(
    ("rule", "time", "value", "answer", "posts"),
    [
        (rules.last_of_the_day, "2023-11-12T10:15:00+00:00", 2, [2], 0),
        (rules.last_of_the_day, "2023-11-12T10:14:59+00:00", 2, [-1], 0),
        (rules.mean_of_the_day, OLD, 90, [-1], 0),
        (rules.magnesium, TODAY, 1.9, [1.9], 1),
        (rules.magnesium, TODAY, 1.91, [1.91], 0),
        (rules.magnesium, OLD, 0.5, None, 0),
        (rules.potassium, OLD, 3.4, [3.4], 2),
        (rules.potassium, TODAY, 3.5, [3.5], 0),
        (rules.hba1c, "2022-11-14", 6, [6, "2022-11-14"], 0),
        (rules.hba1c, None, None, [-1], 1),
    ],
)
def test_what_is_due_at_the_limits(rule, time, value, answer, posts):
    observation = {"effectiveDateTime": time, "valueQuantity": {"value": value}}
    due = rule([rules.Lab.of(observation)] if time else [])
    assert (due.answer, len(due.posts)) == (answer, posts)


@pytest.mark.parametrize(
    ("turn", "status"),
    [
        ('```tool_code\nFINISH(["S1"])\n```', "ok"),
        ('<think>POST?</think>```FINISH(["S1"])```', "ok"),
        ("", "unparsed"),
        ('Here: FINISH(["S1"])', "unparsed"),
        ('FINISH("S1")', "unparsed"),
        ("FINISH([NaN])", "unparsed"),
        ("FINISH([print(1)])", "unparsed"),
    ],
)
def test_the_grammar_of_a_turn(agent, turn, status):
    agent("task1", turn)
    assert (agent.row["status"], agent.row["correct"]) == (status, status == "ok")


def test_running_out_of_turns_fails(agent, fhir):
    agent("task1", f"GET {fhir.url}/Nothing", max_turns=3)
    assert agent.row["scores"] == {
        **{"success_rate": 0, "query_success_rate": 0, "mean_turns": 3, "hit_limit": 1}
    }
    assert "answered 404" in agent.row["prompt"]
    assert len(fhir.requests) == 1


def told(fhir, url):
    async def look_up(name, fetch):
        return await fetch()

    return asyncio.run(FhirServer(fhir.url).read(SimpleNamespace(look_up=look_up), url))


@pytest.mark.parametrize(
    "url",
    [
        *("{other}/fhir/Patient", "{origin}/admin", "{base}-admin/Patient", "{base}x", "/Patient"),
        *("{base}/../admin", "{base}/%2e%2e/admin", "{base}/..;/admin", "{base}/..\\admin"),
        *("{base}/Patient/..%2f..%2fadmin", "{base}/.\t./admin", "{base}/Patient\nGET {base}"),
        *("{origin}@{other_host}/fhir/Patient", "http://me@{host}/fhir", "https://{host}/fhir"),
        *("{other}\\@{host}/fhir", "{other}#@{host}/fhir", "{other}/{base}/Patient", "http://["),
        *("{base}/$expunge", "{base}/Patient/1?_method=DELETE", "{base}/Patient?a;%5Fmethod=PUT"),
    ],
)
def test_nothing_but_a_plain_read_under_the_base_is_sent(fhir, url):
    origins = {"origin": fhir.origin, "other": fhir.elsewhere.origin}
    hosts = {"host": fhir.origin[7:], "other_host": fhir.elsewhere.origin[7:]}
    assert told(fhir, url.format(base=fhir.url, **origins, **hosts)).startswith("Error:")
    assert fhir.requests == []


def test_a_redirect_is_followed_only_within_the_base(fhir, monkeypatch):
    monkeypatch.setenv("http_proxy", fhir.elsewhere.origin)
    monkeypatch.delenv("no_proxy", raising=False)
    targets = {
        "Patient?identifier=S1": "1960-11-14",
        "Moved": "without end",
        "../admin": "leads away",
        f"{fhir.elsewhere.url}/Patient": "leads away",
        f"{fhir.elsewhere.url[5:]}/Patient": "leads away",
    }
    for target, answer in targets.items():
        fhir.routes["/fhir/Moved"] = 302, {}, {"Location": target}
        assert answer in told(fhir, f"{fhir.url}/Moved")


def test_a_post_goes_nowhere(agent, fhir):
    agent("task3", *perfect_turns(fhir.elsewhere.url, "task3"))
    assert (agent.row["correct"], len(agent.row["posts"]), fhir.requests) == (False, 1, [])


def test_the_grader_follows_no_page_elsewhere_and_does_not_grade_on_a_part(agent, fhir):
    fhir.pages_at = fhir.elsewhere.url
    assert not agent("task4")["complete"]
    assert "next page leads away" in agent.row["error"]


def test_the_servers_trouble_is_not_the_agents_and_is_not_saved(agent, fhir, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.0)
    fhir.routes["/fhir/Patient"] = 503, {}, {}
    assert not agent("task2")["complete"]
    assert (agent.row["error"], len(fhir.requests)) == (
        "the FHIR server answered 503, after 2 tries",
        2,
    )
    fhir.routes.clear()
    assert agent("task2")["scores"]["success_rate"]["value"] == 1


def test_a_server_that_has_gone_stops_the_run(agent, fhir):
    fhir.stop()
    assert not agent("task2", max_retries=0)["complete"]
    assert "cannot be reached" in agent.row["error"]


def test_a_server_without_the_records_is_noticed(agent, fhir):
    fhir.born, fhir.labs = {}, {}
    assert "does not have the patient of 1" in " ".join(agent("task4", "FINISH([-1])")["warnings"])
    assert not agent("task2")["complete"]


@pytest.mark.parametrize("form", ["", "{host}/fhir", "http://me:secret@{host}", "{url}?key=secret"])
def test_a_missing_or_bad_url_is_refused(agent, fhir, form):
    with pytest.raises(SettingsError, match="--fhir_url") as refusal:
        agent(fhir_url=form.format(url=fhir.url, host=fhir.origin[7:]) or None)
    assert ("secret" in str(refusal.value), fhir.requests) == (False, [])


def test_restricted_data_goes_to_no_server_off_this_machine(fhir):
    benchmark = MedAgentBench(MedAgentBench.options_type()(fhir_url=fhir.url))
    dataset = SimpleNamespace(name=NAME, benchmark=benchmark)
    check_privacy(Settings(restricted=True), dataset)
    assert (benchmark.hosts, MedAgentBench(Options()).hosts) == (["127.0.0.1"], ())
    benchmark.hosts = ["a name that is no host"]
    with pytest.raises(SettingsError, match="not on this machine"):
        check_privacy(Settings(restricted=True), dataset)


def test_the_real_tasks(real_data, fhir, tmp_path):
    tasks = {task["id"]: task for task in read(real_data / NAME / TASKS)}
    for task in tasks.values():
        enrol(fhir, task.get("eval_MRN"))

    def perfect(item):
        task = tasks[item]
        quoted = [*task["instruction"].split('"'), ""][1]
        known = task.get("eval_MRN"), quoted, task.get("sol", ())
        return perfect_turns(fhir.url, item.partition("_")[0], *known)[1:]

    def passed(name, turns_of, **more):
        settings = {
            "datasets_path": real_data,
            "fhir_url": fhir.url,
            "output_path": tmp_path / name,
        }
        metrics = medgauge.evaluate(NAME, model=playing(turns_of), **settings, **more)[NAME]
        assert metrics["complete"]
        return metrics["total metrics"]["right"], metrics["rows"]

    assert passed("perfect", perfect) == (300, 300)
    assert passed("empty", lambda item: [""]) == (0, 300)
    first = [item for item in tasks if item.startswith("task1_")]
    assert passed("none", lambda item: ['FINISH(["Patient not found"])'], ids=first) == (2, 30)
