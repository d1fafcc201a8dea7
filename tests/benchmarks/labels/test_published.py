"""The published sets of labels, on made-up rows and on the real ones."""

from collections import Counter

import numpy as np
import pytest

import medgauge
from medgauge.benchmarks import Options
from medgauge.benchmarks.labels.chestxray14 import ChestXray14
from medgauge.benchmarks.labels.chexpert import CheXpert
from medgauge.benchmarks.labels.fitzpatrick17k import Fitzpatrick17k
from medgauge.benchmarks.labels.medmnist import MedMnist
from medgauge.benchmarks.labels.medmnist_sets import SETS
from medgauge.planning.loading import load
from medgauge.utils.io import downloads
from tests.benchmarks.labels.test_own_data import draw, values, write
from tests.support import SMOL_VLM, read

NIH = "Image Index,Finding Labels,Patient ID,Patient Age,Patient Gender,View Position"
SKIN = (
    "md5hash,fitzpatrick_scale,fitzpatrick_centaur,label,nine_partition_label,three_partition_label"
)


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    root = tmp_path_factory.mktemp("labels")
    studies = [f"CheXpert-v1.0/test/patient{n}/study1" for n in range(2)]
    for n, study in enumerate(studies):
        for view in ("view1_frontal", "view2_lateral")[: n + 1]:
            draw(root / f"CheXpert/{study.partition('/')[2]}/{view}.jpg", n)
        draw(root / f"ChestX-ray14/images_00{n}/images/{n}.png", n)
        draw(root / f"Fitzpatrick17k/images/h{n}.png", n)
    rows = [(study, *[n] * 14) for n, study in enumerate(studies)]
    write(root / "CheXpert/groundtruth.csv", ",".join(["Study", *CheXpert.labels]), rows)
    rows = [
        (f"{n}.png", x, n, 50, "F", "PA") for n, x in enumerate(["Mass|Edema", "No Finding"] * 2)
    ]
    write(root / "ChestX-ray14/Data_Entry_2017_v2020.csv", NIH, rows)
    (root / "ChestX-ray14/test_list.txt").write_text("0.png\n1.png\n")
    rows = [
        (*row, *[["YES", "NO"][n % 2]] * 4, ["test", "val"][n // 2]) for n, row in enumerate(rows)
    ]
    header = f"{NIH},Fracture,Pneumothorax,Airspace opacity,Nodule or mass,Set Id"
    write(root / "ChestX-ray14/test_labels.csv", header, rows)
    rows = [("h0", 5, 6, "acne", "red", "benign"), ("h1", -1, 1, "wart", "raised", "malignant")]
    write(root / "Fitzpatrick17k/fitzpatrick17k.csv", SKIN, rows)
    (root / "MedMNIST").mkdir()
    pixels = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype="uint8")
    for name, width in (("chest", 14), ("retina", 1)):
        golds = np.arange(2).repeat(width).reshape(2, width)
        np.savez(root / f"MedMNIST/{name}mnist_64.npz", test_images=pixels, test_labels=golds)
    return root


def samples_of(loader, variant, root):
    return load(loader(Options(variant=variant)), str(root), root).samples


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loader", "variant"),
    [
        *[
            (loader, name)
            for loader in (CheXpert, ChestXray14, Fitzpatrick17k)
            for name in ("", *loader.variants)
        ],
        *[(MedMnist, "chest"), (MedMnist, "retina")],
    ],
)
def test_gold_replies_get_full_marks_and_empty_ones_none(made_up, tmp_path, loader, variant):
    dataset = load(loader(Options(variant=variant)), str(made_up), tmp_path)
    scripts = {s.id: iter(dataset.benchmark.ideal_replies(s)) for s in dataset.samples}
    for mark, model in [(1, lambda request: next(scripts[request.id])), (0, lambda _: "")]:
        (metrics,) = medgauge.evaluate(
            f"{loader.name}:{variant}",
            model=model,
            datasets_path=made_up,
            output_path=tmp_path / str(mark),
        ).values()
        assert set(values(metrics["scores"]).values()) == {mark}
        assert metrics["counts"]["ok" if mark else "unparsed"] == metrics["rows"] == 2


def test_a_study_has_all_its_views_and_pairs_with_a_run_that_had_none(made_up, tmp_path):
    (tmp_path / "CheXpert").mkdir()
    (tmp_path / "CheXpert/groundtruth.csv").write_text(
        (made_up / "CheXpert/groundtruth.csv").read_text()
    )
    whole, bare = (samples_of(CheXpert, "", root) for root in (made_up, tmp_path))
    assert [len(sample.images) for sample in whole] == [1, 2]
    assert [s.content_hash() for s in whole] == [s.content_hash() for s in bare]


def test_an_unknown_skin_type_is_in_no_part(made_up):
    groups = [s.tags.get("skin_type_group") for s in samples_of(Fitzpatrick17k, "", made_up)]
    assert groups == ["5-6", None]


