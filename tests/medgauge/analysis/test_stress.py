import re

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medgauge
from medgauge.metrics.scoring.rotation import rotation
from medgauge.models.custom.function import FunctionModel
from medgauge.planning.stress_images import Blurred, LowResolution, Noisy
from medgauge.utils.errors import CallFailed
from medgauge.utils.media import as_image
from tests.support import read, write_questions

COLOURS = ("red", "green", "blue", "none of the above")


@pytest.fixture
def pictures(tmp_path):
    """60 items in 30 groups. Pictures repeat under other names, and their colour is the gold."""
    lines = ["id,group,image,question,A,B,C,D,answer"]
    for n in range(60):
        colour = [0, 0, 0]
        colour[n % 3] = 200 + n % 12
        PIL.Image.new("RGB", (16, 12), tuple(colour)).save(tmp_path / f"{n}.png")
        lines.append(f"q{n},g{n // 2},{n}.png,Item {n} shows?,{','.join(COLOURS)},{'ABC'[n % 3]}")
    (tmp_path / "pictures.csv").write_text("\n".join(lines))
    return tmp_path / "pictures.csv"


def number(request):
    return int(re.search(r"Item (\d+)", request.text)[1])


def letter_of(request, text):
    return {option: letter for letter, option in request.choices.items()}[text]


def looks(request):
    if not request.images:
        return "A"
    return letter_of(request, COLOURS[np.asarray(request.images[0].load()).mean((0, 1)).argmax()])


def remembers(request):
    return letter_of(request, COLOURS[number(request) % 3])


def stress(table, model, names, **settings):
    settings.setdefault("output_path", table.parent / "out")
    found = medgauge.evaluate(table, model=model, model_path="m", stress=names, **settings)
    return {name.partition("+")[2]: metrics.get("stress") for name, metrics in found.items()}


def test_a_model_that_ignores_images_is_image_blind(pictures, capsys):
    found = stress(pictures, remembers, "no_image,wrong_image")
    assert list(found) == ["", "no_image", "wrong_image"]
    for report in (found["no_image"], found["wrong_image"]):
        assert (report["image_blind"], report["lead_kept"], report["difference"]) == (True, 1, 0)
    printed = capsys.readouterr().out
    assert "keeps 100% of its lead over chance without the image" in printed
    assert "image-blind" in printed


def test_a_model_that_looks_is_not(pictures):
    found = stress(pictures, looks, "no_image,wrong_image,rotate_options,blur,noise,low_resolution")
    assert not found["no_image"]["image_blind"]
    assert not found["wrong_image"]["image_blind"]
    assert found["no_image"]["difference"] == pytest.approx(-2 / 3)
    assert found["no_image"]["flipped"]["value"] == pytest.approx(2 / 3)
    assert found["no_image"]["lead_kept"] == pytest.approx((1 / 3 - 1 / 4) / (1 - 1 / 4))
    for name in ("rotate_options", "blur", "noise", "low_resolution"):
        assert (found[name]["flipped"]["value"], found[name]["stressed"]["value"]) == (0, 1)
    assert found["rotate_options"]["same_letter"] == 0


def test_a_model_that_always_says_a_is_exposed(command, tmp_path):
    settings = {"model_name": "TestModel", "stress": "rotate_options"}
    done = command(eval_datasets=write_questions(tmp_path / "a.csv", 20, golds="A"), **settings)
    report = done.metrics("a+rotate_options")["stress"]
    assert (done.score("a"), done.score("a+rotate_options")) == (1, 0)
    assert (report["flipped"]["value"], report["same_letter"]) == (1, 1)
    assert "keeps none of its lead" in done.text
    done = command(eval_datasets=write_questions(tmp_path / "even.csv", 20), **settings)
    assert done.metrics("even+rotate_options")["stress"]["lead_kept"] is None
    assert re.search("no clear lead.*follows the position", done.text)


def test_silence_is_not_called_blindness(pictures):
    assert not stress(pictures, lambda _: "", "no_image")["no_image"]["image_blind"]


