"""NeuroABench through the real loop, on made-up rows and on the authors' questions."""

import json
import random
import re
import shutil

import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

import medgauge
from medgauge.benchmarks.demo.drawing import scan
from medgauge.benchmarks.demo.files import write_bytes
from medgauge.utils.errors import DataError
from tests.support import read
from tests.utils.media.test_video import film, number_on

VIDEO, OTHER = "A tumour_ Side Approach (1)_540p", "Another_720p"
CHOICE = "A: Bone\tB: Nerve\tC: Vein\tD: Skin\tE: None of the above"
PATHS = [
    f"{VIDEO}/Secret/frame_0000.jpg",
    f"{OTHER}/{VIDEO}/Secret/frame_0013.jpg",
    f"{VIDEO}/Secret/part's name/frame_0059.jpg",
]


@pytest.fixture
def folder(tmp_path):
    """The two JSON files, and no image."""
    folder = tmp_path / "data" / "NeuroABench"
    folder.mkdir(parents=True)
    answers = ["A: Bone", "C: Vein", "E: None of the above"]
    rows = [
        {"Image": f"/x/benchmark_0.3/{path}", "Question": "What?", "Choice": CHOICE, "Answer": gold}
        for path, gold in zip(PATHS, answers, strict=True)
    ]
    (folder / "NeuroABench.json").write_text(json.dumps(rows))
    (folder / "VideoAnnoated.json").write_text(json.dumps({f"{VIDEO}.mp4": [], f"{OTHER}.mp4": []}))
    return folder


@pytest.fixture
def run(tmp_path):
    def evaluate(model=lambda request: "C", **settings):
        settings = {"datasets_path": tmp_path / "data", "output_path": tmp_path / "o"} | settings
        ((name, metrics),) = medgauge.evaluate("NeuroABench", model=model, **settings).items()
        return metrics, read(tmp_path / "o" / name / "results.json")

    return evaluate


def add_video(folder, place="videos"):
    (folder / place).mkdir(exist_ok=True)
    film(folder / place / f"{VIDEO}.mp4")


@pytest.mark.parametrize("place", ["videos", "."])
def test_a_frame_is_taken_from_its_video_by_index(folder, run, place):
    add_video(folder, place)
    metrics, rows = run(lambda request: f"frame {number_on(request.images[0].load())}")
    assert [row["response"] for row in rows] == ["frame 0", "frame 13", "frame 59"]
    assert any("3 of 3 rows show a frame taken from its video" in n for n in metrics["notes"])


@pytest.mark.parametrize("top", ["benchmark_0.3", "."])
@pytest.mark.parametrize("extra_folder", [f"{OTHER}/", ""])
def test_frame_folders_win_over_videos_and_give_the_same_items(folder, run, top, extra_folder):
    add_video(folder)
    _, from_video = run()
    for path in PATHS:
        write_bytes(folder / top / path.replace(f"{OTHER}/", extra_folder), scan(kind="JPEG"))
    metrics, from_files = run(lambda request: str(request.images[0].size()))
    assert {row["response"] for row in from_files} == {"(256, 256)"}
    assert metrics["notes"] == []
    for key in ("id", "content_hash"):
        assert [row[key] for row in from_files] == [row[key] for row in from_video]


def test_breakdowns_groups_and_baselines(folder, run):
    add_video(folder)
    metrics, rows = run()
    assert {row["group"] for row in rows} == {VIDEO}
    assert list(metrics["scores"]) == ["accuracy", "precision", "recall", "f1"]
    parts = metrics["breakdowns"]
    assert list(parts["anatomy"]) == ["Secret", "Secret/part's name"]
    assert {k: v["accuracy"]["value"] for k, v in parts["none_of_the_above"].items()} == {
        "no": 0.5,
        "yes": 0,
    }
    assert list(parts["video"][VIDEO]) == ["accuracy"]
    assert metrics["confusion"]["E"]["C"] == 1
    assert metrics["baselines"]["trainees"]["value"] == 0.465
    assert list(run(datasets_path="demo")[0]["baselines"]) == ["chance", "majority"]


def test_no_path_reaches_the_server(folder, serve, command):
    for path in PATHS:
        write_bytes(folder / path, scan(kind="JPEG"))
    server = serve()
    done = command(eval_datasets="NeuroABench", datasets_path=folder.parent, **server.as_model)
    assert (done.code, len(server.requests())) == (0, 3)
    sent = server.log.read_text()
    assert "Nerve" in sent
    assert not any(word in sent for word in ("Secret", "Approach", "frame_", "benchmark_0"))