def test_medmnist_is_fetched_once_and_keeps_its_pixels(made_up, monkeypatch, tmp_path, command):
    saved, asked = made_up / "MedMNIST/retinamnist_64.npz", []

    def download(url, target):
        asked.append(url)
        target.parent.mkdir(parents=True)
        target.write_bytes(saved.read_bytes())

    monkeypatch.setenv("MEDGAUGE_CACHE", str(tmp_path))
    monkeypatch.setattr(downloads, "_download", download)
    options = MedMnist.options_type()(variant="retina", medmnist_size="64")
    for _ in range(2):
        samples = load(MedMnist(options), "hf", tmp_path).samples
    assert asked == ["https://zenodo.org/records/10519652/files/retinamnist_64.npz?download=1"]
    with np.load(saved) as arrays:
        assert np.array_equal([s.images[0].load() for s in samples], arrays["test_images"])
    assert "MedMNIST:breast" in command(eval_datasets="MedMNIST", model_name="TestModel").text


@pytest.fixture
def score(real_data, tmp_path):
    def run(name, **settings):
        settings = {"datasets_path": real_data, "output_path": tmp_path / "out"} | settings
        (metrics,) = medgauge.evaluate(name, **settings).values()
        return metrics

    return run


@pytest.mark.parametrize(
    ("file", "headline"),
    [
        ("outputs/jfaboy_decisions", 0.6052),
        ("radiologists/benchmark_radiologists/bc4", 0.6192),
        ("radiologists/benchmark_radiologists/bc6", 0.5899),
        ("radiologists/benchmark_radiologists/bc8", 0.6389),
        ("groundtruth", 1),
    ],
)
def test_chexperts_published_decisions(score, real_data, file, headline):
    metrics = score("CheXpert", responses=real_data / f"CheXpert/{file}.csv")
    assert round(metrics["scores"]["macro_f1"]["value"], 4) == headline
    assert [held["positive"] for held in metrics["labels"].values()] == [153, 151, 29, 78, 104]


def test_chexperts_published_scores(score, real_data):
    metrics = score("CheXpert", responses=real_data / "CheXpert/outputs/jfaboy_predictions.csv")
    each = [round(held["auroc"]["value"], 4) for held in metrics["breakdowns"]["label"].values()]
    assert each == [0.8884, 0.9285, 0.9319, 0.9210, 0.9580]
    assert round(metrics["scores"]["macro_auroc"]["value"], 4) == 0.9256
    metrics = score("CheXpert:all", responses=real_data / "CheXpert/groundtruth.csv")
    assert (len(metrics["labels"]), metrics["scores"]["macro_f1"]["value"]) == (14, 1)


def test_chestxray14s_published_scores(score, real_data):
    metrics = score("ChestX-ray14", responses=real_data / "ChestX-ray14/outputs/preds.csv")
    assert round(metrics["scores"]["macro_auroc"]["value"], 5) == 0.81817
    assert round(metrics["breakdowns"]["label"]["Effusion"]["auroc"]["value"], 4) == 0.8180
    # Among these rows, one of the two views lacks cases of a finding.
    assert list(metrics["gaps"]) == ["sex", "age"]
    assert "in no test of a gap: age 48-58, age <39, view AP." in " ".join(metrics["notes"])


def test_the_real_golds(real_data):
    def classes(loader, variant):
        counts = Counter(sample.answer for sample in samples_of(loader, variant, real_data))
        return [count for _, count in sorted(counts.items())]

    assert classes(MedMnist, "breast") == [42, 114]
    assert classes(MedMnist, "retina") == [174, 46, 92, 68, 20]
    assert classes(Fitzpatrick17k, "") == [288, 302, 1410]
    assert [len(classes(Fitzpatrick17k, variant)) for variant in ("nine", "all")] == [9, 114]
    golds = [list(s.gold.values()) for s in samples_of(ChestXray14, "radiologists", real_data)]
    assert (len(golds), *np.sum(golds, axis=0)) == (1962, 72, 195, 1135, 295)
    official = read(real_data / "MedMNIST/class_names.json")
    for name, ours in SETS.items():
        theirs = official[f"{name}mnist"]
        assert (ours.labels, ours.size) == (
            [*theirs["label"].values()],
            theirs["n_samples"]["test"],
        )


def test_the_majority_of_breastmnist(score):
    metrics = score("MedMNIST:breast", model=lambda _: "B")
    assert round(metrics["scores"]["accuracy"]["value"], 4) == 0.7308
    assert metrics["scores"]["balanced_accuracy"]["value"] == 0.5


@pytest.mark.real_model
def test_a_small_model_scores_real_films(score):
    asked = {"labels": "Effusion", "skip_missing": True, "limit": 1}
    metrics = score("ChestX-ray14", model_path=SMOL_VLM, scoring="loglikelihood", **asked)
    assert (metrics["counts"]["ok"], next(iter(metrics["scores"]))) == (1, "macro_auroc")
