"""Folders that releases saved. Never edit one: add to them with record.py.

Only the command line and the saved files are used, so these tests hold whatever moves inside.
"""

import json
import re
import shutil
import socket
from pathlib import Path

import pytest

from tests.formats.cases import API, CASES, FROM_THE_HUB, FUNCTIONS, JUDGE, PORT
from tests.formats.record import compared_folders, evaluate, releases

RUN_KEYS = ("name", "data", "items", "model", "judge", "sampling", "system_prompt")
# Among these are texts that only an early step, a concept, a criterion or a verdict holds.
SHOWN = {
    "choice": ["Which organ makes insulin?", "The long one, I believe."],
    "table": ["Which organ stores bile?", "They mean the same.", "data:image/"],
    "judge_unparsed": ["It leans to the first."],
    "grounding": ["Read the report and leave", "Click the Series 2 button", "(22, 48)"],
    "slides": ["RAMP FILTER", "Relaxation Time", "Office hours are on Monday."],
    "radiology": ["A round opacity lies on the left.", "A dense block with sharp corners"],
    "rubric": ["Says to note when the signs began.", "The grader read it twice."],
    "own_kind": ["Give 115 mg now.", "median_error"],
    "stress": ["clinic+rotate_options", "Which picture shows a square?"],
}
# These are no counts of right and wrong, and their intervals have since come to allow for skew.
CONTINUOUS = ("rouge_l", "meteor", "cider", "wps", "wps_normalised", "correct_prefix")


def pinned(folder):
    return [
        pytest.param(
            release,
            path.name,
            id=f"{release.name}-{path.name}",
            marks=[pytest.mark.real_model] if path.name in FROM_THE_HUB else [],
        )
        for release in releases()
        for path in sorted(release.glob(f"{folder}/*"))
    ]


every_run = pytest.mark.parametrize(("release", "case"), pinned("runs"))


@pytest.fixture(autouse=True)
def _no_call_to_the_recorded_endpoint(monkeypatch):
    """Its port may be someone else's by now, so a call is stopped before it leaves."""
    connect, tried = socket.socket.connect, []

    def guarded(self, address):
        if address[:2] == ("127.0.0.1", PORT):
            tried.append(address)
            raise ConnectionRefusedError("a saved reply was asked for again")
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", guarded)
    yield
    assert not tried, "a saved reply was asked for again"


@pytest.fixture
def _in_a_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release / "inputs", tmp_path / "inputs"))


in_a_copy = pytest.mark.usefixtures("_in_a_copy")


@pytest.fixture
def rerun(release, command):
    """Runs a case on the replies that are saved in `output`, and checks that it adds none."""

    def run(case, output):
        if case in FROM_THE_HUB:
            skip_if_the_hub_moved_on(release / "runs" / case)
        before = call_keys(output)
        if case in FUNCTIONS:
            evaluate(case, output_path=output)
        else:
            done = command(**CASES[case], output_path=output, max_retries=0)
            assert done.code == 0, done.text
        assert call_keys(output) == before
        return output

    return run


def skip_if_the_hub_moved_on(folder):
    from huggingface_hub import hf_hub_download

    model = read(next(folder.glob("*/run.json")))["model"]
    commit = Path(hf_hub_download(model["model"], "config.json")).parent.name
    if commit != model["revision"]:
        pytest.skip(f"{model['model']} is now at the commit {commit}, which is another model")


def read(path):
    return json.loads(path.read_bytes())


def calls(output):
    files = output.glob("calls/*.jsonl")
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def call_keys(output):
    return sorted(call["key"] for call in calls(output))


def names(output):
    return sorted(file.parent.name for file in output.glob("*/metrics.json"))


def replies_of(saved, output):
    shutil.copytree(saved / "calls", output / "calls")
    return output


def version(result):
    return read(result / "run.json")["benchmark"]["version"]


def is_widened(old, new, where):
    """Whether an end of a continuous score's interval has moved outward, as it may."""
    *_, score, end = f".{where}".split(".")
    if score not in CONTINUOUS or not (isinstance(old, float) and isinstance(new, float)):
        return False
    return (end == "low" and new < old) or (end == "high" and new > old)


def is_more_cautious(old, new, where):
    """Whether the p of a gap has risen. That of a part with few items was once too low."""
    return bool(re.search(r"\.gaps\.[^.]+\.p$", where)) and None not in (old, new) and new > old


def without_withdrawn_gaps(old, new):
    """A gap that is no longer significant has no note."""
    gone = tuple(f"By {tag}, " for tag, gap in new["gaps"].items() if (gap["p"] or 0) >= 0.05)
    return old | {"notes": [note for note in old["notes"] if not note.startswith(gone)]}