def test_a_file_of_the_same_name_elsewhere_is_not_taken(folder, run):
    write_bytes(folder / PATHS[0], scan(kind="JPEG"))
    write_bytes(folder / OTHER / "Secret" / "frame_0013.jpg", scan(kind="JPEG"))
    assert run(skip_missing=True)[0]["rows"] == 1


@pytest.mark.parametrize("absent", ["images", "questions", "folder", "hub"])
def test_what_is_needed_and_where_it_goes(folder, command, absent):
    if absent == "questions":
        (folder / "NeuroABench.json").unlink()
    if absent == "folder":
        shutil.rmtree(folder)
    path = "hf" if absent == "hub" else folder.parent
    done = command(eval_datasets="NeuroABench", datasets_path=path, model_name="TestModel")
    assert done.code == 2
    assert "benchmark_0.3/<video>/<anatomy>/frame_N.jpg" in done.text
    assert "videos/<video>.mp4" in done.text
    assert (f"in {folder}:" if absent == "images" else "Get NeuroABench.json") in done.text


def test_the_list_of_videos_is_needed(folder, run):
    (folder / "VideoAnnoated.json").unlink()
    with pytest.raises(DataError, match=r"does not hold VideoAnnoated\.json"):
        run()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Answer": "A: Nerve"}, "not one of the choices"),
        ({"Choice": "Bone\tNerve"}, "not a letter from A to E"),
        ({"Image": "Unknown/Bone/frame_1.jpg"}, "names no video"),
        ({"Image": f"{VIDEO}/Bone/still.jpg"}, "not named like"),
        ({"Image": f"../../{VIDEO}/Bone/frame_1.jpg"}, "reaches outside"),
    ],
)
def test_a_bad_row_is_named_and_left_out(folder, run, change, message, capsys):
    add_video(folder)
    first, *rest = read(folder / "NeuroABench.json")
    (folder / "NeuroABench.json").write_text(json.dumps([first | change, *rest]))
    metrics, _ = run()
    assert (metrics["rows"], metrics["partial"]) == (2, True)
    assert re.search(f"row 1: .*{message}", capsys.readouterr().err)


def agrees_with_scikit_learn(metrics, rows):
    gold, said = [row["answer"] for row in rows], [row["response"] or "none" for row in rows]
    macro = precision_recall_fscore_support(
        gold, said, labels=list("ABCDE"), average="macro", zero_division=0
    )
    scores = [score["value"] for score in metrics["scores"].values()]
    assert scores == pytest.approx([accuracy_score(gold, said), *macro[:3]])
    table = confusion_matrix(gold, said, labels=[*"ABCDE", "none"])
    assert [list(row.values()) for row in metrics["confusion"].values()] == table[:5].tolist()


def at_random(request):
    return random.Random(request.sampling.seed).choice([*"ABCDE", ""])


def test_random_replies_on_the_demo_set(run):
    agrees_with_scikit_learn(*run(at_random, datasets_path="demo"))


@pytest.fixture(scope="module")
def official(real_data, tmp_path_factory):
    """The real questions, with a stand-in at each of the authors' paths."""
    if not (real_data / "NeuroABench").is_dir():
        pytest.skip("no NeuroABench questions")
    folder = tmp_path_factory.mktemp("official") / "NeuroABench"
    picture = scan(kind="JPEG")
    for row in read(real_data / "NeuroABench" / "NeuroABench.json"):
        write_bytes(folder / row["Image"].partition("benchmark_0.3/")[2], picture)
    for file in (real_data / "NeuroABench").glob("*.json"):
        (folder / file.name).symlink_to(file)
    return folder.parent


def test_real_rows_always_c(official, run):
    metrics, rows = run(datasets_path=official)
    scores = [round(100 * score["value"], 2) for score in metrics["scores"].values()]
    assert scores == [21.50, 4.30, 20.00, 7.08]
    # A repeated hash would get a counter, which depends on the order of the rows.
    assert len({row["content_hash"] for row in rows}) == len({row["id"] for row in rows}) == 1079
    assert len({row["group"] for row in rows}) == 39
    assert metrics["breakdowns"]["none_of_the_above"]["yes"]["accuracy"]["n"] == 212
    beside = [baseline["value"] for baseline in metrics["baselines"].values()]
    assert beside == pytest.approx([0.2, 232 / 1079, 0.465])
    assert not metrics["partial"]


def test_real_rows_at_random(official, run):
    agrees_with_scikit_learn(*run(at_random, datasets_path=official))
