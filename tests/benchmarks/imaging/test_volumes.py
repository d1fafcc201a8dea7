"""3D-RAD and SurgeryVideoQA, on made-up rows and on the real ones."""

import csv
import json
import shutil
from statistics import fmean, median

import numpy as np
import pytest
from nltk.translate.bleu_score import corpus_bleu
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenize import tokenize
from sklearn.metrics import f1_score

import medgauge
from medgauge.benchmarks import Options
from medgauge.benchmarks.imaging.rad_3d import FILES, Rad3D
from medgauge.benchmarks.imaging.surgery_video_qa import SurgeryVideoQa
from medgauge.planning.loading import load
from medgauge.utils.errors import MedgaugeError
from medgauge.utils.tables import read_rows
from tests.support import read
from tests.support.scans import number_of, steps
from tests.utils.media.test_video import film, number_on

HEADER = "Task,Subtask,VolumeName,Question,Answer,QuestionType,AnswerChoice"
ROWS_BY_FILE = [136, 68, 170, 51, 51, 17, 34]
MADE_UP = [
    "1,1,test_1_a_1.nii.gz,Where is the drain?,Left lower lobe.,Open,-,-,-,-,-",
    "1,2,test_2_a_1.nii.gz,What fills the sac?,Air.,Open,-,-,-,-,-",
    "4,2,test_1_a_1.nii.gz,Has a lobe collapsed?,No,Close,B,Yes,No,-,-",
    "4,2,test_1_b_2.nii.gz,Has a lobe collapsed?,No,Close,B,Yes,No,-,-",
    "4,2,test_2_a_1.nii.gz,Has a lobe collapsed?,No,Close,B,Yes,No,-,-",
    "4,4,test_2_a_1.nii.gz,Is the heart large?,Yes,Close,A,Yes,No,-,-",
]


def samples_of(loader, root, variant=""):
    return load(loader(Options(variant=variant)), str(root), root).samples


def scored(name, root, folder, replies):
    """Through --responses, which needs no volumes."""
    with (file := folder / "replies.csv").open("w", newline="") as opened:
        csv.writer(opened).writerows([("id", "response"), *replies.items()])
    given = {"datasets_path": root, "responses": file, "output_path": folder / "out"}
    (metrics,) = medgauge.evaluate(name, **given).values()
    return {name: score["value"] for name, score in metrics["scores"].items()}, metrics


@pytest.fixture
def rad(tmp_path):
    (folder := tmp_path / "3D-RAD/test/Task0").mkdir(parents=True)
    header = HEADER + "".join(f",Choice {letter}" for letter in "ABCD")
    (folder / "all.csv").write_text("\n".join([header, *MADE_UP]))
    (volumes := tmp_path / "packed/deep").mkdir(parents=True)
    for name in ("test_1_a_1", "test_1_b_2", "test_2_a_1"):
        np.save(volumes / name, (steps(25) / 255).astype(np.float32)[None])
    return tmp_path


def test_3d_rad_finds_its_volumes_by_stem_and_shows_them_whole(rad):
    settings = {"datasets_path": rad, "output_path": rad / "out"}
    with pytest.raises(MedgaugeError, match=r"Images/test\.zip"):
        medgauge.evaluate("3D-RAD", model=str, **settings)
    ids = [sample.id for sample in samples_of(Rad3D, rad)]
    shutil.make_archive(rad / "3D-RAD/Images/test", "zip", rad / "packed")
    asked = []
    results = medgauge.evaluate("3D-RAD:task4", model=lambda r: asked.append(r) or "No", **settings)
    assert {request.id for request in asked} == set(ids[2:])
    greys = list(map(number_of, asked[0].images))
    assert (len(set(greys)), greys, asked[0].choices) == (
        16,
        sorted(greys),
        {"A": "Yes", "B": "No"},
    )
    scores = results["3D-RAD-task4"]["scores"]
    assert (scores["accuracy"]["value"], scores["pooled_accuracy"]["value"]) == (0.5, 0.75)
    assert [row["group"] for row in read(rad / "out/3D-RAD-task4/results.json")] == list("1122")
    with pytest.raises(MedgaugeError, match="needs Hounsfield units"):
        medgauge.evaluate("3D-RAD", model=str, windows="lung", **settings)


def test_3d_rad_weighs_files_and_then_tasks_alike(rad):
    samples = samples_of(Rad3D, rad)
    perfect, _ = scored("3D-RAD", rad, rad, {sample.id: sample.answer for sample in samples})
    empty, _ = scored("3D-RAD", rad, rad, {sample.id: "" for sample in samples})
    assert (set(perfect.values()), set(empty.values())) == ({1}, {0})
    said = ["Left lower lobe", "Air", "B", "B", "Answer: A", "B"]
    scores, metrics = scored(
        "3D-RAD", rad, rad, {s.id: x for s, x in zip(samples, said, strict=True)}
    )
    assert scores["accuracy"] == pytest.approx(fmean([1, fmean([2 / 3, 0])]))
    assert metrics["baselines"]["chance"]["value"] == 0.25


