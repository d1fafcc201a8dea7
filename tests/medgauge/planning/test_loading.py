"""Faulty rows, and the ids of rows that have none."""

import json

import pytest

import medgauge
from tests.benchmarks.tables import picture

GOOD = [f'题{n},"A 甲\nB 乙",A' for n in range(3)]
BAD = ['题,"A 甲\nB 乙",E', '题,"A 甲\nA 乙",A', ',"A 甲\nB 乙",A']


def exam(tmp_path, lines):
    (tmp_path / "CMExam").mkdir()
    path = tmp_path / "CMExam/test_with_annotations.csv"
    path.write_text("\n".join(["Question,Options,Answer", *lines]), encoding="utf-8")
    return path


def test_a_faulty_published_row_is_left_out_named_and_counted(command, tmp_path):
    exam(tmp_path, [GOOD[0], *BAD[:2], *GOOD[1:]])
    run = command(eval_datasets="CMExam", datasets_path=tmp_path, model_name="TestModel")
    metrics = run.metrics("CMExam")
    assert (run.code, metrics["rows"], metrics["partial"]) == (0, 3, True)
    [gap] = [warning for warning in metrics["warnings"] if "faulty" in warning]
    assert [part in gap for part in ("2 of 5 rows", "row 3", "row 4")] == [True] * 3
    assert "row 3: the gold answer 'E'" in run.text


def test_a_published_set_that_is_half_faulty_is_refused(command, tmp_path):
    exam(tmp_path, GOOD + BAD)
    run = command(eval_datasets="CMExam", datasets_path=tmp_path, model_name="TestModel")
    assert (run.code, "3 problems" in run.text) == (2, True)


def test_the_same_row_stops_a_users_own_table(command, tmp_path):
    run = command(eval_datasets=exam(tmp_path, [*GOOD, BAD[0]]), model_name="TestModel")
    assert (run.code, "row 5" in run.text) == (2, True)


def test_a_damaged_published_image_makes_a_faulty_row(command, tmp_path):
    from medgauge.benchmarks.demo.files import write_parquet

    images = [picture(3), picture(4), b"no picture"]
    rows = [{"image": {"bytes": x}, "question": "Seen?", "answer": "yes"} for x in images]
    write_parquet(tmp_path / "PATH_VQA/data/test-0.parquet", rows)
    run = command(eval_datasets="PATH_VQA", datasets_path=tmp_path, model_name="TestModel")
    assert (run.code, len(run.rows("PATH_VQA"))) == (0, 2)
    assert "1 of 3 rows is faulty" in run.text


@pytest.fixture
def scans(tmp_path):
    """Runs rows that differ only in their image's folder. Gives the ids and the calls."""

    def run(*patients):
        rows, calls = [], []
        for patient in patients:
            (tmp_path / f"p{patient}").mkdir(exist_ok=True)
            (tmp_path / f"p{patient}/scan.png").write_bytes(picture(patient))
            rows.append({"question": "A mass?", "answer": "no", "image": f"p{patient}/scan.png"})
        (tmp_path / "t.json").write_text(json.dumps(rows))

        def model(request):
            calls.append(width := request.images[0].size()[0])
            return f"no, {width}"

        output = tmp_path / "out"
        medgauge.evaluate(tmp_path / "t.json", model=model, model_path="m", output_path=output)
        results = json.loads((output / "t/results.json").read_text())
        return {row["id"]: row["response"] for row in results}, sorted(calls)

    return run


def test_ids_follow_the_images_and_not_the_order(scans):
    ids, calls = scans(1, 2)
    assert (len(ids), calls) == (2, [1, 2])
    assert scans(2, 1) == (ids, [])
    more, calls = scans(3, 2, 1)
    assert (ids.items() < more.items(), calls) == (True, [3])


def test_replies_that_were_saved_under_ids_by_position_are_found(scans, monkeypatch):
    with monkeypatch.context() as release:
        release.setattr("medgauge.planning.ids._name_by_folder", lambda *_: None)
        old, _ = scans(1, 2)
    new, calls = scans(1, 2)
    assert (list(new.values()), calls) == (list(old.values()), [])
    assert not old.keys() & new.keys()
