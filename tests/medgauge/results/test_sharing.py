"""Restricted data: every text of it holds a marker, which no shareable file may."""

import base64
import gzip
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import medgauge
from tests.formats.record import releases
from tests.support import read, write_questions
from tests.support.scripted_server import completion, refusal

SHAREABLE = ["report.html", "table.*", "methods.md", "comparison.json"]
ELSEWHERE = {"model_name": "OpenAI", "model_path": "m", "base_url": "https://example.invalid/v1"}
KIND = """
from medgauge.benchmarks import *

class Notes(Benchmark):
    name, restricted, shareable_tags = "Notes", True, ["length"]

    def rows(self):
        return [{"note": f"CANARY {n} fell."} for n in range(3)]

    def sample(self, row):
        return Sample(row["note"], id=row["note"], tags={"CANARYtag": "CANARY", "length": "short"})

    async def solve(self, sample, model):
        return [await model.ask(user(sample.question))]

    async def score(self, sample, replies, judge):
        if judge:
            await judge.ask(user(sample.question))
        return Outcome("ok", scores={"seen": 1.0})

    def metrics(self):
        return {"seen": Mean("seen")}

    def reduce(self, records):
        summary = super().reduce(records)
        summary["notes"] += ["CANARY before any colon", Shareable("3 fell", ": CANARY")]
        summary["warnings"].append(Shareable("Short") + " CANARY")
        return summary | {"falls": 3, "worst": "CANARY", "by_gold": {"CANARY": 1, "total": 3}}

    def methods_phrases(self):
        return ["about CANARY", Shareable("read twice")]

    def report_view(self, record, transcript):
        return View(more=[Text("CANARY", "CANARY")])

    def report_tables(self, records):
        safe = Table("Falls", ["", "n"], [TableRow("all", ["3"], note="CANARY")], shareable=True)
        return [safe, Table("CANARY", ["", "n"], [TableRow("CANARY", ["3"])])]

    @classmethod
    def compare_runs(cls, name, runs):
        tables = cls.report_tables(None, ())
        return Comparison(
            tables, values={"ids": ["CANARY"]}, files={"ids.json": ["CANARY"]}, note="CANARY",
            warnings=["CANARY"],
        )
"""
WEBP_IN_BASE64 = "uklgr"


def leaks(output, marker="canary"):
    files = [file for name in SHAREABLE for file in output.glob(name)]
    assert len(files) >= 5
    return [file.name for file in files if marker in unpacked(file).lower()]


def unpacked(file):
    """A report may hold its items gzipped and in base64."""
    text = file.read_text("utf-8")
    packed = re.findall(r"H4sI[A-Za-z0-9+/=]+", text)
    return text + "".join(gzip.decompress(base64.b64decode(each)).decode() for each in packed)


def write_private(path, gold="CANARY spleen"):
    lines = ["id,question,answer,canaryward,group,A,B"]
    for n in range(8):
        answer, options = ("A", "CANARYyes,CANARYno") if n > 5 else (gold, ",")
        lines.append(f"CANARY{n},Bed {n} CANARY?,{answer},CANARY{n % 2},CANARYp{n},{options}")
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def private(tmp_path, scripted):
    def quoting(call):
        asked = call.body["messages"][-1]["content"]
        if "Bed 0" in asked:
            return refusal(400, f"The content filter stopped {asked}")
        if "Bed 1" in asked:
            return refusal(500, f"Choked on {asked}")
        return completion("A")

    table = write_private(tmp_path / "own.csv")
    return {"eval_datasets": table, "max_retries": 0, **scripted(quoting).as_model}


def test_no_shareable_file_of_a_run_or_a_comparison_holds_the_data(command, private, tmp_path):
    told = {"system_prompt": "CANARY", "extra_body": '{"guide": ["CANARY"], "top_k": 5}'}
    a = command(**private, **told, restricted=True, stress="rotate_options")
    assert leaks(a.output) == []
    assert "Incomplete: 7 of 8 rows were scored." in (a.output / "table.md").read_text()
    assert list(a.metrics("own")["breakdowns"]["canaryward"]) == ["CANARY0", "CANARY1"]
    assert "CANARY" in a.text

    write_private(private["eval_datasets"], gold="CANARY femur")
    b = command(**private, output_path=tmp_path / "open")
    assert "report.html" in leaks(b.output)
    both = command("compare", b.output, a.output, output_path=tmp_path / "both")
    assert leaks(both.output) == []
    warnings = read(both.output / "comparison.json")["own"]["warnings"]
    assert any("5 items are not paired" in warning for warning in warnings)


