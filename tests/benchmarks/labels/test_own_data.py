"""A hospital's sheet and a folder of classes, with a model or a classifier's file."""

import json
import math

import numpy as np
import pytest
from PIL import Image

import medgauge
from medgauge.benchmarks import Reply
from medgauge.utils.errors import MedgaugeError
from tests.support import Run, read

EDEMA = ["1", "0", "1.0", "no", "", "-1", "TRUE", "0"]
GOLDS = [1, 0, 1, 0, None, None, 1, 0]
MASS = [0, 0, 1, 1, 0, 1, 0, 0]
SCORES = [0.9, 0.6, 0.4, 0.1, 0.9, 0.1, 0.7, 0.2]


def write(file, header, rows):
    file.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return file


def draw(file, shade):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (8, 8), shade).save(file)


def number(request):
    return request.images[0].load().getpixel((0, 0))[0]


@pytest.fixture
def sheet(tmp_path):
    for n in range(8):
        draw(tmp_path / f"films/{n}.png", n)
    rows = [(f"films/{n}.png", n // 2, 30 + 8 * n, n % 2, EDEMA[n], MASS[n], 0) for n in range(8)]
    return write(tmp_path / "ward.csv", "Path,Patient ID,Age,Sex,Edema,Lung mass,Hernia", rows)


@pytest.fixture
def ask(tmp_path):
    def run(data, model=None, **settings):
        medgauge.evaluate(str(data), model=model, output_path=tmp_path / "out", **settings)
        return Run(0, "", tmp_path / "out")

    return run


@pytest.fixture
def given(command, sheet, tmp_path):
    def run(header="image,prob_Edema", values=SCORES, **settings):
        rows = [(f"films/{n}.png", value) for n, value in enumerate(values)]
        file = write(tmp_path / "model.csv", header, rows)
        return command(eval_datasets=sheet, responses=file, **{"labels": "edema"} | settings)

    return run


def values(scores):
    return {name: score["value"] for name, score in scores.items()}


def perfect(request):
    golds = GOLDS if "Edema" in request.text else MASS if "mass" in request.text else [0] * 8
    if request.continuations:
        return Reply("", loglikelihoods=[-3.0, -1.0][:: -1 if golds[number(request)] else 1])
    return "Yes, there is." if golds[number(request)] else "No."


def test_a_sheet_runs_with_no_question_and_no_column_named(ask, sheet):
    run = ask(sheet, perfect, labels="Edema,lung_mass,Hernia", bands="age=60")
    metrics, rows = run.metrics("ward"), run.rows("ward")
    names = ["macro_f1", "sensitivity", "specificity", "ppv", "npv"]
    assert list(values(metrics["scores"]).items()) == [(name, 1) for name in names]
    assert metrics["labels"]["Edema"] == {"positive": 3, "negative": 3, "left_out": 2}
    assert set(values(metrics["breakdowns"]["label"]["Hernia"]).values()) == {None}
    assert list(metrics["breakdowns"]["age"]) == ["<60", ">=60"]
    assert [row["group"] for row in rows] == [*"00112233"]
    assert [len(row["transcript"]) for row in rows] == [3, 3, 3, 3, 2, 2, 3, 3]
    assert "Hernia" in " ".join(metrics["notes"])
    again = ask(sheet, perfect, labels="Edema")
    assert [row["id"] for row in again.rows("ward")] == [row["id"] for row in rows]


def test_kind_labels_finds_the_findings_and_an_empty_reply_earns_nothing(ask, sheet):
    metrics = ask(sheet, lambda request: "", kind="labels").metrics("ward")
    assert list(metrics["labels"]) == ["Edema", "Lung mass", "Hernia"]
    assert set(values(metrics["scores"]).values()) == {0}
    assert metrics["counts"]["unparsed"] == 8


def test_log_likelihoods_give_scores_and_curves(ask, sheet):
    run = ask(
        sheet, perfect, labels="Edema", scoring="loglikelihood", question="At {Age}: {label}?"
    )
    row = run.rows("ward")[0]
    assert row["label_scores"] == {"Edema": pytest.approx(1 / (1 + math.exp(-2)))}
    assert "At 30: Edema?" in row["prompt"]
    assert next(iter(values(run.metrics("ward")["scores"]).items())) == ("macro_auroc", 1)
    curve = read(run.output / "ward/report_tables.json")[1]["chart"]["points"]
    assert curve == [[0, 0], [0, 1], [1, 1]]
    assert "ROC curve of Edema" in (run.output / "report.html").read_text()


def test_a_stress_test_takes_the_headline_of_a_function_that_scores(ask, sheet):
    def classifier(request):
        return Reply("", scores={"yes": SCORES[number(request)]})

    run = ask(sheet, classifier, labels="Edema", stress="blur", reasoning=True)
    assert run.score("ward", "macro_auroc") == pytest.approx(8 / 9)
    assert run.metrics("ward+blur")["stress"]["score"] == "macro_auroc"
    assert read(run.output / "ward/run.json")["kind"]["asks_to_reason"]


def test_a_classifiers_scores(given):
    scores = values(given().metrics("ward")["breakdowns"]["label"]["Edema"])
    thirds = dict.fromkeys(["f1", "sensitivity", "specificity", "ppv", "npv"], 2 / 3)
    assert scores == pytest.approx({"auroc": 8 / 9, "auprc": 11 / 12, **thirds})
    assert given(threshold=0.3).score("ward", "sensitivity") == 1


def test_logits_keep_their_auroc_and_get_a_warning(given):
    run = given(values=[10 * score - 5 for score in SCORES])
    assert run.score("ward", "macro_auroc") == pytest.approx(8 / 9)
    assert "--threshold" in " ".join(run.metrics("ward")["warnings"])


def test_decisions_get_no_auroc_and_a_blank_one_is_wrong(given):
    metrics = given("image,EDEMA", [1, 0, "yes", 0, "", 1, "", 0]).metrics("ward")
    assert next(iter(values(metrics["scores"]).items())) == ("macro_f1", 0.8)
    assert metrics["counts"]["unparsed"] == 1


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"header": "image,no_edema"}, "none for Edema"),
        ({"header": "image,lymphedema"}, "none for Edema"),
        ({"header": "image,true_Edema,prob_Edema", "values": ["1,0.5"] * 8}, "both 'true_Edema'"),
        ({"values": ["high"] * 8}, "row 2: prob_Edema is 'high'"),
        ({"values": [1, 0, -1, 0] * 2}, "holds -1"),
        ({"values": [*SCORES[:7], -1]}, "holds -1"),
        ({"values": SCORES[:7]}, "lacks 1 of the 8"),
        ({"values": [*SCORES, 0.5]}, "no item has: films/8.png"),
        ({"labels": "Edma"}, "Did you mean Edema?"),
        ({"labels": "Age"}, "Age is '30'. Write 1, 0"),
        ({"question": "Is it {Edema}?"}, "would show the model the answer"),
    ],
)
def test_bad_input_is_refused(given, settings, said):
    run = given(**settings)
    assert run.code == 2
    assert said in " ".join(run.text.split())


