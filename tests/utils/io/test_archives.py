import errno
import io
import platform
import random
import shutil
import stat
import tarfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from medgauge.utils.errors import DataError
from medgauge.utils.io import archives
from medgauge.utils.io.archives import unpack

FILES = {"top.txt": b"top", "a/b/图.png": random.Random(0).randbytes(20_000), "a/last": b"last"}
KINDS = ["zip", "tar", "tar.gz", "tgz", "tar.xz"]


def pack(folder, kind, members=FILES):
    """A member is a file's bytes, or the text of a symbolic link."""
    path = folder / f"data.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(path, "w") as zipped:
            for name, content in members.items():
                info = zipfile.ZipInfo(name)
                info.external_attr = (stat.S_IFLNK if isinstance(content, str) else 0) << 16
                zipped.writestr(info, content, zipfile.ZIP_DEFLATED)
        return path
    with tarfile.open(path, "w" if kind == "tar" else f"w:{kind[-2:]}") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return path


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def assert_refused(archive, message):
    with pytest.raises(DataError, match=f"{archive.name}.*{message}"):
        unpack(archive, archive.parent / "out")
    assert {path.name for path in archive.parent.iterdir()} <= {archive.name, ".out.lock"}


@pytest.mark.parametrize("kind", KINDS)
def test_unpacks_and_leaves_nothing_else(tmp_path, kind):
    unpack(pack(tmp_path, kind), tmp_path / "new/out")
    assert files_in(tmp_path / "new") == {f"out/{name}": data for name, data in FILES.items()}


def test_an_existing_target_is_left_alone(tmp_path):
    (tmp_path / "out").mkdir()
    unpack(pack(tmp_path, "zip"), tmp_path / "out")
    assert not files_in(tmp_path / "out")


def test_what_a_killed_process_left_is_cleared(tmp_path):
    partial = tmp_path / f".out.{platform.node()}.partial"
    partial.mkdir()
    (partial / "half").touch()
    unpack(pack(tmp_path, "zip"), tmp_path / "out")
    assert files_in(tmp_path / "out") == FILES
    assert not partial.exists()


def test_several_processes_at_once(tmp_path):
    members = {f"{number}.txt": b"x" for number in range(1500)}
    archive = pack(tmp_path, "tgz", members)
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(unpack, [archive] * 3, [tmp_path / "out"] * 3))
    assert files_in(tmp_path / "out") == members


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "{}/x", "C:\\x"])
def test_a_member_cannot_reach_outside(tmp_path, kind, name):
    assert_refused(pack(tmp_path, kind, {"fine": b"", name.format(tmp_path): b"x"}), "outside")


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("to", ["..", "../data.tar", "{}"])
def test_a_link_cannot_reach_outside(tmp_path, kind, to):
    assert_refused(pack(tmp_path, kind, {"way": to.format(tmp_path), "way/x": b"x"}), "is a link")


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_inner_links_and_backslashes(tmp_path, kind):
    unpack(pack(tmp_path, kind, {"a/same": "../b/file", "b\\file": b"x"}), tmp_path / "out")
    assert files_in(tmp_path / "out") == {"a/same": b"x", "b/file": b"x"}


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_download(tmp_path, kind):
    archive = pack(tmp_path, kind)
    archive.write_bytes(archive.read_bytes()[:15_000])
    assert_refused(archive, "damaged")


@pytest.mark.parametrize("kind", ["zip", "tgz", "tar.xz"])
def test_a_changed_byte(tmp_path, kind):
    archive = pack(tmp_path, kind)
    data = bytearray(archive.read_bytes())
    data[10_000] ^= 1
    archive.write_bytes(data)
    assert_refused(archive, "damaged")


@pytest.mark.parametrize("rest", [b"", b"x" * 2000])
def test_a_tar_that_breaks_off_between_members(tmp_path, rest):
    archive = pack(tmp_path, "tar")
    archive.write_bytes(archive.read_bytes()[:1024] + rest)
    assert_refused(archive, "damaged")


@pytest.mark.parametrize(
    ("text", "message"),
    [("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"), ("<html>", "not a zip")],
)
def test_what_is_no_archive(tmp_path, text, message):
    (tmp_path / "data.zip").write_text(text)
    assert_refused(tmp_path / "data.zip", message)


@pytest.mark.parametrize("kind", ["zip", "tgz"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_MEMBERS"])
def test_limits(tmp_path, monkeypatch, kind, limit):
    monkeypatch.setattr(archives, limit, 2)
    assert_refused(pack(tmp_path, kind), "limit")


def test_a_disk_that_is_too_small(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert_refused(pack(tmp_path, "zip"), "needs at least.*Free some space")


def test_a_disk_that_fills_up(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    archive = pack(tmp_path, "zip")
    monkeypatch.setattr(shutil, "copyfileobj", full)
    assert_refused(archive, "is full")