@pytest.mark.slow
def test_no_place_in_a_table_reaches_a_shareable_file(command, scripted, tmp_path):
    (home := tmp_path / "CANARYfolder").mkdir()
    forms = [
        {"options": {"A": "CANARYleft", "B": "CANARYright"}, "answer": "A"},
        {"answer": "yes"},
        {"answer": "CANARY spleen"},
    ]
    with (home / "own.jsonl").open("w") as table:
        for n in range(13):
            if n < 12:
                Image.new("L", (8, 8), n).save(home / f"CANARY{n}.png")
            row = {"id": f"CANARY{n}", "question": f"Bed {n}: CANARY?", "group": f"CANARY{n % 5}"}
            row |= {"image": [f"CANARY{n}.png", "CANARY0.png"], "CANARYward": f"CANARY{n % 2}"}
            print(json.dumps(row | forms[n % 3]), file=table)

    def quoting(usual, errors):
        def answer(call):
            statuses = [
                status for bed, status in errors.items() if b"Bed %d:" % bed in call.content
            ]
            if statuses:
                return refusal(statuses[0], "CANARY tripped the content filter", code="CANARY")
            return completion(usual, reasoning_content="CANARY")

        return scripted(answer)

    judge = quoting("CANARY is close.\nVERDICT: CORRECT", {2: 500, 5: 500})
    settings = {"eval_datasets": home / "own.jsonl", "restricted": True, "skip_missing": True}
    settings |= {"use_llm_judge": True, "judge_model": "j", "judge_base_url": judge.url}
    settings |= {"stress": "no_image", "max_image_num": 1, "test_times": 2, "max_retries": 0}
    outputs = [
        command(**settings, **quoting(*script).as_model, output_path=tmp_path / name).output
        for name, script in {"a": ("CANARY", {0: 400}), "b": ("A. CANARYleft", {1: 500})}.items()
    ]
    rows = read(outputs[0] / "own/results.json")
    assert {row["status"] for row in rows} == {"ok", "unparsed", "rejected", "judge_failed"}
    assert any("CANARY is close" in json.dumps(row) for row in rows)
    for output in [*outputs, command("compare", *outputs, output_path=tmp_path / "both").output]:
        assert leaks(output) == leaks(output, WEBP_IN_BASE64) == []


def test_a_kinds_own_text_is_shared_only_where_it_says_so(command, tmp_path):
    (loader := tmp_path / "notes.py").write_text(KIND)
    a, b = (
        command(eval_datasets=loader, model_name="TestModel", output_path=tmp_path / name)
        for name in "ab"
    )
    assert leaks(a.output) == []
    report = (a.output / "report.html").read_text("utf-8")
    assert "<li>3 fell</li>" in report
    assert "A note that may quote the restricted data [left out]." in report
    assert "short" in report
    assert "read twice" in (a.output / "methods.md").read_text()

    compared = {"output_path": tmp_path / "both", "loaders": loader}
    both = command("compare", a.output, b.output, **compared, report_restricted=True).output
    assert leaks(both) == ["report.html"]
    assert read(both / "restricted_ids.json") == ["CANARY"]
    assert read(both / "restricted_comparison.json")["Notes"]["ids"] == ["CANARY"]
    command("compare", a.output, b.output, **compared)
    files = filter(Path.is_file, both.rglob("*"))
    assert [file.name for file in files if b"CANARY" in file.read_bytes()] == []
    assert "Falls" in (both / "table.md").read_text()


def test_a_restricted_kind_that_counts_on_no_judge_gets_none(command, scripted, tmp_path):
    (loader := tmp_path / "notes.py").write_text(KIND)
    (table := tmp_path / "open.csv").write_text("question,answer\nWhich organ?,liver\n")
    judge = scripted(lambda call: completion("VERDICT: CORRECT"))
    flags = {"use_llm_judge": True, "judge_model": "j", "judge_base_url": judge.url}
    assert command(eval_datasets=f"{loader},{table}", model_name="TestModel", **flags).code == 0
    assert [b"CANARY" in call.content for call in judge.calls] == [False]


