"""Volumes and video through the whole program."""

import base64
import io
import json

import nibabel
import numpy as np
import PIL.Image
import pytest

import medgauge
from medgauge.benchmarks import Reply, Video, Volume, user
from medgauge.calls.volumes import unfolded
from medgauge.utils.errors import MedgaugeError
from medgauge.utils.media import FileImage
from tests.support import read, scans
from tests.support.asking import Exam
from tests.support.scans import as_nifti, number_of, phantom, steps, write_series, write_table
from tests.utils.media.test_video import film, number_on

OWN_KIND = """
from medgauge.benchmarks import Benchmark, Mean, Outcome, Sample, image_in, user

class Mine(Benchmark):
    name = "Mine"
    model_needs = ["volumes"]

    def rows(self):
        return [{}]

    def sample(self, row):
        return Sample("Where?", images=[image_in(self.folder, "ct")], id="q0")

    async def solve(self, sample, model):
        return [await model.ask(user("Before ", *sample.images, sample.question))]

    async def score(self, sample, replies, judge):
        return Outcome("ok", scores={"hit": 1})

    def metrics(self):
        return {"hit": Mean("hit")}
"""


@pytest.fixture
def exam(tmp_path):
    write_series(tmp_path / "ct", steps(20))
    nibabel.save(as_nifti(steps(20)), tmp_path / "ct.nii.gz")
    scans.write_dicom(tmp_path / "frames.dcm", steps(20))
    np.save(tmp_path / "ct.npy", steps(20))
    exam = Exam(tmp_path)
    exam.table = write_table(tmp_path, "ct", "ct.nii.gz", "frames.dcm", "ct.npy")
    return exam


def no(request):
    return "no"