def test_exported_items_score_as_in_a_direct_run(command, ask, sheet, tmp_path):
    labels, reply = "Edema,Lung mass", "Edema: yes\nLung mass: no"
    lines = (
        command("export", eval_datasets=sheet, labels=labels).output / "ward/items.jsonl"
    ).read_text()
    assert "films" not in lines
    answers = [{"id": json.loads(line)["id"], "response": reply} for line in lines.splitlines()]
    (tmp_path / "said.json").write_text(json.dumps(answers))
    rows = ask(sheet, labels=labels, responses=tmp_path / "said.json").rows("ward")
    assert rows == ask(sheet, lambda _: reply, labels=labels, labels_at_once=True).rows("ward")
    assert rows[0]["decisions"] == {"Edema": 1, "Lung mass": 0}


@pytest.mark.parametrize("restricted", [False, True])
def test_compare_tests_each_label(command, given, tmp_path, restricted):
    runs = [
        given(values=scores, output_path=tmp_path / name, restricted=restricted).output
        for name, scores in {"a": SCORES, "b": [1 - score for score in SCORES]}.items()
    ]
    assert command("compare", *runs, output_path=tmp_path / "both").code == 0
    section = read(tmp_path / "both/comparison.json")["ward"]
    assert len(section["pairs"]) == 7
    assert section["pairs"][0]["difference"] == pytest.approx(7 / 9)
    shared = [*(tmp_path / "both").rglob("*.*"), runs[0] / "report.html", runs[0] / "methods.md"]
    assert any(b"Edema" in file.read_bytes() for file in shared) != restricted
    if not restricted:
        tests = section["breakdowns"]["label"]["Edema"]
        assert [test["p"] for test in tests] == [pair["p"] for pair in section["pairs"]]


