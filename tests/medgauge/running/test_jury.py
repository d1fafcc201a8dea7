import json

import pytest

import medgauge
from medgauge.models.api.engine import OpenAIModel
from tests.support import read
from tests.support.scripted_grader import MET, NOT_MET
from tests.support.scripted_judges import always, field, juror
from tests.support.scripted_server import completion, refusal

ANSWERS = {"q0": "liver", "q1": "accepted by 1", "q2": "accepted by 2", "q3": "accepted by 3"}


def accepting(least):
    def answer(call):
        accepts = int(field(call, "Answer to mark")[-1]) >= least
        usage = {"prompt_tokens": least, "completion_tokens": 1}
        return completion(f"VERDICT: {'CORRECT' if accepts else 'INCORRECT'}", usage=usage)

    return answer


@pytest.fixture
def servers(scripted):
    return [scripted(accepting(least)) for least in (1, 2, 3)]


@pytest.fixture
def jury(servers):
    return [juror(server, name) for server, name in zip(servers, "abc", strict=True)]


@pytest.fixture
def run(tmp_path):
    table = tmp_path / "open.csv"
    table.write_text("id,question,answer\n" + "".join(f"{q},Organ {q}?,liver\n" for q in ANSWERS))

    def evaluate(jury, name=str(table), **settings):
        settings = {"model_path": "m", "output_path": tmp_path / "out", **settings}
        results = medgauge.evaluate(
            name, model=lambda r: ANSWERS.get(r.id, "Rest."), roles={"judge": jury}, **settings
        )
        return next(iter(results.values()))

    return evaluate


def test_the_majority_decides_and_every_juror_is_on_record(run, jury, tmp_path):
    metrics = run(jury)
    found, rows = metrics["jury"], read(tmp_path / "out/open/results.json")
    assert [row["correct"] for row in rows] == [True, False, True, True]
    assert (metrics["scores"]["accuracy"]["value"], metrics["judge"]) == (
        0.75,
        "a jury of a, b and c",
    )
    alone = {role: each["scores"]["accuracy"]["value"] for role, each in found["jurors"].items()}
    assert alone == {"judge": 1, "judge_2": 0.75, "judge_3": 0.5}
    assert (found["rows"], found["unanimous"]["value"]) == (3, pytest.approx(1 / 3))
    assert found["alpha"]["accuracy"]["value"] == pytest.approx(1 - (4 / 9) / (1 / 2))
    assert ["jury" in row for row in rows] == [False, True, True, True]
    assert "judge: VERDICT: CORRECT\n\njudge_2: VERDICT: INCORRECT" in rows[1]["judge"]
    assert "transcript" not in rows[1]
    assert metrics["usage"]["judge_3_prompt_tokens"] == 9
    info = read(tmp_path / "out/open/run.json")
    assert [who["model"] for who in (info["judge"], *info["roles"].values())] == ["a", "b", "c"]
    methods = next((tmp_path / "out").glob("methods*")).read_text()
    assert "jury of a at temperature 0, b at temperature 0 and c at temperature 0" in methods
    assert "unanimous on 33.3% of 3 replies" in methods


def test_a_tie_is_wrong_in_either_order(run, jury):
    pairs = (jury[::2], jury[::-2])
    assert [run(pair)["scores"]["accuracy"]["value"] for pair in pairs] == [0.5, 0.5]


def test_a_verdict_is_paid_for_once_whatever_the_seat_or_repeat(run, jury, servers):
    assert "jury" not in run(jury[2:])
    forecast = run(jury, dry_run=True)
    assert [forecast[f"{role}_calls"] for role in ("judge", "judge_2", "judge_3")] == [3, 3, 0]
    assert run(jury)["scores"] == run(jury[::-1])["scores"]
    run(jury, test_times=2)
    assert [len(server.calls) for server in servers] == [3, 3, 3]


def test_a_row_waits_for_its_missing_juror(run, jury, servers):
    servers[1].answer = lambda call: refusal(500, "down")
    jury[1]["max_retries"] = 0
    metrics = run(jury)
    assert (metrics["complete"], metrics["counts"]["judge_failed"]) == (False, 3)
    servers[1].answer = accepting(2)
    assert run(jury)["scores"]["accuracy"]["value"] == 0.75
    assert len(servers[0].calls) == len(servers[2].calls) == 3


