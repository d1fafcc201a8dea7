import random

import pytest
from sklearn.metrics import cohen_kappa_score

from medgauge.metrics.scoring import probes
from tests.support import read

YES, NO = "VERDICT: CORRECT", "VERDICT: INCORRECT"
GOLDS = ["left lung", "right kidney", "liver", "Liver", "no fracture", "femur", "左肺", "spleen"]


@pytest.fixture
def table(tmp_path):
    lines = [f"q{n},Item {n} shows what?,{gold}" for n, gold in enumerate(GOLDS)]
    path = tmp_path / "open.csv"
    path.write_text("\n".join(["id,question,answer", *lines, "closed,Is it big?,yes"]), "utf-8")
    return path


@pytest.fixture
def strict(serve):
    """A judge that accepts the gold, and nothing else."""
    replies = {f'Reference answer: "{gold}"\nAnswer to mark: "{gold}"': YES for gold in GOLDS}
    return serve(replies=replies, reply=NO)


@pytest.fixture
def audit(command, table):
    def run(judge, **settings):
        done = command("audit", **{"eval_datasets": table, **judge.as_judge, **settings})
        path = done.output / "judge_audit" / "open.json"
        return done, read(path) if path.exists() else None

    return run


def test_a_judge_that_accepts_everything_fails(audit, serve):
    done, report = audit(serve(reply=YES))
    assert (done.code, report["passed"]) == (0, False)
    assert (report["false_accepts"]["value"], report["false_rejects"]["value"]) == (1, 0)
    assert "FAIL: the judge is above the threshold of 10% errors" in done.text


def test_a_judge_that_rejects_everything_fails_on_the_gold(audit, serve):
    _, report = audit(serve(reply=NO))
    assert [name for name, probe in report["probes"].items() if not probe["passed"]] == ["gold"]
    assert report["passed"] is False


def test_a_good_judge_passes_and_is_paid_once(audit, strict):
    assert "Still to pay for: 42 judge calls" in audit(strict, dry_run=True)[0].text
    _, report = audit(strict)
    sizes = {name: probe["n"] for name, probe in report["probes"].items()}
    assert sizes == dict.fromkeys(sizes, 8) | {"negated": 7, "sides_swapped": 3}
    assert report["passed"] is True
    assert all(probe["high"] > 0 == probe["value"] for probe in report["probes"].values())
    assert audit(strict)[1] == report
    assert strict.stats()["ok"] == len(report["cases"]) == 42


def test_missing_verdicts_leave_the_audit_undecided(audit, serve):
    done, report = audit(serve(reply="Verdikt: fine"), max_retries=0)
    assert (done.code, report["passed"], report["complete"]) == (3, None, False)
    assert report["probes"]["gold"]["unjudged"] == 8


def test_kappa_with_a_second_judge_and_with_own_verdicts(audit, strict, serve, tmp_path):
    draw = random.Random(0)
    marks = [(n, draw.choice([GOLDS[n], "heart"]), draw.random() < 0.6) for n in [*range(8)] * 3]
    lines = [f"q{n};{answer};{verdict}" for n, answer, verdict in marks]
    file = tmp_path / "marks.csv"
    file.write_text("\n".join(["ID;Response;Verdict", *lines, "q1;lung;", "closed;no;0"]), "utf-8")
    second = serve(replies={'mark: "not': NO, 'mark: ""': NO}, reply=YES)
    other = {"second_judge_model": "other", "second_judge_base_url": second.url}
    _, report = audit(strict, verdicts=file, **other)
    judged = [answer == GOLDS[n] for n, answer, _ in marks]
    kappas = {name: part["kappa"]["value"] for name, part in report["agreement"].items()}
    assert kappas["verdicts"] == pytest.approx(cohen_kappa_score(judged, [m[2] for m in marks]))
    sides = ([case[key] for case in report["cases"]] for key in ("accepted", "second_accepted"))
    assert kappas["second_judge"] == pytest.approx(cohen_kappa_score(*sides))
    assert "2 rows of --verdicts" in report["warnings"][0]


def test_kappa_is_undefined_when_both_judges_accept_everything(audit, serve):
    _, report = audit(serve(reply=YES), second_judge_model="other")
    assert report["agreement"]["second_judge"]["kappa"]["value"] is None


def test_the_first_judge_s_key_does_not_reach_the_second(audit, serve):
    first, second = serve(reply=YES, key="first"), serve(reply=YES, key="first")
    other = {"second_judge_model": "other", "second_judge_base_url": second.url}
    done, _ = audit(first, judge_api_key="first", limit=1, **other)
    assert (done.code, bool(first.stats()["ok"]), second.stats()["ok"]) == (3, True, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,verdict\nq0,yes", "needs the columns"),
        ("id,response,verdict\nq99,lung,yes", "row 2: no item has the id 'q99'"),
        ("id,response,verdict\nq0,lung,maybe", "row 2: the verdict 'maybe'"),
        ("id,response,verdict\nq0,lung,", "no verdict"),
        ("id,response,verdict\nq0,,Correct.", "is blank"),
    ],
)
def test_bad_verdicts_are_refused_before_any_call(audit, strict, tmp_path, content, cause):
    (tmp_path / "marks.csv").write_text(content)
    done, _ = audit(strict, verdicts=tmp_path / "marks.csv")
    assert (done.code, cause in done.text, strict.stats()["ok"]) == (2, True, 0)


def test_what_cannot_be_audited_is_refused(audit, strict, monkeypatch):
    done, _ = audit(strict, eval_datasets="MedQA", datasets_path="demo")
    assert (done.code, "nothing to audit" in done.text) == (2, True)
    monkeypatch.setattr(
        "medgauge.models.api.engine.OpenAIModel.remote_host",
        property(lambda _: "elsewhere", lambda *_: None),
    )
    done, _ = audit(strict, restricted=True)
    assert (done.code, "is restricted" in done.text, strict.stats()["ok"]) == (2, True, 0)


def test_probes_that_could_be_right_are_skipped():
    assert probes.sides_swapped("Right upper lobe") == "left upper lobe"
    for gold in (
        "liver",
        "left and right",
        "bright",
        "right angle",
        "5厘米左右",
        "both, left more",
    ):
        assert probes.sides_swapped(gold) is None
    assert probes.negated("no effusion", "en") is None
    assert probes.unrelated("liver", "spleen")
    for pair in [("Liver", "the liver"), ("left lung", "lung"), ("none", "no lesion")]:
        assert not probes.unrelated(*pair)
