import asyncio
import datetime
import json
import subprocess
import sys
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.kinds.questions.free_text import OPEN_SCORES
from medgauge.benchmarks.tables.table import OwnTable, TableOptions
from medgauge.utils.errors import DataError, SettingsError
from medgauge.utils.types import Reply
from tests.benchmarks.tables import ORGANS, choice, prompt_of, samples_of

BLOOD = ["O", "A", "AB", "B"]


def test_an_option_that_looks_missing_is_asked_and_scored(table):
    quiz = table("question,A,B,C,D,answer\nHow many?,None,One,Two,,A\n")
    [sample] = samples_of(quiz)
    assert quiz.name == "quiz"
    assert "A. None\nB. One\nC. Two\nReply" in prompt_of(quiz, sample)
    assert asyncio.run(quiz.score(sample, [Reply("A")], None)).correct


@pytest.mark.parametrize(
    "header",
    [
        "question,A,B,C,answer",
        " QUESTION ,a,b,c, Answer",
        "Question:,Option A,option_b,OPTION-C,Answer:",
        "question,Choice A,(B),Ｃ,answer",
    ],
)
def test_headers_in_any_case_or_spacing(load, header):
    [sample] = load(f"{header}\nWhich?,Liver,Pancreas,Spleen,B\n")
    assert (sample.question, sample.options, sample.answer) == ("Which?", ORGANS, "B")


def test_other_headers_are_mapped(load):
    text = "Frage,eins,zwei,answer,Gold\nWas?,x,y,unused,b\n"
    [sample] = load(text, question="frage", answer="Gold", A="eins", b="zwei")
    assert (sample.question, sample.options, sample.answer) == ("Was?", {"A": "x", "B": "y"}, "B")
    assert load("Q,A\nWhere?,lung\n", question="Q", answer="A")[0].form == "open"


def test_missing_columns_are_named_once_with_the_fix(load):
    with pytest.raises(DataError) as refusal:
        load("Frage,Gold\na,b\nc,d\n")
    assert str(refusal.value).count("--columns question=HEADER,answer=HEADER") == 1
    assert "'Frage', 'Gold'" in str(refusal.value)
    with pytest.raises(DataError, match=r"no column 'Golt'.*Did you mean Gold"):
        load("question,Gold\na,b\n", answer="Golt")
    with pytest.raises(SettingsError, match="Ours goes first"):
        load("Frage,answer\na,b\n", Frage="question")


@pytest.mark.parametrize(
    ("written", "gold"),
    [
        *((x, "B") for x in ("b", "(B)", "B.", "B)", "Ｂ", "Option B", "B. Pancreas", "pancreas")),
        *((x, "AC") for x in ("AC", "A,C", "c; a", "A and C", "A、C", ["A", "C"], "['A', 'C']")),
        (["Spleen"], "C"),
    ],
)
def test_ways_to_write_an_answer(load, written, gold):
    assert load([choice(written)])[0].answer == gold


@pytest.mark.parametrize(
    ("options", "answers", "gold"),
    [
        (BLOOD, ["AB", "O"], "C"),
        (BLOOD, ["AB", "A,C", "D"], "AB"),
        (BLOOD, ["A", "O"], "B"),
        (BLOOD, ["A", "C"], "A"),
        (BLOOD, ["C. AB"], "C"),
        (BLOOD, ["(A), (B)"], "AB"),
        (["MI", "PE", "DVT", "CAD"], ["CAD"], "D"),
        (["B. cereus", "E. coli"], ["B. cereus"], "A"),
        (["2", "1", "many"], ["1", "many"], "B"),
        (["50", "5"], [5], "B"),
        (["mM", "Mm"], ["Mm"], "B"),
    ],
)
def test_the_row_or_the_other_rows_settle_an_answer(load, options, answers, gold):
    assert load([choice(answer, options) for answer in answers])[0].answer == gold


@pytest.mark.parametrize(
    ("options", "answers", "message"),
    [
        (BLOOD, ["AB"], "ambiguous.*'C. AB'"),
        (BLOOD, ["AB", "C"], "ambiguous"),
        (BLOOD, ["AB", "O", "A,C"], "ambiguous"),
        (ORGANS, [1], "from 0 or from 1"),
        (ORGANS, ["0", "B"], "from 0 or from 1"),
        (["2", "1", "3"], ["1", "2"], "from 0 or from 1, or the text of option B"),
        (ORGANS, ["B. Liver"], "neither the letter nor the text"),
        (ORGANS, ["D"], "neither the letter nor the text"),
        (ORGANS, ["CA", "Liver"], "no option's text"),
        (["same", "same"], ["same"], "text of A and B"),
        (ORGANS, [""], "blank"),
    ],
)
def test_an_answer_is_never_guessed(load, options, answers, message):
    with pytest.raises(DataError, match=message):
        load([choice(answer, options) for answer in answers])