def test_graded_scores_and_their_breakdowns_are_averaged(run, scripted):
    graders = [scripted(always(said)) for said in (MET, MET, NOT_MET)]
    jury = [juror(server, name) for server, name in zip(graders, "abc", strict=True)]
    alone, whole = (
        run(each, "HealthBench", datasets_path="demo", limit=1) for each in (jury[0], jury)
    )
    value = alone["scores"]["score"]["value"]
    assert whole["scores"]["score"]["value"] == pytest.approx(2 / 3 * value) != 0
    (theme,) = whole["breakdowns"]["theme"].values()
    assert theme["score"]["value"] == pytest.approx(2 / 3 * value)
    assert whole["jury"]["jurors"]["judge"]["scores"] == alone["scores"]


def test_a_key_goes_only_to_its_own_endpoint(run, jury, servers, monkeypatch, tmp_path):
    keys = {"JUDGE": "first-secret", "JUDGE_2": "second-secret"}
    for role, key in keys.items():
        monkeypatch.setenv(f"MEDGAUGE_{role}_API_KEY", key)
    monkeypatch.setenv("OPENAI_API_KEY", "usual-secret")
    run([*jury, juror(servers[0], "d", extra_headers={"X-Token": "header-secret"})])
    sent = [{call.headers.get("authorization", "") for call in each.calls} for each in servers]
    assert sent[:2] == [{f"Bearer {key}"} for key in keys.values()]
    assert "secret" not in str(sent[2])
    files = (file for file in (tmp_path / "out").rglob("*") if file.is_file())
    assert not [file for file in files if b"-secret" in file.read_bytes()]


def test_restricted_data_reaches_no_juror_if_one_is_remote(run, jury, servers, monkeypatch):
    remote = property(lambda own: "far" * (own.identity["model"] == "c"), lambda *_: None)
    monkeypatch.setattr(OpenAIModel, "remote_host", remote)
    with pytest.raises(medgauge.MedgaugeError, match="is restricted, and far is not"):
        run(jury, restricted=True)
    assert not any(server.calls for server in servers)


def test_shared_files_have_the_agreement_and_no_restricted_text(run, jury, tmp_path):
    run(jury, restricted=True)
    names = ("report.html", "methods.*", "table.*")
    shared = [file.read_text() for name in names for file in (tmp_path / "out").glob(name)]
    assert "unanimous" in (tmp_path / "out/report.html").read_text()
    assert not [text for text in shared if "accepted by" in text or "liver" in text]


def test_no_two_local_jurors_are_loaded_together(run, jury, monkeypatch):
    loaded, most, generate, close = set(), [], OpenAIModel.generate, OpenAIModel.close

    async def loading(self, request):
        loaded.add(self)
        most.append(len(loaded))
        return await generate(self, request)

    async def freeing(self):
        loaded.discard(self)
        await close(self)

    for name, value in {"holds_weights": True, "generate": loading, "close": freeing}.items():
        monkeypatch.setattr(OpenAIModel, name, value)
    assert (run(jury)["scores"]["accuracy"]["value"], most) == (0.75, [1] * 9)


A = {"model_name": "TestModel"}


@pytest.mark.parametrize(
    ("roles", "cause"),
    [
        ({"judge": []}, "Only judge may have a list"),
        ({"judge": [A, "b"]}, "Only judge may have a list"),
        ({"patient": [A, A]}, "Only judge may have a list"),
        ({"judge": [A, A]}, "the jurors judge and judge_2 are one model"),
        ({"judge": [A, {"model_pth": "b"}]}, "judge_2 has no setting model_pth"),
        ({"judge_2": A}, "a juror and no judge"),
    ],
)
def test_a_faulty_jury_is_refused(command, roles, cause):
    done = command(eval_datasets="VQA_RAD", datasets_path="demo", roles=json.dumps(roles), **A)
    assert (done.code, cause in " ".join(done.text.split())) == (2, True)
