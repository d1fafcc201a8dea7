"""Image paths from data files."""

from pathlib import Path

import pytest

from medgauge.utils.errors import DataError
from medgauge.utils.media import image_in


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    return path


def link(path, to):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(to)


@pytest.mark.parametrize("path", ["a/b.png", "a\\b.png", "./a//b.png", "c/../a/b.png", " a/b.png "])
def test_spellings_of_one_path(tmp_path, path):
    image = image_in(tmp_path, path)
    assert (image.path, image.name, image.exists()) == (tmp_path / "a/b.png", "b.png", False)


def test_an_absolute_path_inside_and_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert image_in(Path(), str(touch(tmp_path / "a.png"))).exists()


@pytest.mark.parametrize(
    "path",
    ["../a.png", "..\\a.png", "a/../../a.png", "..", "{}/a.png", "{}/data2/a.png", "C:\\a.png",
     "file://{}/a.png", "../a.dcm#3", "..#3"],
)  # fmt: skip
def test_paths_that_leave_the_folder(tmp_path, path):
    with pytest.raises(DataError, match="outside"):
        image_in(tmp_path / "data", path.format(tmp_path))


@pytest.mark.parametrize("path", ["", " ", "a\0.png", None])
def test_what_is_no_path(tmp_path, path):
    with pytest.raises(DataError, match="not an image path"):
        image_in(tmp_path, path)


@pytest.mark.parametrize(
    ("name", "to", "path"),
    [
        ("a.png", "other/a.png", "a.png"),
        ("a.png", "other/a.png", "a.png#0"),
        ("images/a.png", "other/a.png", "images/a.png"),
        ("images/deep", "other", "images/deep/a.png"),
        ("up", ".", "up/other/a.png"),
        ("a.png", "blobs/a.png", "a.png"),
    ],
)
def test_links_that_leave_the_folder(tmp_path, name, to, path):
    touch(tmp_path / "other/a.png")
    link(tmp_path / "data" / name, tmp_path / to)
    with pytest.raises(DataError, match="link to outside"):
        image_in(tmp_path / "data", path)


def test_links_that_are_followed(tmp_path):
    touch(tmp_path / "disk/p1/a.png")
    link(tmp_path / "data/images", tmp_path / "disk")
    link(tmp_path / "data/alias.png", touch(tmp_path / "data/real.png"))
    link(tmp_path / "shortcut", tmp_path / "data")
    for folder in ("data", "shortcut"):
        assert image_in(tmp_path / folder, "images/p1/a.png").exists()
        assert image_in(tmp_path / folder, "alias.png").exists()


def test_a_hub_cache(tmp_path):
    snapshot = tmp_path / "datasets--a--b/snapshots/rev"
    touch(tmp_path / "datasets--a--b/blobs/hash")
    link(snapshot / "images/a.png", "../../../blobs/hash")
    link(snapshot / "b.png", touch(tmp_path / "datasets--c--d/blobs/hash"))
    assert image_in(snapshot, "images/a.png").exists()
    assert image_in(snapshot / "images", "a.png").name == "a.png"
    with pytest.raises(DataError, match="link to outside"):
        image_in(snapshot, "b.png")


def test_a_file_whose_name_looks_like_a_selector(tmp_path):
    touch(tmp_path / "scan#2")
    assert image_in(tmp_path, "scan#2").exists()
    assert image_in(tmp_path, "scan#3").path == tmp_path / "scan"