def losses(old, new, where):
    """Each value of `old` that `new` lacks or has changed. New keys are welcome."""
    if isinstance(old, dict) and isinstance(new, dict):
        if {"gaps", "notes"} <= old.keys() & new.keys():
            old = without_withdrawn_gaps(old, new)
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{where}[{place}]")
    elif is_widened(old, new, where) or is_more_cautious(old, new, where):
        return
    # The last digits of an interval depend on the processor and on scipy's version.
    elif new != (pytest.approx(old, rel=1e-9, abs=1e-12) if isinstance(old, float) else old):
        yield f"{where} was {old!r} and is {new!r}"


def content(file):
    """Without the folder in which the command ran, as record.py keeps it."""
    saved = json.loads(file.read_bytes().replace(bytes(Path.cwd()), b"."))
    if file.name == "results.json":
        return {f"{row['id']}, repeat {row['repeat']}": row for row in saved}
    return {key: saved[key] for key in RUN_KEYS} if file.name == "run.json" else saved


def check_same_result(old, new):
    assert version(new) >= version(old)
    if version(new) > version(old):
        return
    files = [f.relative_to(old) for f in old.rglob("*.json") if f.name != "thumbnails.json"]
    lost = [
        loss
        for file in files
        for loss in losses(content(old / file), content(new / file), f"{old.name}/{file}")
    ]
    assert not lost, "\n".join(lost)
    assert content(new / "results.json").keys() == content(old / "results.json").keys()
    headlines = [next(iter(read(side / "metrics.json")["scores"])) for side in (old, new)]
    assert headlines[0] == headlines[1]
    assert not (new / "earlier").exists()


def compare(command, first, second, output):
    done = command("compare", first, second, output_path=output)
    assert done.code == 0, done.text
    return read(output / "comparison.json"), (output / "report.html").read_text("utf-8")


def run_beside(command, saved, output):
    """Adds a result of another model to a copy of `saved`, and returns the report."""
    shutil.copytree(saved, output)
    done = command(
        eval_datasets="PubMedQA", datasets_path="demo", model_name="TestModel", output_path=output
    )
    assert done.code == 0, done.text
    assert names(output) == sorted([*names(saved), "PubMedQA-demo"])
    for file in filter(Path.is_file, saved.glob("*/**/*")):
        assert (output / file.relative_to(saved)).read_bytes() == file.read_bytes()
    totals = [read(side / "total_results.json") for side in (saved, output)]
    assert not list(losses(*totals, "total_results.json"))
    for file in ("report.html", "table.md", "methods.md"):
        text = (output / file).read_text("utf-8").replace("\\_", "_")
        assert [name for name in names(saved) if name.partition("+")[0] not in text] == []
    return (output / "report.html").read_text("utf-8")


def missing(texts, report):
    return [text for text in texts if text not in report]


def test_every_case_is_pinned():
    recorded = {path.name for release in releases() for path in release.glob("runs/*")}
    assert recorded == set(CASES) >= set(SHOWN)


def test_the_format_that_is_written_today_is_pinned(command):
    done = command(eval_datasets="PubMedQA", datasets_path="demo", model_name="TestModel")
    today = read(done.output / "PubMedQA-demo/run.json")["format"]
    files = (file for release in releases() for file in release.glob("runs/*/*/run.json"))
    assert {read(file)["format"] for file in files} == set(range(1, today + 1))


@every_run
def test_it_holds_finished_replies_of_each_role(release, case):
    saved = calls(release / "runs" / case)
    roles = {"model", "judge"} if CASES[case].get("use_llm_judge") else {"model"}
    assert {(call["role"], call["reply"]["finish"]) for call in saved} == {
        (role, "stop") for role in roles
    }


@pytest.mark.slow
@every_run
@in_a_copy
def test_it_reruns_with_no_call_and_the_same_results(release, case, rerun):
    saved = release / "runs" / case
    output = rerun(case, shutil.copytree(saved, Path("again")))
    assert names(output) == names(saved)
    for name in names(saved):
        check_same_result(saved / name, output / name)


