"""Columns that the model does not get, and --question, which gives them to it."""

import re
import shlex

import pytest

import medgauge
from medgauge.utils.errors import DataError
from tests.benchmarks.tables import choice, picture, widths
from tests.utils.tables.test_tables import workbook

NOTES = (
    "No,Clinic Letter,Question,Answer\n"
    "1,A woman of 54 weighs 81 kg and is 180 cm tall.,What is the BMI?,25\n"
    "2,A man of 31 weighs 80 kg and is 200 cm tall.,What is the BMI?,20\n"
)


def test_questions_that_need_a_column_stop_the_run_with_a_flag_that_works(command, tmp_path):
    (table := tmp_path / "notes.csv").write_text(NOTES)
    run = {"eval_datasets": table, "model_name": "TestModel", "dry_run": True}
    refused = command(**run)
    assert (refused.code, "'Clinic Letter'" in refused.text) == (2, True)
    use, decline = (shlex.split(x) for x in re.findall(r"--question '.*?'", refused.text))
    assert "180 cm tall.\n\nWhat is the BMI?" in command(*use, **run).text
    declined = command(*decline, **run)
    assert (declined.code, "180 cm" in declined.text) == (0, False)


@pytest.mark.parametrize(
    "cell",
    [
        "A man of 50 has chest pain.",
        "五十岁男性，胸痛两小时。",
        ["Short.", "He has had pain in the chest for an hour."],
        {"findings": {"chest": "There are crackles over both lung bases."}},
    ],
)
def test_prose_under_any_header_is_named(load, caplog, cell):
    load([choice("A", Befund=cell), choice("A", Befund=None)])
    assert r"'Befund'. If it belongs to the question, add --question '{Befund}\n\n{q" in caplog.text


def test_the_warning_stays_with_the_result_and_never_offers_an_explanation(command, tmp_path):
    table = tmp_path / "t.csv"
    table.write_text("question,answer,Explanation\nWhere?,lung,It is the lung that holds air.\n")
    warnings = command(eval_datasets=table, model_name="TestModel").metrics("t")["warnings"]
    [warning] = [each for each in warnings if "'Explanation'" in each]
    assert "{Explanation}" not in warning


def test_labels_and_copies_are_no_prose(load, caplog):
    long = "An injury of the left lobe of the liver"
    rows = [choice("A", [long, "No"], text=long, topic="Ear, nose and throat surgery")] * 2
    load([*rows, choice("A", topic="Skin")])
    assert not caplog.text


def test_short_columns_that_decide_the_answer_are_named(load, caplog):
    load("question,kg,answer\nWhat is the dose?,10,150 mg\nWhat is the dose?,20,300 mg\n")
    assert "They differ in 'kg'" in caplog.text


def test_a_template_takes_any_cell_and_keeps_other_braces(load):
    row = {"Age (y)": 7, "Signs": ["Cough {x}", "Fever"], "Labs": {"CRP": 9}, "answer": "flu"}
    [sample] = load([row], r'Aged {age (y)}.\n{signs} {Labs} {{Labs}} \boxed{} {"a": 1}')
    assert sample.question == 'Aged 7.\nCough {x}\nFever CRP: 9 {Labs} \\boxed{} {"a": 1}'


def test_one_question_serves_a_table_of_images(load, tmp_path):
    for width in (3, 4):
        (tmp_path / f"{width}.png").write_bytes(picture(width))
    text = "front,side,answer\n3.png,4.png,1\n4.png,,0\n"
    with pytest.raises(DataError, match=r"--columns image=front\+side"):
        load(text, "Is there a mass?")
    samples = load(text, "Is there a mass?", image="front+side")
    assert [(x.answer, widths(x.images)) for x in samples] == [("yes", [3, 4]), ("no", [4])]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{Clinic Leter}", "Did you mean Clinic Letter"),
        ("{Question} {answer}", "show the model the answer"),
    ],
)
def test_a_bad_template_is_refused(load, template, message):
    with pytest.raises(DataError, match=message):
        load(NOTES, template)


def test_cells_that_were_merged_before_an_export_are_mentioned(load, caplog):
    load("case,question,answer,group\nA fall.,Where?,hip,P1\n,Side?,left,\n", "{case} {question}")
    assert [f"{name!r} is blank in 1 of 2" in caplog.text for name in ("case", "group")] == [1, 1]


def test_all_the_fixes_come_in_one_flag(load):
    with pytest.raises(DataError, match=r"flag: --columns id=n,question=problem,options=choices$"):
        load([{"n": 1, "problem": "Which?", "choices": ["x", "y"], "answer": "A"}], id="n")


def test_of_several_columns_of_prose_only_the_likeliest_case_is_offered(load, caplog):
    texts = {"Digest": "A man with pain in the chest", "Note": "A man of 50 has pain in the chest."}
    load([choice("A", **texts, response="It is the liver, as one can see from all of the above.")])
    assert r"'Digest', 'Note', 'response'. If one belongs" in caplog.text
    assert r"--question '{Note}\n\n{question}'" in caplog.text


def test_a_file_without_a_header_is_told_so(load):
    with pytest.raises(DataError, match="seems to have no header"):
        load("Which organ makes insulin?,Liver,Pancreas,B\nWhich makes bile?,Liver,Skin,A\n")


def test_question_and_sheet_are_keys_of_a_config_file_and_arguments(tmp_path):
    book = workbook([["About"]])
    for line in (["Case", "answer"], ["A fall.", "hip"]):
        (book["2024"] if "2024" in book else book.create_sheet("2024")).append(line)
    book.save(table := tmp_path / "t.xlsx")
    (config := tmp_path / "run.yaml").write_text("sheet: 2024\nquestion: '{Case} Where?'\n")
    for n, given in enumerate([{"config": config}, {"sheet": 2024, "question": "{Case} Where?"}]):
        medgauge.evaluate(table, model_name="TestModel", output_path=tmp_path / str(n), **given)
        assert "A fall. Where?" in (tmp_path / f"{n}/t/results.json").read_text()


@pytest.mark.parametrize(
    ("kind", "code", "said"),
    [("Short", 0, "1 items"), ("choice", 2, "no options"), ("shrot", 2, "Did you mean short")],
)
def test_kind_settles_what_a_table_asks(command, tmp_path, kind, code, said):
    (table := tmp_path / "t.csv").write_text("question,answer\nWhich blood group?,A\n")
    run = command(eval_datasets=table, model_name="TestModel", dry_run=True, kind=kind)
    assert (run.code, said in run.text) == (code, True), run.text
