"""report.html as a file: what it holds, what it leaves out, and what its failure costs."""

import base64
import gzip
import html
import io
import json
import re
from dataclasses import replace

import PIL.Image
import pytest

import medgauge
from medgauge.render import html as report
from medgauge.render.html import choosing, items, page, thumbnails
from medgauge.results.reading import read_result
from medgauge.results.rows import Rows
from medgauge.results.writing import save
from medgauge.utils.errors import CallFailed, ImageError
from medgauge.utils.media import FileImage
from medgauge.utils.types import Reply
from tests.support import read, write_questions


def source(output):
    return (output / "report.html").read_text(encoding="utf-8")


def visible(output):
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", source(output), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def embedded(output):
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', source(output))[1])
    for listed in data["benchmarks"]:
        if isinstance(listed["items"], str):
            listed["items"] = json.loads(gzip.decompress(base64.b64decode(listed["items"])))
        listed["items"].sort(key=lambda card: card["place"])
    return data


def first_reply(output):
    blocks = embedded(output)["benchmarks"][0]["items"][0]["replies"][0]["blocks"]
    return {block["label"]: block["text"] for block in blocks}


def number(request):
    return int(re.search(r"Item (\d+)", request.text)[1])


def write_scans(folder, count):
    lines = ["id,image,question,answer"]
    for n in range(count):
        PIL.Image.new("RGB", (900, 600), (n * 20, 0, 0)).save(folder / f"{n}.png")
        lines.append(f"s{n},{n}.png,Item {n} is red?,yes")
    (folder / "scans.csv").write_text("\n".join(lines))
    return folder / "scans.csv"


def test_it_covers_earlier_commands_and_passes_over_a_damaged_folder(command, tmp_path):
    for name in ("first", "second", "third"):
        table = write_questions(tmp_path / f"{name}.csv", 4)
        output = command(eval_datasets=table, model_name="TestModel").output
    assert [listed["name"] for listed in embedded(output)["benchmarks"]] == [
        "first",
        "second",
        "third",
    ]
    (output / "second/results.json").write_text("[{")
    report.write_run_report(output)
    assert [listed["name"] for listed in embedded(output)["benchmarks"]] == ["first", "third"]
    assert "second It is left out, since its files are not whole" in visible(output)


def test_an_incomplete_score_says_so_and_failed_rows_stay_out_of_the_confusion(tmp_path):
    def model(request):
        if number(request) >= 6:
            raise CallFailed("the service is down")
        return "No idea." if number(request) == 1 else Reply("A", prompt_tokens=300)

    medgauge.evaluate(write_questions(tmp_path / "q.csv", 10), model=model, output_path=tmp_path)
    text = visible(tmp_path)
    assert (
        "scores 33.3% in accuracy, 9.7% to 70.0%. That is not shown to beat the majority baseline "
        "of 33.3%. incomplete: 6 of 10 scored 16% unparsed Read 2 warnings"
    ) in text
    assert "Incomplete: 6 of 10 rows were scored" in text
    assert "5 ok 1 unparsed 4 failed Tokens: 1,500 in" in text
    assert "A B C D none A. w 2 0 0 0 0 B. x 1 0 0 0 1 C. y 1 0 0 0 0 D. z 1 0 0 0 0" in text
    assert "Scores were computed with medgauge" in text
    assert embedded(tmp_path)["benchmarks"][0]["totals"] == {
        "right": 2,
        "wrong": 4,
        "unparsed": 1,
        "failed": 4,
    }


@pytest.mark.parametrize("name", ["VQA_RAD", "MedSPOT", "MILU"])
def test_a_run_in_which_every_call_failed_has_a_report(tmp_path, name):
    def model(request):
        raise CallFailed("the service is down")

    medgauge.evaluate(name, model=model, datasets_path="demo", output_path=tmp_path)
    assert "demo incomplete: 0 of" in visible(tmp_path)
    assert "the service is down" in json.dumps(embedded(tmp_path)["benchmarks"])


def test_a_stress_test_has_its_sentence_and_its_own_pictures(command):
    run = command(
        eval_datasets="VQA_RAD", datasets_path="demo", model_name="TestModel", stress="blur"
    )
    sentence = run.metrics("VQA_RAD-demo+blur")["stress"]["sentence"]
    assert f"0.0% of answers flipped 6 {sentence}" in visible(run.output)
    data = embedded(run.output)
    plain, blurred = (data["pictures"][s["items"][0]["pictures"][0]] for s in data["benchmarks"])
    assert plain != blurred


