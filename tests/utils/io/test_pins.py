"""A data set's pinned commit, and what stands in for it, through huggingface_hub on loopback."""

import pytest
from huggingface_hub import constants

import medgauge
from medgauge.benchmarks.demo.medqa_usmle import write
from medgauge.benchmarks.kinds.options import Options
from medgauge.benchmarks.text import medqa_usmle
from medgauge.planning.discovery import catalogue
from medgauge.utils.errors import DataError, DataUnavailable
from medgauge.utils.io.downloads import Hub
from tests.support import read
from tests.support.hub_stand_in import COMMIT, hub, without_waits

NAME, PIN = "MedQA_USMLE", medqa_usmle.PIN
UNKNOWN = (404, b"", {"X-Error-Code": "RevisionNotFound"})
UNPINNED = {
    *("CMExam", "CMMLU", "MedFrameQA", "MedQA_MCMLE", "Medbullets_op4", "Medbullets_op5"),
    *("OmniMedVQA", "SLAKE"),
    *("MedSG-Bench", "NOVA", "NOVA-Captions", "NOVA-Diagnosis"),
    "SurgeryVideoQA",
    *("MMLU-Pro", "HEAD-QA", "WorldMedQA-V", "GMAI-MMBench", "PathMMU"),
}


@pytest.fixture
def source():
    return catalogue().named(NAME).source


@pytest.fixture
def server(source, tmp_path, monkeypatch):
    write(tmp_path)
    with hub({source.origin: tmp_path / NAME}) as server:
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        with without_waits():
            yield server


@pytest.fixture
def run(tmp_path):
    """The commit that a run records, and its warnings about the pin."""

    def evaluate():
        metrics = medgauge.evaluate(NAME, model=lambda _: "A", output_path=tmp_path / "out")[NAME]
        commit = read(tmp_path / "out" / NAME / "run.json")["data"]["revision"]
        return commit, "".join(warning for warning in metrics["warnings"] if PIN in warning)

    return evaluate


def test_every_variant_of_a_hub_set_has_its_one_pin():
    pins = {}
    for loader in catalogue().loaders:
        for source in (loader(Options(variant=v)).source for v in ("", *loader.variants)):
            if isinstance(source, Hub) and loader.name not in UNPINNED:
                assert len(pins.setdefault(source.origin, source.revision)) == 40, loader.name
                assert pins[source.origin] == source.revision, loader.name


def test_the_pin_is_used_though_the_hub_has_moved_on(server, run):
    assert run() == (PIN, "")
    assert not any(COMMIT in path for path in server.paths)


@pytest.mark.slow
@pytest.mark.parametrize("answer", [UNKNOWN, (404,), (200, b"[]")], ids=["hub", "mirror", "empty"])
def test_without_the_pin_the_current_commit_is_used_and_named(server, run, monkeypatch, answer):
    server.old_commits = answer
    commit, warning = run()
    assert (commit, f"the current commit {COMMIT}" in warning) == (COMMIT, True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert run()[0] == COMMIT


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["offline", "outage", "no access"])
def test_data_cached_without_a_pin_still_serves(server, source, run, monkeypatch, trouble):
    Hub(source.origin, *source.files).fetch(None)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", trouble == "offline")
    server.gated, server.old_commits = trouble == "no access", (503,) * (trouble == "outage")
    commit, warning = run()
    assert (commit, f"the cached commit {COMMIT}" in warning) == (COMMIT, True)


@pytest.mark.slow
def test_an_outage_never_downloads_another_commit(server, run):
    server.old_commits = (503,)
    with pytest.raises(DataError, match="Could not download"):
        run()


def test_a_revision_that_a_loader_demands_must_exist(server, source):
    server.old_commits = UNKNOWN
    with pytest.raises(DataUnavailable, match="404"):
        Hub(source.origin, *source.files, revision=PIN).fetch(None)
