"""Folders that earlier releases saved. Never edit or regenerate tests/formats/: add to it."""

import shutil

import pytest

from medgauge.results.folders import FORMAT
from tests.support import ROOT, read

SAVED = ["MILU-demo", "MedSPOT-demo", "ward"]


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request, tmp_path):
    return shutil.copytree(ROOT / "tests/formats" / str(request.param), tmp_path / "saved")


def test_its_replies_are_not_paid_for_again(command, folder):
    run = command(
        "--dry_run",
        eval_datasets=folder / "ward.csv",
        output_path=folder / "run",
        model_name="OpenAI",
        model_path="scripted",
        base_url="http://127.0.0.1:48123/v1",
        use_llm_judge=True,
        judge_model="scripted-judge",
    )
    assert "0 model calls and 0 judge calls. 4 replies are saved" in run.text


def test_it_can_be_compared(command, folder, tmp_path):
    twin = shutil.copytree(folder / "run", tmp_path / "twin")
    run = command("compare", folder / "run", twin, output_path=tmp_path / "compared")
    comparison = read(run.output / "comparison.json")
    assert set(SAVED) <= set(comparison)
    assert comparison["ward"]["runs"]["run"]["scores"]["accuracy"]["value"] == 0.75
    assert (comparison["ward"]["pairs"][0]["difference"], comparison["ward"]["pairs"][0]["n"]) == (
        0,
        4,
    )
    assert "gall bladder sac" in (run.output / "report.html").read_text()


def test_a_new_run_beside_it_keeps_and_reports_its_results(command, folder):
    before = read(folder / "run/total_results.json")
    run = command(
        eval_datasets="MedQA",
        datasets_path="demo",
        model_name="TestModel",
        output_path=folder / "run",
    )
    total = read(run.output / "total_results.json")
    assert {name: total[name] for name in SAVED} == before
    for file in ("report.html", "table.md", "methods.md"):
        assert all(name in (run.output / file).read_text() for name in SAVED)