@pytest.mark.parametrize(
    "options",
    [
        list(ORGANS.values()),
        json.dumps(ORGANS),
        repr(list(ORGANS.values())),
        {f"option_{letter.lower()}": text for letter, text in ORGANS.items()},
        ["A. Liver", "B) Pancreas", "C:Spleen"],
        [*ORGANS.values(), None, float("nan")],
    ],
)
def test_ways_to_write_options(load, options):
    assert load([choice("A", options)])[0].options == ORGANS


def test_species_keep_their_initials(load):
    species = ["A. baumannii", "B. cereus", "C. difficile"]
    assert list(load([choice("B", species)])[0].options.values()) == species


@pytest.mark.parametrize("options", ["x|y", "['x' 'y']", {"1": "x", "2": "y"}, [["x"], ["y"]], []])
def test_unreadable_options_never_make_an_open_question(load, options):
    with pytest.raises(DataError, match="option"):
        load([choice("A", options), choice("B")])


def test_numbers_and_booleans_are_their_text(load):
    [sample] = load([choice(False, [True, False, 0, 2.5], id=0)])
    assert sample.options == {"A": "true", "B": "false", "C": "0", "D": "2.5"}
    assert (sample.answer, sample.id) == ("B", "0")


def test_a_prompt_gives_away_neither_its_gold_nor_another_column(table):
    quiz = table([choice("A", hint="one"), choice("AC", hint="two"), choice("B", hint="one")])
    samples = samples_of(quiz)
    assert {sample.form for sample in samples} == {"multi"}
    assert len({prompt_of(quiz, sample) for sample in samples}) == 1


def test_forms_and_headline_scores(table):
    mixed = table([choice("A"), choice("Yes", None), choice("left lung", None)])
    assert [sample.form for sample in samples_of(mixed)] == ["choice", "yesno", "open"]
    assert list(mixed.metrics()) == ["accuracy", "closed_accuracy", *OPEN_SCORES]
    samples_of(choices := table([choice("A")]))
    assert list(choices.metrics()) == ["accuracy"]


