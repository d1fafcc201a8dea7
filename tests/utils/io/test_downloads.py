"""Plain downloads, and every benchmark of the hub through huggingface_hub, all on loopback."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

import pytest

from medgauge.benchmarks import GitHub
from medgauge.benchmarks.kinds.options import Options
from medgauge.planning.discovery import catalogue
from medgauge.planning.loading import demo_writer, load
from medgauge.utils.errors import DataUnavailable
from medgauge.utils.io import downloads
from medgauge.utils.io.downloads import Hub, downloaded
from tests.support import read
from tests.support.hub_stand_in import COMMIT, hub, run_client, serving

CONTENT = b"[1, 2, 3]" * 50_000
BY_HAND = ["answer_dict_test.json"]
"""Files that are on no hub, and that the user is told to put into the cache."""


class Files(BaseHTTPRequestHandler):
    """Answers as the next of the server's `faults` says, and properly once they are spent."""

    def do_GET(self):
        self.server.requests += 1
        fault = self.server.faults.pop() if self.server.faults else None
        self.send_response({"missing": 404, "moved": 302}.get(fault, 200))
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Type", "text/html" if fault == "login" else "text/plain")
        self.send_header("Content-Length", str(0 if fault == "missing" else len(CONTENT)))
        self.end_headers()
        self.wfile.write({"cut": CONTENT[:100_000], "missing": b""}.get(fault, CONTENT))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def files(monkeypatch, tmp_path):
    monkeypatch.setenv("MEDGAUGE_CACHE", str(tmp_path))
    with serving(Files) as server:
        server.requests, server.faults = 0, []
        yield server


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def test_a_url_is_fetched_once_and_keeps_its_file_name(files):
    first = downloaded(f"{files.url}/v1/key.json")
    assert (first.name, first.read_bytes()) == ("key.json", CONTENT)
    assert (downloaded(f"{files.url}/v1/key.json"), files.requests) == (first, 1)
    assert downloaded(f"{files.url}/v2/key.json") != first


def test_files_on_github_are_fetched_once_at_their_commit(files, monkeypatch, dead_url):
    source = GitHub("lab/set", "abc123", "[NER]a/test.tsv", also=["names.json"])
    monkeypatch.setattr(downloads, "GITHUB_FILES", dead_url)
    with pytest.raises(DataUnavailable, match=r"abc123/%5BNER%5Da/.* as .*/test.tsv.*names.json"):
        source.fetch(None)
    monkeypatch.setattr(downloads, "GITHUB_FILES", files.url)
    folder, commit = source.fetch(None)
    assert [file.read_bytes() for file in folder.glob(source.files[0])] == [CONTENT]
    assert (source.fetch(None), commit, files.requests) == ((folder, commit), "abc123", 2)


def test_nothing_is_fetched_offline(files, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(DataUnavailable, match=r"HF_HUB_OFFLINE is set.*save it as"):
        downloaded(f"{files.url}/key.json")
    assert files.requests == 0


def test_a_redirect_is_followed(files):
    files.faults = ["moved"]
    assert (downloaded(f"{files.url}/key.json").read_bytes(), files.requests) == (CONTENT, 2)


@pytest.mark.parametrize(
    ("fault", "cause"), [("missing", "404"), ("cut", "complete"), ("login", "web page")]
)
def test_a_failed_download_leaves_no_file(files, tmp_path, fault, cause):
    files.faults = [fault]
    with pytest.raises(DataUnavailable, match=f"Could not download {files.url}.*{cause}"):
        downloaded(f"{files.url}/key.json")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert downloaded(f"{files.url}/key.json").read_bytes() == CONTENT


def test_downloads_at_the_same_time_each_see_the_whole_file(files):
    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda _: downloaded(f"{files.url}/key.json").read_bytes(), range(4))
    assert set(seen) == {CONTENT}


