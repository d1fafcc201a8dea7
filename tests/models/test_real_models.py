"""Small real models on the CPU, through the whole program."""

import pytest
import transformers

from tests.support import SMOL_LM, SMOL_VLM, read

pytestmark = pytest.mark.real_model


@pytest.fixture
def loads(monkeypatch):
    """The checkpoints whose weights were loaded, in order."""
    loaded = []
    original = transformers.PreTrainedModel.from_pretrained.__func__

    def spy(cls, path, *arguments, **options):
        loaded.append(path)
        return original(cls, path, *arguments, **options)

    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", classmethod(spy))
    return loaded


def test_smollm_answers_real_medqa_and_a_rerun_loads_no_weights(command, real_data, loads):
    settings = {"eval_datasets": "MedQA", "datasets_path": real_data, "model_path": SMOL_LM}
    rows = command(**settings, limit=4, max_new_tokens=32).rows("MedQA_USMLE")
    assert sum(row["prediction"] in set("ABCD") for row in rows) >= 3
    again = command(**settings, limit=4, max_new_tokens=32)
    assert again.rows("MedQA_USMLE") == rows
    assert "made 0 model calls" in again.text
    assert loads == [SMOL_LM]


def test_smolvlm_answers_real_vqa_rad(command, real_data):
    run = command(eval_datasets="VQA_RAD", datasets_path=real_data, model_path=SMOL_VLM, limit=3)
    assert run.metrics("VQA_RAD")["counts"]["ok"] == 3
    # One tile an image, not seventeen.
    assert all(64 < row["tokens"]["prompt"] < 200 for row in run.rows("VQA_RAD"))
    assert read(run.output / "VQA_RAD/run.json")["model"]["dtype"] == "float32"


def test_a_first_try_shares_one_model_and_falls_back_to_demo_data(command, tmp_path, loads):
    table = tmp_path / "own.csv"
    table.write_text("question,answer\nIs ice cold?,yes\n")
    run = command(eval_datasets=f"NeuroABench,{table}", limit=1, max_new_tokens=8)
    assert (run.code, loads) == (0, [SMOL_VLM])
    assert list(read(run.output / "total_results.json")) == ["NeuroABench-demo", "own"]
    assert "First try" in run.text
    assert "For the real data" in run.text


def test_a_local_judge_loads_after_the_model_has_answered_everything(command, tmp_path, loads):
    tables = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table in tables:
        table.write_text(f"question,answer\nWhat is the code of ward {table.stem}?,zx81\n")
    prompts = tmp_path / "prompts.yaml"
    # A model this small cannot judge, but it can repeat a line.
    prompts.write_text(
        'open: "{question} Say one word."\n'
        'judge: "{question} {reference} {answer}\\n\\nRepeat exactly: VERDICT: CORRECT"'
    )
    run = command(
        eval_datasets=",".join(map(str, tables)),
        model_path=SMOL_VLM,
        max_new_tokens=40,
        use_llm_judge=True,
        judge_model_type="local",
        judge_model=SMOL_LM,
        judge_max_new_tokens=16,
        prompts=prompts,
    )
    assert loads == [SMOL_VLM, SMOL_LM]
    assert "2 model calls and 2 judge calls" in run.text
    assert all(run.rows(name)[0]["judge"] for name in "ab")


def test_a_text_model_is_refused_images_before_it_loads(command, loads):
    run = command(eval_datasets="VQA_RAD", datasets_path="demo", model_path=SMOL_LM)
    assert (run.code, loads) == (2, [])
