"""The OpenAI engine against a real small model behind `transformers serve`."""

import json
import shutil
import sys
from pathlib import Path

import PIL.Image
import pytest
import transformers

from tests.support import SMOL_VLM
from tests.support.third_party import serving

pytestmark = pytest.mark.real_model


@pytest.fixture
def unsplit_model(tmp_path):
    """The server cannot turn image splitting off, which takes a CPU 90 s an image."""
    for name in ("config.json", "generation_config.json", "model.safetensors"):
        shutil.copy(transformers.utils.cached_file(SMOL_VLM, name), tmp_path / name)
    processor = transformers.AutoProcessor.from_pretrained(SMOL_VLM, do_image_splitting=False)
    processor.save_pretrained(tmp_path)
    yield tmp_path
    (tmp_path / "model.safetensors").unlink()


def test_a_served_model_sees_the_image_and_judges(command, unsplit_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("quiz")
    PIL.Image.new("RGB", (64, 64), "blue").save(folder / "blue.png")
    (folder / "quiz.csv").write_text(
        "question,image,answer\nWhat color is this image?,blue.png,a shade of blue\n"
    )
    # A model this small cannot judge, but it can follow a pattern.
    turns = "\nUser: Verdict?\nAssistant: VERDICT: CORRECT<end_of_utterance>" * 3
    judge = f"{{question}} {{reference}} {{answer}}{turns}\nUser: Verdict?"
    prompts = {"open": "{question} Answer briefly.", "judge": judge}
    (folder / "prompts.yaml").write_text(json.dumps(prompts))
    server = [Path(sys.executable).with_name("transformers"), "serve"]
    server += ["--device", "cpu", "--dtype", "float32"]
    with serving(server, {"HF_HUB_DISABLE_UPDATE_CHECK": "1", "HF_HUB_OFFLINE": "1"}) as url:
        run = command(
            eval_datasets=folder / "quiz.csv",
            prompts=folder / "prompts.yaml",
            output_path=folder / "out",
            model_name="OpenAI",
            model_path=unsplit_model,
            base_url=url,
            max_new_tokens=8,
            use_llm_judge=True,
            judge_model=unsplit_model,
            judge_max_new_tokens=12,
        )
    assert run.code == 0, run.text
    (row,) = run.rows("quiz")
    assert "blue" in row["response"].lower()
    assert 64 < row["tokens"]["prompt"] < 200
    assert (row["correct"], "VERDICT" in row["judge"]) == (True, True)
