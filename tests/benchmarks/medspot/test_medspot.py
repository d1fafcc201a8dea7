"""MedSPOT through the real loop, on made-up tasks and on the authors' annotations."""

import json
import shutil
from collections import Counter

import PIL.Image
import pytest

import medgauge
from medgauge.benchmarks.demo.medspot import write as write_demo
from medgauge.benchmarks.medspot.medspot import MedSpot
from medgauge.utils.errors import CallFailed, DataError
from medgauge.utils.types import Reply
from tests.support import read

SIZE = (2000, 1000)
MIDDLE = [49, 48, 2, 4]  # From (980, 480) to (1020, 520) in pixels.
HIT, MISS = "(1000, 500)", "(1400, 700)"


def draw(path, number, size=SIZE):
    """A stand-in that differs from every other, since equal requests share a reply."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = PIL.Image.new("1", size)
    picture.putpixel((number, 0), 1)
    picture.save(path, compress_level=1)


def step(instruction, bbox=MIDDLE):
    actions = [{"type": "click", "target": "the secret", "bbox": bbox}] if bbox else []
    return {"instruction": instruction, "actions": actions}


@pytest.fixture
def tasks(tmp_path):
    """Writes one application's tasks, each a list of steps."""

    def write(*lists, application="Viewer"):
        root = tmp_path / "data" / "MedSPOT"
        for task, steps in enumerate(lists):
            for number, one in enumerate(steps, 1):
                one |= {"step_id": number, "image_path": f"Images/secret_{task}_{number}.png"}
                draw(root / one["image_path"], 20 * task + number)
        content = {"tasks": [{"task_overview": "the secret", "steps": steps} for steps in lists]}
        (root / "Annotations").mkdir(parents=True, exist_ok=True)
        (root / "Annotations" / f"{application}_Annotation.json").write_text(json.dumps(content))
        return root

    return write


@pytest.fixture
def run(tmp_path):
    """Gives the metrics, the rows and the requests. By default the model says its instruction."""

    def evaluate(reply=None, **settings):
        requests = []

        def model(request):
            requests.append(request)
            said = request.text.partition("Instruction: ")[2].partition("\n")[0]
            return reply(request) if reply else said

        settings = {"datasets_path": tmp_path / "data", "model_path": "scripted"} | settings
        results = medgauge.evaluate("MedSPOT", model=model, output_path=tmp_path / "o", **settings)
        return results["MedSPOT"], read(tmp_path / "o/MedSPOT/results.json"), requests

    return evaluate


def values(metrics):
    return {name: score["value"] for name, score in metrics["scores"].items()}


