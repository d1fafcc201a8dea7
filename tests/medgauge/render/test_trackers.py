"""--report_to, with each tracker's own client and no network."""

import os
import subprocess

import pytest

from tests.support import EVAL, flags


@pytest.mark.slow
def test_scores_are_logged_and_nothing_restricted_is(tmp_path):
    table = tmp_path / "ward.csv"
    rows = [f"Is CANARY {n} ill?,CANARY,y,{'AAAB'[n]},CANARY {n % 2}" for n in range(4)]
    table.write_text("\n".join(["question,A,B,answer,site", *rows]))
    logged = tmp_path / "logged"
    logged.mkdir()
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": (logged / "mlruns").as_uri(),
        "MLFLOW_ALLOW_FILE_STORE": "true",
        "WANDB_MODE": "offline",
        "WANDB_DIR": str(logged),
        **dict.fromkeys(("WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"), str(tmp_path)),
    }
    settings = {"model_name": "TestModel", "restricted": True, "system_prompt": "CANARY"}
    command = flags(
        eval_datasets=table, report_to="mlflow,wandb", output_path=tmp_path / "o", **settings
    )
    done = subprocess.run([*EVAL, *command], env=environment, capture_output=True, text=True)
    assert (done.returncode, "Could not log" in done.stderr) == (0, False), done.stderr
    (accuracy,) = logged.glob("mlruns/*/*/metrics/ward/accuracy")
    assert accuracy.read_text().split()[1] == "0.75"
    (offline,) = logged.glob("wandb/offline-run-*/*.wandb")
    assert b"ward/accuracy_low" in offline.read_bytes()
    files = [file for file in logged.rglob("*") if file.is_file()]
    assert [file for file in files if b"CANARY" in file.read_bytes()] == []
