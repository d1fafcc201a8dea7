"""Scoring MedQA by log-likelihood, beside lm-evaluation-harness on the same rows and weights."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import medgauge
from tests.speed.loaded import load, loading
from tests.support import SMOL_LM, read
from tests.support.harness_rows import MEDQA, lines_of, write_lines

WORK = ((0, 40, 1.2), (5, 16, 4))
"""Examples, rows and the target."""
EXAMPLES = 5
BATCH_SIZES = (1, 2, 8)
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def _ours(folder, loaded, shots, **more):
    """The rows of results.json, and the wall and CPU seconds that `evaluate` took."""
    output = Path(tempfile.mkdtemp(dir=folder))
    settings = {"suite": "lm_eval", "model_path": SMOL_LM, "device": "cpu", **more}
    if shots:
        settings |= {"num_fewshot": shots, "fewshot_from": folder / "examples.jsonl"}
    with loading(*loaded):
        wall, cpu = time.monotonic(), time.process_time()
        medgauge.evaluate("MedQA_USMLE", datasets_path=folder, output_path=output, **settings)
        seconds = {"wall": time.monotonic() - wall, "cpu": time.process_time() - cpu}
    return read(output / "MedQA_USMLE/results.json"), seconds


def _theirs(folder, python, shots):
    """A run at each batch size."""
    script = Path(__file__).with_name("lm_eval_side.py")
    command = [python, "-P", script, SMOL_LM, MEDQA, *map(str, (shots, *BATCH_SIZES))]
    environment = os.environ | OFFLINE | {"HF_DATASETS_CACHE": str(folder / "cache")}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed. Has it lm-eval[hf]?\n{done.stderr[-4000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def _require_same_figures(rows, sums):
    """A program that read other prompts would be timed on other work."""
    for row, (question, figures) in zip(rows, sums.items(), strict=True):
        pairs = zip(row["loglikelihoods"].values(), figures, strict=True)
        if max(abs(ours - theirs) for ours, theirs in pairs) > 0.001:
            raise RuntimeError(f"The two programs disagree on {question[:60]!r}.")


def measure(folder, python):
    data = os.environ.get("MEDGAUGE_TEST_DATA")
    if not (data and python):
        yield "Log-likelihoods, which need --peers and MEDGAUGE_TEST_DATA", "not run", "", ""
        return
    exam, loaded = lines_of(Path(data) / MEDQA), load(SMOL_LM)
    write_lines(folder / "examples.jsonl", exam[-EXAMPLES:])
    for shots, count, target in WORK:
        write_lines(folder / MEDQA, exam[:count])
        _ours(folder, loaded, 0, limit=1)  # It imports packages, which belongs to loading.
        rows, ours = _ours(folder, loaded, shots)
        runs = _theirs(folder, python, shots)
        _require_same_figures(rows, runs[0]["sums"])
        for clock, name in (("wall", "wall time"), ("cpu", "CPU time")):
            each = ", ".join(f"{run[clock]:.1f} s at {run['batch_size']}" for run in runs)
            ratio = min(run[clock] for run in runs) / ours[clock]
            yield (
                f"SmolLM2, log-likelihoods of {count} MedQA rows with {shots} examples: {name}",
                f"{ours[clock]:.1f} s",
                f"lm-evaluation-harness by batch size: {each}",
                f"{ratio:.2f} x (target {target}: {'met' if ratio >= target else 'missed'})",
            )
