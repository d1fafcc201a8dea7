"""--kind text and --kind report."""

import json
import sys

import pytest
from rouge_score.rouge_scorer import RougeScorer

import medgauge
from medgauge import MedgaugeError
from medgauge.benchmarks import Reply, ReportTable, TextTable
from medgauge.benchmarks.demo.drawing import scan
from medgauge.metrics.scoring.report_overlap import overlap
from medgauge.metrics.scoring.rouge import NAMES
from medgauge.planning.discovery import catalogue
from medgauge.utils.errors import SettingsError
from tests.benchmarks.clinical.written import scored, write_csv
from tests.support import read

HEADER = ["id", "question", "answer"]
NOTE = "[Summary] The patient's knee hurts at 37.5°.\nShe rests; it helps."


def run(table, model, **settings):
    output = table.with_name("out")
    (metrics,) = medgauge.evaluate(str(table), model=model, output_path=output, **settings).values()
    return metrics, read(output / table.stem / "results.json")


def test_english_texts_get_rouge_scores_own_figures(tmp_path):
    table = write_csv(tmp_path / "notes.csv", HEADER, ["a", "Sum up.", NOTE])
    reply = "It helps when she rests.\nHer knee (膝) hurts."
    due = RougeScorer(list(NAMES.values())).score(NOTE, reply)
    scores, rows, _ = scored(table, {"a": f"<think>knee</think>{reply}"}, tmp_path, kind="text")
    assert scores == {ours: due[theirs].fmeasure for ours, theirs in NAMES.items()}
    assert rows["a"]["prompt"] == "Sum up."


@pytest.mark.parametrize(
    ("reference", "reply"),
    [("膝盖疼痛。", "膝盖肿胀"), ("Колено болит", "колено опухло"), ("Große Höhle", "große Hülle")],
)
def test_words_of_other_scripts_count(tmp_path, reference, reply):
    table = write_csv(tmp_path / "notes.csv", HEADER, ["a", "Sum up.", reference])
    scores, _, metrics = scored(table, {"a": reply}, tmp_path, kind="text")
    assert scores["rouge_1"] == 0.5
    assert "every script" in metrics["notes"][0]


def test_a_cut_text_is_scored_as_far_as_it_got_but_cut_thinking_is_not(tmp_path):
    table = write_csv(tmp_path / "notes.csv", HEADER, ["a", "One.", NOTE], ["b", "Two.", NOTE])
    texts = {"a": "The knee", "b": "Okay, so the knee hurts"}
    metrics, rows = run(table, lambda r: Reply(texts[r.id], finish="length"), kind="text")
    found = [(row["status"], row["scores"]["rouge_1"] > 0) for row in rows]
    assert found == [("ok", True), ("truncated", False)]
    assert any("1 of 2 replies were cut" in warning for warning in metrics["warnings"])


def test_a_chat_keeps_its_earlier_turns_and_its_last_reply_is_the_reference(tmp_path):
    turns = [("system", "Be brief."), ("user", "Sum up."), ("assistant", "Knee pain.")]
    table = tmp_path / "chats.jsonl"
    table.write_text(json.dumps({"messages": [{"role": r, "content": c} for r, c in turns]}))
    _, (row,) = run(table, lambda request: f"{len(request.messages)} knee", kind="text")
    assert (row["answer"], row["response"]) == ("Knee pain.", "2 knee")


def test_a_base_model_gets_a_cue_and_stops_at_its_next_question(tmp_path):
    table = write_csv(tmp_path / "notes.csv", HEADER, ["a", "Sum up.", NOTE])
    asked = []
    run(table, lambda request: asked.append(request) or "Pain.", kind="text", chat_template=False)
    assert asked[0].text.endswith("Question: Sum up.\nAnswer:")
    assert ("\nQuestion:" in asked[0].stop, "\n" in asked[0].stop) == (True, False)


def test_a_reference_without_a_word_is_refused(tmp_path):
    table = write_csv(tmp_path / "notes.csv", HEADER, ["a", "Sum up.", "-"])
    with pytest.raises(MedgaugeError, match="row 2: the reference text '-' has no word"):
        run(table, str, kind="text")


def test_clinical_metrics_make_a_table_of_texts_one_of_reports():
    reader = catalogue().reader
    assert reader(".csv", {"kind": "text"}) is TextTable
    assert reader(".csv", {"kind": "text", "clinical_metrics": "radgraph"}) is ReportTable


@pytest.fixture
def sheet(tmp_path):
    def write(header, *texts):
        rows = []
        for n, cells in enumerate(texts):
            (tmp_path / f"{n}.png").write_bytes(scan() + bytes(n))
            rows.append([f"{n}.png", *cells])
        return write_csv(tmp_path / "films.csv", ["image", *header], *rows)

    return write


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "cells", "asked", "reference", "kept"),
    [
        (["answer"], ["FINDINGS: Clear lungs."], "two", "Clear lungs.", "Clear. No edema."),
        (["Report"], ["Clear lungs."], "two", "Clear lungs.", "Clear. No edema."),
        (
            ["Findings", "Impression"],
            ["Clear.", "Well."],
            "two",
            "Clear. Well.",
            "Clear. No edema.",
        ),
        (["Findings"], ["Clear lungs."], "one", "Clear lungs.", "Clear."),
    ],
)
def test_a_sheet_of_reports_needs_no_question(sheet, header, cells, asked, reference, kept):
    table = sheet(header, cells, ["A mass."] * len(cells))
    reply = "Findings: Clear.\nImpression: No edema."
    metrics, (row, _) = run(table, lambda request: reply, kind="report")
    assert row["scores"].items() >= overlap(kept, reference).items()
    assert f"report for this study. Give {asked} section" in row["prompt"]
    assert row["images"] == ["0.png"]
    assert {"rouge_l", "bleu_4", "meteor", "cider"} < metrics["scores"].keys()


@pytest.mark.slow
def test_findings_may_be_the_input_and_the_impression_the_reference(sheet):
    table = sheet(["Findings", "Impression"], ["A round shadow.", "A mass."])
    metrics, (row,) = run(table, lambda _: "A mass.", kind="report", question="Sum up: {Findings}")
    assert row["prompt"].endswith("Sum up: A round shadow.")
    assert metrics["scores"]["rouge_l"]["value"] == 1


@pytest.mark.slow
def test_a_sheet_that_cannot_be_asked_or_scored_is_refused(sheet, tmp_path):
    with pytest.raises(MedgaugeError, match="there is no column answer"):
        run(sheet(["Befund"], ["Clear lungs."]), str, kind="report")
    with pytest.raises(MedgaugeError, match="not in Latin letters"):
        run(sheet(["report"], ["双肺清晰"]), str, kind="report")
    table = write_csv(tmp_path / "bare.csv", ["id", "report"], ["a", "Clear lungs."])
    with pytest.raises(MedgaugeError, match="neither an image nor a question"):
        run(table, str, kind="report")


@pytest.mark.slow
def test_an_unused_column_of_prose_is_named(sheet):
    table = sheet(["report", "Indication"], ["Clear.", "A cough for two weeks now."])
    metrics, _ = run(table, lambda _: "Clear.", kind="report")
    assert any("does not get the column 'Indication'" in each for each in metrics["warnings"])


def test_a_missing_scorer_stops_a_sheet_of_reports_before_any_call(sheet, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap.cider.cider", None)
    asked = []
    with pytest.raises(SettingsError, match=r"pip install .*pycocoevalcap"):
        run(sheet(["report"], ["Clear lungs."]), asked.append, kind="report")
    assert not asked
