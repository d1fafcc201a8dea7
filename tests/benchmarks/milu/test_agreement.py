"""Importing saved MILU outputs, and agreement between runs."""

import json
import shutil

import pytest

import medgauge
from medgauge.benchmarks.demo import milu as demo
from medgauge.benchmarks.milu.agreement import compare_agreement
from medgauge.results.reading import read_result
from medgauge.utils.errors import CallFailed, DataError

TEXT = "alpha beta gamma delta"
# Each model's terms on the slides 1 to 3. None is a missing file.
TERMS = {
    "a": ["alpha beta", "alpha", ""],
    "b": ["alpha beta gamma", "alpha", ""],
    "c": ["gamma delta", None, "delta"],
}


def reply(task, terms):
    if task == "concepts":
        return json.dumps({task: [{"term": term, "category": "physics"} for term in terms.split()]})
    return json.dumps({task: [{"s": term, "p": "uses", "o": "alpha"} for term in terms.split()]})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def lecture(tmp_path):
    folder = tmp_path / "saved" / "MILU23" / "Lecture 4"
    for model, slides in TERMS.items():
        for number, terms in enumerate(slides, 1):
            write(folder / "Texts" / f"Slide{number}.txt", TEXT)
            for task in ("concepts", "triples") if terms is not None else ():
                saved = {"raw_output": reply(task, terms), "parsed": {"term": "misleading"}}
                file = folder / "Outputs" / f"org__{model}" / task / f"Slide{number}.json"
                write(file, json.dumps(saved))
    return folder


@pytest.fixture
def runs(lecture, command, tmp_path):
    assert command("import", lecture, output_path=tmp_path / "runs").code == 0
    return {name: read_result(tmp_path / "runs" / f"org__{name}" / "MILU") for name in TERMS}


def compared(results):
    return compare_agreement("MILU", {run: result.records for run, result in results.items()})


def figures(part):
    return part["concept_jaccard"], part["n_concepts"], part["triple_f1"], part["n_triples"]


def test_figures_worked_out_by_hand(runs):
    comparison = compared(runs)
    paper, corrected = comparison.values["paper"], comparison.values["corrected"]
    assert [(pair["a"], pair["b"]) for pair in paper["pairs"]] == [
        ("a", "b"),
        ("a", "c"),
        ("b", "c"),
    ]
    assert figures(paper["pairs"][0]) == pytest.approx((2 / 3 / 3, 3, (4 / 5 + 1) / 3, 3))
    assert figures(corrected["pairs"][0]) == pytest.approx((5 / 6, 2, 9 / 10, 2))
    assert figures(corrected["pairs"][2]) == pytest.approx((1 / 8, 2, 1 / 5, 2))
    assert figures(paper["consensus"]["b"]) == pytest.approx((1 / 3, 3, 2 / 3, 3))
    assert figures(corrected["consensus"]["b"]) == (0, 1, 0, 1)
    assert figures(corrected["consensus"]["c"]) == (0, 2, 0, 2)
    assert corrected["lectures"]["4"]["concept_jaccard"] == pytest.approx((5 / 6 + 0 + 1 / 8) / 3)
    assert corrected["coverage"]["c"] == {"concepts": 2 / 3, "triples": 2 / 3, "n": 3}
    assert "not accuracy" in comparison.note
    assert comparison.warnings == []

    slides = comparison.files["MILU-consensus.json"]
    assert [len(slide["corrected"]["concepts"]) for slide in slides] == [3, 1, 0]
    assert slides[0]["corrected"]["concepts"][2] == {"term": "gamma", "runs": ["b", "c"]}
    assert slides[1]["paper"]["triples"] == [
        {"s": "alpha", "p": "uses", "o": "alpha", "runs": ["a", "b"]}
    ]


def test_two_runs_have_no_corrected_consensus(runs):
    del runs["c"]
    comparison = compared(runs)
    assert figures(comparison.values["corrected"]["consensus"]["a"]) == (None, 0, None, 0)
    assert "needs 3 runs" in comparison.warnings[0]
    _, pairs, consensus, _ = comparison.tables
    assert pairs.lines == [["a / b", "0.2222", "0.6000", "0.8333 (n=2)", "0.9000 (n=2)"]]
    assert consensus.lines[0][3:] == ["- (n=0)", "- (n=0)"]


