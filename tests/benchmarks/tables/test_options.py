"""Options and answers, wherever and however a table writes them."""

import time

import pytest

from medgauge.utils.errors import DataError
from tests.benchmarks.tables import ORGANS, choice

LISTINGS = [
    "A. Liver\nB. Pancreas\nC. Spleen",
    "a) Liver\nb) Pancreas\n\nc) Spleen",
    "(A) Liver\n(B) Pancreas\n(C) Spleen",
    "A Liver\nB Pancreas\nC Spleen",
    "A.Liver\nB.Pancreas\nC.Spleen",
    "- A: Liver\n- B: Pancreas\n- C: Spleen",
    "Ａ．Liver\nＢ．Pancreas\nＣ．Spleen",
    "A. Liver   B. Pancreas\nC. Spleen",
    "(A) Liver (B) Pancreas (C) Spleen",
    "（A）Liver（B）Pancreas（C）Spleen",
    "A. Liver B. Pancreas C. Spleen",
    "A) Liver; B) Pancreas; C) Spleen",
]


def open_row(question, answer):
    return {"question": question, "answer": answer}


@pytest.mark.parametrize("listing", LISTINGS)
def test_labelled_options_in_the_question_or_in_one_cell(load, listing):
    rows = [open_row(f"Which?\n{listing}", answer) for answer in ("B", "B. Pancreas", "pancreas")]
    samples = [*load(rows), *load([choice("b", listing)])]
    assert [(x.question, x.options, x.answer) for x in samples] == [("Which?", ORGANS, "B")] * 4


@pytest.mark.parametrize(
    ("listing", "answer"),
    [
        ("1. Liver\n2. Pancreas\n3. Spleen", "2. Pancreas"),
        ("①Liver ②Pancreas ③Spleen", "Pancreas"),
        ("А) Liver\nБ) Pancreas\nВ) Spleen", "Б"),
        ("א. Liver\nב. Pancreas\nג. Spleen", "ב"),
        (LISTINGS[0], "The answer is B."),
    ],
)
def test_labels_of_other_alphabets(load, listing, answer):
    for row in (open_row(f"Which?\n{listing}", answer), choice(answer, listing)):
        [sample] = load([row])
        assert (sample.options, sample.answer) == (ORGANS, "B")


@pytest.mark.parametrize(
    ("question", "stem", "last"),
    [
        ("Which?\nA. x\nB. y\nGive the letter.", "Which?\nGive the letter.", "y"),
        ("Which?\nA. x\nB. y\nAnswer:", "Which?", "y"),
        ("Which?\nA. x\nB. A wound that\nbleeds", "Which?", "A wound that\nbleeds"),
        ("A man coughs.\nA. x\nB. Vitamin C. Twice", "A man coughs.", "Vitamin C. Twice"),
        ("Which? A. X B. Infection with C. difficile", "Which?", "Infection with C. difficile"),
        ("Which?\n1. p\n2. q\nA. 1 only\nB. 1 and 2", "Which?\n1. p\n2. q", "1 and 2"),
    ],
)
def test_what_surrounds_the_options_is_kept(load, question, stem, last):
    [sample] = load([open_row(question, "A")])
    assert (sample.question, list(sample.options), sample.options["B"]) == (stem, ["A", "B"], last)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Name:\na) the organ\nb) the vessel", "liver, portal vein"),
        ("How many are true?\n1. Bile is green\n2. Blood is red\n3. Bone is soft", "2"),
        ("Put in order:\nA. Close\nB. Cut\nC. Wash", "C, B, A"),
        ("Compare (A) and (B). Which bone differs?", "femur"),
        ("She takes:\n1. Aspirin\n2. Warfarin\n3. Iron\nWhich raises the INR?", "Warfarin"),
        ("On arrival\nA: Clear\nB: Fast\nC: Weak pulse\nWhat comes first?", "fluids"),
    ],
)
def test_labelled_lines_that_are_no_options(load, question, answer):
    [sample] = load([open_row(question, answer)])
    assert (sample.question, sample.form) == (question, "open")


