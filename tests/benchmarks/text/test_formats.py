"""Every file format of the text benchmarks on made-up rows, and the real rows where present."""

import csv
import gzip
import json
from collections import Counter

import pytest

from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.packing import csv_bytes
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.text.cmb import KEY_FILE, TEST_FILE, VAL_FILE
from medgauge.planning.discovery import catalogue, choose
from medgauge.planning.loading import load
from medgauge.utils.errors import DataError, DataUnavailable
from tests.support import read
from tests.support.exams import put

STEM = 'Which one, of "these",\nis third?'
TEXTS = ["None", "1.10", "third, truly", "四"]
FOUR = dict(zip("ABCD", TEXTS, strict=True))
FIVE = FOUR | {"E": "fifth"}
PARQUET = "-00000-of-00001.parquet"


def loaded(entry, root):
    (choice,) = choose(entry, catalogue())
    return load(choice.make(Options(variant=choice.variant)), str(root), root)


def samples(tmp_path, entry, files):
    put(tmp_path / entry.partition(":")[0], files)
    return loaded(entry, tmp_path).samples


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def columns(options):
    return {f"op{letter.lower()}": text for letter, text in options.items()}


def pairs(options, letter="key", text="value"):
    return [{letter: key, text: value} for key, value in options.items()]


MEDMCQA = {"id": "m1", "question": STEM, **columns(FOUR), "subject_name": "Dental"}
PUBMED_OPTIONS = {"A": "yes", "B": "no", "C": "maybe"}
PUBMED_DATA = {"Question": STEM, "Context": ["One.", "Two."], "Options": PUBMED_OPTIONS}
PUBMED_HUB = {"id": "u", "data": PUBMED_DATA | {"Correct Option": "C", "Long Answer": "Leak."}}
PUBMED_AUTHORS = {"QUESTION": STEM, "CONTEXTS": ["One.", "Two."], "final_decision": "maybe"}
PUBMED_FILES = {
    "ori_pqal.json": {"1": PUBMED_AUTHORS | {"QUESTION": "Training?"}, "2": PUBMED_AUTHORS},
    "test_ground_truth.json": {"2": "maybe"},
}
LETTERED = {"question": STEM, "options": FOUR, "answer": TEXTS[2], "answer_idx": "C"}
OTHER = LETTERED | {"question": "Of another split?"}
BULLET_4 = {"link": "x", "question": STEM, **columns(FOUR), "answer_idx": "C"}
BULLET_5 = BULLET_4 | columns(FIVE)
XPERT = {
    "id": "x1",
    "question": f"{STEM}\nAnswer Choices: (A) None (B) 1.10",
    "medical_task": "Diagnosis",
    "body_system": "Skeletal",
    "question_type": "Reasoning",
}
XPERT_HUB = XPERT | {"options": FIVE, "label": "C", "images": ["b.png", "a.png"]}
XPERT_AUTHORS = XPERT | {
    "options": pairs(FIVE, "letter", "content"),
    "label": ["C"],
    "images": [{"image_path": "b.png"}, {"image_path": "a.png"}],
}
PICTURES = {"b.png": scan("square"), "a.png": scan("circle")}
IMAGES = {f"images/{name}": picture for name, picture in PICTURES.items()}
SUPER = {"uuid": "s1", "question": STEM, "options": TEXTS, "answer_letter": "C"}
SUPER |= {"discipline": "Medicine", "field": "Pharmacy", "difficulty": "hard"}
MMLU = {"question": STEM, "subject": "anatomy", "choices": TEXTS, "answer": 2}
MMLU_CSV = csv_bytes([[STEM, *TEXTS, "C"]])
CMB = {"exam_type": "甲", "exam_class": "乙", "question_type": "单项选择题", "id": 7}
CMB_TEST = [CMB | {"question": STEM, "option": FOUR | {"E": "", "F": None}}]
CMB_KEY = [CMB | {"id": 1, "answer": "A"}, CMB | {"answer": "C"}]
CMB_CONVERTED = [CMB | {"question": STEM, "option": pairs(FOUR), "answer": "C"}]
CMEXAM = {"Question": STEM, "Options": pairs(FIVE), "Answer": "C"}
CMEXAM_CSV = CMEXAM | {"Options": "\n".join(map(" ".join, FIVE.items())), "Difficulty level": "3"}
CMMLU = [{"": "0", "Question": STEM, **FOUR, "Answer": "C"}]
CMMLU_FILES = {"test/anatomy.csv": CMMLU, "test/law.csv": CMMLU, "dev/anatomy.csv": CMMLU}
CMMLU_CONVERTED = [{"task": t, "question": STEM, **FOUR, "answer": "C"} for t in ("anatomy", "law")]
MAINLAND = {
    "data_clean/questions/Mainland/4_options/test.jsonl": [LETTERED],
    "data_clean/questions/Mainland/4_options/train.jsonl": [OTHER],
    "data_clean/questions/Mainland/test.jsonl": [OTHER],
}