def test_a_long_reply_keeps_its_start_and_its_end(tmp_path):
    reply = "Start. " + "Hm. " * 10_000 + "The answer is A"
    table = write_questions(tmp_path / "q.csv", 1)
    medgauge.evaluate(table, model=lambda request: reply, output_path=tmp_path)
    kept = first_reply(tmp_path)["Raw reply"]
    assert re.fullmatch(r"Start\..*34,022 characters left out.*The answer is A", kept, re.S)


@pytest.mark.slow
def test_a_large_run_is_capped_with_a_share_of_each_status(tmp_path):
    table = write_questions(tmp_path / "q.csv", 2)
    medgauge.evaluate(table, model=lambda request: "A", output_path=tmp_path)
    small = read_result(tmp_path / "q")
    rows = [small.records[n % 2] | {"id": f"q{n}"} for n in range(20_000)]
    for row in rows[-3:]:
        row |= {"status": "truncated", "correct": False, "prediction": None}
    save(replace(small, rows=Rows(rows)))
    report.write_run_report(tmp_path)
    (listed,) = embedded(tmp_path)["benchmarks"]
    outcomes = [card["replies"][0]["outcome"] for card in listed["items"]]
    assert (len(outcomes), listed["total"]) == (choosing.MOST_ITEMS, 20_000)
    assert outcomes.count("truncated") == 3
    assert abs(outcomes.count("right") - outcomes.count("wrong")) <= 1


def test_a_loader_may_give_our_keys_another_meaning(tmp_path):
    (tmp_path / "own.py").write_text(
        """
from dataclasses import replace
from medgauge.benchmarks import MultipleChoice, Sample

class Own(MultipleChoice):
    name = "Own"
    rows = lambda self: [{}]
    sample = lambda self, row: Sample("Which?", options=["w", "x"], answer="A")

    async def score(self, sample, replies, judge):
        outcome = await super().score(sample, replies, judge)
        keys = {"steps": ["think"], "criteria": 3, "slide_text": "a", "view": "PA", "transcript": 1}
        return replace(outcome, details=outcome.details | keys)
"""
    )
    medgauge.evaluate(tmp_path / "own.py", model=lambda request: "A", output_path=tmp_path / "out")
    assert read(tmp_path / "out/Own/results.json")[0]["transcript"] == 1
    assert first_reply(tmp_path / "out")["Answer read"] == "A. w"


def test_thumbnails_are_small_capped_repeatable_and_made_once(command, tmp_path, monkeypatch):
    monkeypatch.setattr(thumbnails, "MOST_PICTURES", 3)
    settings = {"eval_datasets": write_scans(tmp_path, 8), "model_name": "TestModel"}
    outputs = [command(**settings, output_path=tmp_path / name).output for name in "ab"]
    first, second = (read(output / "scans/thumbnails.json") for output in outputs)
    assert first == second
    assert len(first["pictures"]) == 3
    for name, (key,) in first["items"].items():
        picture = PIL.Image.open(io.BytesIO(base64.b64decode(first["pictures"][key])))
        assert picture.size == (768, 512)
        assert picture.getpixel((9, 9))[0] == pytest.approx(20 * int(name[1:]), abs=4)
    cards = embedded(outputs[0])["benchmarks"][0]["items"]
    assert sum(not card["pictures"] for card in cards) == 5
    beside = [outputs[0] / file for card in cards for file in card["originals"]]
    assert [PIL.Image.open(file).size for file in beside] == [(900, 600)] * 3

    monkeypatch.setattr(thumbnails, "_webp", None)
    command(**settings, output_path=outputs[0])
    assert read(outputs[0] / "scans/thumbnails.json") == first


def test_a_page_keeps_within_its_room(command, tmp_path, monkeypatch):
    monkeypatch.setattr(items, "PICTURE_BYTES", 3000)
    monkeypatch.setattr(items, "TEXT_BYTES", 1)
    output = command(eval_datasets=write_scans(tmp_path, 13), model_name="TestModel").output
    data = embedded(output)
    assert 0 < sum(map(len, data["pictures"].values())) <= 3000
    assert len(data["benchmarks"][0]["items"]) == items.FEWEST_ITEMS