def test_a_sheet_with_nothing_to_show_is_refused(ask, tmp_path):
    table = write(tmp_path / "notes.csv", "note,fall", [("Fell.", 1), ("Slept.", 0)])
    with pytest.raises(medgauge.MedgaugeError, match="nothing to show"):
        ask(table, lambda _: "yes", labels="fall")
    run = ask(table, lambda r: str("Fell.\nIs fall" in r.text), labels="fall", question="{note}")
    assert run.score("notes", "macro_f1") == 1


def test_a_column_of_classes_or_of_lists(ask, sheet, tmp_path):
    rows = [(f"films/{n}.png", name) for n, name in enumerate(["mild", "Mild", "none", "mild"])]
    run = ask(write(sheet, "image,label", rows), lambda _: "A", kind="labels")
    assert values(run.metrics("ward")["scores"]) == pytest.approx(
        {"accuracy": 3 / 4, "balanced_accuracy": 1 / 2, "macro_f1": 3 / 7}
    )
    rows = [(f"films/{n}.png", name) for n, name in enumerate(["a|b", "b", "No Finding", ""])]
    run = ask(write(sheet, "image,answer", rows), lambda _: "yes", kind="labels")
    golds = [list(row["gold"].values()) for row in run.rows("ward")]
    assert golds == [[1, 1], [0, 1], [0, 0], [None, None]]


@pytest.fixture
def folder(tmp_path):
    for n in range(8):
        draw(tmp_path / f"skin/{['benign', 'malignant'][n // 4]}/{n % 4}.png", n)
    (tmp_path / "skin/benign/.DS_Store").write_text("")
    return tmp_path / "skin"