@pytest.mark.parametrize(
    ("question", "answer", "message"),
    [
        (f"Which?\n{LISTINGS[0]}", "Pancrease", "options seem to be inside the question"),
        ("Which?\nA. Liver\nB. Pancreas\nD. Spleen", "B. Pancreas", "no options were found"),
        ("Compare (A) and (B). Which is broken?", "A", "no options were found"),
    ],
)
def test_unreadable_options_in_the_question_stop_the_run(load, question, answer, message):
    with pytest.raises(DataError, match=f"{message}.*--columns options="):
        load([open_row(question, answer)])
    assert load([open_row(question, answer)], options="")[0].question == question


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"option1": "Liver", "option2": "Pancreas", "option3": "Spleen"}, "option2"),
        ({"0": "Liver", "1": "Pancreas", "2": "Spleen"}, 1),
        ([{"text": text, "no": n} for n, text in enumerate(ORGANS.values(), 1)], "2"),
        ([{"key": key, "value": text} for key, text in ORGANS.items()], "B"),
        ({"text": list(ORGANS.values()), "label": list(ORGANS)}, "B"),
        ("Liver\nPancreas\nSpleen", "B"),
    ],
)
def test_options_under_the_tables_own_labels(load, options, answer):
    [sample] = load([choice(answer, options)])
    assert (sample.options, sample.answer) == (ORGANS, "B")


@pytest.mark.parametrize(
    ("answers", "golds"), [([0, 1], "A B"), ([3, 1], "C A"), ([[0, 2], 1], "AC B")]
)
def test_numbers_count_the_options_where_their_range_shows_from_where(load, caplog, answers, golds):
    assert [x.answer for x in load([choice(answer) for answer in answers])] == golds.split()
    assert "the answers count the options" in caplog.text


@pytest.mark.parametrize("answers", [[1, 2], [0, 3]])
def test_numbers_whose_start_is_not_shown_stop_the_run(load, answers):
    with pytest.raises(DataError, match="from 0 or from 1"):
        load([choice(answer) for answer in answers])


def test_an_answer_may_name_or_number_its_options_column(load):
    columns = {"A": "Option 1", "B": "Option 2", "C": "Option 3"}
    for answer in ("option 2", "2"):
        text = f"question,Option 1,Option 2,Option 3,answer\nWhich?,x,y,z,{answer}\n"
        assert load(text, **columns)[0].answer == "B"


@pytest.mark.parametrize("answers", [[["a"], ["b", "c"]], ["A, C", "(B)"], ["AC", "BC"], [0, 2]])
def test_options_under_any_header_are_asked_for(load, answers):
    rows = [open_row(f"Which {answer}?", answer) | {"Auswahl": ORGANS} for answer in answers]
    with pytest.raises(DataError, match="--columns options=Auswahl"):
        load(rows)
    assert [sample.options for sample in load(rows, options="Auswahl")] == [ORGANS] * 2


@pytest.mark.parametrize(
    "pair", [(True, False), ("TRUE", "False"), (1, 0), ("Y", "n"), ("T", "F"), ("WAHR", "FALSCH")]
)
def test_booleans_and_their_codes_are_yes_and_no(load, pair):
    samples = load([open_row("Blut ist rot.", pair[0]), open_row("Galle ist blau.", pair[1])])
    assert [(x.form, x.answer) for x in samples] == [("yesno", "yes"), ("yesno", "no")]


def test_counts_and_letters_are_no_booleans(load):
    counts = [open_row("How many masses are there?", 1), open_row("有几个结节？", 0)]
    assert [sample.answer for sample in load(counts)] == ["1", "0"]
    mixed = {"Is the sex M or F?": "F", "Men have the chromosome": "Y", "Is it big?": "Y"}
    rows = [open_row(*pair) for pair in {**mixed, "Where?": "lung"}.items()]
    assert [sample.answer for sample in load(rows)] == ["F", "Y", "yes", "lung"]


@pytest.mark.parametrize("piece", ["A. x\n", "(A) (B) ", " ", "is ", "<img>", "\n"])
def test_a_long_question_is_read_in_linear_time(load, piece):
    start = time.process_time()
    load([open_row(f"Q{piece * 20_000}?", "1")])
    assert time.process_time() - start < 2


def test_a_gold_in_answer_tags(load):
    rows = [
        choice("<think>Not A.</think> <answer> B </answer>"),
        open_row("Red?", "<answer>no</answer>"),
    ]
    assert [sample.answer for sample in load(rows)] == ["B", "no"]


def test_a_third_answer_beside_yes_and_no_is_mentioned(load, caplog):
    load([open_row(f"Is {n} so?", x) for n, x in enumerate(["Yes", "no", "maybe", "Maybe."])])
    assert "The third is 'maybe'" in caplog.text