def test_an_image_that_does_not_decode_costs_only_its_thumbnail(tmp_path):
    table = write_scans(tmp_path, 3)
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:200])
    with pytest.raises(ImageError):
        FileImage(tmp_path / "1.png").load()
    scores = medgauge.evaluate(table, model=lambda request: "yes", output_path=tmp_path / "out")
    assert scores["scans"]["complete"]
    cards = embedded(tmp_path / "out")["benchmarks"][0]["items"]
    assert [card["id"] for card in cards if card["pictures"] == [None]] == ["s1"]


def test_a_failure_of_the_report_costs_no_score_and_leaves_no_stale_page(
    command, tmp_path, monkeypatch
):
    settings = {"eval_datasets": write_scans(tmp_path, 2), "model_name": "TestModel"}
    assert (command(**settings).output / "report.html").exists()

    def fail(*args):
        raise RuntimeError("out of order")

    monkeypatch.setattr(thumbnails, "make", fail)
    monkeypatch.setattr(page, "item_list", fail)
    run = command(**settings, limit=1)
    assert (run.code, run.metrics("scans")["rows"]) == (0, 1)
    assert run.text.count("The scores are not affected") == 2
    assert not (run.output / "report.html").exists()


def run_private(tmp_path, name, gold="SECRETgold", **settings):
    """Each text that comes from the data holds the word SECRET."""

    def model(request):
        if number(request) == 0:
            raise CallFailed("cannot take: SECRETcause")
        return Reply("SECRETreply", reasoning="SECRETthought", notes=["cut SECRETnote"])

    PIL.Image.new("RGB", (20, 20)).save(tmp_path / "SECRETscan.png")
    lines = ["id,image,question,answer,ward,group,A,B"]
    for n in range(8):
        answer, options = ("A", "SECRETyes,SECRETno") if n > 5 else (gold, ",")
        tags = f"SECRETward{n % 2},SECRETpatient{n}"
        lines.append(f"SECRET{n},SECRETscan.png,Item {n} SECRETasks?,{answer},{tags},{options}")
    (tmp_path / "own.csv").write_text("\n".join(lines))
    medgauge.evaluate(
        tmp_path / "own.csv",
        model=model,
        system_prompt="SECRETsystem",
        output_path=tmp_path / name,
        **settings,
    )
    return tmp_path / name


def test_restricted_data_is_in_the_file_only_when_asked_for(tmp_path):
    output = run_private(tmp_path, "out", restricted=True)
    assert "secret" not in source(output).lower()
    assert "Incomplete: 7 of 8 rows were scored" in visible(output)
    assert "The data is restricted" in visible(output)
    assert not (output / "own/thumbnails.json").exists()

    run_private(tmp_path, "out", restricted=True, report_restricted=True)
    for what in ("cause", "reply", "thought", "note", "scan", "ward", "asks", "gold", "system"):
        assert f"SECRET{what}" in source(output)
    assert embedded(output)["pictures"]
    assert "This file holds restricted data" in visible(output)

    medgauge.evaluate("MedQA", model_name="TestModel", datasets_path="demo", output_path=output)
    assert "secret" not in source(output).lower()
    assert not embedded(output)["pictures"]


def test_one_restricted_run_restricts_a_comparison(command, tmp_path):
    a = run_private(tmp_path, "a")
    b = run_private(tmp_path, "b", gold="SECRETother", restricted=True)
    output = command("compare", a, b, output_path=tmp_path / "both").output
    assert "secret" not in source(output).lower()
    assert "5 items are not paired" in visible(output)
    command("compare", a, b, output_path=output, report_restricted=True)
    assert "gold differs: SECRET1" in visible(output)
    assert command("compare", a, b, output_path=output, report_restricted="perhaps").code == 2


def test_imported_runs_have_reports_and_their_comparison_shows_agreement(
    command, real_data, tmp_path
):
    lecture = next(real_data.glob("MILU/**/Lecture 9"))
    runs = sorted(command("import", lecture, output_path=tmp_path / "runs").output.iterdir())
    assert [len(embedded(run)["benchmarks"]) for run in runs] == [1] * 4
    output = command("compare", *runs, output_path=tmp_path / "all").output
    figures = read(output / "comparison.json")["MILU"]["paper"]["lectures"]["9"]
    assert "{concept_jaccard:.3f} {triple_f1:.3f} Means".format(**figures) in visible(output)
