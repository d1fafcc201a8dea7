"""The suites that ship, and the published figures that they show."""

import pytest

import medgauge
from medgauge.benchmarks.demo import medqa_usmle
from medgauge.config.suites import suite_named, suite_names


@pytest.mark.parametrize("name", suite_names())
def test_a_suite_can_be_planned_and_its_figures_are_of_its_benchmarks(name, command, scripted):
    server, suite = scripted(), suite_named(name)
    judge = {"judge_model": "j"} if suite.settings.get("use_llm_judge") else {}
    done = command(suite=name, datasets_path="demo", dry_run=True, **server.as_model, **judge)
    assert done.text.count("the data is in order") == len(suite.settings["eval_datasets"]), (
        done.text
    )
    figures = suite.published.models.values() if suite.published else ()
    assert {key for each in figures for key in each} <= set(suite.settings["eval_datasets"])


@pytest.mark.slow
def test_a_published_figure_stands_only_beside_the_same_model(tmp_path):
    medqa_usmle.write(tmp_path)
    models = dict.fromkeys(
        ["google/medgemma-4b-it", "lab/medgemma-4b-it-tuned"], lambda request: "A"
    )
    settings = {
        "suite": "medevalkit_text",
        "datasets_path": tmp_path,
        "output_path": tmp_path / "{}",
    }
    same, tuned = medgauge.study("MedQA_USMLE", models=models, **settings).values()
    assert same["MedQA_USMLE"]["published"]["value"] == pytest.approx(0.562)
    assert "published" not in tuned["MedQA_USMLE"]
    leaderboard = (tmp_path / "comparison/leaderboard.md").read_text()
    assert "| medgemma-4b-it | 56.2 |" in leaderboard
    assert "From MedEvalKit's README. The prompts are medgauge's own" in leaderboard