# For each benchmark, the same one item in every format, with rows beside it that must stay out.
FORMATS = {
    "MedMCQA": [
        {
            f"data/validation{PARQUET}": [MEDMCQA | {"cop": 2}],
            f"data/test{PARQUET}": [MEDMCQA | {"cop": -1}],
            "dev.json": lines(MEDMCQA | {"cop": 1}),
        },
        {"dev.json": lines(MEDMCQA | {"cop": 3})},
    ],
    "PubMedQA": [
        {f"data/{split}{PARQUET}": [PUBMED_HUB] for split in ("train", "validation", "test")},
        {"test.jsonl": [PUBMED_HUB], "train.jsonl": [PUBMED_HUB]},
        PUBMED_FILES,
        {f"data/{name}": content for name, content in PUBMED_FILES.items()},
    ],
    "Medbullets_op4": [
        {f"data/train{PARQUET}": [LETTERED], "train.jsonl": [LETTERED]},
        {"train.jsonl": [LETTERED]},
        {"any_name.json": [LETTERED], "dataset_infos.json": {}},
        {"medbullets/medbullets_op4.csv": [BULLET_4], "medbullets/medbullets_op5.csv": [BULLET_5]},
        {"medbullets_op4.json": {column: {"0": cell} for column, cell in BULLET_4.items()}},
    ],
    "Medbullets_op5": [
        {f"data/train{PARQUET}": [BULLET_5]},
        {"medbullets_op4.csv": [BULLET_4], "medbullets_op5.csv": [BULLET_5]},
        {"medbullets_op5.json": {column: {"0": cell} for column, cell in BULLET_5.items()}},
    ],
    "MedXpertQA-Text": [
        {"Text/test.jsonl": [XPERT_HUB], "Text/dev.jsonl": [XPERT_HUB], "MM/test.jsonl": [XPERT]},
        {"eval/data/medxpertqa/input/medxpertqa_text_input.jsonl": [XPERT_AUTHORS]},
        {"medxpertqa_sampled_text_input.jsonl.gz": gzip.compress(lines(XPERT_AUTHORS))},
    ],
    "MedXpertQA-MM": [
        {"MM/test.jsonl": [XPERT_HUB], "MM/dev.jsonl": [XPERT_HUB], "images.zip": IMAGES},
        {"MM/test.jsonl": [XPERT_HUB], "images.zip": PICTURES},
        {"MM/test.jsonl": [XPERT_HUB], **IMAGES},
        {"input/medxpertqa_mm_input.jsonl": [XPERT_AUTHORS], **IMAGES},
    ],
    "SuperGPQA": [{"SuperGPQA-all.jsonl": [SUPER, SUPER | {"discipline": "Science"}]}],
    "MMLU-medical": [
        {f"all/test{PARQUET}": [MMLU, MMLU | {"subject": "law"}], f"anatomy/test{PARQUET}": [MMLU]},
        {f"anatomy/test{PARQUET}": [MMLU], f"anatomy/dev{PARQUET}": [MMLU]},
        {"test/anatomy_test.csv": MMLU_CSV, "test/law_test.csv": MMLU_CSV},
        {"data.tar": {"data/test/anatomy_test.csv": MMLU_CSV, "data/val/law_val.csv": MMLU_CSV}},
    ],
    "MMLU-all": [
        {f"all/test{PARQUET}": [MMLU | {"subject": "law"}], f"all/dev{PARQUET}": [MMLU]},
        {"data/test/law_test.csv": MMLU_CSV, "data/test/._law_test.csv": b"\0"},
    ],
    "CMB": [
        {f"CMB-Exam/CMB-test/{TEST_FILE}": CMB_TEST, KEY_FILE: CMB_KEY},
        {
            "data/CMB.zip": {f"CMB/CMB-Exam/CMB-test/{TEST_FILE}": CMB_TEST},
            f"data/{KEY_FILE}": CMB_KEY,
        },
        {f"data/test{PARQUET}": CMB_CONVERTED},
        {"test.json": CMB_CONVERTED},
    ],
    "CMB:val": [{"CMB.zip": {f"CMB/{VAL_FILE}": CMB_CONVERTED, f"CMB/{TEST_FILE}": CMB_TEST}}],
    "CMExam": [
        {"test.json": [CMEXAM], "train.json": lines(CMEXAM, CMEXAM)},
        {"data/test_with_annotations.csv": [CMEXAM_CSV], "data/val.csv": [CMEXAM_CSV]},
    ],
    "CMMLU": [
        {"cmmlu_v1_0_1.zip": CMMLU_FILES},
        {f"data/{name}": content for name, content in CMMLU_FILES.items()},
        {f"data/train{PARQUET}": CMMLU_CONVERTED},
        {"cmmlu.jsonl": CMMLU_CONVERTED},
    ],
    "MedQA_MCMLE": [
        {f"data/train{PARQUET}": [LETTERED]},
        {"any_name.jsonl": [LETTERED]},
        MAINLAND,
        {"data_clean.zip": MAINLAND},
        {"train.jsonl": [OTHER], "test.jsonl": [LETTERED]},
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("entry", FORMATS)
def test_every_format_gives_the_same_item_under_the_same_id(tmp_path, entry):
    found = [samples(tmp_path / str(n), entry, files) for n, files in enumerate(FORMATS[entry])]
    assert [len(each) for each in found] == [1] * len(found)
    assert len({(sample.id, sample.group) for (sample,) in found}) == 1
    for (sample,) in found:
        if entry == "PubMedQA":
            assert (sample.question, sample.options) == (f"One.\nTwo.\n{STEM}", PUBMED_OPTIONS)
        else:
            assert sample.question == STEM
            assert sample.options in (FOUR, FIVE)
        assert sample.answer == "C"
        assert sample.language == ("zh" if entry.startswith(("CM", "MedQA")) else "en")
        shown = [image.name.rpartition("/")[2] for image in sample.images if image.exists()]
        assert shown == (list(PICTURES) if entry == "MedXpertQA-MM" else [])


@pytest.mark.parametrize(
    ("entry", "files", "message"),
    [
        ("PubMedQA", {f"data/train{PARQUET}": [PUBMED_HUB]}, "does not hold"),
        ("PubMedQA", {"ori_pqal.json": PUBMED_FILES["ori_pqal.json"]}, "test_ground_truth.json"),
        ("MedMCQA", {f"data/test{PARQUET}": [MEDMCQA | {"cop": -1}]}, "does not hold"),
        ("MedQA_MCMLE", {"dev.jsonl": [OTHER]}, "does not hold"),
        ("MedQA_MCMLE", {"one.jsonl": [OTHER], "two.jsonl": [OTHER]}, "does not hold"),
        ("CMB", {f"CMB-Exam/CMB-val/{VAL_FILE}": CMB_CONVERTED}, "does not hold"),
        ("CMMLU", {"dev/anatomy.csv": CMMLU}, "does not hold"),
    ],
)
def test_no_other_split_stands_in(tmp_path, entry, files, message):
    with pytest.raises(DataUnavailable, match=message):
        samples(tmp_path, entry, files)


@pytest.mark.parametrize(
    ("entry", "files", "message"),
    [
        ("MedMCQA", {"dev.json": lines(MEDMCQA | {"cop": 0})}, "cop is 0"),
        ("MedMCQA", {f"data/validation{PARQUET}": [MEDMCQA | {"cop": -1}]}, "cop is -1"),
        ("MMLU-all", {f"all/test{PARQUET}": [MMLU | {"answer": -1}]}, "from 0 to 3"),
        ("Medbullets_op4", {"medbullets_op5.csv": [BULLET_5]}, "ABCDE, not ABCD"),
        ("CMB", {TEST_FILE: CMB_TEST, KEY_FILE: CMB_KEY[:1]}, "no answer for this id"),
        ("CMB", {"test.json": [CMB_CONVERTED[0] | {"question_type": "问答"}]}, "'问答'"),
        ("CMExam", {"test.csv": [CMEXAM_CSV | {"Options": "A x\nB y\nB z"}]}, "its own letter"),
        ("SuperGPQA", {"SuperGPQA-all.jsonl": [SUPER | {"answer_letter": "E"}]}, "not one of"),
        (
            "PubMedQA",
            {"test.json": [{"data": PUBMED_DATA | {"Options": {"A": "no", "B": "yes"}}}]},
            "should be",
        ),
    ],
)
def test_a_bad_row_is_named(tmp_path, entry, files, message):
    with pytest.raises(DataError, match=rf"row \d.*{message}"):
        samples(tmp_path, entry, files)


def test_cmb_asks_by_question_type_and_not_by_the_gold(tmp_path):
    types = {"C型选择题": "A", "多项选择题": "B"}
    rows = [CMB_CONVERTED[0] | {"id": t, "question_type": t, "answer": a} for t, a in types.items()]
    assert [s.form for s in samples(tmp_path, "CMB:all", {"test.json": rows})] == [
        "choice",
        "multi",
    ]
    assert [s.id for s in samples(tmp_path, "CMB", {})] == ["C型选择题"]


def test_a_cmexam_option_may_run_over_lines(tmp_path):
    row = CMEXAM_CSV | {"Options": "A x\nB超\nB y\nC z\nD"}
    (sample,) = samples(tmp_path, "CMExam", {"test_with_annotations.csv": [row]})
    assert sample.options == {"A": "x\nB超", "B": "y", "C": "z"}
    assert sample.tags == {"Difficulty level": "3"}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("MedMCQA", {"": 8, "single": 5}),
        ("MMLU-medical", {"": 7, "six": 5}),
        ("CMB", {"": 8, "all": 10, "val": 4}),
        ("CMExam", {"": 10, "single": 8}),
        ("CMMLU", {"": 5, "eight": 6}),
    ],
)
def test_variants_select_their_rows(tmp_path, name, counts):
    loader = catalogue().named(name)
    found = {v: load(loader(Options(variant=v)), "demo", tmp_path) for v in ("", *loader.variants)}
    assert {variant: len(dataset.samples) for variant, dataset in found.items()} == counts