@pytest.mark.slow
def test_scores_and_files_of_tasks_that_stop_at_their_first_miss(tasks, run, tmp_path):
    tasks([step(HIT), step(HIT), step(HIT)], [step(HIT), step(MISS), step(HIT)])
    tasks([step("no idea"), step(HIT)], application="Other")
    metrics, rows, requests = run()
    expected = {"tca": 1 / 3, "shr": 4 / 6, "shr_all_steps": 4 / 8, "s1a": 2 / 3, "wps": 3.44 / 3}
    assert values(metrics) == pytest.approx(expected)
    assert list(metrics["scores"]) == list(expected)
    assert len(requests) == 6
    assert all(len(request.messages) == len(request.images) == 1 for request in requests)
    assert not any("secret" in request.text for request in requests)
    assert [(row["id"], row["status"], row["correct"]) for row in rows] == [
        ("Other-0", "unparsed", False),
        ("Viewer-0", "ok", True),
        ("Viewer-1", "ok", False),
    ]
    assert metrics["breakdowns"]["application"]["Viewer"]["tca"]["value"] == 0.5
    assert metrics["diagnostics"]["application"]["Other"]["failure_type_histogram"] == {
        **dict.fromkeys(metrics["diagnostics"]["overall"]["failure_type_histogram"], 0),
        "no_prediction": 1,
    }
    missed = rows[2]["steps"][1]
    assert missed["prompt"] in [request.text for request in requests]
    assert (
        missed.items()
        >= {
            "instruction": MISS,
            "response": MISS,
            "image": 1,
            "image_size": [2000, 1000],
            "box": [0.49, 0.48, 0.51, 0.52],
            "point": [0.7, 0.7],
            "hit": False,
            "failure_type": "far_miss",
            "status": "ok",
        }.items()
    )

    folder = tmp_path / "o" / "MedSPOT"
    overall = read(folder / "overall_dataset_metrics.json")
    assert overall["step_hit_rate"] == pytest.approx(4 / 6)
    assert overall["avg_correct_prefix"] == pytest.approx(4 / 3)
    assert overall["avg_normalised_weighted_score"] == pytest.approx((1 + 1 / 2.44) / 3)
    assert read(folder / "Viewer/task_metrics.json")["task_completion_accuracy"] == 0.5
    assert [t["correct_steps"] for t in read(folder / "Viewer/task_results.json")] == [3, 1]
    (failure,) = read(folder / "Viewer/task_failures.json")
    assert (failure["num_steps"], failure["steps"][1]["pred_point"]) == (3, [0.7, 0.7])
    by_difficulty = read(folder / "Viewer/failure_statistics.json")["failure_by_difficulty"]
    assert by_difficulty["medium"]["far_miss"] == 1
    assert len(read(folder / "overall_task_failures.json")) == 2


def test_irregular_steps(tasks, run):
    several = step({"text": [f" {HIT} ", MISS]})
    several["actions"] += step("", [0, 0, 1, 1])["actions"]
    tasks([step(MISS, bbox=None), several, step(HIT)])
    metrics, (row,), _ = run(max_image_num=1)
    assert [one["step_id"] for one in row["steps"]] == [2, 3]
    assert values(metrics)["wps"] == pytest.approx(1.8)
    assert metrics["images_cut"] == 0


@pytest.mark.slow
def test_another_space_reuses_replies_and_asks_only_for_steps_newly_reached(tasks, run):
    tasks(*([step("(500,500)"), step("(500,500)")] for _ in range(3)))
    metrics, _, requests = run()
    assert (values(metrics)["s1a"], len(requests)) == (0, 3)
    assert any("--coordinates thousand" in warning for warning in metrics["warnings"])
    metrics, _, requests = run(coordinates="thousand")
    assert (values(metrics)["tca"], len(requests)) == (1, 3)
    assert not any("--coordinates" in warning for warning in metrics["warnings"])
    assert run(coordinates="thousand", tolerance=5)[2] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "declared", "suggested"),
    [
        ("(700, 200)", "pixels", "thousand"),
        ("(0.7, 0.2)", "pixels", "unit"),
        ("(70, 20)", "thousand", "percent"),
        ("(700, 200)", "unit", "thousand"),
        ("(1400, 200)", "thousand", "pixels"),
        ("(1400, 200)", "pixels", None),
        ("(2400, 200)", "pixels", None),
        ("(700, 200)", "thousand", None),
        ("(70%, 20%)", "pixels", None),
        (HIT, "pixels", None),
    ],
)
def test_points_that_suggest_another_space(tasks, run, reply, declared, suggested):
    tasks(*([step(reply)] for _ in range(3)))
    warnings = [w for w in run(coordinates=declared)[0]["warnings"] if "--coordinates" in w]
    assert [f"--coordinates {suggested}." in w for w in warnings] == [True] * bool(suggested)


def test_points_with_y_first_are_noticed(tasks, run):
    tasks(*([step("[200, 800]", [79, 19, 2, 2])] for _ in range(3)))
    (warning,) = [w for w in run()[0]["warnings"] if "--coordinates" in w]
    assert warning.endswith("--coordinates thousand_yx.")