def test_a_folder_of_classes_gives_no_class_away(command, ask, folder):
    run = ask(folder, lambda request: "AB"[number(request) // 4])
    assert set(values(run.metrics("skin")["scores"]).values()) == {1}
    golds = [row["answer"] for row in run.rows("skin")]
    assert sorted(golds) != golds != sorted(golds, reverse=True)
    lines = (command("export", eval_datasets=folder).output / "skin/items.jsonl").read_text()
    assert lines.count("benign") == lines.count("malignant") == 8


def test_one_column_scores_two_classes(ask, folder, tmp_path):
    rows = [(f"{['benign', 'malignant'][n // 4]}/{n % 4}.png", n / 10) for n in range(8)]
    run = ask(folder, responses=write(tmp_path / "m.csv", "file,p_malignant", rows))
    assert (run.score("skin"), run.score("skin", "macro_auroc")) == (6 / 8, 1)


def test_more_classes_than_letters_are_asked_by_name(ask, tmp_path):
    for n in range(27):
        draw(tmp_path / f"many/type_{n}/x.png", n)
    assert ask(tmp_path / "many", lambda r: f"Type {number(r)}.").score("many") == 1
    with pytest.raises(medgauge.MedgaugeError, match="loglikelihood_text"):
        ask(tmp_path / "many", lambda r: "", scoring="loglikelihood")


def test_a_folder_of_splits_or_of_one_class_is_refused(command, folder):
    assert "a subfolder of images" in " ".join(
        command(eval_datasets=folder / "benign", model_name="TestModel").text.split()
    )
    (folder / "benign").rename(folder / "test")
    assert "holds splits" in " ".join(
        command(eval_datasets=folder, model_name="TestModel").text.split()
    )


def test_a_first_row_that_names_a_label_is_no_header(ask, sheet):
    write(sheet, "image,mass,diagnosis", [("films/0.png", 1, "mass"), ("films/1.png", 0, "none")])
    assert ask(sheet, lambda _: "yes", labels="mass").metrics("ward")["rows"] == 2


def test_a_sheet_of_volumes(ask, tmp_path):
    for n in range(2):
        np.save(tmp_path / f"{n}.npy", np.arange(96, dtype="uint8").reshape(6, 4, 4) + n)
    table = write(tmp_path / "ct.csv", "scan,bleed", [("0.npy", 0), ("1.npy", 1)])
    run = ask(table, lambda request: "yes", labels="bleed", slices=3)
    assert [row["prompt"].count("<image>") for row in run.rows("ct")] == [3, 3]
    assert run.score("ct", "sensitivity") == 1


@pytest.mark.parametrize("at_once", [False, True])
def test_a_base_model_is_asked_in_plain_text(ask, sheet, at_once):
    run = ask(
        sheet, model_name="TestModel", labels="Hernia", chat_template=False, labels_at_once=at_once
    )
    assert run.rows("ward")[0]["prompt"].endswith("\nAnswer:")


def _subgroups(command, tmp_path, rows, **settings):
    """rows: the sex, two golds and two scores."""
    named = [(f"{n}.png", *row) for n, row in enumerate(rows)]
    sheet = write(tmp_path / "ward.csv", "image,sex,a,b", [row[:4] for row in named])
    scores = write(tmp_path / "model.csv", "image,a,b", [(row[0], *row[4:]) for row in named])
    return command(eval_datasets=sheet, responses=scores, **settings)


def test_a_subgroup_that_lacks_a_finding_shows_no_gap(command, tmp_path):
    women = [("F", n % 2, n // 2 % 2, 0.1 + 0.8 * (n % 2), n % 7 / 7) for n in range(80)]
    men = [("M", n % 2, 0, 0.1 + 0.8 * (n % 2), n % 7 / 7) for n in range(80)]
    metrics = _subgroups(command, tmp_path, women + men, labels="a,b").metrics("ward")
    assert metrics["gaps"] == {}
    assert "in no test of a gap: sex M." in " ".join(metrics["notes"])


def test_a_gap_in_sensitivity_is_found_where_the_aurocs_agree(command, tmp_path):
    rows = [
        (sex, n % 2, 0, 0.1 + step * (n % 2), 0)
        for sex, step in (("F", 0.2), ("M", 0.8))
        for n in range(80)
    ]
    run = _subgroups(command, tmp_path, rows, labels="a")
    gap = run.metrics("ward")["gaps"]["sex"]
    assert (gap["difference"], gap["further"]["sensitivity"]["difference"]) == (0, 1)
    assert "sensitivity differs by 1.000 between the best part, M" in " ".join(run.text.split())
    table = (run.output / "ward/subgroups.csv").read_text().splitlines()
    assert ",worst," in next(line for line in table if line.startswith("sex,F,sensitivity"))


@pytest.mark.parametrize("first", ["", "Unnamed: 0", "id"])
def test_a_classifiers_row_numbers_are_not_taken_for_ids(command, tmp_path, first):
    rows = [(n, f"{n}.png", n % 2) for n in range(8)]
    sheet = write(tmp_path / "ward.csv", "id,image,edema", rows)
    rows = [(7 - n, f"{n}.png", 0.2 + 0.6 * (n % 2)) for n in range(8)]
    file = write(tmp_path / "model.csv", f"{first},image,edema", rows)
    run = command(eval_datasets=sheet, labels="edema", responses=file)
    if first == "id":
        assert (run.code, "another item's image" in " ".join(run.text.split())) == (2, True)
    else:
        assert run.score("ward", "macro_auroc") == 1


@pytest.mark.parametrize("cell", ["films\\{}.png", "./films/{}.png", "films/{}.png;films/side.png"])
def test_a_classifier_may_copy_the_sheets_own_cells(command, tmp_path, cell):
    sheet = write(tmp_path / "ward.csv", "image,a", [(cell.format(n), n % 2) for n in range(4)])
    rows = [(cell.format(n), 0.2 + 0.6 * (n % 2)) for n in range(4)]
    file = write(tmp_path / "model.csv", "image,a", rows)
    run = command(eval_datasets=sheet, labels="a", responses=file)
    assert run.score("ward", "macro_auroc") == 1


def test_the_gold_none_is_neither_absent_nor_unknown(ask, sheet):
    rows = [(f"films/{n}.png", gold) for n, gold in enumerate(["yes", "no", "None"])]
    with pytest.raises(MedgaugeError, match="Write 0 if it is absent"):
        ask(write(sheet, "image,edema", rows), perfect, kind="labels")


def test_repeated_films_and_a_second_grouping_are_mentioned(ask, sheet):
    rows = [(f"films/{n % 6}.png", n % 6, "ICU" if n < 4 else "ER", n % 2) for n in range(8)]
    run = ask(write(sheet, "image,patient,group,Edema", rows), perfect, labels="Edema")
    said = " ".join(run.metrics("ward")["warnings"])
    assert "2 image(s) have several rows" in said
    assert "each `group` as one patient. If rows share a 'patient'" in said


def test_two_numbers_for_each_patient_are_one_grouping(ask, sheet):
    rows = [(f"films/{n}.png", n // 2, f"m{n // 2}", n % 2) for n in range(4)]
    run = ask(write(sheet, "image,Patient ID,MRN,Edema", rows), perfect, labels="Edema")
    assert [row["group"] for row in run.rows("ward")] == [*"0011"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "header", "gold"),
    [("boxes", "x1,y1,x2,y2", "1,1,5,5"), ("report", "report", "The lungs are clear.")],
)
def test_boxes_and_reports_know_the_same_headers(ask, sheet, kind, header, gold):
    rows = [(f"films/{n}.png", n // 2, gold) for n in range(4)]
    run = ask(write(sheet, f"Path,MRN,{header}", rows), lambda _: "No.", kind=kind, question="Say.")
    assert [row["group"] for row in run.rows("ward")] == [*"0011"]


def test_findings_may_be_listed_with_commas_and_chosen(ask, sheet):
    cells = ['"Mass, Edema"', "Mass", "Edema", "normal"]
    write(sheet, "image,Finding Labels", [(f"films/{n}.png", c) for n, c in enumerate(cells)])
    assert list(ask(sheet, perfect, kind="labels").metrics("ward")["labels"]) == ["Edema", "Mass"]
    golds = [row["gold"] for row in ask(sheet, perfect, labels="mass").rows("ward")]
    assert golds == [{"Mass": gold} for gold in (1, 1, 0, 0)]


def test_a_comma_may_be_part_of_a_class(ask, sheet):
    cells = ['"Nevus, blue"', "Nevus", "Melanoma"]
    write(sheet, "image,class", [(f"films/{n}.png", cell) for n, cell in enumerate(cells)])
    labels = ask(sheet, lambda _: "A", kind="labels").metrics("ward")["labels"]
    assert list(labels) == ["Melanoma", "Nevus", "Nevus, blue"]


@pytest.mark.parametrize(("inner", "groups"), [("images", {""}), ("P{}", {"P0", "P1"})])
def test_one_inner_folder_for_all_is_no_patient(ask, tmp_path, inner, groups):
    for n in range(4):
        draw(tmp_path / f"skin/{'ab'[n // 2]}/{inner.format(n % 2)}/{n}.png", n)
    rows = ask(tmp_path / "skin", lambda _: "A").rows("skin")
    assert {row["group"] or "" for row in rows} == groups


def test_a_stress_test_that_fails_leaves_the_report(command, sheet, tmp_path):
    model = tmp_path / "net.py"
    model.write_text(
        "from medgauge.benchmarks import Reply\n"
        "def generate(request):\n"
        "    return Reply('', scores={'yes': request.images[0].load().getpixel((0, 0))[0] / 8})\n"
    )
    run = command(eval_datasets=sheet, labels="Edema", model_name=model, stress="no_image")
    assert not run.metrics("ward+no_image")["complete"]
    assert "ROC curve of Edema" in (run.output / "report.html").read_text()