def test_a_folder_stays_restricted(command, private, tmp_path):
    command(**private, restricted=True)
    again = command(**private, restricted=False)
    assert "has held restricted data" in again.text
    assert not (again.output / "own/earlier").exists()

    renamed = write_private(tmp_path / "renamed.csv", gold="CANARY liver")
    command(eval_datasets=f"{renamed},MedQA", datasets_path="demo", model_name="TestModel")
    assert leaks(again.output) == []
    assert not read(again.output / "MedQA_USMLE-demo/run.json")["benchmark"]["restricted"]

    judge = {"judge_model": "j", "judge_base_url": ELSEWHERE["base_url"]}
    for words, model in [((), ELSEWHERE), (("audit",), judge)]:
        refused = command(*words, eval_datasets=renamed, dry_run=True, **model)
        assert (refused.code, "--send_restricted_data" in refused.text) == (2, True)
    assert command(eval_datasets="MedQA", datasets_path="demo", dry_run=True, **ELSEWHERE).code == 0


def test_a_restricted_loader_does_not_restrict_its_neighbours(command, tmp_path):
    (loader := tmp_path / "notes.py").write_text(KIND)
    command(eval_datasets=loader, model_name="TestModel")
    table = write_questions(tmp_path / "quiz.csv", 2)
    assert command(eval_datasets=table, dry_run=True, **ELSEWHERE).code == 0


def test_older_results_lose_the_data_before_the_first_call(command, private):
    command(**private, stress="rotate_options")
    output = command(**private, limit=7).output
    assert {"report.html", "table.md"} <= set(leaks(output))
    seen = []

    def interrupted(request):
        seen.append(leaks(output))
        return

    with pytest.raises(TypeError):
        medgauge.evaluate(
            private["eval_datasets"], model=interrupted, restricted=True, output_path=output
        )
    assert seen[0] == []
    assert command(eval_datasets=private["eval_datasets"], dry_run=True, **ELSEWHERE).code == 2


def test_a_released_folder_remembers_by_its_earlier_result(command, tmp_path):
    output = shutil.copytree(releases()[0] / "run", tmp_path / "out")
    twin = shutil.copytree(output, tmp_path / "twin")
    earlier = shutil.copytree(twin / "ward", output / "ward/earlier/1")
    run = read(earlier / "run.json")
    run["benchmark"]["restricted"] = run["settings"]["restricted"] = True
    (earlier / "run.json").write_text(json.dumps(run))

    both = command("compare", output / "ward", twin / "ward", output_path=tmp_path / "both").output
    assert leaks(both, "bladder sac") == []
    command(eval_datasets="MedQA", datasets_path="demo", model_name="TestModel")
    assert leaks(output, "bladder sac") == []
    assert command(eval_datasets=releases()[0] / "ward.csv", dry_run=True, **ELSEWHERE).code == 2


def test_an_import_into_a_restricted_folder_stays_restricted(command, tmp_path):
    row = {"question": "CANARY?", "options": {"A": "CANARY", "B": "no"}, "answer_idx": "B"}
    (saved := tmp_path / "old/MedQA_USMLE").mkdir(parents=True)
    (saved / "results.json").write_text(json.dumps([row | {"answer": "B", "response": "B"}]))
    run = command(eval_datasets="MedQA", datasets_path="demo", model_name="TestModel", restricted=1)
    assert command("import", saved.parent, output_path=run.output).code == 0
    assert run.score("MedQA_USMLE") == 1
    assert leaks(run.output) == []


def test_evaluate_returns_the_whole_metrics_as_plain_data(tmp_path):
    table = write_private(tmp_path / "own.csv")
    settings = {"model_name": "TestModel", "restricted": True, "output_path": tmp_path / "out"}
    metrics = medgauge.evaluate(table, limit=7, **settings)["own"]
    assert "canaryward" in metrics["breakdowns"]
    assert {type(text) for text in metrics["warnings"] + metrics["notes"]} == {str}