def test_resized_follows_the_engine(tasks, run):
    tasks([step("click")])
    told = Reply("(100, 50)", image_sizes=[(200, 100)])
    assert values(run(lambda _: told, coordinates="resized")[0])["tca"] == 1


def test_resized_follows_qwens_rule_behind_a_server(tasks, serve, command):
    server = serve(reply="(700, 350)")
    settings = {"datasets_path": tasks([step("click")]), "coordinates": "resized"}
    settings |= {"eval_datasets": "MedSPOT", **server.as_model}
    assert command(**settings).score("MedSPOT", "tca") == 0
    assert command(**settings, max_pixels=1_003_520).score("MedSPOT", "tca") == 1
    assert len(server.requests()) == 1


def test_tolerance(tasks, run):
    tasks([step("(1027, 500)")])
    assert run()[1][0]["steps"][0]["failure_type"] == "near_miss"
    assert values(run(tolerance=7)[0])["tca"] == 1


def test_a_failed_call_is_no_miss_and_is_asked_again(tasks, run, tmp_path):
    tasks([step("first"), step("second")], [step("only")])
    down = True

    def model(request):
        if down and "second" in request.text:
            raise CallFailed("the server is down")
        return HIT

    metrics, rows, _ = run(model)
    assert (metrics["complete"], metrics["scores"]["shr"]["n"]) == (False, 1)
    assert (rows[0]["status"], rows[0]["scores"]) == ("failed", {})
    assert [(s["status"], s["hit"]) for s in rows[0]["steps"]] == [("ok", True), ("failed", None)]
    assert not any(metrics["diagnostics"]["overall"]["failure_type_histogram"].values())
    exported = read(tmp_path / "o/MedSPOT/overall_dataset_metrics.json")
    assert (exported["tasks_scored"], exported["tasks"]) == (1, 2)
    down = False
    metrics, _, requests = run(model)
    assert (values(metrics)["tca"], metrics["complete"], len(requests)) == (1, True, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "status", "correct"),
    [
        (Reply(f"{HIT} is the", finish="length"), "ok", True),
        (Reply("x=1000, y=500", finish="length"), "truncated", False),
        (Reply("", reasoning=HIT, finish="length"), "truncated", False),
        (Reply(f"<think>{HIT}</think>"), "unparsed", False),
        (Reply(HIT, finish="rejected"), "rejected", False),
    ],
)
def test_statuses(tasks, run, reply, status, correct):
    tasks([step("click")])
    _, (row,), _ = run(lambda _: reply)
    assert (row["status"], row["correct"]) == (status, correct)
    assert row["steps"][0].get("reasoning", "") == reply.reasoning


def test_prompts_can_be_replaced(tasks, run, tmp_path):
    tasks([step("Open {width}")])
    file = tmp_path / "prompts.yaml"
    file.write_text("grounding: 'Find {instruction}'\ngrounding_system: 'Screen {width}x{height}'")
    (request,) = run(prompts=file)[2]
    assert [(message.role, message.text) for message in request.messages] == [
        ("system", "Screen 2000x1000"),
        ("user", "Find Open {width}"),
    ]
    assert r"\boxed" in run(reasoning=True)[2][0].text


def test_a_dry_run_counts_every_step(tasks, tmp_path):
    tasks([step(HIT), step(HIT)], [step(HIT)])
    settings = {"datasets_path": tmp_path / "data", "output_path": tmp_path / "o", "dry_run": True}
    assert medgauge.evaluate("MedSPOT", model=str, **settings)["MedSPOT"]["model_calls"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "place", ["MedSPOT", "MedSPOT-Bench", "MedSPOT/MedSPOT-Bench", "MedSPOT/MedPSOT_bench"]
)
def test_root_layouts(run, tmp_path, place):
    write_demo(tmp_path)
    root = shutil.copytree(tmp_path / "MedSPOT", tmp_path / "data" / place)
    (root / "Annotations" / "._DemoPACS_Annotation.json").write_bytes(b"\0\5\x16\7")
    assert run()[0]["rows"] == 4


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([step(HIT, [980, 480, 40, 40])], "row 1: step 1 has the bbox .* in percent"),
        ([step(HIT, [10, 10, 0, 5])], "in percent"),
        ([step(HIT, ["10", 10, 5, 5])], "in percent"),
        ([step(" ")], "step 1 has no instruction"),
        ([step(HIT, None)], "no step with a box"),
    ],
)
def test_bad_annotations_are_named(tasks, run, steps, message):
    tasks(steps)
    with pytest.raises(DataError, match=message):
        run()