@pytest.mark.slow
@every_run
@in_a_copy
def test_compare_pairs_it_with_a_new_folder(release, case, rerun, command):
    old = shutil.copytree(release / "runs" / case, Path("old"))
    new = rerun(case, replies_of(old, Path("new")))
    comparison, report = compare(command, old, new, Path("compared"))
    # Two new folders under the same names show which warnings are due in any case.
    due, _ = compare(command, shutil.copytree(new, Path("twin/old")), new, Path("twins"))
    for name in names(old):
        check_same_result(old / name, new / name)
        part, items = comparison[name], {row["id"] for row in read(old / name / "results.json")}
        assert (part["n"] if name == "MILU" else part["items"][0]["paired"]) == len(items)
        if version(new / name) == version(old / name):
            assert part["warnings"] == due[name]["warnings"]
            assert not any(re.search(r"\bdiffers?\b", warning) for warning in part["warnings"])
            assert not list(losses(due[name].get("pairs"), part.get("pairs"), name))
            assert name == "MILU" or part["pairs"][0]["difference"] == pytest.approx(0)
    assert missing(SHOWN.get(case, []), report) == []


def allow_further_scores(before, now):
    """A score that the release could not compare may be compared now, and then has no warning."""
    pairs = before.get("pairs", [])
    further = {pair["score"] for pair in now.get("pairs", ())} - {pair["score"] for pair in pairs}
    if further:
        now["pairs"] = [pair for pair in now["pairs"] if pair["score"] not in further]
        before["warnings"] = [w for w in before["warnings"] if w.split()[0] not in further]


@pytest.mark.slow
@pytest.mark.parametrize(("release", "name"), pinned("compared"))
@in_a_copy
def test_compare_with_another_model_gives_the_same_figures(release, name, rerun, command):
    old, new = map(Path, compared_folders(name))
    shutil.copytree(release / old, old)
    rerun(new.parent.name, replies_of(release / new.parent, new.parent))
    comparison, report = compare(command, old, new, Path("compared"))
    assert comparison[name]["runs"].keys() == {old.parent.name, new.parent.name}
    if version(new) > version(old):
        return
    for file in (release / "compared" / name).iterdir():
        before, now = read(file), content(Path("compared", file.name))
        if file.name == "comparison.json":
            allow_further_scores(before[name], now[name])
        lost = list(losses(before, now, file.name))
        assert not lost, "\n".join(lost)
    if name == "MILU":
        pairs = [comparison[name][mode]["pairs"][0] for mode in ("paper", "corrected")]
        figures = [f"{pair['concept_jaccard']:.3f}" for pair in pairs]
        assert missing(["Concept Jaccard", "Triple F1", *figures], report) == []


@pytest.mark.parametrize("release", releases(), ids=lambda release: release.name)
@in_a_copy
def test_compare_still_warns_of_a_real_difference(release, rerun, command):
    old = shutil.copytree(release / "runs/table", Path("old"))
    new = rerun("prompts", replies_of(release / "runs/prompts", Path("new")))
    comparison, _ = compare(command, old, new, Path("compared"))
    assert any("prompts differ" in warning for warning in comparison["clinic"]["warnings"])


@pytest.mark.slow
@every_run
def test_a_new_run_beside_it_keeps_and_reports_its_results(release, case, command, tmp_path):
    report = run_beside(command, release / "runs" / case, tmp_path / "out")
    assert missing(SHOWN.get(case, []), report) == []


class TestTheFolderOfSeveralCommands:
    """1/run holds two demo sets, whose files are not kept, and a table."""

    saved = releases()[0] / "run"

    def test_its_table_reruns_with_no_call(self, command, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        shutil.copytree(self.saved, "run")
        for name in ("ward.csv", "spot.png"):
            shutil.copy(self.saved.with_name(name), name)
        settings = {"eval_datasets": "ward.csv", "output_path": "run", **API, **JUDGE}
        dry = command("--dry_run", **settings)
        assert "0 model calls and 0 judge calls. 4 replies are saved" in dry.text
        done = command(**settings, max_retries=0)
        assert (done.code, call_keys(done.output)) == (0, call_keys(self.saved))
        old, new = self.saved / "ward", done.output / "ward"
        assert not list(losses(content(old / "results.json"), content(new / "results.json"), ""))
        for key in ("scores", "breakdowns"):
            assert not list(losses(read(old / "metrics.json")[key], done.metrics("ward")[key], key))

    def test_it_can_be_compared(self, command, tmp_path):
        run, twin = (shutil.copytree(self.saved, tmp_path / name) for name in ("run", "twin"))
        comparison, report = compare(command, run, twin, tmp_path / "compared")
        assert {"MILU-demo", "MedSPOT-demo", "ward"} <= set(comparison)
        assert comparison["ward"]["runs"]["run"]["scores"]["accuracy"]["value"] == 0.75
        pair = comparison["ward"]["pairs"][0]
        assert (pair["difference"], pair["n"]) == (0, 4)
        assert "gall bladder sac" in report

    def test_a_new_run_beside_it_keeps_and_reports_its_results(self, command, tmp_path):
        assert "gall bladder sac" in run_beside(command, self.saved, tmp_path / "out")