def sent(call):
    """The texts and the pictures of an API request."""
    parts = call.body["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in parts if "image_url" in part]
    files = [io.BytesIO(base64.b64decode(url.partition(",")[2])) for url in urls]
    return "".join(part.get("text", "<>") for part in parts), list(map(PIL.Image.open, files))


@pytest.mark.slow
def test_every_format_gives_the_same_numbered_slices_and_the_result_says_so(exam):
    run = exam.run(no, slices=4)
    assert len(exam.requests) == 4
    for request in exam.requests:
        assert list(map(number_of, request.images)) == [2, 7, 12, 17]
        assert request.text.startswith("Slice 1: <image>\n\nSlice 2: <image>")
    info = read(run.output / "scans/run.json")
    assert (info["volumes"]["slices"], info["settings"]["slices"]) == (4, 4)
    assert "4 evenly spaced slice(s)" in (run.output / "methods.md").read_text()
    assert not any("middle" in warning for warning in run.metrics("scans")["warnings"])
    thumbnails = read(run.output / "scans/thumbnails.json")
    assert all(thumbnails["pictures"][key] for [key] in thumbnails["items"].values())
    assert len(thumbnails["items"]) == 4
    exam.run(no, slices=4)
    assert exam.requests == []


def test_by_default_a_file_gives_its_middle_slice_as_ever_and_a_folder_the_familys_count(exam):
    warnings = exam.run(no).metrics("scans")["warnings"]
    assert len(exam.asked("q0").images) == 16
    for item, file in [("q1", "ct.nii.gz"), ("q2", "frames.dcm")]:
        [turn] = exam.asked(item).messages
        assert turn.parts[0].digest() == FileImage(exam.folder / file).digest()
        assert len(turn.parts) == 2
    assert sum("3 volume(s) or video(s): one slice of 20. --slices" in w for w in warnings) == 1


def test_a_dry_run_gives_the_notice_too(exam, command):
    run = command(eval_datasets=exam.table, model_name="TestModel", dry_run=True)
    assert (run.code, "one slice of 20" in run.text, "Slice 16" in run.text) == (0, True, True)


def test_a_kind_that_knows_nothing_of_volumes_gets_them(exam, command):
    (kind := exam.folder / "mine.py").write_text(OWN_KIND)
    exam.run(no, eval_datasets=kind, slices=2)
    assert exam.asked("q0").text == "Before Slice 1: <image>\n\nSlice 2: <image>\n\nWhere?"
    assert command("export", eval_datasets=kind, slices=2).code == 0


def test_boxes_pad_every_slice_and_read_one_size_for_each_volume(tmp_path):
    write_series(tmp_path / "ct", phantom(rows=10, columns=20))
    write_series(tmp_path / "small", phantom(rows=5, columns=10))
    exam, box = Exam(tmp_path), [0, 0, 10, 10]
    table = write_table(tmp_path, "ct;small", answer=box, target_image=1)
    given = {"eval_datasets": table, "kind": "boxes", "slices": 2}
    exam.run(no, coordinates="padded_yx", **given)
    sizes = [image.load().size for image in exam.asked("q0").images]
    assert sizes == [(20, 20), (20, 20), (10, 10), (10, 10)]
    reply = Reply("[0, 0, 20, 20]", image_sizes=[(40, 20), (40, 20), (28, 28), (28, 28)])
    run = exam.run(lambda request: reply, coordinates="resized", **given)
    assert run.score("scans", "mean_iou") == 1


def test_a_kinds_own_parts_are_numbered_for_a_model_that_cannot_take_them(exam):
    image = FileImage(exam.folder / "ct.npy")
    turn = user(Volume((image,)), Video((image, image), 0.5), "Which?")
    assert unfolded(turn, ["images", "volumes", "video"]) is turn
    assert unfolded(turn, ["images"]).parts == (
        *("Slice 1: ", image, "\nFrame 1 (0.00 s): ", image),
        *("\nFrame 2 (2.00 s): ", image, "\nWhich?"),
    )


@pytest.mark.slow
def test_an_api_gets_frames_with_their_times_within_max_pixels(tmp_path, scripted, command):
    film(tmp_path / "clip.mp4")
    server = scripted()
    api = {"model_name": "OpenAI", "model_path": "Qwen2.5-VL-7B", "base_url": server.url}
    table = write_table(tmp_path, "clip.mp4")
    assert command(eval_datasets=table, slices=3, **api).code == 0
    assert command(eval_datasets=table, slices=3, max_pixels=1024, **api).code == 0
    (text, frames), (_, small) = map(sent, server.calls)
    assert text.startswith("Frame 1 (0.00 s): <>\nFrame 2 (1.00 s): <>\nFrame 3 (1.97 s): <>\n")
    assert [number_on(frame.convert("RGB")) for frame in frames] == [0, 30, 59]
    assert [frame.size for frame in small] == [(64, 16)] * 3


@pytest.mark.slow
def test_medgemma_gets_a_ct_as_it_was_trained_to(tmp_path, scripted, command):
    volume, server = phantom(100), scripted()
    write_series(tmp_path / "ct", volume)
    api = {"model_name": "OpenAI", "model_path": "medgemma-1.5-4b-it", "base_url": server.url}
    run = command(eval_datasets=write_table(tmp_path, "ct"), **api)
    text, slices = sent(server.calls[0])
    assert text.startswith("<>SLICE 1\n<>SLICE 2\n")
    chosen = volume[[round(n * 99 / 85) for n in range(1, 86)]][..., None]
    low, high = np.array([-1024, -135, 0]), np.array([1024, 215, 80])
    assert np.abs(np.stack(slices) - 255 * ((chosen - low) / (high - low)).clip(0, 1)).max() < 0.51
    recorded = read(run.output / "scans/run.json")["volumes"]
    assert (recorded["slices"], recorded["windows"]) == (85, ["0:2048", "40:350", "40:80"])


@pytest.mark.slow
def test_a_familys_limits_and_tile_apply(exam, scripted, command):
    server = scripted()
    api = {"eval_datasets": exam.table, "ids": "q0", "model_name": "OpenAI", "base_url": server.url}
    for name in ("InternVL3-8B", "HuatuoGPT-Vision-7B"):
        assert command(model_path=name, **api).code == 0
    (_, tiles), (_, few) = map(sent, server.calls)
    assert ([tile.size for tile in tiles], len(few)) == ([(448, 448)] * 8, 6)
    assert "lower --slices" in command(model_path="HuatuoGPT-Vision-7B", slices=7, **api).text


def test_windows_are_recorded_and_compare_tells_of_other_slices(tmp_path, command):
    write_series(tmp_path / "ct", phantom())
    given = {"eval_datasets": write_table(tmp_path, "ct"), "model_name": "TestModel"}
    a = command(**given, slices=2, windows="-600:1500,bone", output_path=tmp_path / "a")
    command(**given, slices=3, output_path=tmp_path / "b")
    assert read(a.output / "scans/run.json")["volumes"]["windows"] == ["-600:1500", "400:1800"]
    text = " ".join(
        command("compare", a.output, tmp_path / "b", output_path=tmp_path / "c").text.split()
    )
    assert "saw different pictures: 2 evenly spaced" in text
    assert "image files are not" not in text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"windows": "lugn"}, "Did you mean lung"),
        ({"windows": "40:0"}, "width above 0"),
        ({"windows": "lung,bone,brain,liver"}, "at most 3"),
        ({"windows": "lung", "ids": "q3"}, "needs Hounsfield units"),
        ({"slices": 0}, "--slices"),
    ],
)
def test_what_cannot_be_honoured_is_refused(exam, settings, message):
    with pytest.raises(MedgaugeError, match=message):
        exam.run(no, **settings)