def test_breakdowns_are_the_columns_with_few_values(load):
    areas = ["Lung", "Heart", "lung.", "Lung", ""]
    rows = [choice("A", note=f"n{n}", site="x", group=n // 2) for n in range(len(areas))]
    samples = load([row | {"Body Area": area} for row, area in zip(rows, areas, strict=True)])
    lung = {"body_area": "Lung"}
    assert [sample.tags for sample in samples] == [lung, {"body_area": "Heart"}, lung, lung, {}]
    assert [sample.group for sample in samples] == list("00112")


@pytest.mark.parametrize(
    ("question", "language"),
    [("HbA1c反映什么？", "zh"), ("What does the term 气 mean?", "en"), ("肝臓はどれか", "en")],
)
def test_a_chinese_table_is_asked_in_chinese(load, question, language):
    assert load([choice("A", question=question)])[0].language == language


@pytest.mark.parametrize(
    ("extra", "fix"),
    [
        ({"choices": ["lung", "liver"]}, "options=choices"),
        ({"opb": "lung", "opa": "liver"}, "A=opa,B=opb"),
        ({"Option 1": "lung", "Option 2": "liver"}, "A=Option 1,B=Option 2"),
        ({"A": "lung", "B": "liver", "D": "skin"}, "C=D"),
        ({"Auswahl": ["lung", "liver"]}, "among the values of 'Auswahl'"),
        ({"answer": "B"}, "every answer is a letter"),
        ({"images": "scan"}, "image=images"),
        ({"image_path": "scan"}, "image=image_path"),
        ({"Bild": "scan.PNG"}, "image=Bild"),
        ({"image": "a.png", "image_2": "b.png"}, "further image"),
        ({"Answer": "liver"}, "one name"),
    ],
)
def test_a_near_miss_is_not_dropped(load, extra, fix):
    with pytest.raises(DataError, match=fix):
        load([{"question": "Where?", "answer": "lung", **extra}])


def test_options_under_any_headers_are_noticed_but_a_copy_of_the_answer_is_not(load):
    with pytest.raises(DataError, match="among the values of 'eins', 'zwei'"):
        load("question,eins,zwei,answer\nq,x,y,x\nr,v,w,w\n")
    assert len(load("question,answer,raw\nq,x,x\nr,w,w\n")) == 2


def test_a_near_miss_can_be_declined(load):
    [sample] = load("question,answer,image_id\nBlood group?,B,7\n", image="", options="")
    assert (sample.form, sample.images) == ("open", ())


def test_unused_context_and_patients_are_mentioned(load, caplog):
    load([choice("A", context="A man of 50", patient_id=1)])
    assert "does not get the column 'context'" in caplog.text
    assert "--columns group=patient_id" in caplog.text


def test_images_lie_beside_the_table_or_in_it(load, tmp_path):
    for name, width in (("a.png", 3), ("b.png", 5)):
        Image.new("RGB", (width, 2)).save(tmp_path / name)
    for cell in ("a.png; b.png", ["a.png", "b.png"], "['a.png', 'b.png']"):
        assert [x.size() for x in load([choice("A", image=cell)])[0].images] == [(3, 2), (5, 2)]
    with pytest.raises(DataError, match="outside"):
        load([choice("A", image="../a.png")])
    picture = {"bytes": (tmp_path / "b.png").read_bytes(), "path": "b.png"}
    pq.write_table(pa.Table.from_pylist([choice("A", image=picture)]), tmp_path / "t.parquet")
    assert samples_of(OwnTable(tmp_path / "t.parquet", Options()))[0].images[0].size() == (5, 2)


def test_an_excel_date_is_refused_only_where_it_is_used(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer", "seen"])
    book.active.append(["How many days?", "two", datetime.date(2024, 1, 2)])
    book.save(path := tmp_path / "t.xlsx")
    assert samples_of(OwnTable(path, TableOptions()))[0].answer == "two"
    with pytest.raises(DataError, match="into a date"):
        samples_of(OwnTable(path, TableOptions(columns={"answer": "seen"})))


def test_the_command_reports_all_row_problems_together(table, tmp_path):
    quiz = table("Frage,A,B,answer\n,x,y,A\nq,x,y,\nr,x,y,A\ns,x,y,1\n")
    flags = ["--eval_datasets", quiz.path, "--columns", "question=Frage", "--dry_run"]
    flags += ["--model_name", "TestModel", "--output_path", tmp_path / "out"]
    run = subprocess.run([sys.executable, "-m", "medgauge", *flags], capture_output=True, text=True)
    assert run.returncode == 2
    assert [f"row {n}:" in run.stderr for n in (2, 3, 4, 5)] == [True, True, False, True]


CELLS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text("ABab01 ,.;()[]{}'\"ß", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("AB1"), inner),
    max_leaves=4,
)
ROW = st.fixed_dictionaries(
    {"question": st.just("Which?"), "answer": CELLS},
    optional=dict.fromkeys(["options", "A", "B", "image", "id", "topic"], CELLS),
)


@settings(derandomize=True, database=None, max_examples=150, deadline=5000)
@given(rows=st.lists(ROW, max_size=3))
def test_any_table_gives_scorable_samples_or_a_data_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(rows))
    with suppress(DataError):
        for sample in samples_of(OwnTable(path, TableOptions())):
            assert not sample.options or set(sample.answer) <= set(sample.options)


def test_real_answers_given_as_text_match_their_published_letters(real_data):
    medqa = OwnTable(real_data / "MedQA_USMLE/phrases_no_exclude_test.jsonl", Options())
    bullets = OwnTable(
        real_data / "Medbullets_op5/medbullets_op5.csv",
        TableOptions(columns={letter: f"op{letter}" for letter in "abcde"}),
    )
    for table in (medqa, bullets):
        assert [x.answer for x in samples_of(table)] == [row["answer_idx"] for row in table.rows()]


PUBLISHED = {
    "HEAD-QA/test_HEAD.json": ("question=qtext,answer=ra,options=answers,image=", "ra", 1),
    "MedMCQA/dev.json": ("answer=cop,A=opa,B=opb,C=opc,D=opd", "cop", 1),
    "MMLU-Pro/data/test-00000-of-00001.parquet": ({}, "answer_index", 0),
}


@pytest.mark.slow
@pytest.mark.parametrize("file", PUBLISHED)
def test_real_files_are_read_untouched(real_data, file):
    columns, position, first = PUBLISHED[file]
    table = OwnTable(real_data / file, TableOptions(columns=columns))
    golds = [chr(ord("A") + int(row[position]) - first) for row in table.rows()]
    assert [sample.answer for sample in samples_of(table)] == golds