def test_the_wrong_image_is_another_picture_whatever_the_selection(pictures, tmp_path):
    def shown(folder, **settings):
        stress(pictures, remembers, "wrong_image", output_path=tmp_path / folder, **settings)
        rows = read(tmp_path / folder / "pictures+wrong_image" / "results.json")
        return {int(row["id"][1:]): int(row["images"][0].removesuffix(".png")) for row in rows}

    whole = shown("whole")
    assert all(n // 2 != other // 2 and n % 12 != other % 12 for n, other in whole.items())
    assert shown("few", limit=2).items() < whole.items()
    assert shown("reseeded", seed=1) != whole


def test_shards_and_repeats_give_the_same_report(pictures, tmp_path):
    whole = stress(pictures, looks, "wrong_image", test_times=2)["wrong_image"]
    for index in (2, 0, 1):
        shard = {"num_chunks": 3, "chunk_idx": index, "output_path": tmp_path / "shards"}
        last = stress(pictures, looks, "wrong_image", test_times=2, **shard)
    assert last["wrong_image"] == whole
    assert whole["n"] == 60


def test_two_passes_with_a_judge_that_holds_weights(tmp_path, serve, monkeypatch):
    monkeypatch.setattr(FunctionModel, "holds_weights", True)
    monkeypatch.setattr("medgauge.models.api.engine.OpenAIModel.holds_weights", True)
    found = medgauge.evaluate(
        "VQA_RAD",
        datasets_path="demo",
        model=lambda request: "a disc" if request.images else "a blot",
        stress="no_image",
        output_path=tmp_path / "out",
        **serve(replies={"disc": "VERDICT: CORRECT"}, reply="VERDICT: INCORRECT").as_judge,
    )
    assert found["VQA_RAD-demo+no_image"]["stress"]["difference"] == -0.5


def test_failed_plain_rows_qualify_the_report(pictures):
    def model(request):
        if request.images and number(request) < 10:
            raise CallFailed("down")
        return remembers(request)

    report = stress(pictures, model, "no_image")["no_image"]
    assert report["n"] == 50
    assert "50 of 60 rows" in report["sentence"]


def test_dry_run_counts_the_stressed_calls(pictures):
    found = medgauge.evaluate(pictures, model=looks, stress="blur", limit=5, dry_run=True)
    calls = {name: counts["model_calls"] for name, counts in found.items()}
    assert calls == {"pictures": 5, "pictures+blur": 5}


def test_a_test_that_does_not_fit(command):
    demo = {"datasets_path": "demo", "model_name": "TestModel"}
    for name, test, cause in [
        ("MedQA", "blur", "needs an image"),
        ("MedSPOT", "no_image", "fits no item"),
        ("MedQA", "blurr", "Did you mean blur?"),
    ]:
        done = command(eval_datasets=name, stress=test, **demo)
        assert (done.code, cause in done.text, done.output.exists()) == (2, True, False)
    done = command(eval_datasets="MedQA,MedSPOT", stress="blur", **demo)
    assert "Skipped: blur fits no item of MedQA_USMLE-demo" in done.text
    names = {"MedQA_USMLE-demo", "MedSPOT-demo", "MedSPOT-demo+blur"}
    assert read(done.output / "total_results.json").keys() == names


def test_two_stressed_runs_compare(pictures, command, tmp_path):
    for model in (looks, remembers):
        stress(pictures, model, "no_image", output_path=tmp_path / model.__name__)
    done = command(
        "compare", tmp_path / "looks", tmp_path / "remembers", output_path=tmp_path / "c"
    )
    found = read(done.output / "comparison.json")
    assert list(found) == ["pictures", "pictures+no_image"]
    assert found["pictures+no_image"]["pairs"][0]["difference"] == pytest.approx(-2 / 3)
    assert "image-blind" in (done.output / "table.md").read_text()


@pytest.mark.parametrize("size", [(1, 1), (33, 7), (200, 120)])
def test_degraded_images_keep_their_size_and_repeat(size):
    pixels = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    original = as_image(PIL.Image.fromarray(pixels))
    images = [kind(original, 0) for kind in (Blurred, Noisy, LowResolution)]
    assert len({image.digest() for image in [original, *images]}) == 4
    for image in images:
        assert image.load().size == image.size() == size
        assert image.load() == image.load()
        assert size == (1, 1) or image.load() != original.load()


@pytest.mark.parametrize(
    ("options", "new_letters"),
    [
        ("w|x|y|z", "BCDA"),
        ("w|x|y|None of the above", "BCAD"),
        ("w|x|y|All of these|None of the above.", "BCADE"),
        ("w|x|All of the above|y|z", "BACED"),
        ("w|x|y|Both A and B", "BACD"),
        ("w|x|y|z|(a) and (c)", "CDABE"),
        ("w|x|Both|Neither", "BACD"),
        ("w|x|y|All are equal", "BCAD"),
        ("w|x|y|z|A but not B", "ABDCE"),
        ("w|x|y|z|A-C", "ABCDE"),
        ("甲|乙|丙|以上都不是", "BCAD"),
        ("甲|乙|丙|丁|Ａ和Ｂ均正确", "BADCE"),
        ("甲|乙|两者均有|两者均无", "BACD"),
        ("60岁以上|乙|丙", "BCA"),
        ("Above the knee|Vitamin D|T cells|A rash", "BCDA"),
        ("A|B|C|D", "ABCD"),
        ("Label A|Label B|Label C", "ABC"),
    ],
)
def test_rotation_keeps_meanings(options, new_letters):
    lettered = dict(zip("ABCDE", options.split("|"), strict=False))
    assert "".join(rotation("Which?", lettered).values()) == new_letters


@pytest.mark.parametrize("question", ["Which? (A) w (B) x", "Unlike option B, which?", "选项A呢"])
def test_a_question_that_cites_its_options_is_not_rotated(question):
    assert rotation(question, {"A": "w", "B": "x"}) == {"A": "A", "B": "B"}


@given(st.dictionaries(st.sampled_from("ABCDE1("), st.text("ABCab 和-,nd", min_size=1), min_size=1))
def test_rotation_loses_no_option(options):
    assert sorted(rotation("Which?", options).values()) == sorted(options)


def test_several_golds_move_with_their_options(tmp_path):
    table = tmp_path / "several.csv"
    table.write_text('question,A,B,C,D,answer\nOne?,w,x,y,z,AD\nTwo?,A,B,C,D,"B, C"\n')
    report = stress(
        table,
        lambda r: letter_of(r, "w") + letter_of(r, "z") if "One?" in r.text else "B",
        "rotate_options",
    )
    (row,) = read(tmp_path / "out" / "several+rotate_options" / "results.json")
    assert (row["answer"], row["correct"]) == ("AB", True)
    assert report["rotate_options"]["flipped"]["value"] == 0