def test_3d_rads_real_files_are_those_that_it_names(real_data):
    samples, folder = samples_of(Rad3D, real_data), real_data / "3D-RAD/test"
    counts = [sum(s.tags["task"] == f"task{n}" for s in samples) for n in range(1, 7)]
    assert counts == [1024, 2666, 1002, 2160, 527, 527]
    assert len(list(folder.glob("*/*.csv"))) == len(Rad3D.source.files) == 41
    for task, files in FILES.items():
        for number, file in enumerate(files, 1):
            row = next(iter(read_rows(folder / task / f"{file}.csv")))
            assert (row["Task"], row["Subtask"]) == (task[4], str(number))


@pytest.mark.parametrize(
    ("task", "reply", "right", "by_files"),
    [
        ("task4", "No.", 1786, 1786 / 2160),
        ("task5", "Answer: D", 270, fmean(np.divide([103, 36, 71, 26, 17, 6, 11], ROWS_BY_FILE))),
    ],
)
def test_3d_rads_constant_answers_score_as_their_baselines(
    real_data, tmp_path, task, reply, right, by_files
):
    samples = samples_of(Rad3D, real_data, task)
    scores, metrics = scored(f"3D-RAD:{task}", real_data, tmp_path, {s.id: reply for s in samples})
    assert scores["pooled_accuracy"] == pytest.approx(right / len(samples))
    assert scores["accuracy"] == pytest.approx(by_files)
    assert metrics["baselines"]["majority"]["value"] == pytest.approx(by_files)
    letter = "B" if task == "task4" else "D"
    golds = [[s.answer for s in part] for part in by_file(samples)]
    expected = fmean(f1_score(gold, [letter] * len(gold), average="macro") for gold in golds)
    assert scores["macro_f1"] == pytest.approx(expected)


def test_3d_rads_real_golds_get_full_marks(real_data, tmp_path):
    golds = {sample.id: sample.answer for sample in samples_of(Rad3D, real_data)}
    _, metrics = scored("3D-RAD", real_data, tmp_path, golds)
    parts = [scores for tag in metrics["breakdowns"].values() for scores in tag.values()]
    values = {score["value"] for scores in (metrics["scores"], *parts) for score in scores.values()}
    assert (values, metrics["counts"]["ok"]) == ({1, None}, 7906)


def by_file(samples):
    files = dict.fromkeys(sample.tags["subtask"] for sample in samples)
    return [[s for s in samples if s.tags["subtask"] == file] for file in files]


def test_3d_rads_word_scores_equal_the_libraries(real_data, tmp_path):
    samples = samples_of(Rad3D, real_data, "task3")
    others = {a.id: b.answer for a, b in zip(samples, samples[7:] + samples[:7], strict=True)}
    scores, metrics = scored("3D-RAD:task3", real_data, tmp_path, others)
    bleu, rouge = [], []
    for part in by_file(samples):
        golds = [[tokenize(sample.answer, None)] for sample in part]
        bleu.append(corpus_bleu(golds, [tokenize(others[s.id], None) for s in part], weights=[1]))
        pairs = (RougeScorer(["rouge1"]).score(s.answer, others[s.id]) for s in part)
        rouge.append(fmean(pair["rouge1"].fmeasure for pair in pairs))
    assert (scores["bleu_1"], scores["rouge_1"]) == pytest.approx((fmean(bleu), fmean(rouge)))
    assert (next(iter(scores)), "baselines" in metrics) == ("bleu_1", False)


def test_surgery_video_qa_takes_a_clip_or_cuts_it_and_reports_the_missing(tmp_path):
    (videos := tmp_path / "SurgeryVideoQA/videos").mkdir(parents=True)
    spans = [("a_1_b", 0, 1), ("a_1_b", 1, 2), ("c", 5, 7), ("gone", 0, 9)]
    rows = [
        {"video_id": name, "video": f"{name}_{start}_{end}.mp4", "timestamp": [start, end]}
        | {"question": "What is clipped?", "answer": "The cystic duct."}
        for name, start, end in spans
    ]
    (videos.parent / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    ids = [sample.id for sample in samples_of(SurgeryVideoQa, tmp_path)]
    film(videos / "a_1_b.mp4")
    film(videos / "c_5_7.mp4")
    seen = {}

    def model(request):
        seen[request.id] = [number_on(image.load()) for image in request.images]
        return "cystic duct"

    settings = {"datasets_path": tmp_path, "output_path": tmp_path / "out", "model": model}
    with pytest.raises(MedgaugeError, match=r"(?s)gone_0_9\.mp4.*not distributed"):
        medgauge.evaluate("SurgeryVideoQA", **settings)
    metrics = medgauge.evaluate("SurgeryVideoQA", skip_missing=True, **settings)["SurgeryVideoQA"]
    ends = [(len(seen[item]), seen[item][0], seen[item][-1]) for item in ids[:3]]
    assert ends == [(16, 0, 29), (16, 30, 59), (16, 1, 58)]
    assert (metrics["scores"]["accuracy"]["value"], metrics["partial"]) == (1, True)


def test_surgery_video_qas_real_rows(real_data):
    samples = samples_of(SurgeryVideoQa, real_data)
    assert len({sample.images[0].name for sample in samples}) == len(samples) == 470
    assert len({sample.group for sample in samples}) == 210
    rows = read_rows(real_data / "SurgeryVideoQA/surgeryvideoqa_processed.jsonl")
    lengths = [end - start for start, end in (row["timestamp"] for row in rows)]
    assert (min(lengths), median(lengths), max(lengths)) == (4, 152, 480)