def test_missing_screenshots_say_where_to_get_them(tasks, run):
    shutil.rmtree(tasks([step(HIT)]) / "Images")
    with pytest.raises(DataError, match=r"(?s)Images/<application>.*Tajamul21/MedSPOT"):
        run()


def test_only_annotations_and_screenshots_are_downloaded():
    from huggingface_hub.utils import filter_repo_objects

    needed = ["Annotations/MITK_Annotation.json", "Images/MITK/1._Open_(2).png"]
    files = [*needed, "README.md", "assets/teaser.png", "Images/MITK/recording.mp4"]
    patterns = [*MedSpot.source.files, *MedSpot.source.also]
    assert list(filter_repo_objects(files, allow_patterns=patterns)) == needed


@pytest.fixture(scope="module")
def official(real_data, tmp_path_factory):
    """The real annotations with stand-in screenshots, and each request's box in percent."""
    if not (real_data / "MedSPOT").is_dir():
        pytest.skip("no MedSPOT annotations")
    root = tmp_path_factory.mktemp("official") / "MedSPOT"
    shutil.copytree(real_data / "MedSPOT" / "Annotations", root / "Annotations")
    boxes = {}
    for file in root.glob("Annotations/*.json"):
        for one in (s for task in read(file)["tasks"] for s in task["steps"] if s["actions"]):
            text = one["instruction"]
            text = text if isinstance(text, str) else text["text"][0]
            boxes.setdefault(root / one["image_path"], {})[text.strip()] = one["actions"][0]["bbox"]
    for number, path in enumerate(boxes):
        draw(path, number, (1920, 1080))
    return root.parent, boxes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("space", "across", "down", "digits"),
    [("resized", 1932, 1092, 0), ("unit", 1, 1, 3)],
)
def test_real_box_centres(official, run, space, across, down, digits):
    folder, boxes = official

    def centre(request):
        instruction = request.text.partition("Instruction: ")[2].rpartition("\nFind ")[0]
        left, top, width, height = boxes[request.images[0].path][instruction]
        x, y = (left + width / 2) * across / 100, (top + height / 2) * down / 100
        return f"({x:.{digits}f}, {y:.{digits}f})"

    metrics, rows, requests = run(centre, datasets_path=folder, coordinates=space)
    expected = {"tca": 1, "shr": 1, "shr_all_steps": 1, "s1a": 1, "wps": 2.2272}
    assert values(metrics) == pytest.approx(expected, abs=5e-5)
    assert (len(rows), len(requests), metrics["partial"]) == (216, 603, False)
    assert metrics["warnings"] == []
    levels = Counter(one["difficulty"] for row in rows for one in row["steps"])
    assert levels == {"small": 44, "medium": 372, "large": 187}


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "hit", "attempted"), [("(1.5, 3.5)", 6, 222), ("50 50", 0, 216)])
def test_real_fixed_point(official, run, reply, hit, attempted):
    metrics, _, requests = run(lambda _: reply, datasets_path=official[0], coordinates="percent")
    scores = values(metrics)
    assert (scores["shr"], scores["s1a"], scores["tca"]) == (hit / attempted, hit / 216, 0)
    assert scores["shr_all_steps"] == hit / 603
    assert len(requests) == attempted
    assert sum(metrics["diagnostics"]["overall"]["failure_type_histogram"].values()) == 216