def column(path, name):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def field(path, name):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line)[name] for line in file]


def last_cells(folder, skip=0, without=""):
    cells = []
    for path in sorted(folder.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            cells += [row[-1] for row in csv.reader(file) if path.stem != without][skip:]
    return cells


def pubmed_golds(folder):
    truth = read(folder / "test_ground_truth.json")
    words = [truth[pmid] for pmid in read(folder / "ori_pqal.json") if pmid in truth]
    return [{"yes": "A", "no": "B", "maybe": "C"}[word] for word in words]


XPERT_SAMPLE = "MedXpertQA/medxpertqa_sampled_text_input.jsonl.gz"
# The gold letters, read with the standard library alone.
REAL_GOLDS = {
    "MedMCQA": lambda d: [" ABCD"[cop] for cop in field(d / "MedMCQA/dev.json", "cop")],
    "PubMedQA": lambda d: pubmed_golds(d / "PubMedQA"),
    "Medbullets_op4": lambda d: column(d / "Medbullets_op4/medbullets_op4.csv", "answer_idx"),
    "Medbullets_op5": lambda d: column(d / "Medbullets_op5/medbullets_op5.csv", "answer_idx"),
    "MedXpertQA-Text": lambda d: [label for (label,) in field(d / XPERT_SAMPLE, "label")],
    "MedXpertQA-MM": lambda d: field(d / "MedXpertQA/MM/test.jsonl", "label"),
    "SuperGPQA": lambda d: field(d / "SuperGPQA/SuperGPQA-all.jsonl", "answer_letter")[:130],
    "MMLU-all": lambda d: last_cells(d / "MMLU/test"),
    "MMLU-medical": lambda d: last_cells(d / "MMLU/test", without="abstract_algebra_test"),
    "CMExam": lambda d: column(d / "CMExam/test_with_annotations.csv", "Answer"),
    "CMMLU": lambda d: last_cells(d / "CMMLU/test", skip=1, without="agronomy"),
    "MedQA_MCMLE": lambda d: field(d / "MedQA_MCMLE/MedQA-MCMLE.jsonl", "answer_idx"),
}
REAL_COUNTS = [150, 49, 308, 308, 50, 50, 130, 150, 135, 200, 140, 200]


@pytest.mark.parametrize(("name", "count"), [*zip(REAL_GOLDS, REAL_COUNTS, strict=True)])
def test_real_rows_have_their_count_and_gold_letters(real_data, name, count):
    dataset = loaded(name, real_data)
    assert len(dataset.samples) == count
    assert [sample.answer for sample in dataset.samples] == REAL_GOLDS[name](real_data)
    assert bool(dataset.gaps) != name.startswith("Medbullets")
    assert not any("Answer Choices" in sample.question for sample in dataset.samples)


@pytest.mark.parametrize(
    ("name", "file"), [("SuperGPQA", "SuperGPQA-all.jsonl"), ("MedQA_MCMLE", "MedQA-MCMLE.jsonl")]
)
def test_real_gold_letters_point_at_the_answer_text(real_data, name, file):
    texts = [sample.options[sample.answer] for sample in loaded(name, real_data).samples]
    assert (
        texts == [text.strip() for text in field(real_data / name / file, "answer")][: len(texts)]
    )


def test_real_rows_keep_their_ids_in_another_format(real_data, tmp_path):
    saved_run = read(real_data / "PubMedQA/medevalkit_run/results.json")
    hub_rows = (real_data / "Medbullets_op4/hub_format/train.jsonl").read_bytes()
    authors_rows = (real_data / "MedXpertQA/MM/medxpertqa_mm_input.jsonl").read_bytes()
    others = {
        "PubMedQA": {"test.jsonl": [{"data": row} for row in saved_run]},
        "Medbullets_op4": {"train.jsonl": hub_rows},
        "MedXpertQA-MM": {"medxpertqa_mm_input.jsonl": authors_rows},
    }
    # The two samples of PubMedQA have only three questions in common.
    for (name, files), shared in zip(others.items(), (3, 50, 50), strict=True):
        first = {(s.id, s.question, s.answer) for s in loaded(name, real_data).samples}
        second = {(s.id, s.question, s.answer) for s in samples(tmp_path, name, files)}
        assert len(first & second) == shared, name


def test_real_medbullets_cases_that_occur_twice_share_a_group(real_data):
    assert len({sample.group for sample in loaded("Medbullets_op5", real_data).samples}) == 298


def test_the_real_cmb_key_is_joined_by_id(real_data, tmp_path):
    key = read(real_data / "CMB" / KEY_FILE)
    asked = {"question": STEM, "option": FIVE | {"F": "sixth"}}
    rows = [{k: v for k, v in row.items() if k != "answer"} | asked for row in reversed(key)]
    found = samples(tmp_path, "CMB:all", {TEST_FILE: rows, KEY_FILE: key})
    assert {s.id: s.answer for s in found} == {str(row["id"]): row["answer"] for row in key}
    assert Counter(s.form for s in found) == {"choice": 187, "multi": 13}