def live(lecture, name="live", fails_on=None, **settings):
    """A run on the imported slides that answers as model a does."""
    demo.write(lecture.parents[2])
    shutil.copytree(
        lecture.parents[2] / "MILU23/Lecture 1/Images", lecture / "Images", dirs_exist_ok=True
    )

    def model(request):
        number = int(request.images[0].name[5])
        task = "concepts" if '{"concepts"' in request.text else "triples"
        if (number, task) == fails_on:
            raise CallFailed("the server is down")
        return reply(task, TERMS["a"][number - 1])

    output = lecture.parents[2] / name
    medgauge.evaluate(
        "MILU", model=model, datasets_path=lecture.parent, output_path=output, **settings
    )
    return read_result(output / "MILU")


def test_a_new_run_pairs_with_one_imported_without_images(runs, lecture):
    new = live(lecture, test_times=2)
    assert {r["content_hash"] for r in new.records} == {
        r["content_hash"] for r in runs["a"].records
    }
    comparison = compared({"a": runs["a"], "new": new})
    assert figures(comparison.values["corrected"]["pairs"][0]) == (1, 2, 1, 2)
    assert "only the first" in comparison.warnings[0]


@pytest.mark.parametrize(
    ("settings", "warning"),
    [({"fails_on": (1, "triples")}, "new: 1 rows failed"), ({"ids": "4/2,4/3"}, "new has 2")],
)
def test_slides_that_a_run_lacks_are_left_out(runs, lecture, settings, warning):
    comparison = compared(runs | {"new": live(lecture, **settings)})
    assert comparison.values["paper"]["coverage"]["new"] == {"concepts": 1, "triples": 1, "n": 2}
    assert figures(comparison.values["corrected"]["pairs"][0]) == (1, 1, 1, 1)
    assert "the 2 slides scored in every run" in comparison.warnings[0]
    assert warning in " ".join(comparison.warnings)


def test_runs_that_do_not_pair_are_refused(runs, lecture):
    apart = {name: live(lecture, name, ids=f"4/{name}") for name in "12"}
    with pytest.raises(DataError, match="no slide was scored in all"):
        compared(apart)
    write(lecture / "Texts" / "Slide2.txt", "edited")
    with pytest.raises(DataError, match="text of slide 4/2"):
        compared(runs | {"new": live(lecture)})


def test_agreement_applies_to_slides_alone(runs, tmp_path):
    medgauge.evaluate("MedQA", model=lambda _: "A", datasets_path="demo", output_path=tmp_path)
    assert runs["a"].run["kind"]["compared_by"] == "Slides"
    assert read_result(tmp_path / "MedQA_USMLE-demo").run["kind"]["compared_by"] is None


def test_an_import_claims_no_prompt_and_counts_a_missing_file(runs):
    run = runs["c"]
    assert (run.run["model"]["model"], run.run["prompts"], run.run["sampling"]) == ("org/c", {}, {})
    assert [row["prompt"] for row in run.records] == [None] * 3
    assert [row["status"] for row in run.records] == ["ok", "unparsed", "ok"]
    assert (run.metrics["complete"], run.metrics["partial"]) == (True, True)
    assert "file is missing" in run.metrics["warnings"][-1]


@pytest.mark.slow
def test_each_level_of_folder_imports_alike(lecture, command, tmp_path):
    some = shutil.copytree(lecture.parent, tmp_path / "some")
    rows = []
    for folder in (lecture.parents[1], lecture.parent, lecture, some):
        done = command("import", folder, output_path=tmp_path / "runs")
        rows.append(done.rows("org__b/MILU"))
    assert rows == [rows[0]] * 4
    assert not list(done.output.glob("*/MILU/earlier"))


def test_bad_imports_write_nothing(lecture, command, tmp_path):
    write(lecture / "Outputs/org__b/concepts/Slide1.json", '{"raw_out')
    write(lecture / "Outputs/org__c/triples/Slide3.json", '{"parsed": {}}')
    for folder, messages in [
        (lecture, ["Slide1.json is not valid JSON", "Slide3.json has no text"]),
        (lecture / "Texts", ["nothing to import", "Outputs/<org>__<model>"]),
        (tmp_path / "absent", ["There is no folder"]),
    ]:
        done = command("import", folder, output_path=tmp_path / "runs")
        assert done.code == 2
        assert all(message in done.text for message in messages), done.text
        assert not done.output.exists()
