"""Tables from a program's memory, from the hub, and from `save_to_disk`."""

import subprocess

import pytest
from PIL import Image

import medgauge
from tests.support import EVAL, Run
from tests.support.hub_stand_in import COMMIT, client_environment, hub

ROWS = [
    {"question": "Which is wide?", "options": ["this", "that"], "answer": "A"},
    {"question": "Which is tall?", "options": ["this", "that"], "answer": "B"},
]


def by_width(request):
    width, height = request.images[0].size()
    return "A" if width > height else "B"


def pictures():
    return [Image.new("RGB", (9, 3)), Image.new("RGB", (3, 9))]


def accuracy(results, name="data"):
    return results[name]["scores"]["accuracy"]["value"]


@pytest.fixture
def dataset(tmp_path):
    """One image is a file that the data set only names, and the answers are classes."""
    import datasets

    wide, tall = pictures()
    wide.save(tmp_path / "wide.png")
    made = datasets.Dataset.from_list([row | {"answer": n} for n, row in enumerate(ROWS)])
    made = made.cast_column("answer", datasets.ClassLabel(names=["this", "that"]))
    images = [datasets.Image().encode_example(each) for each in (str(tmp_path / "wide.png"), tall)]
    return made.add_column("image", images).cast_column("image", datasets.Image())


def test_dicts_and_a_data_frame(tmp_path):
    import pandas as pd

    rows = [row | {"image": image} for row, image in zip(ROWS, pictures(), strict=True)]
    alone = medgauge.evaluate(rows, model=by_width, output_path=tmp_path / "a")
    named = {"ward": pd.DataFrame(rows), "clinic": rows[:1]}
    both = medgauge.evaluate(named, model=by_width, output_path=tmp_path / "b")
    assert [accuracy(alone), accuracy(both, "ward"), accuracy(both, "clinic")] == [1, 1, 1]
    assert "Which is wide" not in (tmp_path / "a/data/run.json").read_text()


@pytest.mark.slow
def test_a_dataset_with_images_in_memory_and_on_disk(dataset, tmp_path):
    dataset.save_to_disk(tmp_path / "saved")
    results = medgauge.evaluate(
        [dataset, tmp_path / "saved"], model=by_width, output_path=tmp_path / "o"
    )
    assert (accuracy(results), accuracy(results, "saved")) == (1, 1)


@pytest.mark.slow
def test_a_hub_set_gives_its_test_split_alone(dataset, tmp_path):
    (repo := tmp_path / "repo/data").mkdir(parents=True)
    dataset.select([1]).rename_column("question", "stem").to_parquet(
        repo / "test-00000-of-00001.parquet"
    )
    (repo / "train-00000-of-00001.parquet").write_bytes(b"not to be downloaded")
    with hub({"lab/shapes": repo.parent}) as server:
        flags = ["--eval_datasets", "hf:lab/shapes", "--columns", "question=stem"]
        done = subprocess.run(
            [*EVAL, *flags, "--model_name", "TestModel", "--output_path", tmp_path / "out"],
            env=client_environment(server.url, tmp_path),
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    (row,) = Run(0, "", tmp_path / "out").rows("shapes")
    assert (row["answer"], row["prompt"].splitlines()[:2]) == ("B", ["<image>", "Which is tall?"])
    assert COMMIT in (tmp_path / "out/shapes/run.json").read_text()
    assert not [path for path in server.paths if "train" in path]
