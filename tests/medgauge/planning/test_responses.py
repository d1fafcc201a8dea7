"""`export`, and the answers given back with --responses."""

import csv
import json
import shutil

import openpyxl
import pytest
from PIL import Image

import medgauge
from tests.support import Run, read, write_questions
from tests.support.scripted_server import completion

REPLIES = ("A", "The answer is B.", "yes", "", 'No,\n"none"', "Left lung", "None", "2")


def reply_to(text):
    return REPLIES[len(text) % len(REPLIES)]


def save(file, rows):
    if file.suffix == ".jsonl":
        file.write_text("".join(json.dumps({"id": i, "response": r}) + "\n" for i, r in rows))
    elif file.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [("ID", "Response"), *rows]:
            book.active.append(row)
        book.save(file)
    else:
        with file.open("w", newline="") as out:
            csv.writer(out).writerows([("item", "response"), *rows])
    return file


def exported(command, name, **settings):
    run = command("export", eval_datasets=name, **settings)
    assert run.code == 0, run.text
    (file,) = run.output.glob("*/items.jsonl")
    return file, [json.loads(line) for line in file.read_text().splitlines()]


def text_of(item):
    content = item["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        *[("VQA_RAD", suffix) for suffix in (".csv", ".xlsx", ".jsonl")],
        *[("MedQA_USMLE", ".csv"), ("SLAKE", ".xlsx"), ("CMB", ".csv"), ("NeuroABench", ".jsonl")],
    ],
)
def test_exported_items_score_as_in_a_direct_run(command, tmp_path, name, suffix):
    _, items = exported(command, name, datasets_path="demo")
    assert {key for item in items for key in item} == {"id", "messages"}
    answers = [(item["id"], reply_to(text_of(item))) for item in reversed(items)]
    file = save(tmp_path / f"answers{suffix}", answers)
    given = command(eval_datasets=name, datasets_path="demo", responses=file)
    direct = Run(0, "", tmp_path / "direct")
    medgauge.evaluate(
        name,
        model=lambda request: reply_to(request.messages[-1].parts[-1]),
        datasets_path="demo",
        output_path=direct.output,
    )
    assert given.code == 0
    name += "-demo"
    assert given.metrics(name)["scores"] == direct.metrics(name)["scores"]
    assert given.rows(name) == direct.rows(name)
    assert (given.output / name / "items.jsonl").exists()


def test_images_are_exported_under_no_telling_name_and_need_not_stay(command, tmp_path):
    (tmp_path / "films").mkdir()
    Image.new("RGB", (9, 7)).save(tmp_path / "films/fracture.png")
    table = tmp_path / "films.csv"
    table.write_text("id,question,answer,image\n007,What is it?,fracture,films/fracture.png\n")
    file, (item,) = exported(command, table)
    assert "fracture" not in file.read_text()
    with Image.open(file.parent / item["messages"][0]["content"][0]["path"]) as image:
        assert image.size == (9, 7)
    shutil.rmtree(tmp_path / "films")
    run = command(eval_datasets=table, responses=save(tmp_path / "r.csv", [("007", "Fracture")]))
    assert (run.code, run.score("films")) == (0, 1)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["q0", "q1", "q9"], "1 id(s) that no item has: q9"),
        (["q0", "q1", "q0"], "the id 'q0' is also that of row"),
        (["q1"], "lacks 1 of the 2 items of quiz: q0. --skip_missing"),
    ],
)
def test_ids_that_do_not_fit_are_refused(command, tmp_path, ids, message):
    file = save(tmp_path / "r.csv", [(item, "A") for item in ids])
    run = command(eval_datasets=write_questions(tmp_path / "quiz.csv", 2), responses=file)
    assert run.code == 2
    assert message in run.text


def test_skip_missing_gives_a_partial_result(command, tmp_path):
    quiz, file = write_questions(tmp_path / "quiz.csv", 2), save(tmp_path / "r.csv", [("q1", "B")])
    run = command(eval_datasets=quiz, responses=file, skip_missing=True)
    assert (run.code, run.score("quiz"), run.metrics("quiz")["partial"]) == (0, 1, True)


def test_a_mended_file_is_read_again_and_the_judge_is_paid_once(command, scripted, tmp_path):
    judge = scripted(lambda call: completion("VERDICT: CORRECT"))
    table = tmp_path / "open.csv"
    table.write_text("id,question,answer\na,Which organ?,kidney\nb,Which bone?,femur\n")
    settings = {"use_llm_judge": True, "judge_model": "marker", "judge_base_url": judge.url}
    for second, score in (("", 0.5), ("femur", 1)):
        file = save(tmp_path / "r.csv", [("a", "renal"), ("b", second)])
        run = command(eval_datasets=table, responses=file, model_path="theirs", **settings)
        assert (run.score("open"), len(judge.calls)) == (score, 1)
    assert read(run.output / "open/run.json")["model"]["model"] == "theirs"


@pytest.mark.parametrize("exporting", [False, True])
def test_a_benchmark_of_several_steps_is_refused(command, tmp_path, exporting):
    words = ["export"] if exporting else ["--responses", save(tmp_path / "r.csv", [("1", "A")])]
    run = command(*words, eval_datasets="MedSPOT", datasets_path="demo")
    assert run.code == 2
    assert "cannot be answered elsewhere" in run.text