def test_without_a_network_the_file_can_be_put_where_the_error_says(files, dead_url, tmp_path):
    with pytest.raises(DataUnavailable, match="Check the network") as caught:
        downloaded(f"{dead_url}/key.json")
    place = tmp_path / str(caught.value).rpartition("save it as ")[2].removesuffix(".")
    place.write_bytes(CONTENT)
    assert downloaded(f"{dead_url}/key.json") == place


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    """The demo sets as repositories, and the samples that each benchmark has in them."""
    root, repos, cases = tmp_path_factory.mktemp("hub"), {}, {}
    (root / "demo").mkdir()
    for loader in filter(demo_writer, catalogue().loaders):
        for variant in ("", *loader.variants):
            benchmark = loader(Options(variant=variant))
            source = benchmark.source
            # A variant with the same source adds no download, and may need the authors' files.
            if not isinstance(source, Hub) or (variant and source is loader.source):
                continue
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("MEDGAUGE_CACHE", str(root / "cache"))
                dataset = load(benchmark, "demo", root / "demo")
            if any(any(benchmark.folder.glob(name)) for name in [*source.files, *source.also]):
                repos[source.origin] = root / source.origin
                shutil.copytree(benchmark.folder, repos[source.origin], dirs_exist_ok=True)
                cases[f"{loader.name}:{variant}".rstrip(":")] = dataset
    assert {"MedQA_USMLE", "CMB", "CMMLU", "MedXpertQA-MM", "HealthBench:hard"} <= set(cases)
    return SimpleNamespace(repos=repos, cases=cases)


@pytest.fixture(scope="module")
def online(demos, tmp_path_factory):
    """A first run of every benchmark, which fills the caches."""
    home = tmp_path_factory.mktemp("home")
    (home / "own").mkdir()
    for name in BY_HAND:
        for file in (file for repo in demos.repos.values() for file in repo.glob(name)):
            shutil.copy(file, home / "own")
    with hub(demos.repos) as server:
        errors = run_client(server.url, home, home / "out", demos.cases)
        yield SimpleNamespace(server=server, home=home, errors=errors)


def check_results(cases, errors, output):
    assert errors == dict.fromkeys(cases)
    for name, dataset in cases.items():
        folder, source = output / name.replace(":", "-"), dataset.benchmark.source
        data = read(folder / "run.json")["data"]
        assert (data["source"], data["revision"]) == (source.origin, source.revision or COMMIT)
        assert len(read(folder / "results.json")) == len(dataset.samples), name


@pytest.mark.slow
def test_every_hub_benchmark_loads_and_records_its_revision(demos, online):
    check_results(demos.cases, online.errors, online.home / "out")


def test_cmb_takes_its_key_from_the_pinned_commit(online):
    keys = [path for path in online.server.paths if path.endswith("CMB-test-choice-answer.json")]
    assert [path.split("/")[1:5] for path in keys] == [
        ["github", "FreedomIntelligence", "CMB", "6c8ece46097dae736c6805dd3b831e1a38c08971"]
    ]


@pytest.mark.slow
def test_offline_the_cache_serves_every_benchmark(demos, online, tmp_path):
    asked = len(online.server.paths)
    errors = run_client(online.server.url, online.home, tmp_path, demos.cases, HF_HUB_OFFLINE="1")
    check_results(demos.cases, errors, tmp_path)
    assert len(online.server.paths) == asked


@pytest.mark.slow
def test_the_cache_serves_when_the_hub_is_down(demos, online, dead_url, tmp_path):
    cases = {"MedMCQA": demos.cases["MedMCQA"]}
    check_results(cases, run_client(dead_url, online.home, tmp_path, cases), tmp_path)


@pytest.mark.slow
def test_a_gated_repository_says_how_to_get_access(demos, tmp_path):
    with hub(demos.repos, gated=True) as server:
        errors = run_client(server.url, tmp_path, tmp_path / "out", demos.cases)
    for name, dataset in demos.cases.items():
        assert f"{dataset.benchmark.source.origin} is gated. Ask for access" in errors[name]
        assert "HF_TOKEN" in errors[name]


@pytest.mark.slow
def test_an_unreachable_hub_is_named_as_the_cause(demos, dead_url, tmp_path):
    errors = run_client(dead_url, tmp_path, tmp_path / "out", demos.cases)
    for name, dataset in demos.cases.items():
        assert f"Could not download {dataset.benchmark.source.origin}" in errors[name]
        assert "Check the network, HF_ENDPOINT and HF_HUB_OFFLINE" in errors[name]