def test_a_mixed_folder_stops_the_run_but_not_the_scoring_of_given_replies(exam, command):
    write_series(exam.folder / "ct", steps(2), seed=2, SeriesInstanceUID="1.9", SeriesNumber=7)
    run = command(eval_datasets=exam.table, model_name="TestModel", ids="q0")
    assert (run.code, "1.2.3" in run.text, "1.9" in run.text) == (2, True, True)
    (replies := exam.folder / "replies.csv").write_text("id,response\nq0,no\n")
    assert command(eval_datasets=exam.table, responses=replies, ids="q0").score("scans") == 1


def test_a_column_of_series_that_would_not_be_sent_is_refused(exam):
    (table := exam.folder / "sheet.csv").write_text("question,answer,Serie\nA mass?,no,ct\n")
    with pytest.raises(MedgaugeError, match="--columns image=Serie"):
        exam.run(no, eval_datasets=table)
    exam.run(no, eval_datasets=table, columns="image=Serie", slices=2)
    assert len(exam.requests[0].images) == 2


@pytest.mark.slow
def test_stress_tests_change_every_slice(tmp_path):
    for n in range(2):
        write_series(tmp_path / f"ct{n}", phantom(seed=n))
    exam = Exam(tmp_path)
    stress = "noise,blur,low_resolution,wrong_image,no_image"
    exam.run(no, eval_datasets=write_table(tmp_path, "ct0", "ct1"), slices=3, stress=stress)
    plain, *degraded, wrong, bare = (
        [image.load().tobytes() for image in request.images]
        for request in exam.requests
        if request.id == "q0"
    )
    assert len({picture for shown in (plain, *degraded, wrong) for picture in shown}) == 15
    assert (wrong, bare) == ([image.load().tobytes() for image in exam.asked("q1").images], [])


def test_worked_examples_are_shown_as_the_items_are(exam):
    examples = write_table(exam.folder, "ct.npy", name="examples", question="Is it a CT?")
    exam.run(no, slices=2, num_fewshot=1, fewshot_from=examples, ids="q0")
    assert [len(turn.images) for turn in exam.asked("q0").messages] == [2, 0, 2]


def test_export_writes_each_slice(exam, command):
    folder = command("export", eval_datasets=exam.table, slices=2, ids="q0").output / "scans"
    parts = json.loads((folder / "items.jsonl").read_text())["messages"][0]["content"]
    assert parts[0] == {"type": "text", "text": "Slice 1: "}
    assert [number_of(FileImage(folder / p["path"])) for p in parts if "path" in p] == [5, 15]


def test_the_flags_are_arguments_of_evaluate_and_idle_ones_are_named(tmp_path, capsys):
    given = {"model": no, "output_path": tmp_path / "out", "slices": 3, "windows": ["lung"]}
    medgauge.evaluate(Exam(tmp_path).table, **given)
    assert "volumes" not in read(tmp_path / "out/quiz/run.json")
    assert capsys.readouterr().err.count("has no effect") == 2
